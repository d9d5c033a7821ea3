# Lining up what is known about the samples (a trait, guides, covariates) with a table.

# The names that an argument could be giving as columns of the table.
column_names <- function(...) {
  unlist(Filter(
    function(value) is.character(value) && is.null(dim(value)) && length(value) <= 200,
    list(...)
  ))
}

# If `value` names columns of the table's metadata, those columns; otherwise `value` itself.
look_up <- function(value, table, arg) {
  if (!is.character(value) || !is.null(dim(value))) {
    return(value)
  }
  available <- names(table$metadata)
  if (length(value) > 0 && all(value %in% available)) {
    found <- as.data.frame(table$metadata[value])
    rownames(found) <- NULL
    return(structure(found, from_table = TRUE))
  }
  if (length(value) == 1) {
    if (!table$flipped) {
      available <- c(available, colnames(table$values))
    }
    refuse(c(
      "{.arg {arg}} is {.val {value}}, but the data have no column of that name.",
      i = if (length(available) > 0) "The columns are {some(available, 10)}."
    ))
  }
  value
}

# The sample names that `value` carries. Plain row numbers are not names.
own_names <- function(value) {
  names <- if (is.data.frame(value)) {
    attr(value, "row.names")
  } else if (length(dim(value)) == 2) {
    rownames(value)
  } else {
    names(value)
  }
  if (is.character(names) && !identical(names, as.character(seq_along(names)))) names
}

looks_like_genes <- function(names) {
  names <- utils::head(names, 2000)
  identifier <- "^(ENS[A-Z]*[GT][0-9]{6}|AT[1-5]G[0-9]{5}|ILMN_|cg[0-9]{8}|gene[_ .]?[0-9]+$)|_at$"
  families <- c(
    "^ZNF[0-9]",
    "^SLC[0-9]",
    "^TMEM[0-9]",
    "^RP[LS][0-9]",
    "^FAM[0-9]",
    "^MT-",
    "^CCDC[0-9]"
  )
  length(names) > 0 &&
    (mean(grepl(identifier, utils::head(names, 50), ignore.case = TRUE, useBytes = TRUE)) > 0.8 ||
      sum(vapply(
        families,
        function(family) any(grepl(family, names, ignore.case = TRUE, useBytes = TRUE)),
        TRUE
      )) >=
        3)
}

rows_are_genes <- function(values) {
  header <- names(dimnames(values))[1] %||% ""
  barcodes <- utils::head(colnames(values), 20)
  named_so <- grepl(gene_header, tolower(header)) ||
    looks_like_genes(rownames(values)) ||
    (length(barcodes) > 0 && all(grepl("[ACGT]{12}", barcodes, useBytes = TRUE)))
  named_so && !looks_like_genes(colnames(values))
}

# Decides which side the samples are on: by the names of `companion`, else by its length, else by
# the table's own names.
orient <- function(table, arg, companion = NULL) {
  if (table$settled) {
    return(table)
  }
  fits <- c(FALSE, FALSE)
  if (!is.null(companion)) {
    names <- make.names(clean_text(own_names(companion)))
    shared <- function(side) {
      length(names) > 0 && any(make.names(clean_text(dimnames(table$values)[[side]])) %in% names)
    }
    fits <- c(shared(1), FALSE)
    if (!fits[1]) {
      fits[2] <- shared(2)
    }
    if (!any(fits)) {
      fits <- dim(table$values) == NROW(companion) | lengths(table$kept %||% 0) == NROW(companion)
    }
  }
  settle(table, arg, if (sum(fits) == 1) fits[2] else rows_are_genes(table$values))
}

settle <- function(table, arg, flipped) {
  if (flipped) {
    inform("{.arg {arg}} has genes in rows, so it was transposed.")
  }
  table[c("flipped", "settled")] <- list(flipped, TRUE)
  table
}

take_rows <- function(value, rows) {
  if (length(dim(value)) == 2) value[rows, , drop = FALSE] else value[rows]
}

