#' Guided sparse factor analysis
#'
#' The model of Zhou et al. (2023) for CRISPR screens, extended for real cells. Guides shift a few
#' latent factors, each factor loads on some of the genes, and a guide may also act on a gene
#' directly. Pooling genes through factors finds effects that a test of each gene misses. A guide's
#' total effect on a gene sums both routes, and its local false sign rate (LFSR) is the posterior
#' chance that the effect is zero or has the other sign.
#'
#' @details
#' Genes are centred and scaled inside the fit, and effects are reported on the input's scale. Raw
#' counts are first turned into residuals by [normalize_counts()], with a message.
#'
#' With `direct = TRUE`:
#' * A direct effect is zero, or normal with a standard deviation of 0.03, 0.1, 0.4 or 1.6 of the
#'   gene's. Each guide learns its own weights on these.
#' * The control is the baseline. Where cells differ in their number of guides, that number has a
#'   free effect.
#' * The two allowances of [test_genes()] are made: for the variance between control guides, and for
#'   the shift in every gene's share of the library when abundant genes change. A total effect
#'   includes that shift, and to count towards the LFSR it must lie beyond it. Its interval spans
#'   the effect with and without the shift.
#' * A guide's mean counts for less when a few of its cells stand out. A guide with fewer than 5
#'   cells is named in a message, and has effects of 0 with an LFSR of 1.
#'
#' `direct = FALSE` is the published model, which subtracts the control's effect on the factors from
#' every guide's. On real cells it misses effects on one gene and makes many false calls; see
#' `vignette("performance")`.
#'
#' The Gibbs sampler is exact. When cells outnumber genes it works from the data's cross-products,
#' so an iteration takes no longer for more cells. Summaries are gathered as it runs, so memory does
#' not grow with the iterations.
#'
#' With direct effects and over 250 targets, the loadings are first fitted to all cells without the
#' guides. Each chain then holds its own, and draws the guides in blocks for a tenth as many
#' iterations (480 in all, at least), so that time and memory grow only as the guides do. A guide is
#' adjusted for those in its block, and for any other that is in over a tenth of its cells.
#'
#' The sampler barely moves along rotations of the factors, so the start matters. `"rotated"` turns
#' the leading factors towards sparse loadings first, from a different rotation in each chain.
#' `"svd"` is the published start, which loses power and makes false calls when loadings are dense.
#'
#' Total effects are pooled over the chains. Factors are those of the first chain, and each has a
#' stability that says whether the others found it too. On real screens each chain stays near its
#' own factors, so many short chains give steadier calls than a few long ones.
#'
#' So by default a chain runs 60 iterations and keeps the last 45. Chains are added 16 at a time, up
#' to 64, until two seeds are expected to share 95% of their calls. The first 16 give the stability
#' and the traces, and are those that `start = fit` continues. The number of chains is fixed instead
#' if you give `chains`, `iterations` or `keep`, use another start, or fit without direct effects or
#' without guides.
#'
#' The chains agree only if their calls, at an LFSR of 0.05, do. From the spread between chains, the
#' fit estimates the share of two seeds' calls that only one of them would make. It also finds the
#' share of either half of the chains' calls that is in dispute: the other half's LFSR is above 0.2,
#' or the Monte Carlo error is above 0.3 posterior standard deviations. It warns if either share is
#' over a tenth and is more than one call.
#'
#' The fit keeps up to 4,000 cells on which no guide acts, for [plan_screen()].
#'
#' @param y Expression of cells by genes, in any of the forms in [omicsplan_inputs], or the result
#'   of [normalize_counts()].
#' @param guides A 0/1 matrix of cells by guides, a 0/1 vector, a label for each cell, the name of a
#'   column of `y`, the result of [assign_guides()], or `NULL` for none. Cells whose label is
#'   missing are left out.
#' @param factors The number of factors. By default, the number that [choose_factors()] suggests.
#' @param prior For the loadings: `"spike_slab"`, or a `"mixture"` of a narrow and a wide normal.
#' @param start `"rotated"`, `"svd"` or `"random"`; or an earlier fit of the same data, whose chains
#'   are then continued with its factors, priors and seed.
#' @param iterations The number of iterations of each chain. For a fixed number of chains, the
#'   default is 300, or more to make 1,000 in all.
#' @param keep How many of the last iterations are summarised. For a fixed number of chains, the
#'   default is half.
#' @param control The names of the negative control guides. Give each its own label where you can,
#'   so that the variance between guides can be learnt.
#' @param group A label for each cell, such as its type or treatment. Each group gets its own guide
#'   effects, and all share the loadings.
#' @param chains The number of chains. By default it is as many as the calls need, or 16 where it is
#'   fixed; see Details. Convergence and stability need two or more.
#' @param guided If `FALSE`, the factors are found without the guides, and each guide's effect is
#'   then the difference in a factor's mean. Such a fit has no LFSR.
#' @param priors A list that replaces any of the published priors. Beta distributions:
#'   `guide_density = c(4, 16)` and `loading_density = c(10, 40)`. Inverse gammas, as shape and
#'   scale: `guide_variance`, `loading_variance` and `noise_variance`, all `c(1, 1)`, and the
#'   mixture's `spike_ratio = c(3, 0.5)`.
#' @param draws Whether to keep the draws of the total effects, as the array `fit$draws` of genes by
#'   guides by iterations by chains.
#' @param direct Whether guides may act on genes directly. `FALSE` is the published model.
#' @inheritParams fit_penalized
#' @return A fit with the methods in [gsfa_fit].
#' @references Zhou, Luo, Liang, Chen and He (2023). *Nature Methods*.
#'   \doi{10.1038/s41592-023-02017-4}
#' @examples
#' model <- screen_model(genes = 200, factors = 5, effect = c(1, 0.6))
#' screen <- simulate_data(model, 400, seed = 1)
#' fit <- fit_gsfa(screen$y, screen$guides, factors = 5, seed = 1)
#' fit
#' subset(tidy(fit), lfsr < 0.05)
#' @export
fit_gsfa <- function(
  y,
  guides = NULL,
  factors = NULL,
  prior = "spike_slab",
  start = "rotated",
  iterations = NULL,
  keep = NULL,
  control = NULL,
  group = NULL,
  chains = NULL,
  guided = TRUE,
  priors = list(),
  draws = FALSE,
  assay = NULL,
  seed = NULL,
  threads = NULL,
  direct = TRUE
) {
  until_settled <- is.null(c(chains, iterations, keep)) &&
    identical(start, "rotated") &&
    isTRUE(direct) &&
    isTRUE(guided) &&
    !is.null(guides)
  if (until_settled) {
    iterations <- short_chains$iterations
    keep <- short_chains$keep
  }
  chains <- check_count(chains %||% 16, upper = 1000)
  iterations <- iterations %||% max(300, 1000 %/% chains)
  earlier <- if (inherits(start, "omicsplan_gsfa")) start
  settings <- gsfa_settings(
    factors,
    prior,
    if (is.null(earlier)) start else "rotated",
    iterations,
    keep %||% (iterations %/% 2),
    chains,
    priors,
    guided,
    draws,
    direct
  )
  settings$most_chains <- if (until_settled) short_chains$most
  screen <- read_screen(y, guides, control, group, assay, threads)
  job <- new_job(threads, "Sampling")
  if (!is.null(earlier)) {
    settings[c("factors", "guided")] <- earlier$settings[c("factors", "guided")]
    settings$chains <- length(earlier$states)
    settings$priors[names(earlier$settings$priors)] <- earlier$settings$priors
    settings$direct <- isTRUE(earlier$settings[["direct"]])
  }
  settings$factors <- settings$factors %||% suggest_factors(screen, job)
  # A saved fit that drew all its guides at once is continued so.
  in_blocks <- takes_blocks(screen, settings) && (is.null(earlier) || isTRUE(earlier[["blocked"]]))
  check_gsfa_size(screen, settings, in_blocks, job$threads)
  seed <- earlier$settings$seed %||% resolve_seed(seed)
  made <- (if (in_blocks) fit_in_blocks else fit_jointly)(screen, seed, settings, earlier, job)
  fit <- made$fit
  if (length(fit$too_few) > 0) {
    inform(
      "Too few cells to judge {length(fit$too_few)} guide{?s}, which {?is/are} never called:
       {some(fit$too_few, 10)}."
    )
  }
  fit$pilot <- keep_pilot(screen, fit, made$allowed)
  fit$shared <- keep_shared(screen, fit, made$allowed$shift, job)
  if (isFALSE(fit$converged)) {
    warn_unconverged("The sampler", disagreement(fit))
  }
  fit
}

