test_that("a validation fold changes no imputation, scaling or gene filter of the others", {
  data <- toy_regression(80, 60)
  held <- which(data$folds == 1)
  x <- replace(data$x, withr::with_seed(1, sample(4800, 200)), NA)
  x[-held, 3] <- 0
  changed <- x
  changed[held[1], ] <- 30 + 4 * data$x[held[1], ]
  changed[held[2], 1:10] <- NA
  traits <- toy_traits(data)
  for (family in names(traits)) {
    shuffled <- traits[[family]][replace(1:80, held, rev(held))]
    for (alpha in c(0, 1)) {
      links <- Map(
        function(x, y) {
          data <- suppressMessages(read_regression(x, y, family = family))
          settings <- penalized_settings(alpha, 0.1)
          as.matrix(fit_linear(data, settings, 1L + (seq_len(80) %in% held), 1)$held_out)
        },
        list(x, changed),
        list(traits[[family]], shuffled)
      )
      # Only differences between a Cox model's links, or between classes, mean anything.
      gap <- links[[1]] - links[[2]]
      expect_lt(
        diff(range(gap[held[-(1:2)], ] - if (ncol(gap) > 1) gap[held[-(1:2)], 1] else 0)),
        0.02
      )
      expect_gt(diff(range(gap[-held, ])), 0.1)
    }
  }
})

test_that("a missing value is its gene's mean", {
  data <- toy_regression()
  x <- replace(data$x, c(3, 70, 71, 500), NA)
  filled <- apply(x, 2, function(gene) replace(gene, is.na(gene), mean(gene, na.rm = TRUE)))
  fit <- with_message(fit_penalized(x, data$y, lambda = 0.1), "4 values are missing")
  expect_near(coef(fit), coef(fit_penalized(filled, data$y, lambda = 0.1)), 1e-4)
  expect_near(suppressMessages(predict(fit, x[1:20, ])), predict(fit, filled[1:20, ]), 1e-6)
})

test_that("with subjects, noise measured three times scores at chance", {
  subject <- rep(1:60, each = 3)
  noise <- withr::with_seed(1, {
    list(x = matrix(rnorm(60 * 200), 60)[subject, ] + rnorm(180 * 200, sd = 0.1), y = rnorm(60))
  })
  y <- noise$y[subject]
  for (fitter in list(fit_penalized, fit_pcr)) {
    expect_lt(glance(fitter(noise$x, y, seed = 1))$cv_error, 0.75 * var(y))
    expect_gt(glance(fitter(noise$x, y, seed = 1, subject = subject))$cv_error, 0.9 * var(y))
  }
  study <- run_study(resampling_model(noise$x, y, subject = subject), 30, "lasso", 10, seed = 1)
  expect_lt(mean(study$r2), 0.05)
  expect_refusal(
    fit_penalized(noise$x, y, folds = rep(1:3, 60), subject = subject),
    "different folds"
  )
})

test_that("covariates are never penalised, in any variant", {
  data <- toy_regression(90, 40)
  covariates <- data.frame(age = seq(20.5, 70, length.out = 90), batch = rep(c("a", "b", "c"), 30))
  y <- data$y + 0.1 * covariates$age + 2 * (covariates$batch == "b")
  fit_with <- function(fitter, ...) fitter(data$x, y, ..., covariates = covariates, seed = 1)
  fits <- c(
    lapply(c("plain", "relaxed", "adaptive", "components"), function(variant) {
      fit_with(fit_penalized, variant = variant)
    }),
    list(fit_with(fit_penalized, alpha = 0), fit_with(fit_pcr))
  )
  for (fit in fits) {
    residual <- y - predict(fit, data$x, covariates = covariates)
    expect_near(fitted(lm(residual ~ age + batch, covariates)), numeric(90), 2e-3)
  }
  only <- fit_penalized(data$x, y, lambda = 100, covariates = covariates)
  expect_near(predict(only), fitted(lm(y ~ age + batch, covariates)), 1e-4)
  expect_refusal(predict(only, data$x), "needs the new samples' `covariates`")
})

test_that("read counts are fitted as log counts per million, in new samples too", {
  data <- toy_regression()
  counts <- round(exp(data$x + 4) * rep_len(c(1, 5), 60))
  logs <- log2(1 + 1e6 * counts / tidy(check_data(counts), "samples")$size)
  fit <- with_message(fit_penalized(counts, data$y, folds = data$folds), "read counts")
  expected <- fit_penalized(logs, data$y, folds = data$folds)
  expect_equal(coef(fit), coef(expected), tolerance = 1e-4)
  expect_near(predict(fit, counts[1:3, ]), predict(expected, logs[1:3, ]), 1e-3)
})

test_that("new samples on another scale than the fit's are refused", {
  data <- toy_regression()
  counts <- round(exp(data$x + 6))
  logs <- log2(1 + counts)
  fit <- quietly(fit_penalized(counts, data$y, lambda = 0.1))
  expect_refusal(predict(fit, logs), "made from read counts")
  expect_refusal(predict(fit_penalized(logs, data$y, lambda = 0.1), counts), "holds read counts")
})

