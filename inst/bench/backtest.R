# Scores plan_sample_size() on the public cohorts. They are dealt into six groups, and each group is
# forecast with constants that learn() made from the others.
#
#   Rscript inst/bench/backtest.R
#
# It needs OMICSPLAN_DATA, and writes inst/extdata/backtest-*.csv.

library(omicsplan)
source("inst/bench/forecast-tasks.R")
source("inst/bench/forecast-fitting.R")
source("inst/bench/backtest-scores.R")

tasks <- for_tasks("pilots", pilot_cases)
tasks <- Map(c, tasks, lapply(for_tasks("studies", real_studies), describe_studies))
cohorts <- cohort_of(names(tasks))

test_group <- function(left_out) {
  constants <- learn(left_out)
  tested <- tasks[cohorts %in% left_out]
  bind <- function(parts) vctrs::vec_rbind(!!!unname(parts))
  for_pilots <- function(describe) {
    bind(lapply(tested, function(task) {
      bind(Map(describe, list(task), task$pilots, seq_along(task$pilots), list(constants)))
    }))
  }
  list(
    forecasts = for_pilots(forecast_rows),
    plans = for_pilots(plan_rows),
    known = bind(lapply(tested, known_rows, constants))
  )
}
groups <- split(unique(cohorts), seq_along(unique(cohorts)) %% 6)
tested <- parallel::mclapply(groups, test_group, mc.preschedule = FALSE)
tested <- do.call(Map, c(vctrs::vec_rbind, unname(tested)))
saveRDS(tested, "build/forecast/tested.rds")

write_backtest(score_groups(coverage_groups(tested$forecasts)), "coverage")
write_backtest(score_groups(split(tested$known, tested$known$group)), "known")
write_backtest(count_plans(tested$plans), "plans")
