# The time and memory of public functions on large inputs, most of them at two sizes.
#
#   Rscript inst/bench/scale.R [pattern]
#
# Run it from the package's root, on a quiet machine. Results also go to inst/extdata/scale.csv.

library(omicsplan)
for (file in c("workloads", "data", "timing")) {
  source(file.path("inst", "bench", paste0(file, ".R")))
}
pattern <- c(commandArgs(TRUE), ".")[1]

# `data` is built only if the job is wanted.
record <- function(job, input, data, run) {
  if (grepl(pattern, paste0(job, ", ", input), perl = TRUE)) {
    row <- cbind(job, input, cost_afresh(run, data))
    store_rows(row, "scale")
    cat(sprintf("%s, %s: %.2f s, %.0f MB\n", job, input, row$seconds, row$peak_mb))
  }
}

commas <- function(count) format(count, big.mark = ",", scientific = FALSE)

for (cells in c(1e5, 1e6)) {
  input <- paste(commas(cells), "cells x 2,000 genes")
  model <- screen_model(2000, 10, (5:10) / 10, guide_rate = 0.05, counts = TRUE, mean_count = 0.04)
  delayedAssign("screen", simulate_data(model, cells, seed = 1))
  record("simulate_data(), counts", input, list(model, cells), function(data) {
    simulate_data(data[[1]], data[[2]], seed = 1)
  })
  record("normalize_counts()", input, screen, function(data) normalize_counts(data$y, genes = 1000))
  record("test_genes()", input, screen, function(data) test_genes(data$y, data$guides))
  for (iterations in c(1000, 11000)) {
    job <- paste0("fit_gsfa(), one chain of ", commas(iterations), " iterations")
    record(job, input, c(screen, iterations = iterations), function(data) {
      fit_gsfa(data$y, data$guides, 10, iterations = data$iterations, chains = 1, seed = 1)
    })
  }
}

# A tenth of the guides act, each as one of the model's does. Each has 100 cells, as do 50 controls.
genome_wide <- function(guides) {
  model <- screen_model(
    5000,
    10,
    (5:10) / 10,
    guide_rate = 1 / 60,
    counts = TRUE,
    mean_count = 0.04
  )
  screen <- simulate_data(model, 100 * guides, seed = 1)
  kind <- max.col(cbind(0.5, as.matrix(screen$guides)), "first")
  labels <- paste0("kind", kind, "_", stats::ave(kind, kind, FUN = seq_along) %/% 100)
  list(y = screen$y, guides = labels, control = paste0("kind1_", 1:50))
}
for (guides in c(500, 5000)) {
  input <- paste(commas(guides), "guides,", commas(100 * guides), "cells x 5,000 genes")
  record("fit_gsfa(), 16 chains", input, genome_wide(guides), function(data) {
    fit <- fit_gsfa(data$y, data$guides, 10, control = data$control, chains = 16, seed = 1)
    calls <- tapply(colSums(fit$lfsr < 0.05), sub("_.*", "", colnames(fit$lfsr)), mean)
    cat("Calls for each guide:", signif(calls, 2), "\n")
  })
}

for (genes in c(2000, 20000)) {
  input <- paste("1,000 x", commas(genes))
  delayedAssign("pilot", module_regression(1000, genes, 20, 0.3))
  record("fit_penalized(), matrix", input, pilot, function(data) fit_penalized(data$x, data$y))
  record("fit_penalized(), data frame", input, data.frame(y = pilot$y, pilot$x), function(data) {
    fit_penalized(data, "y")
  })
  record("simulate_data(), network", input, genes, function(data) {
    simulate_data(regression_model(cov_graph(data, "scale_free"), beta_pattern(data, 10)), 1000)
  })
  record(
    "plan_sample_size()",
    paste("100 x", commas(genes)),
    module_regression(100, genes, 5, 0.3),
    function(data) plan_sample_size(data$x, data$y, target = c(r2 = 0.5))
  )
}

sparse_regression <- function(size) {
  set.seed(1)
  x <- Matrix::rsparsematrix(size, size, 0.02)
  signal <- as.vector(x[, 1:100] %*% stats::rnorm(100))
  list(x = x, y = signal + stats::rnorm(size, sd = stats::sd(signal)))
}
delayedAssign("sparse", sparse_regression(20000))
record("fit_penalized(), sparse", "20,000 x 20,000 at 2%, 96 MB", sparse, function(data) {
  fit_penalized(data$x, data$y)
})
record("glmnet(), one fold of it", "20,000 x 20,000 at 2%, 96 MB", sparse, function(data) {
  glmnet::glmnet(data$x[-(1:2000), ], data$y[-(1:2000)], lambda.min.ratio = 0.01)
})

for (replicates in c(2500, 25000)) {
  input <- paste("a study of", commas(4 * replicates), "fits")
  delayedAssign(
    "study",
    run_study(regression_model(cov_ar1(5), beta_pattern(5, 2)), c(20, 40), replicates = replicates)
  )
  record("summary(), compare_methods()", input, study, function(data) {
    list(summary(data), compare_methods(data), tidy(data))
  })
  record("autoplot()", input, study, function(data) ggplot2::ggplot_build(autoplot(data)))
}

# Strongly correlated genes are the hard case, as reweighting makes their network dense.
for (genes in c(4000, 12625)) {
  input <- paste("128 x", commas(genes), "leukaemia genes")
  record("fit_network(), rho 0.5", input, leukaemia(genes), function(data) fit_network(data$x, 0.5))
  record("fit_network(), scale-free", input, leukaemia(genes), function(data) {
    fit_network(data$x, 0.5, "scale_free")
  })
}
