#' The parsnip engine
#'
#' `set_engine("omicsplan")` fits parsnip's `linear_reg()`, `logistic_reg()` and `multinom_reg()`
#' with [fit_penalized()]. It is there once both packages are loaded.
#'
#' `penalty` and `mixture` are `lambda` and `alpha`. One path is computed for each `mixture`, and
#' serves every `penalty` that is tuned. As with the glmnet engine, a penalty beyond an end of the
#' path gives that end's fit; `set_engine("omicsplan", lambda = )` sets another path. Without a
#' `penalty`, cross-validation chooses one. The matrix is fitted as the recipe leaves it: no column
#' is dropped, and read counts are not normalised. `tidy()` gives the coefficients at any `penalty`.
#'
#' @param x,y The predictors and the outcome, from parsnip. For `tidy()`, `x` is the fit.
#' @param penalty,mixture As in the model's specification.
#' @param ... Other arguments of [fit_penalized()], from `set_engine()`.
#' @return A fit with the methods in [linear_fit], whose chosen `lambda` is `penalty`.
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' pilot <- example_pilot()
#' model <- parsnip::set_engine(parsnip::linear_reg(penalty = 0.1), "omicsplan")
#' predict(parsnip::fit_xy(model, pilot$x, pilot$y), pilot$x[1:3, ])
#' @export
parsnip_engine <- function(x, y, penalty = NULL, mixture = 1, ...) {
  settings <- list(alpha = check_number(mixture, 0, 1), transform = "none")
  if (!is.null(penalty)) {
    penalty <- check_number(penalty, 0)
    settings["folds"] <- list(NULL)
  }
  settings <- utils::modifyList(settings, list(...), keep.null = TRUE)
  if (!is.null(settings[["offset"]])) {
    refuse("parsnip cannot give new samples an {.arg offset}. Use {.fn fit_penalized} itself.")
  }
  x <- design_matrix(x)
  # Its classes may have any labels, so they are fitted by their numbers.
  trait <- if (is.factor(y)) factor(as.integer(y)) else I(unname(y))
  fit <- rlang::inject(fit_penalized(structure(x, omicsplan_design = TRUE), trait, !!!settings))
  if (is.factor(y)) {
    fit$classes <- levels(y)[as.integer(fit$classes)]
    fit$coefficients <- path_coefficients(fit, "min")
  }
  class(fit) <- c("omicsplan_engine", class(fit))
  if (!is.null(penalty)) {
    fit$chosen$lambda <- within_path(fit, penalty)
    fit$coefficients <- coef(fit, fit$chosen$lambda)
    fit$chosen$nonzero <- sum(rowSums(slopes_of(fit, fit$coefficients) != 0) > 0)
    fit$link <- predict(fit, x, type = "link")
  }
  fit
}

design_matrix <- function(x) {
  `rownames<-`(as_values(if (is.data.frame(x)) as.matrix(x) else x, "x"), NULL)
}

#' @rdname parsnip_engine
#' @export
tidy.omicsplan_engine <- function(x, penalty = NULL, ...) {
  penalty <- check_number(penalty %||% x$chosen$lambda, 0)
  new_table(!!!coefficient_table(coef(x, within_path(x, penalty))), penalty = penalty)
}

within_path <- function(fit, penalty) min(max(penalty, min(fit$path$lambda)), fit$path$lambda[1])

# From links to what parsnip wants of each type. It has a column for a class that was not seen, too.
parsnip_predictions <- list(
  numeric = function(link, object) unname(predict_links(object$fit, link)),
  class = function(link, object) {
    factor(unname(predict_links(object$fit, link, "class")), object$lvl)
  },
  prob = function(link, object) {
    chances <- predict_links(object$fit, link)
    all <- matrix(0, NROW(chances), length(object$lvl), dimnames = list(NULL, object$lvl))
    all[, object$fit$classes] <- if (is.matrix(chances)) chances else cbind(1 - chances, chances)
    tibble::as_tibble(all)
  }
)

#' @rawNamespace S3method(parsnip::multi_predict, "_omicsplan_engine", predict_at_penalties)
predict_at_penalties <- function(object, new_data, type = NULL, penalty = NULL, ...) {
  fit <- object$fit
  types <- if (object$spec$mode == "regression") "numeric" else c("class", "prob")
  type <- check_choice(type %||% types[1], types, arg = "type")
  penalty <- sort(check_numbers(penalty %||% fit$chosen$lambda, 0))
  x <- read_newdata(parsnip::prepare_data(object, new_data), fit)$x
  tables <- lapply(penalty, function(one) {
    link <- linear_link(fit, coef(fit, within_path(fit, one)), x)
    predicted <- parsnip_predictions[[type]](link, object)
    columns <- switch(
      type,
      numeric = list(.pred = predicted),
      class = list(.pred_class = predicted),
      prob = stats::setNames(predicted, paste0(".pred_", names(predicted)))
    )
    new_table(penalty = rep(one, nrow(x)), !!!columns)
  })
  rows <- split(seq_len(nrow(x) * length(penalty)), seq_len(nrow(x)))
  tibble::tibble(.pred = vctrs::vec_chop(vctrs::vec_rbind(!!!tables), indices = unname(rows)))
}

register_parsnip_engine <- function(model, mode, types) {
  engine <- "omicsplan"
  # The package can be loaded twice in one session of R.
  if (engine %in% parsnip::get_from_env(model)$engine) {
    return(invisible())
  }
  parsnip::set_model_engine(model, mode, engine)
  parsnip::set_dependency(model, engine, "omicsplan", mode)
  for (name in c("penalty", "mixture")) {
    range <- list(pkg = "dials", fun = name)
    parsnip::set_model_arg(model, engine, name, name, range, has_submodel = name == "penalty")
  }
  fitter <- list(
    interface = "matrix",
    protect = c("x", "y", "weights"),
    func = c(pkg = "omicsplan", fun = "parsnip_engine"),
    defaults = list()
  )
  parsnip::set_fit(model, mode, engine, fitter)
  encoding <- list(
    predictor_indicators = "traditional",
    compute_intercept = TRUE,
    remove_intercept = TRUE,
    allow_sparse_x = TRUE
  )
  parsnip::set_encoding(model, mode, engine, encoding)
  for (type in types) {
    predictor <- list(
      pre = NULL,
      post = parsnip_predictions[[type]],
      func = c(fun = "predict"),
      args = list(object = quote(object$fit), newdata = quote(new_data), type = "link")
    )
    parsnip::set_pred(model, mode, engine, type, predictor)
  }
}

register_parsnip_engines <- function() {
  register_parsnip_engine("linear_reg", "regression", "numeric")
  register_parsnip_engine("logistic_reg", "classification", c("class", "prob"))
  register_parsnip_engine("multinom_reg", "classification", c("class", "prob"))
}
