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

test_that("the engine guesses nothing about its columns or its levels", {
  skip_if_not_installed("parsnip")
  skip_if_not_installed("glmnet")
  data <- toy_regression(150, 3)
  frame <- data.frame(data$x, batch = 0:1, id = 1:150, Total = rowSums(abs(data$x)))
  signal <- data$y + 5 * frame$batch
  tasks <- list(
    list(parsnip::linear_reg, signal, "numeric"),
    list(parsnip::logistic_reg, factor(signal > 2, labels = c("no ", "unknown")), "prob"),
    list(parsnip::multinom_reg, cut(rank(signal), 4, c("a", "A", "2", "3+")), "prob")
  )
  for (task in tasks) {
    fits <- lapply(c("omicsplan", "glmnet"), function(engine) {
      model <- parsnip::set_engine(task[[1]](penalty = 0.02), engine)
      expect_silent(fit <- parsnip::fit(model, y ~ ., cbind(frame, y = task[[2]])))
      fit
    })
    predicted <- lapply(fits, predict, frame, task[[3]])
    expect_named(predicted[[1]], names(predicted[[2]]))
    expect_near(as.matrix(predicted[[1]]), as.matrix(predicted[[2]]), 0.02)
    several <- parsnip::multi_predict(fits[[1]], frame[1:2, ], task[[3]], penalty = c(0.02, 0.1))
    expect_equal(unlist(several$.pred[[1]][1, -1]), unlist(predicted[[1]][1, ]))
    if (is.factor(task[[2]])) expect_false(anyNA(predict(fits[[1]], frame)$.pred_class))
  }
})

test_that("the engine is tidied at any penalty", {
  skip_if_not_installed("parsnip")
  data <- toy_regression()
  model <- parsnip::set_engine(parsnip::linear_reg(penalty = 0.1), "omicsplan")
  table <- tidy(parsnip::fit_xy(model, data$x, data$y), penalty = 0.3)
  expect_near(table$estimate, coef(fit_penalized(data$x, data$y, lambda = 0.3)), 0.01)
  expect_identical(unique(table$penalty), 0.3)
})
