# The power of a screen's methods. Each function gives a row for each depth, total `n` and method,
# with its `power`, `power_mcse`, `fdr` and number of `screens`.

# Screens are added three at a time, to the sizes whose power is less sure than this.
settled_mcse <- 0.025

# `wanted(data)` marks a screen's effects of interest.
simulate_power <- function(model, totals, methods, wanted, replicates, seed, threads) {
  metrics <- list(
    found = function(significance, data) mean(significance[wanted(data)] < 0.05 - 1e-12),
    sought = function(data) sum(wanted(data))
  )
  rounds <- if (is.null(replicates)) split(1:12, rep(1:4, each = 3)) else list(seq_len(replicates))
  fits <- NULL
  open <- totals
  for (round in rounds) {
    study <- run_study(
      model,
      open,
      methods,
      only = round,
      metrics = metrics,
      seed = seed,
      threads = threads
    )
    fits <- vctrs::vec_rbind(fits, plain_table(study)[c("n", "method", "found", "sought", "fdp")])
    groups <- vctrs::vec_group_loc(fits[c("n", "method")])
    power <- group_moments(fits$found, groups$loc)
    # Screens with few effects may agree by chance, so the error is at least Agresti and Coull's.
    trials <- 4 + group_moments(fits$sought, groups$loc)$mean * lengths(groups$loc)
    share <- 0.5 + (power$mean - 0.5) * (1 - 4 / trials)
    error <- pmax(power$mcse, sqrt(share * (1 - share) / trials))
    open <- unique(groups$key$n[which(error > settled_mcse)])
    if (length(open) == 0) break
  }
  new_table(
    !!!groups$key,
    power = power$mean,
    power_mcse = power$mcse,
    fdr = group_moments(fits$fdp, groups$loc)$mean,
    screens = lengths(groups$loc)
  )
}

# The permutation test on the screens of draw_pilot_screen(), with each difference of means taken as
# normal. `wanted` marks the effects of interest.
compute_test_power <- function(model, totals, wanted) {
  differences <- pilot_differences(model)
  rows <- lapply(totals, function(n) {
    null_sd <- sqrt(differences$null_variance / n + differences$between)
    sd <- sqrt(differences$variance / n + differences$between)
    chances <- function(cutoff) {
      margin <- stats::qnorm(cutoff / 2, lower.tail = FALSE) * null_sd
      stats::pnorm((differences$above - margin) / sd) +
        stats::pnorm((differences$below - margin) / sd)
    }
    # Benjamini and Hochberg's cutoff is 0.05 times the share of pairs called, or of one pair.
    cutoff <- 0.05
    repeat {
      called <- chances(cutoff)
      lower <- 0.05 * max(mean(called), 1 / length(called))
      if (lower > 0.99 * cutoff) {
        break
      }
      cutoff <- lower
    }
    called <- replace(0 * wanted, differences$tested, called)
    new_table(
      n = n,
      method = "permutation",
      power = mean(called[wanted]),
      power_mcse = 0,
      fdr = sum(called[model$real == 0]) / max(sum(called), 1)
    )
  })
  vctrs::vec_rbind(!!!rows)
}

# For each pair of a gene and a guide that can be `tested`: how far its expected difference lies
# `above` and `below` what the test allows for, and the variance `between` guides. The `variance` of
# the difference, and the `null_variance` that a permutation sees, are for a screen of one cell.
pilot_differences <- function(model) {
  pilot <- model$pilot
  targets <- pilot$guides[, colnames(model$planted), drop = FALSE]
  controls <- pilot$guides[, -seq_len(ncol(targets)), drop = FALSE]
  reference <- reference_cells(list(
    count = nrow(targets),
    guides = cbind(targets, 1 * (Matrix::rowSums(controls) > 0)),
    control = if (ncol(controls) > 0) ncol(targets) + 1
  ))
  cells <- cell_sets(targets, reference)
  counts <- lapply(cells$sides(t(diff(cells$sets@p))), c)
  side_means <- function(effects) {
    sums <- cells$sides(as.matrix(effects %*% Matrix::crossprod(targets, cells$sets)))
    Map(function(sum, count) by_column(sum, 1 / pmax(count, 1)), sums, counts)
  }

  quiet <- screen_variances(model)
  means <- side_means(model$planted)
  # A count's variance follows its mean.
  own <- quiet$variance * pmax(1 + means$own / quiet$roots, 0.01)
  other <- quiet$variance * pmax(1 + means$other / quiet$roots, 0.01)
  over <- function(values, side) by_column(values, nrow(targets) / pmax(counts[[side]], 1))
  difference <- sqrt(model$depth) * (means$own - means$other + (pilot$shift %||% 0))
  shift <- sqrt(model$depth) * (pilot$shift %||% 0)
  sizes <- Matrix::colSums(controls)
  weights <- pilot$weights[seq_len(ncol(targets))] + sum(sizes^2) / max(sum(sizes), 1)^2
  between <- if (any(pilot$between > 0)) model$depth * outer(pilot$between, weights) else 0 * own
  tested <- outer(quiet$variance > 0, pmin(counts$own, counts$other) > 0, `&`)
  pairs <- list(
    above = difference - pmax(shift, 0),
    below = pmin(shift, 0) - difference,
    between = between,
    variance = over(own, "own") + over(other, "other"),
    null_variance = over(other, "own") + over(own, "other")
  )
  c(lapply(pairs, `[`, tested), list(tested = tested))
}

# Each gene's variance in the pilot's cells on which no guide acts, and its residual_roots().
# Thinning keeps a Pearson residual's Poisson variance of 1, and a share of the rest.
screen_variances <- function(model) {
  pilot <- model$pilot
  if (is.matrix(pilot$values)) {
    return(list(variance = apply(pilot$values, 2, stats::var), roots = Inf))
  }
  job <- new_job(1)
  source <- pilot_residuals(Matrix::t(pilot$values), pilot$covariates, model$genes, job)$source
  cells <- seq_along(source$sizes)
  variance <- guide_moments(source, indicator_matrix(1, 1, max(cells), ""), cells, job)$variance
  list(
    variance = (model$depth * variance + 1 - model$depth) * (variance > 0),
    roots = utils::head(residual_roots(pilot$values), -1)
  )
}
