leading_scores <- function(training, all = training, variance = 0.9) {
  pca <- prcomp(training, scale. = TRUE)
  count <- which(cumsum(pca$sdev^2) >= variance * sum(pca$sdev^2))[1]
  predict(pca, all)[, seq_len(count), drop = FALSE]
}

test_that("PCR with components computed once is prcomp followed by glmnet", {
  skip_if_not_installed("glmnet")
  for (shape in list(c(70, 300), c(200, 40))) {
    data <- toy_regression(shape[1], shape[2])
    scores <- leading_scores(data$x)
    for (y in list(data$y, data$y > 0)) {
      fit <- fit_pcr(data$x, y, folds = data$folds, pca = "once")
      peer <- tight_glmnet(
        glmnet::cv.glmnet,
        scores,
        y,
        foldid = data$folds,
        lambda = tidy(fit, "cv")$lambda,
        family = if (is.logical(y)) "binomial" else "gaussian"
      )
      expect_identical(glance(fit)$components, ncol(scores))
      expect_equal(glance(fit)$lambda, peer$lambda.min)
      expect_near(
        predict(fit, data$x, type = "link"),
        predict(peer, scores, s = "lambda.min"),
        2e-3
      )
    }
  }
})

test_that("by default each fold has its own components, on which the lasso is a soft threshold", {
  for (shape in list(c(50, 200), c(150, 20))) {
    data <- toy_regression(shape[1], shape[2])
    fit <- fit_pcr(data$x, data$y, folds = data$folds)
    held <- data$folds == 3
    scores <- leading_scores(data$x[!held, ], data$x)
    scores <- sweep(scores, 2, sqrt(colMeans(scores[!held, ]^2)), "/")
    pull <- drop(crossprod(scores[!held, ], data$y[!held])) / sum(!held)
    beta <- sign(pull) * pmax(abs(pull) - glance(fit)$lambda, 0)
    expect_near(augment(fit)$.held_out[held], mean(data$y[!held]) + scores[held, ] %*% beta, 2e-3)
  }
})

test_that("all the variance keeps the data's rank and no more", {
  data <- toy_regression(20, 50)
  expect_identical(glance(fit_pcr(data$x, data$y, variance = 1, seed = 1))$components, 19L)
})
