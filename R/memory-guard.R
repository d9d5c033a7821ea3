# Refusing work that would not fit in memory.

# `bytes` is the most that the work adds to the process. Returns a budget for new_job(), with which
# the core refuses in the same words if the data turn out to need more.
check_memory <- function(bytes, task, remedy, workers = the$workers %||% 1) {
  # Reading the limits would slow a small fit.
  if (bytes < 1e7 && is.null(getOption("omicsplan.memory"))) {
    return(invisible(no_budget))
  }
  limit <- tightest_memory_limit(workers = workers)
  if (bytes > room_under(limit) && bytes < limit$bytes) {
    # Some of what is in use may be garbage.
    gc()
    limit <- tightest_memory_limit(workers = workers)
  }
  refuse_size <- function(needed, qualifier = "at least") {
    problem <- paste(task, "needs", qualifier, memory_size(needed), "of memory.")
    refuse_memory(problem, remedy, limit, needed)
  }
  if (bytes > room_under(limit)) {
    refuse_size(bytes, "about")
  }
  invisible(list(bytes = room_under(limit), refuse = refuse_size))
}

no_budget <- list(bytes = Inf)

refuse_memory <- function(problem, remedy, limit, bytes = NA_real_) {
  refuse(
    c("{problem}", i = "{remedy}", i = "{describe_limit(limit)}"),
    class = "omicsplan_memory_error",
    bytes = bytes,
    limit = limit$bytes
  )
}

describe_limit <- function(limit) {
  in_use <- if (limit$used > 0) paste(", and R already uses", memory_size(limit$used))
  paste0(
    "The limit is ",
    memory_size(limit$bytes),
    ", from ",
    limit$source,
    in_use,
    ". ",
    limit$raise
  )
}

memory_size <- function(bytes) {
  if (bytes < 1e9) {
    paste(commas(signif(bytes / 1e6, 3)), "MB")
  } else {
    paste(commas(signif(bytes / 1e9, 2)), "GB")
  }
}
