# Expression with guides, as fit_gsfa() and test_genes() take it.

# Returns a list of:
#   expression  what the core reads: a matrix, or a sparse_source()
#   genes, cells  their names
#   guides      a sparse 0/1 matrix of cells by guides, or NULL
#   control     the column of the negative control, or NULL
#   control_guides, weights, by_target  see screen_guides()
#   group       a factor, or NULL
# A `control` of NA means the cells that have no guide.
read_screen <- function(y, guides, control = NULL, group = NULL, assay = NULL, threads = NULL) {
  table <- if (inherits(y, "omicsplan_residuals")) {
    y
  } else {
    read_table(y, "y", assay, list(guides, group))
  }
  guides <- if (!is.null(guides)) read_guides(guides, table)
  table <- orient(table, "y", guides)
  if (!inherits(table, "omicsplan_residuals")) {
    table <- ready_expression(table, threads)
  }

  known <- rep(TRUE, sample_count(table))
  if (!is.null(guides)) {
    rows <- sheet_rows(guides, table, "guides", partial = TRUE)
    known <- !rows %in% c(NA, guides$unlabelled)
  }
  if (!is.null(group)) {
    group <- as_labels(align(read_column(group, table, "group"), table, "group"))
    known <- known & !is.na(group)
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
  c(screen, screen_guides(guides, rows[known], control))
}

# Counts are far from Gaussian, and depend on each cell's depth, so they are never fitted as they
# are.
ready_expression <- function(table, threads) {
  check_finite(table, "y")
  kind <- table_kind(table, cells = TRUE)
  if (kind == "none" || (kind != "counts" && isTRUE(table$vouched))) {
    return(table)
  }
  if (kind != "counts") {
    table$values <- measured_matrix(table, "y", "auto", threads = threads, cells = TRUE)$values
    table$kept <- if (table$flipped) rev(table$kept) else table$kept
    return(replace(table, "flipped", FALSE))
  }
  inform(c(
    "{.arg y} holds raw counts, so they were turned into Pearson residuals.",
    i = "Call {.fn normalize_counts} yourself to choose genes or remove covariates."
  ))
  new_residuals(table, NULL, NULL, "pearson", threads)
}

screen_expression <- function(table, known) {
  if (!is.matrix(table$values)) {
    source <- table$source %||% sparse_source(table$values, table$flipped)
    return(if (all(known)) source else keep_cells(source, known))
  }
  values <- if (table$flipped) t(table$values) else table$values
  if (all(known)) values else values[known, , drop = FALSE]
}
