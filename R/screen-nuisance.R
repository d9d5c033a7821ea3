# Two things move a gene in a guide's cells without being that guide's effect on it. Both the test
# of each gene and GSFA allow for them.

# guide_moments() of the targets and then of each control guide, among the cells `within`, and:
#   between  each gene's variance between single guides that do nothing
#   weights  for each guide, the variance of its mean over that of a single guide's
#   shift    the difference that other genes' change in the library makes, as genes by guides
#   counts   for residuals, the counts behind them
compare_guides <- function(screen, job, within = NULL) {
  targets <- target_guides(screen)
  guides <- if (is.null(screen$control)) targets else cbind(targets, screen$control_guides)
  reference <- reference_cells(screen)
  if (!is.null(within)) {
    guides <- keep_rows(guides, within)
    reference <- intersect(reference, within)
  }
  compared <- guide_moments(screen$expression, guides, reference, job)
  compared$guides <- guides
  compared$reference <- reference
  compared$is_target <- seq_len(ncol(guides)) <= ncol(targets)
  compared$weights <- c(screen$weights[colnames(targets)], rep(1, sum(!compared$is_target)))
  compared$between <- between_guides(compared, screen$expression, job)
  compared$shift <- 0 * compared$effect
  if (is_residuals(screen$expression)) {
    compared$counts <- guide_counts(screen$expression, cell_sets(guides, reference))
    compared$shift <- library_shift(compared, screen$expression$shares)
  }
  compared
}

is_residuals <- function(expression) is.list(expression) && expression$type != "none"

# Guides may differ by a share of each gene's deviation or, for counts, by a share of its mean.
between_guides <- function(compared, expression, job) {
  between <- numeric(length(compared$constant))
  controls <- which(!compared$is_target & compared$own$count >= 2)
  if (length(controls) < 2) {
    return(between)
  }
  cells <- compared$own$count[controls]
  within <- drop(compared$own$variance[, controls, drop = FALSE] %*% (cells - 1)) / sum(cells - 1)
  # A gene that the controls never detect has only a trace of variance there, which follows depth.
  usable <- which(within > 0.01 * compared$variance & !compared$constant)
  if (length(usable) > 0) {
    shapes <- cbind(within, if (is_residuals(expression)) expression$shares) / within
    between[usable] <- within[usable] *
      cpp_between_guide_variances(
        compared$own$mean[usable, controls, drop = FALSE] / sqrt(within[usable]),
        cells,
        shapes[usable, , drop = FALSE],
        job
      )
  }
  between
}

# What that variance adds to each guide's difference from the controls.
added_variances <- function(compared) {
  controls <- compared$own$count[!compared$is_target]
  outer(compared$between, compared$weights + sum(controls^2) / max(sum(controls), 1)^2)
}

# For both sides of each guide: the `observed` and `expected` counts of each gene, and the mean root
# of the library size.
guide_counts <- function(source, cells) {
  sets <- cells$sets
  stored <- Matrix::mat2triplet(sets)
  height <- dim(source$matrix)[1 + source$genes_in_rows]
  rows <- indicator_matrix(source$cells[stored$i], stored$j, height, character(ncol(sets)))
  totals <- if (source$genes_in_rows) {
    source$matrix %*% rows
  } else {
    Matrix::crossprod(source$matrix, rows)
  }
  over_sets <- function(values) as.matrix(Matrix::crossprod(values, sets))
  expected <- source$shares %*% over_sets(source$sizes)
  if (source$type == "pearson") {
    # What the covariates explain of a residual, turned back into counts.
    explained <- crossprod(source$coefficients, over_sets(source$basis * sqrt(source$sizes)))
    expected <- pmax(
      expected + sqrt(source$shares * (1 - source$shares)) * explained,
      expected / 10
    )
  }
  list(
    observed = cells$sides(unname(as.matrix(totals[source$genes, , drop = FALSE]))),
    expected = cells$sides(unname(expected)),
    root = c(cells$sides(over_sets(sqrt(source$sizes)))$own) /
      pmax(diff(sets@p)[seq_len(ncol(cells$sides(expected)$own))], 1)
  )
}

# Counts over their expectation. Half a count keeps a gene that was never seen finite.
count_level <- function(counts, side) {
  (counts$observed[[side]] + 0.5) / (counts$expected[[side]] + 0.5)
}

log2_fold_changes <- function(counts) {
  log2((counts$observed$own + 0.5) / (counts$expected$own * count_level(counts, "other") + 0.5))
}

# When a guide lowers abundant genes, every other gene's share of the library rises. The genes that
# clearly changed are left out of the library, and the rest's change in share is turned into
# residuals. A guide that changes no gene clearly has no shift.
library_shift <- function(compared, shares) {
  counts <- compared$counts
  base <- count_level(counts, "other")
  slope <- by_column(base * sqrt(shares / pmax(1 - shares, 1e-12)), counts$root)
  larger <- pmax(compared$own$variance, compared$other$variance)
  error <- sqrt(
    by_column(larger, 1 / pmax(compared$own$count, 1)) +
      mean_variance(compared$other) +
      added_variances(compared)
  )
  shift <- 0 * slope
  # The largest changes come first, since they may have moved all the others.
  cutoff <- pmax(apply(abs(compared$effect) / pmax(error, 1e-300), 2, max) / 2, 4)
  for (round in 1:8) {
    clear <- abs(compared$effect - shift) > by_column(error, cutoff)
    # The more genes change, the more do so unclearly, so the cutoff falls to that of an FDR of 0.2.
    cutoff <- pmax(cutoff / 2, pmin(-stats::qnorm(0.1 * colSums(clear) / nrow(clear)), 4))
    changed <- shares * clear
    own <- 1 - colSums(changed * count_level(counts, "own"))
    other <- 1 - colSums(changed * base)
    # If nearly all of the library changed, what is left is no anchor.
    ratio <- ifelse(pmin(own, other) > 0.1 & compared$is_target, own / other, 1)
    shift <- by_column(slope, ratio - 1)
  }
  shift
}
