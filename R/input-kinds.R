# What kind of measurement a table holds. The kind owns its transform, in every function.
#
# A `measurement` has its `kind`. A raw one becomes log2(1 + value / (size * unit)), where the size
# is that of the sample's library; adding one keeps sparse data sparse. `reference` is the training
# profile that sizes are measured against, and `totals` and `sizes` are the training samples' own.

# The first kind that `holds` is taken. It is asked with a value_profile().
measurement_kinds <- list(
  proportions = list(
    label = "proportions or values per million",
    transform = "log_cpm",
    scale = "log2 values per million",
    holds = function(seen) !seen$whole && seen$raw && seen$most_total <= 1.01
  ),
  counts = list(
    label = "read counts",
    transform = "log_cpm",
    scale = "log2 counts per million",
    holds = function(seen) if (seen$whole) !seen$bounded else seen$like_reads
  ),
  intensities = list(
    label = "raw intensities or concentrations",
    transform = "log",
    scale = "log2 values",
    holds = function(seen) !seen$whole && seen$raw
  ),
  none = list(label = "values that need no transform", transform = "none", holds = \(seen) TRUE)
)

kind_of <- function(measurement) measurement_kinds[[measurement$kind]]

read_transform <- function(transform) check_choice(transform, c("auto", names(measurement_kinds)))

# `part` is a glimpse of the values, with samples in rows. A few features are taken as they are,
# except in `cells`, where even small whole numbers are counts.
measurement_kind <- function(part, cells = FALSE) {
  part <- part[rowSums(part != 0, na.rm = TRUE) > 0, , drop = FALSE]
  if (ncol(part) < (if (cells) 2 else 20) || nrow(part) == 0 || any(part < 0, na.rm = TRUE)) {
    return("none")
  }
  seen <- value_profile(part, cells)
  names(which(vapply(measurement_kinds, function(kind) isTRUE(kind$holds(seen)), NA)))[1]
}

# Logarithms are compact and symmetric, and their highest features vary no more than the others.
# Raw values span decades or are skewed. Scores, percentages and genotypes crowd their ceiling,
# which a few other columns, such as an age, must not hide.
value_profile <- function(part, cells) {
  positive <- part[which(part > 0)]
  means <- colMeans(part, na.rm = TRUE)
  centred <- part - rep(means, each = nrow(part))
  variances <- colMeans(centred^2, na.rm = TRUE)
  level <- rank(replace(means, means == 0, NA), "keep") / sum(means > 0, na.rm = TRUE)
  among <- function(values, from, to = 1) {
    stats::median(values[which(level > from & level <= to)], na.rm = TRUE)
  }
  spread <- value_spread(positive)
  fans_out <- max(positive) > 30 || among(variances, 0.9) > 64 * among(variances, 0.3, 0.7)
  skewed <- length(positive) == sum(!is.na(part)) &&
    spread > 3.5 &&
    among(colMeans(centred^2 * centred, na.rm = TRUE) / variances^1.5, 0.75) > 1.2
  whole <- mean(positive == round(positive))
  list(
    whole = whole == 1,
    bounded = whole == 1 && !cells && is_bounded(part),
    raw = isTRUE((spread > 18 && fans_out) || skewed),
    most_total = max(rowSums(part, na.rm = TRUE)),
    like_reads = (whole > 0.5 && spread > 3.5 && max(positive) > 100) ||
      (among(variances / means, 0.95) > 0.7 &&
        (cells || spread > 18 || max(positive) > 30) &&
        steps_by_read(part))
  )
}

value_spread <- function(positive) {
  ends <- stats::quantile(positive, c(0.5, 0.995), names = FALSE)
  ends[2] / ends[1]
}

is_bounded <- function(part) {
  tops <- apply(part, 2, max, 0, na.rm = TRUE)
  usual <- part[, rank(-tops, ties.method = "first") > 3, drop = FALSE]
  usual <- usual[which(usual > 0)]
  top <- max(usual, 0)
  top <= 8 ||
    (top <= 100 && (top < 2 * stats::quantile(usual, 0.9) || mean(usual >= 0.9 * top) > 0.005))
}

