# Lints all R code. What other files share is loaded first, so that lintr can see it.
library(testthat)
library(omicsplan)
forecast <- c("forecast-tasks.R", "forecast-fitting.R", "backtest-scores.R")
shared <- c(
  "vignettes/setup.R",
  Sys.glob("tests/testthat/helper-*.R"),
  Sys.glob(file.path(
    "inst",
    "bench",
    c("data.R", "timing.R", "workloads.R", "screen-checks.R", "jobs-*.R", forecast)
  ))
)
invisible(lapply(shared, source))

# This script reads data as it loads, so only its names are made known.
for (call in parse("inst/bench/discovery-truths.R")) {
  assign(as.character(call[[2]]), function(...) NULL)
}

# A package's files share one namespace, where a later definition hides an earlier one in silence.
defined <- unlist(lapply(Sys.glob("R/*.R"), function(file) {
  unique(sub(" <- .*", "", grep("^[[:alnum:]._]+ <- ", readLines(file), value = TRUE)))
}))
if (anyDuplicated(defined) > 0) {
  stop("Defined in two files: ", toString(defined[duplicated(defined)]))
}

lints <- lintr::lint_dir()
print(lints)
quit(status = length(lints) > 0)
