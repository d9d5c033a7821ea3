text_of <- function(plan) paste(utils::capture.output(print(plan)), collapse = " ")

test_that("the ensemble's curve is the known one for ridge on a dense signal", {
  truth <- list(
    floor = 0.4,
    signal = cbind(0, 0.6),
    cost = cbind(1, 500),
    sharpness = 1,
    overhead = 3
  )
  model <- regression_model(
    cov_independent(500),
    beta_pattern(500, 500),
    sigma = sqrt(0.4),
    snr = 1.5
  )
  simulated <- summary(run_study(model, c(200, 800), "ridge", 10, seed = 1), "mse")$mean
  expect_near(learning_curves(truth, c(200, 800)), simulated, 0.03)
})

test_that("studies of the size planned from a model reach the target as often as promised", {
  model <- toy_model(60)
  plan <- plan_sample_size(
    model,
    n = c(30, 60, 120, 240),
    target = c(r2 = 0.66),
    assurance = 0.8,
    methods = "lasso",
    replicates = 200,
    seed = 1
  )
  studies <- run_study(model, glance(plan)$n, "lasso", 300, test_rows = 4000, seed = 2)
  expect_near(mean(studies$r2 >= 0.66), 0.8, 0.09)
  expect_match(
    text_of(plan),
    paste("with 80% assurance, the study needs", glance(plan)$n, "samples")
  )

  plan <- plan_sample_size(model, n = c(30, 120), target = c(rmse = 1.6), replicates = 60, seed = 1)
  expect_identical(glance(plan)$method, "lasso")
  expect_near(mean(run_study(model, glance(plan)$n, "lasso", 200, seed = 2)$rmse), 1.6, 0.05)
  beyond <- plan_sample_size(model, n = 200, target = c(r2 = 0.8), replicates = 10, seed = 1)
  expect_identical(glance(beyond)$verdict, "out of reach")
})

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

test_that("on pure noise the target is out of reach", {
  for (seed in 1:8) {
    noise <- simulate_data(regression_model(cov_independent(80), numeric(80)), 80, seed = seed)
    plan <- plan_sample_size(noise$x, noise$y, target = c(r2 = 0.2), seed = seed)
    expect_identical(
      glance(plan)[c("verdict", "n")],
      new_table(verdict = "out of reach", n = NA_integer_)
    )
  }
  expect_match(text_of(plan), "no clear signal.*out of reach")
})

test_that("a plan's answer, table and plot agree", {
  pilot <- example_pilot(80, 40)
  plan <- function(...) plan_sample_size(pilot$x, pilot$y, seed = 1, ...)
  table <- tidy(plan(n = c(80, 200, 800)))
  expect_true(all(diff(table$rmse) < 0, table$rmse_lower < table$rmse, table$r2_upper > table$r2))
  average <- plan(n = c(80, 800), target = c(r2 = table$r2[2]))
  expect_near(glance(average)$n, 200, 5)
  assured <- plan(n = c(80, 800), target = c(r2 = table$r2[1]), assurance = 0.7)
  expect_near(tidy(plan(n = glance(assured)$n, target = c(r2 = table$r2[1])))$chance, 0.7, 0.02)
  expect_identical(glance(plan(target = c(r2 = table$r2[3]), assurance = 0.9))$verdict, "uncertain")
  expect_identical(glance(plan(target = c(r2 = 0.999)))$verdict, "out of reach")
  expect_gt(glance(plan(target = c(share = 0.95)))$n, glance(plan(target = c(share = 0.9)))$n)
  expect_equal(10^ggplot2::layer_data(autoplot(average), 5)$xintercept, glance(average)$n)
  expect_refusal(plan(target = 0.6), "one number named")
  expect_refusal(plan(target = c(auc = 0.8)), "one number named.*y == 1")
  expect_refusal(plan_sample_size(pilot$x[1:12, ], pilot$y[1:12]), "too small")
})
