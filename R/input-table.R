#' Forms that data can take
#'
#' Every function that takes data reads it in the same way. Samples (or cells) are rows and genes
#' are columns.
#'
#' @section Expression:
#' * A matrix, data frame, tibble, data.table or any Matrix class. One text column of a data frame
#'   gives the names of its rows. Wholly empty rows and columns are dropped, with a message.
#' * An `ExpressionSet`, `SummarizedExperiment`, `SingleCellExperiment` or Seurat object, where
#'   genes are rows. If it has several assays or layers, name one in `assay`; for a Seurat object
#'   that is a layer such as `"data"`, an assay such as `"RNA"`, or both as `"RNA/data"`.
#' * A table with genes in rows is turned round, with a message, when the names or the length of the
#'   trait show it, or when its row names are plainly gene identifiers. Which side is longer is
#'   never used.
#'
#' Missing and infinite values are errors. Constant genes are kept, but take no part in a fit.
#' Repeated gene names get a suffix, as from [make.unique()].
#'
#' @section Traits, guides, groups and covariates:
#' These are vectors or tables with a value for each sample, or the names of columns in the data
#' frame or in the container's sample table. When both they and the samples have names they are
#' matched by name, and names that only partly match are an error.
#'
#' A numeric trait is continuous, even if it holds only 0 and 1. A logical, or a factor or text with
#' two values, is a two-class trait, and the model is for the chance of the second. Samples whose
#' trait is missing are left out, with a message.
#' @name omicsplan_inputs
#' @examples
#' pilot <- example_pilot(genes = 20)
#' table <- data.frame(id = rownames(pilot$x), yield = pilot$y, pilot$x)
#' fit_penalized(table, "yield", seed = 1)
NULL

# The one reader of expression. It returns a list of:
#   values    a double matrix, or a dgCMatrix, as it was stored
#   flipped   whether samples are its columns; a large sparse matrix is not copied to turn it
#   settled   whether that is certain
#   metadata  a table of the samples, if there is one
#   kept      for each side that lost empty lines, which of them remain
# `columns` are names that may refer to metadata, and `genes` the only ones that are needed.
read_table <- function(x, arg, assay = NULL, columns = NULL, genes = NULL) {
  if (is_container(x)) {
    return(read_container(x, arg, assay))
  }
  if (!is.null(assay)) {
    refuse("{.arg assay} is for containers, and {.arg {arg}} is not one.")
  }
  if (inherits(x, "omicsplan_residuals")) {
    return(list(values = as.matrix(x), flipped = FALSE, settled = TRUE))
  }
  table <- if (is.data.frame(x)) {
    read_frame(x, arg, columns, genes)
  } else if (is.matrix(x) && is.character(x)) {
    read_frame(as.data.frame(x), arg, columns, genes)
  } else {
    list(values = as_values(x, arg))
  }
  if (any(dim(table$values) == 0)) {
    refuse("{.arg {arg}} has no rows or no numeric columns.")
  }
  c(drop_empty(table, arg), flipped = FALSE, settled = !is.null(table$metadata))
}

as_values <- function(x, arg) {
  if (methods::is(x, "sparseMatrix")) {
    return(as_sparse(x))
  }
  if (is.atomic(x) && length(x) > 0 && length(dim(x)) < 2) {
    x <- matrix(x, dimnames = list(names(x), NULL))
  }
  if (isS4(x) && length(dim(x)) == 2) {
    check_memory(8 * prod(dim(x)), "A dense copy of the data", "Keep fewer genes or samples.")
    x <- as.matrix(x)
  }
  if (!is.matrix(x) || !(is.numeric(x) || is.logical(x))) {
    refuse(c(
      "{.arg {arg}} must be a numeric matrix, a data frame or an omics container, not
       {describe_value(x)}.",
      i = "See {.code ?omicsplan_inputs}."
    ))
  }
  if (is.object(x)) {
    x <- unclass(x)
  }
  if (!is.double(x)) {
    storage.mode(x) <- "double"
  }
  x
}

as_sparse <- function(x) {
  if (methods::is(x, "dgCMatrix")) {
    return(x)
  }
  if (is.matrix(x)) {
    # Going through a general matrix keeps Matrix from searching for symmetry.
    return(methods::as(methods::as(methods::as(x, "generalMatrix"), "CsparseMatrix"), "dMatrix"))
  }
  methods::as(methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix"), "dMatrix")
}

# Lines that a spreadsheet left empty. NaN is the result of a computation, so it is not empty, and
# neither is a row that has a name.
drop_empty <- function(table, arg) {
  values <- table$values
  if (!is.matrix(values) || !anyNA(values)) {
    return(table)
  }
  filled <- !is.na(values) | is.nan(values)
  named <- if (is.null(rownames(values))) FALSE else !is_blank(rownames(values))
  kept <- list(rowSums(filled) > 0 | named, colSums(filled) > 0)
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
  table$values <- values[kept[[1]], kept[[2]], drop = FALSE]
  if (!is.null(table$metadata)) {
    table$metadata <- table$metadata[kept[[1]], , drop = FALSE]
  }
  table$kept <- kept
  table
}

sample_side <- function(table) if (table$flipped) 2 else 1
sample_count <- function(table) dim(table$values)[sample_side(table)]
sample_names <- function(table) dimnames(table$values)[[sample_side(table)]]
gene_count <- function(table) dim(table$values)[3 - sample_side(table)]
given_gene_names <- function(table) dimnames(table$values)[[3 - sample_side(table)]]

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

# The values with samples in rows, checked.
sample_matrix <- function(table, arg, samples = NULL) {
  values <- if (table$flipped) Matrix::t(table$values) else table$values
  if (!is.null(samples)) {
    rownames(values) <- rownames(values) %||% seq_len(nrow(values))
    values <- values[samples, , drop = FALSE]
  }
  check_finite(list(values = values, flipped = FALSE), arg)
  values
}

stored_numbers <- function(values) {
  if (is.matrix(values)) values else values@x
}

# Words for where the stored number at `position` lies.
locate <- function(table, position) {
  values <- table$values
  cell <- if (is.matrix(values)) {
    c((position - 1) %% nrow(values), (position - 1) %/% nrow(values)) + 1
  } else {
    c(values@i[position] + 1, findInterval(position - 1, values@p))
  }
  label <- function(side) {
    name <- dimnames(values)[[side]][cell[side]]
    if (is.null(name)) commas(cell[side]) else some(name)
  }
  paste("sample", label(sample_side(table)), "and gene", label(3 - sample_side(table)))
}

check_finite <- function(table, arg) {
  position <- cpp_first_beyond(stored_numbers(table$values), 1e100)
  if (position == 0) {
    return(invisible())
  }
  value <- stored_numbers(table$values)[position]
  hint <- if (is.finite(value)) {
    "Values must be at most 1e100 in size."
  } else if (is.infinite(value)) {
    "A logarithm of zero gives this; use log1p(), or add a small count first."
  } else {
    "Impute missing values, or remove the genes or samples that have them."
  }
  refuse(c("{.arg {arg}} has the value {format(value)} at {locate(table, position)}.", i = hint))
}

report_constant <- function(genes, constant) {
  if (all(constant)) {
    refuse("Every gene is constant, so there is nothing to fit.")
  }
  if (any(constant)) {
    inform(
      "{sum(constant)} constant gene{?s} take{?s/} no part in the fit: {some(genes[constant])}."
    )
  }
}
