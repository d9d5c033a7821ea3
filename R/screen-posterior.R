# From the sums that the chains gathered to a fit.

new_gsfa <- function(core, screen, problem, job) {
  if (core$rank < problem$factors) {
    if (length(problem$resumed) > 0) {
      refuse_other_data()
    }
    refuse_rank(problem$factors, core$rank)
  }
  all_genes <- gene_rows(core, screen)
  first <- core$chains[[1]]
  keep <- problem$keep
  factors <- paste0("factor", seq_len(problem$factors))
  matched <- match_factors(lapply(core$chains, `[[`, "loadings"))
  fit <- list(
    loadings = all_genes(first$loadings / keep * core$sd, 0, factors),
    inclusion = all_genes(first$included / keep, 0, factors),
    noise_variance = all_genes(first$noise_variance / keep * core$sd^2, 0, "")[, 1],
    gene_sd = all_genes(core$sd, 0, "")[, 1],
    factors = structure(core$factors, dimnames = list(screen$cells, factors)),
    stability = stats::setNames(matched$stability, factors),
    traces = Map(
      function(chain, order) chain$trace[, c(1:3, 3 + order), drop = FALSE],
      core$chains,
      matched$orders
    ),
    states = lapply(core$chains, `[[`, "state"),
    design_sizes = diff(problem$design@p),
    terms = problem$terms,
    controls = problem$controls,
    settings = problem[c(
      "factors",
      "chains",
      "priors",
      "guided",
      "iterations",
      "keep",
      "seed",
      "direct"
    )]
  )
  fit <- with_effects(fit, guide_effects(core, screen, problem))
  fit$drift_variances <- if (problem$direct) core$drift_variances
  if (problem$draws) {
    draws <- all_genes(
      unlist(lapply(core$chains, `[[`, "draws")) * core$sd,
      0,
      rep(problem$contrasts$guide, keep * problem$chains)
    )
    fit$draws <- array(
      draws,
      c(dim(fit$effect), keep, problem$chains),
      c(dimnames(fit$effect), list(NULL, NULL))
    )
  }
  if (!problem$guided && !is.null(screen$guides)) {
    fit <- add_unguided_effects(fit, screen, job)
  }
  structure(fit, class = "omicsplan_gsfa")
}

# Constant genes took no part. The function that this gives puts their rows back.
gene_rows <- function(core, screen) {
  function(values, filler, names) {
    full <- matrix(
      filler,
      length(screen$genes),
      length(names),
      dimnames = list(screen$genes, names)
    )
    full[core$kept, ] <- values
    full
  }
}

# A fit's matrices with a column, and with a row, for each contrast.
effect_tables <- c("effect", "lfsr", "lower", "upper", "direct")
diagnostic_tables <- c("rhat", "ess")
gene_tables <- c(effect_tables, diagnostic_tables)
factor_tables <- c("guide_effects", "guide_inclusion")

# All that a fit has for each contrast. `calls` counts those that half of the chains make, and those
# that the halves dispute.
guide_effects <- function(core, screen, problem) {
  all_genes <- gene_rows(core, screen)
  guides <- problem$contrasts$guide
  shift <- if (problem$direct) {
    problem$nuisance$means[core$kept, problem$terms, drop = FALSE] / core$sd
  } else {
    0
  }
  totals <- summarise_totals(core$totals, problem$chains, problem$keep, shift)
  by_factor <- function(sums) {
    structure(sums / problem$keep, dimnames = list(guides, paste0("factor", seq_len(ncol(sums)))))
  }
  effects <- list(
    contrasts = problem$contrasts,
    effect = all_genes(totals$mean * core$sd, 0, guides),
    lfsr = all_genes(totals$lfsr, 1, guides),
    lower = all_genes(totals$lower * core$sd, 0, guides),
    upper = all_genes(totals$upper * core$sd, 0, guides),
    direct = all_genes(totals$direct * core$sd, 0, guides),
    rhat = all_genes(totals$rhat, NA_real_, guides),
    ess = all_genes(totals$ess, NA_real_, guides),
    guide_effects = by_factor(core$chains[[1]]$guide_effects),
    guide_inclusion = by_factor(core$chains[[1]]$guide_included),
    calls = totals$calls
  )
  if (problem$direct) {
    unjudged <- problem$nuisance$roles[problem$terms] == term_roles[["free"]]
    effects$lower[, unjudged] <- effects$upper[, unjudged] <- NA
    effects$unjudged <- unjudged
  }
  effects
}

