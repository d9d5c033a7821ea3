# What a plan keeps of how it was made: the R code that repeats it, and how its data were read.

# The calling function's call, as text. Settings are written as their values, so that the code needs
# only the `data`, which are written as they were typed. Each argument is taken as it now
# stands, and the `idle` ones, which change nothing, are left out.
repeating_code <- function(name, data = "x", idle = NULL, env = parent.frame()) {
  arguments <- setdiff(names(formals(name, environment(repeating_code))), c("threads", idle))
  given <- Filter(function(arg) !eval(call("missing", as.name(arg)), env), arguments)
  written <- function(arg) {
    value <- env[[arg]]
    typed <- eval(call("substitute", as.name(arg)), env)
    is_plain <- is.atomic(value) && !is.object(value) && is.null(dim(value))
    if (inherits(value, c("omicsplan_plan", "omicsplan_assay", "omicsplan_known"))) {
      value[["code"]] %||% arg
    } else if (is.null(value) || (is_plain && (!arg %in% data || length(value) == 1))) {
      as_code(value)
    } else if (is.language(typed) && utils::object.size(typed) < 1e5) {
      as_code(typed)
    } else {
      arg
    }
  }
  parts <- paste0(ifelse(given == "x", "", paste(given, "= ")), vapply(given, written, ""))
  line <- paste0(name, "(", toString(parts), ")")
  if (nchar(line, "bytes") <= 70 && !grepl("\n", line, useBytes = TRUE)) {
    return(line)
  }
  paste0(name, "(\n  ", gsub("\n", "\n  ", paste(parts, collapse = ",\n")), "\n)")
}

as_code <- function(value) {
  lines <- deparse(value, 80, TRUE, c("keepNA", "niceNames"))
  paste(trimws(lines, "right"), collapse = "\n")
}

# The list that `read` returns, with what was said meanwhile as its `notes`.
with_notes <- function(read, ...) {
  heard <- new.env()
  data <- withCallingHandlers(read(...), omicsplan_message = function(condition) {
    heard$notes <- c(heard$notes, note_of(condition))
  })
  data$notes <- heard$notes
  data
}

# What a message says was done, without its hints.
note_of <- function(condition) {
  text <- sub("\n(i|\u2139) .*", "", cli::ansi_strip(condition$message[1]))
  gsub("\\s+", " ", text)
}

describe_reading <- function(pilot) list(kind = pilot$measurement$kind, notes = pilot[["notes"]])

# `work(...)`. While the web page plans, the last result is used again if the arguments are the
# same, so that moving an assumption neither reads nor fits the pilot again.
remembered <- function(work, ...) {
  memory <- the[["memory"]]
  if (is.null(memory)) {
    return(work(...))
  }
  name <- as.character(substitute(work))
  if (!identical(memory[[name]]$arguments, list(...))) {
    memory[[name]] <- list(arguments = list(...), value = work(...))
  }
  memory[[name]]$value
}

with_memory <- function(memory, code) {
  the$memory <- memory
  withr::defer(the$memory <- NULL)
  code
}
