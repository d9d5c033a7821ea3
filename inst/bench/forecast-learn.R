# Learns the constants of plan_sample_size() and plan_discovery() from the public cohorts.
#
#   Rscript inst/bench/forecast-learn.R
#
# It needs OMICSPLAN_DATA, and writes inst/extdata/forecast-learnt.csv. Install the package again to
# use it. backtest.R scores the same recipe with each cohort left out.

library(omicsplan)
source("inst/bench/forecast-tasks.R")
source("inst/bench/forecast-fitting.R")

learnt <- learn(c(read_cases("cohort"), read_cases("marker")))
rows_of <- function(values, model, part) {
  data.frame(model = model, part = part, term = names(values) %||% part, value = signif(values, 5))
}
table <- do.call(
  rbind,
  lapply(names(learnt), function(model) {
    do.call(rbind, Map(rows_of, learnt[[model]], model, names(learnt[[model]])))
  })
)
utils::write.csv(table, "inst/extdata/forecast-learnt.csv", row.names = FALSE)
