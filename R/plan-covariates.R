# The part of a forecast that the covariates give.

# A function from draws of a method's strength, and its name, to draws of the metrics.
#
# A family's metrics take the score as normal. One of few levels ties many samples, and so ranks and
# classifies less well than its strength suggests. The pilot shows by how much, and the genes make
# that up as they break the ties.
beside_covariates <- function(forecast, evidence, y, given, sizes) {
  if (evidence$free == 0) {
    return(function(strength, method) forecast$at_strength(strength, y, given))
  }
  # Pooled folds break ties against the trait, and half of the pilot fits worse. Neither flatters.
  seen <- pmax(evidence$scores$whole$.covariates, evidence$scores$half$.covariates, na.rm = TRUE)
  explained <- max(forecast$strength(seen, y), -1, na.rm = TRUE)
  base <- covariate_strength(evidence, explained, sizes)
  typical <- function(strength) {
    metrics <- forecast$at_strength(0 * base + strength, y, given)[forecast$tied]
    vapply(metrics, function(draws) stats::median(draws[, ncol(draws)]), 0)
  }
  normal <- typical(max(explained, 0))
  lost <- pmax(normal - pmax(seen[forecast$tied], typical(0), na.rm = TRUE), 0)
  function(strength, method) {
    metrics <- forecast$at_strength(base + (1 - base) * strength, y, given)
    for (name in forecast$tied) {
      left <- pmin((1 - metrics[[name]]) / max(1 - normal[[name]], 1e-3), 1)
      still_lost <- pmin(pmax(lost[[name]] - seen_gain(evidence, method, name), 0), lost[[name]])
      metrics[[name]] <- metrics[[name]] - still_lost * left * (1 - pmax(strength, 0))
    }
    metrics
  }
}

# Draws of what a method added to a metric in fits to half of the pilot. Genes can rank a level's
# samples well while they move no probability, so their strength need not show it.
seen_gain <- function(evidence, method, metric) {
  scores <- vapply(evidence$scores$half[c(method, ".covariates")], `[[`, 0, metric)
  if (method == ".covariates" || anyNA(scores)) {
    return(0)
  }
  scores[[1]] -
    scores[[2]] +
    sqrt(scores[[2]] * (1 - scores[[2]]) / evidence$subjects) / 2 * independent_normals(5)
}

# Draws of what the covariates alone explain, from what they were `seen` to. Each of their terms
# costs a subject's worth of error, and an R-squared of b has a standard error of
# 2 sqrt(b / n) (1 - b).
covariate_strength <- function(evidence, seen, sizes) {
  cost <- function(n) 1 + evidence$free / pmax(n - evidence$free - 1, 1)
  best <- max(1 - (1 - seen) / cost(0.9 * evidence$subjects), 0)
  doubt <- (1 - best) / sqrt(evidence$subjects * evidence$information)
  correlations <- pmin(pmax(sqrt(best) + doubt * independent_normals(3), 0), 1)
  1 - outer(1 - correlations^2, cost(sizes))
}
