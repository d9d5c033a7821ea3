# What is expected of the model that a validation cohort will test.

# Returns a list of its `family`, `shares` and `specificity`; the expected `values` of the metrics,
# with their standard deviations as `doubts`; words for their `source`; and any `held_out`
# predictions, with their `classes` and whether there were `subjects`.
model_to_validate <- function(x, specificity) {
  model <- if (is_known(x)) {
    known_to_validate(x, specificity %||% 0.9)
  } else if (inherits(x, "omicsplan_linear")) {
    fit_to_validate(x, specificity %||% 0.9)
  } else if (inherits(x, "omicsplan_sample_plan") && is.null(x[["fdr"]])) {
    plan_to_validate(x, specificity)
  } else {
    refuse(
      "{.arg x} must come from {.fn plan_sample_size}, {.fn fit_penalized}, {.fn fit_pcr} or
       {.fn known_accuracy}, not be {describe_value(x)}."
    )
  }
  forecast <- forecast_of(model)
  own <- forecast$metrics[1]
  chance <- if (is.null(forecast$typical)) 0 else forecast$no_skill(forecast$typical(0.5))
  if (!isTRUE(model$values[[own]] > chance + 0.005)) {
    refuse(
      "The model is expected to reach
       {metric_words(model, own, metric_value(own, model$values[[own]]))},
       which is no better than chance, so there is nothing to validate."
    )
  }
  model$values <- with_set_values(model, model$values)
  doubts <- c(model$doubts, lapply(model$values, `*`, 0))
  model$doubts <- doubts[names(model$values)]
  model
}

# The threshold sets the specificity, and the model is taken to be calibrated.
with_set_values <- function(model, values) {
  values <- c(as.list(values), specificity = model$specificity, calibration_slope = 1)
  values[intersect(names(forecast_of(model)$precision), names(values))]
}

held_out_values <- function(model) {
  with_set_values(model, mean_scores(model, list(model$held_out), model$specificity))
}

known_to_validate <- function(known, specificity) {
  y <- known_trait(known)
  strength <- strength_for(family_of(known), y, known$accuracy)
  values <- forecast_of(known)$at_strength(strength, y, exactly(specificity))
  list(
    family = known$family,
    shares = known$shares,
    specificity = specificity,
    values = replace(values, names(known$accuracy), known$accuracy),
    doubts = sampling_doubts(known, values, known$n),
    source = paste0(
      "going by the stated ",
      metric_noun(names(known$accuracy)),
      if (is.finite(known$n)) paste(" of a study of", commas(known$n))
    )
  )
}

fit_to_validate <- function(fit, specificity) {
  if (is.null(fit[["held_out"]])) {
    refuse(c(
      "The fit was not cross-validated, so its accuracy is not known.",
      i = "Fit it with {.arg folds} and several values of {.arg lambda}, as by default."
    ))
  }
  if (!is.null(fit[["strata"]])) {
    refuse(c(
      "A validation cannot be planned from a fit with strata.",
      i = "Give its concordance within strata to {.fn known_accuracy}."
    ))
  }
  forecast <- forecast_of(fit)
  model <- list(
    family = family_of(fit)$name,
    classes = fit[["classes"]],
    shares = forecast$shares(restored_trait(fit)),
    specificity = specificity,
    held_out = list(y = as.matrix(fit$y), predicted = predict_links(fit, fit$held_out)),
    source = paste("as it did when cross-validated on", commas(NROW(fit$y)), "samples")
  )
  model$values <- held_out_values(model)
  model$doubts <- sampling_doubts(model, model$values, NROW(fit$y))
  model
}

# The standard errors of accuracies that were measured on `n` subjects.
sampling_doubts <- function(model, values, n) {
  forecast <- forecast_of(model)
  lapply(forecast$precision[intersect(forecast$metrics, names(forecast$precision))], function(own) {
    sqrt(own$variance(lapply(values, as_share), counted_share(model$shares)) / n)
  })
}

plan_to_validate <- function(plan, specificity) {
  planned <- plan[["specificity"]] %||% 0.9
  if (!is.null(specificity) && specificity != planned) {
    refuse("The plan is for a {.arg specificity} of {planned}. Plan again with the one you want.")
  }
  size <- planned_size(plan)
  metrics <- stats::setNames(nm = plan_metrics(plan))
  at_size <- function(metric, end = "") forecast_at(plan, paste0(metric, end), size)
  list(
    family = family_with_metric(own_metric(plan)),
    classes = plan[["classes"]],
    shares = plan[["shares"]],
    subjects = plan[["subjects"]],
    specificity = planned,
    values = lapply(metrics, at_size),
    doubts = lapply(metrics, function(metric) {
      (at_size(metric, "_upper") - at_size(metric, "_lower")) / (2 * stats::qnorm(0.9))
    }),
    held_out = plan[["held_out"]],
    samples = plan[["samples"]],
    source = paste0(
      "as forecast for a training study of ",
      commas(size),
      " ",
      size_unit(plan),
      if (lacks_signal(plan)) {
        " (but the pilot showed no clear signal, so the model may be no better than chance)"
      }
    )
  )
}
