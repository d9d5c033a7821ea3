# The numbers of a table: how they are stored, and what is wrong with them.

# Matrix's coercions, and even dim() of a sparse matrix read from a file, need it to be loaded.
#' @importClassesFrom Matrix dgCMatrix
NULL

as_values <- function(x, arg) {
  if (isS4(x) && length(dim(x)) == 2) {
    x <- if (methods::is(x, "sparseMatrix")) as_sparse(x) else read_in_blocks(x)
    if (!is.matrix(x)) return(x)
  }
  if (is.atomic(x) && length(x) > 0 && length(dim(x)) < 2) {
    x <- matrix(declare_missing(x), dimnames = list(names(x), NULL))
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
  # Going through a general matrix keeps Matrix from searching for symmetry.
  steps <- c("generalMatrix", "CsparseMatrix")
  Reduce(methods::as, c(if (is.matrix(x)) steps else rev(steps), "dMatrix"), x)
}

# A matrix on disk, or any other that can give its columns. It becomes dense only if most of it is
# filled.
read_in_blocks <- function(x) {
  width <- max(1, 2e6 %/% nrow(x))
  read <- function(columns) as_sparse(as.matrix(x[, columns, drop = FALSE]))
  filled <- if (all(dim(x) > 0)) {
    Matrix::mean(read(spread_over(ncol(x), min(width, 50))) != 0)
  } else {
    1
  }
  remedy <- "Keep fewer genes or samples."
  if (!isTRUE(filled < 0.5)) {
    check_memory(8 * prod(dim(x)), "A dense copy of the data", remedy)
    return(as.matrix(x))
  }
  check_memory(24 * filled * prod(dim(x)), "A sparse copy of the data", remedy)
  blocks <- lapply(split(seq_len(ncol(x)), (seq_len(ncol(x)) - 1) %/% width), read)
  joined <- function(part) unlist(lapply(blocks, part), use.names = FALSE)
  ends <- cumsum(as.double(joined(function(block) diff(block@p))))
  if (ends[ncol(x)] > .Machine$integer.max) {
    refuse(c("A sparse matrix holds about 2e9 values, and the data have more.", i = remedy))
  }
  methods::new(
    "dgCMatrix",
    i = joined(function(block) block@i),
    p = as.integer(c(0, ends)),
    x = joined(function(block) block@x),
    Dim = as.integer(dim(x)),
    Dimnames = dimnames(x) %||% list(NULL, NULL)
  )
}

# At most `most` positions, evenly spread over 1 to `count`.
spread_over <- function(count, most) {
  unique(round(seq.int(1, count, length.out = min(count, most))))
}

# A dense part of the values, small enough for any test to be quick.
glimpse <- function(values, rows = 300, columns = 300) {
  as.matrix(values[
    spread_over(nrow(values), rows),
    spread_over(ncol(values), columns),
    drop = FALSE
  ])
}

# haven keeps a missing value's code, and lists the codes beside the column.
declare_missing <- function(column) {
  if (!inherits(column, "haven_labelled")) {
    return(column)
  }
  values <- stats::setNames(as.vector(unclass(column)), names(column))
  range <- attr(column, "na_range")
  missing <- values %in% attr(column, "na_values")
  if (!is.null(range)) {
    missing <- missing | (values >= range[1] & values <= range[2])
  }
  replace(values, which(missing), NA)
}

stored_numbers <- function(values) {
  if (is.matrix(values)) values else values@x
}

# Words for the stored number at `position`, and where it lies.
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
  value <- format(stored_numbers(values)[position])
  paste(
    "the value",
    value,
    "at sample",
    label(sample_side(table)),
    "and gene",
    label(gene_side(table))
  )
}

check_finite <- function(table, arg, missing = FALSE) {
  position <- cpp_first_beyond(stored_numbers(table$values), 1e100, missing)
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
  refuse(c("{.arg {arg}} has {locate(table, position)}.", i = hint))
}
