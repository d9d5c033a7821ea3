# The memory that drawing, testing and fitting a screen need.

screen_bytes <- function(model, cells) {
  each <- if (length(model$mean_counts) > 0) {
    25 * sum(1 - exp(-model$mean_counts))
  } else {
    12 * length(model$genes)
  }
  as.double(cells) * (each + 12 * sum(dim(model$effects)))
}

# Each thread reads 256 cells at a time.
reading_bytes <- function(cells, genes, threads) {
  8 * min(cells, 256 * busy_threads(threads)) * as.double(genes)
}

gene_test_bytes <- function(cells, genes, guides, threads) {
  reading_bytes(cells, genes, threads) + 180 * as.double(genes) * guides
}

# `draws` is how many each chain stores.
gsfa_bytes <- function(cells, genes, contrasts, factors, threads, chains = 1, draws = 0) {
  cells <- as.double(cells)
  genes <- as.double(genes)
  columns <- genes + contrasts + 1
  data <- if (cells > 1.25 * columns) {
    4 * columns * (4 * columns + min(cells, 8208))
  } else {
    4 * cells * columns
  }
  start <- genes * (64 * (factors + 4) + 40 * (chains - 1) * factors)
  # The pooled sums and their summaries, those of the running chains, and each chain's last state.
  each_pair <- 280 + 85 * busy_threads(min(threads, chains)) + chains * (10 + 24 * draws)
  effects <- genes * contrasts * each_pair
  data + reading_bytes(cells, genes, threads) + start + effects + 12 * cells * factors
}

# Eight matrices in blocks, the same joined, and what R has yet to collect.
joined_block_bytes <- function(genes, contrasts) 180 * as.double(genes) * contrasts
