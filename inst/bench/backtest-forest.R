# Forecasts a random forest, as a user's own method, beside the built-in methods.
#
#   Rscript inst/bench/backtest-forest.R
#
# It needs OMICSPLAN_DATA and the ranger package. The constants are learnt without these cohorts.

library(omicsplan)
source("inst/bench/forecast-tasks.R")
source("inst/bench/forecast-fitting.R")
source("inst/bench/backtest-scores.R")

forest <- function(x, y) {
  classes <- is.logical(y)
  fit <- ranger::ranger(
    x = x,
    y = if (classes) factor(y) else y,
    num.trees = 100,
    probability = classes,
    num.threads = 1
  )
  function(new) {
    predicted <- stats::predict(fit, new, num.threads = 1)$predictions
    if (classes) predicted[, "TRUE"] else predicted
  }
}
methods <- list("lasso", "ridge", forest = forest)
traits <- c(
  "gdsc_drugs Methotrexate",
  "gut_yatsunenko age",
  "lgg_mirna grade",
  "prad_mirna gleason",
  "ucec_mirna histology"
)
constants <- learn(cohort_of(traits))
cohorts <- read_cohorts()

test_trait <- function(name) {
  label <- cohort_of(name)
  task <- Find(function(task) task$name == name, cohort_tasks(cohorts[[label]], label))
  pilots <- withr::with_seed(1, lapply(c(40, 40, 60, 60, 60, 120), draw_pilot, task = task))
  task <- c(pilot_cases(task, methods, pilots), describe_studies(real_studies(task, methods)))
  rows <- Map(
    forecast_rows,
    list(task),
    task$pilots,
    seq_along(pilots),
    list(constants),
    list(methods)
  )
  do.call(rbind, rows)
}
rows <- do.call(rbind, parallel::mclapply(traits, test_trait, mc.preschedule = FALSE))
rows <- rows[rows$own, ]
write_backtest(score_groups(split(rows, plan$capitalise(rows$method))), "forest")
