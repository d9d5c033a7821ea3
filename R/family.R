# A family is the R twin of one in core/family. It reads a trait, turns links into predictions,
# scores them, and says how to simulate the trait. Nothing else asks what kind a trait is.

family_defaults <- list(
  # Whether a trait is of this family when the user names none.
  accepts = function(y) FALSE,
  # From the user's values to `y`, a matrix as the core takes it, and any `classes`.
  read = function(y) list(y = cbind(as_trait_numbers(y))),
  # And back, as the user's own methods get it.
  restore = function(y, classes) y[, 1],
  links = function(classes) 1L,
  has_intercept = TRUE,
  # A function of the links and the classes for each `type` of prediction; the first is the default.
  predictions = list(response = function(link, classes) link[, 1]),
  # The chances of surviving to given times, if it has a baseline hazard, and so can have strata.
  survival = NULL,
  # What augment() shows of the trait beside its predictions.
  compare = function(y, fitted, classes) {
    list(.observed = y[, 1], .fitted = fitted, .resid = y[, 1] - fitted)
  },
  title = NULL,
  describe = function(classes) NULL,
  error_label = "deviance",
  # Words for what is wrong with a user's method's predictions, or NULL.
  misfit = function(predicted) NULL,
  curve = function(observed, predicted) NULL,
  # The noise's standard deviation on the scale of the link, or NULL if the user sets it.
  noise_sd = function(intercept) NULL,
  # A model's `classes`, and the `settings` of the core's draws.
  simulation = function(signal_sd, intercept, classes, censoring) list(),
  is_quadratic = FALSE,
  # Whether its curvature is just a weight on each row, which keeps sparse genes sparse.
  weighs_rows = TRUE,
  # NULL if plan_sample_size() cannot forecast it.
  forecast = NULL
)

# A family's `forecast` has its `metrics`, its own first; their `score`; the metrics `at_strength`;
# and their `precision` in a validation, with words for its source. Here `y` is a matrix for
# `numbers`, `information`, `pooled` and `lacks`, and elsewhere the trait as it is restored.
forecast_defaults <- list(
  # The share of the trait's variation that such scores stand for. Tuning on few samples multiplies
  # the squared error by `overfit`, and leaves the ranking of the samples as it is.
  strength = function(scores, y, overfit = 1) 1 - (1 - scores[["r2"]]) / overfit,
  # The metrics that a strength does not settle, as they depend on the shape of the scores.
  shaped = character(),
  # Predictions from several `folds`, made comparable.
  pooled = function(y, predicted, folds) predicted,
  # A trait with this share of cases or events, to stand in for a pilot's; or NULL.
  typical = NULL,
  # The first metric, for predictions that know nothing.
  no_skill = function(y) 0,
  # The metrics that tied predictions lower, beyond what their strength shows.
  tied = character(),
  # The kinds of subject that a size is given in too, and their `shares`.
  counted = character(),
  shares = function(y) double(),
  # Columns to correlate genes with.
  numbers = identity,
  # What a subject is worth, beside one with a continuous trait.
  information = function(y) 1,
  # Words for what a pilot has too few of, or NULL.
  lacks = function(y, subjects) NULL
)

forecast_of <- function(object) {
  family <- family_of(object)
  if (is.null(family$forecast)) {
    refuse(c(
      "A sample size cannot be forecast for {family$label}.",
      i = "{.fn run_study} gives its accuracy at any size, from a {.fn regression_model} or a
           {.fn resampling_model}."
    ))
  }
  c(family$forecast, forecast_defaults[setdiff(names(forecast_defaults), names(family$forecast))])
}

# What `at_strength` needs, for a model with no doubt and no overfitting.
exactly <- function(specificity = 0.9) {
  list(subjects = Inf, specificity = specificity, luck = 0, overfit = 1)
}

# The strength at which the own metric of a `family` has these values.
strength_for <- function(family, y, values, given = exactly()) {
  fisher <- seq(-2, 5, by = 0.01)
  own <- family$forecast$at_strength(from_fisher(fisher), y, given)[[1]]
  from_fisher(stats::approx(own, fisher, values, rule = 2, ties = mean)$y)
}

# Each also has `traits`, its names in regression_model(); a `label`; its `metrics`; and their
# `score`.
families <- list(
  cox = cox_family,
  binomial = binomial_family,
  multinomial = multinomial_family,
  gaussian = gaussian_family,
  poisson = poisson_family
)
families <- Map(
  function(own, name) {
    c(own, name = name, family_defaults[setdiff(names(family_defaults), names(own))])
  },
  families,
  names(families)
)

# Of a fit, a model or data. The first release had two families, and did not store their names.
family_of <- function(object) {
  two_class <- isTRUE(object[["two_class"]]) || !is.null(object[["classes"]])
  families[[object[["family"]] %||% if (two_class) "binomial" else "gaussian"]]
}

# The `family`'s name, `y` and `classes`. A missing trait has NA in its row.
read_trait <- function(y, family = NULL) {
  family <- if (is.null(family)) {
    Find(function(own) own$accepts(y), families) %||%
      refuse("{.arg y} must be numbers, classes or survival times, not a {class(y)[1]}.")
  } else {
    families[[check_choice(family, names(families))]]
  }
  c(list(family = family$name), family$read(y))
}

# What the core needs to know of the trait of some data or of a model.
core_trait <- function(object, y = object[["y"]], subjects = object[["subjects"]]) {
  family <- family_of(object)
  list(
    family = family$name,
    links = family$links(object[["classes"]]),
    y = if (!is.null(y)) as.matrix(y),
    weights = object[["weights"]],
    offset = object[["offset"]],
    strata = if (!is.null(object[["strata"]])) as.integer(object$strata),
    subjects = subjects,
    settings = object[["settings"]]
  )
}

link_predictions <- function(family) {
  c(family$predictions, link = function(link, classes) {
    if (ncol(link) == 1) link[, 1] else `colnames<-`(link, classes)
  })
}

# A vector named by sample, or for many classes a matrix.
predict_links <- function(object, link, type = NULL) {
  types <- link_predictions(family_of(object))
  link <- as.matrix(link)
  predicted <- types[[check_choice(type %||% names(types)[1], unique(names(types)), arg = "type")]](
    link,
    object[["classes"]]
  )
  if (is.matrix(predicted)) predicted else stats::setNames(predicted, rownames(link))
}
