#' Methods for penalised and principal component regressions
#'
#' @param x,object A fit from [fit_penalized()] or [fit_pcr()].
#' @param newdata Samples to predict, in any of the forms in [omicsplan_inputs]. Genes are matched
#'   by name, and extra ones are ignored. By default, the samples that were fitted, at `"min"` only.
#' @param type `"response"` is a mean, the chance of the second class, a matrix of chances for many
#'   classes, or a hazard relative to a sample of zeros. `"link"` is the linear predictor, and
#'   `"class"` the likeliest class. The default is `"response"`, but for survival `"link"`, the log
#'   relative hazard. `"survival"` is the chance of no event by each of `times`, as `survfit()`
#'   gives it for a `coxph()` fit; it is available at the penalties `"min"` and `"1se"`.
#' @param lambda `"min"` for the least cross-validated error, `"1se"` for the largest penalty within
#'   a standard error of it, or a number. Between the path's points, coefficients are interpolated.
#' @param covariates The new samples' covariates. By default, the columns of `newdata` with their
#'   names.
#' @param times The times for `type = "survival"`; by default, every time at which the fit had an
#'   event. Past the end of follow-up a curve stays level.
#' @param strata,offset Those of the new samples, if the fit has them: one value for all, or one for
#'   each. If the fit took them from columns of `x`, those of `newdata` are the default. Only
#'   `type = "survival"` needs the strata.
#' @param what `"coefficients"`, `"path"`, or `"cv"` for the cross-validated error at each penalty.
#' @param assay Which assay or layer of a container to use.
#' @param ... Must be empty.
#' @return
#' * `coef()`: a named vector on the input's scale, or that of the log counts per million: the
#'   intercept (none for survival), the genes, and the covariates. Many classes give a matrix.
#' * `predict()`: a value, or for many classes or `times` a row, for each sample.
#' * `tidy()`: `term` and `estimate`, and for many classes `class`. `"path"` adds `lambda`, for the
#'   terms that are ever not zero at the chosen `alpha`. `"cv"` gives `alpha`, `lambda`, `cv_error`,
#'   its standard error `cv_se`, and the number of `nonzero` penalised genes. The error is the mean
#'   squared error, or the mean deviance.
#' * `glance()`: one row with the chosen `alpha` and `lambda`, `nonzero`, `cv_error`, `converged`,
#'   and `optimality`, the worst violation of an optimality condition as a share of the penalty.
#'   For PCR, `nonzero` counts components and `components` those that were offered.
#' * `augment()`: `.fitted` for each sample, and without `newdata` also the trait, any `.resid`, and
#'   `.held_out`, the prediction from the folds that left the sample out.
#' * `autoplot()`: a ggplot of the error curve, the largest coefficients, or the path.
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
