# What the vignettes share.

library(omicsplan)
knitr::opts_chunk$set(collapse = TRUE, comment = "#>", fig.width = 7, fig.height = 4.4, dpi = 90)
options(knitr.kable.NA = "")

# A result of one of the scripts in inst/bench.
stored <- function(file) {
  path <- system.file("extdata", file, package = "omicsplan", mustWork = TRUE)
  if (endsWith(file, ".csv")) utils::read.csv(path) else readRDS(path)
}

# The means of one metric in a study's summary, where its columns have the given values.
means <- function(summary, metric, ...) {
  wanted <- list(metric = metric, ...)
  summary$mean[Reduce(`&`, Map(`%in%`, summary[names(wanted)], wanted))]
}

figures <- function(values, digits = 2) toString(formatC(values, digits, format = "f"))

percent <- function(shares) sprintf("%.0f%%", 100 * shares)

finding <- function(published, ours, agrees) {
  verdict <- c("No", "Partly", "Yes")[1 + any(agrees) + all(agrees)]
  data.frame(Published = published, Ours = ours, Agree = verdict)
}

findings <- function(...) knitr::kable(rbind(...))
