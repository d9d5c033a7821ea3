test_that("forecasts from simulated pilots are near the truth, and their intervals cover it", {
  for (trait in c("continuous", "two_class")) {
    model <- regression_model(
      cov_blocks(60, 10),
      beta_pattern(60, 12, signs = "positive", pattern = "decaying"),
      snr = 1.5,
      trait = trait
    )
    metric <- if (trait == "continuous") "rmse" else "auc"
    real <- mean(run_study(model, 400, "lasso", 20, seed = 1)[[metric]])
    forecasts <- vapply(
      1:40,
      function(seed) {
        pilot <- simulate_data(model, 80, seed = seed)
        unlist(tidy(plan_sample_size(pilot$x, pilot$y, 400, methods = "lasso", seed = seed))[paste0(
          metric,
          c("", "_lower", "_upper")
        )])
      },
      numeric(3)
    )
    expect_near(median(forecasts[1, ]) / real, 1, 0.15)
    expect_gte(mean(forecasts[2, ] < real & real < forecasts[3, ]), 0.65)
  }
})

test_that("noise gets no size, and its table says the same", {
  for (seed in 1:8) {
    noise <- simulate_data(regression_model(cov_independent(80), numeric(80)), 80, seed = seed)
    plan <- plan_sample_size(noise$x, noise$y, target = c(r2 = 0.2))
    expect_identical(glance(plan)$n, NA_integer_)
    expect_lt(max(tidy(plan)$chance), 0.5)
    expect_lt(tidy(plan)$r2_lower[1], 0)
    expect_identical(grepl("no clear signal", text_of(plan)), glance(plan)$p_value > 0.05)
  }
})

test_that("a plan's answer, table and plot agree", {
  pilot <- example_pilot(80, 40)
  plan <- function(...) plan_sample_size(pilot$x, pilot$y, ...)
  table <- tidy(plan(n = c(80, 200, 800)))
  expect_true(all(diff(table$rmse) < 0, table$rmse_lower < table$rmse, table$r2_upper > table$r2))
  expect_equal(tidy(plan(n = 200))$r2, table$r2[2])
  average <- plan(n = c(80, 800), target = c(r2 = table$r2[2]))
  expect_near(glance(average)$n, 200, 5)
  expect_true(with(glance(average), n_lower < n && n < n_upper))
  expect_near(glance(plan(target = c(r2 = table$r2_upper[2])))$n_lower, 200, 5)
  assured <- plan(n = c(80, 800), target = c(r2 = table$r2_lower[2]), assurance = 0.9)
  expect_near(c(glance(assured)$n, glance(assured)$n_upper), c(200, 200), 5)
  expect_near(tidy(plan(n = 200, target = c(r2 = table$r2_lower[2])))$chance, 0.9, 0.01)
  unsure <- plan(target = c(r2 = table$r2[3]), assurance = 0.9)
  expect_identical(glance(unsure)$verdict, "uncertain")
  expect_match(text_of(unsure), paste("About", glance(unsure)$next_n, "further samples"))
  expect_identical(glance(plan(target = c(r2 = 0.999)))$verdict, "out of reach")
  expect_gt(glance(plan(target = c(share = 0.93)))$n, glance(plan(target = c(share = 0.9)))$n)
  expect_equal(10^ggplot2::layer_data(autoplot(average), 5)$xintercept, glance(average)$n)
  expect_identical(autoplot(average)$labels$title, paste(glance(average)$n, "samples"))
  expect_identical(plan(seed = 1), plan(seed = 2))
  expect_equal(tidy(plan_sample_size(pilot$x[80:1, ], pilot$y[80:1])), tidy(plan()))
  expect_refusal(plan(target = 0.6), "one number named")
  expect_refusal(plan(target = c(auc = 0.8)), "one number named.*y == 1")
  expect_refusal(plan(target = c(gain = 0.1)), "covariates")
  expect_refusal(plan_sample_size(pilot$x[1:12, ], pilot$y[1:12]), "too small")
})

test_that("a few genes are forecast to reach what they can, and no more", {
  for (genes in c(1, 3)) {
    model <- regression_model(cov_independent(genes), rep(1, genes), snr = 0.25)
    forecast <- function(seed) {
      with(simulate_data(model, 60, seed = seed), tidy(plan_sample_size(x, y, 600))$r2)
    }
    expect_near(median(vapply(1:15, forecast, 0)), 0.2, 0.07)
  }
})

test_that("a trait that two genes determine needs no more than its pilot", {
  x <- withr::with_seed(1, matrix(rnorm(60 * 200), 60))
  plan <- plan_sample_size(x, x[, 1] + x[, 2], target = c(r2 = 0.95), assurance = 0.8)
  expect_identical(
    as.list(glance(plan)[c("n", "method", "level")]),
    list(n = 60L, method = "lasso", level = FALSE)
  )
  expect_lt(tidy(plan_sample_size(x, x[, 1] + x[, 2], 60, methods = "ridge"))$r2, 0.5)
})

