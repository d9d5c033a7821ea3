layer <- function(plot, index = 1) ggplot2::layer_data(plot, index)
pilot <- example_pilot(80, 30)

test_that("a regression's plots show its curve and its coefficients", {
  fit <- fit_penalized(pilot$x, pilot$y, seed = 1)
  expect_equal(sort(layer(autoplot(fit), 2)$y), sort(tidy(fit, "cv")$cv_error))
  expect_equal(max(layer(autoplot(fit, "coefficients"))$xmax), max(coef(fit)[-1] * fit$gene_sd))
})

test_that("network and pilot plots show their tables", {
  fit <- fit_network(pilot$x, c(0.6, 0.3, 0.05))
  expect_equal(layer(autoplot(fit, "path"))$y, tidy(fit, "path")$ebic)
  expect_equal(10^max(layer(autoplot(fit))$x), glance(fit)$max_degree)
  models <- pilot_models(pilot$x, pilot$y, 0.2, seed = 1)
  expect_equal(10^layer(autoplot(models), 2)$y, tidy(models)$eigenvalue)
  expect_equal(sum(layer(autoplot(models, "coefficients"))$count), sum(models$sample$beta != 0))
  leading <- eigen(as.matrix(models$random$covariance))$vectors[, 1]
  expect_near(abs(layer(autoplot(models, "eigenvector"))$x), abs(leading), 1e-3)
})

test_that("a study's plots show its medians and differences", {
  study <- run_study(list(a = toy_model(), b = toy_model(20)), c(30, 50), replicates = 5, seed = 1)
  medians <- function(metric) {
    sort(aggregate(study[[metric]], study[c("model", "n", "method")], median)$x)
  }
  expect_equal(sort(layer(autoplot(study))$middle), medians("rmse"))
  expect_equal(
    sort(layer(autoplot(study, metric = c("r2", "mse")))$middle),
    sort(c(medians("r2"), medians("mse")))
  )
  differences <- compare_methods(study, "mse")
  expect_equal(sort(layer(autoplot(differences), 2)$ymin), sort(differences$lower))
  expect_refusal(autoplot(study, "roc"), "screen or of a two-class")
})

test_that("a screen study has a panel for each density", {
  study <- study_screen(c(0.3, 0.9), c(0.1, 0.5), 2, methods = "welch", seed = 1)
  curves <- layer(autoplot(study, "roc"), 2)
  expect_identical(nlevels(curves$PANEL), 2L)
  expect_equal(sort(curves$y), sort(tidy(study, "roc")$tpr))
  expect_identical(max(layer(autoplot(study, "calibration"), 2)$x), 0.5)
})

test_that("a GSFA fit's plots show its tables, and names stay text", {
  screen <- toy_screen()
  colnames(screen$y) <- paste0("{a + b}^", 1:60)
  fit <- fit_gsfa(screen$y, screen$guides, 3, iterations = 100, chains = 1, seed = 1)
  expect_identical(nrow(layer(autoplot(fit), 2)), sum(tidy(fit, "guides")$pip > 0.95))
  effects <- autoplot(fit, "effects", count = 5)
  expect_identical(nrow(layer(effects)), 10L)
  expect_true(all(ggplot2::layer_scales(effects)$y$get_limits() %in% colnames(screen$y)))
  expect_identical(nrow(layer(autoplot(fit, "loadings", count = 6))), 18L)
  expect_equal(layer(autoplot(fit, "traces"))$y, tidy(fit, "traces")$value)
  scree <- choose_factors(screen$y, 6)
  expect_equal(10^layer(autoplot(scree))$y, scree$eigenvalue)
})

test_that("a study's means are drawn with their errors, by method and model", {
  study <- run_study(list(a = toy_model(), b = toy_model(20)), c(30, 50), replicates = 5, seed = 1)
  cells <- study[c("n", "method", "model")]
  means <- aggregate(study$rmse, cells, mean)
  errors <- aggregate(study$rmse, cells, sd)$x / sqrt(5)
  drawing <- autoplot(study, "means")
  lines <- layer(drawing)
  rows <- match(signif(means$x, 10), signif(lines$y, 10))
  expect_equal(10^lines$x[rows], means$n)
  expect_equal(c("a", "b")[lines$PANEL[rows]], means$model)
  expect_equal(unique(study$method)[lines$group[rows]], means$method)
  expect_equal(sort(layer(drawing, 2)$ymax), sort(means$x + errors))
  expect_equal(sort(layer(drawing, 2)$ymin), sort(means$x - errors))
  several <- layer(autoplot(study, "means", c("r2", "mse")), 3)
  expect_identical(nlevels(several$PANEL), 4L)
  expect_equal(sort(several$y), sort(summary(study, c("r2", "mse"))$mean))
  withr::local_pdf(NULL)
  expect_silent(print(autoplot(study[study$n == 30 & study$replicate == 1, ], "means")))
  study$r2 <- NA_real_
  expect_refusal(autoplot(study, "means", "r2"), "nothing to show")
})

test_that("plot() draws what autoplot() makes, for every class", {
  methods <- getNamespaceInfo("omicsplan", "S3methods")
  classes <- unlist(methods[methods[, 1] == "autoplot", 2])
  expect_true("omicsplan_study" %in% classes)
  expect_setequal(unlist(methods[methods[, 1] == "plot", 2]), classes)
  fit <- fit_network(pilot$x, c(0.6, 0.3, 0.05))
  withr::local_pdf(NULL)
  grDevices::dev.control("enable")
  drawn <- expect_invisible(plot(fit, "path"))
  expect_gt(length(grDevices::recordPlot()[[1]]), 0)
  expect_equal(layer(drawn), layer(autoplot(fit, "path")))
})
