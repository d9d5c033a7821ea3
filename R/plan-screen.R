#' How many cells does a screen need, and how deep?
#'
#' Gives the power and the false discovery rate of GSFA and of the permutation test of
#' [test_genes()] in screens of growing size, each calling genes at 0.05. The test's false discovery
#' rate is over all the guides together.
#'
#' @details
#' From a pilot's fit, a screen is made of the pilot's own cells on which no guide acts, drawn with
#' replacement. They are given guides in the pilot's shares and multiplicity, and the pilot's
#' posterior mean effects are planted in them: counts are thinned or added to. The power is for the
#' effects that the pilot called; those that it missed are weaker, and need more cells. A call
#' counts as false where the pilot's LFSR is above a half.
#'
#' GSFA is fitted to simulated screens, with four chains of 60 iterations. From a pilot, the test's
#' power is computed, by taking each difference of means as normal, so its Monte Carlo error is 0.
#' From a model, it is simulated too. `vignette("performance")` sets planned against real power.
#'
#' A count of cells is for one label of the fit. If its labels were targets, the count is for a
#' target, and is shared among that target's guides.
#'
#' @param x A guided fit from [fit_gsfa()], without groups; or stated assumptions, as a
#'   [screen_model()].
#' @param cells The mean numbers of cells for each guide or target.
#' @param power The share of the effects of interest that must be found.
#' @param min_effect Effects of interest are at least this large, in standard deviations of the
#'   gene at a depth of 1.
#' @param replicates The number of screens simulated at each size and depth. For a model the default
#'   is 20. A pilot's screens each hold many effects, so by default they are added three at a time,
#'   up to 12, until the Monte Carlo error of the power is at most 0.025.
#' @param depth Sequencing depths, as shares of the pilot's or the model's counts in a cell. They
#'   need counts, and a pilot's can be at most 1. By default 1, and with `costs` also 0.25 and 0.5.
#' @param costs `c(cell = , sequencing = )`: the cost of preparing one cell, and of sequencing it to
#'   a depth of 1. The plan then gives the cheapest mix of cells and depth that reaches `power`.
#' @param budget With `costs`, the most that can be spent. The plan then also gives the mix of most
#'   power for it.
#' @inheritParams fit_penalized
#' @inheritParams plan_sample_size
#' @return A plan with the methods in [plan_results].
#' @examples
#' model <- screen_model(genes = 100, factors = 4, effect = 0.8, counts = TRUE)
#' plan <- plan_screen(
#'   model,
#'   cells = c(50, 150, 450), costs = c(cell = 0.1, sequencing = 0.2), budget = 200,
#'   replicates = 3, seed = 1
#' )
#' plan
#' tidy(plan)
#' @export
plan_screen <- function(
  x,
  cells = c(25, 50, 100, 200, 400, 800),
  power = 0.8,
  min_effect = 0.1,
  replicates = NULL,
  seed = NULL,
  threads = NULL,
  depth = NULL,
  costs = NULL,
  budget = NULL,
  features = "features"
) {
  seed <- resolve_seed(seed)
  code <- repeating_code("plan_screen")
  features <- read_features(features)
  cells <- sort(unique(check_counts(cells, lower = 2, upper = 1e7)))
  power <- check_number(power, 0, 1, open = "lower")
  min_effect <- check_number(min_effect, 0)
  check_costs(costs, budget)
  from_pilot <- !is_screen(x)
  replicates <- replicates %||% if (!from_pilot) 20
  replicates <- if (!is.null(replicates)) check_count(replicates, lower = 2, upper = 1e7)
  at_depth <- if (from_pilot) {
    check_class(x, "omicsplan_gsfa", "fit_gsfa() or screen_model()")
    function(depth) pilot_screen_model(x, depth)
  } else {
    function(depth) deepen_model(x, depth)
  }
  model <- at_depth(1)
  depth <- depth %||% if (is.null(costs) || length(model$mean_counts) == 0) 1 else c(0.25, 0.5, 1)
  depth <- sort(check_numbers(depth, 0, 1000, open = "lower"))
  totals <- check_counts(round(cells / mean(model$guide_rate)), arg = "cells / guide_rate")
  powers <- screen_powers(at_depth, depth, totals, min_effect, replicates, seed, threads)
  structure(
    list(
      forecasts = new_table(
        cells = cells[match(powers$n, totals)],
        total_cells = powers$n,
        method = powers$method,
        power = powers$power,
        power_mcse = powers$power_mcse,
        fdr = powers$fdr,
        depth = powers$depth,
        cost = if (!is.null(costs)) powers$n * cell_cost(costs, powers$depth)
      ),
      power = power,
      min_effect = min_effect,
      replicates = unique(range(powers$screens, na.rm = TRUE)),
      from_pilot = from_pilot,
      by_target = isTRUE(model$pilot$by_target),
      guides = nrow(model$effects),
      genes = length(model$genes),
      guide_rate = mean(model$guide_rate),
      costs = costs,
      budget = budget,
      features = features,
      code = code
    ),
    class = c("omicsplan_screen_plan", "omicsplan_plan")
  )
}

screen_powers <- function(at_depth, depths, totals, min_effect, replicates, seed, threads) {
  full <- at_depth(1)
  wanted <- function(data) data$effects != 0 & effect_sizes(data, full) >= max(min_effect, 1e-300)
  computed <- !is.null(full$pilot)
  gsfa <- study_method(
    "gsfa",
    chains = 4,
    iterations = short_chains$iterations,
    keep = short_chains$keep
  )
  methods <- c(list(gsfa = gsfa), if (!computed) "permutation")
  seed <- resolve_seed(seed)
  totals <- unique(totals)
  by_depth <- lapply(depths, function(depth) {
    model <- at_depth(depth)
    powers <- vctrs::vec_rbind(
      simulate_power(model, totals, methods, wanted, replicates, seed, threads),
      if (computed) {
        compute_test_power(model, totals, wanted(list(effects = full$real, sizes = full$sizes)))
      }
    )
    new_table(!!!powers[order(powers$n), ], depth = depth)
  })
  powers <- vctrs::vec_rbind(!!!by_depth)
  if (all(is.na(powers$power))) {
    refuse("No effect is as large as {.arg min_effect}, so there is nothing to find.")
  }
  powers
}

check_costs <- function(costs, budget) {
  if (is.null(costs) && !is.null(budget)) {
    refuse("A {.arg budget} needs {.arg costs}.")
  }
  if (!is.null(budget)) {
    check_number(budget, 0, open = "lower")
  }
  if (
    !is.null(costs) &&
      (sum(check_numbers(costs, 0)) == 0 || !identical(sort(names(costs)), c("cell", "sequencing")))
  ) {
    refuse(
      "{.arg costs} must be {.code c(cell = , sequencing = )}: the cost of preparing one cell, and
       of sequencing it to a depth of 1."
    )
  }
}

cell_cost <- function(costs, depth) costs[["cell"]] + costs[["sequencing"]] * depth

deepen_model <- function(model, depth) {
  if (depth != 1 && length(model$mean_counts) == 0) {
    refuse("{.arg depth} needs a model of counts: {.code screen_model(counts = TRUE)}.")
  }
  model$mean_counts <- depth * model$mean_counts
  model
}

# In standard deviations of the gene.
effect_sizes <- function(data, model) {
  data[["sizes"]] %||% (abs(data$effects) / sqrt(rowSums(data$loadings^2) + model$noise_sd^2))
}
