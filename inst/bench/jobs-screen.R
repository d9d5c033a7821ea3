# Benchmark jobs for GSFA and the screen study. The GSFA package fails on one guide, so it gets two.

peer_gsfa <- function(data, iterations, ...) {
  utils::capture.output(
    fit <- GSFA::fit_gsfa_multivar(
      data$y,
      data$guides,
      data$factors,
      init.method = "svd",
      niter = iterations,
      verbose = FALSE,
      return_samples = FALSE,
      ...
    )
  )
  fit
}

# The share of the genes that the first guide affects, among as many of least LFSR.
top_hits <- function(data, lfsr) {
  affected <- data$w[, 1] != 0
  mean(affected[order(lfsr)[seq_len(sum(affected))]])
}

gsfa_job <- function(input, data, iterations, peer_iterations) {
  list(
    job = "GSFA",
    input = paste0(input, ", ", format(iterations, big.mark = ","), " iterations"),
    data = data,
    ours = function(data, threads) {
      fit_gsfa(
        data$y,
        data$guides,
        data$factors,
        "mixture",
        iterations = iterations,
        chains = 1,
        seed = 1,
        threads = threads,
        direct = FALSE
      )
    },
    peers = list(GSFA = function(data) peer_gsfa(data, peer_iterations)),
    accuracy = function(data, ours, peer) {
      if (peer_iterations < iterations) {
        return(paste("the peer's time is scaled from", peer_iterations, "iterations"))
      }
      sprintf(
        "top genes %.2f right; the peer's %.2f",
        top_hits(data, ours$lfsr[, 1]),
        top_hits(data, peer$lfsr[, 1])
      )
    },
    share = (peer_iterations - 2) / (iterations - 2),
    start_up = if (peer_iterations < iterations) function(data) peer_gsfa(data, 2)
  )
}

screen_jobs <- function() {
  small <- function() c(factor_screen(effect = c(0.6, 0)), factors = 10)
  three <- function() c(factor_screen(500, 400, effect = c(0.6, 0.4, 0)), factors = 10)
  large <- function() {
    c(factor_screen(4000, 6000, effect = (1:6) / 10, guide_rate = 0.05), factors = 10)
  }
  real <- function() {
    screen <- papalexi()
    if (!is.null(screen)) {
      list(
        y = as.matrix(normalize_counts(screen$counts, screen$covariates, genes = screen$detected)),
        guides = stats::model.matrix(~ 0 + screen$target),
        factors = 20
      )
    }
  }
  study <- list(
    job = "Screen study",
    input = "20 data sets",
    data = small,
    ours = function(data, threads) study_screen(0.6, 0.2, 20, seed = 1, threads = threads),
    peers = list(GSFA = function(data) {
      peer_gsfa(data, 500, prior_type = "spike_slab", used_niter = 200)
    }),
    accuracy = function(data, ours, peer) "the peer's time is scaled from one fit of 40",
    share = 1 / 40
  )
  list(
    gsfa_job("400 x 500", small, 500, 500),
    gsfa_job("500 x 400, 3 guides", three, 1000, 200),
    gsfa_job("4,000 x 6,000", large, 1000, 20),
    gsfa_job("Papalexi screen", real, 3000, 30),
    study
  )
}
