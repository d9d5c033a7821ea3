# The distribution of the genes' effects, by empirical Bayes, and the genes that it would give.

# A gene's effect is normal, with one of these variances: a scale mixture, as in Stephens (2017). An
# effect is about a correlation with the trait, and a test's noncentrality is its square times n.
effect_variances <- c(0, 2^(-10:2))

# Bartlett's multiple, which makes -log(1 - R-squared) a chi-squared.
test_size <- function(freedom, columns) pmax(freedom - columns / 2 - 1, 1)

# The mixture's `weights`, by EM on the binned statistics.
fit_effects <- function(found) {
  columns <- ncol(found$correlations)
  freedom <- length(found$spectrum)
  size <- test_size(freedom, columns)
  statistics <- -size * log1p(-pmin(rowSums(found$correlations^2), 1 - 1e-9))
  edges <- c(0, columns * 1.25^(-10:25), Inf)
  counts <- tabulate(findInterval(statistics, edges), length(edges) - 1)
  above <- stats::pchisq(
    outer(edges, 1 + size * effect_variances, "/"),
    columns,
    lower.tail = FALSE
  )
  chances <- -diff(above) + 1e-300
  weights <- rep(1 / ncol(chances), ncol(chances))
  for (step in 1:200) {
    # A tenth of a gene in each part keeps it from vanishing.
    weights <- weights * drop(crossprod(chances, counts / drop(chances %*% weights))) + 0.1
    weights <- weights / sum(weights)
  }
  # Each gene's effect is at least this, for all genes at once, with a chance of about 90%.
  least <- sqrt(statistics) - sqrt(stats::qchisq(1 - 0.1 / length(statistics), columns))
  list(
    weights = weights,
    columns = columns,
    freedom = freedom,
    least = least[least > 0] / sqrt(size)
  )
}

# How many of the `genes` are called if they have only those `least` effects. Empirical Bayes, and
# what is learnt about it, would shrink a few clear genes towards the many that are not.
sure_calls <- function(effects, genes, more, fdr) {
  least <- sort(effects$least, decreasing = TRUE)
  cutoffs <- sqrt(stats::qchisq(1 - fdr * seq_along(least) / genes, effects$columns))
  vapply(
    sqrt(test_size(effects$freedom + more, effects$columns)),
    function(root) sum(stats::pnorm(root * least - cutoffs)),
    0
  )
}

# The share of genes that Benjamini and Hochberg's rule calls, with `more` subjects than the pilot:
# the largest that has that many p-values under `fdr` times itself.
called_share <- function(effects, more, fdr) {
  spreads <- 1 + outer(test_size(effects$freedom + more, effects$columns), effect_variances)
  share <- rep(1, length(more))
  for (step in 1:12) {
    cutoffs <- stats::qchisq(fdr * share, effects$columns, lower.tail = FALSE)
    called <- stats::pchisq(cutoffs / spreads, effects$columns, lower.tail = FALSE)
    share <- drop(called %*% effects$weights)
  }
  share
}

# The power that goes with each `share` of genes called, among genes whose correlation with the
# trait is at least 0.1. A pilot cannot tell smaller effects from none.
power_at_share <- function(effects, share, fdr) {
  more <- 2^seq(1, 16, by = 0.5) - effects$freedom
  shares <- called_share(effects, more, fdr)
  edges <- c(0.01 * 1.5^(0:14), Inf)
  above <- stats::pchisq(outer(edges, effect_variances, "/"), effects$columns, lower.tail = FALSE)
  genes <- drop(-diff(replace(above, is.nan(above), 0)) %*% effects$weights)
  # Far past the cutoff a larger noncentrality changes nothing but the time it takes.
  centres <- outer(test_size(effects$freedom + more, effects$columns), sqrt(1.5) * edges[-16])
  cutoffs <- stats::qchisq(fdr * shares, effects$columns, lower.tail = FALSE)
  power <- drop((1 - stats::pchisq(cutoffs, effects$columns, pmin(centres, 1e3))) %*% genes)
  power <- stats::approx(c(0, shares), c(0, power / sum(genes)), share, rule = 2, ties = min)$y
  replace(share, TRUE, power)
}
