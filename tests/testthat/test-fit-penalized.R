test_that("lasso and elastic net meet their optimality conditions on any shape", {
  shapes <- expand.grid(
    n = c(12, 70, 300),
    p = c(1, 17, 400),
    correlation = c(0, 0.9),
    alpha = c(0.02, 0.5, 1)
  )
  for (i in seq_len(nrow(shapes))) {
    data <- toy_regression(shapes$n[i], shapes$p[i], correlation = shapes$correlation[i], seed = i)
    fit <- fit_penalized(data$x, data$y, shapes$alpha[i], folds = data$folds)
    expect_lt(penalized_violation(fit, data$x, data$y), 0.001)
    expect_true(glance(fit)$converged)
  }
})

test_that("one lambda means no cross-validation, down to none at all", {
  data <- toy_regression()
  fit <- fit_penalized(data$x, data$y, lambda = 1e-4)
  expect_lt(penalized_violation(fit, data$x, data$y), 0.001)
  expect_identical(glance(fit)$cv_error, NA_real_)
  expect_near(coef(fit_penalized(data$x, data$y, lambda = 0)), coef(lm(data$y ~ data$x)), 1e-6)
  expect_equal(
    unname(coef(fit_penalized(data$x, data$y, lambda = 100))),
    c(mean(data$y), rep(0, 30))
  )
})

test_that("ridge matches its closed form, in the folds too", {
  for (shape in list(c(40, 300), c(200, 25), c(50, 50))) {
    data <- toy_regression(shape[1], shape[2])
    fit <- fit_penalized(data$x, data$y, alpha = 0, folds = data$folds)
    lambda <- glance(fit)$lambda
    expect_near(coef(fit), ridge_closed_form(data$x, data$y, lambda), 1e-5)
    held <- data$folds == 2
    by_hand <- cbind(1, data$x[held, ]) %*%
      ridge_closed_form(data$x[!held, ], data$y[!held], lambda)
    expect_near(augment(fit)$.held_out[held], by_hand, 1e-3)
  }
})

test_that("the default ridge path brackets its minimum", {
  data <- toy_regression(100, 80)
  curve <- tidy(fit_penalized(data$x, data$y, alpha = 0, folds = data$folds), "cv")
  expect_gt(min(curve$cv_error[c(1, nrow(curve))]), 1.05 * min(curve$cv_error))
})

test_that("the default path starts where the first gene enters", {
  data <- toy_regression(40, 90)
  curve <- tidy(fit_penalized(data$x, data$y, folds = data$folds), "cv")
  expect_equal(
    curve$lambda[1],
    max(abs(crossprod(standardise(data$x), data$y))) / 40,
    tolerance = 1e-5
  )
  expect_equal(curve$lambda[2] / curve$lambda[1], 0.01^(1 / 99))
  expect_identical(curve$nonzero[1:2] > 0, c(FALSE, TRUE))
})

test_that("the default fit has the whole path's least error, with contrasts and outliers", {
  ratios <- vapply(
    1:200,
    function(seed) {
      data <- toy_regression(c(30, 80)[seed %% 2 + 1], c(20, 60, 150)[seed %% 3 + 1], seed = seed)
      if (seed %% 4 < 2) {
        data$x[, 2] <- data$x[, 1] + 0.05 * data$x[, 2]
        data$y <- 20 * (data$x[, 2] - data$x[, 1]) + 0.2 * data$y
      } else {
        data$x[1, 1] <- 10^(seed %% 5)
      }
      fit <- fit_penalized(data$x, data$y, folds = data$folds)
      path <- fit$cv$lambda[1] * (fit$cv$lambda[2] / fit$cv$lambda[1])^(0:99)
      whole <- fit_penalized(data$x, data$y, lambda = path, folds = data$folds)
      glance(fit)$cv_error / min(tidy(whole, "cv")$cv_error)
    },
    0
  )
  expect_lt(max(ratios), 1.01)
})

test_that("error curves match a tightly converged glmnet", {
  skip_if_not_installed("glmnet")
  for (shape in list(c(60, 200), c(200, 30))) {
    data <- toy_regression(shape[1], shape[2])
    for (y in list(data$y, data$y > 0)) {
      lambda <- 0.3 * 0.85^(0:17)
      family <- if (is.logical(y)) "binomial" else "gaussian"
      peer <- tight_glmnet(
        glmnet::cv.glmnet,
        data$x,
        y,
        foldid = data$folds,
        lambda = lambda,
        family = family
      )
      fit <- fit_penalized(data$x, y, lambda = lambda, folds = data$folds)
      expect_near(tidy(fit, "cv")$cv_error / peer$cvm, rep(1, 18), 0.005)
      expect_near(tidy(fit, "cv")$cv_se / peer$cvsd, rep(1, 18), 0.03)
      expect_near(coef(fit), as.vector(coef(peer, "lambda.min")), 1e-3)
    }
  }
})

