# Checks for what a table holds beside its data.

find_totals <- function(table) {
  for (side in which(lengths(dimnames(table$values)) > 1)) {
    names <- dimnames(table$values)[[side]]
    ends <- names[ends_of(length(names), 5)]
    called <- has_words(ends, "^((grand_)?totals?|sum|mean|average)$")
    found <- setdiff(c(ends[called], names[sum_of_others(table$values, side)]), table$vouched)
    if (length(found) > 0) {
      return(finding(
        "{c('Row', 'Column')[side]} {some(found[1])} of {.arg {table$arg}} looks like a summary,
         not data.",
        "Remove it."
      ))
    }
  }
}

# The first or last line, if the others add up to it.
sum_of_others <- function(values, side) {
  count <- dim(values)[side]
  if (!is.matrix(values) || min(dim(values)) < 4) {
    return(integer())
  }
  part <- take_lines(values, 3 - side, spread_over(dim(values)[3 - side], 6))
  half <- (if (side == 1) colSums(part) else rowSums(part)) / 2
  Filter(
    function(line) {
      own <- take_lines(part, side, line)
      isTRUE(all(own != 0 & abs(own - half) <= 1e-4 * abs(half)) && length(unique(half)) > 3)
    },
    c(1, count)
  )
}

find_categories <- function(table) {
  found <- setdiff(intersect(table$categories, colnames(table$values)), table$vouched)
  if (length(found) > 0 && !table$flipped) {
    finding(
      "Column {some(found[1])} of {.arg {table$arg}} is a factor or text, so its numbers may be
       labels.",
      "If they are, remove it or name it in {.arg covariates}."
    )
  }
}

# With samples in rows, genes may differ as they like. Only a column that counts them is in doubt.
find_row_numbers <- function(table) {
  open <- if (!table$flipped && nrow(table$values) >= 10) open_columns(table, 4)
  columns <- lapply(open, column_of, values = table$values)
  distinct <- vapply(columns, is_distinct_whole, NA)
  if (!any(distinct) || mean(distinct) > 0.5) {
    return(NULL)
  }
  headers <- colnames(table$values)[open[distinct]]
  serial <- headers[vapply(columns[distinct], is_serial, NA)]
  if (length(serial) > 0) {
    return(finding(
      "Column {some(serial[1])} of {.arg {table$arg}} numbers the rows.",
      "If it holds ids, rename it {.val id}."
    ))
  }
  if (!any(vapply(columns[!distinct], is_whole, NA))) {
    inform(
      "Column {some(headers[1])} holds distinct whole numbers, unlike the others, and was kept as a
       gene. If it holds ids, rename it {.val id}."
    )
  }
  NULL
}

# Whole numbers that no measurement would give: consecutive in some order, or always rising.
is_serial <- function(column) {
  !anyNA(column) && (diff(range(column)) == length(column) - 1 || !is.unsorted(column))
}

# Samples resemble one another in name and in values, so a column that does neither is in doubt,
# unless a sheet has shown that it is a sample.
find_odd_sample <- function(table) {
  open <- if (isTRUE(table$guessed) && table$flipped && is.matrix(table$values)) {
    open_columns(table, 10)
  }
  if (length(open) < 3) {
    return(NULL)
  }
  stems <- name_stems(colnames(table$values)[open])
  part <- asinh(glimpse(take_lines(table$values, 2, open)))
  distance <- colMeans(abs(part - apply(part, 1, stats::median)))
  apart <- vapply(seq_along(open), function(k) distance[k] / stats::median(distance[-k]), 0)
  odd <- open[which(apart > 4 & !vctrs::vec_duplicate_detect(stems))]
  if (length(odd) > 0) {
    finding(
      "Column {some(colnames(table$values)[odd[1]])} of {.arg {table$arg}} is unlike the samples, in
       its name and in its values.",
      "If it is annotation, remove it."
    )
  }
}

# One value beside the dosages 0, 1 and 2, or -1, 0 and 1. A 3 may instead be the top of a score,
# and is then commoner in the features whose other values are high.
find_genotype_code <- function(table) {
  part <- table_part(table, 60, 300)
  values <- unique(c(part))
  values <- values[!is.na(values)]
  if (ncol(part) < 20 || !length(values) %in% 3:4) {
    return(NULL)
  }
  codes <- list(setdiff(values, 0:2), setdiff(values, -1:1))
  code <- codes[[which.min(lengths(codes))]]
  if (length(code) != 1 || code != round(code) || mean(part == code, na.rm = TRUE) > 0.4) {
    return(NULL)
  }
  rates <- colMeans(part == code, na.rm = TRUE)
  others <- colMeans(replace(part, part == code, NA), na.rm = TRUE)
  follows <- suppressWarnings(stats::cor(rates, others, use = "complete.obs"))
  is_score <- code == 3 &&
    (ncol(part) < 100 ||
      mean(rates) > 0.2 ||
      mean(part == 0, na.rm = TRUE) > 0.8 ||
      isTRUE(follows > 0.2))
  if (!is_score) {
    finding(
      "{.arg {table$arg}} looks like genotypes, with {code} as a code for a missing call.",
      "If it is, set {.code {table$arg}[{table$arg} == {code}] <- NA}."
    )
  }
}

# A column of another kind, such as a body mass, would be normalised with the counts.
find_mixed_scales <- function(table) {
  if (table$flipped || gene_count(table) < 20 || isFALSE(table$auto)) {
    return(NULL)
  }
  columns <- union(ends_of(gene_count(table), 20), spread_over(gene_count(table), 200))
  part <- as.matrix(table$values[spread_over(sample_count(table), 30), columns, drop = FALSE])
  other <- colMeans(part < 0 | part != round(part), na.rm = TRUE)
  odd <- which(other > 0)
  if (
    length(odd) %in%
      seq_len(0.1 * ncol(part)) &&
      any(part < 0 | all(other[odd] > 0.5), na.rm = TRUE) &&
      measurement_kind(
        part[, -odd, drop = FALSE],
        ncol(part) < 23 && max(part[, -odd], na.rm = TRUE) > 100
      ) ==
        "counts"
  ) {
    finding(
      "Most of {.arg {table$arg}} looks like read counts, which need normalising, but not
       {some(gene_names(table)[columns[odd]], 4)}.",
      "Give what is not a gene as {.arg covariates}, or remove it. If those are estimated counts,
       give
       {.code transform = \"counts\"}."
    )
  }
}
