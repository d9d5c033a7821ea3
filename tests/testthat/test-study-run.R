test_that("a study has a row for each fit, which does not depend on the rest of it", {
  models <- list(a = toy_model(), b = toy_model(20))
  study <- run_study(models, c(30, 60), c("lasso", "ridge", "pcr"), 4, seed = 1)
  expect_named(
    study,
    c(key_columns, "mse", "rmse", "r2", "recovery", "selected", "converged", "seed", "error")
  )
  expect_identical(nrow(study), 48L)
  expect_identical(anyDuplicated(study$mse), 0L)
  alone <- run_study(models["b"], 60, "pcr", only = 3, seed = 1)
  row <- study$model == "b" & study$n == 60 & study$replicate == 3 & study$method == "pcr"
  expect_identical(tidy(alone), tidy(study[row, ]))
})

test_that("the user's methods see the built-in ones' data, folds and test rows", {
  pilot <- example_pilot(80, 20)
  models <- list(
    plain = toy_model(),
    two_class = toy_model(trait = "two_class"),
    real = resampling_model(pilot$x, pilot$y),
    departed = toy_model(
      unequal_variance = 1,
      nonlinearity = 0.2,
      measurement_error = 0.3,
      test_shift = 0.5
    )
  )
  methods <- list(
    "lasso",
    fit = function(x, y, folds) fit_penalized(x, y, folds = folds),
    numbers = function(x, y, folds) coef(fit_penalized(x, y, folds = folds))
  )
  study <- run_study(models, 50, methods, 3, seed = 1)
  values <- lapply(split(tidy(study)[attr(study, "metrics")], study$method), as.data.frame)
  expect_equal(values$fit, values$lasso, tolerance = 1e-4)
  expect_equal(values$numbers, values$lasso, tolerance = 1e-4)
})

test_that("a row can be rebuilt from its seed, and test rows change no coefficient", {
  metrics <- list(first = function(coefficients) coefficients[1], mae = function(a, b) {
    mean(abs(a - b))
  })
  study <- run_study(toy_model(), 40, "lasso", 3, metrics = metrics, test_rows = 100, seed = 1)
  data <- simulate_data(toy_model(), 40, test_rows = 100, seed = study$seed[2])
  fit <- fit_penalized(data$x, data$y, folds = data$folds)
  errors <- data$test_y - predict(fit, data$test_x)
  expect_near(
    unlist(study[2, c("mse", "mae", "first")]),
    c(mean(errors^2), mean(abs(errors)), coef(fit)[2]),
    1e-5
  )
  other <- run_study(
    toy_model(test_shift = 3),
    40,
    "lasso",
    3,
    metrics = metrics,
    test_rows = 7,
    seed = 1
  )
  expect_identical(other$first, study$first)
})

test_that("a method that throws fails only its own rows", {
  fragile <- function(x, y) if (y[1] > 0) stop("no {luck}") else function(newx) rnorm(nrow(newx))
  study <- with_message(
    run_study(toy_model(), 30, list("lasso", fragile = fragile), 12, seed = 1),
    "of 24 fits failed"
  )
  failed <- !is.na(study$error)
  expect_identical(unique(study$error[failed]), "no {luck}")
  expect_identical(is.na(study$rmse), failed)
  expect_equal(
    tidy(study[study$method == "lasso", ]),
    tidy(run_study(toy_model(), 30, "lasso", 12, seed = 1))
  )
  expect_identical(summary(study, "rmse")$failures, c(0L, sum(failed)))
  again <- suppressMessages(run_study(toy_model(), 30, list(fragile = fragile), 12, seed = 1))
  expect_identical(again$rmse, study$rmse[study$method == "fragile"])

  wrong <- list(short = function(x, y) function(newx) 1, nothing = function(x, y) NULL)
  errors <- suppressMessages(run_study(toy_model(), 30, wrong, 1, seed = 1))$error
  expect_match(errors, "must predict a finite number|must return a function")
})

test_that("summaries and paired differences match base R", {
  study <- run_study(toy_model(), c(30, 50), c("lasso", "ridge"), 8, seed = 1)
  mse <- split(study$mse[study$n == 50], study$method[study$n == 50])
  row <- subset(summary(study), n == 50 & method == "ridge" & metric == "mse")
  expect_equal(
    c(row$mean, row$sd, row$mcse),
    c(mean(mse$ridge), sd(mse$ridge), sd(mse$ridge) / sqrt(8))
  )
  paired <- t.test(mse$ridge, mse$lasso, paired = TRUE)
  row <- subset(compare_methods(study[32:1, ], "mse", "lasso"), n == 50)
  expect_equal(c(row$difference, row$lower, row$upper), unname(c(paired$estimate, paired$conf.int)))
})

