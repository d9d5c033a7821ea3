# Real cohorts from the survival package, which every installation has.

# 7,874 residents of Olmsted County, with their serum free light chains (Dispenzieri et al. 2012).
residents <- function() {
  people <- stats::na.omit(survival::flchain[c(
    "age",
    "kappa",
    "lambda",
    "creatinine",
    "futime",
    "death"
  )])
  list(
    x = log(as.matrix(people[c("age", "kappa", "lambda", "creatinine")])),
    y = survival::Surv(people$futime, people$death)
  )
}

test_that("on real patients, a lasso predicts those left out as well as coxph() does", {
  data <- residents()
  own <- seq(1, nrow(data$x), by = 10)
  concordance <- function(risk) {
    survival::concordance(data$y[-own] ~ risk, reverse = TRUE)$concordance
  }
  ours <- predict(fit_penalized(data$x[own, ], data$y[own], seed = 1), data$x[-own, ])
  peer <- drop(data$x[-own, ] %*% coef(survival::coxph(data$y[own] ~ data$x[own, ])))
  expect_gt(concordance(peer), 0.75)
  expect_near(concordance(ours), concordance(peer), 0.005)
})

test_that("real pilots forecast their cohort's concordance, and shuffled ones get no size", {
  data <- residents()
  truth <- survival::concordance(survival::coxph(data$y ~ data$x))$concordance
  withr::local_seed(1)
  plan_from <- function(rows, times = rows) {
    plan_sample_size(data$x[rows, ], data$y[times], c(150, 900), c(concordance = 0.7))
  }
  pilots <- replicate(6, sample(nrow(data$x), 150), FALSE)
  ahead <- do.call(rbind, lapply(pilots, function(rows) tidy(plan_from(rows))[2, ]))
  expect_near(mean(ahead$concordance), truth, 0.04)
  expect_gte(sum(ahead$concordance_lower < truth & truth < ahead$concordance_upper), 4)
  for (rows in pilots[1:3]) {
    expect_identical(glance(plan_from(rows, sample(rows)))$n, NA_integer_)
  }
})
