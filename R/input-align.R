# Lining a sheet up with the samples of a table.

# The sheet's values with one element or row for each sample, in the table's order.
align <- function(sheet, table, arg) {
  if (is.null(sheet)) {
    return(NULL)
  }
  rows <- sheet_rows(sheet, table, arg)
  if (identical(rows, seq_len(NROW(sheet$values)))) sheet$values else take_rows(sheet$values, rows)
}

# The sheet's row for each sample. If it may be `partial`, a sample that it lacks gets NA.
sheet_rows <- function(sheet, table, arg, partial = FALSE) {
  count <- NROW(sheet$values)
  if (sheet$aligned) {
    return(seq_len(count))
  }
  if (matches_by_name(sheet, table)) {
    return(match_samples(sample_names(table), sheet$ids, arg, partial))
  }
  kept <- table$kept[[sample_side(table)]]
  if (!count %in% c(sample_count(table), length(kept))) {
    refuse(c(
      "{.arg {arg}} has {commas(count)} values, but the data have {commas(sample_count(table))}
       samples of {commas(gene_count(table))} genes.",
      i = if (count == gene_count(table)) "Samples must be rows: transpose the data."
    ))
  }
  if (!is.null(sheet$ids) && !sheet$loose) {
    report_unused_ids(sheet, arg)
  }
  if (count == length(kept)) unname(which(kept)) else seq_len(count)
}

# A column of the numbers 1 to n out of order may well be the data's row numbers.
report_unused_ids <- function(sheet, arg) {
  numbers <- as.character(seq_along(sheet$ids))
  if (!is.null(sheet$column) && setequal(sheet$ids, numbers) && !identical(sheet$ids, numbers)) {
    refuse(c(
      "{.arg {arg}} has the ids 1 to {length(numbers)} out of order, and the data have no ids.",
      i = "Give the data their ids as row names, or remove the column {some(sheet$column)} to match
           by position."
    ))
  }
  inform("The data have no sample names, so {.arg {arg}} was matched by position, not by its own.")
}

# Numbers that R may have given the rows count as ids once the other side has any of them.
matches_by_name <- function(sheet, table) {
  samples <- sample_names(table)
  if (is.null(samples) || is.null(sheet$ids)) {
    return(FALSE)
  }
  loose <- sheet$loose || (if (table$flipped) is_numbering(samples) else isTRUE(table$loose))
  !loose || any(samples %in% c(sheet$ids, make.names(sheet$ids)))
}

match_samples <- function(samples, ids, arg, partial) {
  if (identical(unname(samples), unname(ids))) {
    return(seq_along(ids))
  }
  samples <- clean_text(samples)
  ids <- clean_text(ids)
  rows <- match(samples, ids)
  spare <- setdiff(ids[!is_blank(ids)], samples)
  if (anyNA(rows)) {
    check_unmatched(samples, samples[is.na(rows)], spare, arg, partial)
  }
  repeated <- c(samples[duplicated(samples)], intersect(ids[duplicated(ids)], samples))
  if (length(repeated) > 0) {
    refuse(
      "{.arg {arg}} cannot be matched by name, as some names repeat: {some(unique(repeated))}."
    )
  }
  if (length(spare) > 0) {
    inform(
      "{.arg {arg}} was matched by name. It has {length(spare)} sample{?s} that the data lack, which
       {?was/were} left out."
    )
  } else if (is.unsorted(rows, na.rm = TRUE)) {
    inform("{.arg {arg}} is in another order than the samples, so it was matched by name.")
  }
  rows
}

# Without what reading and merging change: punctuation, an added X, zeros, and a barcode's suffix.
bare_ids <- function(ids) {
  sub("^X?0*(?=[0-9])", "", make.names(sub("([ACGT]{12})[-._][0-9]+$", "\\1", ids)), perl = TRUE)
}

# Names on both sides that find no partner are likely to be the same samples, misspelt. Barcodes are
# not typed, so there they are cells that one side filtered out.
check_unmatched <- function(samples, missing, spare, arg, partial) {
  twin <- spare[match(bare_ids(missing[1]), bare_ids(spare))]
  filtered <- length(spare) == 0 || most_match(samples, cell_barcodes, ignore_case = FALSE)
  if (partial && filtered && is.na(twin) && length(missing) < length(samples)) {
    return(invisible())
  }
  refuse(c(
    "The names of {.arg {arg}} match {length(samples) - length(missing)} of {length(samples)}
     samples.",
    x = "Only in the data: {some(missing)}.",
    x = if (length(spare) > 0) "Only in {.arg {arg}}: {some(spare)}.",
    i = if (is.na(twin)) {
      "Correct the names, or remove them to match by position."
    } else {
      "{some(twin)} and {some(missing[1])} differ only in spelling. To keep ids as they are in a
       file, read it with {.code check.names = FALSE} and with their column as text."
    }
  ))
}
