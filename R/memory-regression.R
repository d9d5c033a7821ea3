# The memory that a linear fit needs. The core works in single precision, on a split of the samples
# for each fold and one for the whole.

regression_bytes <- function(samples, genes, folds, method, two_class, threads) {
  samples <- as.double(samples)
  genes <- as.double(genes)
  splits <- folds + 1
  design <- 4 * samples * genes
  paths <- function(alpha) path_bytes(samples, genes, splits, alpha, two_class)
  design +
    switch(
      method$variant,
      pcr = pcr_bytes(samples, genes, splits, method$pca, two_class, threads),
      # What the components leave of each gene, before and after it is standardised.
      components = 2 * design + max(vapply(method$alpha, paths, 0)),
      max(vapply(method$alpha, paths, 0))
    )
}

path_bytes <- function(samples, genes, splits, alpha, two_class) {
  if (alpha == 0 && !two_class) {
    # Ridge keeps the vectors of about 50 steps: the shorter ones for each split.
    return(
      200 * (splits * min(samples, genes) + samples + genes) + 400 * samples + 16 * splits * genes
    )
  }
  vectors <- 400 * samples + 48 * splits * (genes + samples)
  if (!two_class && genes <= max(samples, 128) && splits * genes^2 <= 5e7) {
    # A Gram matrix for each split, and the columns on which the chosen fit is polished.
    return(vectors + 4 * (splits + 1) * genes^2 + 4 * samples * min(genes, 300))
  }
  # How many genes a split holds depends on the trait. This fits the benchmark's sparse traits, and
  # the core checks as it goes.
  held <- if (alpha < 0.05) genes else min(genes, 20 * sqrt(samples))
  gram <- if (held <= 2 * samples + 128) held else 0
  # The solutions along the path take about 1,300 bytes for each gene held.
  vectors + splits * held * (4 * (samples + gram) + 1300)
}

pcr_bytes <- function(samples, genes, splits, pca, two_class, threads) {
  side <- min(samples, genes)
  # A Gram matrix and its eigenvectors, and the scores before and after they are standardised.
  components <- 16 * side^2 + 8 * samples * side
  if (pca == "once") {
    return(components + path_bytes(samples, side, splits, 1, two_class))
  }
  components + busy_threads(min(threads, splits - 1)) * (4 * samples * genes + components)
}
