# Messages are cli templates. Users' text enters them only as an interpolated value, so braces in a
# gene's name are never evaluated.

# The outermost call into the package, which is the one that the user wrote.
user_call <- function() {
  package <- topenv(environment(user_call))
  for (frame in seq_len(sys.nframe())) {
    if (identical(environment(sys.function(frame)), package)) return(sys.frame(frame))
  }
}

# `...` are fields of the condition.
refuse <- function(message, env = parent.frame(), class = NULL, ...) {
  cli::cli_abort(
    message,
    ...,
    class = c(class, "omicsplan_error"),
    call = user_call(),
    .envir = env
  )
}

inform <- function(message, env = parent.frame()) {
  lines <- strwrap(fill_in(message, env), min(getOption("width"), 90) - 2, simplify = FALSE)
  lines <- Map(paste, lines, collapse = ifelse(nzchar(rlang::names2(message)), "\n  ", "\n"))
  rlang::inform(stats::setNames(unlist(lines), names(message)), "omicsplan_message")
}

# Templates as plain text. cli's styles take longer than a small fit, so code is only quoted.
fill_in <- function(templates, env) {
  inside <- "((?:[^{}]|\\{[^{}]*\\})*)\\}"
  templates <- gsub("\\s+", " ", templates)
  templates <- gsub(paste0("\\{\\.(?:arg|code) ", inside), "`\\1`", templates, perl = TRUE)
  templates <- gsub(paste0("\\{\\.fn ", inside), "`\\1()`", templates, perl = TRUE)
  fill <- function(template) {
    styled <- grepl("{.", template, fixed = TRUE)
    cli::ansi_strip((if (styled) cli::format_inline else cli::pluralize)(template, .envir = env))
  }
  vapply(templates, fill, "", USE.NAMES = FALSE)
}

caution <- function(message, env = parent.frame()) {
  cli::cli_warn(message, class = "omicsplan_warning", .envir = env)
}

quietly <- function(code) {
  suppressMessages(code, classes = "omicsplan_message")
}

# A few of `items`, quoted, for a message.
some <- function(items, count = 3) {
  shown <- paste(
    encodeString(as.character(utils::head(items, count)), quote = '"'),
    collapse = ", "
  )
  if (length(items) > count) paste(shown, "and", length(items) - count, "more") else shown
}

commas <- function(number) {
  format(number, big.mark = ",", scientific = FALSE, trim = TRUE)
}

figure <- function(number) {
  format(signif(number, 3), trim = TRUE)
}

capitalise <- function(text) paste0(toupper(substr(text, 1, 1)), substring(text, 2))

# Prints lines of a summary, wrapped to the console.
say <- function(...) {
  writeLines(strwrap(paste0(...), width = min(getOption("width"), 90)))
}
