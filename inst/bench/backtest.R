# Back-tests of the two planners on real data, and a check of assurance on simulated truths.
#
#   Rscript inst/bench/backtest.R [forecast] [assurance] [screen]
#
# Run it from the package's root. It writes its tables to inst/extdata.

library(omicsplan)
source("inst/bench/data.R")

# Draws pilots from a task, forecasts the error at its study's size in four ways, and sets each
# beside the mean error that the same method really reaches on subsamples of that size.
backtest_task <- function(task) {
  study <- run_study(resampling_model(task$x, task$y), task$study, replicates = 24, seed = 1)
  pilots <- if (ncol(task$x) > 5000) 12 else 20
  real <- tapply(study$rmse, study$method, mean)
  do.call(
    rbind,
    lapply(seq_len(pilots), function(seed) {
      rows <- withr::with_seed(1000 + seed, sample(nrow(task$x), task$pilot))
      x <- task$x[rows, ]
      y <- task$y[rows]
      plan <- plan_sample_size(x, y, task$study, seed = seed)
      forecast <- tidy(plan)
      reached <- real[[forecast$method]]
      lasso <- fit_penalized(x, y, seed = seed)
      own <- if (forecast$method == "lasso") lasso else fit_penalized(x, y, alpha = 0, seed = seed)
      line <- stats::lm(
        log(rmse) ~ log(n),
        plan$observed[plan$observed$method == forecast$method, ]
      )
      data.frame(
        forecast = forecast$rmse / reached - 1,
        covered = forecast$rmse_lower <= reached && reached <= forecast$rmse_upper,
        paper = paper_recipe(x, lasso, task$study, seed) / real[["lasso"]] - 1,
        pilot_cv = sqrt(glance(own)$cv_error) / reached - 1,
        power_law = exp(sum(stats::coef(line) * c(1, log(task$study)))) / reached - 1
      )
    })
  )
}

# The network paper's `sample` model: the pilot's correlations, lasso and held-out error as truth.
paper_recipe <- function(x, lasso, n, seed) {
  varies <- lasso$gene_sd > 0
  beta <- unname(coef(lasso)[-1] * lasso$gene_sd)[varies]
  model <- regression_model(cov_sample(x[, varies]), beta, sigma = sqrt(glance(lasso)$cv_error))
  mean(run_study(model, n, "lasso", 2, seed = seed)$rmse)
}

backtest_forecast <- function() {
  tasks <- forecast_tasks()
  do.call(
    rbind,
    unname(Map(
      function(task, name) {
        errors <- suppressMessages(backtest_task(task))
        cat(
          name,
          ": bias",
          round(vapply(errors[-2], stats::median, 0), 2),
          "covered",
          mean(errors$covered),
          "\n"
        )
        cbind(
          data = name,
          tuning = task$tuning,
          genes = ncol(task$x),
          pilot = task$pilot,
          study = task$study,
          errors
        )
      },
      tasks,
      names(tasks)
    ))
  )
}

# Runs one study of the size that is planned for a target R-squared.
try_plan <- function(target, model, pilot, seed) {
  plan <- plan_sample_size(pilot$x, pilot$y, target = c(r2 = target), assurance = 0.8, seed = seed)
  answer <- glance(plan)
  reached <- if (is.na(answer$n)) {
    NA
  } else {
    run_study(model, answer$n, answer$method, 1, test_rows = 5000, seed = seed)$r2 >= target
  }
  data.frame(verdict = answer$verdict, n = answer$n, reached = reached)
}

# Each pilot comes from its own random truth.
backtest_assurance <- function() {
  do.call(
    rbind,
    lapply(1:300, function(seed) {
      model <- withr::with_seed(seed, {
        genes <- sample(c(50, 150, 400), 1)
        covariance <- sample(
          list(
            cov_independent(genes),
            cov_ar1(genes, 0.7),
            cov_blocks(genes, 20),
            cov_graph(genes, "scale_free")
          ),
          1
        )[[1]]
        beta <- beta_pattern(
          genes,
          sample(c(3, 10, 30, genes), 1),
          pattern = sample(c("equal", "normal", "decaying"), 1),
          placement = "random",
          signs = "random"
        )
        regression_model(
          covariance,
          beta * (seed > 60),
          sigma = 1,
          snr = if (seed > 60) sample(c(0.5, 1, 2, 4, 8), 1)
        )
      })
      pilot <- simulate_data(model, 80, seed = seed)
      error <- glance(fit_penalized(pilot$x, pilot$y, alpha = 0:1, seed = seed))$cv_error
      targets <- c(
        above_pilot = min(max(1 - error / stats::var(pilot$y), 0) + 0.1, 0.99),
        below_best = if (seed > 60) 0.6 * model$signal_variance / (model$signal_variance + 1)
      )
      outcomes <- lapply(unname(targets), try_plan, model, pilot, seed)
      cbind(noise_only = seed <= 60, target = names(targets), do.call(rbind, outcomes))
    })
  )
}

parts <- list(forecast = backtest_forecast, assurance = backtest_assurance)
for (name in if (length(commandArgs(TRUE)) > 0) commandArgs(TRUE) else names(parts)) {
  saveRDS(
    parts[[name]](),
    file.path("inst", "extdata", paste0("backtest-", name, ".rds")),
    compress = "xz"
  )
}
