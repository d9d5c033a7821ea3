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
      discrimination(observed, predicted, specificity),
      brier = mean((observed - predicted)^2),
      calibration_slope = calibration_slope(observed, predicted)
    )[binomial_family$metrics]
  },
  curve = function(observed, predicted) {
    cbind(fpr = roc_rates, tpr = sensitivity_at(observed, predicted, roc_rates))
  },
  noise_sd = function(intercept) pi / sqrt(3),
  forecast = list(
    metrics = c("auc", "r2", "rmse", "accuracy", "sensitivity"),
    score = function(observed, predicted, specificity) {
      c(
        discrimination(observed, predicted, specificity),
        continuous_metrics(observed, predicted)[c("r2", "rmse")]
      )
    },
    # Ranks and probabilities each tell of it.
    strength = function(scores, y, overfit = 1) {
      ranks <- strength_for(binomial_family, y, scores[["auc"]])
      (forecast_defaults$strength(scores, y, overfit) + pmax(ranks, 0)) / 2
    },
    shaped = c("auc", "r2", "accuracy", "sensitivity"),
    # A fold with many cases is predicted from samples with few, which would rank it too low.
    pooled = function(y, predicted, folds) {
      trained_on <- (sum(y) - rowsum(y, folds)[folds]) / (length(y) - tabulate(folds)[folds])
      shift <- stats::qlogis(mean(y)) - stats::qlogis(as_share(trained_on))
      # Rounding keeps predictions tied that were.
      signif(stats::plogis(stats::qlogis(predicted) + shift), 7)
    },
    typical = function(share) seq_len(1000) <= round(1000 * share),
    precision = two_class_precision,
    precision_source = "follow Riley et al. (2021) and the binomial distribution",
    at_strength = function(strength, y, pilot) {
      cases <- mean(y)
      gap <- class_gap(strength, cases)
      error <- (1 - strength) * pilot$overfit
      cut <- gap / 2 - stats::qlogis(cases) / pmax(gap, 1e-9)
      accuracy <- cases * stats::pnorm(gap - cut) + (1 - cases) * stats::pnorm(cut)
      list(
        auc = stats::pnorm(gap / sqrt(2)),
        r2 = 1 - error,
        rmse = sqrt(cases * (1 - cases) * error),
        accuracy = with_class_luck(accuracy, y, pilot),
        sensitivity = stats::pnorm(gap - stats::qnorm(pilot$specificity))
      )
    },
    no_skill = function(y) 0.5,
    tied = c("auc", "accuracy", "sensitivity"),
    counted = c("cases", "controls"),
    shares = function(y) c(cases = mean(y), controls = 1 - mean(y)),
    lacks = function(y, subjects) lacking_class(y, subjects)
  )
)

# What studies and plans both score.
discrimination <- function(observed, predicted, specificity) {
  c(
    auc = area_under_roc(observed, predicted),
    accuracy = mean(observed == (predicted > 0.5)),
    sensitivity = sensitivity_at(observed, predicted, 1 - specificity)
  )
}

# The gap, in standard deviations, between two classes' normal scores whose probabilities have this
# R-squared. It is negative for predictions that are worse than none.
class_gap <- function(r2, cases) {
  gaps <- seq(0, 8, by = 0.05)
  scores <- stats::qnorm(stats::ppoints(200))
  chances <- stats::plogis(stats::qlogis(cases) + outer(gaps, scores) + gaps^2 / 2)
  explained <- pmax(rowMeans(chances) - cases, 0) / (1 - cases)
  sign(r2) * stats::approx(sqrt(explained), gaps, sqrt(abs(r2)), rule = 2, ties = min)$y
}
