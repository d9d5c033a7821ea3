# The model is for the chance of the second class.
binomial_family <- list(
  traits = "two_class",
  label = "a two-class trait",
  accepts = function(y) is.logical(y) || (is_text(y) && length(trait_classes(y)) <= 2),
  read = function(y) {
    trait <- read_classes(y)
    if (length(trait$classes) > 2) {
      refuse("{.arg y} has {length(trait$classes)} classes, not two: {some(trait$classes, 5)}.")
    }
    trait
  },
  restore = function(y, classes) y[, 1] > 0,
  predictions = list(
    response = function(link, classes) stats::plogis(link[, 1]),
    class = function(link, classes) factor(classes[1 + (link[, 1] > 0)], classes)
  ),
  title = "logistic",
  describe = function(classes) {
    paste("Models the chance of", some(classes[2]), "against", some(classes[1]))
  },
  misfit = function(predicted) {
    if (any(predicted < 0 | predicted > 1)) "must predict probabilities for a two-class trait"
  },
  metrics = c("auc", "brier", "calibration_slope", "accuracy", "sensitivity"),
  score = function(observed, predicted, specificity) {
    c(
      auc = area_under_roc(observed, predicted),
      brier = mean((observed - predicted)^2),
      calibration_slope = calibration_slope(observed, predicted),
      accuracy = mean(observed == (predicted > 0.5)),
      sensitivity = sensitivity_at(observed, predicted, 1 - specificity)
    )
  },
  curve = function(observed, predicted) {
    cbind(fpr = roc_rates, tpr = sensitivity_at(observed, predicted, roc_rates))
  },
  noise_sd = function(intercept) pi / sqrt(3),
  forecast = list(
    metrics = "auc",
    fewest = function(y) if (min(table(y)) < 5) "at least 5 samples of each class",
    add_draws = function(draws, best_r2, y) {
      to_auc <- auc_from_r2(mean(y))
      draws$auc <- array(to_auc(draws$r2), dim(draws$r2))
      c(draws, list(share = share_of(draws$auc - 0.5, to_auc(best_r2) - 0.5)))
    },
    share = function(study, model) {
      best <- logistic_scores(model$intercept, sqrt(model$signal_variance))[["auc"]]
      share_of(study$auc - 0.5, best - 0.5)
    }
  )
)
