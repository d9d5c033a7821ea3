#' Run a simulation study
#'
#' Compares methods on data for which the truth is known. A *model* describes that truth. For each
#' model and sample size, the study draws several data sets, called *replicates*, and fits and
#' scores every method on each. All methods see the same data and the same cross-validation folds.
#' `vignette("own-studies")` has worked examples.
#'
#' The random numbers of a replicate depend only on `seed`, the model's name, `n` and the
#' replicate's number. A row of the results is therefore the same however many threads or workers
#' you use, and whatever else is in the study.
#'
#' @section Metrics:
#' A *metric* is a score of one fit. Predictions are scored on test samples that the fit has not
#' seen.
#' * A continuous trait gets the mean squared error `mse`, its square root `rmse`, and `r2`, the
#'   share of the test samples' variation that is explained. Counts also get the mean `deviance`.
#' * Two classes get the area under the ROC curve `auc`, the Brier score `brier`, the
#'   `calibration_slope`, the `accuracy`, and the `sensitivity` at the given `specificity`. Many
#'   classes get `accuracy` and `brier`.
#' * Survival times get Harrell's `concordance`.
#' * All of these also get `selected`, the number of nonzero coefficients, and `recovery`. If `K`
#'   features (such as genes) truly have an effect, `recovery` is the share of them that are among
#'   the `K` largest standardised coefficients. Ties count as if they were broken at random.
#'
#' In a CRISPR screen, a gene is *called* when its local false sign rate (LFSR) or false discovery
#' rate (FDR) is below 0.05. The metrics are:
#' * `calls`, the number of calls; `power`, the share of the true effects that are called; and
#'   `fdp`, the share of the calls that are false.
#' * `sensitivity`, the share of the true effects that are found at a false positive rate of 10%.
#' * `effect_estimate`, the absolute effect of the first guide on the estimated factor that is most
#'   like the first true one.
#' * `factor_error`, the error in the cells' factors `Z`. It is the Frobenius norm of the error in
#'   `Z Z'`, divided by the number of cells.
#'
#' @section Your own methods and metrics:
#' A regression method is a `function(x, y)`, where `y` has the form described in [simulate_data()].
#' It may also have an argument `folds`. With a [resampling_model()], it may have the arguments
#' `subject`, `weights` and `penalty_factor` (which is 0 for covariates) too. It must return one of
#' these:
#' * a function that makes predictions from a matrix of new samples;
#' * an object that has a `predict()` method;
#' * a vector of coefficients, with any intercept first;
#' * a list with the elements `predict` and `coefficients`.
#'
#' Predictions must be means for a numeric trait, probabilities for classes (with a column for each
#' class if there are more than two), or risks for survival. A metric is a
#' `function(observed, predicted)` that returns one number. It may also have the arguments
#' `coefficients` or `model`.
#'
#' A method for screens is a `function(y, guides)`. It returns a fit from [fit_gsfa()], or a data
#' frame with the columns `guide`, `gene`, and either `lfsr` or `fdr`. A metric for screens is a
#' `function(affected, significance)`, where both are matrices with genes in rows and guides in
#' columns. It may also have the arguments `fit` or `data`.
#'
#' Your functions can use R's random numbers. If one stops with an error, the message goes into that
#' row's `error` column and the study carries on.
#'
#' @section Long runs:
#' If you name a folder in `checkpoint`, finished rows are saved there about every second. Repeating
#' the call resumes the study, with the folder's seed if you give none. You can add replicates,
#' sizes, methods and models, and only the new fits are computed. Adding a metric means that the
#' fits must be run again, and failed fits are always tried again. The result holds only the rows
#' that the call asks for, and is the same as if the study had run in one go. Several jobs can share
#' a folder.
#'
#' Before a study uses a folder, it checks that the seed, `folds`, `test_rows`, models and settings
#' of built-in methods match those that are stored. It also recomputes one stored replicate of each
#' model, size and method, and stops if anything differs. Your functions must therefore give the
#' same result from the same data and random numbers. `vignette("own-studies")` says what this check
#' can miss.
#'
#' After an interrupt or an error, such as a full disk, [recover_study()] gives the finished rows,
#' even if you named no folder.
#'
#' To spread a study over several R processes, called *workers*, set a [future::plan()]. Each worker
#' uses one thread, unless you set `threads`. If a worker dies, the rows that it was computing get
#' an `error` and are not saved. An interrupt or an error stops the workers too.
#'
#' @param models A model, such as a [regression_model()], [resampling_model()] or [screen_model()].
#'   Or a named list of models, as from [pilot_models()] or [factorial_models()].
#' @param n The numbers of samples or cells to try.
#' @param methods The names of built-in methods, which [study_method()] lists. Or a list that mixes
#'   such names, results of [study_method()], and your own named functions. The default is the lasso
#'   and ridge regression, or for a screen [fit_gsfa()] and the permutation test of [test_genes()].
#' @param replicates The number of data sets to draw for each model and size.
#' @param checkpoint A folder in which to save finished work, so that the study can be resumed.
#' @param metrics A named list of your own metrics, to add to the built-in ones.
#' @param folds The number of cross-validation folds.
#' @param test_rows The number of new samples on which predictions are scored.
#' @param only Which replicates to run, by number. By default, all are run.
#' @param specificity The specificity at which a two-class trait's `sensitivity` is scored.
#' @inheritParams fit_penalized
#' @return A tibble with a row for each fit. Its columns are `model`, any settings that were varied
#'   in [factorial_models()], `n`, `replicate`, `method`, each metric, `converged`, `seed` (for
#'   [simulate_data()]) and `error`, which is `NA` unless the fit failed. See [study_results] for
#'   how to summarise and plot it.
#' @examples
#' model <- regression_model(cov_blocks(200, 20), beta_pattern(200, 10), snr = 3)
#' top_gene <- function(x, y) {
#'   best <- which.max(abs(cor(x, y)))
#'   line <- coef(lm(y ~ x[, best]))
#'   function(newx) line[1] + line[2] * newx[, best]
#' }
#' study <- run_study(
#'   model,
#'   n = c(50, 100), methods = list("lasso", top_gene = top_gene), replicates = 10,
#'   metrics = list(mae = function(observed, predicted) mean(abs(observed - predicted))), seed = 1
#' )
#' summary(study)
#' @export
run_study <- function(
  models,
  n,
  methods = NULL,
  replicates = 100,
  checkpoint = NULL,
  metrics = NULL,
  folds = 10,
  test_rows = 1000,
  only = NULL,
  seed = NULL,
  threads = NULL,
  specificity = 0.9
) {
  models <- read_models(models)
  wanted <- if (is.null(only)) {
    seq_len(check_count(replicates, upper = 1e7))
  } else {
    sort(unique(check_counts(only)))
  }
  plan <- list(
    n = unique(check_counts(n, lower = 3)),
    methods = read_methods(methods, is_screen(models[[1]])),
    metrics = read_metrics(metrics),
    folds = check_count(folds, lower = 2),
    test_rows = check_count(test_rows, lower = 2),
    specificity = check_number(specificity, 0, 1)
  )
  plan$columns <- study_columns(models, plan$metrics)
  if (uses_workers()) {
    check_study_size(models, plan, resolve_threads(threads %||% 1L), local_workers())
  } else {
    check_study_size(models, plan, resolve_threads(threads))
  }
  store <- if (!is.null(checkpoint)) open_checkpoint(checkpoint, seed, models, plan)
  plan$seed <- store$study$seed %||% resolve_seed(seed)

  layout <- list(
    models = names(models),
    n = plan$n,
    methods = names(plan$methods),
    metrics = plan$columns
  )
  run <- (if (uses_workers()) worker_runner else local_runner)(models, plan, threads)
  chunks <- if (is.null(store)) list() else resume_checkpoint(store, layout, wanted, plan, run)
  withr::defer(the$last_study <- list(chunks = chunks, layout = layout))
  cells <- pending_cells(layout, wanted, chunks)
  report <- progress_reporter("Running the study")
  work <- sum(vapply(cells, cell_work, 0))
  done <- 0
  finish <- function(chunk) {
    chunks[[length(chunks) + 1]] <<- chunk$rows
    if (!is.null(store) && !chunk$lost) {
      save_chunk(store, chunk, layout, plan, run)
    }
    done <<- done + cell_work(chunk$cell)
    report(done / work)
  }
  withCallingHandlers(run(cells, finish), interrupt = function(condition) {
    inform("Interrupted. {.run recover_study()} gives the finished rows.")
  })
  report_failures(assemble_study(chunks, layout, wanted))
}