with_effects <- function(fit, effects) {
  calls <- effects$calls
  kept <- c("contrasts", gene_tables, factor_tables)
  fit[kept] <- effects[kept]
  if (!is.null(effects$unjudged)) {
    fit$too_few <- do.call(paste, c(effects$contrasts[effects$unjudged, ], sep = " in "))
  }
  fit$guided <- nrow(effects$contrasts) > 0
  # One or two calls are too few to give a share.
  fit$disagreeing <- calls[["disputed"]] / max(calls[["made"]], 20)
  fit$converged <- if (fit$settings$chains > 1) fit$disagreeing <= 0.1 else NA
  fit
}

add_unguided_effects <- function(fit, screen, job) {
  screen[c("expression", "genes")] <- list(fit$factors, colnames(fit$factors))
  tests <- run_gene_test("welch", screen, job)
  fit$contrasts <- new_table(guide = colnames(tests$effect))
  fit$guide_effects <- t(tests$effect)
  fit$guide_p_values <- t(tests$p_value)
  fit$guide_inclusion <- NULL
  fit$effect <- fit$loadings %*% tests$effect
  fit$direct <- 0 * fit$effect
  fit$lfsr <- fit$lower <- fit$upper <- fit$rhat <- fit$ess <- fit$effect + NA
  fit
}

# R-hat is the split version of Gelman et al. (2013), and the effective sample size is by batch
# means. `shift` is the value of an effect that does not act.
summarise_totals <- function(totals, chains, keep, shift) {
  lfsr <- function(positive, negative, draws) 1 - pmax(positive, negative) / draws
  draws <- keep * chains
  halves <- 2 * chains
  mean <- totals$sums / draws
  within <- pmax(totals$squares - totals$half_squares, 0) / max(draws - halves, 1)
  between <- pmax(totals$half_squares - draws * mean^2, 0) / (halves - 1) / (keep / 2)
  variance <- within * (1 - 2 / keep) + between
  varies <- variance > 1e-6 * mean^2
  batch_variance <- pmax(totals$batch_squares - draws * mean^2, 0) / (totals$batches - 1)
  square <- totals$squares / draws - 2 * shift * mean + shift^2
  first <- lfsr(totals$positive_of_half, totals$negative_of_half, keep * ceiling(chains / 2))
  second <- lfsr(
    totals$positive - totals$positive_of_half,
    totals$negative - totals$negative_of_half,
    keep * max(chains %/% 2, 1)
  )
  called <- pmin(first, second) < 0.05
  list(
    mean = mean,
    direct = totals$direct / draws,
    lower = pmin(shift, 0) + lower_limit(mean - shift, square, totals$acting / draws),
    upper = pmax(shift, 0) - lower_limit(shift - mean, square, totals$acting / draws),
    lfsr = lfsr(totals$positive, totals$negative, draws),
    rhat = ifelse(varies, sqrt(variance / within), NA_real_),
    ess = ifelse(varies, draws * pmin(1, variance / batch_variance), NA_real_),
    calls = c(
      made = sum(called),
      disputed = sum((pmax(first, second) > 0.2 | between / chains > 0.09 * variance)[called])
    )
  )
}

# The 2.5% point of a distribution with these two moments, which is normal with chance `acting` and
# otherwise zero.
lower_limit <- function(mean, square, acting) {
  share <- pmax(acting, 1e-12)
  centre <- mean / share
  spread <- sqrt(pmax(square / share - centre^2, 0))
  point <- function(chance) {
    centre + spread * stats::qnorm(pmin(pmax(chance / share, 1e-12), 1 - 1e-12))
  }
  below <- ifelse(acting > 0.025, point(0.025), 0)
  ifelse(below < 0, below, ifelse(acting > 0.975, pmax(point(acting - 0.975), 0), 0))
}

# Pairs each chain's factors with the first chain's, most alike first. A factor's stability is the
# mean cosine between its loadings and its partners'.
match_factors <- function(loadings) {
  unit <- lapply(loadings, function(own) by_column(own, 1 / sqrt(pmax(colSums(own^2), 1e-300))))
  factors <- seq_len(ncol(unit[[1]]))
  pairings <- lapply(unit[-1], function(other) {
    cosines <- abs(crossprod(unit[[1]], other))
    open <- cosines
    order <- factors
    for (step in factors) {
      pair <- arrayInd(which.max(open), dim(open))
      order[pair[1]] <- pair[2]
      open[pair[1], ] <- open[, pair[2]] <- -1
    }
    list(order = order, cosine = cosines[cbind(factors, order)])
  })
  cosines <- matrix(vapply(pairings, `[[`, as.double(factors), "cosine"), length(factors))
  list(
    orders = c(list(factors), lapply(pairings, `[[`, "order")),
    stability = if (length(pairings) > 0) pmin(rowMeans(cosines), 1) else factors + NA_real_
  )
}

disagreement <- function(fit) {
  paste0(
    "The chains disagree on ",
    percent(fit$disagreeing),
    " of the effects that they call, so another seed may give other calls. ",
    "Use more chains, or more iterations (`start = fit`)."
  )
}
