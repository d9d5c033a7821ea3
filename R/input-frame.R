# Data frames, as they come out of read.csv() and its relatives.

id_header <- paste0(
  "^(x\\.{0,3})?(.*[._ ])?",
  "(ids?|names?|sample|cell|barcode|patient|subject|gene|probe|symbol)(id)?$"
)
gene_header <- "gene|probe|symbol|feature|ensembl|transcript|protein"

# `columns` that the frame has become metadata, and the rest its values.
read_frame <- function(frame, arg, columns = NULL, genes = NULL) {
  row_names <- attr(frame, "row.names")
  cells <- as.list(frame)
  check_encoding(names(cells) %||% "")
  described <- names(cells) %in% columns
  metadata <- if (any(described)) tibble::new_tibble(cells[described], nrow = nrow(frame))
  cells <- cells[!described]
  if (!is.null(genes) && all(genes %in% names(cells))) {
    return(list(values = numeric_columns(cells[names(cells) %in% genes], arg, frame)))
  }
  check_annotation(cells, arg)

  id <- find_ids(cells)
  values <- numeric_columns(cells[setdiff(seq_along(cells), id)], arg, frame)
  if (length(id) == 1) {
    if (!is_row_number(cells[[id]])) {
      rownames(values) <- clean_text(cells[[id]])
    }
    names(dimnames(values)) <- c(names(cells)[id], "")
  } else if (is.character(row_names)) {
    rownames(values) <- row_names
  }
  check_totals(rownames(values), arg)
  list(values = values, metadata = metadata)
}

# Spreadsheets and HTSeq put their summaries under the data.
check_totals <- function(names, arg) {
  last <- utils::tail(names, 5)
  found <- last[grepl(
    "^((grand )?total|sum|mean|average|__no_feature|__ambiguous)$",
    last,
    ignore.case = TRUE,
    useBytes = TRUE
  )]
  if (length(found) > 0) {
    refuse("Row {some(found[1])} of {.arg {arg}} looks like a summary, not data. Remove it.")
  }
}

is_row_number <- function(column) {
  is.numeric(column) &&
    identical(as.double(column[!is.na(column)]), as.double(seq_len(sum(!is.na(column)))))
}

# The position of the column that names the rows, if there is one.
find_ids <- function(cells) {
  for (position in utils::head(which(vapply(cells, is_text, TRUE)), 2)) {
    text <- as.character(cells[[position]])
    text <- text[!is_blank(text)]
    distinct <- length(text) > 0 && length(unique(text)) > 0.5 * length(text)
    headed <- grepl(id_header, tolower(names(cells)[position]))
    coded <- all(grepl("^[0-9]+$", text)) && (headed || position == 1)
    if (distinct && length(cells) > 1 && (coded || mean(looks_numeric(text)) < 0.5)) {
      return(position)
    }
  }
  if (length(cells) > 1 && is_numbered_id(cells[[1]], names(cells)[1])) 1L else integer()
}

# Row numbers that write.csv() adds, and numeric identifiers under a header that says so.
is_numbered_id <- function(column, header) {
  if (!is.numeric(column) || is.matrix(column)) {
    return(FALSE)
  }
  values <- column[!is.na(column)]
  whole <- length(values) > 2 && all(values == round(values)) && anyDuplicated(values) == 0
  unnamed <- header %in% c("", "X", "V1", "...1", "X1") && !is.unsorted(values)
  whole && (unnamed || (grepl(id_header, tolower(header)) && !grepl("^ID[0-9]", header)))
}

check_annotation <- function(cells, arg) {
  found <- intersect(c("Chr", "Start", "End", "Strand", "Length"), names(cells))
  if (length(found) >= 3 || ("Geneid" %in% names(cells) && length(found) > 0)) {
    refuse(c(
      "Column {.val {found[1]}} of {.arg {arg}} holds {some(cells[[found[1]]][1])}, which is not
       expression.",
      i = "This looks like featureCounts annotation. Remove the column{?s} {.val {found}}."
    ))
  }
}

numeric_columns <- function(cells, arg, frame) {
  nested <- vapply(cells, is.matrix, TRUE)
  for (position in which(!vapply(cells, is.numeric, TRUE))) {
    cells[[position]] <- parse_numbers(cells[[position]], names(cells)[position], arg, frame)
  }
  labels <- as.list(names(cells))
  labels[nested] <- Map(
    function(block, name) colnames(block) %||% paste0(name, seq_len(ncol(block))),
    cells[nested],
    labels[nested]
  )
  values <- unlist(lapply(cells, as.double), use.names = FALSE) %||% double()
  dim(values) <- c(nrow(frame), length(unlist(labels)))
  dimnames(values) <- list(NULL, unlist(labels))
  values
}