read_models <- function(models) {
  if (inherits(models, "omicsplan_model")) {
    models <- list(model = models)
  }
  if (
    !is.list(models) ||
      length(models) == 0 ||
      !all(vapply(models, inherits, TRUE, "omicsplan_model"))
  ) {
    refuse("{.arg models} must be a model, or a named list of them. See {.fn regression_model}.")
  }
  if (length(unique(vapply(models, is_screen, TRUE))) > 1) {
    refuse("One study cannot mix screen models with regression models.")
  }
  check_labels(models, "models")
}

read_metrics <- function(metrics) {
  if (length(metrics) == 0) {
    return(list())
  }
  if (!is.list(metrics) || !all(vapply(metrics, is.function, TRUE))) {
    refuse("{.arg metrics} must be a named list of functions.")
  }
  check_labels(metrics, "metrics")
}

key_columns <- c("model", "n", "replicate", "method")

study_columns <- function(models, metrics) {
  columns <- c(unique(unlist(lapply(models, metric_names))), names(metrics))
  factors <- unique(unlist(lapply(models, function(model) names(model$design))))
  all <- c(key_columns, "converged", "seed", "error", "curve", columns, factors)
  if (anyDuplicated(all) > 0) {
    refuse(
      "A study already has a column {some(all[duplicated(all)])}. Rename that metric or factor."
    )
  }
  columns
}

