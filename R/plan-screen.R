#' How many cells does a screen need?
#'
#' Simulates screens of growing size, and gives the power and the false discovery rate of GSFA and
#' of Welch's test, each calling genes at 0.05.
#'
#' @details
#' From a pilot's fit, the truth is its loadings and guide effects whose posterior inclusion exceeds
#' a half, with its noise. Each cell has one guide, and guides and controls keep the pilot's shares
#' of the cells. Effects that the pilot missed are absent and the model is taken as exact, so the
#' power is that for effects like the pilot's, and the false discovery rate is hopeful. See
#' `vignette("performance")` for a check on a real screen.
#'
#' @param x A guided fit from [fit_gsfa()], without groups; or stated assumptions, as a
#'   [screen_model()].
#' @param cells The mean numbers of cells for each guide.
#' @param power The share of the effects of interest that must be found.
#' @param min_effect Effects of interest are at least this large, in standard deviations of the
#'   gene.
#' @param replicates The number of screens simulated at each size.
#' @inheritParams fit_penalized
#' @return A plan with the methods in [plan_results].
#' @examples
#' model <- screen_model(genes = 100, factors = 4, effect = 0.5)
#' plan <- plan_screen(model, cells = c(50, 150, 450), replicates = 5, seed = 1)
#' plan
#' tidy(plan)
#' @export
plan_screen <- function(
  x,
  cells = c(25, 50, 100, 200, 400, 800),
  power = 0.8,
  min_effect = 0.1,
  replicates = 20,
  seed = NULL,
  threads = NULL
) {
  cells <- sort(unique(check_counts(cells, lower = 2, upper = 1e7)))
  power <- check_number(power, 0, 1, open = "lower")
  min_effect <- check_number(min_effect, 0)
  model <- if (is_screen(x)) {
    x
  } else {
    model_of_fit(check_class(x, "omicsplan_gsfa", "fit_gsfa() or screen_model()"))
  }
  found <- function(significance, data) {
    gene_sd <- sqrt(rowSums(data$loadings^2) + model$noise_sd^2)
    mean(significance[data$effects != 0 & abs(data$effects) >= min_effect * gene_sd] < 0.05 - 1e-12)
  }
  totals <- check_counts(round(cells / mean(model$guide_rate)), arg = "cells / guide_rate")
  study <- run_study(
    model,
    totals,
    c("gsfa", "welch"),
    check_count(replicates, lower = 2),
    metrics = list(found = found),
    seed = seed,
    threads = threads
  )
  if (all(is.na(study$found))) {
    refuse("No effect is as large as {.arg min_effect}, so there is nothing to find.")
  }

  powers <- summary(study, "found")
  forecasts <- new_table(
    cells = cells[match(powers$n, totals)],
    total_cells = powers$n,
    method = powers$method,
    power = powers$mean,
    power_mcse = powers$mcse,
    fdr = summary(study, "fdp")$mean
  )
  needed <- vapply(
    split(forecasts, in_order(forecasts$method)),
    function(own) first_crossing(own$cells, own$power, power),
    0L
  )
  structure(
    list(
      forecasts = forecasts,
      needed = needed,
      power = power,
      min_effect = min_effect,
      replicates = replicates,
      from_pilot = !is_screen(x),
      guides = nrow(model$effects),
      genes = length(model$genes),
      guide_rate = mean(model$guide_rate)
    ),
    class = c("omicsplan_screen_plan", "omicsplan_plan")
  )
}

model_of_fit <- function(fit) {
  if (!fit$guided || !is.null(fit$contrasts[["group"]])) {
    refuse("A plan needs a guided fit without groups.")
  }
  effects <- fit$guide_effects * (fit$guide_inclusion > 0.5)
  if (!any(fit$lfsr < 0.05) || all(effects == 0)) {
    refuse(c(
      "The pilot shows no effect of any guide, so it is too weak to plan from.",
      i = "State your assumptions with {.fn screen_model}."
    ))
  }
  varies <- fit$gene_sd > 0
  sizes <- fit$design_sizes[fit$terms]
  # Where guides share cells, or leave none over, the plan adds controls of one guide's size.
  controls <- max(nrow(fit$factors) - sum(sizes), mean(sizes))
  screen_model(
    effect = effects,
    loadings = ((fit$loadings * (fit$inclusion > 0.5)) / fit$gene_sd)[varies, , drop = FALSE],
    noise_variance = (fit$noise_variance / fit$gene_sd^2)[varies],
    guide_rate = sizes / (sum(sizes) + controls),
    exclusive = TRUE
  )
}
