# The one reader of expression. It returns a list of:
#   values      a double matrix, or a dgCMatrix, as it was stored
#   flipped     whether samples are its columns; a large sparse matrix is not copied to turn it
#   settled     whether that is certain
#   vouched     TRUE, or the names of the columns, that the user wrapped in I()
#   categories  the names of a data frame's factors and text whose labels were read as numbers
#   overruled   the checks that the user overruled, and `arg` the argument that held the data
#   kind, sizes what a container knows of its measurement, and of its libraries
#   loose       whether the row names may be only the numbers that R gave the rows
#   metadata    a table of the samples, if there is one
#   assays      a container's other matrices of the same samples, by name
#   not_ids     columns of a sheet that are known to hold values
#   kept        for each side that lost empty lines, which of them remain
# `companions` are the arguments that describe the samples, and `genes` the only ones needed.
read_table <- function(x, arg, assay = NULL, companions = list(), genes = NULL) {
  about <- list(arg = arg, overruled = attr(x, "omicsplan_overruled"))
  if (is_container(x)) {
    table <- read_container(x, arg, assay, column_names(companions, x))
    return(drop_summaries(c(table, about), arg))
  }
  if (!is.null(assay)) {
    refuse("{.arg assay} is for containers, and {.arg {arg}} is not one.")
  }
  if (inherits(x, "omicsplan_residuals") || isTRUE(attr(x, "omicsplan_design"))) {
    return(list(
      values = if (isS4(x)) x else as.matrix(x),
      flipped = FALSE,
      settled = TRUE,
      vouched = TRUE
    ))
  }
  table <- if (is_frame(x) || (is.matrix(x) && is.character(x))) {
    read_frame(as_frame(x), arg, column_names(companions, x), genes)
  } else {
    list(values = as_values(x, arg))
  }
  if (any(dim(table$values) == 0)) {
    refuse("{.arg {arg}} has no rows or no numeric columns.")
  }
  table <- c(table, about)
  table$vouched <- if (inherits(x, "AsIs")) TRUE else c(table$vouched, genes)
  table$loose <- table$loose %||% is_numbering(rownames(table$values))
  table[c("flipped", "settled")] <- list(FALSE, !is.null(table$metadata))
  drop_summaries(drop_identifiers(drop_empty(table, arg), arg, sheet_keys(companions)), arg)
}

# Lines that a spreadsheet left empty. NaN is the result of a computation, so it is not empty, and
# neither is a row that has a name.
drop_empty <- function(table, arg) {
  values <- table$values
  if (!is.matrix(values) || !anyNA(values)) {
    return(table)
  }
  filled <- !is.na(values) | is.nan(values)
  named <- if (is.null(rownames(values)) || table$loose) FALSE else !is_blank(rownames(values))
  needed <- seq_len(ncol(values)) %in% which(colnames(values) %in% table$vouched)
  kept <- list(rowSums(filled) > 0 | named, colSums(filled) > 0 | needed)
  if (!any(kept[[2]])) {
    refuse("{.arg {arg}} has no values.")
  }
  rows <- sum(!kept[[1]])
  columns <- sum(!kept[[2]])
  if (rows + columns == 0) {
    return(table)
  }
  labels <- colnames(values)[!kept[[2]]]
  inform(c(
    "Dropped {rows} empty row{?s} and {columns} empty column{?s} from {.arg {arg}}.",
    i = if (length(labels) > 0) "Empty: {some(labels)}."
  ))
  table <- drop_lines(drop_lines(table, 1, which(!kept[[1]])), 2, which(!kept[[2]]))
  table$kept <- kept
  table
}

# The table without some rows (side 1) or columns (side 2).
drop_lines <- function(table, side, lines) {
  if (length(lines) == 0) {
    return(table)
  }
  table$values <- take_lines(table$values, side, -lines)
  if (side == sample_side(table) && !is.null(table$metadata)) {
    table$metadata <- take_frame_rows(table$metadata, -lines)
    table$sizes <- table[["sizes"]][-lines]
  }
  if (!is.null(table$kept)) {
    table$kept[[side]] <- table$kept[[side]][-which(table$kept[[side]])[lines]]
  }
  table
}

take_lines <- function(values, side, lines) {
  if (side == 1) values[lines, , drop = FALSE] else values[, lines, drop = FALSE]
}

take_rows <- function(value, rows) {
  if (length(dim(value)) == 2) take_lines(value, 1, rows) else value[rows]
}

sample_side <- function(table) if (table$flipped) 2 else 1
gene_side <- function(table) 3 - sample_side(table)
sample_count <- function(table) dim(table$values)[sample_side(table)]
sample_names <- function(table) dimnames(table$values)[[sample_side(table)]]
gene_count <- function(table) dim(table$values)[gene_side(table)]
given_gene_names <- function(table) dimnames(table$values)[[gene_side(table)]]

# A glimpse with samples in rows.
table_part <- function(table, samples, genes) {
  if (table$flipped) {
    t(glimpse(table$values, genes, samples))
  } else {
    glimpse(table$values, samples, genes)
  }
}

# An unambiguous name for each gene.
gene_names <- function(table) {
  unique_names(given_gene_names(table), gene_count(table), "gene")
}

unique_names <- function(names, count, prefix) {
  if (is.null(names)) {
    return(paste0(prefix, seq_len(count)))
  }
  blank <- which(is.na(names) | !nzchar(names))
  names[blank] <- paste0(prefix, blank)
  if (anyDuplicated(names) > 0) make.unique(names) else names
}

# The values with samples in rows, checked. They may be `missing` only if that is said.
sample_matrix <- function(table, arg, samples = NULL, missing = FALSE) {
  copies <- table$flipped + length(samples) / sample_count(table)
  check_memory(
    copies * length(stored_numbers(table$values)) * if (is.matrix(table$values)) 8 else 12,
    "A copy of the data with its samples in rows",
    "Keep only the most variable genes."
  )
  values <- if (table$flipped) Matrix::t(table$values) else table$values
  if (!is.null(samples)) {
    rownames(values) <- rownames(values) %||% seq_len(nrow(values))
    values <- values[samples, , drop = FALSE]
  }
  check_finite(list(values = values, flipped = FALSE), arg, missing)
  values
}
