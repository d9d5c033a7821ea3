# From the sums that the chains gathered to a fit.

new_gsfa <- function(core, screen, problem, job) {
  if (core$rank < problem$factors) {
    if (length(problem$resumed) > 0) {
      refuse_other_data()
    }
    refuse_rank(problem$factors, core$rank)
  }
  # Constant genes took no part, and get their rows back here.
  all_genes <- function(values, filler, names) {
    full <- matrix(
      filler,
      length(screen$genes),
      length(names),
      dimnames = list(screen$genes, names)
    )
    full[core$kept, ] <- values
    full
  }
  first <- core$chains[[1]]
  keep <- problem$keep
  guides <- problem$contrasts$guide
  factors <- paste0("factor", seq_len(problem$factors))
  totals <- pool_chains(core$chains, keep)
  fit <- list(
    contrasts = problem$contrasts,
    guided = length(guides) > 0,
    effect = all_genes(totals$mean * core$sd, 0, guides),
    lfsr = all_genes(totals$lfsr, 1, guides),
    rhat = all_genes(totals$rhat, NA_real_, guides),
    ess = all_genes(totals$ess, NA_real_, guides),
    guide_effects = structure(first$guide_effects / keep, dimnames = list(guides, factors)),
    guide_inclusion = first$guide_included / keep,
    loadings = all_genes(first$loadings / keep * core$sd, 0, factors),
    inclusion = all_genes(first$included / keep, 0, factors),
    noise_variance = all_genes(first$noise_variance / keep * core$sd^2, 0, "")[, 1],
    gene_sd = all_genes(core$sd, 0, "")[, 1],
    factors = structure(core$factors, dimnames = list(screen$cells, factors)),
    disagreeing = totals$disagreeing,
    converged = if (problem$chains > 1) totals$disagreeing <= 0.1 else NA,
    traces = lapply(core$chains, `[[`, "trace"),
    states = lapply(core$chains, `[[`, "state"),
    design_sizes = diff(problem$design@p),
    terms = problem$terms,
    controls = problem$controls,
    settings = problem[c("factors", "chains", "priors", "guided", "iterations", "keep", "seed")]
  )
  if (problem$draws) {
    draws <- all_genes(
      unlist(lapply(core$chains, `[[`, "draws")) * core$sd,
      0,
      rep(guides, keep * problem$chains)
    )
    fit$draws <- array(
      draws,
      c(dim(fit$effect), keep, problem$chains),
      c(dimnames(fit$effect), list(NULL, NULL))
    )
  }
  if (!problem$guided && !is.null(screen$guides)) {
    fit <- add_unguided_effects(fit, screen, job)
  }
  structure(fit, class = "omicsplan_gsfa")
}

add_unguided_effects <- function(fit, screen, job) {
  screen[c("expression", "genes")] <- list(fit$factors, colnames(fit$factors))
  tests <- welch_tests(screen, job)
  fit$contrasts <- new_table(guide = colnames(tests$effect))
  fit$guide_effects <- t(tests$effect)
  fit$guide_p_values <- t(tests$p_value)
  fit$guide_inclusion <- NULL
  fit$effect <- fit$loadings %*% tests$effect
  fit$lfsr <- fit$rhat <- fit$ess <- fit$effect + NA
  fit
}

# Total effects do not change when factors are relabelled, so chains can be pooled and compared on
# them. R-hat is the split version of Gelman et al. (2013), and the effective sample size is by
# batch means.
pool_chains <- function(chains, keep) {
  total <- function(items, term) Reduce(`+`, lapply(items, term))
  lfsr <- function(positive, negative, draws) 1 - pmax(positive, negative) / draws
  halves <- do.call(c, lapply(chains, `[[`, "halves"))
  draws <- keep * length(chains)
  mean <- total(halves, function(half) half$sums) / draws
  within <- total(halves, function(half) pmax(half$squares - half$sums^2 / half$draws, 0)) /
    max(draws - length(halves), 1)
  between <- total(halves, function(half) (half$sums / half$draws - mean)^2) / (length(halves) - 1)
  variance <- within * (1 - 2 / keep) + between
  batches <- total(chains, function(chain) chain$batches)
  batch_variance <- (total(chains, function(chain) chain$batch_squares) - draws * mean^2) /
    (batches - 1)
  rhat <- ifelse(variance > 0, sqrt(variance / within), NA_real_)
  called <- total(chains, function(chain) lfsr(chain$positive, chain$negative, keep) < 0.05) > 0
  list(
    mean = mean,
    rhat = rhat,
    lfsr = lfsr(
      total(chains, function(chain) chain$positive),
      total(chains, function(chain) chain$negative),
      draws
    ),
    ess = ifelse(variance > 0, draws * pmin(1, variance / pmax(batch_variance, 0)), NA_real_),
    disagreeing = if (any(called)) mean(rhat[called] > 1.1, na.rm = TRUE) else 0
  )
}

disagreement <- function(fit) {
  paste0(
    "The chains disagree: R-hat is above 1.1 for ",
    round(100 * fit$disagreeing),
    "% of the effects that any of them calls. They may sit in different modes. ",
    "The pooled LFSRs allow for that, so prefer them to one chain's; ",
    "more iterations (`start = fit`) or fewer factors may also help."
  )
}

