gaussian_family <- list(
  traits = "continuous",
  label = "a continuous trait",
  accepts = function(y) is.numeric(y) || is_text(y),
  error_label = "mean squared error",
  is_quadratic = TRUE,
  metrics = c("mse", "rmse", "r2"),
  score = function(observed, predicted, specificity) continuous_metrics(observed, predicted),
  forecast = list(
    metrics = character(),
    fewest = function(y) NULL,
    add_draws = function(draws, best_r2, y) c(draws, list(share = share_of(draws$r2, best_r2))),
    share = function(study, model) {
      signal <- model$signal_variance
      share_of(study$r2, signal / (signal * (1 + model$nonlinearity) + model$sigma^2))
    }
  )
)
