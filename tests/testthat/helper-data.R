# Synthetic genes in five modules, and a trait that depends on the first few.
toy_regression <- function(n = 60, p = 30, nonzero = min(p, 5), correlation = 0.3, seed = 1) {
  withr::with_seed(seed, {
    modules <- matrix(rnorm(n * 5), n)[, sample(5, p, replace = TRUE), drop = FALSE]
    x <- sqrt(1 - correlation) * matrix(rnorm(n * p), n) + sqrt(correlation) * modules
    dimnames(x) <- list(paste0("s", seq_len(n)), paste0("g", seq_len(p)))
    y <- drop(x[, seq_len(nonzero), drop = FALSE] %*% rep(sqrt(2.5 / nonzero), nonzero)) + rnorm(n)
    list(x = x, y = unname(y), folds = sample(rep_len(1:5, n)))
  })
}

toy_model <- function(genes = 40, ...) {
  regression_model(cov_ar1(genes, 0.5), beta_pattern(genes, 5), snr = 3, ...)
}

toy_screen <- function(cells = 200, ..., seed = 1) {
  simulate_data(
    screen_model(genes = 60, factors = 3, effect = c(1.5, 1), density = 0.3, ...),
    cells,
    seed = seed
  )
}

# Public data that the package does not ship. OMICSPLAN_DATA names the folder that has them.
real_data <- function(file) {
  path <- file.path(Sys.getenv("OMICSPLAN_DATA"), file)
  testthat::skip_if_not(file.exists(path), paste(file, "is not in OMICSPLAN_DATA"))
  if (grepl("rds$", file)) {
    return(readRDS(path))
  }
  holder <- new.env()
  get(load(path, holder), holder)
}

leukaemia_genes <- function(count) {
  testthat::skip_if_not_installed("ALL")
  holder <- new.env()
  utils::data("ALL", package = "ALL", envir = holder)
  x <- t(Biobase::exprs(holder$ALL))
  x[, order(-apply(x, 2, var))[seq_len(count)]]
}

expect_refusal <- function(code, pattern) {
  failure <- testthat::expect_error(suppressMessages(code), class = "omicsplan_error")
  testthat::expect_match(gsub("\\s+", " ", cli::ansi_strip(conditionMessage(failure))), pattern)
}

expect_near <- function(actual, expected, within) {
  testthat::expect_identical(length(actual), length(expected))
  testthat::expect_lt(max(abs(actual - expected)), within)
}

# The value of `code`, which must send exactly one message, matching `pattern`.
with_message <- function(code, pattern) {
  result <- testthat::evaluate_promise(code)
  testthat::expect_length(result$messages, 1)
  testthat::expect_match(gsub("\\s+", " ", result$messages), pattern)
  result$result
}

# The study whose first two replicates are in fixtures/checkpoint-1.
stored_study <- function(folder, replicates) {
  models <- list(
    chain = toy_model(12),
    hub = regression_model(cov_graph(12, "hub", seed = 1), beta_pattern(12, 2))
  )
  guess <- function(x, y) c(mean(y), numeric(ncol(x)))
  run_study(models, 20, list("lasso", guess = guess), replicates, folder, seed = 1)
}

# A trait of each family, from the same genes.
toy_traits <- function(data) {
  withr::with_seed(1, {
    n <- length(data$y)
    list(
      gaussian = data$y,
      binomial = data$y > 0,
      multinomial = cut(data$y, c(-Inf, -1, 1, Inf), c("low", "mid", "high")),
      cox = survival::Surv(rexp(n, exp(data$y / 2)), runif(n) < 0.7),
      poisson = rpois(n, exp(data$y / 3))
    )
  })
}

text_of <- function(plan) paste(utils::capture.output(print(plan)), collapse = " ")
