# A clean table, and what each function makes of it. Test files copy these into their own scope.
input_fixture <- function() {
  data <- toy_regression(30, 8)
  x <- data$x
  y <- data$y

  # Every public function that takes expression, reduced to numbers that can be compared.
  takers <- list(
    fit_penalized = function(x, y, ...) coef(fit_penalized(x, y, seed = 1, ...)),
    fit_pcr = function(x, y, ...) coef(fit_pcr(x, y, seed = 1, ...)),
    fit_network = function(x, y, ...) as.matrix(precision(fit_network(x, 0.2, ...))),
    cov_sample = function(x, y, ...) as.matrix(cov_sample(x, ...)),
    pilot_models = function(x, y, ...) pilot_models(x, y, 0.2, seed = 1, ...)$random$beta,
    resampling_model = function(x, y, ...) resampling_model(x, y, ...)$x,
    fit_gsfa = function(x, y, ...) fit_gsfa(x, y > 0, 2, iterations = 20, seed = 1, ...)$effect,
    test_genes = function(x, y, ...) test_genes(x, y > 0, ...)$p_value,
    choose_factors = function(x, y, ...) choose_factors(x, ...)$eigenvalue,
    predict = function(x, y, ...) {
      unname(predict(fit_penalized(data$x, data$y, lambda = 0.1), x, ...))
    }
  )
  clean <- lapply(takers, function(take) take(x, y))

  expect_clean <- function(x, y = data$y, ..., which = names(takers)) {
    for (name in which) {
      expect_equal(suppressMessages(takers[[name]](x, y, ...)), clean[[name]], label = name)
    }
  }

  expect_all_refuse <- function(x, pattern, ..., which = names(takers)) {
    for (take in takers[which]) {
      expect_refusal(take(x, y, ...), pattern)
    }
  }

  with_trait <- c(
    "fit_penalized",
    "fit_pcr",
    "pilot_models",
    "resampling_model",
    "fit_gsfa",
    "test_genes"
  )
  rlang::dots_list(
    data,
    x,
    y,
    takers,
    clean,
    with_trait,
    expect_clean,
    expect_all_refuse,
    .named = TRUE
  )
}
