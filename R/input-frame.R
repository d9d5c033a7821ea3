# Data frames, as they come out of read.csv() and its relatives.

is_frame <- function(x) is.data.frame(x) || (isS4(x) && methods::is(x, "DataFrame"))

as_frame <- function(x) {
  if (is.data.frame(x)) {
    # The sample table of phyloseq is an S4 data frame.
    return(
      if (isS4(x)) {
        structure(x@.Data, names = x@names, row.names = x@row.names, class = "data.frame")
      } else {
        x
      }
    )
  }
  if (is.matrix(x)) {
    return(as.data.frame(unclass(x)))
  }
  BiocGenerics::as.data.frame(x, optional = TRUE)
}

# Unless glmnet is loaded, taking rows drops the strata of a column from its stratifySurv().
take_frame_rows <- function(frame, rows) {
  kept <- frame[rows, , drop = FALSE]
  for (column in which(vapply(frame, \(own) !is.null(attr(own, "strata")), NA))) {
    strata <- stats::setNames(attr(frame[[column]], "strata"), rownames(frame))
    attr(kept[[column]], "strata") <- unname(strata[rows])
  }
  kept
}

# The row names of a data frame, unless R made them up.
frame_names <- function(frame) {
  if (.row_names_info(frame) > 0) as.character(attr(frame, "row.names"))
}

# Whole-number row names may be ids, or may be left over from taking some rows of a larger frame.
has_loose_names <- function(frame) {
  !is.character(attr(frame, "row.names")) || is_numbering(frame_names(frame))
}

# `columns` that the frame has become metadata, and the rest its values.
read_frame <- function(frame, arg, columns = NULL, genes = NULL) {
  cells <- as.list(frame)
  check_encoding(names(cells) %||% "")
  described <- names(cells) %in% columns
  metadata <- if (any(described)) tibble::new_tibble(cells[described], nrow = nrow(frame))
  cells <- cells[!described]
  refuse_long(cells, arg)
  id <- find_text_ids(cells)
  check_header(cells, id, arg)
  wanted <- seq_along(cells)
  if (!is.null(genes) && all(genes %in% names(cells))) {
    wanted <- which(names(cells) %in% genes)
    id <- setdiff(id, wanted)
  }
  rest <- vctrs::new_data_frame(cells, nrow(frame))
  values <- numeric_columns(cells[setdiff(wanted, id)], arg, rest)
  if (length(id) == 1) {
    values <- name_rows(values, cells[[id]], names(cells)[id])
  } else {
    rownames(values) <- frame_names(frame)
  }
  list(
    values = values,
    metadata = metadata,
    loose = length(id) == 0 && has_loose_names(frame),
    vouched = names(cells)[vapply(cells, inherits, NA, "AsIs")],
    categories = category_columns(cells)
  )
}

# Two columns of repeated labels that together name each row: a sample, and a feature.
refuse_long <- function(cells, arg) {
  labels <- if (length(cells) <= 50) lapply(Filter(is_text, cells), vctrs::vec_group_id)
  counts <- vapply(labels, attr, 0, "n")
  labels <- labels[counts >= 3 & counts <= lengths(labels) / 3]
  labels <- labels[order(!has_words(names(labels), sample_words))]
  for (pair in if (length(labels) > 1) utils::combn(names(labels), 2, simplify = FALSE)) {
    if (
      prod(counts[pair]) <= 2 * length(cells[[1]]) &&
        !vctrs::vec_duplicate_any(list2DF(labels[pair]))
    ) {
      varies <- function(column) is.numeric(column) && length(unique(column)) > max(counts[pair])
      value <- c(utils::tail(names(Filter(varies, cells)), 1), "value")[1]
      line <- sprintf(
        "tidyr::pivot_wider(%s, id_cols = %s, names_from = %s, values_from = %s)",
        arg,
        some(pair[1]),
        some(pair[2]),
        some(value)
      )
      refuse(
        line = line,
        c(
          "{.arg {arg}} is a long table, with a row for each {some(pair[1])} and {some(pair[2])}.",
          i = "Widen it with {.code {line}}, and add any trait's column to {.arg id_cols}."
        )
      )
    }
  }
}

# Factors or text whose few labels are digits, such as clusters 1 to 4. When most columns are such,
# that is only how the table was read.
category_columns <- function(cells) {
  texts <- Filter(is_text, cells)
  repeats_digits <- function(column) {
    labels <- levels(as_labels(column))
    length(labels) > 1 && length(labels) <= length(column) / 2 && all(grepl("^-?[0-9]+$", labels))
  }
  if (length(texts) <= length(cells) / 2) names(Filter(repeats_digits, texts))
}

# fread() takes a header of numbers for data, and the header's first cell is empty.
check_header <- function(cells, id, arg) {
  if (identical(names(cells)[1:2], c("V1", "V2")) && isTRUE(id == 1) && is_blank(cells[[1]][1])) {
    refuse(c(
      "The first row of {.arg {arg}} has no name, and looks like the file's header.",
      i = "Read the file with {.code header = TRUE}."
    ))
  }
}

# The position of the text column that names the rows, if there is one. Digits name them only if
# they were kept as text when the other columns were not.
find_text_ids <- function(cells) {
  texts <- which(vapply(cells, is_text, NA))
  for (position in utils::head(texts[names(texts) != "FID"], if (length(cells) > 1) 2 else 0)) {
    text <- as.character(cells[[position]])
    text <- text[!is_blank(text)]
    digits <- grepl("^[0-9]+$", text)
    numbers <- looks_numeric(text)
    headed <- has_words(names(cells)[position], identifier_words) ||
      (position == 1 && starts_with_row_names(names(cells)))
    alone <- position == 1 && length(texts) < length(cells) && anyDuplicated(text) == 0
    coded <- (headed && all(digits | !numbers)) || (alone && all(digits))
    if (length(unique(text)) > length(text) / 2 && (coded || mean(numbers) < 0.5)) {
      return(position)
    }
  }
  integer()
}

numeric_columns <- function(cells, arg, frame) {
  for (position in which(vapply(cells, is.object, NA) | !vapply(cells, is.numeric, NA))) {
    cells[[position]] <- parse_numbers(cells[[position]], names(cells)[position], arg, frame)
  }
  nested <- vapply(cells, is.matrix, NA)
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
