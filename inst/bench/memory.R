# Each function's estimate of its memory, beside the most that it adds to a fresh process.
#
#   Rscript inst/bench/memory.R [pattern]
#
# Run it from the package's root, on Linux. Results also go to inst/extdata/memory.csv.

library(omicsplan)
for (file in c("workloads", "timing")) {
  source(file.path("inst", "bench", paste0(file, ".R")))
}
options(omicsplan.threads = 2)

# `arguments` makes those of the function named `run` from one of `sizes`, whose numbers fill the
# blanks of `input`.
job <- function(run, case, input, sizes, arguments) {
  list(
    name = paste0(run, "()", if (nzchar(case)) ", ", case),
    run = run,
    input = input,
    sizes = sizes,
    arguments = arguments
  )
}

table <- "%s samples x %s genes"
cells <- "%s cells x %s genes"
guided <- "%s cells x %s genes, %s guides"
wide <- list(c(500, 20000), c(1000, 40000))
tall <- list(c(20000, 500), c(30000, 1000))

regression <- function(..., two_class = FALSE, nonzero = 20) {
  function(n, p) {
    data <- module_regression(n, p, nonzero, 0.3)
    list(data$x, if (two_class) data$y > 0 else data$y, ...)
  }
}

# Groups of five genes, which noise joins into one network.
groups <- function(n, p) {
  x <- matrix(rnorm(n * p / 5), n)[, rep(seq_len(p / 5), each = 5)] + 0.7 * rnorm(n * p)
  list(x, x[, 1] + rnorm(n, sd = 0.5))
}

screen_of <- function(p, guides = 6, counts = FALSE) {
  effects <- matrix(rnorm(guides * 10, sd = 0.3), guides)
  screen_model(p, 10, effects, guide_rate = 0.05, counts = counts, mean_count = 0.3)
}

screen <- function(..., counts = FALSE) {
  function(n, p, guides = 6) {
    drawn <- simulate_data(screen_of(p, guides, counts), n)
    list(drawn$y, drawn$guides, ...)
  }
}

simulation <- function(covariance, ...) {
  function(n, p) list(regression_model(covariance(p), beta_pattern(p, 10), snr = 2), n, ...)
}

