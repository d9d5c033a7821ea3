# Covariates that go with guides. normalize_counts() removes them without knowing the guides.

# A covariate that is removed alone takes part of any guide that goes with it, and hands the
# opposite to its other cells. So the covariates are fitted again, beside the guides. With B their
# basis, R the residuals and M what removes the guides, the coefficients change by (B'M B)^-1 B'M R.
# `covariance` is that of the coefficients, for a gene of unit variance.
refit_covariates <- function(screen, job) {
  source <- screen$expression
  if (!is_residuals(source) || ncol(source$basis) < 2 || !is.null(source$covariance)) {
    return(screen)
  }
  guides <- cbind(target_guides(screen), 1)
  basis <- source$basis[, -1, drop = FALSE]
  sums <- cpp_group_sums(source, guides, job)
  on_guides <- t(sums$sums[, seq_len(ncol(guides)), drop = FALSE]) +
    outer(diff(guides@p), sums$origin)
  overlap <- as.matrix(Matrix::crossprod(guides, basis))
  # The small penalty leaves to a covariate whatever cannot be told from a guide.
  penalty <- Matrix::Diagonal(x = c(1e-3 * utils::head(diff(guides@p), -1), 0))
  slopes <- as.matrix(Matrix::solve(Matrix::crossprod(guides) + penalty, overlap))
  covariance <- solve(crossprod(basis) - crossprod(overlap, slopes) + diag(1e-9, ncol(basis)))
  on_basis <- utils::head(cpp_basis_products(source, basis, job), -1)
  source$coefficients[-1, ] <- source$coefficients[-1, ] +
    covariance %*% (on_basis - crossprod(slopes, on_guides))
  source$covariance <- covariance
  screen$expression <- source
  screen
}

# For each guide, as columns: how far its cells' covariates lie from the reference's.
covariate_gaps <- function(source, cells, moments) {
  totals <- cells$sides(as.matrix(Matrix::crossprod(source$basis, cells$sets)))
  mean <- function(side) by_column(totals[[side]], 1 / pmax(moments[[side]]$count, 1))
  mean("own") - mean("other")
}

# What the error in the coefficients adds to the variance of a guide's difference, as genes by
# guides. It is large when a guide has a batch nearly to itself.
covariate_variances <- function(source, gaps, moments) {
  gaps <- gaps[-1, , drop = FALSE]
  outer(moments$variance, colSums(gaps * (source$covariance %*% gaps)))
}

# Depth carries biology, so its slope is real. But cells that were only sequenced less do not follow
# that slope, and removing it gives them this difference.
depth_shift <- function(source, gaps) {
  terms <- source$depth_terms
  -crossprod(source$coefficients[terms, , drop = FALSE], gaps[terms, , drop = FALSE])
}
