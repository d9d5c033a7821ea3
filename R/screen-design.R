# The matrix G of a GSFA fit, and which of its columns are reported.

# With fewer cells, one odd cell cannot be told from an effect.
fewest_cells <- 5

screen_groups <- function(screen) {
  if (is.null(screen$group)) rep(1L, screen$count) else as.integer(screen$group)
}

refuse_no_control <- function(screen, group) {
  refuse("Group {some(levels(screen$group)[group])} has no control cell.")
}

# The columns of G are each group's guides, then each group's constant. A contrast is a guide within
# a group, less that group's control.
published_design <- function(screen, guided) {
  group <- screen_groups(screen)
  entries <- if (guided && !is.null(screen$guides)) {
    Matrix::mat2triplet(screen$guides)
  } else {
    list(i = integer(), j = integer())
  }
  width <- max(entries$j, 1L)
  codes <- (group[entries$i] - 1L) * width + entries$j
  present <- sort(unique(codes))
  guide <- (present - 1L) %% width + 1L
  within <- (present - 1L) %/% width + 1L
  terms <- which(!guide %in% screen$control)
  controls <- if (is.null(screen$control)) {
    0L * terms
  } else {
    match((within[terms] - 1L) * width + screen$control, present)
  }
  if (anyNA(controls)) {
    refuse_no_control(screen, within[terms][is.na(controls)][1])
  }
  list(
    design = indicator_matrix(
      c(entries$i, seq_along(group)),
      c(match(codes, present), length(present) + group),
      length(group),
      character(length(present) + max(group))
    ),
    terms = terms,
    controls = controls,
    contrasts = new_table(
      guide = as.character(colnames(screen$guides)[guide[terms]]),
      group = levels(screen$group)[within[terms]]
    )
  )
}

# As in core/gsfa/model.h.
term_roles <- c(target = 1L, control = 2L, free = 3L)

# Each group has its targets, its control guides and its free terms. Control guides have no effects,
# so they are the baseline, and the sparse prior is on a target's difference from them.
direct_design <- function(screen, job) {
  groups <- split(seq_len(screen$count), screen_groups(screen))
  parts <- lapply(seq_along(groups), function(group) {
    compared <- compare_guides(screen, job, if (length(groups) > 1) groups[[group]])
    if (!is.null(screen$control) && all(compared$own$count[!compared$is_target] == 0)) {
      refuse_no_control(screen, group)
    }
    group_terms(compared, free_terms(screen, groups[[group]]))
  })
  joined <- function(name, join = c) do.call(join, lapply(parts, `[[`, name))
  design <- joined("design", cbind)
  group <- rep(seq_along(parts), vapply(parts, function(part) ncol(part$design), 0L))
  terms <- which(joined("reported"))
  list(
    design = design,
    terms = terms,
    controls = 0L * terms,
    contrasts = new_table(
      guide = colnames(design)[terms],
      group = levels(screen$group)[group[terms]]
    ),
    nuisance = list(
      roles = joined("roles"),
      groups = group,
      guide_weights = joined("weights"),
      means = joined("means", cbind),
      variances = joined("variances", cbind),
      between = parts[[1]]$between,
      drift_variances = NULL
    )
  )
}

allowances <- function(problem) {
  if (problem$direct) {
    list(
      shift = problem$nuisance$means[, problem$terms, drop = FALSE],
      between = problem$nuisance$between
    )
  }
}

# A constant, and the number of guides in the cell: merely having one goes with depth and with the
# virus. Without a control, only many guides that overlap can tell that from their own effects.
free_terms <- function(screen, cells) {
  guides <- (screen[["loads"]] %||% Matrix::rowSums(screen$guides))[cells]
  shared <- any(guides != guides[1]) &&
    (!is.null(screen$control) || (max(guides) > 1 && ncol(screen$guides) >= 10))
  Matrix::drop0(Matrix::sparseMatrix(
    rep(cells, 1 + shared),
    rep(seq_len(1 + shared), each = length(cells)),
    x = c(rep(1, length(cells)), if (shared) guides),
    dims = c(screen$count, 1 + shared),
    dimnames = list(NULL, character(1 + shared))
  ))
}

# A gene's mean is less certain than the model says when it varies more among the guide's own cells
# than among all, as when one cell has most of its counts.
group_terms <- function(compared, free) {
  present <- which(compared$own$count > 0)
  own <- compared$own
  excess <- by_column(pmax(own$variance - compared$variance, 0), 1 / pmax(own$count, 1))
  variances <- excess + compared$adjusted + outer(compared$between, compared$weights)
  role <- ifelse(compared$is_target, ifelse(own$count < fewest_cells, "free", "target"), "control")
  padded <- function(values) {
    cbind(values[, present, drop = FALSE], matrix(0, nrow(values), ncol(free)))
  }
  list(
    design = cbind(compared$guides[, present, drop = FALSE], free),
    reported = c(compared$is_target[present], logical(ncol(free))),
    roles = unname(term_roles[c(role[present], rep("free", ncol(free)))]),
    weights = c(compared$weights[present], numeric(ncol(free))),
    means = padded(by_column(compared$shift, role == "target")),
    variances = padded(variances),
    between = compared$between
  )
}
