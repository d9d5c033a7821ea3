# Benchmark jobs for gene networks and the network study.

network_inputs <- list(
  "1,000 leukaemia genes" = function() leukaemia(1000),
  "2,000 leukaemia genes" = function() leukaemia(2000),
  "4,000 leukaemia genes" = function() leukaemia(4000),
  "field pilot, 1,000 genes" = function() field_pilot(1000),
  "field pilot, 2,000 genes" = function() field_pilot(2000),
  "field pilot, 4,000 genes" = function() field_pilot(4000),
  Arabidopsis = function() arabidopsis(),
  "riboflavin, 57 x 1,200, rho 0.7" = function() {
    x <- riboflavin()$x[1:57, ]
    if (!is.null(x)) list(x = x[, order(-apply(x, 2, stats::var))[1:1200]])
  }
)

# The correlations come from BLAS, as stats::cor() would be most of a fast peer's time.
correlations <- function(x) crossprod(scale(x)) / (nrow(x) - 1)

glasso_loop <- function(x, rho, reweight) {
  correlation <- correlations(x)
  weights <- rep(1, ncol(x))
  for (step in 0:reweight) {
    penalty <- rho * outer(weights, weights, "+") / 2
    diag(penalty) <- 0
    omega <- glassoFast::glassoFast(correlation, penalty)$wi
    weights <- 1 / (colSums(abs(omega)) - diag(omega) + 1)
  }
  omega
}

network_accuracy <- function(data, ours, peer) {
  sprintf(
    "optimal to %.1g; entries within %.1g of the peer's",
    glance(ours)$optimality,
    max(abs(as.matrix(precision(ours)) - peer))
  )
}

network_job <- function(input, job, reweight, with_huge = reweight == 0, rho = 0.5) {
  peers <- list(
    glassoFast = function(data) glasso_loop(data$x, rho, reweight),
    huge = function(data) huge::huge(correlations(data$x), rho, method = "glasso", verbose = FALSE)
  )
  list(
    job = job,
    input = input,
    data = network_inputs[[input]],
    ours = function(data, threads) {
      penalty <- if (reweight > 0) "scale_free" else "lasso"
      fit_network(data$x, rho, penalty, threads = threads)
    },
    peers = if (with_huge) peers else peers["glassoFast"],
    accuracy = network_accuracy
  )
}

# The whole default, with its choice of penalty and its stabilities, beside one fit at that penalty.
default_network_job <- function(input) {
  list(
    job = "Default network, beside one fit",
    input = input,
    data = function() {
      data <- network_inputs[[input]]()
      if (!is.null(data)) c(data, rho = fit_network(data$x, seed = 1, stability = FALSE)$rho)
    },
    ours = function(data, threads) fit_network(data$x, seed = 1, threads = threads),
    peers = list(glassoFast = function(data) glasso_loop(data$x, data$rho, 0)),
    accuracy = network_accuracy
  )
}

simrnet_truth <- function(data, rho) {
  set.seed(1)
  simrnet::genpar(data$x, as.double(data$y), rho, maxit.weight = 5, msg = FALSE)
}

# Both sides simulate from simrnet's truth, so that their errors can be compared.
network_study_job <- function(input, replicates, peer_replicates) {
  sizes <- c(50, 100, 200, 300, 500, 1000)
  list(
    job = "Network study",
    input = paste0(input, ", ", replicates, " replicates"),
    data = function() {
      pilot <- network_inputs[[input]]()
      if (!is.null(pilot)) {
        truth <- simrnet_truth(pilot, 0.5)
        truth$true_beta <- as.vector(stats::coef(truth$res, s = "lambda.min"))[-1]
        truth
      }
    },
    ours = function(data, threads) {
      models <- lapply(data$A, function(root) {
        regression_model(
          cov_matrix(unname(as.matrix(Matrix::crossprod(root)))),
          data$true_beta,
          data$sd.error
        )
      })
      names(models) <- paste0("Sigma", 1:3)
      run_study(models, sizes, c("lasso", "pcr"), replicates, seed = 1, threads = threads)
    },
    peers = list(simrnet = function(data) {
      simrnet::simrnet(data, sizes, times.sim = peer_replicates, msg = FALSE)
    }),
    accuracy = function(data, ours, peer) {
      rows <- expand.grid(
        replicate = seq_len(peer_replicates),
        n = sizes,
        method = c("lasso", "pcr"),
        model = paste0("Sigma", 1:3)
      )
      rows$rmse <- unlist(peer$RMSE)
      largest_gap(ours, rows, "rmse", c("model", "n", "method"))
    },
    share = peer_replicates / replicates
  )
}

network_jobs <- function() {
  inputs <- names(network_inputs)
  pilot <- list(
    job = "Pilot models",
    input = inputs[4],
    data = network_inputs[[4]],
    ours = function(data, threads) {
      pilot_models(data$x, data$y, (3:7) / 10, seed = 1, threads = threads)
    },
    peers = list(simrnet = function(data) simrnet_truth(data, (3:7) / 10)),
    accuracy = function(data, ours, peer) {
      sprintf("optimal to %.1g", max(attr(ours, "networks")$optimality))
    }
  )
  c(
    # On 2,000 leukaemia genes huge is already several times as slow as glassoFast.
    unname(Map(network_job, inputs[c(2, 3, 6)], "Graphical lasso", 0, c(TRUE, FALSE, TRUE))),
    lapply(inputs[c(1, 5)], network_job, "Scale-free", 5),
    list(network_job(inputs[8], "Graphical lasso", 0, FALSE, 0.7), default_network_job(inputs[2])),
    list(pilot, network_study_job(inputs[7], 100, 5), network_study_job(inputs[4], 10, 1))
  )
}
