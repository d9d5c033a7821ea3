# Inputs that single precision cannot solve. The sampler's warning is tested with its fits.

twin_genes <- function() {
  withr::local_seed(1)
  x <- toy_regression(40, 6)$x
  y <- rnorm(40)
  list(x = cbind(x, twin = x[, 1] + 1e-5 * y), y = y)
}

test_that("a regression that misses its conditions says so, and by how much", {
  data <- twin_genes()
  expect_warning(fit <- fit_penalized(data$x, data$y, lambda = 0, seed = 1), "did not converge")
  expect_false(glance(fit)$converged)
  # Least squares fits this trait exactly.
  expect_gt(mean((predict(fit, data$x) - data$y)^2), 1e-3)
})

test_that("a network that misses its conditions says so, and by how much", {
  x <- toy_regression(5, 20)$x
  expect_warning(fit <- fit_network(x, 1e-4), "network did not converge")
  expect_false(glance(fit)$converged)
  expect_equal(glance(fit)$optimality, network_violation(fit, x), tolerance = 0.1)
})

test_that("a study counts the fits that did not converge, and marks their rows", {
  data <- twin_genes()
  methods <- list(exact = study_method("lasso", lambda = 0), "ridge")
  expect_warning(
    study <- run_study(resampling_model(data$x, data$y), 30, methods, 2, seed = 1),
    "2 of the fits did not converge"
  )
  expect_identical(study$converged, study$method == "ridge")
})
