test_that("studies of the size planned from a model reach the target as often as promised", {
  model <- toy_model(60)
  plan <- plan_sample_size(
    model,
    n = c(30, 60, 120, 240),
    target = c(r2 = 0.66),
    assurance = 0.8,
    methods = "lasso",
    replicates = 200,
    seed = 1
  )
  studies <- run_study(model, glance(plan)$n, "lasso", 300, test_rows = 4000, seed = 2)
  expect_near(mean(studies$r2 >= 0.66), 0.8, 0.09)
  expect_match(
    text_of(plan),
    paste("with 80% assurance, the study needs", glance(plan)$n, "samples")
  )

  plan <- plan_sample_size(model, n = c(30, 120), target = c(rmse = 1.6), replicates = 60, seed = 1)
  expect_identical(glance(plan)$method, "lasso")
  expect_near(mean(run_study(model, glance(plan)$n, "lasso", 200, seed = 2)$rmse), 1.6, 0.05)
  beyond <- plan_sample_size(model, n = 200, target = c(r2 = 0.8), replicates = 10, seed = 1)
  expect_identical(glance(beyond)$verdict, "out of reach")
})

test_that("a model's plan takes the user's methods, and calls equal ones level", {
  model <- toy_model(60)
  twin <- function(x, y, folds) fit_penalized(x, y, folds = folds)
  blind <- function(x, y) function(new) rep(mean(y), nrow(new))
  plan <- function(...) {
    plan_sample_size(model, n = 60, methods = list("lasso", ...), replicates = 10, seed = 1)
  }
  expect_identical(
    as.list(glance(plan(blind = blind))[c("method", "level")]),
    list(method = "lasso", level = FALSE)
  )
  level <- plan(again = study_method("lasso"), twin = twin)
  expect_true(glance(level)$level)
  expect_near(diff(range(tidy(level, "methods")$r2)), 0, 0.01)
  expect_match(text_of(level), "are expected to do about as well")
})

test_that("the best attainable accuracy allows for measurement error", {
  covariance <- cov_ar1(20, 0.6)
  model <- regression_model(covariance, beta_pattern(20, 5), snr = 3, measurement_error = 0.5)
  sigma <- as.matrix(covariance)
  seen <- sigma %*% model$beta
  visible <- drop(crossprod(seen, solve(sigma + 0.5 * diag(20), seen)))
  expect_near(visible_signal(model, 1) / visible, 1, 1e-3)
  expect_near(best_attainable(model, 1, 1), visible / (model$signal_variance + model$sigma^2), 0.01)
  expect_gt(tidy(plan_sample_size(model, n = 3000, replicates = 10, seed = 1))$share, 0.97)
})

test_that("a model's plan gives each family's metrics, and its cases or events", {
  plan <- function(trait, ...) {
    model <- regression_model(
      cov_ar1(20, 0.5),
      beta_pattern(20, 4),
      snr = 2,
      trait = trait,
      intercept = -1,
      censoring = 0.6
    )
    plan_sample_size(model, n = c(30, 200), replicates = 10, seed = 1, ...)
  }
  survival <- glance(plan("survival", target = c(concordance = 0.75)))
  expect_near(survival$events / survival$n, 0.4, 0.03)
  expect_identical(glance(plan("many_class", target = c(accuracy = 0.99)))$verdict, "out of reach")
  two <- plan("two_class", target = c(auc = 0.8))
  expect_identical(with(glance(two), cases + controls), glance(two)$n)
  expect_refusal(plan("count"), "cannot be forecast")
})
