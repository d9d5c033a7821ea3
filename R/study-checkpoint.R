# A checkpoint folder holds one study, which may grow, and which several jobs may share. What is
# plain data is compared here, and what is code in study-recheck.R.

# Settles the seed, and claims it and the rest of the description for as long as `env` lasts. Until
# a job has saved rows, its claim is all that other jobs can know of it.
open_checkpoint <- function(folder, seed, models = NULL, plan = NULL, env = parent.frame()) {
  if (!is.null(seed)) {
    seed <- resolve_seed(seed)
  }
  # Only running a function can tell it from another.
  methods <- lapply(plan$methods, function(method) {
    if (is.function(method)) list(name = "function") else method
  })
  checkpoint <- rlang::env(
    folder = check_folder(folder),
    parts = list(models = models, methods = methods),
    study = list(
      seed = seed,
      folds = plan$folds,
      test_rows = plan$test_rows,
      models = lapply(models, fingerprint_model),
      methods = lapply(methods, fingerprint),
      code = lapply(plan[c("methods", "metrics")], hash_functions),
      arithmetic = current_arithmetic()
    ),
    started = as.double(Sys.time()),
    pieces = list(),
    rounded_models = character(),
    checked = NULL
  )
  # Most of the reading is done before other jobs are made to wait.
  read_new_pieces(checkpoint)
  with_folder_lock(folder, {
    checkpoint$folder <- normalizePath(folder)
    # Claims come first: one that has just ended has left its pieces.
    for (path in list.files(folder, "^claim-", full.names = TRUE)) {
      join_study(checkpoint, read_record(path), claim = path)
    }
    read_new_pieces(checkpoint)
    checkpoint$study$seed <- resolve_seed(checkpoint$study$seed)
    claim <- tempfile("claim-", checkpoint$folder)
    withr::defer(unlink(claim), env)
    write_record(list(study = checkpoint$study), claim)
  })
  checkpoint
}

# For a study that needs its seed to build its models.
claim_seed <- function(folder, seed, env = parent.frame()) {
  if (is.null(folder)) resolve_seed(seed) else open_checkpoint(folder, seed, env = env)$study$seed
}

read_new_pieces <- function(checkpoint) {
  pieces <- read_pieces(checkpoint$folder, except = names(checkpoint$pieces))
  for (record in unique(lapply(intact(pieces), `[`, c("format", "study")))) {
    join_study(checkpoint, record)
  }
  checkpoint$pieces <- c(checkpoint$pieces, pieces)
}

# Takes the record's seed if there is none yet, and refuses a record of another study.
join_study <- function(checkpoint, record, claim = NULL) {
  checkpoint$study$seed <- checkpoint$study$seed %||% record$study$seed
  settings <- c("seed", "folds", "test_rows")
  differences <- c(
    differing_fields(record$study[settings], checkpoint$study, function(a, b) all(a == b)),
    part_differences(checkpoint, record, "models"),
    part_differences(checkpoint, record, "methods")
  )
  if (length(differences) > 0) {
    refuse(c(
      "{.path {checkpoint$folder}} holds a different study: it differs in {differences}.",
      i = "Give what has changed a new name, or this study a new folder. Nothing was changed.",
      i = if (!is.null(claim)) "If the job that claimed it was killed, delete {.path {claim}}."
    ))
  }
}

part_differences <- function(checkpoint, record, part) {
  shared <- intersect(names(record$study[[part]]), names(checkpoint$study[[part]]))
  unlist(lapply(shared, function(name) {
    stored <- record$study[[part]][[name]]
    current <- checkpoint$study[[part]][[name]]
    fields <- if (record$format == 1) {
      value <- format_1_fields(checkpoint$parts[[part]][[name]])
      differing_fields(flatten_fields(stored), value, same_as_format_1)
    } else {
      differing_fields(stored, current, same_hash)
    }
    # A model that was itself fitted comes out a little differently on another processor.
    elsewhere <- record$format > 1 &&
      !identical(record$study$arithmetic, checkpoint$study$arithmetic)
    if (length(fields) > 0 && part == "models" && elsewhere) {
      fields <- differing_fields(stored, current, same_but_for_rounding)
      checkpoint$rounded_models <- union(checkpoint$rounded_models, name)
    }
    if (length(fields) > 0) {
      paste0(sub("s$", "", part), " ", some(name), " (", toString(fields), ")")
    }
  }))
}

