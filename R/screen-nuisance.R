# What moves a gene in a guide's cells without being that guide's effect on it. Both the test
# of each gene and GSFA allow for them.

# guide_moments() of the targets and then of each control guide, among the cells `within`, and:
#   between  each gene's variance between single guides that do nothing
#   weights  for each guide, the variance of its mean over that of a single guide's
#   shift    the difference that other genes' change in the library, and a depth covariate, may make
#   adjusted what removing covariates adds to the variance of each difference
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
  compared$shift <- compared$adjusted <- 0 * compared$effect
  source <- screen$expression
  if (!is_residuals(source)) {
    return(compared)
  }
  cells <- cell_sets(guides, reference)
  if (!is.null(source$covariance)) {
    gaps <- covariate_gaps(source, cells, compared)
    compared$adjusted <- covariate_variances(source, gaps, compared)
    compared$shift <- depth_shift(source, gaps)
  }
  compared$counts <- guide_counts(source, cells)
  compared$shift <- compared$shift + library_shift(compared, source$shares, job)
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

# What is added to the variance of each guide's difference from the controls.
added_variances <- function(compared) {
  controls <- compared$own$count[!compared$is_target]
  of_controls <- sum(controls^2) / max(sum(controls), 1)^2
  compared$adjusted + outer(compared$between, compared$weights + of_controls)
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

# Counts vary at least as Poisson counts do, so no p-value can be far below that of a guide's share
# of both sides' counts. It is the mid p-value, as the permutation test's is for few counts.
poisson_p_values <- function(counts) {
  own <- counts$observed$own
  other <- counts$observed$other
  share <- counts$expected$own / pmax(counts$expected$own + counts$expected$other, 1e-300)
  # With more counts than this, the cells' own spread shows the same.
  at <- which(own <= 20)
  at_least <- function(count, rest) {
    ifelse(count > 0, stats::pbeta(share[at], pmax(count, 1e-9), rest + 1), 1)
  }
  upper <- (at_least(own[at], other[at]) +
    ifelse(other[at] > 0, at_least(own[at] + 1, pmax(other[at] - 1, 0)), 0)) /
    2
  replace(0 * own, at, 2 * pmin(upper, 1 - upper))
}

log2_fold_changes <- function(counts) {
  log2((counts$observed$own + 0.5) / (counts$expected$own * count_level(counts, "other") + 0.5))
}

# See core/screen/library_shift.h. Only targets have one.
library_shift <- function(compared, shares, job) {
  larger <- pmax(compared$own$variance, compared$other$variance)
  changes <- list(
    effects = compared$effect - compared$shift,
    errors = sqrt(
      by_column(larger, 1 / pmax(compared$own$count, 1)) +
        mean_variance(compared$other) +
        added_variances(compared)
    ),
    own = count_level(compared$counts, "own"),
    other = count_level(compared$counts, "other"),
    shares = shares,
    roots = compared$counts$root
  )
  by_column(cpp_library_shifts(changes, job), compared$is_target)
}
