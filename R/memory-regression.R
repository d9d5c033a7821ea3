# The memory that a linear fit needs. The core works in single precision, on a split of the samples
# for each fold and one for the whole.

# `stored` is how many numbers the genes hold, if they stay sparse.
regression_shape <- function(object, samples = nrow(object$x), genes = ncol(object$x)) {
  family <- family_of(object)
  x <- object[["x"]]
  filled <- if (isS4(x)) length(x@x) / prod(dim(x)) else 1
  list(
    samples = as.double(samples),
    genes = as.double(genes),
    stored = if (filled < 0.25) filled * samples * genes,
    links = family$links(object[["classes"]]),
    quadratic = family$is_quadratic,
    by_row = family$weighs_rows
  )
}

regression_bytes <- function(shape, folds, method, threads, keeps_path = FALSE) {
  splits <- folds + 1
  dense <- 4 * shape$samples * shape$genes
  design <- if (is.null(shape$stored)) dense else 8 * shape$stored
  paths <- function() {
    max(vapply(method$alpha, function(alpha) path_bytes(shape, splits, alpha, threads), 0))
  }
  # A path with every gene in it, in the core and then in R.
  full <- method$variant %in% c("pcr", "components") || any(method$alpha == 0)
  kept <- if (keeps_path && full) {
    8 * shape$genes * shape$links * max(length(method$lambda), 100 * (length(method$lambda) == 0))
  } else {
    0
  }
  design +
    kept +
    switch(
      method$variant,
      pcr = pcr_bytes(shape, splits, method$pca, threads) + (dense - min(design, dense)),
      # What the components leave of each gene, before and after it is standardised.
      components = 2 * dense + paths(),
      paths()
    )
}

path_bytes <- function(shape, splits, alpha, threads = 1) {
  samples <- shape$samples * shape$links
  genes <- shape$genes * shape$links
  if (alpha == 0 && shape$quadratic) {
    # Ridge keeps the vectors of about 50 steps: the shorter ones for each split.
    return(
      200 * (splits * min(samples, genes) + samples + genes) + 400 * samples + 16 * splits * genes
    )
  }
  if (alpha == 0) {
    # Each thread holds a split's genes and their components; see pcr_bytes().
    return(pcr_bytes(shape, splits + 1, "per_fold", threads) + 2000 * samples)
  }
  vectors <- 400 * samples + 48 * splits * (genes + samples)
  if (
    shape$quadratic &&
      is.null(shape$stored) &&
      genes <= max(samples, 128) &&
      splits * genes^2 <= 5e7
  ) {
    # A Gram matrix for each split, and the columns on which the chosen fit is polished.
    return(vectors + 4 * (splits + 1) * genes^2 + 4 * samples * min(genes, 300))
  }
  if (!is.null(shape$stored) && shape$by_row) {
    # Only the path of all rows is kept, in the core and then in R.
    return(vectors + 1400 * min(samples, genes) + 100 * splits * min(samples, genes))
  }
  # By the end of the path a split holds about a gene for each sample, and more the more it has to
  # choose from. The core checks as it goes.
  usual <- samples * (0.85 + 0.2 * log(max(genes / samples, 1)))
  held <- if (alpha < 0.05) genes else min(genes, usual, shape$stored / samples * 20)
  # Many links take two columns for a gene, its own link's and a shared one.
  height <- shape$samples * min(shape$links, 2)
  gram <- if (held <= 2 * height + 128) held else 0
  # The solutions along the path take about 1,300 bytes for each gene held.
  vectors + held * (splits * (4 * (height + gram) + 100) + 1300)
}

pcr_bytes <- function(shape, splits, pca, threads) {
  samples <- shape$samples
  genes <- shape$genes
  side <- min(samples, genes)
  # A Gram matrix and its eigenvectors, and the scores before and after they are standardised.
  components <- 16 * side^2 + 8 * samples * side
  if (pca == "once") {
    return(components + path_bytes(replace(shape, "genes", side), splits, 1))
  }
  components + busy_threads(min(threads, splits - 1)) * (4 * samples * genes + components)
}
