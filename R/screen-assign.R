#' Assign guides to cells
#'
#' Decides which guides each cell really carries, as opposed to stray (ambient) molecules, from the
#' guides' UMI counts. A cell can be given any number of guides, so this works at both low and high
#' multiplicity of infection.
#'
#' @details
#' Each guide's counts are modelled as a mixture of a negative binomial background and a log-normal
#' signal. Each guide has its own mean for both, and all guides share the same spreads. The
#' background is higher in a cell that has many stray molecules of other guides. A cell is given a
#' guide when the probability that its count is signal is above 0.8.
#'
#' If a guide has counts in over 90% of the cells, that is put down to a high background, and a
#' message names the guide if the background hides much of its signal. If small counts were set to
#' zero before you got the data, a zero stands for any count below the smallest that remains. Counts
#' that have no background, such as a matrix of 0 and 1, are all taken as signal.
#'
#' If you give `targets`, the guides are pooled by target, but the result still remembers the single
#' guides. You can then name the `control` of [fit_gsfa()], [test_genes()] and [check_screen()]
#' either by its target or by its guides, and they will estimate the variation between control
#' guides. Subsetting the result loses this information. To use only some cells, subset `counts`
#' instead, or rely on the cells being matched by name.
#'
#' @param counts The guides' UMI counts, with cells in rows and guides in columns, or in any other
#'   form in [omicsplan_inputs].
#' @param targets The gene that each guide targets. Give a vector that is named by guide or is in
#'   the guides' order, or a table with one column of guides and one of targets. A guide that is
#'   listed under several targets, as at a shared promoter, counts for each of them.
#' @inheritParams fit_penalized
#' @return A sparse 0/1 matrix with a row for each cell, and a column for each guide or target.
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
  held <- is_signal(entries, sample_count(table), gene_names(table))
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
  pairs <- read_targets(targets, colnames(guides))
  sources <- list(guides = guides[, pairs$guide, drop = FALSE], targets = pairs$target)
  structure(pool_guides(sources$guides, sources$targets), sources = sources)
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

# The distinct pairs of a guide's position and a target, in the guides' order.
read_targets <- function(sheet, guides) {
  sheet <- single_column(sheet, "targets")
  guide <- if (is.null(sheet$ids) || (sheet$loose && !all(guides %in% sheet$ids))) {
    if (length(sheet$values) == length(guides)) seq_along(guides) else NA_integer_
  } else {
    match(clean_text(sheet$ids), guides)
  }
  pairs <- vctrs::vec_unique(new_table(guide = guide, target = unname(as_labels(sheet$values))))
  pairs <- pairs[!is.na(pairs$guide) & !is.na(pairs$target), ]
  listed <- tabulate(pairs$guide, length(guides))
  if (any(listed == 0)) {
    refuse(
      "{.arg targets} has no target for {sum(listed == 0)} guide{?s}: {some(guides[listed == 0])}."
    )
  }
  if (any(listed > 1)) {
    inform(
      "{sum(listed > 1)} guide{?s} ha{?s/ve} several targets, and count{?s/} for each:
       {some(guides[listed > 1])}."
    )
  }
  droplevels(pairs[order(pairs$guide), ])
}
