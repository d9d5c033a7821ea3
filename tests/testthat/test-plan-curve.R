test_that("with few features the curve is that of least squares", {
  curve <- list(log_odds = qlogis(0.4), log_half = Inf)
  strength <- curve_strengths(curve, 500, 5, list(slope = 1))
  expect_near(c(strength), 0.4 - 0.6 * 5 / 500, 2e-4)
})

test_that("the forecast at a large pilot's own size is its own score", {
  for (trait in c("continuous", "two_class", "many_class", "survival")) {
    model <- regression_model(cov_ar1(30, 0.5), beta_pattern(30, 6), snr = 1, trait = trait)
    pilot <- simulate_data(model, 1500, seed = 1)
    plan <- plan_sample_size(pilot$x, pilot$y, n = 1350, methods = "ridge")
    metric <- own_metric(plan)
    expect_near(tidy(plan)[[metric]], tidy(plan, "pilot")[[metric]][2], 0.015)
  }
})

test_that("a large pilot of a weak trait gets a size, and one of noise is promised nothing", {
  withr::local_seed(1)
  x <- matrix(rnorm(600 * 5), 600)
  weak <- plan_sample_size(x, rowSums(x) * sqrt(0.18 / 5) + rnorm(600, sd = 0.9), NULL, c(r2 = 0.1))
  expect_identical(
    as.list(glance(weak)[c("verdict", "p_value")]),
    list(verdict = "reachable", p_value = 0.001)
  )
  noise <- tidy(plan_sample_size(matrix(rnorm(1000 * 100), 1000), rnorm(1000)))
  expect_lt(max(noise$r2), 0.02)
  expect_lt(max(noise$r2_lower), 0)
})

test_that("the curve passes through a known accuracy, and stays under a known limit", {
  for (known in list(
    known_accuracy(r2 = 0.3, n = 400),
    known_accuracy(auc = 0.85, n = 400, cases = 0.3),
    known_accuracy(concordance = 0.7, n = 400, events = 160)
  )) {
    metric <- names(known$accuracy)
    values <- tidy(plan_sample_size(known, n = c(100, 400, 1600)))[[metric]]
    expect_near(values[2], known$accuracy[[1]], 0.01)
    expect_true(all(diff(values) > 0))
  }
  limited <- tidy(plan_sample_size(known_accuracy(r2 = 0.4), n = c(100, 1e6)))
  expect_near(limited$r2[2], 0.4, 0.01)
  expect_near(limited$r2_upper[2], 0.4, 1e-4)
  beyond <- plan_sample_size(known_accuracy(auc = 0.8), target = c(auc = 0.81))
  expect_identical(glance(beyond)$verdict, "out of reach")

  plan <- plan_sample_size(known_accuracy(auc = 0.85, n = 400, cases = 120), target = c(auc = 0.8))
  expect_identical(glance(plan)$cases, as.integer(round(0.3 * glance(plan)$n)))
  expect_match(text_of(plan), "AUC of 0.85 from a study of 400 subjects with 30% cases")
})

test_that("a known accuracy narrows a small pilot's forecast, unless the pilot contradicts it", {
  pilot <- example_pilot(30, 100)
  width <- function(...) {
    with(tidy(plan_sample_size(pilot$x, pilot$y, 300, ...)), r2_upper - r2_lower)
  }
  expect_lt(width(known = known_accuracy(r2 = 0.6, n = 300)), width() / 2)
  noise <- withr::with_seed(2, rnorm(300))
  plan <- plan_sample_size(
    example_pilot(300, 50)$x,
    noise,
    target = c(r2 = 0.3),
    known = known_accuracy(r2 = 0.7, n = 300)
  )
  expect_identical(glance(plan)$n, NA_integer_)
  expect_match(text_of(plan), "disagree")
})

