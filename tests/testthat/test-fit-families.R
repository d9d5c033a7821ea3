test_that("every family meets its conditions, with weights, penalty factors and sparse genes", {
  for (shape in list(c(60, 150), c(150, 20))) {
    data <- toy_regression(shape[1], shape[2])
    x <- data$x * (abs(data$x) > 0.7)
    weights <- rep_len(c(1, 3, 0.5), shape[1])
    factors <- c(0, rep_len(c(1, 2, 0.5), shape[2] - 1))
    traits <- toy_traits(data)
    for (family in names(traits)) {
      for (alpha in c(0, 0.5, 1)) {
        for (genes in list(x, Matrix::Matrix(x, sparse = TRUE))) {
          fit <- fit_penalized(
            genes,
            traits[[family]],
            alpha,
            folds = data$folds,
            weights = weights,
            penalty_factor = factors,
            family = family
          )
          violation <- penalized_violation(fit, x, traits[[family]], weights, factors)
          expect_lt(violation, 0.002, label = paste(family, alpha, class(genes)[1], shape[1]))
        }
      }
    }
  }
})

test_that("every family matches a tightly converged glmnet", {
  skip_if_not_installed("glmnet")
  data <- toy_regression(120, 40)
  x <- data$x * (abs(data$x) > 0.7)
  weights <- rep_len(c(1, 3, 0.5), 120)
  factors <- c(0, rep_len(c(1, 2, 0.5), 39))
  lambda <- 0.2 * 0.8^(0:9)
  traits <- toy_traits(data)
  for (family in names(traits)) {
    y <- traits[[family]]
    peer <- tight_glmnet(
      glmnet::cv.glmnet,
      x,
      y,
      alpha = 0.7,
      lambda = lambda,
      foldid = data$folds,
      weights = weights,
      penalty.factor = factors,
      family = family
    )
    for (genes in list(x, Matrix::Matrix(x, sparse = TRUE))) {
      fit <- fit_penalized(
        genes,
        y,
        0.7,
        lambda,
        data$folds,
        weights = weights,
        penalty_factor = factors,
        family = family
      )
      for (at in lambda[c(2, 10)]) {
        expected <- predict(peer, x, s = at, type = "response")
        gap <- abs(c(predict(fit, x, "response", lambda = at)) - c(expected))
        expect_lt(max(gap / pmax(1, abs(c(expected)))), 0.01, label = family)
      }
      # glmnet's survival error has another constant and scale.
      if (family == "cox") {
        expect_gt(cor(tidy(fit, "cv")$cv_error, peer$cvm), 0.999)
      } else {
        expect_near(tidy(fit, "cv")$cv_error / peer$cvm, rep(1, 10), 0.005)
        expect_equal(coef(fit, "1se"), coef(fit, peer$lambda.1se))
      }
    }
  }
})

test_that("a ridge path and its cross-validated error match glmnet between the solved penalties", {
  skip_if_not_installed("glmnet")
  lambda <- 20 * 0.82^(0:29)
  for (shape in list(c(60, 100), c(120, 15))) {
    data <- toy_regression(shape[1], shape[2])
    x <- data$x + 100
    factors <- c(0, rep_len(c(1, 2, 0.5), shape[2] - 1))
    traits <- toy_traits(data)
    for (family in names(traits)) {
      settings <- list(traits[[family]], alpha = 0, lambda = lambda, family = family)
      # The Cox fit of glmnet 5 does not converge on genes that are far from zero.
      peer <- rlang::inject(tight_glmnet(
        glmnet::cv.glmnet,
        data$x,
        !!!settings,
        foldid = data$folds,
        penalty.factor = factors
      ))
      fit <- rlang::inject(fit_penalized(
        x,
        !!!settings,
        folds = data$folds,
        penalty_factor = factors
      ))
      for (at in lambda[c(1, 2, 15, 29)]) {
        expected <- c(predict(peer, data$x, s = at))
        link <- c(predict(fit, x, "link", lambda = at))
        if (family != "multinomial") expect_near(link - mean(link), expected - mean(expected), 0.01)
      }
      if (family != "cox") expect_near(tidy(fit, "cv")$cv_error / peer$cvm, rep(1, 30), 0.005)
    }
  }
})

