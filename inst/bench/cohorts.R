# The lasso, elastic net and ridge of every trait in the public cohorts, beside cv.glmnet() on the
# same folds, and beside adelie.
#
#   Rscript inst/bench/cohorts.R [pattern]
#
# It needs OMICSPLAN_DATA, and writes inst/extdata/cohorts.csv.

library(omicsplan)
source(file.path("inst", "bench", "timing.R"))
source(file.path("inst", "bench", "forecast-tasks.R"))

once <- function(code) {
  started <- Sys.time()
  value <- suppressMessages(suppressWarnings(code))
  list(value = value, seconds = as.double(Sys.time() - started, units = "secs"))
}

# Eleven times one fold's, if its path is complete. Its ridge often stops at the first penalty.
adelie_seconds <- function(x, y, family, alpha) {
  response <- switch(
    family,
    gaussian = adelie::glm.gaussian(y),
    binomial = adelie::glm.binomial(as.double(factor(y)) - 1),
    multinomial = adelie::glm.multinomial(stats::model.matrix(~ 0 + y)),
    cox = adelie::glm.cox(y[, 1], y[, 2])
  )
  x <- x[, apply(x, 2, stats::sd) > 0] + 0
  fold <- once(adelie::grpnet(x, response, alpha = alpha, early_exit = FALSE))
  if (length(fold$value$state$lmdas) == 100) 11 * fold$seconds else NA_real_
}

# Where one fold takes glmnet over 0.15 s, its time is 11 times that fold's.
compare <- function(x, y, alpha) {
  ours <- once(fit_penalized(x, y, alpha, seed = 1))
  fit <- ours$value
  again <- if (ours$seconds < 0.3) once(fit_penalized(x, y, alpha, seed = 1))
  whole <- if (alpha > 0) once(fit_penalized(x, y, alpha, seed = 1, whole_path = TRUE))$value
  kept <- fit$folds != 1
  training <- x[kept, ]
  fold <- once(glmnet::glmnet(training, y[kept], fit$family, alpha = alpha))
  peer <- if (fold$seconds < 0.15) {
    once(glmnet::cv.glmnet(x, y, family = fit$family, alpha = alpha, foldid = fit$folds))
  }
  data.frame(
    alpha = alpha,
    family = fit$family,
    samples = nrow(x),
    genes = ncol(x),
    seconds = min(ours$seconds, again$seconds),
    glmnet_seconds = peer$seconds %||% (11 * fold$seconds),
    adelie_seconds = if (alpha > 0) adelie_seconds(training, y[kept], fit$family, alpha) else NA,
    scaled = is.null(peer),
    converged = fit$converged,
    over_whole_path = glance(fit)$cv_error / glance(whole %||% fit)$cv_error,
    # glmnet's survival error is on another scale.
    error_ratio = if (fit$family == "cox" || is.null(peer)) {
      NA_real_
    } else {
      glance(fit)$cv_error / min(peer$value$cvm)
    }
  )
}

cohorts <- read_cohorts()
for (label in grep(c(commandArgs(TRUE), ".")[1], names(cohorts), value = TRUE)) {
  for (task in real_tasks(cohorts[[label]], label)) {
    # glmnet takes neither missing values nor times of zero, so both fits get the same complete
    # table.
    usable <- if (inherits(task$y, "Surv")) task$y[, 1] > 0 else TRUE
    x <- omicsplan:::fill_missing(task$x[usable, ], colMeans(task$x, na.rm = TRUE))
    for (alpha in c(1, 0.5, 0)) {
      row <- cbind(job = task$name, compare(x, task$y[usable], alpha))
      store_rows(row, "cohorts")
      cat(format(row, digits = 3) |> unlist(), "\n")
    }
  }
}
