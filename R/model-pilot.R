#' Three simulation models learnt from a pilot
#'
#' Builds the three models of Okinaga et al. (2021) from your pilot data. All three take their true
#' effects from a cross-validated lasso of the pilot's standardised genes, and their noise from that
#' lasso's cross-validated error. They differ in how the genes are correlated:
#' * `sample` uses the pilot's own correlations.
#' * `random` uses a network that is estimated by the graphical lasso.
#' * `scale_free` uses that network after it is reweighted to favour hubs.
#'
#' The last two are scaled to have the same signal-to-noise ratio as the first. Genes that never
#' vary are left out.
#'
#' Use these models to compare methods and network structures. Do not use them to choose a sample
#' size: the lasso shrinks the effects, which makes the models too pessimistic. Use
#' [plan_sample_size()] for that.
#'
#' @inheritParams fit_penalized
#' @inheritParams fit_network
#' @param rho One or more positive penalties for the network, or `NULL` for a range that suits the
#'   data. As in the paper, the one with the lowest extended Bayesian information criterion (BIC) is
#'   used.
#' @param object The result of `pilot_models()`.
#' @param what `"spectrum"` shows the largest eigenvalues of each covariance. `"coefficients"` shows
#'   a histogram of the nonzero effects. `"eigenvector"` shows the effects against the leading
#'   eigenvector of the `random` model.
#' @param ... Must be empty.
#' @return A list of three [regression_model()]s, named `sample`, `random` and `scale_free`.
#'   `tidy()` gives the data behind each plot of `autoplot()`.
#' @references Okinaga, Kyogoku, Kondo, Nagano and Hirose (2021). Relationship between gene
#'   regulation network structure and prediction accuracy in high dimensional regression.
#'   *Scientific Reports*.
#' @examples
#' pilot <- example_pilot()
#' models <- pilot_models(pilot$x, pilot$y, seed = 1)
#' models
#' autoplot(models)
#' @export
pilot_models <- function(
  x,
  y,
  rho = NULL,
  reweight = 5,
  folds = 10,
  assay = NULL,
  seed = NULL,
  threads = NULL,
  subject = NULL,
  transform = "auto"
) {
  reweight <- check_count(reweight, lower = 0, upper = 1000)
  pilot <- read_regression(x, y, assay, subject = subject, transform = transform)
  check_samples(pilot, FALSE)
  check_finite(list(values = pilot$x, flipped = FALSE), "x")
  family <- family_of(pilot)
  if (family$links(pilot$classes) > 1) {
    refuse("These models have one coefficient for each gene, so not {family$label}.")
  }
  pilot <- standardize_pilot(pilot, threads, check_pilot_memory)
  lasso <- fit_linear(pilot, penalized_settings(), read_folds(folds, pilot, seed), threads)
  beta <- slopes_of(lasso, lasso$coefficients)[, 1]
  if (all(beta == 0)) {
    refuse(c(
      "The lasso finds no gene that predicts {.arg y}, so there is no signal to simulate.",
      i = "Use a larger pilot, or state the truth yourself with {.fn regression_model}."
    ))
  }
  settings <- network_settings(rho, reweight, 0.5)
  networks <- fit_networks(pilot$x, pilot$genes, settings, threads, pilot$budget)
  sample <- sample_covariance(pilot$x, pilot$genes, threads)
  signal <- signal_variance(sample, beta, threads)
  matched <- lapply(networks, function(network) {
    covariance <- cov_network(network)
    covariance$scale <- covariance$scale * sqrt(signal / signal_variance(covariance, beta, threads))
    covariance
  })
  models <- lapply(
    list(sample = sample, random = matched$lasso, scale_free = matched$scale_free),
    regression_model,
    beta = unname(beta),
    sigma = if (sets_noise(pilot)) sqrt(lasso$chosen$cv_error),
    intercept = if (family$has_intercept) lasso$coefficients[[1]] else 0,
    trait = family$name
  )
  structure(
    models,
    networks = vctrs::vec_rbind(!!!lapply(unname(networks), glance)),
    class = c("omicsplan_pilot_models", "list")
  )
}

# The standardised pilot, beside the largest of the steps that follow.
check_pilot_memory <- function(samples, genes) {
  copy <- 8 * as.double(samples) * genes
  steps <- c(network_bytes(samples, genes), sample_covariance_bytes(samples, genes))
  budget <- check_network_memory(genes, copy + max(steps))
  budget$bytes <- budget$bytes - copy
  budget
}

#' @rdname pilot_models
#' @export
tidy.omicsplan_pilot_models <- function(x, what = "spectrum", ...) {
  check_no_dots(...)
  beta <- x$random$beta
  table <- switch(
    check_choice(what, c("spectrum", "coefficients", "eigenvector")),
    spectrum = vctrs::vec_rbind(
      !!!lapply(x, function(model) tidy(model$covariance)),
      .names_to = "model"
    ),
    coefficients = new_table(gene = names(beta), beta = beta)[beta != 0, ],
    eigenvector = {
      leading <- spectrum(x$random$covariance, 1)$vectors[, 1]
      new_table(
        gene = names(beta),
        beta = beta,
        eigenvector = leading * sign(leading[which.max(abs(leading))])
      )
    }
  )
  tibble::new_tibble(table, class = "omicsplan_pilot_table")
}

#' @export
print.omicsplan_pilot_models <- function(x, ...) {
  networks <- attr(x, "networks")
  say("Three models from a pilot: sample, random and scale_free")
  print(x$sample)
  say(
    "At rho ",
    figure(networks$rho[1]),
    ", random has ",
    commas(networks$edges[1]),
    " edges (at most ",
    commas(networks$max_degree[1]),
    " at one gene) and scale_free has ",
    commas(networks$edges[2]),
    " (at most ",
    commas(networks$max_degree[2]),
    ")"
  )
  if (!all(networks$converged)) {
    say("A network did not converge.")
  }
  invisible(x)
}

#' A small synthetic pilot
#'
#' Generates data for trying out the package. The genes lie on a scale-free network and also share
#' one common factor, and the trait depends on a tenth of them. The data describe no real organism.
#'
#' @param samples,genes The numbers of samples and of genes.
#' @param seed A whole number that fixes the random draws.
#' @return A list with the expression matrix `x` and the trait `y`.
#' @examples
#' pilot <- example_pilot()
#' pilot
#' @export
example_pilot <- function(samples = 200, genes = 100, seed = 1) {
  samples <- check_count(samples)
  genes <- check_count(genes, lower = 2)
  beta <- beta_pattern(
    genes,
    ceiling(genes / 10),
    signs = "positive",
    pattern = "normal",
    seed = seed
  )
  network <- cov_graph(genes, "scale_free", degree = 2, strength = 0.97, seed = seed)
  drawn <- simulate_data(regression_model(network, beta, sigma = 1, snr = 3), samples, seed = seed)
  shared <- with_own_generator(seed, outer(stats::rnorm(samples), stats::rnorm(genes, sd = 0.5)))
  x <- 8 + drawn$x + shared
  rownames(x) <- paste0("sample", seq_len(samples))
  structure(
    list(x = x, y = 20 + drawn$y + drop(shared %*% drawn$beta)),
    class = "omicsplan_example"
  )
}

#' @export
print.omicsplan_example <- function(x, ...) {
  say(
    "A synthetic pilot: expression `x` of ",
    nrow(x$x),
    " samples by ",
    ncol(x$x),
    " genes, and a trait `y`"
  )
  invisible(x)
}
