# Covariates as numbers: centred slopes, and an indicator for each category but the first.

covariate_matrix <- function(covariates) {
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
  do.call(cbind, unname(Map(covariate_columns, columns, names(columns))))
}

covariate_columns <- function(column, name) {
  column <- declare_missing(column)
  missing <- which(if (is_text(column)) is_blank(column) else !is.finite(column))
  if (length(missing) > 0) {
    refuse("Covariate {.val {name}} is missing or infinite in cell {missing[1]}.")
  }
  if (is_coded(column)) {
    inform(c(
      "Covariate {.val {name}} has only {length(unique(column))} whole numbers, so they were taken
       as categories.",
      i = "Wrap it in {.fn I} for a slope."
    ))
  } else if (!is_text(column)) {
    return(scale(as.matrix(unclass(column)) * 1, scale = FALSE))
  }
  labels <- as_labels(column)
  if (nlevels(labels) > max(20, length(labels) / 2) && mean(looks_numeric(levels(labels))) > 0.5) {
    return(scale(parse_numbers(column, name, "covariates"), scale = FALSE))
  }
  check_memory(
    32 * length(labels) * as.double(nlevels(labels)),
    paste("Covariate", some(name)),
    "Give it fewer categories."
  )
  outer(as.integer(labels), seq_len(nlevels(labels))[-1], "==")
}

# Categories can fit whatever a slope can, so taking a dose for a batch costs only a few terms.
is_coded <- function(column) {
  if (inherits(column, "AsIs") || !is_whole(column)) {
    return(FALSE)
  }
  levels <- length(unique(column))
  levels > 2 && levels <= min(50, length(column) / 3) && levels^2 <= 2 * length(column)
}
