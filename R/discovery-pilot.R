# What a pilot says about its features' variances, and about its design.
#
# The `evidence` of a discovery plan, from a pilot or from an assay_model(), has:
#   bins, prior_freedom  the features by level and variance; see core/discovery/variances.h
#   genes                their number
#   doubt, scatter       the standard deviations of the log variance: of this estimate, and between
#                        studies of one subject
#   reads, depth_spread  for counts, the reads of each sample or cell, and their log2's spread
#   cells, cell_variance for single cells, those of each subject, and what one adds to the variance

read_discovery_pilot <- function(x, y, assay, covariates, subject, transform, paired, threads) {
  pilot <- read_regression(
    x,
    y,
    assay,
    covariates,
    subject,
    transform,
    needs_trait = FALSE,
    fewest = 2,
    sums = !is.null(subject)
  )
  pilot$has_trait <- !is.null(y)
  varies_within <- !is.null(pilot[["subjects"]]) &&
    if (pilot$has_trait) is_paired(pilot) else isTRUE(paired) && !pilot$has_cells
  pilot$pairs <- varies_within
  pilot <- by_unit(pilot, threads)
  skipped <- if (!pilot$has_trait) c("trait_column", "giveaway")
  without_wild(pilot, setdiff(names(data_checks()), skipped))
}

# One row for each subject, or for each of its conditions. Counts are summed, and logs averaged.
by_unit <- function(pilot, threads) {
  pilot$samples <- nrow(pilot$x)
  subjects <- model_subjects(pilot)
  units <- c(vctrs::vec_group_id(cbind(subjects, if (pilot$pairs) pilot$y)))
  if (max(units) < length(units)) {
    summing <- Matrix::fac2sparse(factor(units))
    mean_of <- function(values) {
      known <- if (anyNA(values)) as.matrix(summing %*% !is.na(values)) else tabulate(units)
      as.matrix(summing %*% fill_missing(values, numeric(ncol(values)))) / known
    }
    genes <- seq_along(pilot$genes)
    others <- mean_of(pilot$x[, -genes, drop = FALSE])
    if (pilot$measurement$kind == "counts") {
      if (pilot$has_cells) {
        pilot[c("cells", "cell_variance")] <- list(
          exp(mean(log(tabulate(units)))),
          cell_variance(pilot$given, units, summing)
        )
      }
      pilot$given <- tabulate(units) * mean_of(pilot$given)
      pilot$measurement <- c(kind = "counts", learn_scale(pilot$given, "counts", NULL, threads))
      pilot$x <- cbind(on_log_scale(pilot$given, pilot$measurement$sizes * 1e-6), others)
    } else {
      pilot$given <- mean_of(pilot$given)
      pilot$x <- cbind(mean_of(pilot$x[, genes, drop = FALSE]), others)
    }
    firsts <- !duplicated(units)
    is_constant <- all(pilot$y == pilot$y[firsts, , drop = FALSE][units, ])
    if (!is_constant && !family_of(pilot)$is_quadratic) {
      inform(
        "The trait differs within a few subjects, and each of them was given its first sample's."
      )
    }
    pilot$y <- if (family_of(pilot)$is_quadratic) {
      group_means(pilot$y, units)
    } else {
      pilot$y[firsts, , drop = FALSE]
    }
    rownames(pilot$x) <- pilot$subject_labels[firsts]
    pilot$subjects <- subjects[firsts]
  }
  pilot
}

# What a single cell adds to the variance of a gene's log2, beyond counting: the median, over the
# 500 most counted genes, of the squared coefficient of variation within units.
cell_variance <- function(counts, units, summing) {
  totals <- Matrix::rowSums(counts, na.rm = TRUE)
  counts <- as.matrix(counts[, utils::head(order(-Matrix::colSums(counts)), 500), drop = FALSE])
  expected <- totals *
    (as.matrix(summing %*% counts) / pmax(c(rowsum(totals, units)), 1))[units, , drop = FALSE]
  excess <- colSums((counts - expected)^2 - counts) / colSums(expected^2)
  max(stats::median(excess, na.rm = TRUE), 0) * mean(totals^2) / mean(totals)^2 / log(2)^2
}