# Corrections for ambient RNA or for multimapping leave decimals. Such values still have zeros and
# come in steps of about one read, where values divided by depth have a step for each sample.
steps_by_read <- function(part) {
  smallest <- apply(replace(part, part == 0, Inf), 1, min, na.rm = TRUE)
  scaled <- mean(duplicated(signif(part[which(part > 0)], 6))) > 0.5 &&
    max(table(signif(smallest, 6))) < nrow(part) / 5
  any(part == 0, na.rm = TRUE) && min(smallest) <= 1 && !scaled
}

# The kind of a table's values, which may have genes in rows.
table_kind <- function(table, cells = FALSE) {
  part <- table_part(table, if (cells) 300 else 30, 600)
  kind <- table[["kind"]] %||% measurement_kind(part, cells)
  # Whether the totals are equal shows only in all the features.
  if (
    kind %in%
      c("counts", "intensities") &&
      is.null(table[["kind"]]) &&
      any(part != round(part), na.rm = TRUE)
  ) {
    totals <- (if (table$flipped) Matrix::colSums else Matrix::rowSums)(table$values, na.rm = TRUE)
    if (length(totals) > 2 && diff(range(totals)) < 0.02 * max(totals)) kind <- "proportions"
  }
  kind
}

# The `values` of some `samples`, with samples in rows and transformed, and their `measurement`.
measured_matrix <- function(
  table,
  arg,
  transform,
  samples = NULL,
  missing = FALSE,
  threads = NULL,
  cells = FALSE
) {
  x <- sample_matrix(table, arg, samples, missing)
  kind <- if (transform == "auto") table_kind(table, cells) else transform
  measurement <- list(kind = kind)
  if (kind == "none") {
    if (
      transform == "auto" &&
        ncol(x) %in% 5:19 &&
        is_whole(c(glimpse(x))) &&
        max(glimpse(x), 0, na.rm = TRUE) > 1000
    ) {
      inform(
        "{.arg {arg}} has too few features to tell if they are counts, so they were taken as they
         are."
      )
    }
    return(list(values = x, given = x, measurement = measurement))
  }
  refuse_negative(x, arg, measurement)
  measurement <- c(measurement, learn_scale(x, kind, table[["sizes"]][samples %||% TRUE], threads))
  if (transform == "auto") {
    inform(c(
      "{.arg {arg}} holds {kind_of(measurement)$label}, so they were turned into
       {kind_of(measurement)$scale}{sizing_words(measurement)}.",
      i = "To take them as they are, give {.code {if (cells) 'I(y)' else 'transform = \"none\"'}}."
    ))
  }
  list(
    values = on_log_scale(x, measurement$sizes * measurement$unit),
    given = x,
    measurement = measurement
  )
}

refuse_negative <- function(x, arg, measurement) {
  if (min(stored_numbers(x), 0, na.rm = TRUE) < 0) {
    refuse(c(
      "{.arg {arg}} has negative values, so they cannot be {kind_of(measurement)$label}.",
      i = "If one is a code for a missing value, set it to {.code NA}."
    ))
  }
}

measurement_words <- function(measurement) {
  kind <- kind_of(measurement)
  if (!is.null(kind$scale)) {
    paste0(capitalise(kind$label), " were taken as ", kind$scale, sizing_words(measurement))
  }
}

sizing_words <- function(measurement) {
  if (!is.null(measurement$sized_by)) paste(", with sizes from", measurement$sized_by) else ""
}

on_log_scale <- function(x, units) {
  units <- pmax(units, 1e-300)
  if (is.matrix(x)) {
    return(log2(1 + x / units))
  }
  x@x <- log2(1 + x@x / units[x@i + 1])
  x
}

# Fits of the first two releases stored only the name of their transform, and scaled by totals.
measurement_of <- function(fit) {
  fit[["measurement"]] %||%
    if (identical(fit[["transform"]], "log_cpm")) {
      list(kind = "counts", unit = 1e-6, sized_by = "their totals")
    } else {
      list(kind = "none")
    }
}
