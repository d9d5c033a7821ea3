# From evidence about the learning curve to draws of what one study of each size would reach.

# Draws stand at evenly spaced ranks, so a forecast needs no random numbers.
draw_count <- 400

# Normal values that are all but independent of the draws' order, and of those for another `prime`.
independent_normals <- function(prime) {
  stats::qnorm(stats::ppoints(draw_count))[rank((seq_len(draw_count) * sqrt(prime)) %% 1)]
}

# What stands for a pilot when there is none: typical features, and no score.
no_pilot <- function(information) {
  list(genes = 1000, dimension = 40, information = information)
}

# The candidate curves and their `weights`, after a pilot's `estimate` and a `known` strength at a
# size, either of which may be NULL. A known one that the pilot all but rules out is not used.
weigh_curves <- function(seen, estimate, known, constants) {
  weigh <- function(limit = NULL) {
    curves <- candidate_curves(4000, limit)
    weights <- prior_weights(curves, seen, constants)
    if (!is.null(estimate)) {
      at_pilot <- curve_strengths(curves, 0.9 * seen$subjects, seen$genes, constants)
      weights <- pilot_weights(weights, at_pilot, estimate, seen, constants)
    }
    c(curves, list(weights = c(weights)))
  }
  curves <- weigh()
  if (is.null(known)) {
    return(curves)
  }
  stated <- to_fisher(known$strength)
  gaps <- c(to_fisher(curve_strengths(curves, min(known$n, 1e9), seen$genes, constants))) - stated
  # Alone it is taken at face value. Beside a pilot it is one more estimate, as noisy for its size.
  noise <- if (is.null(estimate)) {
    0.01
  } else {
    pilot_noise(replace(seen, "subjects", known$n), constants)
  }
  above <- sum(curves$weights * stats::pnorm(gaps / noise))
  if (!is.null(estimate) && min(above, 1 - above) < 0.005) {
    return(curves)
  }
  if (is.finite(known$n)) {
    curves$weights <- curves$weights * stats::dnorm(gaps / noise)
  } else {
    curves <- weigh(known$strength)
    curves$weights[1] <- 0
  }
  curves$weights <- curves$weights / sum(curves$weights)
  c(curves, list(known = known))
}

# Draws by `sizes` of one study's strength, for a method that learns from n subjects as the curve
# does from n times `pace`.
strength_draws <- function(curves, seen, sizes, pace, constants) {
  drawn <- resampled_curves(curves, seen, constants)
  fisher <- t(to_fisher(curve_strengths(drawn, pace * sizes, seen$genes, constants)))
  scatter <- outer(independent_normals(7), study_scatter(sizes * seen$information, constants))
  strengths <- from_fisher(fisher + scatter)
  limit <- if (identical(curves$known$n, Inf)) curves$known$strength else 1
  pmin(strengths, limit)
}

# In the order of their strength at a middling size, so that the draws' ranks are even there.
resampled_curves <- function(curves, seen, constants) {
  ranked <- order(curve_strengths(curves, 300, seen$genes, constants))
  drawn <- ranked[findInterval(stats::ppoints(draw_count), cumsum(curves$weights[ranked])) + 1]
  lapply(curves[c("log_odds", "log_half")], `[`, drawn)
}

# What a family's `at_strength` needs. Tuning costs `overfit` subjects' worth of squared error in
# the mean study, and far more in a few.
study_conditions <- function(sizes, subjects, specificity, overfit, constants) {
  spread <- constants$overfit_spread
  costs <- overfit * exp(spread * independent_normals(11) - spread^2 / 2)
  list(
    subjects = subjects,
    specificity = specificity,
    luck = independent_normals(2),
    overfit = 1 + outer(costs, 1 / sizes)
  )
}

# A family's metrics take each class's scores as normal, with one spread. Real ones are not, and so
# an ROC curve may be lopsided. A metric's `progress` is the log of how many times smaller its error
# is than by chance, and a trait's shape multiplies that by a factor which the pilot estimates.
metric_progress <- function(values, chance) log((1 - chance) / pmax(1 - values, 1e-9))

# A perfect score is given half of one error, and the noise is that of a count of errors.
observed_progress <- function(values, chance, subjects) {
  values <- pmin(values, 1 - 0.5 / subjects)
  list(value = metric_progress(values, chance), noise = 1 / sqrt(subjects * (1 - values)))
}

# `chance` has the metrics at no strength. A `pilot` has its `subjects`, its `observed` metrics, and
# those `implied` by its strength.
with_shape <- function(metrics, shaped, chance, pilot, constants) {
  unshaped <- metrics
  for (name in shaped) {
    precision <- 1 / constants[[paste0("shape_", name)]]^2
    centre <- 0
    if (isTRUE(is.finite(pilot$observed[[name]]))) {
      progress <- lapply(pilot[c("observed", "implied")], function(values) {
        observed_progress(values[[name]], chance[[name]], pilot$subjects)
      })
      implied <- max(progress$implied$value, 0)
      noise <- constants[[paste0("shape_noise_", name)]] * progress$implied$noise
      precision <- precision + (implied / noise)^2
      centre <- (progress$observed$value - implied) * implied / noise^2 / precision
    }
    factors <- pmax(1 + centre + independent_normals(13) / sqrt(precision), 0)
    progress <- pmax(metric_progress(metrics[[name]], chance[[name]]), 0)
    metrics[[name]] <- 1 - (1 - metrics[[name]]) * exp((1 - factors) * progress)
  }
  if (!is.null(metrics[["rmse"]])) {
    metrics$rmse <- metrics$rmse * sqrt((1 - metrics$r2) / (1 - unshaped$r2))
  }
  metrics
}
