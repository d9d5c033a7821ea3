#' The network study
#'
#' Repeats the simulation study of Okinaga et al. (2021). It asks how well the lasso and principal
#' component regression predict a trait as the number of samples grows. The genes are correlated in
#' each of three ways, which [pilot_models()] learns from a pilot data set. See
#' `vignette("network-study")`.
#'
#' @inheritParams pilot_models
#' @inheritParams run_study
#' @param x,y The pilot's expression and trait, in any of the forms in [omicsplan_inputs]. Without
#'   them, the synthetic [example_pilot()].
#' @param ... Further arguments of [run_study()], such as `metrics`.
#' @return A study, as from [run_study()].
#' @examples
#' study <- study_network(n = c(50, 100, 200), replicates = 10, seed = 1)
#' autoplot(study)
#' @export
study_network <- function(
  x = NULL,
  y = NULL,
  rho = NULL,
  n = c(50, 100, 200, 300, 500, 1000),
  replicates = 100,
  methods = c("lasso", "pcr"),
  reweight = 5,
  checkpoint = NULL,
  assay = NULL,
  seed = NULL,
  threads = NULL,
  ...,
  subject = NULL,
  transform = "auto"
) {
  if (is.null(x) != is.null(y)) {
    refuse("Give both {.arg x} and {.arg y}, or neither.")
  }
  if (is.null(x)) {
    inform("Using the synthetic {.fn example_pilot}.")
    pilot <- example_pilot()
    x <- pilot$x
    y <- pilot$y
  }
  # Learning a large network takes minutes, so what can be checked is checked first.
  check_counts(n, lower = 3)
  check_count(replicates)
  read_methods(methods, screen = FALSE)
  seed <- claim_seed(checkpoint, seed)
  models <- pilot_models(
    x,
    y,
    rho,
    reweight,
    assay = assay,
    seed = seed,
    threads = threads,
    subject = subject,
    transform = transform
  )
  run_study(models, n, methods, replicates, checkpoint, seed = seed, threads = threads, ...)
}

#' The sparsity study
#'
#' Compares ridge regression, the lasso and a cross-validated elastic net when few genes affect the
#' trait (a sparse signal) and when many do (a dense one). Both signals have the same
#' signal-to-noise ratio. The effects are equal in size, alternate in sign and are spread evenly
#' over the genes, and the noise has a variance of 1. Methods are scored both on prediction (`mse`)
#' and on finding the true genes (`recovery`). See `vignette("sparsity-study")`.
#'
#' If you give several values of `nonzero`, `snr`, `correlation` or `network`, every combination is
#' run, and those settings become columns of the results.
#'
#' @inheritParams run_study
#' @param genes The number of genes.
#' @param nonzero The numbers of genes that have an effect. Their names become the models' names.
#' @param snr One or more signal-to-noise ratios; see [regression_model()].
#' @param correlation One or more correlations between neighbouring genes, as in [cov_ar1()]. With a
#'   `network`, this is its `strength` in [cov_graph()] instead.
#' @param network `"none"`, or one or more of the types of network in [cov_graph()].
#' @param ... Further arguments of [run_study()], such as `metrics`.
#' @return A study, as from [run_study()].
#' @examples
#' study <- study_sparsity(replicates = 3, seed = 1)
#' summary(study, c("mse", "recovery"))
#' @export
study_sparsity <- function(
  replicates = 50,
  n = 120,
  genes = 1000,
  nonzero = c(sparse = 10, dense = 400),
  snr = 2.5,
  correlation = NULL,
  network = "none",
  methods = c("ridge", "lasso", "elastic_net"),
  test_rows = 200,
  checkpoint = NULL,
  seed = NULL,
  threads = NULL,
  ...
) {
  seed <- claim_seed(checkpoint, seed)
  labels <- ifelse(rlang::names2(nonzero) == "", paste(nonzero, "effects"), names(nonzero) %||% "")
  build <- function(nonzero, snr, correlation, network) {
    covariance <- if (network != "none") {
      cov_graph(genes, network, strength = correlation, seed = seed)
    } else if (correlation == 0) {
      cov_independent(genes)
    } else {
      cov_ar1(genes, correlation)
    }
    regression_model(covariance, beta_pattern(genes, nonzero), sigma = 1, snr = snr)
  }
  levels <- list(
    nonzero = check_counts(nonzero),
    snr = check_numbers(snr, 0),
    correlation = check_numbers(correlation %||% if (identical(network, "none")) 0 else 0.9),
    network = network
  )
  models <- factorial_models(build, !!!levels)
  varied <- setdiff(names(levels)[lengths(levels) > 1], "nonzero")
  names(models) <- vapply(
    models,
    function(model) {
      toString(c(labels[match(model$design$nonzero, nonzero)], paste(varied, model$design[varied])))
    },
    ""
  )
  run_study(
    models,
    n,
    methods,
    replicates,
    checkpoint,
    test_rows = test_rows,
    seed = seed,
    threads = threads,
    ...
  )
}

#' The screen study
#'
#' Repeats the simulation study of Zhou (2021). It compares guided sparse factor analysis (GSFA),
#' the same analysis without the guides, and Welch's t-test of each gene. Each synthetic CRISPR
#' screen has 500 genes and 10 factors (sets of genes that move together), and one guide shifts one
#' factor. Each GSFA fit runs 500 iterations and keeps the last 200. See `vignette("screen-study")`.
#'
#' @inheritParams run_study
#' @param effect One or more sizes of the guide's effect on its factor.
#' @param density One or more values for the share of the genes that belong to each factor.
#' @param start How the fit is started; see [fit_gsfa()]. The published study used `"svd"`.
#' @param prior The prior distribution of the genes' loadings; see [fit_gsfa()].
#' @param direct Whether a guide may also act on single genes in the guided fits; see [fit_gsfa()].
#'   In the published study it could not.
#' @param methods Any of `"gsfa"`, `"gsfa_unguided"` and `"welch"`, or a list as in [run_study()].
#' @param ... Further arguments of [run_study()], such as `metrics`.
#' @return A study, as from [run_study()], with `effect` and `density` as columns.
#' @references Zhou (2021). Evaluation of GSFA on simulated data: single marker, multiple factors.
#' @examples
#' study <- study_screen(effect = 0.6, density = 0.2, replicates = 2, seed = 1)
#' summary(study, "sensitivity")
#' autoplot(study, "roc")
#' @export
study_screen <- function(
  effect = (1:6) / 10,
  density = c(0.1, 0.2, 0.5, 0.8),
  replicates = 500,
  start = "rotated",
  prior = "spike_slab",
  n = 400,
  methods = c("gsfa", "gsfa_unguided", "welch"),
  checkpoint = NULL,
  seed = NULL,
  threads = NULL,
  ...,
  direct = FALSE
) {
  models <- factorial_models(
    screen_model,
    effect = check_numbers(effect),
    density = check_numbers(density, 0, 1)
  )
  methods <- lapply(
    if (is.character(methods) || rlang::is_bare_list(methods)) methods else list(custom = methods),
    function(method) {
      if (rlang::is_string(method, c("gsfa", "gsfa_unguided"))) {
        study_method(method, start = start, prior = prior, direct = direct)
      } else {
        method
      }
    }
  )
  run_study(models, n, methods, replicates, checkpoint, seed = seed, threads = threads, ...)
}
