# The distribution of a pilot's own effects, by empirical Bayes, and what a study would find of
# them.

# An effect is the root of a test's noncentrality in the pilot. Small ones cannot be told apart, so
# their distribution is a mixture of normals about 0, as in Stephens (2017). Large ones can, so it
# may also have peaks, which follow effects that are all of one size.
effect_grid <- c(0, 0.1 * 1.2^(0:33))

effect_shapes <- local({
  edges <- c(0, sqrt(effect_grid[-1] * c(effect_grid[-(1:2)], Inf)))
  edges <- c(0, 0.05, edges[-1])
  cbind(
    effect_grid == 0,
    vapply(0.25 * sqrt(2)^(0:12), function(sd) 2 * diff(stats::pnorm(edges / sd)), effect_grid),
    vapply(
      2.5 * 1.25^(0:12),
      function(peak) diff(stats::plnorm(edges, log(peak), 0.12)),
      effect_grid
    )
  )
})

# The weight of each of `effect_grid`, by EM on the binned F `statistics`, if their noise has this
# `variance` in place of 1.
fit_effects <- function(statistics, columns, freedom, variance) {
  edges <- c(
    0,
    stats::qf(c(0.8, 0.6, 0.4, 0.25), columns, freedom, lower.tail = FALSE),
    2 * 1.35^(0:22),
    Inf
  )
  edges <- sort(edges)
  counts <- tabulate(findInterval(statistics, edges), length(edges) - 1)
  used <- which(counts > 0)
  ends <- union(used, used + 1)
  above <- matrix(0, length(edges), length(effect_grid))
  above[ends, ] <- 1 -
    suppressWarnings(outer(edges[ends] / variance, effect_grid^2 / variance, \(edge, square) {
      stats::pf(edge, columns, freedom, square)
    }))
  chances <- (pmax(above[used, , drop = FALSE] - above[used + 1, , drop = FALSE], 0) + 1e-12) %*%
    effect_shapes
  weights <- rep(c(0.3, 0.05, 0.005), c(1, 13, 13))
  for (step in 1:200) {
    weights <- weights * drop(crossprod(chances, counts[used] / drop(chances %*% weights)))
    weights <- weights / sum(weights)
  }
  drop(effect_shapes %*% weights)
}

# Features that move together share their noise, so in one pilot all statistics can be too large, or
# too small (Efron 2007). The noise's variance is a chi-squared on as many degrees of freedom as the
# features are worth. What it leaves of the statistics' mean is signal, whose prior is even on the
# log scale. Returns that variance at each of `luck_scores`.
noise_variances <- function(statistics, columns, freedom, dimension, constants) {
  worth <- max(columns * dimension * constants$dimension_scale, 3)
  p_values <- stats::pf(statistics, columns, freedom, lower.tail = FALSE)
  seen <- mean(stats::qchisq(pmax(p_values, 1e-8), columns, lower.tail = FALSE)) / columns
  variances <- stats::qchisq(stats::ppoints(200), worth) / worth
  # Variances that leave less than no signal are all but ruled out.
  signals <- seen - variances
  weights <- stats::pnorm(signals / 0.02, log.p = TRUE) -
    log(pmax(signals, 0) + constants$least_signal)
  weights <- cumsum(exp(weights - max(weights)))
  variances[findInterval(stats::pnorm(luck_scores) * weights[200], weights) + 1]
}

# Adds the `effects`: their `sizes` in standard deviations, and their `weights` at each of
# `luck_scores`.
with_own_effects <- function(model, dimension, constants) {
  evidence <- model$evidence
  columns <- model$layout$columns
  freedom <- evidence$freedom + evidence$prior_freedom
  statistics <- evidence$table$statistic
  variances <- noise_variances(statistics, columns, freedom, dimension, constants)
  model$effects <- list(
    sizes = effect_grid / sqrt(model$layout$seen_information),
    weights = vapply(
      variances,
      fit_effects,
      effect_grid,
      statistics = statistics,
      columns = columns,
      freedom = freedom
    )
  )
  # The trait's own luck moves every effect together.
  model$evidence$scatter <- sqrt(evidence$scatter^2 + constants$effect_scatter^2)
  model$evidence$doubt <- model$evidence$scatter / sqrt(evidence$freedom + columns)
  model
}

estimated_draws <- function(scenario, sizes, model, threads) {
  studies <- lucky_studies(scenario, sizes, model)
  # Another depth, or pairing, changes every effect by the same multiple.
  usual <- core_studies(new_table(n = sizes[1], luck = 1 / model$within), model)
  changed <- core_studies(new_table(!!!scenario, n = sizes[1], luck = 1), model)
  gain <- diff(cpp_log_sensitivity(model$evidence$bins, rbind(usual, changed)))
  effects <- model$effects
  # Power is among the features whose correlation with the trait is at least 0.1.
  counts <- effects$sizes * sqrt(model$layout$information) >= 0.1
  angles_by <- function(luck, columns, scores) {
    core <- core_studies(studies, model)
    weights <- effects$weights[, rep_len(columns, nrow(core)), drop = FALSE]
    core$information <- core$information * exp(2 * gain) / luck
    calls <- cpp_estimated_calls(
      effects$sizes,
      weights,
      model$evidence$prior_freedom,
      core,
      new_job(threads)
    )
    power <- colSums(weights * calls$power * counts) / pmax(colSums(weights * counts), 1e-300)
    lapply(list(genes = calls$share, power = power), between_scores, scores)
  }
  middle <- match(0, luck_scores)
  angles <- Map(
    function(by_luck, by_noise, centre) by_luck + by_noise - centre,
    angles_by(studies$luck, middle, independent_normals(3)),
    angles_by(1, seq_along(luck_scores), stats::qnorm(stats::ppoints(draw_count))),
    angles_by(1, middle, numeric(draw_count))
  )
  genes <- model$evidence$genes
  as_draws(angles, genes * c(1, max(sum(effects$weights[counts, middle]), 1 / genes)), genes)
}