# `value` with one element or row for each sample of the table, in the table's order.
align <- function(value, table, arg) {
  if (isTRUE(attr(value, "from_table"))) {
    return(value)
  }
  kept <- table$kept[[sample_side(table)]]
  if (
    !all(kept) &&
      NROW(value) == length(kept) &&
      (is.null(own_names(value)) || is.null(sample_names(table)))
  ) {
    value <- take_rows(value, which(kept))
  }
  names <- own_names(value)
  samples <- sample_names(table)
  if (
    !is.null(names) && !is.null(samples) && !identical(samples, as.character(seq_along(samples)))
  ) {
    return(
      if (identical(names, samples)) value else take_rows(value, match_samples(samples, names, arg))
    )
  }
  if (NROW(value) != sample_count(table)) {
    refuse(c(
      "{.arg {arg}} has {commas(NROW(value))} values, but the data have
       {commas(sample_count(table))} samples of {commas(gene_count(table))} genes.",
      i = if (NROW(value) == gene_count(table)) "Samples must be rows: transpose the data."
    ))
  }
  value
}

match_samples <- function(samples, names, arg) {
  rows <- match(samples, names)
  missing <- samples[is.na(rows)]
  if (length(missing) > 0) {
    spare <- setdiff(names, samples)
    twin <- spare[match(make.names(missing[1]), make.names(spare))]
    refuse(c(
      "The names of {.arg {arg}} match {length(samples) - length(missing)} of {length(samples)}
       samples.",
      x = "Only in the data: {some(missing)}.",
      x = if (length(spare) > 0) "Only in {.arg {arg}}: {some(spare)}.",
      i = if (is.na(twin)) {
        "Correct the names, or remove them to match by position."
      } else {
        "{some(twin)} and {some(missing[1])} differ only as read.csv() and data.frame() rewrite
         names.
         Read the file with {.code check.names = FALSE}."
      }
    ))
  }
  repeated <- c(samples[duplicated(samples)], intersect(names[duplicated(names)], samples))
  if (length(repeated) > 0) {
    refuse(
      "{.arg {arg}} cannot be matched by name, as some names repeat: {some(unique(repeated))}."
    )
  }
  extra <- sum(!is_blank(names)) - length(samples)
  if (extra > 0) {
    inform("{.arg {arg}} has {extra} sample{?s} that the data lack, which {?was/were} left out.")
  }
  rows
}

# A data frame's column of ids becomes its row names, and its empty lines go.
name_rows <- function(frame) {
  if (isTRUE(attr(frame, "from_table"))) {
    return(frame)
  }
  frame <- as.data.frame(frame)
  frame <- frame[!vapply(frame, function(column) !is.matrix(column) && all(is_blank(column)), TRUE)]
  id <- find_ids(as.list(frame))
  if (length(id) == 0) {
    return(frame)
  }
  ids <- clean_text(frame[[id]])
  values <- frame[!is_blank(ids), -id, drop = FALSE]
  if (is_row_number(frame[[id]])) {
    return(values)
  }
  structure(values, row.names = ids[!is_blank(ids)])
}

# A vector from a vector, or from a table with one column of values.
as_single_column <- function(value, arg) {
  if (is.data.frame(value)) {
    value <- name_rows(value)
  }
  if (length(dim(value)) == 2 && nrow(value) == 1 && ncol(value) > 1 && !is.data.frame(value)) {
    value <- Matrix::t(value)
  }
  if (length(dim(value)) == 2) {
    if (ncol(value) != 1) {
      refuse(
        "{.arg {arg}} must have one column of values, not {ncol(value)}: {some(colnames(value))}."
      )
    }
    column <- if (is.data.frame(value)) value[[1]] else value[, 1]
    return(structure(
      stats::setNames(column, own_names(value)),
      from_table = attr(value, "from_table")
    ))
  }
  if (!is.atomic(value) || length(value) == 0 || length(dim(value)) > 2) {
    refuse(
      "{.arg {arg}} must be a vector with a value for each sample, not {describe_value(value)}."
    )
  }
  value
}
