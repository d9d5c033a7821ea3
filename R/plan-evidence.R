# What a pilot says about its trait, as the few numbers that forecasts are learnt from.
#
# Accuracy is on one scale for every family: the `strength`, a share of the trait's variation that
# predictions explain. With covariates it is the share of what they leave.

# The lasso and ridge stand for the shared truth, whichever methods are asked for. The smaller a
# pilot, the more its score depends on the folds, so splits go on until they have `tested` so many.
pilot_evidence <- function(model, methods, specificity, threads, tested = 1600) {
  methods <- c(list(.lasso = study_method("lasso"), .ridge = study_method("ridge")), methods)
  if (count_free(model) > 0) {
    methods$.covariates <- study_method("lasso", lambda = 1e30)
  }
  subjects <- count_subjects(model)
  # Fixed splits, so that a plan depends on the pilot alone.
  seeds <- seq_len(max(ceiling(tested / max(subjects, 40)), 2))
  distinct <- methods[!duplicated(methods)]
  check_study_size(
    list(model),
    list(n = subjects %/% 2, methods = distinct, folds = 10, test_rows = subjects),
    resolve_threads(threads)
  )
  job <- new_job(threads)
  population <- prepare_model(model, job)
  scores_at <- function(n) {
    sizes <- list(n = n, test_rows = subjects - n, folds = 10)
    replicates <- cpp_run_replicates(population, sizes, seeds, distinct, job)
    scores <- score_replicates(model, replicates, specificity)
    stats::setNames(scores[vctrs::vec_group_id(unname(methods))], names(methods))
  }
  scores <- list(whole = scores_at(subjects), half = scores_at(subjects %/% 2))
  c(summarise_scores(model, scores), summarise_association(associate_genes(model, threads)))
}

# Each method's mean metrics: on the test rows if there are any, and else across the folds.
score_replicates <- function(model, replicates, specificity) {
  family <- family_of(model)
  replicates <- Filter(function(replicate) is.null(replicate$error), replicates)
  if (length(replicates) == 0) {
    refuse("Too few of the pilot's samples differ from the rest in their trait.")
  }
  lapply(seq_along(replicates[[1]]$fits), function(k) {
    scores <- lapply(replicates, function(replicate) {
      tested <- nrow(replicate$test_y) > 0
      observed <- family$restore(replicate[[if (tested) "test_y" else "y"]], model[["classes"]])
      predicted <- predict_links(model, replicate$fits[[k]][[if (tested) "link" else "held_out"]])
      family$forecast$score(observed, predicted, specificity)
    })
    scores <- do.call(rbind, scores)
    colMeans(replace(scores, !is.finite(scores), NA), na.rm = TRUE)
  })
}

summarise_scores <- function(model, scores) {
  forecast <- forecast_of(model)
  strengths <- vapply(scores$whole, forecast$strength, 0)
  strengths[is.na(strengths)] <- 0
  # Covariates cost no more than their terms do. A lower score comes from ties between folds.
  free <- count_free(model)
  base <- if (free > 0) max(strengths[[".covariates"]], -free / count_subjects(model)) else 0
  strengths <- (strengths - base) / max(1 - base, 1e-3)
  list(
    scores = scores,
    strengths = strengths,
    lasso = strengths[[".lasso"]],
    ridge = strengths[[".ridge"]],
    subjects = count_subjects(model),
    free = free,
    quadratic = family_of(model)$is_quadratic,
    information = forecast$information(as.matrix(model$y))
  )
}

# The genes' `correlations` with the trait, and more; see core/study/association.h. Each subject
# gives one sample, in rotation, so that a trait which changes from visit to visit still varies.
associate_genes <- function(model, threads) {
  visits <- split(seq_len(nrow(model$x)), model_subjects(model))
  rows <- unlist(Map(function(own, k) own[1 + k %% length(own)], visits, seq_along(visits)))
  genes <- ncol(model$x) - count_free(model)
  covariates <- as.matrix(model$x[rows, -seq_len(genes), drop = FALSE])
  known <- qr(cbind(1, fill_missing(covariates, colMeans(covariates, na.rm = TRUE))))
  numbers <- forecast_of(model)$numbers(as.matrix(model$y)[rows, , drop = FALSE])
  trait <- svd(qr.resid(known, numbers))
  kept <- trait$d > 1e-7 * sqrt(sum(scale(numbers, scale = FALSE)^2))
  if (!any(kept) || length(rows) - known$rank < 10) {
    refuse("The covariates leave too little of the trait, or too few subjects, to learn from.")
  }
  check_memory(
    24 * length(rows)^2,
    paste("A plan from", commas(length(rows)), "subjects"),
    "Plan from a part of them."
  )
  basis <- qr.Q(known)[, seq_len(known$rank), drop = FALSE]
  found <- cpp_associate(
    model$x,
    genes,
    rows,
    basis,
    trait$u[, kept, drop = FALSE],
    new_job(threads)
  )
  found$correlations <- found$correlations[!is.na(found$correlations[, 1]), , drop = FALSE]
  if (nrow(found$correlations) == 0) {
    refuse("No gene varies once the covariates are allowed for.")
  }
  found
}

log_mean_exp <- function(logs) log(mean(exp(logs - max(logs)))) + max(logs)

# `dense` and `sparse` are log Bayes factors against noise: of small effects on all genes, with any
# heritability, and of an effect on one. `dimension` is how many independent genes they are worth.
summarise_association <- function(found) {
  freedom <- length(found$spectrum)
  columns <- ncol(found$correlations)
  shares <- stats::ppoints(40)
  variances <- outer(found$spectrum, shares) + rep(1 - shares, each = freedom)
  likelihood <- -columns /
    2 *
    colSums(log(variances)) -
    freedom / 2 * colSums(log(crossprod(found$coordinates^2, 1 / variances)))
  posterior <- exp(likelihood - log_mean_exp(likelihood)) / length(shares)
  squares <- pmin(found$correlations^2, 1)
  # Zellner's prior, for effects from small to large.
  one_gene <- lapply(c(0.05, 0.15, 0.5, 2) * freedom, function(g) {
    -columns / 2 * log1p(g) - freedom / 2 * rowSums(log1p(-squares * g / (1 + g)))
  })
  list(
    genes = nrow(squares),
    heritability = sum(posterior * shares),
    dense = log_mean_exp(likelihood),
    sparse = log_mean_exp(unlist(one_gene)),
    dimension = (freedom - 1) / max(mean(found$spectrum^2) - 1, 1e-3)
  )
}
