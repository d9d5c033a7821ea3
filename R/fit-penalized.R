#' Cross-validated ridge, lasso and elastic net
#'
#' Minimises the mean squared error over two (for two classes, the mean negative log-likelihood)
#' plus `lambda * ((1 - alpha) / 2 * sum(b^2) + alpha * sum(abs(b)))`, on genes scaled to unit
#' variance. It picks the `lambda` and `alpha` of least cross-validated error and refits on all
#' samples. Each fold is centred and scaled from its own training rows.
#'
#' @details
#' The default path has 100 values, evenly spaced in logarithm, from the smallest `lambda` that
#' zeroes every coefficient down to 0.01 of it (1e-4 with more samples than genes). It stops once
#' the error has clearly passed its minimum. The ridge path runs from an almost constant fit to an
#' almost unpenalised one.
#'
#' glmnet solves the same problem for `alpha = 1`. For `alpha < 1` it divides the ridge term by the
#' standard deviation of `y`, so the two agree when that is 1. Here the units of `y` shift the
#' balance of the two terms, and an elastic net path goes on past its usual end if the error is
#' still falling there under a heavy ridge term.
#'
#' The variants aim at small samples:
#' * `"relaxed"` refits each set of genes with 0.5, 0.2 and 0.02 of its penalty, and
#'   cross-validates that fraction too.
#' * `"adaptive"` fits again with each gene's penalty divided by its first coefficient.
#' * `"components"` fits on up to 20 leading principal components together with what they leave of
#'   each gene. The components come from all rows, so `cv_error` is a little optimistic.
#'
#' @param x Expression, with samples in rows, in any of the forms in [omicsplan_inputs].
#' @param y The trait: numbers, two classes, or the name of a column of `x`.
#' @param alpha From 0 (ridge) to 1 (lasso). Several values are cross-validated.
#' @param lambda Penalties to cross-validate, all of which are computed. One value, with one
#'   `alpha`, means no cross-validation. `NULL` is the default path.
#' @param folds The number of folds, or a fold for each sample.
#' @param variant `"plain"`, `"relaxed"`, `"adaptive"` or `"components"`; see Details.
#' @param assay Which assay or layer of a container to use.
#' @param seed A whole number. By default it is drawn from R's generator, so [set.seed()] works.
#' @param threads The number of threads; by default, all cores. Results do not depend on it.
#' @return A fit with the methods in [linear_fit].
#' @examples
#' pilot <- example_pilot()
#' fit <- fit_penalized(pilot$x, pilot$y, seed = 1)
#' fit
#' tidy(fit)
#'
#' # Two classes, and a tuned elastic net
#' warm <- pilot$y > median(pilot$y)
#' glance(fit_penalized(pilot$x, warm, alpha = c(0.5, 1), seed = 1))
#' @export
fit_penalized <- function(
  x,
  y,
  alpha = 1,
  lambda = NULL,
  folds = 10,
  variant = "plain",
  assay = NULL,
  seed = NULL,
  threads = NULL
) {
  method <- penalized_settings(alpha, lambda, variant)
  tuned <- length(method$lambda) != 1 || length(method$alpha) > 1 || variant == "relaxed"
  data <- read_regression(x, y, assay)
  fit_linear(data, method, if (tuned) read_folds(folds, data, seed), threads)
}

penalized_settings <- function(alpha = 1, lambda = NULL, variant = "plain") {
  settings <- list(
    variant = check_choice(variant, c("plain", "relaxed", "adaptive", "components")),
    alpha = unique(check_numbers(alpha, 0, 1)),
    lambda = if (is.null(lambda)) {
      double()
    } else {
      sort(unique(check_numbers(lambda, 0)), decreasing = TRUE)
    }
  )
  if (variant %in% c("relaxed", "adaptive") && any(alpha == 0)) {
    refuse("The {variant} variant selects genes, so {.arg alpha} must be above 0.")
  }
  settings
}

#' Principal component regression
#'
#' Standardises the genes, keeps the fewest components that explain `variance` of them, and fits a
#' cross-validated lasso on the components' scores. Coefficients are reported for each gene.
#'
#' @inheritParams fit_penalized
#' @param variance The share of the genes' variance that the components must explain.
#' @param pca With `"per_fold"` each fold gets components from its own training rows, so `cv_error`
#'   is an honest estimate. `"once"` is faster, but validation rows help to shape the components.
#' @return A fit with the methods in [linear_fit].
#' @examples
#' pilot <- example_pilot()
#' glance(fit_pcr(pilot$x, pilot$y, seed = 1))
#' @export
fit_pcr <- function(
  x,
  y,
  variance = 0.9,
  folds = 10,
  pca = "per_fold",
  assay = NULL,
  seed = NULL,
  threads = NULL
) {
  method <- pcr_settings(variance, pca)
  data <- read_regression(x, y, assay)
  fit_linear(data, method, read_folds(folds, data, seed), threads)
}

pcr_settings <- function(variance = 0.9, pca = "once") {
  list(
    variant = "pcr",
    variance = check_number(variance, 0, 1, open = "lower"),
    pca = check_choice(pca, c("per_fold", "once"))
  )
}

fit_linear <- function(data, method, folds, threads) {
  two_class <- !is.null(data$classes)
  threads <- resolve_threads(threads)
  budget <- check_memory(
    regression_bytes(nrow(data$x), ncol(data$x), max(folds, 0), method, two_class, threads),
    paste("A fit to", commas(nrow(data$x)), "samples of", commas(ncol(data$x)), "genes"),
    "Keep only the most variable genes, or use fewer folds."
  )
  job <- new_job(threads, "Fitting", budget = budget)
  core <- cpp_fit_regression(data$x, data$y, two_class, folds, method, job)
  report_constant(data$genes, core$gene_sd == 0)
  if (is.null(folds)) {
    core$chosen[c("cv_error", "cv_se")] <- core$cv[c("cv_error", "cv_se")] <- NA_real_
  }
  if (!core$converged) {
    warn_unconverged(
      "The fit",
      paste(
        "Its optimality conditions hold to",
        figure(core$optimality),
        "of lambda. Try a larger lambda."
      )
    )
  }
  fit <- structure(
    list(
      coefficients = stats::setNames(
        c(core$intercept, core$coefficients),
        c("(Intercept)", data$genes)
      ),
      method = method,
      chosen = core$chosen,
      cv = core$cv,
      components = core$components,
      gene_sd = core$gene_sd,
      classes = data$classes,
      named = data$named,
      y = data$y,
      folds = folds,
      held_out = if (!is.null(folds)) core$held_out,
      optimality = core$optimality,
      converged = core$converged
    ),
    class = c(
      if (method$variant == "pcr") "omicsplan_pcr" else "omicsplan_penalized",
      "omicsplan_linear"
    )
  )
  fit$link <- linear_link(fit, data$x)
  fit
}
