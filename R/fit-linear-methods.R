#' Predictions, tables and plots from a regression
#'
#' These functions work on a fit from [fit_penalized()] or [fit_pcr()]. *Features* are the
#' measurements that it predicts from, such as genes. The *path* is the series of fits from a large
#' penalty down to a small one.
#'
#' @param x,object A fit from [fit_penalized()] or [fit_pcr()].
#' @param newdata The samples to predict, in any of the forms in [omicsplan_inputs]. Features are
#'   matched by name, and extra ones are ignored. Without it, you get predictions for the training
#'   samples, which are available only at `lambda = "min"`.
#' @param type What to predict. `"response"` gives the trait's mean, the probability of the second
#'   class, a matrix of probabilities for many classes, or the hazard relative to a sample whose
#'   values are all zero. `"link"` gives the linear predictor, and `"class"` the most probable
#'   class. The default is `"response"`, except for survival, where it is `"link"`, the log relative
#'   hazard. `"survival"` gives the probability of having had no event by each of `times`, as
#'   `survfit()` does for a `coxph()` fit. It is available at the penalties `"min"` and `"1se"`.
#' @param lambda Which penalty to use. `"min"` is the one with the least cross-validated error, and
#'   `"1se"` is the largest whose error is within one standard error of that. You can also give a
#'   number, and coefficients are then interpolated along the path. For a penalty much smaller than
#'   `"min"`, fit with `whole_path = TRUE`.
#' @param covariates The covariates of the new samples. By default, they are taken from the columns
#'   of `newdata` that have their names.
#' @param times The times for `type = "survival"`. The default is every time at which a training
#'   sample had an event. After the end of follow-up, a survival curve stays flat.
#' @param strata,offset The strata and offsets of the new samples, if the fit has them. Give one
#'   value for all samples, or one for each. If the fit took them from columns of `x`, the same
#'   columns of `newdata` are the default. Only `type = "survival"` needs the strata.
#' @param what `"coefficients"`, `"path"`, or `"cv"` for the cross-validated error at each penalty.
#' @param assay Which assay or layer to use, if `newdata` has several.
#' @param ... Must be empty.
#' @return
#' * `coef()` gives a named vector of the intercept (except for survival) and the coefficients of
#'   the features and covariates. They are on the scale of your data, or on the log scale if the
#'   data were normalised. For many classes, it gives a matrix.
#' * `predict()` gives a value for each sample. For many classes or several `times`, it gives a row
#'   for each sample.
#' * `tidy()` gives each `term` and its `estimate`, and for many classes the `class`. With `"path"`,
#'   it gives these at each `lambda` of the chosen `alpha`, for the terms that are nonzero anywhere
#'   on the path.
#' * `tidy(x, "cv")` gives, for each `alpha` and `lambda`, the cross-validated error `cv_error`, its
#'   standard error `cv_se`, and the number of penalised features that are `nonzero`. The error is
#'   the mean squared error for a continuous trait, and otherwise the mean deviance.
#' * `glance()` gives one row, with the chosen `alpha` and `lambda`, `nonzero`, `cv_error`, and
#'   whether the fit `converged`. `optimality` says how far the fit is from the exact solution, as
#'   the worst violation of an optimality condition divided by the penalty. For [fit_pcr()],
#'   `nonzero` counts the principal components that were used, and `components` those that were
#'   available.
#' * `augment()` gives each sample's prediction, `.fitted`. Without `newdata`, it also gives the
#'   trait, any residual `.resid`, and `.held_out`, the prediction that was made while the sample
#'   was left out in cross-validation.
#' * `autoplot()` gives a ggplot of the cross-validated error, the largest coefficients, or the
#'   path.
#' @name linear_fit
#' @examples
#' pilot <- example_pilot()
#' fit <- fit_penalized(pilot$x, pilot$y, seed = 1)
#' predict(fit, pilot$x[1:3, ])
#' tidy(fit, "cv")
#' augment(fit)
#' head(coef(fit, lambda = "1se"))
#' autoplot(fit)
#' autoplot(fit, "path")
NULL

#' @rdname linear_fit
#' @export
coef.omicsplan_linear <- function(object, lambda = "min", ...) {
  check_no_dots(...)
  if (identical(lambda, "min")) object$coefficients else path_coefficients(object, lambda)
}

