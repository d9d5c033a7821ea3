# Guides in any form, as a sparse 0/1 matrix of cells by guides.

# A sheet whose values are a matrix with cells in rows. `unlabelled` are its rows with no label.
read_guides <- function(guides, table) {
  sheet <- read_sheet(joined_by_cell(guides, table), table, "guides")
  sheet$sources <- guide_sources(guides)
  values <- sheet$values
  if (is.data.frame(values)) {
    check_label_columns(values)
  }
  labelled <- NCOL(values) == 1 && is_text(if (is.data.frame(values)) values[[1]] else values)
  if (labelled || length(dim(values)) < 2) {
    sheet <- single_column(sheet, "guides")
    return(utils::modifyList(
      sheet,
      if (labelled) label_matrix(sheet$values) else list(values = cbind(guide = sheet$values))
    ))
  }
  if (is.data.frame(values)) {
    sheet$values <- numeric_columns(as.list(values), "guides", values)
  } else {
    sheet$values <- as_values(values, "guides")
  }
  if (sheet$aligned || !has_guides_in_rows(sheet, table)) {
    return(sheet)
  }
  inform("{.arg guides} has guides in rows, so it was transposed.")
  rownames(sheet$values) <- sheet$ids
  new_sheet(Matrix::t(sheet$values), colnames(sheet$values))
}

# A long table has a row for each cell and guide. A cell's guides become one label.
joined_by_cell <- function(guides, table) {
  texts <- if (is.data.frame(guides) && ncol(guides) %in% 2:10) Filter(is_text, guides)
  are_cells <- function(column) {
    anyDuplicated(column) > 0 &&
      mean(
        column %in% unlist(dimnames(table$values)[if (table$settled) sample_side(table) else 1:2])
      ) >
        0.5
  }
  cells <- if (length(texts) > 1) {
    texts[names(texts) == names(texts)[1] | has_words(names(texts), sample_words)]
  }
  id <- names(Filter(are_cells, cells))[1]
  if (length(id) == 0 || is.na(id)) {
    return(guides)
  }
  label <- setdiff(names(texts), id)[1]
  if (ncol(guides) > 2) {
    refuse(c(
      "{.arg guides} is a long table, with a row for each cell and guide, and has other columns.",
      i = "Keep the rows that are true calls, and give only {some(c(id, label))}. Or widen its
           counts
           with {.code xtabs(count ~ cell + guide, guides)}, and call {.fn assign_guides}."
    ))
  }
  vapply(split(clean_text(guides[[label]]), clean_text(guides[[id]])), paste, "", collapse = "|")
}

# A table of calls, such as Cell Ranger's, has more than the labels.
check_label_columns <- function(frame) {
  labels <- Filter(
    function(column) {
      is_text(column) && mean(grepl("[[:alpha:]]", clean_text(utils::head(column, 200)))) > 0.5
    },
    frame
  )
  if (ncol(frame) > 1 && length(labels) > 0) {
    refuse(c(
      "{.arg guides} has other columns beside its labels, {some(names(labels))}.",
      i = "Give only the column of cell ids and {some(names(labels)[1])}."
    ))
  }
}

has_guides_in_rows <- function(sheet, table) {
  sizes <- c(if (table$settled) sample_count(table) else dim(table$values), lengths(table$kept))
  names <- unlist(dimnames(table$values), use.names = FALSE)
  shared <- c(sum(sheet$ids %in% names), sum(colnames(sheet$values) %in% names))
  fits <- dim(sheet$values) %in% sizes
  larger_side(fits) %||% (!any(fits) && shared[2] > shared[1])
}

# Cell Ranger joins the guides of a cell with "|".
label_matrix <- function(labels) {
  labels <- as_labels(labels)
  pieces <- strsplit(levels(labels), "|", fixed = TRUE)
  guides <- split_joined(trimws(unlist(pieces)), levels(labels))
  owners <- factor(rep(rep(seq_along(pieces), lengths(pieces)), lengths(guides)), seq_along(pieces))
  parts <- lapply(unname(split(as.character(unlist(guides)), owners)), setdiff, "")
  several <- lengths(parts) > 1
  names <- unique(c(unlist(parts[!several]), sort_text(as.character(unlist(parts[several])))))
  joined <- sum(several[labels], na.rm = TRUE)
  if (joined > 0) {
    inform("{joined} cell{?s} ha{?s/ve} several guides, as in {some(levels(labels)[several][1])}.")
  }
  columns <- split(
    match(unlist(parts), names),
    factor(rep(seq_along(parts), lengths(parts)), seq_along(parts))
  )[labels]
  list(
    values = indicator_matrix(
      rep(seq_along(labels), lengths(columns)),
      as.integer(unlist(columns, use.names = FALSE)),
      length(labels),
      names
    ),
    unlabelled = which(lengths(columns) == 0)
  )
}

