# Whether stored rows came from today's methods and metrics. Source code cannot show that, so some
# rows, the witnesses, are computed again. There is one for each kind of row: each model, size,
# method and set of metrics. Code can show that a function was edited, and then all of its rows are.

# The rows that could be witnesses. A failed fit shows nothing, and one that chose no gene, so that
# its metrics are zero or missing, shows little.
piece_witnesses <- function(piece) {
  rows <- piece$rows
  values <- as.matrix(rows[piece$layout$metrics])
  methods <- unique(rows$method)
  kinds <- vapply(
    methods,
    function(method) hash_text(c(rows$model[1], rows$n[1], method, piece$layout$metrics)),
    ""
  )
  new_table(
    !!!rows[key_columns],
    kind = kinds[match(rows$method, methods)],
    blanks = rowSums(is.na(values) | values == 0),
    row = seq_len(nrow(rows))
  )[is.na(rows$error), ]
}

unchecked_witnesses <- function(checkpoint, after = 0) {
  pieces <- checkpoint$pieces[seq_along(checkpoint$pieces) > after]
  pieces <- Filter(
    function(piece) isTRUE(piece$rows$model[1] %in% names(checkpoint$parts$models)),
    pieces
  )
  if (length(pieces) == 0) {
    return(NULL)
  }
  rows <- vctrs::vec_rbind(!!!lapply(pieces, piece_witnesses), .names_to = "piece")
  rows <- rows[rows$method %in% names(checkpoint$parts$methods), ]
  rows <- rows[order(rows$blanks, rows$replicate), ]
  edits <- lapply(unname(pieces), function(piece) edited_methods(piece, checkpoint$study$code))
  edited <- paste(rows$piece, rows$method) %in%
    paste(rep(names(pieces), lengths(edits)), unlist(edits))
  rows[edited | (!duplicated(rows$kind) & !rows$kind %in% checkpoint$checked), ]
}

# An edit to a metric touches the rows of every method.
edited_methods <- function(piece, code) {
  edited <- function(part) differing_fields(piece$study$code[[part]], code[[part]], identical)
  if (length(edited("metrics")) > 0) unique(piece$rows$method) else edited("methods")
}

recheck <- function(checkpoint, witnesses, plan, run) {
  if (NROW(witnesses) == 0) {
    return(invisible())
  }
  witnesses <- witnesses[order(match(witnesses$model, names(checkpoint$parts$models))), ]
  groups <- vctrs::vec_split(witnesses, witnesses[c("piece", "replicate")])$val
  cells <- lapply(groups, function(group) {
    piece <- checkpoint$pieces[[group$piece[1]]]
    list(
      model = group$model[1],
      n = group$n[1],
      replicates = group$replicate[1],
      methods = group$method,
      skipped_metrics = setdiff(names(plan$metrics), piece$layout$metrics),
      kernels = piece$arithmetic[["kernels"]],
      piece = group$piece[1],
      rows = group$row
    )
  })
  for (chunk in recompute(cells, run)) {
    piece <- checkpoint$pieces[[chunk$cell$piece]]
    exact <- identical(piece$arithmetic, chunk$arithmetic) &&
      !chunk$cell$model %in% checkpoint$rounded_models
    model <- checkpoint$parts$models[[chunk$cell$model]]
    metrics <- intersect(c(metric_names(model), names(plan$metrics)), piece$layout$metrics)
    # Whatever is not a metric is a key or a design factor, and must be as it was.
    labels <- setdiff(
      c(names(piece$rows), names(chunk$rows)),
      c(piece$layout$metrics, plan$columns, "converged", "error", "curve")
    )
    compare <- function(before, after) first_difference(before, after, c(metrics, labels), exact)
    difference <- compare(piece$rows[chunk$cell$rows, ], chunk$rows)
    if (!is.null(difference)) {
      unsteady <- compare(chunk$rows, recompute(list(chunk$cell), run)[[1]]$rows)
      if (!is.null(unsteady)) {
        refuse_unsteady(checkpoint$folder, chunk, unsteady)
      }
      refuse_stale(checkpoint$folder, chunk, piece, difference, exact)
    }
  }
  checkpoint$checked <- union(checkpoint$checked, witnesses$kind)
}

# A lost worker says nothing about the stored rows, so its cell is tried again.
recompute <- function(cells, run) {
  chunks <- list()
  for (attempt in 1:3) {
    lost <- list()
    run(cells, function(chunk) {
      if (chunk$lost) lost <<- c(lost, list(chunk)) else chunks <<- c(chunks, list(chunk))
    })
    if (length(lost) == 0) {
      return(chunks)
    }
    cells <- lapply(lost, `[[`, "cell")
  }
  refuse(c("The stored rows could not be checked.", x = "{lost[[1]]$rows$error[1]}"))
}

# NULL, or the first method whose rows differ, and how.
first_difference <- function(before, after, columns, exact) {
  for (row in seq_len(nrow(before))) {
    errors <- c(before$error[row], after$error[row])
    if (sum(is.na(errors)) == 1) {
      how <- paste("the fit failed with", some(errors[!is.na(errors)]))
      return(list(method = before$method[row], how = how))
    }
    for (column in columns) {
      values <- list(before[[column]][row], after[[column]][row])
      if (!same_value(values[[1]], values[[2]], column, exact)) {
        shown <- vapply(values, function(value) toString(format(value %||% NA, digits = 10)), "")
        how <- paste(some(column), "was", shown[1], "and is now", shown[2])
        return(list(method = before$method[row], how = how))
      }
    }
  }
}

# Tolerances are relative, since a metric can be on any scale. Even the same kernels leave the last
# digits to the BLAS that the user's code calls.
same_value <- function(before, after, column, exact) {
  if (!is.numeric(before) || !is.numeric(after) || !is.finite(before - after)) {
    return(identical(as.character(before), as.character(after)))
  }
  # R squared is one minus a ratio, so near zero it has that ratio's rounding.
  scale <- max(abs(before), abs(after), if (column == "r2") 1)
  abs(before - after) <= scale * if (exact) 1e-8 else rounding_tolerance
}

describe_difference <- function(cell, difference) {
  sprintf(
    "For model %s, method %s, n = %d and replicate %d, %s.",
    some(cell$model),
    some(difference$method),
    cell$n,
    cell$replicates,
    difference$how
  )
}

refuse_unsteady <- function(folder, chunk, difference) {
  refuse(c(
    "A method or metric is not reproducible, so the rows in {.path {folder}} cannot be checked.",
    x = "The same fit was run twice just now. {describe_difference(chunk$cell, difference)}",
    i = "Leave out what depends on the clock, or on random numbers other than R's.",
    i = "Nothing was changed. {.fn recover_study} reads the folder as it is."
  ))
}

refuse_stale <- function(folder, chunk, piece, difference, exact) {
  refuse(c(
    "{.path {folder}} holds a different study: a stored row does not come out the same.",
    x = "{describe_difference(chunk$cell, difference)}",
    i = "The method or metric has changed, or a package that it uses, or omicsplan itself.",
    i = if (!exact) {
      "Or the cause is rounding, which a sampler such as GSFA magnifies. The row's arithmetic was
       {toString(piece$arithmetic %||% 'not recorded')}, and this one is
       {toString(chunk$arithmetic)}. Build the models and resume on the same kind of machine, with
       the same {.code options(omicsplan.kernels)}."
    },
    i = "Give what has changed a new name, or this study a new folder. Nothing was changed."
  ))
}