# From the rotated start a chain settles within a few iterations, and then stays near its own
# factors. So a further chain adds more than further iterations do.
short_chains <- list(iterations = 60, keep = 45, most = 64L)

fit_jointly <- function(screen, seed, settings, earlier, job) {
  problem <- gsfa_problem(screen, seed, settings, job)
  if (!is.null(earlier)) {
    problem <- continue_chains(problem, earlier, screen)
  }
  core <- cpp_fit_gsfa(list(problem), job)[[1]]
  report_constant(screen$genes, !seq_along(screen$genes) %in% core$kept)
  fit <- new_gsfa(core, screen, problem, job)
  if (!is.null(earlier) && !isTRUE(all.equal(fit$gene_sd, earlier$gene_sd))) {
    refuse_other_data()
  }
  warn_few_factors(screen, problem$factors, core$next_eigenvalue, job)
  list(fit = fit, allowed = allowances(problem), scale = core[c("kept", "mean", "sd")])
}

published_priors <- list(
  guide_density = c(4, 16),
  guide_variance = c(1, 1),
  loading_density = c(10, 40),
  loading_variance = c(1, 1),
  spike_ratio = c(3, 0.5),
  noise_variance = c(1, 1)
)

# The grid of standard deviations for a direct effect, and the Dirichlet prior of a guide's weights,
# which expects it to have about one effect of each size.
direct_priors <- list(direct_sizes = c(0, 0.03, 0.1, 0.4, 1.6), direct_weights = c(20, 1, 1, 1, 1))

