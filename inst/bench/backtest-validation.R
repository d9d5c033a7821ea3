# Sets the widths that plan_validation() promises beside those on real held-out subjects, and its
# sizes beside those of pmvalsampsize.
#
#   Rscript inst/bench/backtest-validation.R
#
# It needs OMICSPLAN_DATA and the pmvalsampsize package.

library(omicsplan)
source("inst/bench/forecast-tasks.R")
source("inst/bench/forecast-fitting.R")
source("inst/bench/backtest-scores.R")

widths <- c(
  r2 = 0.15,
  auc = 0.1,
  concordance = 0.1,
  accuracy = 0.1,
  sensitivity = 0.2,
  specificity = 0.1,
  calibration_slope = 0.4
)

# Sensitivity and specificity are those of a `threshold` that is fixed beforehand.
score_of <- function(metric, family, threshold) {
  slope <- list(
    gaussian = function(y, predicted) stats::cov(y, predicted) / stats::var(predicted),
    binomial = plan$calibration_slope,
    cox = function(y, predicted) stats::coef(survival::coxph(y ~ predicted))[[1]]
  )
  switch(
    metric,
    sensitivity = function(y, predicted) mean(predicted[y] > threshold),
    specificity = function(y, predicted) mean(predicted[!y] <= threshold),
    calibration_slope = slope[[family$name]],
    function(y, predicted) family$forecast$score(y, predicted, 0.9)[[metric]]
  )
}

width_rows <- function(task) {
  withr::local_seed(1)
  rows <- sample(which(!duplicated(task_subjects(task))))
  training <- rows[seq_len(length(rows) / 3)]
  y <- task$y[training]
  fit <- suppressMessages(fit_penalized(
    I(task$x[training, ]),
    y,
    0,
    transform = "none",
    seed = 1,
    threads = 1
  ))
  family <- plan$family_of(fit)
  metrics <- names(family$forecast$precision)
  planned <- tryCatch(tidy(plan_validation(fit, widths[metrics])), omicsplan_error = \(e) NULL)
  test <- setdiff(rows, training)
  if (is.null(planned) || length(test) < 150 || !setequal(fit$classes, levels(task$y))) {
    return(NULL)
  }
  predicted <- suppressMessages(predict(fit, I(task$x[test, ])))
  observed <- family$restore(
    plan$read_trait(plan$pack_survival(task$y))$y[test, , drop = FALSE],
    fit$classes
  )
  threshold <- if (is.logical(observed)) stats::quantile(predicted[!observed], 0.9)
  ratio <- function(metric, n) {
    score <- score_of(metric, family, threshold)
    scores <- replicate(400, {
      drawn <- sample(length(test), n, replace = TRUE)
      score(observed[drawn], plan$take_rows(predicted, drawn))
    })
    2 * stats::qnorm(0.975) * stats::sd(scores, na.rm = TRUE) / widths[[metric]]
  }
  planned <- planned[which(planned$n <= 5000), ]
  data.frame(
    metric = planned$metric,
    against = rep("Real width", nrow(planned)),
    ratio = as.double(Map(ratio, planned$metric, planned$n))
  )
}

peer_rows <- function(auc, cases) {
  gap <- sqrt(2) * stats::qnorm(auc)
  peer <- suppressMessages(pmvalsampsize::pmvalsampsize(
    "b",
    prevalence = cases,
    cstatistic = auc,
    lpcstat = stats::qlogis(cases) - gap^2 / 2,
    tolerance = 0.01,
    simobs = 2e5
  ))
  ours <- tidy(plan_validation(
    known_accuracy(auc = auc, cases = cases),
    c(calibration_slope = 0.2, auc = 0.1)
  ))
  data.frame(
    metric = ours$metric,
    against = "pmvalsampsize",
    ratio = ours$n / peer$results_table[2:3, 1]
  )
}

cohorts <- read_cohorts()
tasks <- do.call(c, Map(real_tasks, cohorts, names(cohorts)))
grid <- expand.grid(auc = c(0.6, 0.7, 0.8, 0.9), cases = c(0.05, 0.2, 0.5))
rows <- do.call(
  rbind,
  c(parallel::mclapply(tasks, width_rows), Map(peer_rows, grid$auc, grid$cases))
)
summarise <- function(rows) {
  data.frame(
    metric = plan$capitalise(plan$metric_noun(rows$metric[1])),
    against = rows$against[1],
    cases = nrow(rows),
    as.list(stats::setNames(stats::quantile(rows$ratio, 1:3 / 4), c("lower", "median", "upper"))),
    within = mean(abs(rows$ratio - 1) <= 0.1)
  )
}
write_backtest(
  do.call(rbind, lapply(split(rows, ~ metric + against, drop = TRUE), summarise)),
  "validation"
)