test_that("every family's plan has the pilot's points for every metric, and counts its subjects", {
  data <- toy_regression(80, 30)
  age <- data.frame(age = data$y + withr::with_seed(1, rnorm(80, sd = 3)))
  for (y in toy_traits(data)[c("gaussian", "binomial", "multinomial", "cox")]) {
    plan <- plan_sample_size(data$x, y, covariates = age, prevalence = if (is.logical(y)) 0.1)
    expect_true("gain" %in% plan_metrics(plan))
    for (metric in plan_metrics(plan)) {
      ends <- tidy(plan)[paste0(metric, c("_lower", "", "_upper"))]
      expect_true(all(ends[[1]] <= ends[[2]], ends[[2]] <= ends[[3]]), label = metric)
      expect_identical(sum(is.finite(ggplot2::layer_data(autoplot(plan, metric), 3)$y)), 4L)
    }
  }
  frame <- data.frame(data$x, ill = rank(data$y) > 60)
  plan <- plan_sample_size(frame, "ill", n = 200, target = c(auc = 0.6))
  expect_identical(
    unlist(glance(plan)[c("n", "cases", "controls")]),
    c(n = 200L, cases = 50L, controls = 150L)
  )
  expect_match(text_of(plan), 'trait ."ill".*80 samples.*50 cases and 150 controls.*assume.*2027')
})

test_that("the gain is over what the covariates give", {
  data <- toy_regression(100, 30)
  noise <- withr::with_seed(1, rnorm(100))
  gain <- function(y, age) tidy(plan_sample_size(data$x, y, 500, covariates = data.frame(age)))
  idle <- gain(3 * noise + rev(noise), noise)
  expect_near(c(idle$r2, idle$gain), c(0.9, 0), 0.05)
  useful <- gain(data$y, noise)
  expect_near(useful$gain, useful$r2, 0.03)
})

test_that("metrics at a strength are those of simulated predictions of that strength", {
  withr::local_seed(1)
  given <- list(subjects = 100, specificity = 0.8, luck = 0, overfit = 1)
  check <- function(family, observed, predicted) {
    forecast <- forecast_of(list(family = family))
    scores <- forecast$score(observed, predicted, 0.8)
    implied <- unlist(forecast$at_strength(forecast$strength(scores, observed), observed, given))
    expect_near(implied, scores[names(implied)], 0.02)
  }
  ill <- runif(40000) < 0.3
  check("binomial", ill, plogis(qlogis(0.3) + 1.2 * (rnorm(40000) + 1.2 * ill) - 0.72))
  shares <- c(0.5, 0.3, 0.2)
  class <- sample(3, 40000, TRUE, shares)
  link <- rep(log(shares), each = 40000) + rnorm(120000) + outer(class, 1:3, "==")
  check("multinomial", factor(class), class_chances(link, NULL))
  values <- derive_metrics(
    list(auc = 0.8, sensitivity = 0.5),
    list(specificity = 0.9, prevalence = 0.2),
    0.5,
    0.9
  )
  expect_equal(
    unlist(values[c("share", "ppv", "npv")]),
    c(share = 0.75, ppv = 10 / 18, npv = 72 / 82)
  )
})

test_that("quantiles of columns are quantile()'s", {
  values <- withr::with_seed(1, matrix(replace(rnorm(60), c(3, 25), NA), 20))
  expected <- apply(values, 2, quantile, 0.3, na.rm = TRUE, names = FALSE)
  expect_equal(column_quantiles(values, 0.3)[[1]], expected)
})

test_that("repeats, copies and columns that give the trait away are refused", {
  withr::local_seed(1)
  subject <- rep(1:20, 3)
  x <- matrix(rnorm(20 * 200), 20)[subject, ] + rnorm(60 * 200, sd = 0.3)
  ill <- subject %% 2 == 0
  for (planner in list(plan_sample_size, plan_discovery)) {
    expect_refusal(planner(x, ill), "repeated measures.*subject")
  }
  plan <- plan_sample_size(x, ill, 20, subject = subject)
  expect_lt(tidy(plan)$auc_lower, 0.5)
  expect_match(text_of(plan), "60 samples from 20 subjects")
  expect_refusal(plan_sample_size(x + rnorm(60 * 200, sd = 0.9), rnorm(20)[subject]), "repeated")

  x <- matrix(rnorm(60 * 50), 60, dimnames = list(NULL, paste0("g", 1:50)))
  y <- rnorm(60)
  expect_refusal(plan_sample_size(x[c(1:59, 7), ], y[c(1:59, 7)]), 'identical.*"7" and "60"')
  expect_refusal(plan_sample_size(cbind(x, dose = exp(-y)), y), '"dose" gives the trait away')
  expect_refusal(plan_sample_size(cbind(x, code = 2.5 * (y > 0)), y > 0), '"code" gives')
  day <- cumsum(runif(60))
  expect_refusal(
    plan_sample_size(cbind(x, day), rep(c("a", "b"), each = 30)),
    '"day".*counts the rows'
  )
  expect_gt(tidy(plan_sample_size(I(cbind(x, dose = y)), y, 60))$r2, 0.9)
})

