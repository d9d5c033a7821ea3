# Expression with guides, as fit_gsfa() and test_genes() take it.

# Returns a list of:
#   expression  what the core reads: a matrix, or a sparse_source()
#   genes, cells  their names
#   guides      a sparse 0/1 matrix of cells by guides, or NULL
#   control     the column of the negative control, or NULL
#   group       a factor, or NULL
# A `control` of NA means the cells that have no guide.
read_screen <- function(y, guides, control = NULL, group = NULL, assay = NULL, threads = NULL) {
  table <- if (inherits(y, "omicsplan_residuals")) {
    y
  } else {
    read_table(y, "y", assay, column_names(guides, group))
  }
  guides <- if (!is.null(guides)) tidy_guides(look_up(guides, table, "guides"), table)
  table <- orient(table, "y", guides)
  if (!inherits(table, "omicsplan_residuals")) {
    table <- ready_expression(table, threads)
  }

  if (!is.null(guides)) {
    guides <- align(guides, table, "guides")
  }
  if (!is.null(group)) {
    group <- align(as_single_column(look_up(group, table, "group"), "group"), table, "group")
  }
  known <- rep(TRUE, sample_count(table))
  for (labels in Filter(is.factor, list(guides, group <- if (!is.null(group)) as_labels(group)))) {
    known <- known & !is.na(labels)
  }
  if (!all(known)) {
    inform("Left out {sum(!known)} cell{?s} whose guide or group is missing.")
  }
  if (sum(known) < 3) {
    refuse("A screen needs at least 3 cells, and there are {sum(known)}.")
  }
  screen <- list(
    expression = screen_expression(table, known),
    genes = gene_names(table),
    cells = sample_names(table)[known],
    count = sum(known),
    group = if (!is.null(group)) droplevels(group[known])
  )
  if (is.null(guides)) {
    if (!is.null(control)) {
      refuse("{.arg control} needs {.arg guides}.")
    }
    return(screen)
  }
  c(screen, guide_matrix(if (all(known)) guides else take_rows(guides, known), control))
}

# Counts are far from Gaussian, and depend on each cell's depth, so they are never fitted as they
# are.
ready_expression <- function(table, threads) {
  check_finite(table, "y")
  numbers <- stored_numbers(table$values)
  if (cpp_first_non_count(numbers) > 0 || gene_count(table) == 1) {
    return(table)
  }
  inform(c(
    "{.arg y} holds raw counts, so they were turned into deviance residuals.",
    i = "Call {.fn normalize_counts} yourself to choose genes or remove covariates."
  ))
  new_residuals(table, NULL, NULL, "deviance", threads)
}

screen_expression <- function(table, known) {
  if (!is.matrix(table$values)) {
    source <- table$source %||% sparse_source(table$values, table$flipped)
    return(if (all(known)) source else keep_cells(source, known))
  }
  values <- if (table$flipped) t(table$values) else table$values
  if (all(known)) values else values[known, , drop = FALSE]
}

as_labels <- function(values) {
  text <- clean_text(values)
  levels <- if (is.factor(values)) {
    unique(trimws(levels(values)))
  } else {
    sort_text(unique(text))
  }
  stats::setNames(factor(text, levels[!is_blank(levels)]), names(values))
}

# A factor, or a matrix with cells in rows.
tidy_guides <- function(guides, table) {
  from_table <- attr(guides, "from_table")
  if (is.data.frame(guides)) {
    guides <- name_rows(guides)
  }
  if (
    is.null(dim(guides)) ||
      (ncol(guides) == 1 &&
        (is.character(guides) || (is.data.frame(guides) && is_text(guides[[1]]))))
  ) {
    guides <- as_single_column(guides, "guides")
    return(structure(
      if (is_text(guides)) as_labels(guides) else cbind(guide = guides),
      from_table = from_table
    ))
  }
  values <- if (is.data.frame(guides)) {
    structure(
      numeric_columns(as.list(guides), "guides", guides),
      dimnames = list(own_names(guides), names(guides))
    )
  } else {
    as_values(guides, "guides")
  }
  sizes <- c(if (table$settled) sample_count(table) else dim(table$values), lengths(table$kept))
  if (!nrow(values) %in% sizes && ncol(values) %in% sizes) {
    inform("{.arg guides} has guides in rows, so it was transposed.")
    values <- Matrix::t(values)
  }
  if (is.matrix(values)) {
    attr(values, "from_table") <- from_table
  }
  values
}

guide_matrix <- function(guides, control) {
  if (is.factor(guides)) {
    guides <- indicator_matrix(
      seq_along(guides),
      as.integer(guides),
      length(guides),
      levels(guides)
    )
  }
  names <- unique_names(colnames(guides), ncol(guides), "guide")
  entries <- nonzero_entries(guides)
  wrong <- which(!entries$x %in% 1)
  if (length(wrong) > 0) {
    refuse(c(
      "{.arg guides} must hold 0 and 1, but has {entries$x[wrong[1]]} for
       {some(names[entries$j[wrong[1]]])} in cell {entries$i[wrong[1]]}.",
      i = "Assign guides to cells from their counts first. Give numbered guides as a factor."
    ))
  }
  cells <- nrow(guides)
  if (identical(control, NA)) {
    baseline <- setdiff(seq_len(cells), entries$i)
    return(list(
      guides = drop_empty_guides(entries, cells, names),
      baseline = if (length(baseline) > 1) baseline
    ))
  }
  if (!is.null(control)) {
    columns <- find_controls(control, names, entries)
    entries$j[entries$j %in% columns] <- columns[1]
    control <- names[columns[1]]
    names[columns[-1]] <- NA
  }
  guides <- drop_empty_guides(entries, cells, names)
  if (ncol(guides) == length(control)) {
    refuse("{.arg guides} has no guide with a cell, other than the control.")
  }
  list(guides = guides, control = if (!is.null(control)) match(control, colnames(guides)))
}

nonzero_entries <- function(values) {
  if (!is.matrix(values)) {
    return(Matrix::mat2triplet(Matrix::drop0(values)))
  }
  at <- which(values != 0 | is.na(values), arr.ind = TRUE, useNames = FALSE)
  list(i = at[, 1], j = at[, 2], x = values[at])
}

indicator_matrix <- function(rows, columns, height, names) {
  Matrix::sparseMatrix(
    rows,
    columns,
    x = rep(1, length(rows)),
    dims = c(height, length(names)),
    dimnames = list(NULL, names),
    use.last.ij = TRUE,
    check = FALSE
  )
}

find_controls <- function(control, names, entries) {
  columns <- if (is.numeric(control)) {
    match(control, seq_along(names))
  } else {
    match(as.character(control), names)
  }
  if (length(columns) == 0 || anyNA(columns)) {
    refuse(c(
      "{.arg control} names no guide: {some(control[is.na(columns)])}.",
      i = "The guides are {some(names, 10)}."
    ))
  }
  if (!any(entries$j %in% columns)) {
    refuse("No cell has the control guide {some(names[columns])}.")
  }
  unique(columns)
}

# A name of NA marks a control that was merged into another.
drop_empty_guides <- function(entries, cells, names) {
  used <- seq_along(names) %in% entries$j
  empty <- names[!used & !is.na(names)]
  if (!any(used)) {
    refuse("No cell has a guide.")
  }
  if (length(empty) > 0) {
    inform("Left out {length(empty)} guide{?s} with no cell: {some(empty)}.")
  }
  indicator_matrix(entries$i, cumsum(used)[entries$j], cells, names[used])
}