#' @rdname linear_fit
#' @export
predict.omicsplan_linear <- function(
  object,
  newdata = NULL,
  type = NULL,
  assay = NULL,
  covariates = NULL,
  lambda = "min",
  times = NULL,
  strata = NULL,
  offset = NULL,
  ...
) {
  check_no_dots(...)
  family <- family_of(object)
  types <- unique(c(names(link_predictions(family)), if (!is.null(family$survival)) "survival"))
  is_survival <- check_choice(type %||% types[1], types, arg = "type") == "survival"
  if (!is_survival && !is.null(times)) {
    refuse("{.arg times} is for a Cox fit with {.code type = \"survival\"}.")
  }
  if (is.null(newdata)) {
    if (!identical(lambda, "min") || !is.null(covariates %||% strata %||% offset)) {
      refuse("A fit does not keep its samples, so give them as {.arg newdata}.")
    }
    link <- object$link
    strata <- object[["strata"]]
  } else {
    columns <- object[["columns"]]
    others <- list(strata %||% columns$strata, offset %||% columns$offset)
    new <- read_newdata(newdata, object, assay, covariates, others)
    link <- linear_link(object, coef(object, lambda), new$x) + new_offset(offset, object, new$table)
    strata <- if (is_survival) new_strata(strata, object, new$table)
  }
  if (is_survival) {
    predict_survival(object, link, strata, times, lambda)
  } else {
    predict_links(object, link, type)
  }
}

#' @rdname linear_fit
#' @export
tidy.omicsplan_linear <- function(x, what = "coefficients", lambda = "min", ...) {
  check_no_dots(...)
  switch(
    check_choice(what, c("coefficients", "cv", "path")),
    coefficients = coefficient_table(coef(x, lambda)),
    cv = candidate_table(x, x$cv),
    path = path_table(x)
  )
}

candidate_table <- function(fit, candidates) {
  candidates$nonzero <- as.integer(candidates$nonzero)
  if (fit$method$variant != "relaxed") {
    candidates$relaxation <- NULL
  }
  new_table(!!!candidates)
}

#' @rdname linear_fit
#' @export
glance.omicsplan_linear <- function(x, ...) {
  check_no_dots(...)
  new_table(
    !!!candidate_table(x, x$chosen),
    components = if (x$components > 0) x$components,
    converged = x$converged,
    optimality = x$optimality,
    nobs = NROW(x$y)
  )
}

#' @rdname linear_fit
#' @export
augment.omicsplan_linear <- function(
  x,
  newdata = NULL,
  assay = NULL,
  covariates = NULL,
  offset = NULL,
  ...
) {
  check_no_dots(...)
  fitted <- predict(x, newdata, assay = assay, covariates = covariates, offset = offset)
  columns <- if (is.null(newdata)) {
    c(
      family_of(x)$compare(as.matrix(x$y), fitted, x$classes),
      list(.fold = x$folds, .held_out = if (!is.null(x$folds)) predict_links(x, x$held_out))
    )
  } else {
    list(.fitted = fitted)
  }
  # A matrix of chances gives a column for each class.
  columns <- Map(
    function(column, name) {
      if (is.matrix(column)) {
        stats::setNames(asplit(column, 2), paste0(name, "_", colnames(column))) |> lapply(c)
      } else {
        stats::setNames(list(column), name)
      }
    },
    columns,
    names(columns)
  )
  new_table(.sample = rownames(as.matrix(fitted)), !!!do.call(c, unname(columns)))
}

linear_title <- function(fit) {
  alpha <- fit$chosen$alpha
  base <- if (alpha == 1) {
    "lasso"
  } else if (alpha == 0) {
    "ridge regression"
  } else {
    "elastic net"
  }
  base <- paste(c(family_of(fit)$title, base), collapse = " ")
  title <- switch(
    fit$method$variant,
    plain = base,
    pcr = "principal component regression",
    components = paste(base, "on components and residuals"),
    paste(fit$method$variant, base)
  )
  capitalise(title)
}

#' @export
print.omicsplan_linear <- function(x, ...) {
  chosen <- x$chosen
  say(
    linear_title(x),
    " of ",
    commas(NROW(x$y)),
    " samples on ",
    commas(length(x$gene_sd)),
    " genes"
  )
  notes <- c(
    family_of(x)$describe(x$classes),
    if (!is.null(x$covariates)) paste("Adjusted for", some(names(x$covariates), 6)),
    if (!is.null(x[["strata"]])) paste("Strata:", some(levels(x$strata), 6)),
    if (!is.null(x[["offset"]])) "With an offset",
    measurement_words(measurement_of(x))
  )
  lapply(notes, say)
  say(
    "lambda ",
    figure(chosen$lambda),
    if (chosen$alpha %% 1 != 0) paste(", alpha", chosen$alpha),
    ": ",
    commas(chosen$nonzero),
    if (x$method$variant == "pcr") {
      paste(" of", x$components, "components")
    } else {
      " nonzero coefficients"
    }
  )
  if (!is.null(x$folds)) {
    say(
      max(x$folds),
      "-fold cross-validated ",
      family_of(x)$error_label,
      " ",
      figure(chosen$cv_error),
      " (standard error ",
      figure(chosen$cv_se),
      ")"
    )
  }
  if (!x$converged) {
    say("The fit did not converge.")
  }
  invisible(x)
}
