poisson_family <- list(
  traits = "count",
  label = "a count",
  read = function(y) {
    y <- as_trait_numbers(y)
    if (any(y < 0, na.rm = TRUE)) {
      refuse("{.arg y} has the value {min(y, na.rm = TRUE)}, and a count cannot be negative.")
    }
    list(y = cbind(y))
  },
  predictions = list(response = function(link, classes) exp(link[, 1])),
  title = "Poisson",
  misfit = function(predicted) if (any(predicted < 0)) "must predict means that are not negative",
  metrics = c("mse", "rmse", "r2", "deviance"),
  score = function(observed, predicted, specificity) {
    logs <- ifelse(observed > 0, observed * log(observed / predicted), 0)
    c(continuous_metrics(observed, predicted), deviance = 2 * mean(logs - observed + predicted))
  },
  # Of the log of a count at the mean.
  noise_sd = function(intercept) exp(-intercept / 2)
)
