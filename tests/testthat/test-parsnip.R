test_that("tuning a workflow agrees with the glmnet engine", {
  for (package in c("glmnet", "parsnip", "rsample", "tune", "workflows")) {
    skip_if_not_installed(package)
  }
  data <- toy_regression(150, 20)
  tasks <- list(
    list(parsnip::linear_reg, data$y),
    list(parsnip::logistic_reg, factor(data$y > 0, labels = c("well", "ill"))),
    list(parsnip::multinom_reg, cut(data$y, c(-Inf, -1, 1, Inf), c("low", "mid", "high")))
  )
  grid <- expand.grid(penalty = c(0.01, 0.04, 0.15), mixture = c(0.5, 1))
  for (task in tasks) {
    folds <- withr::with_seed(1, rsample::vfold_cv(data.frame(data$x, y = task[[2]]), 3))
    scores <- lapply(c("omicsplan", "glmnet"), function(engine) {
      model <- task[[1]](penalty = tune::tune(), mixture = tune::tune())
      flow <- workflows::workflow(y ~ ., parsnip::set_engine(model, engine))
      tune::collect_metrics(tune::tune_grid(flow, folds, grid = grid))
    })
    expect_identical(scores[[1]][1:3], scores[[2]][1:3])
    expect_near(scores[[1]]$mean, scores[[2]]$mean, 0.01)
  }
})

test_that("the engine's fit is the one at its penalty", {
  skip_if_not_installed("parsnip")
  data <- toy_regression()
  engine_fit <- function(...) {
    model <- parsnip::set_engine(parsnip::linear_reg(...), "omicsplan", seed = 1)
    parsnip::fit_xy(model, data$x, data$y)
  }
  fit <- engine_fit(penalty = 0.1)
  expected <- fit_penalized(data$x, data$y, lambda = 0.1)
  expect_near(predict(fit, data$x)$.pred, predict(expected), 0.01)
  expect_near(tidy(fit)$estimate, coef(expected), 0.01)
  expect_identical(coef(engine_fit()$fit), coef(fit_penalized(data$x, data$y, seed = 1)))
})