# As association_design(), but a pilot may have no trait. `paired` says whether subjects get terms.
discovery_design <- function(pilot, paired) {
  if (!paired) {
    pilot$subjects <- NULL
  }
  if (pilot$has_trait) {
    return(association_design(pilot, paired, 2))
  }
  known <- known_terms(pilot, seq_len(nrow(pilot$x)), paired)
  if (known$rank >= nrow(pilot$x)) {
    refuse("The pilot has too few replicates to show how its subjects vary, beside its covariates.")
  }
  list(
    basis = qr.Q(known)[, seq_len(known$rank), drop = FALSE],
    trait = matrix(0, nrow(pilot$x), 0)
  )
}

pilot_variances <- function(pilot, design, threads, constants) {
  is_counted <- pilot$measurement$kind == "counts"
  values <- as.matrix(
    if (is_counted) pilot$given else pilot$x[, seq_along(pilot$genes), drop = FALSE]
  )
  depths <- if (is_counted) log2(pmax(pilot$measurement$sizes, 1))
  if (is_counted) {
    values[, colSums(values, na.rm = TRUE) == 0] <- NA
    values <- log2(values + 0.5) - (depths - mean(depths))
  }
  spread <- if (is_counted) stats::sd(depths)
  fits <- cpp_fit_genes(values, design$basis, design$trait, spread, new_job(threads))
  varies <- !is.na(fits$level)
  report_constant(pilot$genes, !varies)
  genes <- new_table(gene = pilot$genes, !!!fits[c("level", "variance", "trend", "statistic")])[
    varies,
  ]
  freedom <- nrow(values) - ncol(design$basis) - ncol(design$trait)
  # Features move together, so the estimate is only as sure as its samples agree.
  own <- fits$sample_variances[is.finite(fits$sample_variances)]
  shown <- max(stats::sd(own), 0, na.rm = TRUE)
  scatter <- sqrt(constants$scatter_scale^2 * shown^2 + constants$scatter_floor^2 + 2 / nrow(genes))
  list(
    table = genes,
    bins = cpp_bin_genes(genes, freedom + fits$prior_freedom, 5, 12),
    prior_freedom = fits$prior_freedom,
    freedom = freedom,
    genes = nrow(genes),
    # One odd sample weighs more in a small pilot than it will in most studies.
    typical = min(stats::median(own) / mean(own), 1)^(1 / (1 + freedom / 16)),
    doubt = scatter / sqrt(freedom),
    scatter = scatter,
    reads = if (is_counted) {
      exp(mean(log(pmax(pilot$measurement$totals, 1)))) / (pilot[["cells"]] %||% 1)
    },
    depth_spread = spread,
    cells = pilot[["cells"]],
    cell_variance = pilot[["cell_variance"]]
  )
}

# What one subject gives the test, in a study of the pilot's design: its `information` and its
# `samples`, beside the model's `terms`. `shares` are those of the groups, of which the last
# changes.
pilot_layout <- function(pilot, design, paired) {
  if (!pilot$has_trait) {
    return(list(terms = count_free(pilot)))
  }
  classes <- pilot[["classes"]]
  tested <- if (is.null(classes)) {
    scale(forecast_of(pilot)$numbers(pilot$y))
  } else {
    cbind(pilot$y[, 1] == max(pilot$y))
  }
  subjects <- if (paired) count_subjects(pilot) else nrow(pilot$x)
  alone <- qr(cbind(rep(1, nrow(tested)), if (paired) indicators(pilot$subjects)))
  left <- sum((tested - design$basis %*% crossprod(design$basis, tested))^2)
  terms <- ncol(design$basis) - alone$rank
  list(
    shares = if (!is.null(classes)) class_shares(pilot$y[, 1]),
    columns = ncol(design$trait),
    terms = terms,
    samples = nrow(tested) / subjects,
    information = sum(qr.resid(alone, tested)^2) / subjects,
    seen_information = left,
    # Each covariate takes one sample's worth by chance, and that loss fades in a larger study.
    kept = min(left / sum(qr.resid(alone, tested)^2) / (1 - terms / (nrow(tested) - alone$rank)), 1)
  )
}
