test_that("known answers hold", {
  expect_equal(continuous_metrics(rep(c(1, 0), c(96, 64)), numeric(160))[["mse"]], 0.6)
  true <- seq_len(1000) <= 400
  expect_equal(recovery(replace(numeric(1000), c(1:245, 401:555), 1:400), true), 0.6125)
})

test_that("recovery counts ties by their expected share, whatever the genes' order", {
  true <- seq_len(20) <= 5
  size <- replace(numeric(20), c(1, 2, 10), 3:1)
  expect_equal(recovery(size, true), (2 + 2 * 3 / 17) / 5)
  groups <- rep(1:5, c(2, 6, 4, 4, 4))
  broken <- withr::with_seed(1, replicate(4000, recovery(size + runif(20, 0, 0.1), true, groups)))
  expect_near(recovery(size, true, groups), mean(broken), 0.01)
  order <- withr::with_seed(1, sample(20))
  expect_equal(recovery(size[order], true[order], groups[order]), recovery(size, true, groups))

  data <- toy_regression(40, 100)
  score <- function(genes) {
    fit <- fit_penalized(data$x[, genes], data$y, lambda = 0.9)
    recovery(abs(coef(fit)[-1]) * fit$gene_sd, genes <= 5)
  }
  expect_equal(score(100:1), score(1:100))
})

test_that("a substitute counts once for its true gene", {
  beta <- c(1, 0, 0, 1, 0, 0)
  for (rule in list("block", 0.5)) {
    groups <- regression_model(cov_blocks(6, 3, 0.8), beta, substitutes = rule)$groups
    expect_equal(recovery(c(0, 2, 0, 0, 0, 1), beta != 0, groups), 1)
    expect_equal(recovery(c(0, 2, 1, 0, 0, 0), beta != 0, groups), 0.5)
  }
  groups <- regression_model(cov_blocks(6, 3, 0.8), beta, substitutes = 0.9)$groups
  expect_equal(recovery(c(0, 2, 0, 0, 0, 1), beta != 0, groups), 0)
})

test_that("two-class metrics match their definitions", {
  withr::local_seed(1)
  predicted <- round(runif(300, 0.05, 0.95), 1)
  observed <- runif(300) < predicted^2
  pairs <- outer(predicted[observed], predicted[!observed], "-")
  slope <- coef(glm(observed ~ qlogis(predicted), family = binomial))[[2]]
  expect_near(
    families$binomial$score(observed, predicted, 0.9)[1:3],
    c(mean((sign(pairs) + 1) / 2), mean((observed - predicted)^2), slope),
    1e-6
  )
  expect_near(
    mean(sensitivity_at(observed, predicted, ppoints(1000))),
    area_under_roc(observed, predicted),
    1e-3
  )
  expect_identical(calibration_slope(observed, rep(0.3, 300)), NA_real_)
})

test_that("screen metrics match their definitions", {
  curve <- call_curve(c(TRUE, TRUE, FALSE, FALSE), c(0, 0.05, 0.02, 1))
  expect_equal(
    curve[c(1, 3, 4, 20), -1],
    rbind(c(0, 0, 0), c(0.5, 0.5, 0.5), c(0.5, 1, 1 / 3), c(1, 1, 0.5)),
    ignore_attr = TRUE
  )
  data <- toy_screen(50)
  estimated <- cbind(data$factors[, 2], -0.5 * data$factors[, 1])
  expect_equal(
    unname(factor_metrics(estimated, data)),
    c(
      abs(coef(lm(estimated[, 2] ~ data$guides[, 1]))[[2]]),
      norm(tcrossprod(estimated) - tcrossprod(data$factors), "F") / 50
    )
  )
})
