#' Cross-validated ridge, lasso and elastic net
#'
#' Fits a model that predicts a trait from many features, such as genes, proteins or SNPs. A penalty
#' shrinks the coefficients, so there can be far more features than samples. The lasso (`alpha = 1`)
#' keeps only a few features, ridge regression (`alpha = 0`) gives a small weight to all of them,
#' and the elastic net lies between the two.
#'
#' The strength of the penalty, `lambda`, is chosen by cross-validation, and the model is then
#' refitted to all the samples. Within cross-validation, features are centred, scaled and imputed
#' using only the training samples of each fold.
#'
#' @details
#' The kind of trait decides the model:
#'
#' | Trait | `family` | Model |
#' |---|---|---|
#' | Numbers | `"gaussian"` | Least squares |
#' | Logical, or two classes | `"binomial"` | Logistic regression for the second class |
#' | More classes | `"multinomial"` | A coefficient for each feature and class |
#' | [survival::Surv()] | `"cox"` | Cox's proportional hazards |
#' | Counts, if you give this `family` | `"poisson"` | Log-linear regression |
#'
#' **What is minimised.** The features are scaled to a variance of 1. The fit minimises half the
#' mean squared error, or the mean negative log-likelihood, plus
#' `lambda * ((1 - alpha) / 2 * sum(b^2) + alpha * sum(abs(b)))`, where `b` is the coefficients.
#' This is the same problem as glmnet solves, except for tied survival times. As in glmnet, the
#' ridge term of a continuous trait is divided by the trait's standard deviation, so that the fit
#' does not depend on its units. As in `coxph()`, ties are handled by Efron's method, and times that
#' differ only by rounding count as tied.
#'
#' **Cross-validation.** Classes and events are spread evenly over the folds. For survival, a fold's
#' error is that of Verweij and van Houwelingen. We give it per sample, whereas glmnet 4 gives it
#' per event.
#'
#' **The penalties that are tried.** The series of fits from a large penalty down to a small one is
#' called the *path*. By default it has up to 100 penalties, evenly spaced on a log scale. It runs
#' from the smallest `lambda` that makes every coefficient zero down to 0.01 times that, or 1e-4
#' times if there are more samples than features. For ridge regression, it runs from an almost
#' constant fit to an almost unpenalised one.
#'
#' The smallest penalties take most of the time, so the path of a lasso or elastic net ends soon
#' after its least error, unless you give `whole_path = TRUE`. However, the error can rise and then
#' fall again. The rest of the path is therefore first fitted roughly, on three folds, and then on
#' all folds if there is still doubt. If the error may fall again, the whole path is fitted.
#'
#' **Sparse matrices.** A sparse `x` stays sparse, which saves memory. There are two exceptions.
#' With survival, many classes or missing values, the features that a fold is currently fitting are
#' made dense. All features are made dense whenever principal components are used, which includes
#' the ridge regression of any trait that is not continuous.
#'
#' **Variants.** Three variants of the lasso are meant for small samples.
#' `vignette("sparsity-study")` shows when they help.
#' * `"relaxed"` refits each selected set of features with 0.5, 0.2 and 0.02 times its penalty, and
#'   chooses that fraction by cross-validation too.
#' * `"adaptive"` fits a second time, with each feature's penalty divided by the size of its
#'   coefficient in the first fit.
#' * `"components"` fits on up to 20 leading principal components, together with the part of each
#'   feature that they do not explain. The components are computed from all the samples, so
#'   `cv_error` is a little optimistic.
#'
#' @param x The measurements, with samples in rows and features (such as genes) in columns, or in
#'   any other form in [omicsplan_inputs].
#' @param y The trait, which is the outcome to predict: numbers, classes or survival times. Or the
#'   name of the column of `x` that holds it.
#' @param alpha The mix of penalties, from 0 (ridge) to 1 (lasso). If you give several values, one
#'   is chosen by cross-validation.
#' @param lambda The penalties to choose from, all of which are fitted. If you give one penalty and
#'   one `alpha`, there is no cross-validation. `NULL` gives the default path.
#' @param folds The number of cross-validation folds, or a vector that gives each sample's fold.
#'   With `NULL`, [fit_penalized()] fits the path without cross-validation, and treats its last
#'   penalty as the chosen one.
#' @param variant `"plain"`, `"relaxed"`, `"adaptive"` or `"components"`; see Details.
#' @param assay Which assay or layer to use, if the data are in an object that has several.
#' @param seed A whole number that makes the result repeatable. By default it is drawn from R's
#'   random numbers, so [set.seed()] works too.
#' @param threads The number of threads to compute with. By default all cores are used. The results
#'   do not depend on it.
#' @param covariates Variables to adjust for, such as age and batch, as a table or as the names of
#'   columns of `x`. They are never penalised. Text, factors, and whole numbers with few distinct
#'   values are treated as categories. Merge small categories, because one that lacks a class or has
#'   no events has no finite coefficient.
#' @param subject Which person or animal each sample came from, as a vector of labels or the name of
#'   a column of `x`. A subject's samples are never split between training and testing.
#' @param transform What `x` holds: `"counts"`, `"proportions"` (or values per million),
#'   `"intensities"`, or `"none"` for values that should be used as they are. The first three are
#'   normalised and put on a log scale, and new data are treated in the same way. `"auto"`
#'   recognises the kind from the values, and says what it did in a message; see [omicsplan_inputs].
#' @param weights A weight for each sample, or the name of a column of `x`.
#' @param penalty_factor A multiplier of the penalty for each feature, or for some features by name.
#'   A value of 0 leaves a feature unpenalised, and `Inf` leaves it out. The multipliers are
#'   rescaled to a mean of 1, with `Inf` counted as 1.
#' @param family The kind of model. By default it follows from the trait; see Details.
#' @param whole_path Whether to fit the default path to its end, even far past the least error. Use
#'   it when you want coefficients at penalties much smaller than the chosen one.
#' @param strata For survival, a label for each sample, or the name of a column of `x`. Each
#'   stratum, such as a hospital, has its own baseline hazard, and all share the same coefficients.
#'   If `y` comes from glmnet's `stratifySurv()`, its strata are used.
#' @param offset A known part of each sample's linear predictor, such as the log of its time at risk
#'   for a count, or the name of a column of `x`. A trait with many classes needs a column for each
#'   class.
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
#' Predicts a trait from the leading principal components of the features (genes, proteins or
#' whatever was measured). It standardises the features, keeps the fewest components that explain
#' the share `variance` of their variance, and fits a cross-validated lasso to those components. The
#' result is converted back to a coefficient for each feature. Covariates and weights are used in
#' the lasso, but not in finding the components.
#'
#' @inheritParams fit_penalized
#' @param variance The share of the features' variance that the components must explain.
#' @param pca With `"per_fold"`, the components are computed again from the training samples of each
#'   fold, so `cv_error` is an honest estimate. `"once"` is faster, but the held-out samples then
#'   help to shape the components.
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
