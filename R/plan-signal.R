# Whether a pilot's features go with its trait at all, once the covariates are allowed for.

# A pilot shows a signal at this p-value or below.
signal_level <- 0.05

heritabilities <- stats::ppoints(40)

# The features' `correlations` with the trait, and more; see core/study/association.h.
associate_genes <- function(model, threads, design = association_design(model)) {
  check_memory(
    24 * nrow(design$trait)^2,
    paste("A plan from", commas(nrow(design$trait)), "subjects"),
    "Plan from a part of them."
  )
  found <- cpp_associate(model$x, ncol(model$x) - count_free(model), design, new_job(threads))
  found$test <- if (is.null(design$blocks)) "a rotation test" else "a permutation test"
  found$correlations <- found$correlations[!is.na(found$correlations[, 1]), , drop = FALSE]
  if (nrow(found$correlations) == 0) {
    refuse("No feature varies once the covariates are allowed for.")
  }
  found
}

# Whether most of the trait's variation is between the samples of one subject.
is_paired <- function(model) {
  numbers <- forecast_of(model)$numbers(as.matrix(model$y))
  subjects <- model_subjects(model)
  within <- numbers - group_means(numbers, subjects)[subjects, , drop = FALSE]
  sum(within^2) > sum(scale(numbers, scale = FALSE)^2) / 2
}

indicators <- function(labels) if (!is.null(labels)) 1 * outer(labels, unique(labels), "==")

# `groups` are numbered from 1.
group_means <- function(values, groups) rowsum(values, groups) / tabulate(groups)

# The QR decomposition of all that is not the trait, by unit, with the `strata` of equal covariates.
known_terms <- function(model, units, paired) {
  covariates <- as.matrix(model$x[, ncol(model$x) + 1 - seq_len(count_free(model)), drop = FALSE])
  covariates <- fill_missing(covariates, colMeans(covariates, na.rm = TRUE))
  covariates <- group_means(cbind(1, covariates, indicators(model[["sites"]])), units)
  known <- qr(cbind(covariates, if (paired) indicators(model$subjects)))
  replace(known, "strata", list(c(vctrs::vec_group_id(signif(covariates, 8)))))
}

# A paired trait is compared, and shuffled, within subjects. Any other is taken between the
# subjects' means, and is shuffled among those with the same covariates if there are enough such.
# Under 400 possible orders give too coarse a p-value, so the trait is then rotated.
association_design <- function(model, paired = is_paired(model), least_freedom = 10) {
  subjects <- model_subjects(model)
  units <- if (paired) seq_along(subjects) else subjects
  known <- known_terms(model, units, paired)
  numbers <- group_means(forecast_of(model)$numbers(as.matrix(model$y)), units)
  trait <- svd(qr.resid(known, numbers))
  kept <- trait$d > 1e-7 * sqrt(sum(scale(numbers, scale = FALSE)^2))
  if (!any(kept)) {
    refuse(c(
      "The trait is confounded with the
       {if (is.null(model$sites)) 'covariates' else 'sites and any covariates'}:
       once those are allowed for, nothing of it is left.",
      i = "No size can tell them apart. Put some of each group into every batch."
    ))
  }
  if (nrow(numbers) - known$rank < max(least_freedom, sum(kept) + 1)) {
    refuse(
      "The pilot has too few replicates to show how its subjects vary, beside its trait and
       covariates."
    )
  }
  strata <- known$strata
  blocks <- if (paired) subjects else pmin(strata, if (max(strata) > length(strata) / 5) 1 else Inf)
  orders <- sum(vapply(split(vctrs::vec_group_id(numbers), blocks), log_orders, 0))
  list(
    units = units,
    blocks = if (orders > log(400)) blocks,
    basis = qr.Q(known)[, seq_len(known$rank), drop = FALSE],
    trait = trait$u[, kept, drop = FALSE],
    heritabilities = heritabilities,
    shuffles = 999
  )
}

# The user's methods may find what no linear test can. Their held-out predictions are tested too, at
# a fiftieth of the level, so that false signals hardly rise. Cross-validation at most doubles the
# variance of a correlation. Covariates and sites would pass for a signal here, so they rule it out.
with_own_test <- function(evidence, model, methods) {
  if (length(methods) == 0 || count_free(model) > 0 || !is.null(model[["sites"]])) {
    return(evidence)
  }
  p_values <- vapply(
    evidence$held_out[names(methods)],
    function(own) {
      ranks <- function(values) scale(apply(as.matrix(values), 2, rank))
      observed <- forecast_of(model)$numbers(own$y)
      predicted <- as.matrix(own$predicted)[, if (ncol(observed) > 1) unique(own$y[, 1]) + 1 else 1]
      correlation <- mean(ranks(observed) * ranks(predicted), na.rm = TRUE)
      stats::pnorm(-max(correlation * sqrt(evidence$subjects / 2), 0, na.rm = TRUE))
    },
    0
  )
  p_value <- max(50 * length(methods) * min(p_values), 0.001)
  if (p_value < evidence$p_value) {
    evidence[c("p_value", "test")] <- list(p_value, "a test of its predictions")
  }
  evidence
}

log_mean_exp <- function(logs) log(mean(exp(logs - max(logs)))) + max(logs)

# `factor_rate` is the log Bayes factor against noise, for each subject and column of the trait: of
# small effects on all features, with any heritability, or of an effect on one. `dimension` is how
# many independent features they are worth.
summarise_association <- function(found) {
  freedom <- length(found$spectrum)
  columns <- ncol(found$correlations)
  squares <- pmin(found$correlations^2, 1)
  # Zellner's prior, for effects from small to large.
  one_gene <- lapply(c(0.05, 0.15, 0.5, 2) * freedom, function(g) {
    -columns / 2 * log1p(g) - freedom / 2 * rowSums(log1p(-squares * g / (1 + g)))
  })
  factors <- list(dense = log_mean_exp(found$likelihood), sparse = log_mean_exp(unlist(one_gene)))
  list(
    genes = nrow(squares),
    p_value = found$p_value,
    test = found$test,
    factor_rate = log_mean_exp(unlist(factors)) / (freedom * columns),
    dimension = min((freedom - 1) / max(mean(found$spectrum^2) - 1, 1e-3), nrow(squares))
  )
}
