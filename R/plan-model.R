# A plan from a stated model, by simulating its studies.

plan_from_model <- function(model, n, goal, methods, replicates, seed, threads) {
  replicates <- check_count(replicates, lower = 10)
  own <- forecast_of(model)$metrics[1]
  best <- best_attainable(model, seed, threads)
  simulate <- function(sizes) {
    study <- simulate_studies(model, sizes, methods, replicates, 4000, goal, seed, threads)
    if (all(!is.na(study$error))) {
      refuse("Every fit failed: {study$error[1]}")
    }
    study
  }
  tabulate <- function(study) {
    study <- study[order(study$n), ]
    draws <- lapply(split(study, in_order(study$method)), function(rows) {
      metrics <- lapply(rows[forecast_of(model)$metrics], matrix, nrow = replicates)
      derive_metrics(metrics, goal, mean(study$no_skill, na.rm = TRUE), best)
    })
    forecast_table(draws, unique(study$n), goal, "mean", own)
  }
  study <- simulate(n)
  crossing <- answer_target(tabulate(study), goal)$n
  # A learning curve can bend sharply, so the step in which it crosses is looked at more closely.
  if (isTRUE(crossing > min(n))) {
    between <- setdiff(geometric_sizes(c(max(n[n < crossing]), min(n[n >= crossing])), 6), n)
    if (length(between) > 0) study <- vctrs::vec_rbind(study, simulate(between))
  }
  forecasts <- tabulate(study)
  answer <- answer_target(forecasts, goal)
  rivals <- leading_methods(forecasts, answer)
  scores <- lapply(rivals$method, function(method) {
    study[[own]][study$method == method & study$n == rivals$n[1]]
  })
  is_level <- vapply(scores, within_noise_of, NA, scores[[1]])
  list(
    forecasts = forecasts,
    answer = answer,
    level = rivals$method[is_level][-1],
    shares = colMeans(study[forecast_of(model)$counted], na.rm = TRUE),
    genes = length(model$beta),
    replicates = replicates,
    failures = sum(!is.na(study$error)),
    trait = family_of(model)$label
  )
}

# Whether paired scores differ by under two standard errors, or by too little to matter.
within_noise_of <- function(scores, best) {
  gaps <- stats::na.omit(best - scores)
  isTRUE(abs(mean(gaps)) <= max(2 * stats::sd(gaps) / sqrt(length(gaps)), level_gap / 2))
}

# A plain table of studies, with the metrics of a forecast and what describes the test rows.
simulate_studies <- function(model, sizes, methods, replicates, test_rows, goal, seed, threads) {
  forecast <- forecast_of(model)
  pick <- function(names, from) {
    lapply(stats::setNames(nm = names), function(name) {
      function(observed, predicted) from(observed, predicted)[[name]]
    })
  }
  metrics <- c(
    pick(setdiff(forecast$metrics, metric_names(model)), continuous_metrics),
    pick(forecast$counted, function(observed, predicted) forecast$shares(observed)),
    no_skill = function(observed, predicted) forecast$no_skill(observed)
  )
  plain_table(run_study(
    model,
    sizes,
    methods,
    replicates,
    metrics = metrics,
    test_rows = test_rows,
    seed = seed,
    threads = threads,
    specificity = goal$specificity %||% 0.9
  ))
}

# The best that any linear method can do is to know the signal, as well as the measured genes show
# it. That is a model of one gene with more measurement error, which a large study learns exactly.
best_attainable <- function(model, seed, threads) {
  signal <- model$signal_variance
  reduced <- model
  reduced[c("covariance", "beta", "groups", "test_shift", "measurement_error")] <- list(
    cov_independent(1),
    sqrt(signal),
    NULL,
    0,
    if (signal > 0) max(signal / visible_signal(model, threads) - 1, 0) else 0
  )
  study <- simulate_studies(reduced, 5000, "lasso", 8, 25000, list(), seed, threads)
  mean(study[[if (signal > 0) forecast_of(model)$metrics[1] else "no_skill"]])
}

# The variance of the signal's best linear prediction from genes with errors: c' (S + E)^-1 c, for
# c = S b. Conjugate gradients need only products with S.
visible_signal <- function(model, threads) {
  if (model$measurement_error == 0) {
    return(model$signal_variance)
  }
  job <- new_job(threads)
  times <- function(vector) drop(cpp_covariance_times(model$covariance, cbind(vector), job))
  errors <- model$measurement_error * pmax(cpp_variances(model$covariance, job), 1e-300)
  residual <- times(unname(model$beta))
  search <- residual / errors
  size <- sum(residual * search)
  visible <- 0
  for (step in 1:500) {
    image <- times(search) + errors * search
    distance <- size / sum(search * image)
    visible <- visible + distance * size
    residual <- residual - distance * image
    search <- residual / errors + sum(residual^2 / errors) / size * search
    size <- sum(residual^2 / errors)
    # What is still to come is at most this.
    if (size < 1e-4 * visible) break
  }
  visible
}
