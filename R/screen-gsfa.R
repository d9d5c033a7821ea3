#' Guided sparse factor analysis
#'
#' Estimates the effect of every guide on every gene in a single-cell CRISPR screen. Guided sparse
#' factor analysis (GSFA) is the model of Zhou et al. (2023), which we have extended for real cells.
#' See `vignette("crispr-screen")` for an example.
#'
#' Guides shift a few *factors*, which are sets of genes that move together. A gene's *loading* says
#' how strongly it follows a factor. By pooling genes in this way, GSFA finds effects that a test of
#' each gene would miss. A guide may also act on a single gene, which we call a *direct* effect, and
#' its *total* effect on a gene is the sum of both routes. Each total effect has a local false sign
#' rate (LFSR), which is the posterior probability that it is really zero or has the opposite sign.
#' An effect is *called* when its LFSR is below 0.05.
#'
#' @details
#' Genes are centred and scaled inside the fit, and effects are reported on the scale of your data.
#' Raw counts are first turned into residuals by [normalize_counts()], with a message. The fit keeps
#' up to 4,000 cells on which no guide acts, for use by [plan_screen()].
#'
#' @section The default model and the published one:
#' With `direct = TRUE`, the default:
#' * A direct effect is either zero, or normal with a standard deviation of 0.03, 0.1, 0.4 or 1.6
#'   times that of the gene. How common each of these is, is estimated for each guide.
#' * Effects are measured against the control. If cells differ in how many guides they carry, the
#'   fit adjusts for that number.
#' * As in [test_genes()], the fit allows for the variation between control guides. It also allows
#'   for the shift in every gene's share of the library that occurs when abundant genes change. A
#'   total effect includes that shift, but only what lies beyond the shift counts as evidence in the
#'   LFSR. The effect's interval covers its values both with and without the shift.
#' * A guide's mean expression gets less weight when a few of its cells are outliers. A guide with
#'   fewer than 5 cells is named in a message, and gets effects of 0 with an LFSR of 1.
#'
#' `direct = FALSE` gives the published model, which subtracts the control's effect on the factors
#' from that of every guide. On real cells, it misses effects on single genes and makes many false
#' calls; see `vignette("performance")`.
#'
#' @section How the model is fitted:
#' The model is fitted by an exact Gibbs sampler, which takes many random steps, or *iterations*.
#' One run of the sampler is a *chain*. When there are more cells than genes, an iteration takes no
#' longer for having more cells, because it works from the data's cross-products. Results are
#' summarised as the sampler runs, so more iterations need no more memory.
#'
#' The sampler is very slow to unmix factors that start out mixed, so its start matters. `"rotated"`
#' first rotates the leading factors so that each involves few genes, and begins from a different
#' rotation in each chain. `"svd"` is the published start, from the singular value decomposition. It
#' loses power and makes false calls when each factor involves many genes.
#'
#' Total effects are pooled over all the chains. The factors that are reported are those of the
#' first chain, and each has a *stability* that says whether the other chains found it too. On real
#' screens each chain stays close to its own factors, so many short chains give steadier calls than
#' a few long ones.
#'
#' By default, each chain therefore runs for 60 iterations and keeps the last 45. Chains are added
#' 16 at a time, up to 64, until two fits with different seeds are expected to share 95% of their
#' calls. The first 16 chains supply the stability and the trace plots, and are the ones that
#' `start = fit` continues. The number of chains is fixed instead if you give `chains`, `iterations`
#' or `keep`, if you use another start, or if you fit without direct effects or without guides.
#'
#' A screen with over 250 targets is fitted in blocks when it has direct effects, so that time and
#' memory grow only in proportion to the number of guides. The loadings are first fitted to all the
#' cells, without the guides. Each chain then keeps its own loadings fixed, and samples the guides'
#' effects one block at a time, for a tenth as many iterations (but at least 480 over all chains).
#' Each guide is adjusted for the others in its block, and for any other guide that is present in
#' over a tenth of its cells.
#'
#' @section When the fit warns that its chains disagree:
#' The fit judges whether its chains agree by their calls, in two ways. First, it uses the spread
#' between chains to estimate how many of the calls from two seeds would be made by only one of
#' them. Second, it splits the chains into two halves, and counts the calls of either half that are
#' in dispute. A call is in dispute if the other half gives it an LFSR above 0.2, or if its Monte
#' Carlo error is above 0.3 posterior standard deviations. The fit warns if either count is more
#' than one call and more than a tenth of the calls. If it does, fit again with more `chains`.
#'
#' @param y The expression data, with cells in rows and genes in columns, or in any other form in
#'   [omicsplan_inputs]. Or the result of [normalize_counts()].
#' @param guides Which guides each cell carries. Give the result of [assign_guides()], a 0/1 matrix
#'   with cells in rows and guides in columns, a 0/1 vector, a label for each cell, or the name of a
#'   column of `y`. `NULL` means that there are no guides. Cells whose label is missing are left
#'   out.
#' @param factors The number of factors. By default, it is the number that [choose_factors()]
#'   suggests.
#' @param prior The prior distribution of the loadings. With `"spike_slab"`, a loading is either
#'   exactly zero or normal. `"mixture"` is a mixture of a narrow and a wide normal distribution.
#' @param start `"rotated"`, `"svd"` or `"random"`. Or an earlier fit of the same data, whose chains
#'   are then continued with its factors, priors and seed.
#' @param iterations The number of iterations of each chain. When the number of chains is fixed, the
#'   default is 300, or more if that is needed to make 1,000 over all chains.
#' @param keep How many of each chain's last iterations are used for the results. When the number of
#'   chains is fixed, the default is half of them.
#' @param control The names of the negative control guides. Give each its own label if you can, so
#'   that the variation between guides can be estimated.
#' @param group A label for each cell, such as its cell type or treatment. Each group gets its own
#'   guide effects, and all groups share the loadings.
#' @param chains The number of chains. By default there are as many as the calls need, or 16 when
#'   the number is fixed; see "How the model is fitted". It takes two or more to judge convergence
#'   and stability.
#' @param guided If `FALSE`, the factors are found without using the guides. A guide's effect is
#'   then the difference that it makes to a factor's mean, and there is no LFSR.
#' @param priors A list that replaces any of the published priors. Two are beta distributions:
#'   `guide_density = c(4, 16)` and `loading_density = c(10, 40)`. The others are inverse gamma
#'   distributions, given as shape and scale. These are `guide_variance`, `loading_variance` and
#'   `noise_variance`, which are all `c(1, 1)`, and the mixture prior's `spike_ratio = c(3, 0.5)`.
#' @param draws Whether to keep every sampled value of the total effects. They are stored in the
#'   array `fit$draws`, whose dimensions are genes, guides, iterations and chains.
#' @param direct Whether guides may act on single genes as well as through factors. `FALSE` gives
#'   the published model.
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
