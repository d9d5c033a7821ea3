# An allocation that fails in spite of the guard becomes one of our errors.

with_memory_errors <- function(code) {
  withCallingHandlers(code, error = function(failure) {
    if (inherits(failure, "omicsplan_error")) {
      return()
    }
    message <- conditionMessage(failure)
    if (inherits(failure, "std::system_error") || grepl("pthread_create", message, fixed = TRUE)) {
      refuse_memory(
        paste0("A thread could not start (", message, ")."),
        "Use fewer threads, free some memory, or raise the limit on processes (ulimit -u).",
        tightest_memory_limit()
      )
    }
    if (inherits(failure, "std::bad_alloc") || is_allocation_message(message)) {
      refuse_memory(
        paste0("The memory ran out (", message, ")."),
        "Use fewer genes, samples or threads, or remove large objects.",
        tightest_memory_limit()
      )
    }
  })
}

# R's own failures have no class, so they are known by their words, in the user's language.
is_allocation_message <- function(message) {
  templates <- c(
    paste("cannot allocate vector of size", c("%0.1f Gb", "%0.1f Mb", "%0.f Kb")),
    "cannot allocate memory block of size %0.1f Gb",
    "'R_Calloc' could not allocate memory (%.0f of %u bytes)",
    paste0(c("", "cons ", "vector "), "memory exhausted (limit reached?)"),
    "vector memory limit of %0.1f %s reached, see mem.maxVSize()",
    # From the Matrix package's CHOLMOD.
    "'out of memory'"
  )
  phrases <- strsplit(gettext(templates, domain = "R"), "%[0-9.$]*[fsu]")
  any(vapply(phrases, function(parts) all(vapply(parts, grepl, TRUE, message, fixed = TRUE)), TRUE))
}
