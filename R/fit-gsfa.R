#' Guided sparse factor analysis
#'
#' The model of Zhou et al. (2023) for CRISPR screens: guides shift a few latent factors, and each
#' factor loads on some of the genes. Pooling genes through factors finds effects that a test of
#' each gene misses. A guide's total effect on a gene sums over the factors, and its local false
#' sign rate (LFSR) is the posterior chance that the effect is zero or has the other sign.
#'
#' @details
#' Genes are centred and scaled inside the fit, and effects are reported on the input's scale. Raw
#' counts are first turned into residuals by [normalize_counts()], with a message.
#'
#' The Gibbs sampler is exact. When cells outnumber genes it works from the data's cross-products,
#' so an iteration takes no longer for more cells. Summaries are gathered as it runs, so memory does
#' not grow with the iterations.
#'
#' The sampler barely moves along rotations of the factors, so the start matters. `"rotated"` turns
#' the leading factors towards sparse loadings first. `"svd"` is the published start, which loses
#' power and makes false calls when loadings are dense.
#'
#' With several chains, total effects are pooled and the rest comes from the first chain. The chains
#' disagree, and the fit warns, when split R-hat exceeds 1.1 for more than a tenth of the effects
#' that any chain calls.
#'
#' @param y Expression of cells by genes, in any of the forms in [omicsplan_inputs], or the result
#'   of [normalize_counts()].
#' @param guides A 0/1 matrix of cells by guides, a 0/1 vector, a label for each cell, the name of a
#'   column of `y`, or `NULL` for none. Cells whose label is missing are left out.
#' @param factors The number of factors. By default, the number that [choose_factors()] suggests.
#' @param prior For the loadings: `"spike_slab"`, or a `"mixture"` of a narrow and a wide normal.
#' @param start `"rotated"`, `"svd"` or `"random"`; or an earlier fit of the same data, whose chains
#'   are then continued with its factors, priors and seed.
#' @param iterations The number of iterations of each chain.
#' @param keep How many of the last iterations are summarised.
#' @param control The name of the negative control guide, whose effect is subtracted from every
#'   other's. Several names are pooled.
#' @param group A label for each cell, such as its type or treatment. Each group gets its own guide
#'   effects, and all share the loadings.
#' @param chains The number of chains. Convergence is judged only with two or more.
#' @param guided If `FALSE`, the factors are found without the guides, and each guide's effect is
#'   then the difference in a factor's mean. Such a fit has no LFSR.
#' @param priors A list that replaces any of the published priors. Beta distributions:
#'   `guide_density = c(4, 16)` and `loading_density = c(10, 40)`. Inverse gammas, as shape and
#'   scale: `guide_variance`, `loading_variance` and `noise_variance`, all `c(1, 1)`, and the
#'   mixture's `spike_ratio = c(3, 0.5)`.
#' @param draws Whether to keep the draws of the total effects, as the array `fit$draws` of genes by
#'   guides by iterations by chains.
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
  iterations = 1000,
  keep = iterations %/% 2,
  control = NULL,
  group = NULL,
  chains = 1,
  guided = TRUE,
  priors = list(),
  draws = FALSE,
  assay = NULL,
  seed = NULL,
  threads = NULL
) {
  earlier <- if (inherits(start, "omicsplan_gsfa")) start
  settings <- gsfa_settings(
    factors,
    prior,
    if (is.null(earlier)) start else "rotated",
    iterations,
    keep,
    chains,
    priors,
    guided,
    draws
  )
  screen <- read_screen(y, guides, control, group, assay, threads)
  job <- new_job(threads, "Sampling")
  if (!is.null(earlier)) {
    settings[c("factors", "chains", "priors", "guided")] <- earlier$settings[c(
      "factors",
      "chains",
      "priors",
      "guided"
    )]
  }
  settings$factors <- settings$factors %||% suggest_factors(screen, job)
  problem <- gsfa_problem(screen, earlier$settings$seed %||% resolve_seed(seed), settings)
  if (!is.null(earlier)) {
    problem$resumed <- resumed_states(earlier, screen, problem)
  }
  check_gsfa_size(screen, problem, job$threads)

  core <- cpp_fit_gsfa(list(problem), job)[[1]]
  report_constant(screen$genes, !seq_along(screen$genes) %in% core$kept)
  fit <- new_gsfa(core, screen, problem, job)
  if (!is.null(earlier) && !isTRUE(all.equal(fit$gene_sd, earlier$gene_sd))) {
    refuse_other_data()
  }
  if (isFALSE(fit$converged)) {
    warn_unconverged("The sampler", disagreement(fit))
  }
  fit
}

published_priors <- list(
  guide_density = c(4, 16),
  guide_variance = c(1, 1),
  loading_density = c(10, 40),
  loading_variance = c(1, 1),
  spike_ratio = c(3, 0.5),
  noise_variance = c(1, 1)
)

gsfa_settings <- function(
  factors,
  prior,
  start,
  iterations,
  keep,
  chains = 1,
  priors = list(),
  guided = TRUE,
  draws = FALSE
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
    priors = c(priors, mixture = check_choice(prior, c("spike_slab", "mixture")) == "mixture"),
    start = match(check_choice(start, starts), starts),
    iterations = iterations,
    keep = check_count(keep, lower = 2, upper = iterations),
    chains = check_count(chains, upper = 1000),
    guided = check_flag(guided),
    draws = check_flag(draws)
  )
}

