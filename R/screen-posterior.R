# From the core's summaries of the chains to a fit.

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
  problem$chains <- core$pooled
  factors <- paste0("factor", seq_len(problem$factors))
  fit <- list(
    loadings = all_genes(first$loadings / keep * core$sd, 0, factors),
    inclusion = all_genes(first$included / keep, 0, factors),
    noise_variance = all_genes(first$noise_variance / keep * core$sd^2, 0, "")[, 1],
    gene_sd = all_genes(core$sd, 0, "")[, 1],
    factors = structure(core$factors, dimnames = list(screen$cells, factors)),
    stability = stats::setNames(core$stability, factors),
    traces = Map(
      function(chain, order) chain$trace[, c(1:3, 3 + order), drop = FALSE],
      core$chains,
      core$orders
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

# All that a fit has for each contrast. `calls` has the counts of core/gsfa/summary.h.
guide_effects <- function(core, screen, problem) {
  all_genes <- gene_rows(core, screen)
  guides <- problem$contrasts$guide
  totals <- core$effects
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
  # Among few calls, one that lies at the cutoff is no sign of trouble.
  fit$disagreeing <- max(
    calls[["disputed"]] / max(calls[["made"]], 10),
    calls[["of_one_seed"]] / max(calls[["of_either_seed"]], 10)
  )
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

disagreement <- function(fit) {
  paste0(
    "The chains disagree on ",
    percent(fit$disagreeing),
    " of the effects that they call, so another seed may give other calls. ",
    "Use more chains, as in `chains = ",
    2 * fit$settings$chains,
    ", iterations = ",
    fit$settings$iterations,
    "`."
  )
}
