#' Methods for penalised and principal component regressions
#'
#' @param x,object A fit from [fit_penalized()] or [fit_pcr()].
#' @param newdata Samples to predict, in any of the forms in [omicsplan_inputs]. Genes are matched
#'   by name, and extra ones are ignored. By default, the samples that were fitted.
#' @param type For a two-class trait: `"response"` is the chance of the second class, `"link"` its
#'   log odds, and `"class"` the likelier class.
#' @param what `"coefficients"`, or `"cv"` for the cross-validated error at each penalty.
#' @param assay Which assay or layer of a container to use.
#' @param ... Must be empty.
#' @return
#' * `coef()`: a named vector on the input's scale, with the intercept first.
#' * `predict()`: a vector with a value for each sample.
#' * `tidy()`: `term` and `estimate` for the intercept and every gene; or for `"cv"`, `alpha`,
#'   `lambda`, `cv_error`, its standard error `cv_se`, and `nonzero`. The error is the mean squared
#'   error, or the mean deviance for two classes.
#' * `glance()`: one row with the chosen `alpha` and `lambda`, `nonzero`, `cv_error`, `converged`,
#'   and `optimality`, the worst violation of an optimality condition as a share of the penalty.
#'   For PCR, `nonzero` counts components and `components` those that were offered.
#' * `augment()`: `.fitted` for each sample, and without `newdata` also `.observed`, `.resid`, and
#'   `.held_out`, the prediction from the folds that left the sample out.
#' * `autoplot()`: a ggplot of the error curve, or of the largest coefficients.
#' @name linear_fit
#' @examples
#' pilot <- example_pilot()
#' fit <- fit_penalized(pilot$x, pilot$y, seed = 1)
#' predict(fit, pilot$x[1:3, ])
#' tidy(fit, "cv")
#' augment(fit)
#' autoplot(fit)
NULL

linear_link <- function(fit, x) {
  used <- which(fit$coefficients[-1] != 0)
  if (length(used) < ncol(x) / 4) {
    x <- x[, used, drop = FALSE]
  } else {
    used <- seq_len(ncol(x))
  }
  link <- fit$coefficients[[1]] + as.vector(x %*% fit$coefficients[used + 1])
  stats::setNames(link, rownames(x))
}

to_response <- function(link, two_class) {
  if (two_class) stats::plogis(link) else link
}

#' @rdname linear_fit
#' @export
coef.omicsplan_linear <- function(object, ...) {
  check_no_dots(...)
  object$coefficients
}

#' @rdname linear_fit
#' @export
predict.omicsplan_linear <- function(object, newdata = NULL, type = "response", assay = NULL, ...) {
  check_no_dots(...)
  two_class <- !is.null(object$classes)
  type <- check_choice(type, c("response", "link", if (two_class) "class"))
  link <- if (is.null(newdata)) {
    object$link
  } else {
    linear_link(object, read_newdata(newdata, object, assay))
  }
  switch(
    type,
    link = link,
    response = to_response(link, two_class),
    class = stats::setNames(factor(object$classes[1 + (link > 0)], object$classes), names(link))
  )
}

#' @rdname linear_fit
#' @export
tidy.omicsplan_linear <- function(x, what = "coefficients", ...) {
  check_no_dots(...)
  if (check_choice(what, c("coefficients", "cv")) == "coefficients") {
    return(new_table(term = names(x$coefficients), estimate = x$coefficients))
  }
  candidate_table(x, x$cv)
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
    nobs = length(x$y)
  )
}

#' @rdname linear_fit
#' @export
augment.omicsplan_linear <- function(x, newdata = NULL, assay = NULL, ...) {
  check_no_dots(...)
  fitted <- predict(x, newdata, assay = assay)
  if (!is.null(newdata)) {
    return(new_table(.sample = names(fitted), .fitted = fitted))
  }
  new_table(
    .sample = names(fitted),
    .observed = x$y,
    .fitted = fitted,
    .resid = x$y - fitted,
    .fold = x$folds,
    .held_out = if (!is.null(x$folds)) to_response(x$held_out, !is.null(x$classes))
  )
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
  if (!is.null(fit$classes)) {
    base <- paste("logistic", base)
  }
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
    commas(length(x$y)),
    " samples on ",
    commas(length(x$gene_sd)),
    " genes"
  )
  if (!is.null(x$classes)) {
    say("Models the chance of ", some(x$classes[2]), " against ", some(x$classes[1]))
  }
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
      error_label(x),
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

error_label <- function(fit) {
  if (is.null(fit$classes)) "mean squared error" else "deviance"
}
