test_that("25 effects of 0.2 give a signal variance of 1", {
  model <- regression_model(cov_independent(100), beta_pattern(100, 25, 0.2))
  expect_equal(model$signal_variance, 1)
  expect_equal(regression_model(cov_independent(100), model$beta, snr = 4)$sigma, 0.5)
  expect_equal(
    max(regression_model(cov_independent(100), model$beta, sigma = 1, snr = 4)$beta),
    0.4
  )
  expect_output(print(model), "25 nonzero effects, signal variance 1")
})

test_that("coefficients follow their pattern, and are matched by name", {
  expect_identical(beta_pattern(6, 3, 2), c(2, 0, -2, 0, 2, 0))
  expect_equal(
    beta_pattern(3, 2, pattern = "decaying", placement = "first"),
    c(2, -1, 0) / sqrt(2.5)
  )
  expect_equal(sum(beta_pattern(50, 9, 2, "normal", "random", "random", seed = 1)^2), 36)
  expect_identical(
    regression_model(cov_independent(3), c(gene3 = 1))$beta,
    c(gene1 = 0, gene2 = 0, gene3 = 1)
  )
  expect_refusal(regression_model(cov_independent(3), 1:2), "2 values.*3 genes")
  expect_refusal(regression_model(cov_independent(3), c(gene1 = 1, TP53 = 1)), "TP53")
})

test_that("each departure does what it says", {
  draw <- function(...) {
    model <- regression_model(cov_ar1(10), beta_pattern(10, 3), sigma = 1, snr = 4, ...)
    expect_true(all(check_design(model, seed = 1)$passed))
    data <- simulate_data(model, 40000, test_rows = 40000, seed = 1)
    data$s <- drop(data$x %*% model$beta) / 2
    data
  }
  data <- draw(unequal_variance = 3)
  expect_near(coef(lm((data$y - 2 * data$s)^2 ~ I(data$s^2))), c(0.25, 0.75), 0.05)
  data <- draw(nonlinearity = 0.5)
  expect_near(coef(lm(data$y ~ data$s + I(data$s^2))), c(-1, 2, 1), 0.02)
  expect_near(apply(draw(measurement_error = 0.5)$x, 2, var), rep(1.5, 10), 0.05)
  data <- draw(test_shift = 2)
  expect_near(c(mean(data$x), mean(data$test_x)), c(0, 2), 0.02)
  expect_near(sd(data$test_y - data$test_x %*% data$beta), 1, 0.02)
})

test_that("a design check passes a model without noise, and small samples", {
  exact <- regression_model(cov_ar1(40), beta_pattern(40, 6), sigma = 0)
  expect_true(all(check_design(exact, seed = 1)$passed))
  for (seed in 1:30) {
    expect_true(all(check_design(toy_model(), 30, seed)$passed))
  }
})

test_that("a design check fails when the model misstates itself", {
  model <- toy_model()
  model$signal_variance <- 1.5 * model$signal_variance
  expect_identical(check_design(model, seed = 1)$passed, c(TRUE, FALSE, TRUE, TRUE))

  data <- simulate_data(regression_model(cov_independent(30), beta_pattern(30, 5)), 2000, seed = 1)
  residual <- data$y - drop(data$x %*% data$beta)
  expect_identical(count_off_effects(data$x, residual, 0), 0L)
  expect_identical(count_off_effects(data$x, residual + 0.3 * (data$x[, 4] - data$x[, 9]), 0), 2L)
})

test_that("two-class data follow the logistic model", {
  model <- regression_model(cov_ar1(4), c(1, 0, -0.5, 0), intercept = -1, trait = "two_class")
  data <- simulate_data(model, 40000, seed = 1)
  expect_near(coef(glm(data$y ~ data$x, family = binomial)), c(-1, model$beta), 0.06)
  expect_lte(diff(range(table(data$folds[data$y]))), 1)
})

test_that("a pilot's three models share their coefficients, noise and signal", {
  pilot <- example_pilot(genes = 40)
  models <- pilot_models(pilot$x, pilot$y, rho = 0.2, seed = 1)
  lasso <- fit_penalized(pilot$x, pilot$y, seed = 1)
  expect_named(models, c("sample", "random", "scale_free"))
  for (model in models) {
    expect_near(model$beta, coef(lasso)[-1] * lasso$gene_sd, 1e-4)
    expect_equal(model$sigma^2, glance(lasso)$cv_error, tolerance = 1e-4)
    expect_equal(
      drop(model$beta %*% as.matrix(model$covariance) %*% model$beta),
      mean((predict(lasso) - mean(pilot$y))^2),
      tolerance = 1e-3
    )
  }
  hubs <- fit_network(pilot$x, 0.2, "scale_free")
  expect_near(cov2cor(as.matrix(models$scale_free$covariance)), as.matrix(cov_network(hubs)), 1e-3)
  expect_output(print(models), "Three models")
})

test_that("a pilot without signal is refused", {
  x <- toy_regression(40, 3)$x
  expect_refusal(pilot_models(x, resid(lm(sin(1:40) ~ x)), seed = 1), "lasso finds no gene")
})

test_that("resampling never tests on a training row", {
  pilot <- example_pilot(50, 10)
  model <- resampling_model(pilot$x, pilot$y)
  data <- simulate_data(model, 30, test_rows = 100, seed = 1)
  expect_equal(sort(c(data$y, data$test_y)), sort(unname(pilot$y)))
  expect_refusal(run_study(model, 49), "at most 48")
})

test_that("screens follow their model", {
  data <- simulate_data(
    screen_model(genes = 300, factors = 4, effect = c(1, -0.5), noise_variance = 4),
    5000,
    seed = 1
  )
  expect_near(coef(lm(data$factors ~ data$guides))[-1, ], diag(c(1, -0.5), 2, 4), 0.12)
  expect_near(sd(data$y - tcrossprod(data$factors, data$loadings)), 2, 0.01)
  expect_near(c(mean(data$guides), mean(data$loadings != 0)), c(0.2, 0.2), 0.03)

  model <- screen_model(
    genes = 20,
    effect = c(0, 0),
    density = 0,
    counts = TRUE,
    mean_count = 1:20,
    exclusive = TRUE
  )
  data <- simulate_data(model, 5000, seed = 1)
  expect_s4_class(data$y, "dgCMatrix")
  expect_near(Matrix::colMeans(data$y) / (1:20), rep(exp(0.3^2 / 2), 20), 0.05)
  expect_identical(as.vector(table(data$guides %*% 1:2)), c(3000L, 1000L, 1000L))
})
