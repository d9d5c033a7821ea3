#' Cross-validated ridge, lasso and elastic net
#'
#' Minimises the mean squared error over two, or the mean negative log-likelihood, plus
#' `lambda * ((1 - alpha) / 2 * sum(b^2) + alpha * sum(abs(b)))`, on genes scaled to unit variance.
#' It picks the `lambda` and `alpha` of least cross-validated error and refits on all samples. Each
#' fold is centred, scaled and imputed from its own training rows.
#'
#' @details
#' | Trait | `family` | Model |
#' |---|---|---|
#' | Numbers | `"gaussian"` | Least squares |
#' | Logical, or two classes | `"binomial"` | Logistic, for the second class |
#' | More classes | `"multinomial"` | A coefficient for each gene and class |
#' | [survival::Surv()] | `"cox"` | Proportional hazards, with Efron's ties as in `coxph()` |
#' | Counts, on request | `"poisson"` | Log-linear |
#'
#' Folds spread classes and events evenly. A fold's error for survival is Verweij and van
#' Houwelingen's, for each sample; that of glmnet 4 is for each event. As in `coxph()`, times that
#' differ only by rounding are tied.
#'
#' The default path has 100 values, evenly spaced in logarithm, from the smallest `lambda` that
#' zeroes every coefficient down to 0.01 of it (1e-4 with more samples than genes). The ridge path
#' runs from an almost constant fit to an almost unpenalised one. A lasso or elastic net's path
#' ends soon after its least error, as the fits beyond take most of the time. An error curve can
#' rise and then fall much further, so the rest is first sketched, on three folds and then on all if
#' those leave a doubt. If the error may come back, the whole path is fitted.
#'
#' This is glmnet's problem, except for tied survival times. As there, a continuous trait's ridge
#' term is divided by its standard deviation, so the fit does not depend on the trait's units.
#'
#' Sparse genes stay sparse. For survival, many classes or missing values, those that a fold is
#' solving for are made dense. So are all of them with
#' principal components, through which a ridge regression of any trait but a continuous one goes
#' too.
#'
#' The variants aim at small samples:
#' * `"relaxed"` refits each set of genes with 0.5, 0.2 and 0.02 of its penalty, and
#'   cross-validates that fraction too.
#' * `"adaptive"` fits again with each gene's penalty divided by its first coefficient.
#' * `"components"` fits on up to 20 leading principal components together with what they leave of
#'   each gene. The components come from all rows, so `cv_error` is a little optimistic.
#'
#' @param x Expression, with samples in rows, in any of the forms in [omicsplan_inputs].
#' @param y The trait: numbers, classes, survival times, or the name of a column of `x`.
#' @param alpha From 0 (ridge) to 1 (lasso). Several values are cross-validated.
#' @param lambda Penalties to cross-validate, all of which are computed. One value, with one
#'   `alpha`, means no cross-validation. `NULL` is the default path.
#' @param folds The number of folds, or a fold for each sample. `NULL` gives [fit_penalized()] a
#'   path with no cross-validation, whose last point stands as the chosen one.
#' @param variant `"plain"`, `"relaxed"`, `"adaptive"` or `"components"`; see Details.
#' @param assay Which assay or layer of a container to use.
#' @param seed A whole number. By default it is drawn from R's generator, so [set.seed()] works.
#' @param threads The number of threads; by default, all cores. Results do not depend on it.
#' @param covariates A table, or names of columns of `x`, such as age and batch. They are never
#'   penalised. Text, factors and a few whole numbers are categories. A category that lacks a class
#'   or an event has no finite coefficient, so merge small ones.
#' @param subject A label for each sample, or the name of a column of `x`. Samples with one label
#'   stay on one side of every split.
#' @param transform What `x` holds: `"counts"`, `"proportions"` (or values per million),
#'   `"intensities"`, or `"none"` for values to be taken as they are. The first three are normalised
#'   and put on a log scale, and new data are treated alike. `"auto"` tells from the values, and
#'   says so in a message; see [omicsplan_inputs].
#' @param weights A weight for each sample, or the name of a column of `x`.
#' @param penalty_factor A multiple of the penalty for each gene, or for some by name. 0 leaves a
#'   gene unpenalised, and `Inf` leaves it out. They are scaled to a mean of 1, in which `Inf`
#'   counts as 1.
#' @param family By default, that of the trait; see Details.
#' @param whole_path Whether to fit the default path to its end, even far past the least error. Use
#'   it when you want coefficients at penalties much smaller than the chosen one.
#' @param strata For survival, a label for each sample, or the name of a column of `x`. Each
#'   stratum, such as a hospital, has a baseline hazard of its own, and all share the coefficients.
#'   A `y` from glmnet's `stratifySurv()` brings its own.
#' @param offset A known part of each sample's linear predictor, such as the log of its time at risk
#'   for a count, or the name of a column of `x`. Many classes need a column for each class.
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
#'
#' # Survival, adjusted for a batch
#' time <- survival::Surv(exp(-pilot$y / 5), rep(c(1, 1, 1, 0), 50))
#' fit_penalized(pilot$x, time, covariates = data.frame(batch = rep(c("a", "b"), 100)), seed = 1)
#'
#' # A baseline hazard for each hospital, and the chance of surviving to two times
#' fit <- fit_penalized(pilot$x, time, strata = rep(c("north", "south"), each = 100), seed = 1)
#' times <- signif(quantile(time[, 1], c(0.25, 0.5)), 2)
#' predict(fit, pilot$x[1:3, ], type = "survival", times = times, strata = "north")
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
  threads = NULL,
  covariates = NULL,
  subject = NULL,
  transform = "auto",
  weights = NULL,
  penalty_factor = NULL,
  family = NULL,
  whole_path = FALSE,
  strata = NULL,
  offset = NULL
) {
  method <- penalized_settings(alpha, lambda, variant)
  method$whole_path <- if (check_flag(whole_path)) TRUE
  if (is.null(folds) && (length(method$alpha) > 1 || variant != "plain")) {
    refuse("Several values of {.arg alpha}, and the variants, need {.arg folds}.")
  }
  tuned <- !is.null(folds) &&
    (length(method$lambda) != 1 || length(method$alpha) > 1 || variant == "relaxed")
  data <- read_regression(
    x,
    y,
    assay,
    covariates,
    subject,
    transform,
    family,
    weights,
    strata = strata,
    offset = offset,
    takes_strata = TRUE
  )
  check_samples(data, FALSE)
  data <- with_penalty_factors(data, penalty_factor)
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
#' Covariates and weights enter the lasso, and take no part in the components.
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
  threads = NULL,
  covariates = NULL,
  subject = NULL,
  transform = "auto",
  weights = NULL,
  family = NULL,
  strata = NULL,
  offset = NULL
) {
  method <- pcr_settings(variance, pca)
  data <- read_regression(
    x,
    y,
    assay,
    covariates,
    subject,
    transform,
    family,
    weights,
    strata = strata,
    offset = offset,
    takes_strata = TRUE
  )
  check_samples(data, FALSE)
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
  threads <- resolve_threads(threads)
  budget <- check_memory(
    regression_bytes(regression_shape(data), max(folds, 0), method, threads, keeps_path = TRUE),
    paste("A fit to", commas(nrow(data$x)), "samples of", commas(length(data$genes)), "genes"),
    "Keep only the most variable genes, or use fewer folds."
  )
  job <- new_job(threads, "Fitting", budget = budget)
  core <- cpp_fit_regression(data$x, core_trait(data), data$factors, folds, method, TRUE, job)
  genes <- seq_along(data$genes)
  report_constant(data$genes, core$sds[genes] == 0)
  if (is.null(folds)) {
    core$chosen[c("cv_error", "cv_se")] <- core$cv[c("cv_error", "cv_se")] <- NA_real_
  }
  if (!core$converged) {
    warn_unconverged("The fit", unconverged_cause(core, data))
  }
  terms <- c(data$genes, data$covariate_terms)
  offset <- data[["offset"]] %||% 0
  fit <- structure(
    list(
      method = method,
      family = data$family,
      path = core$path,
      chosen = core$chosen,
      cv = core$cv,
      components = core$components,
      terms = if (is.null(data$covariates)) terms else make.unique(terms),
      means = core$means,
      gene_sd = core$sds[genes],
      unpenalised = which(data$factors == 0),
      covariates = data$covariates,
      transform = if (!is.null(data[["measurement"]])) kind_of(data$measurement)$transform,
      measurement = data[["measurement"]],
      classes = data$classes,
      named = data$named,
      y = drop(data$y),
      folds = folds,
      held_out = if (!is.null(folds)) drop(core$held_out + offset),
      optimality = core$optimality,
      converged = core$converged
    ),
    class = c(
      if (method$variant == "pcr") "omicsplan_pcr" else "omicsplan_penalized",
      "omicsplan_linear"
    )
  )
  fit$coefficients <- path_coefficients(fit, "min")
  fit$link <- drop_link(linear_link(fit, fit$coefficients, data$x) + offset)
  fit$strata <- data[["strata"]]
  fit$offset <- data[["offset"]]
  fit$columns <- if (length(data[["columns"]]) > 0) data$columns
  fit$baseline <- if (!is.null(family_of(fit)$survival)) baseline_of(fit, data)
  fit
}

unconverged_cause <- function(core, data) {
  if (!core$optimal) {
    paste(
      "Its optimality conditions hold to",
      figure(core$optimality),
      "of lambda. Try a larger lambda."
    )
  } else if (count_free(data) > 0) {
    "A covariate may separate the trait in a fold, as a small batch does. Merge small categories."
  } else {
    "The genes separate the trait in a fold. Try a larger lambda."
  }
}

drop_link <- function(link) {
  if (ncol(link) == 1) stats::setNames(link[, 1], rownames(link)) else link
}