test_that("the error curve on riboflavin is within 1% of glmnet's", {
  skip_if_not_installed("glmnet")
  riboflavin <- real_data("riboflavin.RData")
  folds <- rep_len(1:10, 71)
  lambda <- glmnet::glmnet(riboflavin$x, riboflavin$y)$lambda
  peer <- tight_glmnet(
    glmnet::cv.glmnet,
    riboflavin$x,
    riboflavin$y,
    foldid = folds,
    lambda = lambda
  )
  fit <- fit_penalized(riboflavin$x, riboflavin$y, lambda = lambda, folds = folds)
  expect_near(tidy(fit, "cv")$cv_error / peer$cvm, rep(1, length(lambda)), 0.01)
  expect_lt(penalized_violation(fit, unclass(riboflavin$x), riboflavin$y), 0.001)
})

test_that("several alphas give the one of least error", {
  data <- toy_regression()
  alone <- vapply(
    c(0, 0.5, 1),
    function(a) glance(fit_penalized(data$x, data$y, a, folds = data$folds))$cv_error,
    0
  )
  fit <- fit_penalized(data$x, data$y, c(0, 0.5, 1), folds = data$folds)
  expect_identical(glance(fit)$alpha, c(0, 0.5, 1)[which.min(alone)])
  expect_identical(glance(fit)$cv_error, min(alone))
  expect_setequal(tidy(fit, "cv")$alpha, c(0, 0.5, 1))
})

test_that("an elastic net does not depend on the trait's units", {
  data <- toy_regression(60, 200)
  for (alpha in c(0, 0.5)) {
    fit <- fit_penalized(data$x, data$y, alpha, folds = data$folds)
    large <- fit_penalized(data$x, data$y * 1e6, alpha, folds = data$folds)
    expect_near(coef(large) / 1e6, coef(fit), 1e-4)
  }
})

test_that("logistic fits meet their conditions, and stay finite on separable classes", {
  for (alpha in c(0, 0.5, 1)) {
    for (shape in list(c(40, 300), c(300, 20))) {
      data <- toy_regression(shape[1], shape[2])
      for (y in list(data$y > 0.5, unname(data$x[, 1] > 0))) {
        fit <- fit_penalized(data$x, y, alpha, seed = 1)
        expect_true(all(is.finite(coef(fit))))
        expect_lt(penalized_violation(fit, data$x, y), 0.001)
      }
    }
  }
  data <- toy_regression(200, 4)
  expect_near(
    coef(fit_penalized(data$x, data$y > 0, lambda = 0)),
    coef(glm(data$y > 0 ~ data$x, family = binomial)),
    1e-5
  )
})

test_that("the relaxed lasso is a lasso on the first one's genes", {
  data <- toy_regression(80, 200, correlation = 0)
  fit <- fit_penalized(data$x, data$y, folds = data$folds, variant = "relaxed")
  chosen <- glance(fit)
  expect_lt(chosen$relaxation, 1)
  genes <- which(coef(fit_penalized(data$x, data$y, lambda = chosen$lambda))[-1] != 0)
  refit <- fit_penalized(data$x[, genes], data$y, lambda = chosen$lambda * chosen$relaxation)
  expect_near(predict(fit), predict(refit), 1e-3)
})

test_that("the adaptive lasso penalises each gene by one over its first coefficient", {
  data <- toy_regression(80, 200)
  first <- abs(coef(fit_penalized(data$x, data$y, folds = data$folds))[-1] * apply(data$x, 2, sd))
  fit <- fit_penalized(data$x, data$y, folds = data$folds, variant = "adaptive")
  kept <- coef(fit)[-1] != 0
  pull <- abs(drop(crossprod(standardise(data$x), data$y - predict(fit)))) / 80
  expect_true(all(first[kept] > 0))
  expect_near(pull[kept] * first[kept] / max(first) / glance(fit)$lambda, rep(1, sum(kept)), 0.05)
})

test_that("the component lasso is a lasso on components and residuals", {
  data <- toy_regression(80, 200, correlation = 0.6)
  fit <- fit_penalized(data$x, data$y, folds = data$folds, variant = "components")
  expect_identical(glance(fit)$components, 5L)
  scores <- prcomp(data$x, scale. = TRUE)$x[, 1:5]
  by_hand <- fit_penalized(cbind(scores, resid(lm(data$x ~ scores))), data$y, folds = data$folds)
  expect_near(predict(fit), predict(by_hand), 1e-3)
})

