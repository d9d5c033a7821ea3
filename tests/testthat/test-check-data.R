found_in <- function(...) with(tidy(check_data(...)), check[status == "found"])

test_that("every finding is listed, and each check can be overruled alone", {
  data <- toy_regression(60, 40)
  expect_identical(found_in(data$x, data$y), character())
  x <- cbind(data$x, dose = exp(data$y), Total = rowSums(data$x))
  x[9, 1:40] <- 50 * x[9, 1:40]
  expect_identical(found_in(x, data$y), c("totals", "giveaway", "wild"))
  expect_identical(found_in(overrule(x, "totals"), data$y), c("giveaway", "wild"))
  expect_identical(found_in(I(x), data$y), character())
  expect_identical(found_in(x), c("totals", "wild"))
  expect_match(text_of(check_data(x, data$y)), '60 samples and 42 features.*8 of 11.*"dose".*"s9"')

  expect_refusal(fit_penalized(x, data$y), 'summary.*overrule.x, "totals"')
  expect_refusal(plan_sample_size(overrule(x, "totals"), data$y), "gives the trait away")
  said <- evaluate_promise(fit_penalized(overrule(x, "totals"), data$y, seed = 1))$messages
  expect_identical(grepl("gives the trait away", said), c(TRUE, FALSE))
  expect_silent(fit_penalized(overrule(x, c("totals", "giveaway", "wild")), data$y, seed = 1))
  expect_refusal(overrule(x, "all"), "must be one of")
})

test_that("the picture names wild samples, joins repeats and colours batches", {
  withr::local_seed(1)
  x <- matrix(rnorm(20 * 200), 20)[rep(1:20, 2), ] + rnorm(40 * 200, sd = 0.3)
  batch <- rep(c("a", "b"), each = 20)
  checked <- check_data(x, rep(c(TRUE, FALSE), 20), covariates = data.frame(batch))
  expect_identical(tidy(checked, "samples")$repeat_of, as.character(c(21:40, 1:20)))
  expect_identical(autoplot(checked)$labels$colour, "batch")
  expect_length(unique(ggplot2::layer_data(autoplot(checked, "trait"), 2)$colour), 2)
  x[3, ] <- 30 * x[3, ]
  expect_identical(ggplot2::layer_data(autoplot(check_data(x)), 3)$label, "3")
})

test_that("a feature that separates the groups, among others that nearly do, is no giveaway", {
  cohort <- real_data("cohorts/infant_metabolites.rds")
  age <- factor(cohort$traits$age_months, c(2, 12))
  for (seed in 1:40) {
    rows <- withr::with_seed(seed, c(sample(which(age == 2), 15), sample(which(age == 12), 15)))
    expect_false("giveaway" %in% found_in(cohort$x[rows, ], age[rows]))
  }
})
