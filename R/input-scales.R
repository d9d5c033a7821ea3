# The sizes of samples' libraries, for the training samples and for new ones.

# The rest of a measurement. A container's own `sizes` are used as they are. The median needs
# features that samples share, so a table that is mostly zeros is scaled by its totals. A small
# panel of concentrations may truly rise as a whole, so it is not scaled at all.
learn_scale <- function(x, kind, sizes, threads) {
  part <- glimpse(x, 30, 600)
  positive <- part[which(part > 0)]
  totals <- Matrix::rowSums(x, na.rm = TRUE)
  scale <- list(unit = 1e-6, totals = totals, sizes = totals, sized_by = "their totals")
  if (kind == "intensities") {
    floor <- if (any(part == 0, na.rm = TRUE)) {
      stats::quantile(positive, 0.05) / 2
    } else {
      min(positive) / 100
    }
    scale$unit <- unname(floor) / stats::median(totals)
    if (ncol(x) < 100) {
      return(list(unit = unname(floor), sizes = rep(1, nrow(x))))
    }
  }
  if (!is.null(sizes)) {
    scale[c("sizes", "sized_by")] <- list(sizes, own_factors)
  }
  found <- if (length(positive) > 0.4 * length(part)) {
    cpp_library_ratios(x, scaling_genes(x), NULL, new_job(threads))
  }
  if (any(is.finite(found$ratios))) {
    typical <- exp(mean(log(scale$sizes / found$ratios), na.rm = TRUE))
    scale$reference <- list(profile = found$reference, size = typical)
    if (is.null(sizes)) {
      scale[c("sizes", "sized_by")] <- list(
        or_totals(typical * found$ratios, totals),
        "median ratios"
      )
    }
  }
  scale
}

own_factors <- "the object's own factors"

# For samples that share too few features with the reference.
or_totals <- function(sizes, totals) ifelse(is.finite(sizes), sizes, totals)

# More would only take longer.
scaling_genes <- function(x) spread_over(ncol(x), 6000)

# New samples on a fit's scale. One that was trained on keeps the size that its container gave it.
on_fit_scale <- function(x, measurement) {
  if (measurement$kind == "none") {
    return(x)
  }
  refuse_negative(x, "newdata", measurement)
  totals <- Matrix::rowSums(x, na.rm = TRUE)
  reference <- measurement[["reference"]]
  sizes <- if (!is.null(reference)) {
    ratios <- cpp_library_ratios(x, scaling_genes(x), reference$profile, new_job())$ratios
    or_totals(reference$size * ratios, totals)
  } else if (is.null(measurement[["sized_by"]])) {
    1 + 0 * totals
  } else {
    totals
  }
  trained <- match(paste(rownames(x), totals), paste(names(measurement$totals), measurement$totals))
  known <- which(!is.na(trained) & identical(measurement$sized_by, own_factors))
  sizes[known] <- measurement$sizes[trained[known]]
  on_log_scale(x, sizes * measurement$unit)
}

# Another kind shows in the values, and another scale in a shift of nearly all features to one side
# of the training samples. `x` is as it was given, and `scaled` after the fit's transform.
refuse_other_scale <- function(x, scaled, fit) {
  if (ncol(x) < 20 || is.null(fit[["means"]])) {
    return(invisible())
  }
  measurement <- measurement_of(fit)
  kind <- table_kind(list(values = x, flipped = FALSE))
  genes <- spread_over(ncol(x), 600)
  shifts <- (t(glimpse(scaled, 30, 600)) - fit$means[genes]) / fit$gene_sd[genes]
  shifts <- shifts[is.finite(shifts)]
  # One unusual sample, such as a spectrum with a high baseline, can be far out by itself.
  limit <- if (nrow(x) < 5) 8 else 1.5 + 5 / sqrt(nrow(x))
  is_other <- if (measurement$kind == "none") {
    kind != "none" && mean(abs(shifts) > 20) > 0.05
  } else {
    kind == "none" &&
      !is_whole(c(glimpse(x, 30, 600))) &&
      max(stored_numbers(x), na.rm = TRUE) < 30 ||
      setequal(c(kind, measurement$kind), c("counts", "proportions")) && nrow(x) > 2
  }
  is_shifted <- abs(stats::median(shifts)) > limit || stats::median(abs(shifts)) > max(limit, 5)
  if (isTRUE(is_other) || isTRUE(is_shifted)) {
    refuse(c(
      "The fit was made from {if (measurement$kind == 'none') 'other values' else
       kind_of(measurement)$label}, and {.arg newdata} holds {if (kind %in% c('none',
       measurement$kind)) 'values' else measurement_kinds[[kind]]$label} on another scale.",
      i = "Give the new samples as the training ones were given. If they are, give
           {.code I(newdata)}."
    ))
  }
}

# A feature that barely varied in training would otherwise decide a prediction by itself. No
# training value can lie over the root of n standard deviations from its mean.
within_reach <- function(x, fit) {
  genes <- which(
    rowSums(slopes_of(fit, fit$coefficients)[seq_len(ncol(x)), , drop = FALSE] != 0) > 0
  )
  reach <- max(10, sqrt(NROW(fit$y))) * fit$gene_sd[genes]
  entries <- if (is.matrix(x)) {
    list(values = x[, genes], places = rep(seq_along(genes), each = nrow(x)))
  } else {
    list(values = x@x, places = match(rep(seq_len(ncol(x)), diff(x@p)), genes))
  }
  gaps <- entries$values - fit$means[genes][entries$places]
  far <- which(abs(gaps) > reach[entries$places])
  if (length(far) == 0) {
    return(x)
  }
  inform(c(
    "{length(far)} value{?s} of {.arg newdata} lay far outside the training samples', as in
     {some(fit_genes(fit)[genes[entries$places[far[1]]]])}, and {cli::qty(length(far))}{?was/were}
     drawn in.",
    i = "To extrapolate from them, give {.code I(newdata)}."
  ))
  entries$values[far] <- (entries$values - gaps + sign(gaps) * reach[entries$places])[far]
  if (is.matrix(x)) {
    x[, genes] <- entries$values
  } else {
    x@x <- entries$values
  }
  x
}