# The stored rows that this study can use. Failed fits are tried again, since their cause may be
# mended, and so are those that lack a metric.
resume_checkpoint <- function(checkpoint, layout, wanted, plan, run) {
  models <- checkpoint$parts$models
  chunks <- lapply(intact(checkpoint$pieces), function(piece) {
    rows <- piece$rows
    model <- models[[rows$model[1]]]
    if (is.null(model) || !all(c(metric_names(model), names(plan$metrics)) %in% names(rows))) {
      return(NULL)
    }
    rows[
      rows$n %in% layout$n & rows$method %in% layout$methods & is.na(rows$error),
      setdiff(names(rows), setdiff(piece$layout$metrics, layout$metrics))
    ]
  })
  chunks <- Filter(function(rows) NROW(rows) > 0, chunks)
  # Other sizes matter only to a study that will add rows beside theirs.
  witnesses <- unchecked_witnesses(checkpoint)
  if (length(pending_cells(layout, wanted, chunks)) == 0) {
    witnesses <- witnesses[witnesses$n %in% layout$n, ]
  }
  recheck(checkpoint, witnesses, plan, run)
  damaged <- report_damage(checkpoint$pieces, checkpoint$folder, "Lost rows are computed again.")
  paths <- file.path(checkpoint$folder, damaged)
  file.rename(paths, paste0(paths, ".damaged", recycle0 = TRUE))
  chunks
}

# The first job to save a kind of row defines it. Any other must first reproduce one.
save_chunk <- function(checkpoint, chunk, layout, plan, run) {
  study <- checkpoint$study
  study$models <- study$models[chunk$cell$model]
  study$methods <- study$methods[chunk$cell$methods]
  piece <- list(
    study = study,
    layout = layout,
    started = checkpoint$started,
    arithmetic = chunk$arithmetic,
    rows = chunk$rows
  )
  name <- piece_name(chunk$rows)
  kinds <- unique(piece_witnesses(piece)$kind)
  write <- function() {
    write_record(piece, file.path(checkpoint$folder, name))
    checkpoint$pieces[[name]] <- piece
    checkpoint$checked <- union(checkpoint$checked, kinds)
  }
  if (all(kinds %in% checkpoint$checked)) {
    return(write())
  }
  repeat {
    with_folder_lock(checkpoint$folder, {
      known <- length(checkpoint$pieces)
      read_new_pieces(checkpoint)
      witnesses <- unchecked_witnesses(checkpoint, after = known)
      if (NROW(witnesses) == 0) {
        return(write())
      }
    })
    recheck(checkpoint, witnesses, plan, run)
  }
}

#' Recover the finished rows of a study
#'
#' @description
#' Gives the results of a study that was interrupted, that failed, or that is still running.
#'
#' @param checkpoint A study's checkpoint folder, which may still be in use. You get every model,
#'   size, method and metric that any call has saved there, and a message counts any damaged files.
#'   Without a folder, you get the rows that the last study in this R session finished, however it
#'   ended and even if they could not be saved.
#' @return A study, as from [run_study()], with the rows that were finished.
#' @examples
#' folder <- tempfile()
#' model <- regression_model(cov_independent(50), beta_pattern(50, 5), snr = 2)
#' study <- run_study(model, n = 40, replicates = 4, checkpoint = folder, seed = 1)
#' recover_study(folder)
#' unlink(folder, recursive = TRUE)
#' @export
recover_study <- function(checkpoint = NULL) {
  last <- if (is.null(checkpoint)) the$last_study else stored_rows(check_folder(checkpoint))
  if (length(last$chunks) == 0) {
    refuse("There are no finished rows to recover.")
  }
  assemble_study(last$chunks, last$layout)
}

stored_rows <- function(folder) {
  pieces <- read_pieces(folder)
  report_damage(pieces, folder, "Running the study again computes the lost rows.")
  pieces <- intact(pieces)
  pieces <- pieces[order(vapply(pieces, function(piece) piece[["started"]] %||% 0, 0))]
  # A later call that names everything also sets its order.
  grow <- function(old, new) if (all(old %in% new)) new else union(old, new)
  list(
    chunks = rev(lapply(pieces, `[[`, "rows")),
    layout = Reduce(function(old, new) Map(grow, old, new), lapply(pieces, `[[`, "layout"))
  )
}