gsfa_settings <- function(
  factors,
  prior,
  start,
  iterations,
  keep,
  chains = 1,
  priors = list(),
  guided = TRUE,
  draws = FALSE,
  direct = TRUE
) {
  if (!is.list(priors) || !all(rlang::names2(priors) %in% names(published_priors))) {
    refuse("{.arg priors} must be a list with any of {.val {names(published_priors)}}.")
  }
  priors <- utils::modifyList(published_priors, priors)
  priors <- Map(
    function(value, name) check_numbers(value, 0.01, 1e8, size = 2, arg = name),
    priors,
    names(priors)
  )
  starts <- c("rotated", "svd", "random")
  iterations <- check_count(iterations, lower = 4, upper = 1e7)
  list(
    factors = if (!is.null(factors)) check_count(factors),
    priors = c(
      priors,
      direct_priors,
      mixture = check_choice(prior, c("spike_slab", "mixture")) == "mixture"
    ),
    start = match(check_choice(start, starts), starts),
    iterations = iterations,
    keep = check_count(keep, lower = 2, upper = iterations),
    chains = check_count(chains, upper = 1000),
    guided = check_flag(guided),
    draws = check_flag(draws),
    direct = check_flag(direct)
  )
}

gsfa_problem <- function(screen, seed, settings, job) {
  settings$direct <- settings$direct && settings$guided && !is.null(screen$guides)
  if (settings$direct) {
    screen <- refit_covariates(screen, job)
  }
  c(
    settings[setdiff(names(settings), "name")],
    if (settings$direct) direct_design(screen, job) else published_design(screen, settings$guided),
    list(
      expression = screen$expression,
      seed = seed,
      at_once = job$threads,
      resumed = list(),
      standardise = TRUE,
      route = 1L
    )
  )
}

refuse_other_data <- function() {
  refuse("A chain can only be continued on the expression, guides and groups that it began with.")
}

continue_chains <- function(problem, earlier, screen) {
  same <- identical(rownames(earlier$loadings), screen$genes) &&
    nrow(earlier$factors) == screen$count &&
    identical(earlier$design_sizes, diff(problem$design@p))
  if (!same) {
    refuse_other_data()
  }
  problem$resumed <- earlier$states
  if (problem$direct) {
    problem$nuisance$drift_variances <- earlier$drift_variances
  }
  problem
}

check_gsfa_size <- function(screen, settings, in_blocks, threads) {
  genes <- as.double(length(screen$genes))
  if (settings$factors > min(screen$count - 1, genes)) {
    refuse_rank(settings$factors, min(screen$count - 1, genes))
  }
  groups <- settings$guided * max(screen_groups(screen))
  at_once <- if (in_blocks) {
    # R may not yet have collected the block before.
    1.5 * (block_guides + max(ncol(screen$control_guides), 0))
  } else {
    count_guides(screen)
  }
  check_memory(
    gsfa_bytes(
      screen$count,
      genes,
      groups * at_once,
      settings$factors,
      threads,
      max(settings$chains, if (settings$draws) settings$most_chains),
      settings$draws * settings$keep
    ) +
      in_blocks * joined_block_bytes(genes, groups * count_guides(screen)),
    paste("GSFA on", commas(screen$count), "cells and", commas(genes), "genes"),
    "Keep fewer genes with normalize_counts(genes = ), and do not keep draws."
  )
}

refuse_rank <- function(factors, rank) {
  refuse("{.arg factors} is {factors}, but the data's rank allows at most {rank}.")
}
