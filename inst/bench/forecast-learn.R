# Makes the constants of plan_sample_size() from the tables of curves and pilots in inst/extdata/.
#
#   Rscript inst/bench/forecast-learn.R
#
# It takes about a minute, and writes inst/extdata/forecast-constants.csv. Install the package again
# to use them. backtest.R scores the same procedure on cohorts that it leaves out.

library(omicsplan)
source("inst/bench/forecast-fitting.R")

constants <- learn()
utils::write.csv(
  data.frame(constant = names(constants), value = unlist(constants)),
  "inst/extdata/forecast-constants.csv",
  row.names = FALSE,
  quote = FALSE
)
