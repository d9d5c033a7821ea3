#' An accuracy that is already known
#'
#' States what a study of a given size reached, such as a published one. It stands in for a pilot in
#' [plan_sample_size()], or goes beside one as `known`. [plan_validation()] takes it as the accuracy
#' of the model to be tested.
#'
#' Give an accuracy on samples that the model was not fitted to, from cross-validation or a test
#' set. An accuracy on the training samples is far too high. The study that you plan is taken to
#' have the same population and measurements.
#'
#' @param r2,auc,concordance The accuracy: R-squared for a continuous trait, the area under the ROC
#'   curve for two classes, or Harrell's concordance for survival. Give one of them.
#' @param n The number of subjects that the model was fitted to. The default, `Inf`, states the most
#'   that any size could reach, such as a heritability.
#' @param cases With `auc`, the share of subjects who are cases, or their number. By default a half.
#' @param events With `concordance`, the share of subjects whose event was seen, or their number. By
#'   default a half.
#' @return An object for [plan_sample_size()] and [plan_validation()].
#' @examples
#' published <- known_accuracy(auc = 0.85, n = 400, cases = 0.3)
#' published
#' plan_sample_size(published, target = c(auc = 0.8))
#' @export
known_accuracy <- function(
  r2 = NULL,
  auc = NULL,
  concordance = NULL,
  n = Inf,
  cases = NULL,
  events = NULL
) {
  code <- repeating_code("known_accuracy")
  values <- Filter(Negate(is.null), list(r2 = r2, auc = auc, concordance = concordance))
  if (length(values) != 1) {
    refuse("Give one of {.arg r2}, {.arg auc} and {.arg concordance}.")
  }
  metric <- names(values)
  family <- family_with_metric(metric)
  forecast <- forecast_of(list(family = family))
  if (!identical(n, Inf)) {
    n <- check_count(n, lower = 10)
  }
  stated <- Filter(Negate(is.null), list(cases = cases, events = events))
  for (name in setdiff(names(stated), forecast$counted)) {
    refuse("{.arg {name}} does not go with {.arg {metric}}.")
  }
  share <- if (length(stated) > 0) read_share(stated[[1]], n, names(stated)) else 0.5
  y <- forecast$typical(share)
  value <- check_number(values[[1]], forecast$no_skill(y), 1, c("lower", "upper"), arg = metric)
  structure(
    list(
      family = family,
      accuracy = stats::setNames(value, metric),
      n = n,
      shares = forecast$shares(y),
      code = code
    ),
    class = "omicsplan_known"
  )
}

# The family whose own metric this is.
family_with_metric <- function(metric) {
  Find(function(family) identical(family$forecast$metrics[1], metric), families)$name
}

# From a share, or from a number of the `n` subjects.
read_share <- function(value, n, arg) {
  is_count <- is.finite(n) && is.numeric(value) && length(value) == 1 && isTRUE(value > 1)
  if (is_count) {
    return(check_count(value, upper = n - (arg == "cases"), arg = arg) / n)
  }
  if (isTRUE(value[1] > 1)) {
    refuse(
      "Give {.arg {arg}} as a share, such as 0.3. A number of them needs the study's {.arg n}."
    )
  }
  check_number(value, 0.001, if (arg == "cases") 0.999 else 1, arg = arg)
}

is_known <- function(x) inherits(x, "omicsplan_known")

# A trait with its shares, as the families take it.
known_trait <- function(known) forecast_of(known)$typical(unname(known$shares[1]))

known_words <- function(known) {
  accuracy <- stated_metric(list(), known$accuracy)
  shares <- if (length(known$shares) > 0) {
    paste("with", percent(known$shares[[1]]), names(known$shares)[1])
  }
  if (is.finite(known$n)) {
    paste(c(accuracy, "from a study of", commas(known$n), "subjects", shares), collapse = " ")
  } else {
    paste(c(accuracy, "as the most that any size could reach", shares), collapse = " ")
  }
}

#' @export
print.omicsplan_known <- function(x, ...) {
  say("Known: ", known_words(x), ".")
  invisible(x)
}

# The known accuracy as a strength, before the cost of tuning.
known_strength <- function(known, constants = curve_constants()) {
  if (is.null(known)) {
    return(NULL)
  }
  y <- known_trait(known)
  given <- replace(exactly(), "overfit", 1 + constants$overfit / known$n)
  list(strength = strength_for(family_of(known), y, known$accuracy, given), n = known$n)
}

plan_from_known <- function(known, n, goal, constants = curve_constants()) {
  forecast <- forecast_of(known)
  y <- known_trait(known)
  seen <- no_pilot(forecast$information(as.matrix(y)))
  sizes <- forecast_sizes(n)
  curves <- weigh_curves(seen, NULL, known_strength(known, constants), constants)
  given <- study_conditions(sizes, Inf, goal$specificity, constants$overfit, constants)
  metrics <- forecast$at_strength(strength_draws(curves, seen, sizes, 1, constants), y, given)
  chance <- forecast$at_strength(0, y, exactly(goal$specificity))
  shaped <- setdiff(forecast$shaped, names(known$accuracy))
  metrics <- with_shape(metrics[names(metrics) != "rmse"], shaped, chance, NULL, constants)
  forecasts <- accuracy_table(
    list(penalized = metrics),
    sizes,
    goal,
    forecast$no_skill(y)
  )$forecasts
  list(
    forecasts = forecasts,
    answer = answer_target(forecasts, goal),
    known = known,
    unaided = is_met_unaided(chance, goal, forecast$no_skill(y)),
    trait = family_of(known)$label,
    shares = known$shares,
    prior = constants[c("traits", "cohorts")]
  )
}
