# Expression with a trait, and new samples for a fit.

# Returns x (samples by genes), y (numbers; 0 and 1 for two classes), `classes`, `genes`, and
# `used`, the samples whose trait is known.
read_regression <- function(x, y, assay = NULL) {
  table <- read_table(x, "x", assay, list(y))
  y <- read_column(y, table, "y")
  table <- orient(table, "x", y)
  trait <- read_trait(align(y, table, "y"))

  used <- !is.na(trait$y)
  if (!all(used)) {
    inform("Left out {sum(!used)} sample{?s} whose trait is missing.")
  }
  if (sum(used) < 3) {
    refuse("A fit needs at least 3 samples with a trait, and there are {sum(used)}.")
  }
  if (all(trait$y[used] == trait$y[used][1])) {
    refuse("{.arg y} has the same value for every sample.")
  }
  list(
    x = sample_matrix(table, "x", if (!all(used)) which(used)),
    y = trait$y[used],
    classes = trait$classes,
    genes = gene_names(table),
    named = !is.null(given_gene_names(table)),
    used = used,
    table = table
  )
}

read_trait <- function(y) {
  if (is.logical(y)) {
    return(list(y = as.double(y), classes = c("FALSE", "TRUE")))
  }
  if (is_text(y)) {
    text <- clean_text(y)
    text[is_blank(text)] <- NA
    classes <- if (is.factor(y)) {
      intersect(trimws(levels(y)), text)
    } else {
      sort_text(unique(text))
    }
    classes <- classes[!is.na(classes)]
    if (length(classes) <= 2) {
      return(list(y = match(text, classes) - 1, classes = classes))
    }
    if (mean(looks_numeric(classes)) < 0.5 || (is.factor(y) && !anyNA(as_number(classes)))) {
      refuse(c(
        "{.arg y} has {length(classes)} classes: {some(classes, 5)}.",
        i = "A trait must be numeric or have two classes."
      ))
    }
    y <- parse_numbers(text, NULL, "y")
  }
  if (!is.numeric(y)) {
    refuse("{.arg y} must be numeric or have two classes, not be a {class(y)[1]}.")
  }
  wrong <- which(abs(y) > 1e100)
  if (length(wrong) > 0) {
    refuse(
      "{.arg y} has the value {y[[wrong[1]]]} at sample {some(names(y)[wrong[1]] %||% wrong[1])}."
    )
  }
  list(y = if (inherits(y, "AsIs")) as.double(y) else without_missing_codes(as.double(y)))
}

# A code is nothing but nines, lies at one end, and is not led up to by the other values. It is
# beyond doubt when it is also their only negative one, as PLINK's -9 is.
without_missing_codes <- function(y) {
  codes <- c(outer(10^(1:9) - 1, c(-1, 1)), -99.9, -999.9, -999.99)
  for (code in if (length(unique(y[!is.na(y)])) > 2) intersect(range(y, na.rm = TRUE), codes)) {
    coded <- which(y == code)
    rest <- y[which(y != code)]
    far <- min(abs(rest - code)) > diff(range(rest))
    lone_sign <- code < 0 && all(rest >= 0)
    lone_whole <- length(coded) > 1 && mean(rest == round(rest)) < 0.02
    finding <- "{.arg y} is {code} in {length(coded)} sample{?s}, and from {figure(min(rest))} to
                {figure(max(rest))} in the others,"
    if (far && lone_sign) {
      inform(paste(finding, "so that was taken as a code for a missing value."))
      y[coded] <- NA
    } else if (far || lone_sign || lone_whole) {
      refuse(c(
        paste(finding, "so that may be a code for a missing value."),
        i = "If it is, set {.code y[y == {code}] <- NA}. If it is a value, give {.code I(y)}."
      ))
    }
  }
  y
}

# A fold for each used sample, from a count or from the user's own folds.
read_folds <- function(folds, data, seed) {
  samples <- length(data$y)
  if (length(folds) == 1) {
    count <- check_count(folds, lower = 2)
    if (count > samples) {
      inform("With {samples} samples there are {samples} folds, not {count}.")
    }
    return(cpp_draw_folds(data$y, !is.null(data$classes), min(count, samples), resolve_seed(seed)))
  }
  sheet <- read_column(folds, data$table, "folds")
  folds <- if (length(sheet$values) == samples && !matches_by_name(sheet, data$table)) {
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
  folds
}

# The fit's genes of `newdata`, in the fit's order.
read_newdata <- function(newdata, fit, assay = NULL) {
  genes <- names(fit$coefficients)[-1]
  if (is.numeric(newdata) && is.null(dim(newdata)) && length(genes) > 1) {
    newdata <- t(newdata)
  }
  table <- read_table(newdata, "newdata", assay, genes = if (fit$named) genes)
  table <- orient_by_genes(table, genes, fit$named)
  if (!fit$named || is.null(given_gene_names(table))) {
    if (gene_count(table) != length(genes)) {
      refuse("{.arg newdata} has {gene_count(table)} genes, but the fit has {length(genes)}.")
    }
    return(sample_matrix(table, "newdata"))
  }
  columns <- match_genes(genes, table)
  if (!identical(columns, seq_len(gene_count(table)))) {
    table$values <- take_lines(table$values, gene_side(table), columns)
  }
  sample_matrix(table, "newdata")
}

match_genes <- function(genes, table) {
  columns <- match(genes, gene_names(table))
  if (anyNA(columns)) {
    missing <- genes[is.na(columns)]
    rewritten <- any(make.names(missing) %in% make.names(gene_names(table)))
    refuse(c(
      "{.arg newdata} lacks {length(missing)} gene{?s} of the fit: {some(missing)}.",
      i = if (rewritten) {
        "Their names were rewritten. Read both files with {.code check.names = FALSE}."
      }
    ))
  }
  # A suffix follows from a gene's position, so it says nothing once the order has changed.
  given <- given_gene_names(table)
  repeats <- if (anyDuplicated(given) > 0) {
    which(given %in% intersect(given[duplicated(given)], given[columns]))
  }
  if (length(repeats) > 0 && (is.unsorted(columns) || !all(repeats %in% columns))) {
    refuse(c(
      "{.arg newdata} cannot be matched by name, as some repeat: {some(unique(given[repeats]))}.",
      i = "Give it the fit's genes in the fit's order, or give each gene a name of its own."
    ))
  }
  columns
}

# For new data it is the genes, not the samples, that show which way round the table is.
orient_by_genes <- function(table, genes, named) {
  if (table$settled) {
    return(table)
  }
  found <- vapply(2:1, function(side) named * sum(genes %in% dimnames(table$values)[[side]]), 0)
  fits <- rev(dim(table$values)) == length(genes)
  settle(table, "newdata", larger_side(found) %||% larger_side(fits) %||% FALSE)
}
