# Strata and offsets: what a model is told of each sample, and has no coefficient for.

# The labels of a sheet, in the table's order. A trait from glmnet's stratifySurv() has its own.
strata_labels <- function(strata, y, table) {
  own <- attr(y$values, "strata")
  if (is.null(own)) {
    return(if (!is.null(strata)) align(read_column(strata, table, "strata"), table, "strata"))
  }
  if (!is.null(strata)) {
    refuse("{.arg y} has strata from {.fn stratifySurv}, so leave {.arg strata} out.")
  }
  suppressMessages(align(replace(y, "values", list(own)), table, "y"))
}

refuse_strata <- function(y) {
  if (length(unique(attr(y$values, "strata"))) > 1) {
    refuse(c(
      "{.arg y} has strata, which only {.fn fit_penalized} and {.fn fit_pcr} take.",
      i = "Give a plain {.fn Surv}, and adjust for the strata as {.arg covariates}."
    ))
  }
}

is_metadata <- function(value, table) is.character(value) && all(value %in% names(table$metadata))

read_strata <- function(labels) {
  if (any(is_blank(labels))) {
    refuse("{.arg strata} is missing for {sum(is_blank(labels))} sample{?s}.")
  }
  unname(as_labels(labels))
}

# Samples are compared only within a stratum, so each term must vary there.
with_strata <- function(data, labels) {
  if (is.null(labels)) {
    return(data)
  }
  if (is.null(family_of(data)$survival)) {
    refuse(c(
      "{.arg strata} is for survival times, and {.arg y} is {family_of(data)$label}.",
      i = "Give the groups as {.arg covariates}."
    ))
  }
  strata <- data$strata <- read_strata(labels)
  others <- stats::ave(data$y[, 1], strata, FUN = \(time) rank(-time, ties.method = "max") - 1)
  if (!any(data$y[, 2] > 0 & others > 0)) {
    refuse("No event has another sample at risk in its stratum. Give fewer {.arg strata}.")
  }
  terms <- as.matrix(data$x[, -seq_along(data$genes), drop = FALSE])
  is_fixed <- function(term) {
    spread <- function(values) stats::sd(values, na.rm = TRUE)
    means <- stats::ave(term, strata, FUN = \(own) mean(own, na.rm = TRUE))
    isTRUE(spread(term - means) < 1e-9 * spread(term))
  }
  fixed <- data$covariate_terms[vapply(asplit(terms, 2), is_fixed, NA)]
  if (length(fixed) > 0) {
    refuse(c(
      "The covariate {some(fixed)} does not vary within any of the {.arg strata}.",
      i = "The strata already adjust for it, so remove it from {.arg covariates}."
    ))
  }
  data
}

# A matrix with a column for each link of `object`, which is data or a fit.
read_offset <- function(offset, table, object, used = TRUE) {
  classes <- object[["classes"]]
  links <- family_of(object)$links(classes)
  sheet <- (if (links == 1) read_column else read_sheet)(offset, table, "offset")
  values <- align(sheet, table, "offset")
  if (is.data.frame(values)) {
    values <- as.matrix(values)
  }
  if (!is.numeric(values)) {
    refuse("{.arg offset} must be numbers, not {describe_value(values)}.")
  }
  values <- as.matrix(unclass(values))[used, , drop = FALSE] + 0
  if (ncol(values) != links) {
    refuse("{.arg offset} needs a column for each of the {links} classes, and has {ncol(values)}.")
  }
  wrong <- sum(rowSums(!is.finite(values)) > 0)
  if (wrong > 0) {
    refuse("{.arg offset} is missing or infinite for {wrong} sample{?s}.")
  }
  by_name <- links > 1 && setequal(colnames(values), classes)
  unname(if (by_name) values[, classes, drop = FALSE] else values)
}

# The `offset` or `strata` of new samples: as given, or from the columns that the fit took them
# from.
new_companion <- function(value, fit, arg, table) {
  has <- !is.null(fit[[arg]])
  if (!has && !is.null(value)) {
    refuse("The fit has no {arg}.")
  }
  columns <- fit[["columns"]][[arg]]
  if (has && is.null(value)) {
    if (!is_metadata(columns, table)) {
      refuse("The fit needs the new samples' {.arg {arg}}.")
    }
    return(columns)
  }
  is_column <- is_metadata(value, table)
  if (length(value) == 1 && is.null(dim(value)) && !is_column) {
    value <- rep(unname(value), sample_count(table))
  }
  if (is.character(value) && !is_column && arg == "strata") factor(value) else value
}

new_offset <- function(offset, fit, table) {
  offset <- new_companion(offset, fit, "offset", table)
  if (is.null(offset)) 0 else read_offset(offset, table, fit)
}

new_strata <- function(strata, fit, table) {
  strata <- new_companion(strata, fit, "strata", table)
  if (is.null(strata)) {
    return(NULL)
  }
  strata <- read_strata(strata_labels(strata, NULL, table))
  unseen <- setdiff(levels(strata), levels(fit$strata))
  if (length(unseen) > 0) {
    refuse("{.arg strata} has a stratum that the fit has not seen: {some(unseen)}.")
  }
  factor(strata, levels(fit$strata))
}