test_that("design factors come back as columns", {
  study <- study_sparsity(
    2,
    n = 30,
    genes = 40,
    nonzero = c(few = 2, many = 20),
    snr = c(1, 4),
    network = c("none", "hub"),
    methods = "lasso",
    seed = 1
  )
  expect_identical(nrow(unique(study[c("nonzero", "snr", "network")])), 8L)
  expect_identical(study$model[1], "few, snr 1, network none")
  expect_true(all(c("nonzero", "snr", "network") %in% names(summary(study))))
})

test_that("the lasso wins on the sparse signal and ridge on the dense one", {
  study <- study_sparsity(12, methods = c("ridge", "lasso"), seed = 1)
  differences <- compare_methods(study, "mse", "ridge")
  expect_identical(differences$model, c("sparse", "dense"))
  expect_lt(differences$upper[1], 0)
  expect_gt(differences$lower[2], 0)
})

test_that("two-class studies give ROC curves whose area is the AUC", {
  study <- run_study(
    toy_model(trait = "two_class"),
    80,
    c("lasso", "pcr", "relaxed_lasso"),
    4,
    seed = 1
  )
  curve <- subset(tidy(study, "roc"), method == "lasso")
  area <- sum(diff(curve$fpr) * (curve$tpr[-1] + curve$tpr[-nrow(curve)]) / 2)
  expect_near(area, mean(study$auc[study$method == "lasso"]), 0.005)
  expect_gt(area, 0.8)
})

test_that("mean errors agree with simrnet's in all 36 cells", {
  reference <- real_data("simrnet_reference.rds")
  models <- lapply(reference$covariances, function(sigma) {
    regression_model(
      cov_matrix(sigma),
      reference$beta,
      reference$sigma,
      intercept = reference$intercept
    )
  })
  ours <- summary(
    run_study(models, unique(reference$rmse$n), c("lasso", "pcr"), 100, seed = 1),
    "rmse"
  )
  theirs <- split(reference$rmse$rmse, do.call(paste, reference$rmse[c("model", "n", "method")]))
  theirs <- theirs[paste(ours$model, ours$n, ours$method)]
  z <- (ours$mean - vapply(theirs, mean, 0)) / sqrt(ours$mcse^2 + vapply(theirs, var, 0) / 100)
  expect_length(z, 36)
  expect_lt(max(abs(z)), 3.3)
})

test_that("a screen study scores built-in and the user's methods alike", {
  model <- screen_model(genes = 60, factors = 3, effect = c(1.5, 1), density = 0.3)
  methods <- list("gsfa", "gsfa_unguided", "welch", mine = function(y, guides) {
    test_genes(y, guides, test = "welch")
  })
  study <- run_study(model, 200, methods, 3, seed = 1)
  by_method <- split(tidy(study), study$method)
  expect_equal(by_method$mine[attr(study, "metrics")], by_method$welch[attr(study, "metrics")])
  data <- simulate_data(model, 200, seed = study$seed[1])
  fit <- fit_gsfa(
    data$y,
    data$guides,
    3,
    iterations = 500,
    keep = 200,
    chains = 1,
    seed = study$seed[1]
  )
  expect_equal(study$power[1], mean(tidy(fit)$lfsr[data$effects != 0] < 0.0499))
  # Without the guide, a factor is scaled so that its whole variance is 1.
  expect_near(mean(by_method$gsfa_unguided$effect_estimate), 1.5 / sqrt(1 + 0.16 * 1.5^2), 0.3)
  roc <- subset(tidy(study, "roc"), method == "gsfa" & cutoff == 0.05)
  expect_equal(c(roc$tpr, roc$fdp), colMeans(by_method$gsfa[c("power", "fdp")]), ignore_attr = TRUE)
})

test_that("the rotated start keeps its power on dense loadings, where the SVD start does not", {
  methods <- list(rotated = "gsfa", svd = study_method("gsfa", start = "svd"))
  means <- summary(
    run_study(screen_model(density = 0.8), 400, methods, 6, seed = 1),
    "sensitivity"
  )$mean
  expect_gt(means[1], 0.82)
  expect_lt(means[2], 0.7)
})

test_that("wrong studies are refused before any work", {
  expect_refusal(run_study(list(toy_model(), toy_model()), 30), "name of its own")
  expect_refusal(run_study(toy_model(), 30, "laso"), "must be one of.*lasso")
  expect_refusal(run_study(toy_model(), 30, "gsfa"), "not for regression")
  expect_refusal(run_study(toy_model(), 30, list(function(x, y) 1)), "name of its own")
  expect_refusal(run_study(toy_model(), 30, metrics = list(mse = identity)), "already has a column")
  expect_refusal(study_method("lasso", alpha = 0), "no setting")
})
