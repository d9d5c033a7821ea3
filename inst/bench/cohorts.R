# The default fit of every trait in the public cohorts, beside cv.glmnet() on the same folds.
#
#   Rscript inst/bench/cohorts.R [pattern]
#
# It needs OMICSPLAN_DATA, and writes inst/extdata/cohorts.csv.

library(omicsplan)
source(file.path("inst", "bench", "timing.R"))
source(file.path("inst", "bench", "forecast-tasks.R"))

# glmnet takes neither missing values nor times of zero, so both fits get the same complete table.
compare <- function(x, y) {
  known <- if (inherits(y, "Surv")) !is.na(y) & y[, 1] > 0 else !is.na(y)
  y <- if (is.factor(y)) droplevels(y[known]) else y[known]
  x <- x[known, ]
  if (all(x == round(x), na.rm = TRUE) && max(x, na.rm = TRUE) > 8) {
    x <- log2(1 + 1e6 * x / rowSums(x))
  }
  x <- apply(x, 2, function(gene) replace(gene, is.na(gene), mean(gene, na.rm = TRUE)))
  ours <- timed(function() fit_penalized(x, y, seed = 1))
  fit <- ours$value
  started <- Sys.time()
  peer <- suppressWarnings(glmnet::cv.glmnet(x, y, family = fit$family, foldid = fit$folds))
  data.frame(
    family = fit$family,
    samples = nrow(x),
    genes = ncol(x),
    seconds = ours$seconds,
    peer_seconds = as.double(Sys.time() - started, units = "secs"),
    converged = fit$converged,
    # glmnet's survival error is on another scale.
    error_ratio = if (fit$family == "cox") NA else glance(fit)$cv_error / min(peer$cvm)
  )
}

pattern <- c(commandArgs(TRUE), ".")[1]
files <- Sys.glob(file.path(Sys.getenv("OMICSPLAN_DATA"), "cohorts", "*.rds"))
for (file in grep(pattern, files, value = TRUE)) {
  cohort <- readRDS(file)
  traits <- traits_of(cohort)
  for (name in names(traits)) {
    row <- cbind(
      job = sub(".rds", "", basename(file)),
      input = name,
      compare(cohort$x, traits[[name]])
    )
    store_rows(row, "cohorts")
    cat(format(row, digits = 3) |> unlist(), "\n")
  }
}