test_that("a column gives the trait away among read counts too, or if classes were cut from it", {
  withr::local_seed(1)
  counts <- matrix(rpois(60 * 50, outer(runif(60, 20, 200), rexp(50))), 60)
  colnames(counts) <- paste0("g", 1:50)
  age <- sample(30:80, 60, replace = TRUE)
  status <- rep(0:1, 30)
  expect_giveaway <- function(x, y, name) {
    expect_refusal(quietly(plan_sample_size(x, y)), paste0('"', name, '" gives the trait away'))
  }
  expect_giveaway(cbind(counts, months = 12 * age), age, "months")
  expect_giveaway(cbind(status, counts), survival::Surv(age, status), "status")
  expect_giveaway(cbind(age, counts), age > 55, "age")
  expect_giveaway(cbind(log1p(counts), age), cut(age, 3), "age")
  marked <- cbind(marker = rnorm(60) + 8 * status, log1p(counts))
  expect_gt(tidy(plan_sample_size(marked, status == 1, 60))$auc, 0.9)
})

test_that("a few clear genes are forecast as they stand", {
  withr::local_seed(1)
  ill <- rep(c(TRUE, FALSE), 25)
  x <- matrix(rnorm(250), 50) + 2 * ill
  expect_identical(tidy(plan_discovery(x[, 1, drop = FALSE], ill, 50))$genes, 1)
  expect_identical(tidy(plan_discovery(x, ill, 100))$genes_lower, 5)
})

test_that("a strong covariate of two levels gets the AUC of a yes-or-no test", {
  withr::local_seed(1)
  ill <- rep(c(TRUE, FALSE), each = 100)
  marker <- factor(xor(ill, seq_along(ill) %% 100 < 15))
  x <- matrix(rnorm(200 * 100), 200)
  row <- tidy(plan_sample_size(x, ill, 800, covariates = data.frame(marker)))
  # The pilot's standard error is 0.025, and a normal score of this strength has an AUC of 0.91.
  expect_near(row$auc - row$gain, 0.85, 0.03)
})

test_that("real repeated visits are noticed, and one visit of each patient is not taken for them", {
  cohort <- real_data("cohorts/covid_olink_na.rds")
  withr::local_seed(1)
  visit <- ave(seq_along(cohort$groups), cohort$groups, FUN = seq_along)
  read <- function(rows) read_regression(cohort$x[rows, ], cohort$traits$condition[rows])
  for (draw in 1:5) {
    rows <- which(cohort$groups %in% sample(cohort$groups[visit == 3], 25) & visit <= 3)
    expect_refusal(checked_pilot(read(rows)), "repeated measures")
    expect_no_error(checked_pilot(suppressMessages(read(sample(which(visit == 1), 75)))))
  }
})

test_that("plans saved by earlier releases print, tidy and plot", {
  files <- test_path("fixtures", c("plans-1.rds", "plans-2.rds"))
  for (saved in do.call(c, lapply(files, readRDS))) {
    expect_identical(tidy(saved$plan, "methods"), saved$table)
    expect_identical(glance(saved$plan), saved$answer)
    expect_match(text_of(saved$plan), saved$says)
    expect_gt(nrow(ggplot2::layer_data(autoplot(saved$plan))), 0)
  }
})

test_that("on real leukaemias, a pilot's interval covers what the whole cohort reaches", {
  skip_if_not_installed("ALL")
  leukaemia <- get(utils::data("ALL", package = "ALL", envir = environment()))
  x <- t(Biobase::exprs(leukaemia))[, seq(1, 12625, by = 25)]
  covered <- vapply(
    1:20,
    function(gene) {
      real <- mean(run_study(resampling_model(x[, -gene], x[, gene]), 100, "ridge", 8, seed = 1)$r2)
      rows <- withr::with_seed(gene, sample(128, 40))
      forecast <- tidy(plan_sample_size(x[rows, -gene], x[rows, gene], 100, methods = "ridge"))
      forecast$r2_lower < real && real < forecast$r2_upper
    },
    NA
  )
  expect_gte(mean(covered), 0.65)
})
