size_for <- function(...) glance(plan_validation(...))$n

test_that("validation sizes are those of the published formulas", {
  # Newcombe's variance, without the approximation for large cohorts.
  newcombe <- function(n, auc, cases) {
    terms <- 1 + (n / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    auc * (1 - auc) * terms / (n^2 * cases * (1 - cases))
  }
  n <- size_for(known_accuracy(auc = 0.8, cases = 0.018), c(auc = 0.1))
  expect_near(2 * qnorm(0.975) * sqrt(newcombe(n, 0.8, 0.018)), 0.1, 5e-4)
  expect_identical(size_for(known_accuracy(r2 = 0.5), c(r2 = 0.1)), 769L)
  expect_identical(size_for(known_accuracy(r2 = 0.5), c(calibration_slope = 0.2)), 385L)
  model <- known_accuracy(auc = 0.8, cases = 0.2)
  expect_identical(size_for(model, c(specificity = 0.1)), 173L)
  both <- plan_validation(model, c(auc = 0.1, specificity = 0.1))
  expect_identical(glance(both)$n, max(tidy(both)$n))
  expect_lt(size_for(model, cases = 0.5), size_for(model))
})

test_that("simulated cohorts of the planned size give the stated width and power", {
  withr::local_seed(1)
  width_of <- function(n, estimate) 2 * qnorm(0.975) * sd(replicate(400, estimate(n)))
  two_classes <- function(n) {
    ill <- runif(n) < 0.3
    gap <- sqrt(2) * qnorm(0.8)
    list(ill = ill, chance = plogis(qlogis(0.3) + gap * (rnorm(n) + gap * ill) - gap^2 / 2))
  }
  model <- known_accuracy(auc = 0.8, cases = 0.3)
  slope <- function(n) with(two_classes(n), calibration_slope(ill, chance))
  expect_near(width_of(size_for(model, c(calibration_slope = 0.3)), slope), 0.3, 0.035)
  auc <- function(n) with(two_classes(n), area_under_roc(ill, chance))
  expect_near(width_of(size_for(model), auc), 0.1, 0.012)

  plan <- plan_validation(model, above = c(auc = 0.75), assurance = 0.9)
  half <- qnorm(0.975) * plan$criteria$spread / sqrt(glance(plan)$n)
  expect_near(mean(replicate(400, auc(glance(plan)$n)) - half > 0.75), 0.9, 0.05)

  survival <- function(n) {
    risk <- rnorm(n)
    time <- rexp(n, exp(risk))
    end <- runif(n, 0, 2)
    list(y = survival::Surv(pmin(time, end), time < end), risk = risk)
  }
  concordance <- function(n) with(survival(n), cox_family$score(y, risk)[[1]])
  events <- mean(survival(20000)$y[, 2])
  model <- known_accuracy(concordance = concordance(20000), events = events)
  expect_near(width_of(size_for(model), concordance), 0.1, 0.012)
})

test_that("a fit's size allows for a trait with heavy tails", {
  withr::local_seed(1)
  draw <- function(n) {
    x <- matrix(rnorm(n * 2), n)
    list(x = x, y = x[, 1] + rnorm(n) * ifelse(runif(n) < 0.1, 2.5, 0.5))
  }
  fit <- with(draw(5000), fit_penalized(x, y, seed = 1))
  plan <- plan_validation(fit)
  expect_gt(tidy(plan)$inflation, 1.8)
  r2 <- function(cohort) continuous_metrics(cohort$y, predict(fit, cohort$x))[["r2"]]
  expect_near(2 * qnorm(0.975) * sd(replicate(300, r2(draw(glance(plan)$n)))), 0.1, 0.015)
})

test_that("every family's plans and fits can be validated, printed and drawn", {
  data <- toy_regression(120, 20)
  for (y in toy_traits(data)[c("gaussian", "binomial", "multinomial", "cox")]) {
    for (source in list(plan_sample_size(data$x, y, 300), fit_penalized(data$x, y, seed = 1))) {
      family <- model_to_validate(source, NULL)
      metrics <- names(forecast_of(family)$precision)
      plan <- plan_validation(source, setNames(rep(0.2, length(metrics)), metrics))
      expect_true(all(tidy(plan)$inflation > 0.3 & tidy(plan)$inflation < 3))
      expect_match(text_of(plan), paste("With", commas(glance(plan)$n), "samples"))
      expect_gt(nrow(ggplot2::layer_data(autoplot(plan))), 0)
      expect_gte(size_for(source, assurance = 0.9), size_for(source))
    }
  }
})

test_that("what cannot be validated is said", {
  model <- known_accuracy(auc = 0.8)
  hopeless <- plan_validation(model, above = c(auc = 0.85))
  expect_identical(as.list(glance(hopeless)[1:2]), list(verdict = "out of reach", n = NA_integer_))
  expect_match(text_of(hopeless), "not expected to exceed")
  expect_refusal(plan_validation(model, 0.1), "named")
  expect_refusal(plan_validation(model, c(concordance = 0.1)), "Surv")
  expect_refusal(plan_validation(known_accuracy(r2 = 0.3), cases = 0.2), "two classes or survival")
  data <- toy_regression()
  expect_refusal(
    plan_validation(fit_penalized(data$x, data$y, lambda = 0.1)),
    "not cross-validated"
  )
  expect_refusal(
    plan_validation(fit_penalized(data$x, data$y, lambda = c(50, 90))),
    "no better than chance"
  )
  expect_refusal(plan_validation(plan_discovery(data$x, data$y)), "must come from")
})

test_that("a small known study leaves doubt, and few cases raise a size but not its curve", {
  assured <- function(n) {
    size_for(known_accuracy(auc = 0.8, n = n), above = c(auc = 0.7), assurance = 0.8)
  }
  expect_gt(assured(100), 1.2 * assured(Inf))
  rare <- plan_validation(known_accuracy(auc = 0.8, cases = 0.02), c(specificity = 0.1))
  expect_match(text_of(rare), "needs 142 samples.*10 cases.*With 500 samples")
  curve <- ggplot2::layer_data(autoplot(rare))
  expect_near(approx(curve$x, curve$y, log10(142))$y, 0.1, 0.001)
})
