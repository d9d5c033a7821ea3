# Each guide's cells beside the cells that it is compared with.

# A guide with fewer cells on either side has no variance.
has_too_few <- function(moments) pmin(moments$own$count, moments$other$count) < 2

# The cells that guides are compared with: those with a control and no other guide. Where cells have
# so many guides that those are few, all cells with a control.
reference_cells <- function(screen) {
  if (is.null(screen$control)) {
    return(screen$baseline %||% seq_len(screen$count))
  }
  controls <- which(screen$guides[, screen$control] == 1)
  alone <- controls[Matrix::rowSums(screen$guides)[controls] == 1]
  if (2 * length(alone) >= length(controls)) alone else controls
}

target_guides <- function(screen) {
  if (is.null(screen$control)) screen$guides else screen$guides[, -screen$control, drop = FALSE]
}

keep_rows <- function(guides, rows) {
  Matrix::drop0(guides * (seq_len(nrow(guides)) %in% rows))
}

# `sides(totals)` splits the columns of `sets` into each guide's `own`, and the `other` cells of the
# reference.
cell_sets <- function(guides, reference) {
  shared <- keep_rows(guides, reference)
  apart <- length(shared@x) == 0
  within <- length(shared@x) == length(guides@x)
  whole <- indicator_matrix(reference, rep(1, length(reference)), nrow(guides), "")
  own <- seq_len(ncol(guides))
  list(
    sets = if (apart || within) cbind(guides, whole) else cbind(guides, whole, shared),
    sides = function(totals) {
      overlap <- totals[,
        if (within) {
          own
        } else if (!apart) {
          length(own) + 1 + own
        },
        drop = FALSE
      ]
      other <- totals[, rep(length(own) + 1, length(own)), drop = FALSE]
      list(own = totals[, own, drop = FALSE], other = if (apart) other else other - overlap)
    }
  )
}

# For `own` and `other`, a `count` for each guide, and a `mean` and `variance` as genes by guides.
guide_moments <- function(expression, guides, reference, job) {
  cells <- cell_sets(guides, reference)
  core <- cpp_group_sums(expression, cells$sets, job)
  counts <- cells$sides(t(diff(cells$sets@p)))
  sums <- cells$sides(core$sums)
  squares <- cells$sides(core$squares)
  side <- function(name) {
    count <- rep(counts[[name]], each = nrow(core$sums))
    mean <- sums[[name]] / pmax(count, 1)
    variance <- pmax(squares[[name]] - sums[[name]] * mean, 0) / pmax(count - 1, 1)
    list(count = c(counts[[name]]), mean = mean, variance = variance)
  }
  moments <- list(own = side("own"), other = side("other"))
  all <- ncol(core$sums)
  moments$variance <- pmax(core$squares[, all] - core$sums[, all]^2 / nrow(guides), 0) /
    nrow(guides)
  moments$constant <- sqrt(core$squares[, all] / nrow(guides)) <= 1e-12 * abs(core$origin)
  compared <- outer(!moments$constant, moments$own$count > 0 & moments$other$count > 0)
  moments$effect <- (moments$own$mean - moments$other$mean) * compared
  moments
}

by_column <- function(values, factors) values * rep(factors, each = nrow(values))

# The sampling variance of a side's mean.
mean_variance <- function(side) by_column(side$variance, 1 / pmax(side$count, 1))