# A cell is a model and size, with the replicates that are still to run for the same methods.
pending_cells <- function(layout, wanted, chunks) {
  finished <- vctrs::vec_rbind(!!!lapply(chunks, `[`, key_columns))
  cells_of <- function(model, n) {
    here <- finished[["model"]] == model & finished[["n"]] == n
    missing <- lapply(layout$methods, function(method) {
      !wanted %in% finished[["replicate"]][here & finished[["method"]] == method]
    })
    groups <- vctrs::vec_split(wanted, do.call(cbind, missing))
    lapply(which(rowSums(groups$key) > 0), function(group) {
      methods <- layout$methods[groups$key[group, ]]
      list(model = model, n = n, replicates = groups$val[[group]], methods = methods)
    })
  }
  do.call(c, unname(Map(cells_of, rep(layout$models, each = length(layout$n)), layout$n)))
}

cell_work <- function(cell) {
  as.double(cell$n) * length(cell$replicates) * length(cell$methods)
}

# A function that runs `cells` in this process, and calls `finish` with each chunk of them. Chunks
# grow until each takes about a second: long enough to keep the threads busy, and short enough that
# little is lost to an interrupt.
local_runner <- function(models, plan, threads) {
  threads <- resolve_threads(threads)
  prepared_for <- NULL
  population <- NULL
  compute <- function(cell) {
    local_kernels(cell$kernels)
    job <- new_job(threads)
    needed <- c(cell$model, select_kernels())
    if (!identical(prepared_for, needed)) {
      population <<- prepare_model(models[[cell$model]], job)
      prepared_for <<- needed
    }
    run_chunk(models[[cell$model]], population, cell, plan, job)
  }
  function(cells, finish) {
    for (cell in cells) {
      by_user <- any(vapply(plan$methods[cell$methods], is.function, TRUE))
      waiting <- cell$replicates
      size <- threads
      while (length(waiting) > 0) {
        cell$replicates <- utils::head(waiting, size)
        waiting <- utils::tail(waiting, -size)
        started <- Sys.time()
        chunk <- compute(cell)
        seconds <- max(as.double(Sys.time() - started, units = "secs"), 1e-3)
        finish(chunk)
        size <- threads * max(if (by_user) 1 else 4, min(500, floor(size / seconds / threads)))
      }
    }
  }
}

