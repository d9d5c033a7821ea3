# Replicates of a screen study; see study-regression.R for the form of an outcome.

screen_outcomes <- function(model, n, seeds, plan, job) {
  # Enough screens at a time to keep the threads busy, but not to fill the memory.
  together <- job$threads * max(1, min(8, floor(1e8 / screen_bytes(model, n))))
  batches <- split(seeds, ceiling(seq_along(seeds) / together))
  do.call(c, unname(lapply(batches, screen_batch, model = model, n = n, plan = plan, job = job)))
}

screen_batch <- function(seeds, model, n, plan, job) {
  drawn <- lapply(seeds, draw_screen, model = model, cells = n, job = job)
  screens <- lapply(drawn, function(data) {
    catch_refusal(quietly(read_screen(
      data$y,
      data$guides,
      control = data[["control"]] %||% if (model$exclusive) NA,
      threads = job$threads
    )))
  })
  by_method <- lapply(plan$methods, function(method) {
    if (is.function(method)) {
      return(NULL)
    }
    fit_screens(method, screens, seeds, ncol(model$effects), job)
  })
  lapply(seq_along(seeds), function(i) {
    lapply(seq_along(plan$methods), function(k) {
      method <- plan$methods[[k]]
      fit <- by_method[[k]][[i]]
      if (!is.null(fit$error)) {
        return(fit)
      }
      attempt(seeds[i], is.function(method) || length(plan$metrics) > 0, {
        score_screen(
          fit %||% call_user(method, drawn[[i]][c("y", "guides")]),
          drawn[[i]],
          plan$metrics
        )
      })
    })
  })
}

# A screen too small to fit, as when no cell drew the guide, fails alone.
catch_refusal <- function(code) {
  tryCatch(code, omicsplan_error = function(failure) {
    list(error = cli::ansi_strip(conditionMessage(failure)))
  })
}

fit_screens <- function(method, screens, seeds, factors, job) {
  usable <- which(vapply(screens, function(screen) is.null(screen$error), TRUE))
  if (method$name %in% names(gene_tests)) {
    screens[usable] <- lapply(screens[usable], function(screen) {
      list(tests = run_gene_test(method$name, screen, job))
    })
    return(screens)
  }
  method$factors <- method$factors %||% factors
  problems <- Map(
    gsfa_problem,
    screens[usable],
    seeds[usable],
    MoreArgs = list(settings = method, job = job)
  )
  screens[usable] <- Map(
    function(core, screen, problem) {
      catch_refusal(new_gsfa(core, screen, problem, job))
    },
    cpp_fit_gsfa(problems, job),
    screens[usable],
    problems
  )
  screens
}

# Matrices of genes by guides, in which whatever the method left out is never called.
significance_of <- function(fit, truth) {
  spread <- function(values) {
    if (is.null(values)) {
      return(NULL)
    }
    full <- array(1, dim(truth), dimnames(truth))
    full[rownames(values), colnames(values)] <- values
    replace(full, is.na(full), 1)
  }
  if (inherits(fit, "omicsplan_gsfa")) {
    return(list(level = spread(if (fit$guided) fit$lfsr)))
  }
  if (!is.data.frame(fit)) {
    if (is.list(fit) && is.list(fit[["tests"]])) {
      return(list(level = spread(fit$tests$fdr), rank = spread(fit$tests$p_value)))
    }
    fit <- NULL
  }
  level <- fit[["lfsr"]] %||% fit[["fdr"]]
  cells <- cbind(match(fit[["gene"]], rownames(truth)), match(fit[["guide"]], colnames(truth)))
  if (!is.numeric(level) || !identical(dim(cells), c(length(level), 2L)) || anyNA(cells)) {
    stop(
      "The method must return a GSFA fit, or a data frame with guide, gene, and lfsr or fdr.",
      call. = FALSE
    )
  }
  list(
    level = spread(replace(truth + NA, cells, level)),
    rank = if (!is.null(fit[["p_value"]])) spread(replace(truth + NA, cells, fit$p_value))
  )
}

score_screen <- function(fit, data, metrics) {
  affected <- data$effects != 0
  significance <- significance_of(fit, data$effects)
  values <- if (
    inherits(fit, "omicsplan_gsfa") && identical(nrow(fit$factors), nrow(data$factors))
  ) {
    factor_metrics(fit$factors, data)
  }
  curve <- NULL
  if (!is.null(significance$level)) {
    curve <- call_curve(affected, significance$level)
    usual <- curve[call_cutoffs == 0.05, ]
    values <- c(
      values,
      sensitivity = sensitivity_at(affected, -(significance$rank %||% significance$level), 0.1),
      power = usual[["tpr"]],
      fdp = usual[["fdp"]],
      calls = sum(significance$level + 1e-12 < 0.05)
    )
  }
  offered <- list(affected = affected, significance = significance$level, fit = fit, data = data)
  list(values = c(values, user_metrics(metrics, offered)), curve = curve)
}