test_that("a known accuracy that makes no sense is refused", {
  expect_refusal(known_accuracy(), "Give one of")
  expect_refusal(known_accuracy(r2 = 0.3, auc = 0.8), "Give one of")
  expect_refusal(known_accuracy(auc = 85), "below 1")
  expect_refusal(known_accuracy(auc = 0.4), "above 0.5")
  expect_refusal(known_accuracy(r2 = 0.3, cases = 0.2), "does not go with")
  expect_refusal(known_accuracy(auc = 0.8, n = 100, cases = 100), "at most 99")
  known <- known_accuracy(r2 = 0.3)
  expect_refusal(plan_sample_size(known, target = c(rmse = 1)), "one number named")
  expect_refusal(plan_sample_size(known, methods = "lasso"), "cannot tell")
  pilot <- example_pilot(30, 10)
  expect_refusal(plan_sample_size(pilot$x, pilot$y > 20, known = known), "is for a continuous")
})

test_that("sensitivity follows a lopsided ROC curve", {
  withr::local_seed(1)
  draw <- function(n) {
    ill <- rep(c(TRUE, FALSE), n / 2)
    list(x = cbind(ifelse(ill, rnorm(n, 2, 2), rnorm(n)), rnorm(n)), ill = ill)
  }
  pilot <- draw(3000)
  forecast <- function(y) tidy(plan_sample_size(pilot$x, y, 3000, methods = "ridge"))$sensitivity
  expect_near(forecast(pilot$ill), pnorm((2 - qnorm(0.9)) / 2), 0.06)
  expect_near(forecast(!pilot$ill), pnorm(2 + 2 * qnorm(0.1)), 0.1)
})

test_that("a method of the user's is forecast from the same folds as a built-in one", {
  pilot <- example_pilot(60, 30)
  twin <- function(x, y, folds) fit_penalized(x, y, alpha = 0, folds = folds)
  blind <- function(x, y) function(new) rep(mean(y), nrow(new))
  plan <- plan_sample_size(
    pilot$x,
    pilot$y,
    240,
    methods = list("ridge", twin = twin, blind = blind)
  )
  table <- tidy(plan, "methods")
  expect_near(table$r2[table$method == "twin"], table$r2[table$method == "ridge"], 0.04)
  expect_identical(table$method[3], "blind")
  expect_refusal(
    plan_sample_size(pilot$x, pilot$y, methods = list(broken = function(x, y) stop("no {fit}"))),
    '"broken" failed.*no \\{fit\\}'
  )
})

test_that("a signal that only the user's method can find gets a size", {
  x <- withr::with_seed(1, matrix(rnorm(200 * 5), 200))
  y <- (x[, 1] > 0) == (x[, 2] > 0)
  products <- function(x, y) {
    function(new) plogis(5 * new[, 1] * new[, 2] * cor(x[, 1] * x[, 2], y))
  }
  plan <- plan_sample_size(
    x,
    y,
    target = c(auc = 0.8),
    methods = list("lasso", products = products)
  )
  expect_identical(
    as.list(glance(plan)[c("verdict", "method")]),
    list(verdict = "reachable", method = "products")
  )
})

test_that("a plan says what is lost at a site that was left out", {
  withr::local_seed(1)
  site <- rep(1:4, each = 60)
  x <- matrix(rnorm(240 * 8), 240)
  # Each site's trait also follows a feature that only it measures.
  own <- x[, 5:8] * outer(site, 1:4, "==")
  x[, 5:8] <- own
  local <- plan_sample_size(x, x[, 1] + rowSums(own) + rnorm(240), 500, site = site)
  expect_near(glance(local)$site_loss, 1 / 3, 0.12)
  expect_identical(tidy(local, "sites")$samples, rep(60L, 4))
  expect_match(text_of(local), "a new site may lose about")
  shared <- plan_sample_size(x, x[, 1] + rnorm(240), 500, site = site)
  expect_near(glance(shared)$site_loss, 0, 0.03)
  expect_refusal(plan_sample_size(x, site > 2, site = site), "sites")
})

test_that("a target that needs no model is called so, and a few more samples do not settle noise", {
  trivial <- plan_sample_size(
    known_accuracy(auc = 0.8, n = 200, cases = 0.1),
    target = c(accuracy = 0.85)
  )
  expect_match(text_of(trivial), "met without the features")
  withr::local_seed(1)
  plan <- plan_sample_size(matrix(rnorm(60 * 100), 60), 1:60 <= 18, target = c(accuracy = 0.705))
  expect_gte(glance(plan)$next_n, 30)
})