test_that("with no penalty the families are lm(), glm() and coxph(), ties included", {
  data <- toy_regression(200, 4)
  x <- data$x
  traits <- toy_traits(data)
  tied <- survival::Surv(ceiling(traits$cox[, 1] * 3), traits$cox[, 2])
  for (w in list(rep(1, 200), rep_len(1:3, 200))) {
    free <- function(y, ...) coef(fit_penalized(x, y, lambda = 0, weights = w, ...))
    expect_near(free(data$y), coef(lm(data$y ~ x, weights = w)), 1e-5)
    expect_near(free(data$y > 0), coef(glm(data$y > 0 ~ x, binomial, weights = w)), 1e-5)
    expect_near(free(data$y > 0, alpha = 0), free(data$y > 0), 1e-5)
    counts <- traits$poisson
    expect_near(free(counts, family = "poisson"), coef(glm(counts ~ x, poisson, weights = w)), 1e-5)
    expect_near(free(tied), coef(survival::coxph(tied ~ x, weights = w)), 1e-5)
  }
})

test_that("a Cox fit meets its conditions where hazards differ beyond single precision", {
  withr::local_seed(1)
  x <- cbind(a = seq(-1, 1, length.out = 100), b = rnorm(100))
  y <- survival::Surv(rank(-x[, 1] + rnorm(100, sd = 0.004)), rep(TRUE, 100))
  fit <- fit_penalized(x, y, lambda = 1e-3)
  expect_gt(max(abs(predict(fit, x))), 80)
  expect_lt(penalized_violation(fit, x, y), 0.01)
})

test_that("covariates that separate the classes leave a converged fit", {
  data <- toy_regression(15, 300)
  y <- factor(rep(c("a", "b", "c"), 5))
  clinic <- data.frame(clinic = replace(as.character(y), 1:2, c("b", "c")))
  for (seed in 1:3) {
    fit <- suppressWarnings(fit_penalized(data$x, y, covariates = clinic, seed = seed))
    expect_true(glance(fit)$converged)
  }
})

test_that("a study simulates, fits and scores every family", {
  scores <- c(
    many_class = "accuracy",
    survival = "concordance",
    count = "r2",
    two_class = "sensitivity"
  )
  for (trait in names(scores)) {
    model <- regression_model(cov_ar1(20, 0.5), beta_pattern(20, 4), snr = 2, trait = trait)
    study <- run_study(model, c(30, 300), c("lasso", "ridge", "pcr"), 4, seed = 1)
    means <- tapply(study[[scores[trait]]], list(study$method, study$n), mean)
    expect_true(all(means[, "300"] > means[, "30"]), label = trait)
  }
  model <- regression_model(
    cov_ar1(20, 0.5),
    beta_pattern(20, 4),
    trait = "survival",
    censoring = 0.4
  )
  expect_near(mean(simulate_data(model, 5000, seed = 1)$y[, 2]), 0.6, 0.02)
})

test_that("the path gives a fit at any lambda", {
  data <- toy_regression()
  fit <- fit_penalized(data$x, data$y, folds = data$folds)
  expect_near(coef(fit, 0.123), coef(fit_penalized(data$x, data$y, lambda = 0.123)), 5e-3)
  expect_identical(coef(fit, 1e3)[-1], 0 * coef(fit)[-1])
  expect_refusal(coef(fit, 1e-9), "the path runs from")
  alone <- fit_penalized(data$x, data$y, folds = NULL)
  expect_near(coef(alone, 0.123), coef(fit, 0.123), 5e-3)
  expect_identical(glance(alone)$lambda, min(tidy(alone, "cv")$lambda))
  path <- tidy(fit, "path")
  chosen <- path[path$lambda == glance(fit)$lambda, ]
  expect_identical(chosen$estimate, unname(coef(fit)[chosen$term]))
})

test_that("fits saved by the first release print, plot and predict", {
  saved <- readRDS(test_path("fixtures", "fits-1.rds"))
  for (name in names(saved$fits)) {
    fit <- saved$fits[[name]]
    expect_identical(capture.output(print(fit)), saved$printed[[name]])
    expect_equal(predict(fit, saved$x), saved$predicted[[name]])
    expect_equal(augment(fit), saved$augmented[[name]])
    expect_s3_class(ggplot2::ggplot_build(autoplot(fit))$data[[1]], "data.frame")
    expect_gt(nrow(ggplot2::ggplot_build(autoplot(fit, "coefficients"))$data[[1]]), 0)
  }
})
