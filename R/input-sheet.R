# A sheet is what one argument says of the samples: a trait, guides, groups, covariates or folds. It
# is a list of:
#   values   a vector, or a data frame or matrix with a row for each sample
#   ids      the samples' names, if it has them
#   loose    whether those may be only the numbers that R gave the rows
#   column   the header of the ids, if they were a column
#   aligned  whether it came out of the table, and so is in its order

# Whether text names columns of `x`. Labels repeat, or there is one for each sample.
is_column_names <- function(value, x) {
  is.character(value) &&
    is.null(dim(value)) &&
    (length(value) == 1 || (anyDuplicated(value) == 0 && length(value) < min(dim(x), Inf)))
}

column_names <- function(companions, x) {
  unlist(Filter(function(value) is_column_names(value, x), companions))
}

# What the sheets could be joined on, before it is known which of their columns holds the ids.
sheet_keys <- function(companions) {
  frames <- Filter(function(value) is_frame(value) && ncol(value) > 1, companions)
  names <- lapply(companions, function(value) {
    if (is.data.frame(value)) {
      frame_names(value)
    } else if (is.null(dim(value))) {
      names(value)
    } else {
      rownames(value)
    }
  })
  firsts <- lapply(frames, function(frame) frame[[1]])
  list(
    headers = vapply(frames, function(frame) names(frame)[1], ""),
    ids = unlist(c(
      Filter(Negate(is_numbering), names),
      lapply(Filter(is_distinct_whole, firsts), as_ids)
    ))
  )
}

new_sheet <- function(values, ids = NULL, loose = is_numbering(ids), aligned = FALSE) {
  list(values = values, ids = ids, loose = loose, aligned = aligned)
}

read_sheet <- function(value, table, arg) {
  if (is.null(value)) {
    return(NULL)
  }
  if (is.character(value) && is.null(dim(value)) && length(value) > 0) {
    if (anyDuplicated(value) == 0 && all(value %in% names(table$metadata))) {
      return(new_sheet(as.data.frame(table$metadata[value]), aligned = TRUE))
    }
    if (length(value) == 1 && !is.null(table)) {
      value <- table$assays[[value]] %||% refuse_column(value, table, arg)
    }
  }
  if (is_container(value)) {
    value <- Matrix::t(read_container(value, arg, NULL, prefer = "counts")$values)
  }
  value <- pack_survival(value)
  if (is_sheet_table(value)) {
    return(frame_sheet(as_frame(if (rlang::is_bare_list(value)) list2DF(value) else value), table))
  }
  ids <- if (length(dim(value)) == 2) rownames(value) else names(value)
  new_sheet(declare_missing(value), ids)
}

is_sheet_table <- function(value) {
  is_frame(value) ||
    (rlang::is_bare_list(value) && rlang::is_named(value) && length(unique(lengths(value))) == 1) ||
    (is.matrix(value) && isTRUE(has_words(colnames(value)[1], identifier_words)))
}

refuse_column <- function(name, table, arg) {
  available <- c(
    names(table$metadata),
    names(table$assays),
    if (!table$flipped) colnames(table$values)
  )
  refuse(c(
    "{.arg {arg}} is {.val {name}}, but the data have no column of that name.",
    i = if (length(available) > 0) "The columns are {some(available, 10)}."
  ))
}

# A data frame's column of ids becomes the sheet's, and its empty lines go.
frame_sheet <- function(frame, table) {
  frame <- as.data.frame(frame)
  frame <- frame[!vapply(frame, function(column) !is.matrix(column) && all(is_blank(column)), NA)]
  id <- if (ncol(frame) > 1) find_sheet_ids(frame, table)
  if (length(id) == 0) {
    return(new_sheet(frame, frame_names(frame), has_loose_names(frame)))
  }
  ids <- as_ids(frame[[id]])
  numbered <- has_row_numbers(frame)
  values <- frame[-c(id, if (numbered) 1, which(names(frame) == "FID"))]
  values <- take_frame_rows(values, !is_blank(ids))
  c(new_sheet(values, ids[!is_blank(ids)], loose = numbered && id == 1), column = names(frame)[id])
}

has_row_numbers <- function(frame) {
  starts_with_row_names(names(frame)) && is_distinct_whole(frame[[1]])
}

# The column that holds the table's own names, or else one that looks like ids.
find_sheet_ids <- function(frame, table) {
  names <- unlist(dimnames(table$values), use.names = FALSE)
  distinct <- unname(which(vapply(frame, is_distinct_whole, NA)))
  named <- distinct[has_words(names(frame)[distinct], identifier_words)]
  numbered <- if (has_row_numbers(frame)) 1
  text <- find_text_ids(as.list(frame))
  candidates <- unique(c(text, rev(named), setdiff(distinct, numbered), numbered))
  shares <- vapply(frame[candidates], function(column) mean(as_ids(column) %in% names), 0)
  has_names <- !has_loose_names(frame) && mean(frame_names(frame) %in% names) > 0.9
  found <- c(candidates[shares > 0.9], if (!has_names) c(text, rev(named), numbered))
  utils::head(setdiff(found, which(names(frame) %in% table$not_ids)), 1)
}

# The sheet with its values as a vector, from a vector or from a table with one column of them.
single_column <- function(sheet, arg) {
  values <- sheet$values
  if (length(dim(values)) == 2 && nrow(values) == 1 && ncol(values) > 1 && !is.data.frame(values)) {
    return(single_column(new_sheet(Matrix::t(values), colnames(values)), arg))
  }
  if (length(dim(values)) == 2) {
    if (ncol(values) != 1) {
      refuse(c(
        "{.arg {arg}} must have one column of values, not {ncol(values)}:
         {some(colnames(values))}.",
        i = "Give only that column, and any column of ids under the name {.val id}.",
        i = if (arg == "y" && ncol(values) == 2) {
          "For survival, give {.code survival::Surv(time, status == 1)}, with the value that marks
           an event."
        }
      ))
    }
    sheet$values <- if (is.data.frame(values)) {
      pack_survival(declare_missing(values[[1]]))
    } else {
      values[, 1]
    }
    return(single_column(sheet, arg))
  }
  if (!is.atomic(values) || length(values) == 0 || length(dim(values)) > 2) {
    refuse(
      "{.arg {arg}} must be a vector with a value for each sample, not {describe_value(values)}."
    )
  }
  sheet
}

read_column <- function(value, table, arg) single_column(read_sheet(value, table, arg), arg)

as_single_column <- function(value, arg) {
  sheet <- read_column(value, NULL, arg)
  stats::setNames(sheet$values, if (!sheet$loose) sheet$ids)
}
