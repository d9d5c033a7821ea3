# A checkpoint is a folder of files, each with some finished rows and a description of the study
# that they belong to. Every file stands alone, so losing one loses only its rows.

checkpoint_format <- 1L
checkpoint_pattern <- "^omicsplan-.*\\.rds$"

# The files that can be read. The rows of any other are simply computed again.
read_checkpoint <- function(folder) {
  if (is.null(folder)) {
    return(list())
  }
  if (!rlang::is_string(folder) || !nzchar(folder)) {
    refuse("{.arg checkpoint} must be the path of a folder.")
  }
  stored <- lapply(list.files(folder, checkpoint_pattern, full.names = TRUE), function(file) {
    tryCatch(readRDS(file), error = function(failure) NULL, warning = function(failure) NULL)
  })
  stored <- Filter(function(piece) is.list(piece) && is.numeric(piece[["format"]]), stored)
  if (any(vapply(stored, `[[`, 0, "format") > checkpoint_format)) {
    refuse("{.path {folder}} was written by a newer omicsplan. Update the package to open it.")
  }
  stored
}

# Checks that the folder is this study's and can be written, and returns a function that saves rows.
open_checkpoint <- function(folder, stored, models, plan, layout) {
  if (is.null(folder)) {
    return(function(rows) NULL)
  }
  study <- list(
    models = signature(unclass(models)[names(models)]),
    n = sort(plan$n),
    methods = signature(plan$methods),
    metrics = signature(plan$metrics),
    folds = plan$folds,
    test_rows = plan$test_rows,
    seed = plan$seed
  )
  for (other in unique(lapply(stored, `[[`, "study"))) {
    check_same_study(folder, other, study)
  }
  check_writable(folder)
  folder <- normalizePath(folder)
  function(rows) {
    name <- sprintf(
      "omicsplan-%d-%d-%d-%d.rds",
      match(rows$model[1], layout$models),
      rows$n[1],
      min(rows$replicate),
      max(rows$replicate)
    )
    write_atomically(
      list(format = checkpoint_format, study = study, layout = layout, rows = rows),
      file.path(folder, name)
    )
  }
}

check_same_study <- function(folder, stored, study) {
  # Sums of the same numbers can differ in their last digits between machines.
  same <- mapply(
    function(a, b) isTRUE(all.equal(a, b, tolerance = 1e-10)),
    stored[names(study)],
    study
  )
  same[["seed"]] <- stored$seed == study$seed
  if (!all(same)) {
    refuse(c(
      "{.path {folder}} holds a different study: it differs in {.field {names(study)[!same]}}.",
      i = "Give this study a folder of its own. Nothing was changed."
    ))
  }
}

check_writable <- function(folder) {
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  probe <- tempfile("unfinished-", folder)
  if (!file.create(probe, showWarnings = FALSE)) {
    refuse("The checkpoint folder {.path {folder}} cannot be created or written to.")
  }
  unlink(probe)
}

write_atomically <- function(value, path) {
  unfinished <- tempfile("unfinished-", dirname(path))
  on.exit(unlink(unfinished))
  saveRDS(value, unfinished, version = 3)
  if (!file.rename(unfinished, path)) refuse("{.path {path}} could not be written.")
}

# A small description that changes when `value` does. A hash would also change with R's version.
signature <- function(value, seen = list()) {
  if (is.function(value)) {
    return(function_signature(value, seen))
  }
  if (isS4(value)) {
    return(signature(attributes(value)[intersect(c("i", "p", "x"), methods::slotNames(value))]))
  }
  if (is.list(value)) {
    return(lapply(unclass(value), signature, seen))
  }
  if (is.language(value)) {
    return(deparse(value))
  }
  if (!is.null(value) && !is.atomic(value)) {
    return(typeof(value))
  }
  if (length(value) <= 8) {
    return(as.vector(value))
  }
  numbers <- if (is.character(value)) {
    as.integer(charToRaw(enc2utf8(paste(value, collapse = "\n"))))
  } else {
    as.double(value)
  }
  as.list(c(length(value), sum(numbers * (2 + sin(seq_along(numbers))), na.rm = TRUE)))
}

# The code, and the values that it takes from the user's workspace or from its maker. Variables that
# it assigns to, such as counters, are not settings.
function_signature <- function(fun, seen) {
  if (is.primitive(fun) || isNamespace(environment(fun))) {
    return(names(formals(args(fun))))
  }
  if (any(vapply(seen, identical, TRUE, fun))) {
    return(NULL)
  }
  code <- deparse(utils::removeSource(fun), width.cutoff = 500L)
  settings <- lapply(stats::setNames(nm = sort_text(codetools::findGlobals(fun))), function(name) {
    env <- environment(fun)
    while (!exists(name, env, inherits = FALSE) && !identical(env, topenv(env))) {
      env <- parent.env(env)
    }
    is_state <- any(grepl(
      paste0("(^|[^[:alnum:]._])\\Q", name, "\\E([[$].*)? <<-"),
      code,
      perl = TRUE
    ))
    if (!isNamespace(env) && !is_state) signature(get0(name, env, inherits = FALSE), c(seen, fun))
  })
  list(
    code = gsub("\\s", "", paste(code, collapse = "")),
    settings = Filter(Negate(is.null), settings)
  )
}

#' Recover the finished rows of a study
#'
#' @param checkpoint A study's checkpoint folder, which may still be in use. By default, the rows
#'   that the last study in this R process finished, however it ended.
#' @return A study, as from [run_study()], with the rows that were finished.
#' @examples
#' folder <- tempfile()
#' model <- regression_model(cov_independent(50), beta_pattern(50, 5), snr = 2)
#' study <- run_study(model, n = 40, replicates = 4, checkpoint = folder, seed = 1)
#' recover_study(folder)
#' unlink(folder, recursive = TRUE)
#' @export
recover_study <- function(checkpoint = NULL) {
  stored <- read_checkpoint(checkpoint)
  last <- if (is.null(checkpoint)) {
    the$last_study
  } else {
    list(chunks = lapply(stored, `[[`, "rows"), layout = stored[1][[1]]$layout)
  }
  if (length(last$chunks) == 0) {
    refuse("There are no finished rows to recover.")
  }
  assemble_study(last$chunks, last$layout)
}