# What rounding depends on.
current_arithmetic <- function() {
  c(
    kernels = select_kernels(),
    platform = paste(R.version$arch, Sys.info()[["sysname"]]),
    version = package_version_text()
  )
}

# Uses these kernels until `env` ends, if the processor has them.
local_kernels <- function(kernels, env = parent.frame()) {
  if (isTRUE(kernels %in% cpp_supported_kernels())) {
    withr::local_options(omicsplan.kernels = kernels, .local_envir = env)
  }
}

prepare_model <- function(model, job) {
  if (is_resampling(model)) {
    cpp_data_population(
      model$x,
      core_trait(model, subjects = model_subjects(model)),
      model[["factors"]]
    )
  } else if (!is_screen(model)) {
    cpp_model_population(model, core_trait(model), job)
  }
}

replicate_seeds <- function(cell, plan) {
  cpp_derive_seeds(plan$seed, enc2utf8(cell$model), cell$n, cell$replicates)
}

run_chunk <- function(model, population, cell, plan, job) {
  plan$methods <- plan$methods[cell$methods]
  plan$metrics <- plan$metrics[!names(plan$metrics) %in% cell$skipped_metrics]
  seeds <- replicate_seeds(cell, plan)
  outcomes <- if (is_screen(model)) {
    screen_outcomes(model, cell$n, seeds, plan, job)
  } else {
    regression_outcomes(model, population, cell$n, seeds, plan, job)
  }
  rows <- chunk_rows(model, cell, plan, do.call(c, outcomes))
  list(cell = cell, rows = rows, arithmetic = current_arithmetic(), lost = FALSE)
}

# `outcomes` go by replicate, then method.
chunk_rows <- function(model, cell, plan, outcomes) {
  methods <- length(cell$methods)
  values <- vapply(
    outcomes,
    function(outcome) c(outcome$values, double())[plan$columns],
    numeric(length(plan$columns))
  )
  values[is.nan(values)] <- NA
  new_table(
    model = cell$model,
    !!!model$design,
    n = cell$n,
    replicate = rep(cell$replicates, each = methods),
    method = rep(cell$methods, length(cell$replicates)),
    !!!stats::setNames(lapply(seq_along(plan$columns), function(row) values[row, ]), plan$columns),
    converged = vapply(outcomes, function(outcome) as.logical(outcome$converged %||% NA)[1], TRUE),
    seed = rep(replicate_seeds(cell, plan), each = methods),
    error = vapply(
      outcomes,
      function(outcome) paste(outcome$error, collapse = " ")[!is.null(outcome$error)][1],
      ""
    ),
    curve = lapply(outcomes, `[[`, "curve")
  )
}

report_failures <- function(study) {
  failed <- which(!is.na(study$error))
  if (length(failed) > 0) {
    inform(c(
      "{length(failed)} of {nrow(study)} fits failed; see the {.field error} column.",
      i = "The first: {study$error[failed[1]]}"
    ))
  }
  unconverged <- sum(!study$converged, na.rm = TRUE)
  if (unconverged > 0) {
    warn_unconverged(paste(unconverged, "of the fits"), "See the `converged` column.")
  }
  study
}