test_that("the methods of a fit agree with each other", {
  data <- toy_regression()
  fit <- fit_penalized(data$x, data$y, folds = data$folds)
  expect_named(coef(fit), c("(Intercept)", colnames(data$x)))
  expect_equal(predict(fit, data$x), drop(cbind(1, data$x) %*% coef(fit)))
  expect_identical(tidy(fit)$estimate, unname(coef(fit)))
  expect_identical(glance(fit)$nonzero, sum(coef(fit)[-1] != 0))
  expect_equal(mean((augment(fit)$.held_out - data$y)^2), glance(fit)$cv_error, tolerance = 1e-5)
  expect_output(print(fit), "Lasso of 60 samples on 30 genes")
  expect_refusal(predict(fit, newx = data$x), "Unknown argument.*newx")

  classes <- factor(ifelse(data$y > 0, "ill", "well"), c("well", "ill"))
  fit <- fit_penalized(data$x, classes, folds = data$folds)
  expect_equal(predict(fit), plogis(predict(fit, type = "link")))
  expect_gt(mean(predict(fit, type = "class") == classes), 0.75)
})

test_that("wrong settings are refused by name", {
  data <- toy_regression()
  expect_refusal(fit_penalized(data$x, data$y, alpha = 2), "`alpha` must be .*at most 1")
  expect_refusal(fit_penalized(data$x, data$y, lambda = -1), "`lambda`")
  expect_refusal(fit_penalized(data$x, data$y, folds = 1), "`folds`")
  expect_refusal(fit_penalized(data$x, data$y, folds = 1:7), "`folds` has 7 values")
  expect_refusal(fit_penalized(data$x, data$y, threads = 0), "`threads`")
  expect_refusal(fit_penalized(data$x, data$y, seed = "a"), "`seed`")
})

test_that("the lasso meets its conditions on real spectra", {
  soil <- real_data("cohorts/nir_soil.rds")
  known <- which(!is.na(soil$traits$Ciso))
  for (rows in list(known, known[1:60])) {
    fit <- fit_penalized(soil$x[rows, ], soil$traits$Ciso[rows], seed = 2)
    expect_true(fit$converged)
    expect_lt(penalized_violation(fit, soil$x[rows, ], soil$traits$Ciso[rows]), 0.001)
  }
})

test_that("a ridge of nearly collinear columns converges at the end of its path", {
  x <- withr::with_seed(
    1,
    t(apply(matrix(rnorm(200 * 400), 400), 2, function(s) cumsum(cumsum(s))))
  )
  y <- x[, 200] - 2 * x[, 230] + x[, 260]
  fit <- expect_no_warning(fit_penalized(x, y, 0, seed = 1))
  expect_near(
    predict(fit) / sd(y),
    cbind(1, x) %*% ridge_closed_form(x, y, glance(fit)$lambda) / sd(y),
    1e-3
  )
})

test_that("a sparse lasso takes a few times its input's memory, and equals the dense one", {
  x <- withr::with_seed(1, Matrix::rsparsematrix(3000, 3000, 0.02))
  y <- as.vector(x[, 1:20] %*% rep(1, 20)) + withr::with_seed(2, rnorm(3000))
  # The core counts what it takes against this, and a dense working set would need 300 MB.
  fit <- withr::with_options(list(omicsplan.memory = 0.03), fit_penalized(x, y, seed = 1))
  lambda <- glance(fit)$lambda
  expect_near(coef(fit), coef(fit_penalized(as.matrix(x), y, lambda = lambda)), 1e-4)
})

test_that("a path that ends early chooses the penalty of the whole path, and says how to go on", {
  x <- leukaemia_genes(400)
  lengths <- vapply(
    1:12,
    function(seed) {
      y <- withr::with_seed(seed, x[, seed] + rnorm(nrow(x), sd = seed / 3))
      y <- if (seed %% 2 == 0) y > median(y) else y
      short <- fit_penalized(x[, -seed], y, seed = seed)
      whole <- fit_penalized(x[, -seed], y, seed = seed, whole_path = TRUE)
      expect_length(whole$path$lambda, 100)
      expect_identical(short$chosen, whole$chosen)
      expect_equal(tidy(short, "cv"), tidy(whole, "cv")[seq_along(short$path$lambda), ])
      if (length(short$path$lambda) < 100) {
        expect_refusal(coef(short, lambda = whole$path$lambda[100]), "whole_path = TRUE")
      }
      length(short$path$lambda)
    },
    0
  )
  expect_lt(median(lengths), 60)
})
