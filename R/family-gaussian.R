gaussian_family <- list(
  traits = "continuous",
  label = "a continuous trait",
  accepts = function(y) is.numeric(y) || is_text(y),
  error_label = "mean squared error",
  is_quadratic = TRUE,
  metrics = c("mse", "rmse", "r2"),
  score = function(observed, predicted, specificity) continuous_metrics(observed, predicted),
  forecast = list(
    metrics = c("r2", "rmse"),
    score = function(observed, predicted, specificity) {
      continuous_metrics(observed, predicted)[c("r2", "rmse")]
    },
    at_strength = function(strength, y, pilot) {
      squares <- (y - mean(y))^2
      doubt <- stats::sd(squares) / mean(squares) / sqrt(pilot$subjects)
      error <- (1 - strength) * pilot$overfit
      list(r2 = 1 - error, rmse = sqrt(stats::var(y) * exp(doubt * pilot$luck) * error))
    },
    typical = function(share) stats::qnorm(stats::ppoints(100)),
    precision = continuous_precision,
    precision_source = "follow Archer et al. (2021)"
  )
)
