# Lints all R code. What tests and benchmarks share is loaded first, so that lintr can see it.
library(testthat)
library(omicsplan)
shared <- c(
  Sys.glob("tests/testthat/helper-*.R"),
  Sys.glob(file.path("inst", "bench", c("data.R", "timing.R", "workloads.R", "jobs-*.R")))
)
invisible(lapply(shared, source))

lints <- lintr::lint_dir()
print(lints)
quit(status = length(lints) > 0)
