#' How simulated features are correlated
#'
#' These functions describe the covariance of the features (genes, proteins or whatever is measured)
#' in a [regression_model()]. See also [cov_graph()], for features on a simulated network.
#'
#' * `cov_independent()` makes the features uncorrelated.
#' * `cov_ar1()` makes the correlation fade with distance, so that features `k` places apart have
#'   the correlation `correlation^k`.
#' * `cov_blocks()` makes modules of `size` consecutive features, which are equally correlated
#'   within each module.
#' * `cov_matrix()` takes your own covariance matrix.
#' * `cov_sample()` takes the correlation matrix of your pilot data, and adds 1e-5 to its diagonal.
#' * `cov_network()` takes the correlations that a network from [fit_network()] implies, which are
#'   the inverse of its precision matrix.
#'
#' All except `cov_matrix()` give each feature a variance of 1. In `cov_sample()`, a feature that
#' never varies has a variance of only 1e-5.
#'
#' A covariance is stored by its structure, so many thousands of features can be simulated without a
#' matrix of all their pairs. [as.matrix()] gives that matrix if you need it.
#'
#' @param genes The number of features.
#' @param correlation The correlation between neighbouring features, or within a block.
#' @param size The number of features in a block. The last block may be smaller.
#' @param sigma A covariance matrix, which must be symmetric and positive semidefinite.
#' @param fit A fit from [fit_network()].
#' @inheritParams fit_penalized
#' @return A covariance for [regression_model()], with the methods in [covariance_methods].
#' @name covariances
#' @examples
#' as.matrix(cov_ar1(4, 0.5))
#' cov_blocks(1000, size = 50, correlation = 0.6)
#' cov_matrix(matrix(c(2, 1, 1, 2), 2))
#'
#' pilot <- example_pilot()
#' cov_sample(pilot$x)
#' cov_network(fit_network(pilot$x))
#' cov_independent(100)
NULL

# `form` tells the core how to read the remaining fields.
new_covariance <- function(label, genes, form, ...) {
  structure(list(label = label, genes = genes, form = form, ...), class = "omicsplan_covariance")
}

numbered_genes <- function(genes) {
  unique_names(NULL, check_count(genes, upper = 1e7), "gene")
}

#' @rdname covariances
#' @export
cov_independent <- function(genes = 1000) {
  names <- numbered_genes(genes)
  new_covariance(
    "independent",
    names,
    "factor",
    loadings = matrix(0, 0, genes),
    own_sd = rep(1, genes)
  )
}

#' @rdname covariances
#' @export
cov_ar1 <- function(genes = 1000, correlation = 0.5) {
  names <- numbered_genes(genes)
  correlation <- check_number(correlation, -1, 1, open = c("lower", "upper"))
  # Each gene but the first is its neighbour times the correlation, plus noise.
  later <- seq_len(genes)[-1]
  innovations <- Matrix::sparseMatrix(
    i = c(1, later, later),
    j = c(1, later, later - 1),
    x = c(1, rep(c(1, -correlation), each = genes - 1) / sqrt(1 - correlation^2))
  )
  precision_covariance(
    paste("AR(1) with correlation", correlation),
    names,
    Matrix::crossprod(innovations)
  )
}

precision_covariance <- function(label, genes, precision, scale = rep(1, length(genes))) {
  precision <- Matrix::forceSymmetric(Matrix::drop0(precision), "U")
  dimnames(precision) <- list(genes, genes)
  new_covariance(label, genes, "precision", precision = precision, scale = scale)
}

#' @rdname covariances
#' @export
cov_blocks <- function(genes = 1000, size = 50, correlation = 0.5) {
  names <- numbered_genes(genes)
  blocks <- (seq_len(genes) - 1L) %/% check_count(size) + 1L
  correlation <- check_number(correlation, 0, 1)
  label <- paste("blocks of", size, "with correlation", correlation)
  new_covariance(label, names, "blocks", blocks = blocks, correlation = correlation)
}

#' @rdname covariances
#' @export
cov_matrix <- function(sigma, threads = NULL) {
  table <- read_table(sigma, "sigma")
  size <- dim(table$values)
  if (size[1] != size[2]) {
    refuse("{.arg sigma} must be square, not {size[1]} by {size[2]}.")
  }
  check_memory(
    # The root, and a dense copy of a sparse matrix.
    (if (is.matrix(table$values)) 8 else 16) * prod(size),
    paste("A dense covariance of", commas(size[1]), "genes"),
    "Use a structured covariance, such as cov_sample() or cov_network()."
  )
  sigma <- as.matrix(sample_matrix(table, "sigma"))
  if (cpp_asymmetry(sigma) > 1e-6) {
    refuse("{.arg sigma} must be symmetric.")
  }
  # The smaller addition leaves a regular matrix exact; the larger lets a singular one through.
  root <- cpp_root(sigma, FALSE, c(0, 1e-8), new_job(threads))
  if (is.null(root)) {
    refuse(c(
      "{.arg sigma} is not positive semidefinite, so no data can have it as their covariance.",
      i = "Pairwise correlations of data with missing values, and rounding, both cause this.",
      i = "Use {.fn cov_sample} on complete data, or repair it with {.fn Matrix::nearPD}."
    ))
  }
  new_covariance("a given matrix", gene_names(table), "factor", loadings = root, own_sd = double())
}

