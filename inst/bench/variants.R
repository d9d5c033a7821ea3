# Where the relaxed, adaptive and component lasso beat the plain one, and where they lose.
#
#   Rscript inst/bench/variants.R
#
# Run it from the package's root. It writes inst/extdata/lasso-variants.csv.

library(omicsplan)
source("inst/bench/data.R")

methods <- c("lasso", "relaxed_lasso", "adaptive_lasso", "component_lasso")

# Each variant's paired difference in test MSE, as a share of the lasso's.
against_lasso <- function(models, n, data) {
  study <- run_study(models, n, methods, replicates = 100, seed = 1)
  lasso <- summary(study[study$method == "lasso", ], "mse")
  table <- merge(
    compare_methods(study, "mse", "lasso"),
    lasso[c("model", "n", "mean")],
    sort = FALSE
  )
  data.frame(
    data = data,
    table[c("model", "n", "method")],
    signif(table[c("difference", "lower", "upper")] / table$mean, 3)
  )
}

simulated <- factorial_models(
  function(network, effects, snr) {
    covariance <- if (network == "blocks") {
      cov_blocks(500, 50, 0.5)
    } else {
      cov_graph(500, network, strength = 0.97, seed = 1)
    }
    beta <- beta_pattern(500, effects, placement = "random", signs = "positive", seed = 1)
    regression_model(covariance, beta, snr = snr)
  },
  network = c("random", "scale_free", "small_world", "blocks"),
  effects = c(5, 100),
  snr = c(1, 5)
)

blood <- leukaemia()
screen <- papalexi()
pilots <- list(
  "Arabidopsis temperature" = arabidopsis(),
  Riboflavin = riboflavin(),
  "Leukaemia gene 10" = if (!is.null(blood)) gene_as_trait(blood$x, 10),
  "Papalexi PSMB9" = if (!is.null(screen)) screen_gene(screen, "PSMB9")
)
real <- lapply(Filter(Negate(is.null), pilots), function(pilot) resampling_model(pilot$x, pilot$y))

table <- rbind(
  against_lasso(simulated, c(50, 150), "synthetic"),
  against_lasso(real, c(30, 60), "real")
)
utils::write.csv(table, file.path("inst", "extdata", "lasso-variants.csv"), row.names = FALSE)
