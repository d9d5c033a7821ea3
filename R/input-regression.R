# Expression with a trait, and whatever else describes its samples.

# Returns a list of, for the samples that are `used`:
#   x         samples by genes, followed by the `covariate_terms`
#   family, y, classes  as from read_trait()
#   factors   each column's multiple of the penalty, or NULL
#   weights, subjects, sites, strata, offset  or NULL; subjects are numbered from 1
#   genes, covariates, measurement, named  what new data must be made to match
#   given     the genes before their transform
read_regression <- function(
  x,
  y,
  assay = NULL,
  covariates = NULL,
  subject = NULL,
  transform = "auto",
  family = NULL,
  weights = NULL,
  site = NULL,
  needs_trait = TRUE,
  fewest = 3,
  sums = FALSE,
  strata = NULL,
  offset = NULL,
  takes_strata = FALSE
) {
  transform <- read_transform(transform)
  table <- read_table(x, "x", assay, list(y, covariates, subject, weights, site, strata, offset))
  y <- if (needs_trait || !is.null(y)) read_column(y, table, "y")
  if (!takes_strata) {
    refuse_strata(y)
  }
  table <- orient(table, "x", y, transform)
  # A stand-in that every sample has, and no two share.
  y <- y %||% new_sheet(I(seq_len(sample_count(table))), aligned = TRUE)
  column <- function(value, arg) {
    if (!is.null(value)) align(read_column(value, table, arg), table, arg)
  }
  data <- read_trait(as_typed(align(y, table, "y"), "{.arg y}"), family)
  data$weights <- read_weights(column(weights, "weights"), data$y)
  used <- used_samples(data, fewest)
  labels <- column(subject, "subject")[used]
  # Cells will be summed by subject, so even their small whole numbers are counts.
  data$has_cells <- sums && length(labels) >= 10 * length(unique(labels))
  if (data$has_cells && table_kind(table, cells = TRUE) == "counts") {
    table$kind <- "counts"
  }

  measured <- measured_matrix(table, "x", transform, if (!all(used)) which(used), missing = TRUE)
  data[c("x", "given", "measurement")] <- measured[c("values", "given", "measurement")]
  data$is_frame <- is_frame(x)
  data$y <- unname(data$y[used, , drop = FALSE])
  data$weights <- data$weights[used]
  data$subjects <- read_subjects(labels, fewest)
  data$subject_labels <- if (sums) clean_text(labels)
  data$sites <- read_sites(column(site, "site")[used])
  data$genes <- gene_names(table)
  if (!is.null(covariates)) {
    sheet <- read_sheet(covariates, table, "covariates")
    values <- typed_covariates(take_rows(align(sheet, table, "covariates"), which(used)))
    report_mixed_order(y, sheet, table)
    data$covariates <- describe_covariates(values)
    data$covariate_values <- Map(
      \(own, levels) if (length(levels) > 0) as_labels(own) else own,
      values,
      data$covariates
    )
    encoded <- encode_covariates(values, data$covariates)
    data$covariate_terms <- colnames(encoded)
    data$x <- cbind(data$x, encoded)
    data$factors <- as.double(seq_len(ncol(data$x)) <= length(data$genes))
    if (needs_trait) check_covariate_count(data)
  }
  data <- with_strata(data, strata_labels(strata, y, table)[used])
  data$offset <- if (!is.null(offset)) read_offset(offset, table, data, used)
  data$columns <- Filter(\(value) is_metadata(value, table), list(strata = strata, offset = offset))
  report_missing(data$x)
  c(data, list(named = !is.null(given_gene_names(table)), used = used, table = table))
}

used_samples <- function(data, fewest) {
  used <- stats::complete.cases(data$y)
  if (!all(used)) {
    inform("Left out {sum(!used)} sample{?s} whose trait is missing.")
  }
  if (any(data$weights[used] == 0)) {
    inform("Left out {sum(data$weights[used] == 0)} sample{?s} of no weight.")
    used <- used & data$weights > 0
  }
  if (sum(used) < fewest) {
    refuse(
      "This needs at least {fewest} samples with a trait, to show how they vary, and there
       {cli::qty(sum(used))}{?is/are} {sum(used)}."
    )
  }
  if (all(data$y[used, 1] == data$y[used, 1][1])) {
    refuse("{.arg y} has the same value for every sample.")
  }
  used
}

read_weights <- function(weights, y) {
  if (is.null(weights)) {
    return(NULL)
  }
  weights <- replace(unname(weights), !stats::complete.cases(y), 0)
  if (anyNA(weights)) {
    refuse(
      "{.arg weights} is missing for {sum(is.na(weights))} sample{?s} that {?has/have} a trait."
    )
  }
  check_numbers(weights, 0)
}

