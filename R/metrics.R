# Every metric, once. The families say which they have, and how each is computed.

# `label` heads an axis, and `words` stand in a sentence. Larger is better once multiplied by
# `direction`, and no value is above `most`. `needs` says what it takes to have the metric.
new_metric <- function(
  label,
  words = NULL,
  shown = "decimal",
  direction = 1,
  most = 1,
  needs = NULL
) {
  list(
    label = label,
    words = words,
    shown = shown,
    direction = direction,
    most = most,
    needs = needs
  )
}

metric_table <- local({
  two_classes <- "That needs two classes. Give a trait of 0 and 1 as y == 1."
  prevalence <- "That needs two classes, and a `prevalence`."
  list(
    mse = new_metric("Test mean squared error", direction = -1, most = Inf),
    rmse = new_metric(
      "Test root mean squared error",
      "a root mean squared error",
      "number",
      direction = -1,
      most = Inf
    ),
    r2 = new_metric("Test R-squared", "an R-squared"),
    recovery = new_metric("Share of true genes among the top"),
    selected = new_metric("Nonzero coefficients", most = Inf),
    auc = new_metric("Area under the ROC curve", "an AUC", needs = two_classes),
    brier = new_metric("Brier score", direction = -1),
    calibration_slope = new_metric("Calibration slope", "a calibration slope", most = Inf),
    effect_estimate = new_metric("Estimated effect on the factor", most = Inf),
    factor_error = new_metric("Error in the factors", direction = -1, most = Inf),
    sensitivity = new_metric(
      "Sensitivity at a set specificity",
      "a sensitivity",
      "percent",
      needs = two_classes
    ),
    specificity = new_metric("Specificity", "a specificity", "percent", needs = two_classes),
    accuracy = new_metric(
      "Share classified correctly",
      "an accuracy",
      "percent",
      needs = "That needs classes. Give those that are labelled with numbers as factor(y)."
    ),
    concordance = new_metric(
      "Concordance",
      "a concordance",
      needs = "That needs a trait from survival::Surv()."
    ),
    deviance = new_metric("Test mean deviance", direction = -1, most = Inf),
    power = new_metric("Power at a cutoff of 0.05", "a power", "percent"),
    fdp = new_metric("False discovery proportion", direction = -1),
    calls = new_metric("Genes called", most = Inf),
    gain = new_metric(
      "Gain over the covariates alone",
      needs = "That needs a pilot with `covariates` that vary."
    ),
    ppv = new_metric(
      "Positive predictive value",
      "a positive predictive value",
      "percent",
      needs = prevalence
    ),
    npv = new_metric(
      "Negative predictive value",
      "a negative predictive value",
      "percent",
      needs = prevalence
    ),
    genes = new_metric("Discoveries", shown = "count", most = Inf),
    share = new_metric("Share of the best attainable", shown = "percent")
  )
})

# A user's own metric is labelled with its name.
metric_label <- function(metric) {
  vapply(metric, function(name) metric_table[[name]]$label %||% name, "", USE.NAMES = FALSE)
}

direction <- function(metric) metric_table[[metric]]$direction

# The metric's name in a sentence, without its article.
metric_noun <- function(metric) sub("^an? ", "", metric_table[[metric]]$words)

# Numbers that are named after some of the `offered` metrics.
check_metric_values <- function(values, offered, single = TRUE, arg = rlang::caller_arg(values)) {
  if (is.null(values)) {
    return(NULL)
  }
  unknown <- setdiff(rlang::names2(values), offered)
  counted <- if (single) length(values) == 1 else anyDuplicated(names(values)) == 0
  if (!is.numeric(values) || length(values) == 0 || !counted || length(unknown) > 0) {
    refuse(c(
      "{.arg {arg}} must be {if (single) 'one number' else 'numbers'} named
       {.or {.val {offered}}}.",
      i = if (length(unknown) > 0) metric_table[[unknown[1]]]$needs
    ))
  }
  for (name in names(values)) {
    check_number(values[[name]], 0, metric_table[[name]]$most, open = "lower", arg = arg)
  }
  values
}