test_that("a decimal beside read counts is refused by name, unless it is a covariate", {
  data <- toy_regression()
  counts <- round(exp(data$x + 6))
  mass <- 20.5 + 1:60
  expect_refusal(fit_penalized(cbind(counts, mass), data$y), 'read counts.*but not "mass"')
  fit <- function(x, ...) coef(quietly(fit_penalized(x, data$y, lambda = 0.1, ...)))
  expect_equal(
    fit(data.frame(counts, mass), covariates = "mass"),
    fit(counts, covariates = data.frame(mass)),
    tolerance = 1e-4
  )
})

test_that("many plates that are numbered with gaps are categories", {
  data <- toy_regression()
  numbers <- rep(7 * (1:15)^2, 4)
  fit <- function(...) {
    coef(quietly(fit_penalized(data$x, data$y, lambda = 0.1, covariates = tibble::tibble(...))))
  }
  expect_equal(fit(plate = numbers), fit(plate = factor(numbers)))
  expect_length(fit(dose = numbers), ncol(data$x) + 2)
})

test_that("one new sample can have text covariates and a missing gene", {
  data <- toy_regression()
  sheet <- data.frame(site = c("a", "b", "c"), age = 20.5 + 1:60, row.names = rownames(data$x))
  frame <- data.frame(data$x, sheet)
  fit <- fit_penalized(frame, data$y, lambda = 0.1, covariates = c("site", "age"))
  for (rows in list(1, 1:3)) {
    expected <- predict(fit)[rows]
    genes <- data$x[rows, , drop = FALSE]
    expect_equal(predict(fit, frame[rows, ]), expected)
    expect_equal(predict(fit, genes, covariates = sheet[rows, ]), expected)
    expect_equal(predict(fit, genes, covariates = tibble::as_tibble(sheet[rows, ])), expected)
  }
  expect_equal(
    quietly(predict(fit, transform(frame[1, ], g1 = NA))),
    predict(fit, transform(frame[1, ], g1 = mean(frame$g1)))
  )
})

test_that("a trait that was left among the genes, or lost its ids, is named", {
  data <- toy_regression()
  frame <- data.frame(data$x, time = exp(data$y), status = 1)
  expect_refusal(fit_penalized(frame, frame$time), "time.* is the trait itself")
  expect_refusal(fit_penalized(frame, survival::Surv(frame$time, frame$status)), "trait itself")
  trait <- survival::Surv(frame$time, rep(0:1, 30))
  expect_refusal(fit_penalized(data.frame(data$x, dead = trait[, 2]), trait), "dead.*trait itself")
  sheet <- data.frame(age = 20.5 + 1:60, row.names = rev(rownames(data$x)))
  said <- evaluate_promise(fit_penalized(data$x, data$y, lambda = 0.1, covariates = sheet))$messages
  expect_match(said[2], "`y` has no names")
})

test_that("a weight may be missing only with its trait", {
  data <- toy_regression()
  weights <- c(NA, rep(1, 59))
  expect_equal(
    coef(quietly(fit_penalized(data$x, c(NA, data$y[-1]), lambda = 0.1, weights = weights))),
    coef(fit_penalized(data$x[-1, ], data$y[-1], lambda = 0.1)),
    tolerance = 1e-5
  )
  expect_refusal(fit_penalized(data$x, data$y, weights = weights), "missing for 1 sample")
})

test_that("a method's predictions are read on the trait's scale, and by the names of classes", {
  skip_if_not_installed("glmnet")
  model <- function(...) regression_model(cov_ar1(10, 0.3), c(0.3, -0.3, numeric(8)), ...)
  methods <- list(
    peer = function(x, y) glmnet::glmnet(x, y, "poisson", lambda = 0.01),
    own = function(x, y) fit_penalized(x, y, lambda = 0.01, family = "poisson")
  )
  study <- run_study(model(trait = "count", intercept = 3), 100, methods, 1, seed = 1)
  expect_equal(study$r2[1], study$r2[2], tolerance = 0.01)
  methods <- lapply(list(forward = 1:3, backward = 3:1), function(order) {
    function(x, y) function(new) predict(fit_penalized(x, y, lambda = 0.01), new)[, order]
  })
  study <- run_study(model(trait = "many_class"), 100, methods, 1, seed = 1)
  expect_identical(study$brier[1], study$brier[2])
})

test_that("a resampled study fits with the weights and penalty factors of its model", {
  data <- toy_regression()
  weights <- rep_len(c(1, 5, 0.2), 60)
  factors <- rep_len(c(0.5, 2), ncol(data$x))
  model <- resampling_model(data$x, data$y, weights = weights, penalty_factor = factors)
  own <- function(x, y, folds, weights, penalty_factor) {
    fit_penalized(x, y, folds = folds, weights = weights, penalty_factor = penalty_factor)
  }
  study <- run_study(model, 40, list("lasso", own = own), 2, seed = 1)
  expect_equal(
    study$mse[study$method == "lasso"],
    study$mse[study$method == "own"],
    tolerance = 1e-3
  )
  plain <- run_study(resampling_model(data$x, data$y), 40, "lasso", 2, seed = 1)
  expect_gt(max(abs(plain$mse / study$mse[study$method == "lasso"] - 1)), 0.01)
})

test_that("a ridge or component path keeps the trait's mean when the genes are far from zero", {
  data <- toy_regression()
  x <- data$x + 1e6
  for (fit in list(fit_penalized(x, data$y, 0, seed = 1), fit_pcr(x, data$y, seed = 1))) {
    expect_near(mean(predict(fit, x, lambda = tidy(fit, "cv")$lambda[70])), mean(data$y), 1e-4)
  }
})