# fmt: skip
jobs <- list(
  job("fit_network", "", table, list(c(100, 3000), c(100, 6000)), \(n, p) groups(n, p)[1]),
  job("fit_network", "tall", table, tall, \(n, p) groups(n, p)[1]),
  job("pilot_models", "", table, list(c(100, 3000), c(100, 5000)), groups),
  job("fit_penalized", "lasso", table, wide, regression()),
  job("fit_penalized", "tall", table, tall, regression()),
  job("fit_penalized", "square", table, list(c(2000, 4000), c(4000, 8000)), regression()),
  job("fit_penalized", "many true genes", table, wide, regression(nonzero = 100)),
  job("fit_penalized", "two classes", table, wide, regression(two_class = TRUE)),
  job("fit_penalized", "components", table, wide, regression(variant = "components")),
  job("fit_penalized", "ridge", table, wide, regression(alpha = 0)),
  job("fit_penalized", "two-class ridge", table, list(c(200, 8000), c(400, 10000)),
      regression(alpha = 0, two_class = TRUE)),
  job("fit_pcr", "per fold", table, list(c(400, 20000), c(800, 25000)), regression()),
  job("fit_pcr", "once", table, wide, regression(pca = "once")),
  job("fit_pcr", "tall", table, list(c(10000, 400), c(20000, 600)), regression()),
  job("fit_gsfa", "dense", cells, list(c(2000, 10000), c(4000, 12000)),
      screen(10, iterations = 20)),
  job("fit_gsfa", "counts", cells, list(c(20000, 1500), c(20000, 3000)),
      screen(10, iterations = 20, counts = TRUE)),
  job("fit_gsfa", "many guides", guided, list(c(1000, 4000, 100), c(1000, 6000, 300)),
      screen(10, iterations = 20)),
  job("fit_gsfa", "draws", cells, list(c(500, 4000), c(500, 12000)),
      screen(10, iterations = 100, chains = 4, draws = TRUE)),
  job("choose_factors", "", cells, list(c(2000, 10000), c(10000, 3000)), \(n, p) screen()(n, p)[1]),
  job("test_genes", "", guided, list(c(1000, 5000, 100), c(1000, 8000, 300)), screen()),
  job("cov_matrix", "", "%s genes", list(3000, 5000), \(p) list(diag(p) + 0.5)),
  job("cov_sample", "", table, list(wide[[1]], tall[[2]]), \(n, p) regression()(n, p)[1]),
  job("cov_graph", "", "%s genes", list(12000, 24000), list),
  job("as.matrix", "network", "%s genes", list(2500, 4000), \(p) list(cov_graph(p))),
  job("as.matrix", "sample", "%s genes", list(2500, 4000),
      \(p) list(cov_sample(groups(500, p)[[1]]))),
  job("as.matrix", "residuals", cells, list(c(10000, 2000), c(20000, 3000)),
      \(n, p) list(normalize_counts(screen(counts = TRUE)(n, p)[[1]], genes = p))),
  job("resampling_model", "", table, wide, regression()),
  job("simulate_data", "AR(1)", table, wide, simulation(cov_ar1)),
  job("simulate_data", "network", table, list(c(500, 12000), c(500, 20000)), simulation(cov_graph)),
  job("simulate_data", "screen", cells, list(c(10000, 1000), c(20000, 2000)),
      \(n, p) list(screen_of(p), n)),
  job("simulate_data", "counts", cells, list(c(20000, 1000), c(40000, 2000)),
      \(n, p) list(screen_of(p, counts = TRUE), n)),
  job("run_study", "regression", table, list(c(500, 10000), c(800, 25000)),
      simulation(cov_ar1, replicates = 4)),
  job("run_study", "own method", table, list(c(500, 5000), c(1000, 15000)),
      simulation(cov_ar1, list(mean = \(x, y) \(newx) rep(mean(y), nrow(newx))), replicates = 4)),
  job("run_study", "screen", cells, list(c(1500, 4000), c(6000, 2000)),
      \(n, p) list(screen_of(p), n, list(gsfa = study_method("gsfa", iterations = 20)), 2))
)

# A refusal carries the estimate.
estimate_mb <- function(run, arguments) {
  withr::local_options(omicsplan.memory = 1e-9)
  tryCatch(suppressMessages(do.call(run, arguments)), omicsplan_memory_error = function(refusal) {
    refusal$bytes / 1e6
  })
}

# The estimates leave out the packages that a first call loads.
peak_mb <- function(run, arguments) {
  measure <- function(cost, run, arguments) {
    library(omicsplan)
    options(omicsplan.threads = 2)
    lapply(c("cli", "Matrix", "ps", "tibble", "withr"), loadNamespace)
    set.seed(1)
    cost(suppressMessages(do.call(run, arguments)))$peak_mb * 2^20 / 1e6
  }
  callr::r(measure, list(cost, run, arguments))
}

pattern <- c(commandArgs(TRUE), ".")[1]
for (job in Filter(function(job) grepl(pattern, job$name), jobs)) {
  for (size in job$sizes) {
    set.seed(1)
    arguments <- suppressMessages(do.call(job$arguments, as.list(size)))
    row <- data.frame(
      job = job$name,
      input = do.call(sprintf, c(job$input, lapply(size, format, big.mark = ","))),
      estimate_mb = estimate_mb(job$run, arguments),
      peak_mb = peak_mb(job$run, arguments)
    )
    store_rows(row, "memory")
    ratio <- row$peak_mb / row$estimate_mb
    cat(
      do.call(sprintf, c("%s, %s: estimate %.0f MB, peak %.0f MB", row)),
      sprintf("(%.2f)%s\n", ratio, if (abs(ratio - 1) > 0.25) " MISSED" else "")
    )
  }
}