# The columns of G are each group's guides, then each group's constant. A contrast is a guide within
# a group, less that group's control.
gsfa_design <- function(screen, guided) {
  group <- if (is.null(screen$group)) rep(1L, screen$count) else as.integer(screen$group)
  entries <- if (guided && !is.null(screen$guides)) {
    Matrix::mat2triplet(screen$guides)
  } else {
    list(i = integer(), j = integer())
  }
  width <- max(entries$j, 1L)
  codes <- (group[entries$i] - 1L) * width + entries$j
  present <- sort(unique(codes))
  guide <- (present - 1L) %% width + 1L
  within <- (present - 1L) %/% width + 1L
  terms <- which(!guide %in% screen$control)
  controls <- if (is.null(screen$control)) {
    0L * terms
  } else {
    match((within[terms] - 1L) * width + screen$control, present)
  }
  if (anyNA(controls)) {
    refuse(
      "Group {some(levels(screen$group)[within[terms][is.na(controls)][1]])} has no control cell."
    )
  }
  list(
    design = indicator_matrix(
      c(entries$i, seq_along(group)),
      c(match(codes, present), length(present) + group),
      length(group),
      character(length(present) + max(group))
    ),
    terms = terms,
    controls = controls,
    contrasts = new_table(
      guide = as.character(colnames(screen$guides)[guide[terms]]),
      group = levels(screen$group)[within[terms]]
    )
  )
}

gsfa_problem <- function(screen, seed, settings) {
  c(
    settings[setdiff(names(settings), "name")],
    gsfa_design(screen, settings$guided),
    list(
      expression = screen$expression,
      seed = seed,
      resumed = list(),
      standardise = TRUE,
      route = 1L
    )
  )
}

refuse_other_data <- function() {
  refuse("A chain can only be continued on the expression, guides and groups that it began with.")
}

resumed_states <- function(earlier, screen, problem) {
  same <- identical(rownames(earlier$loadings), screen$genes) &&
    nrow(earlier$factors) == screen$count &&
    identical(earlier$design_sizes, diff(problem$design@p))
  if (!same) {
    refuse_other_data()
  }
  earlier$states
}

check_gsfa_size <- function(screen, problem, threads) {
  genes <- as.double(length(screen$genes))
  if (problem$factors > min(screen$count - 1, genes)) {
    refuse_rank(problem$factors, min(screen$count - 1, genes))
  }
  check_memory(
    gsfa_bytes(
      screen$count,
      genes,
      length(problem$terms),
      problem$factors,
      threads,
      problem$chains,
      problem$draws * problem$keep
    ),
    paste("GSFA on", commas(screen$count), "cells and", commas(genes), "genes"),
    "Keep fewer genes with normalize_counts(genes = ), and do not keep draws."
  )
}

refuse_rank <- function(factors, rank) {
  refuse("{.arg factors} is {factors}, but the data's rank allows at most {rank}.")
}

#' How many factors?
#'
#' Compares the leading eigenvalues of the genes' correlation matrix with the largest that
#' independent genes would give (the edge of the Marchenko-Pastur law). The suggestion is the number
#' above it. Guides can act through factors too weak to show here, and spare factors do little harm
#' to the total effects, so err on the high side.
#'
#' @inheritParams fit_gsfa
#' @param most The largest number to consider.
#' @param object The result of `choose_factors()`.
#' @param ... Must be empty.
#' @return A tibble with `factor`, `eigenvalue`, the `noise` edge, and `keep`. `autoplot()` draws
#'   it.
#' @examples
#' screen <- simulate_data(screen_model(genes = 200, factors = 5), 400, seed = 1)
#' scree <- choose_factors(screen$y, most = 12)
#' sum(scree$keep)
#' autoplot(scree)
#' @export
choose_factors <- function(y, most = 50, assay = NULL, threads = NULL) {
  screen <- read_screen(y, NULL, assay = assay, threads = threads)
  scree_table(screen, check_count(most, upper = 500), new_job(threads, "Finding components"))
}

scree_table <- function(screen, most, job) {
  most <- min(most, screen$count - 1, length(screen$genes))
  genes <- length(screen$genes)
  check_memory(
    gsfa_bytes(screen$count, genes, 0, most, job$threads),
    paste("Finding the components of", commas(screen$count), "cells and", commas(genes), "genes"),
    "Keep fewer genes with normalize_counts(genes = )."
  )
  core <- cpp_leading_variances(screen$expression, most, job)
  if (core$genes == 0) {
    report_constant(screen$genes, TRUE)
  }
  noise <- (1 + sqrt(core$genes / screen$count))^2
  scree <- new_table(
    factor = seq_along(core$values),
    eigenvalue = core$values,
    noise = noise,
    keep = core$values > noise
  )
  tibble::new_tibble(scree, class = "omicsplan_scree")
}

suggest_factors <- function(screen, job) {
  factors <- max(1L, sum(scree_table(screen, 50, job)$keep))
  inform("Using {factors} factor{?s}; see {.fn choose_factors}.")
  factors
}
