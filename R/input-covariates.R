# Covariates as numbers: a slope, or an indicator for each category but the first.

covariate_list <- function(covariates) {
  if (isS4(covariates)) {
    covariates <- as.matrix(covariates)
  }
  columns <- if (is.data.frame(covariates)) {
    as.list(covariates)
  } else if (is.matrix(covariates) && !inherits(covariates, "AsIs")) {
    as.list(as.data.frame(covariates))
  } else if (is.atomic(covariates)) {
    list(covariates = covariates)
  } else {
    refuse("{.arg covariates} must be a vector or a table, not {describe_value(covariates)}.")
  }
  lapply(columns, declare_missing)
}

typed_covariates <- function(covariates) {
  columns <- covariate_list(covariates)
  typed <- function(column, name) {
    typed <- as_typed(column, "the covariate {.val {name}}")
    # The word for a missing value is all that made these numbers text.
    is_numbers <- !identical(typed, column) &&
      !anyNA(as_number(as.character(typed)[!is_blank(typed)]))
    if (is_numbers) as_number(as.character(typed)) else typed
  }
  tibble::new_tibble(Map(typed, columns, names(columns)), nrow = NROW(covariates))
}

# The seconds in one unit of a date or a time.
clock_unit <- function(column) {
  if (inherits(column, "difftime")) {
    as.double(as.difftime(1, units = units(column)), units = "secs")
  } else if (inherits(column, c("Date", "POSIXct"))) {
    if (inherits(column, "Date")) 86400 else 1
  }
}

# For each covariate its categories, or none for a slope.
describe_covariates <- function(covariates) {
  columns <- covariate_list(covariates)
  Map(covariate_levels, columns, names(columns))
}

covariate_levels <- function(column, name) {
  if (is_coded(column, name)) {
    inform(c(
      "Covariate {.val {name}} has {length(unique(column[!is.na(column)]))} whole numbers that
       look like labels, so they were taken as categories.",
      i = "Wrap it in {.fn I} for a slope."
    ))
    return(as.character(sort(unique(column))))
  }
  levels <- if (is_text(column)) levels(droplevels(as_labels(column))) else character()
  if (length(levels) > max(20, length(column) / 2) && mean(looks_numeric(levels)) > 0.5) {
    character()
  } else {
    structure(levels, unit = clock_unit(column))
  }
}

label_words <- paste0(
  "(^|_)(batch|plate|site|center|centre|run|lane|chip|slide|flow_?cell|cluster|cohort|study|id)",
  "(_?(id|no|number))?$"
)

# Batches are named so, are few, or are numbered from the start without gaps, unlike ages.
is_coded <- function(column, name) {
  if (inherits(column, "AsIs") || !is_whole(column)) {
    return(FALSE)
  }
  values <- unique(column[!is.na(column)])
  count <- length(values)
  few <- count^2 <= 2 * length(column) &&
    count <= min(50, length(column) / 3) &&
    (count <= 8 || (min(values) %in% 0:1 && diff(range(values)) == count - 1))
  count > 2 && (few || has_words(name, label_words))
}

# A matrix with named columns, and NA where a covariate is missing.
encode_covariates <- function(covariates, described) {
  columns <- covariate_list(covariates)
  if (length(columns) == 1 && length(described) == 1) {
    names(columns) <- names(described)
  }
  lacking <- setdiff(names(described), names(columns))
  if (length(lacking) > 0) {
    refuse("{.arg covariates} lacks {some(lacking, 6)}.")
  }
  encoded <- do.call(
    cbind,
    unname(Map(covariate_columns, columns[names(described)], described, names(described)))
  )
  rownames(encoded) <- NULL
  encoded
}

covariate_columns <- function(column, levels, name) {
  if (length(levels) == 0) {
    values <- as.matrix(unclass(
      if (is_text(column)) parse_numbers(column, name, "covariates") else column
    )) *
      1
    unit <- attr(levels, "unit")
    if (!is.null(unit)) {
      values <- values *
        (clock_unit(column) %||% refuse("Covariate {.val {name}} must be a date or a time.")) /
        unit
    }
    if (any(is.infinite(values))) {
      refuse("Covariate {.val {name}} is infinite in sample {which(is.infinite(values))[1]}.")
    }
    colnames(values) <- paste0(name, if (ncol(values) > 1) seq_len(ncol(values)))
    return(values)
  }
  labels <- replace(clean_text(column), is_blank(column), NA)
  unseen <- setdiff(labels, c(levels, NA))
  if (length(unseen) > 0) {
    refuse("Covariate {.val {name}} has a category that the fit has not seen: {some(unseen)}.")
  }
  check_memory(
    32 * length(labels) * as.double(length(levels)),
    paste("Covariate", some(name)),
    "Give it fewer categories."
  )
  structure(
    1 * outer(labels, levels[-1], "=="),
    dimnames = list(NULL, paste0(name, levels[-1], recycle0 = TRUE))
  )
}
