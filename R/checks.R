# Checks of plain arguments. Each returns the value in the type that the core expects.

describe_range <- function(lower, upper, open) {
  bounds <- c(
    if (lower > -Inf) paste(if ("lower" %in% open) "above" else "at least", commas(lower)),
    if (upper < Inf) paste(if ("upper" %in% open) "below" else "at most", commas(upper))
  )
  if (length(bounds) == 0) "finite" else paste(bounds, collapse = " and ")
}

describe_value <- function(value) {
  if (is.atomic(value) && length(value) %in% 1:5) {
    deparse1(as.vector(value))
  } else {
    paste(
      if (grepl("^[aeiou]", class(value)[1])) "an" else "a",
      class(value)[1],
      "of length",
      length(value)
    )
  }
}

# `open` names the bounds that the value may not equal. `size` lists the allowed lengths, or is NULL
# for any but zero.
check_numbers <- function(
  value,
  lower = -Inf,
  upper = Inf,
  open = NULL,
  whole = FALSE,
  size = NULL,
  arg = rlang::caller_arg(value)
) {
  valid <- is.numeric(value) &&
    length(value) > 0 &&
    all(is.finite(value)) &&
    (is.null(size) || length(value) %in% size)
  valid <- valid &&
    all(
      value >= lower,
      value <= upper,
      !whole | value == round(value),
      !value %in% c(lower = lower, upper = upper)[open]
    )
  if (!valid) {
    noun <- if (whole) "whole number" else "number"
    amount <- if (is.null(size)) "one or more" else paste(commas(unique(size)), collapse = " or ")
    kind <- if (identical(amount, "1")) paste("a", noun) else paste0(amount, " ", noun, "s")
    refuse(paste0(
      "{.arg {arg}} must be ",
      kind,
      ", {describe_range(lower, upper, open)}, not
       {describe_value(value)}."
    ))
  }
  as.double(value)
}

check_number <- function(value, ..., arg = rlang::caller_arg(value)) {
  check_numbers(value, ..., size = 1, arg = arg)
}

check_counts <- function(
  value,
  lower = 1,
  upper = .Machine$integer.max,
  size = NULL,
  arg = rlang::caller_arg(value)
) {
  as.integer(check_numbers(value, lower, upper, whole = TRUE, size = size, arg = arg))
}

check_count <- function(value, ..., arg = rlang::caller_arg(value)) {
  check_counts(value, ..., size = 1, arg = arg)
}

check_flag <- function(value, arg = rlang::caller_arg(value)) {
  if (!rlang::is_bool(value)) {
    refuse("{.arg {arg}} must be TRUE or FALSE.")
  }
  value
}

# The whole vector of choices, as in a function's signature, means the first.
check_choice <- function(value, choices, arg = rlang::caller_arg(value)) {
  if (identical(value, choices)) {
    return(choices[1])
  }
  if (!rlang::is_string(value) || !value %in% choices) {
    refuse("{.arg {arg}} must be one of {.val {choices}}, not {describe_value(value)}.")
  }
  value
}

check_class <- function(value, class, maker, arg = rlang::caller_arg(value)) {
  if (!inherits(value, class)) {
    refuse("{.arg {arg}} must come from {maker}, not be {describe_value(value)}.")
  }
  value
}

# A misspelt argument would otherwise vanish into the dots of a method.
check_no_dots <- function(...) {
  if (...length() > 0) {
    refuse("Unknown argument{?s}: {.arg {rlang::names2(list(...))}}.")
  }
}