#' Methods for a GSFA fit
#'
#' @param x,object A fit from [fit_gsfa()].
#' @param what Which table or plot; see Value.
#' @param count How many genes a plot shows: those with the strongest evidence or loadings.
#' @param ... Must be empty.
#' @return `tidy()` gives a tibble, with a `group` column where that applies:
#' * `"effects"`: `guide`, `gene`, the posterior mean total `effect`, and `lfsr`.
#' * `"guides"`: `guide`, `factor`, `effect`, and `pip`, the posterior chance that it is not zero.
#'   An unguided fit has Welch's `p_value` in place of `pip`.
#' * `"loadings"`: `factor`, `gene`, `loading` and `pip`.
#' * `"factors"`: `factor`, `cell` and its posterior mean `score`.
#' * `"diagnostics"`: `guide`, `gene`, split `rhat` and the effective sample size `ess`. Both are
#'   `NA` for an effect that was zero in every draw.
#' * `"traces"`: `chain`, `iteration`, `quantity` and `value`, for at most 500 iterations.
#'
#' `glance()` gives one row. `autoplot()` gives a ggplot of `"guides"`, `"effects"`, `"loadings"` or
#' `"traces"`.
#' @name gsfa_fit
#' @examples
#' model <- screen_model(genes = 100, factors = 4, effect = c(1, 0.6))
#' screen <- simulate_data(model, 400, seed = 1)
#' fit <- fit_gsfa(screen$y, screen$guides, factors = 4, chains = 2, seed = 1)
#' glance(fit)
#' tidy(fit, "guides")
#' autoplot(fit, "effects")
NULL

#' @rdname gsfa_fit
#' @export
tidy.omicsplan_gsfa <- function(x, what = "effects", ...) {
  check_no_dots(...)
  by_contrast <- function(matrices, label) {
    table <- long_table(matrices, label, "guide")
    new_table(
      guide = table$guide,
      group = rep(x$contrasts[["group"]], each = nrow(matrices[[1]])),
      !!!table[-1]
    )
  }
  switch(
    check_choice(what, c("effects", "guides", "loadings", "factors", "diagnostics", "traces")),
    effects = by_contrast(x[c("effect", "lfsr")], "gene"),
    diagnostics = by_contrast(x[c("rhat", "ess")], "gene"),
    guides = {
      parts <- list(effect = x$guide_effects, pip = x$guide_inclusion, p_value = x$guide_p_values)
      by_contrast(lapply(Filter(Negate(is.null), parts), t), "factor")
    },
    loadings = long_table(list(loading = x$loadings, pip = x$inclusion), "gene", "factor"),
    factors = long_table(list(score = x$factors), "cell", "factor"),
    traces = vctrs::vec_rbind(
      !!!lapply(seq_along(x$traces), function(chain) {
        trace <- x$traces[[chain]]
        quantities <- c(
          "noise variance",
          "size of guide effects",
          paste("density of", colnames(x$loadings))
        )
        new_table(
          chain = chain,
          iteration = rep(as.integer(trace[, 1]), length(quantities)),
          quantity = rep(quantities, each = nrow(trace)),
          value = as.vector(trace[, -1])
        )
      })
    )
  )
}

#' @rdname gsfa_fit
#' @export
glance.omicsplan_gsfa <- function(x, ...) {
  check_no_dots(...)
  called <- which(x$lfsr < 0.05)
  new_table(
    cells = nrow(x$factors),
    genes = nrow(x$loadings),
    guides = length(unique(x$contrasts$guide)),
    factors = ncol(x$loadings),
    chains = x$settings$chains,
    iterations = x$states[[1]]$iterations,
    calls = length(called),
    max_rhat = if (length(called) > 0) max(x$rhat[called]) else NA_real_,
    min_ess = if (length(called) > 0) min(x$ess[called]) else NA_real_,
    converged = x$converged
  )
}

#' @export
print.omicsplan_gsfa <- function(x, ...) {
  facts <- glance(x)
  say(
    if (x$guided) "Guided" else "Unguided",
    " sparse factor analysis of ",
    commas(facts$cells),
    " cells and ",
    commas(facts$genes),
    " genes, with ",
    facts$factors,
    " factors"
  )
  say(
    facts$chains,
    " chain(s) of ",
    commas(facts$iterations),
    " iterations, keeping the last ",
    commas(x$settings$keep)
  )
  if (x$guided) {
    calls <- sort(tapply(colSums(x$lfsr < 0.05), x$contrasts$guide, sum), decreasing = TRUE)
    calls <- utils::head(calls[calls > 0], 6)
    say(
      commas(facts$calls),
      " effects of ",
      commas(facts$guides),
      " guide(s) have an LFSR below 0.05",
      if (length(calls) > 0) {
        paste0("; the most are of ", toString(paste0(names(calls), " (", calls, ")")))
      }
    )
  }
  say(
    if (is.na(x$converged)) {
      "Use two or more chains to judge convergence."
    } else if (x$converged) {
      "The chains agree."
    } else {
      disagreement(x)
    }
  )
  invisible(x)
}
