p_value_of <- function(...) associate_genes(quietly(read_regression(...)), 2)$p_value

test_that("the likelihood of a heritability is that of the normal model", {
  data <- toy_regression(40, 60)
  found <- associate_genes(read_regression(data$x, data$y), 1)
  contrasts <- qr.Q(qr(rep(1, 40)), complete = TRUE)[, -1]
  kinship <- tcrossprod(crossprod(contrasts, scale(data$x)))
  y <- crossprod(contrasts, data$y)
  likelihood <- function(h) {
    variance <- h * kinship / mean(diag(kinship)) + (1 - h) * diag(39)
    -(determinant(variance)$modulus[[1]] + 39 * log(sum(y * solve(variance, y)))) / 2
  }
  expect_near(found$likelihood, vapply(heritabilities, likelihood, 0) - likelihood(0), 0.01)
})

test_that("with one feature the p-value is that of its correlation", {
  withr::local_seed(3)
  x <- rnorm(80)
  y <- 0.15 * x + rnorm(80)
  expect_near(p_value_of(cbind(x), y), cor.test(x, y)$p.value, 0.04)
})

test_that("noise shows a signal at the stated rate, whatever the trait and the design", {
  withr::local_seed(1)
  subject <- rep(1:20, 3)
  site <- rep(c("a", "b"), 30)
  skewed <- function() matrix(exp(2 * rnorm(60 * 30)), 60)
  designs <- list(
    skewed = function() p_value_of(skewed(), exp(1.5 * rnorm(60)), transform = "none"),
    few_cases = function() p_value_of(skewed(), sample(60) <= 6, transform = "none"),
    repeats = function() {
      x <- matrix(rnorm(600), 20)[subject, ] + rnorm(1800, sd = 0.3)
      p_value_of(x, rnorm(20)[subject], subject = subject)
    },
    paired = function() {
      x <- matrix(rnorm(600), 20)[subject, ] + rnorm(1800, sd = 0.3)
      p_value_of(x, rep(1:3 + 0.5, each = 20), subject = subject)
    },
    confounded = function() {
      shift <- 2 * (site == "a")
      p_value_of(matrix(rnorm(1800), 60) + shift, rnorm(60) + shift, covariates = data.frame(site))
    }
  )
  for (name in names(designs)) {
    p_values <- replicate(60, designs[[name]]())
    expect_gt(suppressWarnings(ks.test(p_values, "punif"))$p.value, 0.002, label = name)
  }
})

test_that("the test finds one strong feature, many weak ones, and a change within subjects", {
  withr::local_seed(1)
  x <- matrix(rnorm(60 * 500), 60)
  y <- rnorm(60)
  expect_lte(p_value_of(cbind(x, y + rnorm(60)), y), 0.01)
  expect_lte(p_value_of(x + 0.15 * y, y), 0.01)
  after <- rep(c(FALSE, TRUE), 30)
  subject <- rep(1:30, each = 2)
  expect_lte(
    p_value_of(5 * x[subject, ] + rnorm(30000) + 0.4 * after, after, subject = subject),
    0.01
  )
})

test_that("the p-value does not depend on the threads", {
  data <- toy_regression(50, 3000, nonzero = 1)
  pilot <- read_regression(data$x, rev(data$y))
  expect_identical(associate_genes(pilot, 1), associate_genes(pilot, 2))
})

test_that("one wild sample is named, and does not decide a plan", {
  withr::local_seed(2)
  x <- matrix(rnorm(100 * 100), 100, dimnames = list(paste0("s", 1:100), NULL))
  y <- rowSums(x[, 1:3]) + rnorm(100)
  clean <- tidy(plan_sample_size(x[-7, ], y[-7], 400))
  typo <- with_message(plan_sample_size(x, replace(y, 7, 100), 400), 'in the trait: "s7"')
  expect_equal(tidy(typo), clean)
  expect_match(text_of(typo), 'leaving out 1 outlier.*Advice.*"s7"')
  x[7, ] <- 1000 * x[7, ]
  expect_equal(tidy(with_message(plan_sample_size(x, y, 400), 'in the features: "s7"')), clean)
  expect_identical(wild_rows(cbind(c(50, 60, rnorm(98)))), 2:1)
  expect_length(wild_rows(cbind(exp(qnorm(ppoints(100))))), 0)
})

test_that("missing values and declared repeats get a clean pilot no refusal", {
  withr::local_seed(1)
  for (draw in 1:20) {
    x <- replace(matrix(rnorm(4000), 100), runif(4000) < 0.03, NA)
    expect_no_error(checked_pilot(quietly(read_regression(x, round(rnorm(100, 25, 4), 2)))))
  }
  cohort <- real_data("cohorts/ibd_gevers.rds")
  rows <- withr::with_seed(1, sample(451, 150))
  pilot <- quietly(read_regression(
    cohort$x[rows, ],
    cohort$traits$sample_type[rows],
    subject = cohort$groups[rows]
  ))
  expect_no_error(checked_pilot(pilot))
})

test_that("paired subjects count among both cases and controls", {
  withr::local_seed(1)
  after <- rep(c(FALSE, TRUE), 25)
  x <- matrix(rnorm(50 * 10), 50) + after
  plan <- plan_sample_size(x, after, 40, c(auc = 0.7), subject = rep(1:25, each = 2))
  expect_identical(
    unlist(glance(plan)[c("n", "cases", "controls")]),
    c(n = 40L, cases = 40L, controls = 40L)
  )
  expect_match(text_of(plan), "40 subjects .each sampled in both conditions")
})