# The guides in each label. Any other mark joins guides only if each part is `known` as a label by
# itself. A guide's name may hold the same mark, so every cut is tried.
split_joined <- function(labels, known) {
  parts <- as.list(labels)
  marks <- gregexpr("[-,;:_+/& ]+", labels)
  owner <- rep(seq_along(labels), lengths(marks))
  at <- unlist(marks)
  first <- substr(labels[owner], 1, at - 1)
  rest <- substring(labels[owner], at + unlist(lapply(marks, attr, "match.length")))
  cuts <- which(at > 1 & first %in% known)
  if (length(cuts) == 0) {
    return(parts)
  }
  others <- split_joined(rest[cuts], known)
  whole <- !seq_along(cuts) %in% rep(seq_along(cuts), lengths(others))[!unlist(others) %in% known]
  parts[rev(owner[cuts[whole]])] <- rev(Map(c, first[cuts[whole]], others[whole]))
  parts
}

guide_matrix <- function(guides, control) {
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
  control_guides <- NULL
  if (!is.null(control)) {
    columns <- find_controls(control, names, entries)
    own <- entries$j %in% columns
    control_guides <- indicator_matrix(
      entries$i[own],
      match(entries$j[own], columns),
      cells,
      names[columns]
    )
    entries$j[entries$j %in% columns] <- columns[1]
    control <- names[columns[1]]
    names[columns[-1]] <- NA
  }
  guides <- drop_empty_guides(entries, cells, names)
  if (ncol(guides) == length(control)) {
    refuse("{.arg guides} has no guide with a cell, other than the control.")
  }
  list(
    guides = guides,
    control = if (!is.null(control)) match(control, colnames(guides)),
    control_guides = control_guides
  )
}

count_guides <- function(screen) {
  max(ncol(screen$guides), 0) - length(screen$control) + max(ncol(screen$control_guides), 0)
}

# assign_guides() leaves each target's single guides on its result, with a column for each pair of
# guide and target. They are believed only while they still add up to it.
guide_sources <- function(guides) {
  sources <- attr(guides, "sources")
  if (
    !is.null(sources) && identical(dim(guides), c(nrow(sources$guides), nlevels(sources$targets)))
  ) {
    pooled <- pool_guides(sources$guides, sources$targets)
    if (identical(colnames(pooled), colnames(guides)) && !any(pooled != guides)) sources
  }
}

pool_guides <- function(guides, targets) {
  entries <- Matrix::mat2triplet(guides)
  pooled <- indicator_matrix(
    entries$i,
    as.integer(targets)[entries$j],
    nrow(guides),
    levels(targets)
  )
  rownames(pooled) <- rownames(guides)
  pooled
}

# guide_matrix() of some rows of a sheet, with `weights`: the variance of each column's mean over
# that of a single guide's. A control may be named by its target or by its guides.
screen_guides <- function(sheet, rows, control) {
  guides <- sheet$values
  sources <- sheet$sources
  if (!is.null(sources) && !is.null(control) && !identical(control, NA)) {
    named <- if (is.numeric(control)) colnames(guides)[control] else as.character(control)
    is_control <- sources$targets %in% named | colnames(sources$guides) %in% named
    controls <- unique(colnames(sources$guides)[is_control])
    both <- intersect(controls, colnames(sources$guides)[!is_control])
    if (length(both) > 0) {
      refuse("{some(both)} cannot be both a control and a guide of another target.")
    }
    control <- c(setdiff(named, sources$targets), controls)
    targets <- factor(sources$targets[!is_control])
    guides <- cbind(
      pool_guides(sources$guides[, !is_control, drop = FALSE], targets),
      sources$guides[, controls, drop = FALSE]
    )
  }
  screen <- guide_matrix(take_rows(guides, rows), control)
  screen$weights <- stats::setNames(rep(1, ncol(screen$guides)), colnames(screen$guides))
  if (!is.null(sources)) {
    cells <- split(Matrix::colSums(sources$guides), sources$targets)
    weights <- vapply(cells, function(own) sum(own^2) / max(sum(own), 1)^2, 0)
    known <- intersect(names(weights), names(screen$weights))
    screen$weights[known] <- weights[known]
  }
  c(screen, by_target = !is.null(sources))
}

nonzero_entries <- function(values) {
  if (!is.matrix(values)) {
    return(Matrix::mat2triplet(Matrix::drop0(values)))
  }
  at <- which(values != 0 | is.na(values), arr.ind = TRUE, useNames = FALSE)
  list(i = at[, 1], j = at[, 2], x = values[at])
}

indicator_matrix <- function(rows, columns, height, names) {
  indicators <- Matrix::sparseMatrix(
    rows,
    columns,
    x = rep(1, length(rows)),
    dims = c(height, length(names)),
    dimnames = list(NULL, names),
    check = FALSE
  )
  # Repeated entries were summed. `use.last.ij` would take many times as long.
  indicators@x[] <- 1
  indicators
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