# A trait that was cut from the covariates' sheet has lost the ids that would have reordered it.
report_mixed_order <- function(y, sheet, table) {
  reordered <- matches_by_name(sheet, table) && is.unsorted(match(sample_names(table), sheet$ids))
  if (isTRUE(reordered) && !y$aligned && !matches_by_name(y, table)) {
    inform(c(
      "!" = "{.arg y} has no names, so it was taken in the order of {.arg x}.",
      i = "If it is in the order of {.arg covariates}, give it their ids as names."
    ))
  }
}

read_subjects <- function(subject, fewest) {
  if (is.null(subject)) {
    return(NULL)
  }
  if (any(is_blank(subject))) {
    refuse("{.arg subject} is missing for {sum(is_blank(subject))} sample{?s}.")
  }
  labels <- clean_text(subject)
  if (length(unique(labels)) < fewest) {
    refuse(
      "There must be at least {fewest} subjects, and {.arg subject} has {length(unique(labels))}."
    )
  }
  renumber(labels)
}

# The unpenalised columns of some data or of a model.
count_free <- function(data) sum(data[["factors"]] == 0)

check_covariate_count <- function(data) {
  count <- count_free(data)
  if (count > 0.8 * nrow(data$x) - 1) {
    refuse(c(
      "The covariates have {count} terms, too many to leave unpenalised with
       {nrow(data$x)} samples.",
      i = "Give repeated samples of one person as {.arg subject}, not as a covariate."
    ))
  }
}

report_missing <- function(x) {
  numbers <- stored_numbers(x)
  if (anyNA(numbers)) {
    inform(
      "{commas(sum(is.na(numbers)))} values are missing. Each becomes its column's mean in the
       training rows."
    )
  }
}

# As glmnet does, the genes' factors are scaled to a mean of 1, in which an infinite one counts as
# 1.
with_penalty_factors <- function(data, penalty_factor) {
  if (is.null(penalty_factor)) {
    return(data)
  }
  genes <- data$genes
  excluded <- if (is.numeric(penalty_factor)) which(penalty_factor == Inf)
  factors <- check_numbers(replace(penalty_factor, excluded, 1), 0, 1e6, arg = "penalty_factor")
  if (data$named && !is.null(names(penalty_factor))) {
    unknown <- setdiff(names(penalty_factor), genes)
    if (length(unknown) > 0) {
      refuse("{.arg penalty_factor} names genes that {.arg x} lacks: {some(unknown)}.")
    }
    named <- match(names(penalty_factor), genes)
    factors <- replace(rep(1, length(genes)), named, factors)
    excluded <- named[excluded]
  }
  if (length(factors) != length(genes) || all(replace(factors, excluded, 0) == 0)) {
    refuse(
      "{.arg penalty_factor} must have a value for each of {length(genes)} genes, not all 0 or Inf."
    )
  }
  factors <- replace(factors / mean(factors), excluded, Inf)
  data$factors <- c(factors, numeric(ncol(data$x) - length(genes)))
  data
}

subject_word <- function(data) if (is.null(data[["subjects"]])) "samples" else "subjects"

count_subjects <- function(data) {
  if (is.null(data[["subjects"]])) NROW(data$y) else max(data$subjects)
}

# A fold for each used sample, from a count or from the user's own folds.
read_folds <- function(folds, data, seed) {
  if (length(folds) == 1) {
    count <- check_count(folds, lower = 2)
    units <- count_subjects(data)
    if (count > units) {
      inform("With {units} {subject_word(data)} there are {units} folds, not {count}.")
    }
    return(cpp_draw_folds(core_trait(data), min(count, units), resolve_seed(seed)))
  }
  sheet <- read_column(folds, data$table, "folds")
  folds <- if (length(sheet$values) == nrow(data$y) && !matches_by_name(sheet, data$table)) {
    sheet$values
  } else {
    sheet$values[sheet_rows(sheet, data$table, "folds", partial = !all(data$used))[data$used]]
  }
  if (anyNA(folds)) {
    refuse("{.arg folds} has a missing value.")
  }
  folds <- match(folds, sort(unique(folds)))
  if (max(folds) < 2) {
    refuse("{.arg folds} must have at least two different values.")
  }
  if (any(folds != folds[match(data$subjects, data$subjects)])) {
    refuse("{.arg folds} puts the samples of one {.arg subject} into different folds.")
  }
  folds
}