#' @rdname covariances
#' @export
cov_sample <- function(x, assay = NULL, threads = NULL, transform = "auto") {
  transform <- read_transform(transform)
  table <- orient(read_table(x, "x", assay), "x", transform = transform)
  check_copy_memory(sample_count(table), gene_count(table), sample_covariance_bytes)
  scaled <- standardize(measured_matrix(table, "x", transform, threads = threads)$values, threads)
  report_constant(gene_names(table), scaled$sd == 0)
  sample_covariance(scaled$values, gene_names(table), threads)
}

standardize <- function(x, threads) cpp_standardize(x, new_job(threads))

# `more_bytes(samples, genes)` is what is held beside the copy.
check_copy_memory <- function(samples, genes, more_bytes = function(samples, genes) 0) {
  check_memory(
    8 * as.double(samples) * genes + more_bytes(samples, genes),
    paste("Standardising", commas(samples), "samples of", commas(genes), "genes"),
    "Keep only the most variable genes."
  )
}

sample_covariance_bytes <- function(samples, genes) {
  8 * as.double(genes) * (samples + if (samples < genes) 0 else genes)
}

# Whichever root is smaller: the samples themselves, or a Cholesky factor.
sample_covariance <- function(scaled, genes, threads) {
  jitter <- 1e-5
  loadings <- scaled / sqrt(nrow(scaled))
  label <- paste("the correlations of", commas(nrow(scaled)), "samples")
  if (nrow(scaled) < ncol(scaled)) {
    return(new_covariance(
      label,
      genes,
      "factor",
      loadings = loadings,
      own_sd = rep(sqrt(jitter), length(genes))
    ))
  }
  new_covariance(
    label,
    genes,
    "factor",
    loadings = cpp_root(loadings, TRUE, jitter, new_job(threads)),
    own_sd = double()
  )
}

#' @rdname covariances
#' @export
cov_network <- function(fit) {
  precision <- precision(fit)
  label <- if (fit$penalty == "lasso") {
    "a graphical lasso network"
  } else {
    "a scale-free reweighted network"
  }
  precision_covariance(label, rownames(precision), precision)
}

# What the core makes of a covariance: the `bytes` that it holds, its number of `latent` normals,
# and the side of its factor's dense `core`.
covariance_size <- function(covariance) {
  genes <- as.double(length(covariance$genes))
  switch(
    covariance$form,
    factor = list(
      bytes = 4 * length(covariance$loadings),
      latent = nrow(covariance$loadings) + length(covariance$own_sd),
      core = 0
    ),
    blocks = list(bytes = 8 * genes, latent = genes + max(covariance$blocks), core = 0),
    precision = {
      factor <- cpp_factor_size(covariance$precision, new_job())
      list(bytes = 12 * factor$core^2 + 28 * factor$head, latent = genes, core = factor$core)
    }
  )
}

# b' Sigma b
signal_variance <- function(covariance, beta, threads = NULL) {
  drop(cpp_covariance_of(covariance, matrix(as.double(beta)), new_job(threads)))
}

#' Tables and plots of a covariance
#'
#' @param x,object A covariance from [cov_graph()] or one of the [covariances].
#' @param what `"spectrum"` gives the largest eigenvalues, which are the variances of the leading
#'   principal components. For a network, `"degrees"` gives each feature's number of edges, and in
#'   `tidy()`, `"edges"` lists the edges.
#' @param count How many eigenvalues to give.
#' @param ... Must be empty.
#' @return
#' * `as.matrix()` gives the full covariance matrix.
#' * `tidy()` gives a tibble. Its columns are `rank` and `eigenvalue` for the spectrum, `gene` and
#'   `degree` for the degrees, and `from`, `to` and `partial_correlation` for the edges.
#' * `autoplot()` gives a ggplot.
#' @name covariance_methods
#' @examples
#' network <- cov_graph(300, "scale_free", seed = 1)
#' tidy(network, count = 3)
#' autoplot(network, "degrees")
NULL

#' @rdname covariance_methods
#' @export
as.matrix.omicsplan_covariance <- function(x, ...) {
  genes <- length(x$genes)
  size <- covariance_size(x)
  check_memory(
    size$bytes + 8 * as.double(genes) * (genes + size$latent + size$core),
    paste("A dense covariance of", commas(genes), "genes"),
    "Simulation does not need it; pass the covariance itself."
  )
  dense <- cpp_dense_covariance(x, new_job())
  dimnames(dense) <- list(x$genes, x$genes)
  dense
}

spectrum <- function(covariance, count) {
  cpp_spectrum(
    covariance,
    min(check_count(count, upper = 500), length(covariance$genes)),
    new_job()
  )
}

#' @rdname covariance_methods
#' @export
tidy.omicsplan_covariance <- function(x, what = "spectrum", count = 30, ...) {
  check_no_dots(...)
  what <- check_choice(what, c("spectrum", if (x$form == "precision") c("degrees", "edges")))
  if (what != "spectrum") {
    return(if (what == "edges") edge_table(x$precision)[1:3] else degree_table(x$precision))
  }
  values <- spectrum(x, count)$values
  new_table(rank = seq_along(values), eigenvalue = values)
}

#' @export
print.omicsplan_covariance <- function(x, ...) {
  say("Covariance of ", commas(length(x$genes)), " genes: ", x$label)
  invisible(x)
}
