# Fits the screen study's data sets with omicsplan and with the GSFA package, both from the SVD
# start, and writes inst/extdata/screen-peer.csv.
#
#   Rscript inst/bench/screen-peer.R
#
# Run it from the package's root, with the GSFA package installed.

library(omicsplan)
stopifnot("The GSFA package is not installed." = requireNamespace("GSFA", quietly = TRUE))
internal <- asNamespace("omicsplan")

inputs <- list(
  raw = identity,
  centred = function(y) sweep(y, 2, colMeans(y)),
  standardised = function(y) scale(y) * sqrt(nrow(y) / (nrow(y) - 1))
)

# fit_gsfa() always standardises the genes, so this calls the sampler beneath it.
ours <- function(start = "svd", ...) {
  settings <- study_method("gsfa", factors = 10, start = start, direct = FALSE, ...)
  function(y, guides, seed) {
    job <- internal$new_job(1)
    screen <- internal$read_screen(y, guides, threads = 1)
    problem <- internal$gsfa_problem(screen, seed, settings, job)
    problem$standardise <- FALSE
    fit <- internal$new_gsfa(internal$cpp_fit_gsfa(list(problem), job)[[1]], screen, problem, job)
    list(factors = fit$factors, lfsr = fit$lfsr[, 1])
  }
}

# fit_gsfa_multivar() fails on one guide as it names its results, so this too calls the sampler.
peer <- function(y, guides, seed) {
  set.seed(seed)
  utils::capture.output(
    fit <- asNamespace("GSFA")$gsfa_gibbs_cpp(
      y,
      cbind(as.matrix(guides), 1),
      K = 10,
      neg_ctrl_index = -1,
      prior_type = "spike_slab",
      initialize = "svd",
      niter = 500,
      ave_niter = 200,
      lfsr_niter = 200,
      verbose = FALSE,
      return_samples = FALSE
    )
  )
  list(factors = fit$posterior_means$Z_pm, lfsr = fit$lfsr[, 1])
}

fitters <- list(
  GSFA = peer,
  omicsplan = ours(),
  prior_2021 = ours(priors = list(guide_density = c(2, 8))),
  mixture = ours(prior = "mixture"),
  random_start = ours("random")
)

runs <- function(fitter, input, density, replicates, effect = 0.6) {
  expand.grid(
    replicate = seq_len(replicates),
    effect = effect,
    density = density,
    input = input,
    fitter = fitter,
    stringsAsFactors = FALSE
  )
}

# The GSFA package takes about a hundred times as long, so it gets only the first data sets.
design <- rbind(
  runs("omicsplan", "raw", 0.1, 100, effect = (1:6) / 10),
  runs("omicsplan", c("centred", "standardised"), 0.1, 100),
  runs("omicsplan", c("raw", "standardised"), c(0.2, 0.5, 0.8), 4),
  runs(c("prior_2021", "mixture", "random_start"), "raw", c(0.5, 0.8), 4),
  runs("GSFA", c("raw", "standardised"), 0.1, 12),
  runs("GSFA", "raw", c(0.2, 0.5, 0.8), 4)
)

score <- function(replicate, effect, density, input, fitter) {
  model <- screen_model(effect = effect, density = density)
  data <- simulate_data(model, 400, seed = replicate, threads = 1)
  fit <- fitters[[fitter]](inputs[[input]](data$y), data$guides, replicate)
  c(signif(internal$factor_metrics(fit$factors, data), 3), calls = sum(fit$lfsr + 1e-12 < 0.05))
}

utils::write.csv(
  cbind(design, do.call(rbind, do.call(Map, c(score, design)))),
  file.path("inst", "extdata", "screen-peer.csv"),
  quote = FALSE,
  row.names = FALSE
)
