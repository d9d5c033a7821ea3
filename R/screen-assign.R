#' Assign guides to cells
#'
#' Tells the guides that a cell holds from the stray molecules of others, by their UMI counts. A
#' cell can get any number of guides, so it serves low and high multiplicity alike.
#'
#' @details
#' A guide's counts are a mixture of a negative binomial background and a log-normal signal. Each
#' guide has its own level of both, and all share their spreads. A cell has a guide when its count
#' is signal with a chance above 0.8. Counts with no background, such as a matrix of 0 and 1, are
#' all signal.
#'
#' With `targets`, the result remembers the single guides. So [fit_gsfa()], [test_genes()] and
#' [check_screen()] take a `control` by its target or by its guides, and learn the variance between
#' them. Subsetting the result forgets that, so subset `counts` instead, or let the cells' names do
#' the matching.
#'
#' @param counts Guide UMI counts of cells by guides, in any of the forms in [omicsplan_inputs].
#' @param targets Each guide's target: a vector named by guide or in the guides' order, or a table
#'   with a column of guides and one of targets.
#' @inheritParams fit_penalized
#' @return A sparse 0/1 matrix of cells by guides, or by targets.
#' @examples
#' set.seed(1) # synthetic counts: one guide in each cell, and a few stray molecules
#' counts <- matrix(rpois(300 * 4, 0.3), 300, dimnames = list(NULL, c("A1", "A2", "NT1", "NT2")))
#' counts[cbind(1:300, sample(4, 300, TRUE))] <- rnbinom(300, mu = 80, size = 3)
#' guides <- assign_guides(counts, c(A1 = "A", A2 = "A", NT1 = "control", NT2 = "control"))
#' Matrix::colSums(guides)
#' @export
assign_guides <- function(counts, targets = NULL, assay = NULL) {
  table <- read_table(counts, "counts", assay)
  targets <- read_sheet(targets, if (table$settled) NULL else table, "targets")
  table <- orient_guide_counts(table, targets)
  run_checks("table", table, checks = "totals")
  check_finite(table, "counts")
  position <- cpp_first_non_count(stored_numbers(table$values))
  if (position > 0) {
    refuse("{.arg counts} has {locate(table, position)}, which is not a count.")
  }
  entries <- Matrix::mat2triplet(Matrix::drop0(sample_matrix(table, "counts")))
  if (length(entries$x) == 0) {
    refuse("Every count is zero.")
  }
  held <- is_signal(entries$j, entries$x, sample_count(table))
  guides <- indicator_matrix(
    entries$i[held],
    entries$j[held],
    sample_count(table),
    gene_names(table)
  )
  rownames(guides) <- sample_names(table)
  each <- vapply(tabulate(pmin(Matrix::rowSums(guides), 2) + 1, 3), commas, "")
  inform(paste(each[2], "cells have one guide,", each[3], "several and", each[1], "none."))
  if (is.null(targets)) {
    return(guides)
  }
  targets <- read_targets(targets, colnames(guides))
  structure(pool_guides(guides, targets), sources = list(guides = guides, targets = targets))
}

# The evidence is the names or the number of the targets, and then the table's own names.
orient_guide_counts <- function(table, targets) {
  if (table$settled) {
    return(table)
  }
  guides_in_columns <- if (!is.null(targets)) side_of_sheet(table, targets)
  named <- lengths(dimnames(table$values) %||% list(NULL, NULL)) > 0 & c(!table$loose, TRUE)
  # Guides always have names, and cells need not.
  flipped <- if (!is.null(guides_in_columns)) {
    !guides_in_columns
  } else if (named[1] && !named[2] && !isTRUE(table$vouched)) {
    kind_of_names(rownames(table$values), "") >= 0
  } else {
    side_of_names(table, "counts", ask = TRUE)
  }
  if (flipped) {
    inform("{.arg counts} has guides in rows, so it was transposed.")
  }
  table[c("flipped", "settled")] <- list(flipped, TRUE)
  table
}

read_targets <- function(sheet, guides) {
  sheet <- single_column(sheet, "targets")
  rows <- if (is.null(sheet$ids) || (sheet$loose && !all(guides %in% sheet$ids))) {
    if (length(sheet$values) == length(guides)) {
      seq_along(guides)
    } else {
      rep(NA_integer_, length(guides))
    }
  } else {
    match(guides, clean_text(sheet$ids))
  }
  targets <- as_labels(sheet$values)[rows]
  if (anyNA(targets)) {
    refuse(
      "{.arg targets} has no target for {sum(is.na(targets))} guide{?s}:
       {some(guides[is.na(targets)])}."
    )
  }
  droplevels(targets)
}

# Whether each nonzero count is signal. The mixture is fitted by EM to the distinct pairs of a guide
# and a count, which are few.
is_signal <- function(guide, count, cells) {
  if (min(count) > 2 || max(count) == 1) {
    return(rep(TRUE, length(count)))
  }
  guide <- match(guide, unique(guide))
  pair <- vctrs::vec_group_id(new_table(guide = guide, count = count))
  first <- !duplicated(pair)
  pairs <- list(guide = guide[first], count = count[first], cells = tabulate(pair))
  # The signal starts as the counts that hold nearly all of the molecules.
  chance <- as.double(pairs$count > max(1, exp(sum(count * log(count)) / sum(count)) / 8))
  for (step in 1:40) {
    mixture <- fit_guide_mixture(pairs, chance, cells)
    chance <- signal_chance(pairs, mixture)
  }
  # The signal has the longer tails, but no count below the background's is signal.
  background <- ifelse(
    chance <= 0.8 & log(pairs$count) < mixture$centre[pairs$guide],
    pairs$count,
    0
  )
  count > tapply(background, pairs$guide, max)[guide]
}

fit_guide_mixture <- function(pairs, chance, cells) {
  total <- function(values) c(rowsum(pairs$cells * values, pairs$guide))
  held <- total(chance)
  logs <- log(pairs$count)
  # Five cells' worth of the screen's own centre keeps a rare guide's from sinking into its
  # background.
  common <- sum(total(chance * logs)) / sum(held)
  centre <- (total(chance * logs) + 5 * common) / (held + 5)
  stray <- (total((1 - chance) * pairs$count) + 0.5) / pmax(cells - held, 1)
  zeros <- cells - total(1)
  misfit <- function(log_size) {
    density <- function(count, mean) stats::dnbinom(count, exp(log_size), mu = mean, log = TRUE)
    -sum(
      zeros * density(0, stray),
      pairs$cells * (1 - chance) * density(pairs$count, stray[pairs$guide])
    )
  }
  list(
    share = (held + 0.5) / (cells + 1),
    centre = centre,
    spread = max(sqrt(sum(total(chance * (logs - centre[pairs$guide])^2)) / sum(held)), 0.1),
    stray = stray,
    size = exp(stats::optimize(misfit, c(-2, 5), tol = 0.01)$minimum)
  )
}

signal_chance <- function(pairs, mixture) {
  guide <- pairs$guide
  signal <- stats::dlnorm(pairs$count, mixture$centre[guide], mixture$spread, log = TRUE)
  stray <- stats::dnbinom(pairs$count, mixture$size, mu = mixture$stray[guide], log = TRUE)
  stats::plogis(stats::qlogis(mixture$share[guide]) + signal - stray)
}
