# The learning curve, and what evidence says about it. `vignette("methods")` states it in full.
#
# Accuracy is on one scale for every family: the `strength`, the share of the trait's variation that
# predictions explain. With covariates it is the share of what they leave. From n subjects and p
# features it is, after Daetwyler et al. (2008),
#
#   A k / (1 + k),   where k = (n / H)^slope + n A / ((1 - A) p).
#
# A is the limit, and H the size that gives half of it. The second term takes over when features
# are few, and then gives least squares' A - (1 - A) p / n.
#
# `seen` holds a pilot's summaries, or for learning those of many. Matrices have a row for each of
# those, and a column for each candidate curve.

# The share of traits that are taken to be pure noise, before any evidence.
noise_share <- 0.04

# Every distribution has the heavy tails of Student's t, so that a surprising pilot is believed.
log_student <- function(values, centre, scale) {
  -3.5 * log1p(((values - centre) / scale)^2 / 6) - log(scale)
}

# Candidates that cover the prior evenly and widely, with the log density of that cover. The first
# is noise. A known `limit` replaces theirs.
candidate_curves <- function(count, limit = NULL) {
  odds <- stats::qlogis(stats::ppoints(count), 0, 1.4)
  steps <- stats::qlogis((seq_len(count) * (sqrt(5) - 1) / 2) %% 1)
  cover <- stats::dlogis(steps, log = TRUE) + is.null(limit) * stats::dlogis(odds, 0, 1.4, TRUE)
  if (!is.null(limit)) {
    odds[] <- stats::qlogis(limit)
  }
  list(log_odds = c(-Inf, odds), log_half = c(0, 4 - 0.7 * odds + steps), cover = cover)
}

curve_strengths <- function(curves, n, genes, constants) {
  learnt <- outer(n^constants$slope, exp(-constants$slope * curves$log_half)) +
    outer(n / genes, exp(curves$log_odds))
  rep(stats::plogis(curves$log_odds), each = length(n)) * learnt / (1 + learnt)
}

many_features <- function(seen) seen$genes / (seen$genes + 100)

# Many features that all move together, as spectra do, go with high limits.
redundancy <- function(seen) log(40 / seen$dimension) * many_features(seen)

prior_weights <- function(curves, seen, constants) {
  odds <- curves$log_odds[-1]
  centres <- constants$limit_centre + constants$limit_redundancy * redundancy(seen)
  halves <- constants$half_centre + constants$half_limit * odds
  logs <- log_student(outer(centres, odds, "-"), 0, constants$limit_scale) +
    rep(
      log_student(curves$log_half[-1], halves, constants$half_scale) - curves$cover,
      each = length(centres)
    )
  cbind(noise_share, (1 - noise_share) * normalised(exp(logs)), deparse.level = 0)
}

normalised <- function(weights) weights / rowSums(weights)

# Fisher's scale, on which a correlation's noise is even.
to_fisher <- function(strength) sign(strength) * atanh(sqrt(pmin(abs(strength), 1 - 1e-9)))

from_fisher <- function(values) sign(values) * tanh(values)^2

# A score is lifted by two subjects' worth, so that its noise stays even near zero.
on_pilot_scale <- function(strength, seen) {
  worth <- seen$subjects * seen$information
  to_fisher(pmin(pmax(strength + (1 - strength) * 2 / worth, 0.2 / worth), 0.999))
}

# The pilot's estimate of the strength at its own size, from the mean of the lasso's and ridge's
# scores and from the Bayes factor. That is about -n/2 log(1 - strength) and depends on no folds, so
# it steadies small pilots.
pilot_estimate <- function(seen, constants) {
  from_factor <- -expm1(-constants$factor_scale * seen$factor_rate / seen$information)
  weight <- constants$factor_weight / (1 + seen$subjects / 100)
  on_pilot_scale((1 - weight) * (seen$lasso + seen$ridge) / 2 + weight * from_factor, seen)
}

# Choosing the penalty on the same folds adds this to a score. Few features leave little to choose.
optimism <- function(strength, seen, constants) {
  (1 - strength) * constants$optimism * many_features(seen) / (seen$subjects * seen$information)
}

pilot_noise <- function(seen, constants) {
  sqrt(constants$pilot_noise^2 / (seen$subjects * seen$information) + constants$curve_noise^2)
}

# `at_pilot` has the curves' strengths at the size of the pilot's training folds.
pilot_weights <- function(prior, at_pilot, estimate, seen, constants) {
  expected <- on_pilot_scale(at_pilot + optimism(at_pilot, seen, constants), seen)
  normalised(prior * exp(log_student(expected, estimate, pilot_noise(seen, constants))))
}

# How far one study strays from its curve, on Fisher's scale.
study_scatter <- function(worth, constants) constants$study_noise / sqrt(worth)

# The share of a method's `lead` over the others in the pilot that is taken as real. A small lead is
# mostly luck.
lead_share <- function(lead, seen, constants) {
  lead^4 / (lead^4 + (constants$lead_noise^2 / (seen$subjects * seen$information))^2)
}

curve_constants <- function() stored_constants("forecast-constants.csv")
