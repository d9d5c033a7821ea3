# A screen with too many guides to draw all at once.
#
# Given the loadings and the noise, one guide's effects say next to nothing about another's. So
# those are first fitted to all cells, without the guides. Each chain then holds its last draw of
# them, and draws the guides a block at a time, from the block's cells and the reference's.

block_guides <- 250

takes_blocks <- function(screen, settings) {
  settings$direct &&
    settings$guided &&
    !settings$draws &&
    NCOL(target_guides(screen)) > block_guides
}

fit_in_blocks <- function(screen, seed, settings, earlier, job) {
  screen <- refit_covariates(screen, job)
  unguided <- screen[c("expression", "genes", "cells", "count", "group")]
  learnt <- fit_jointly(unguided, seed, settings, earlier, job)
  fit <- learnt$fit
  fit$settings$direct <- TRUE
  fit$blocked <- TRUE
  # With the loadings held, a guide's draws settle within a few iterations.
  settings$iterations <- max(settings$iterations %/% 10, 480 %/% settings$chains, 20)
  settings$keep <- settings$iterations %/% 2
  settings$most_chains <- NULL
  targets <- setdiff(seq_len(ncol(screen$guides)), screen$control)
  count <- ceiling(length(targets) / block_guides)
  blocks <- split(targets, ceiling(seq_along(targets) * count / length(targets)))
  screen$loads <- Matrix::rowSums(screen$guides)
  reference <- reference_cells(screen)
  if (is.null(screen$control)) {
    reference <- reference[spread_over(length(reference), 20000)]
  }
  parts <- lapply(seq_along(blocks), function(block) {
    own <- blocks[[block]]
    part <- screen_block(screen, c(own, partners(screen$guides, own, targets)), reference)
    problem <- gsfa_problem(part, seed %% 2^40 + block, settings, job)
    problem[c("resumed", "held")] <- list(fit$states, learnt$scale)
    effects <- guide_effects(cpp_fit_gsfa(list(problem), job)[[1]], part, problem)
    c(
      effects,
      allowances(problem),
      list(own = problem$contrasts$guide %in% colnames(screen$guides)[own])
    )
  })
  joined <- join_blocks(parts, levels(screen$group))
  list(fit = with_effects(fit, joined), allowed = joined[c("shift", "between")])
}

# The other `targets` that are in over a tenth of the cells of one of a block's `own`. Left out,
# they would lend it their effects, so they are drawn with the block too.
partners <- function(guides, own, targets) {
  others <- setdiff(targets, own)
  shared <- Matrix::mat2triplet(Matrix::crossprod(guides[, own], guides[, others, drop = FALSE]))
  shares <- shared$x / diff(guides@p)[own[shared$i]] * (shared$x >= 3)
  ranked <- order(-shares)[seq_len(sum(shares > 0.1))]
  others[utils::head(unique(shared$j[ranked]), block_guides)]
}

# The cells of some `targets` and of the `reference`, with those targets and the control alone.
screen_block <- function(screen, targets, reference) {
  cells <- sort(union(screen$guides[, targets, drop = FALSE]@i + 1L, reference))
  source <- screen$expression
  list(
    expression = if (is.matrix(source)) {
      source[cells, , drop = FALSE]
    } else {
      keep_cells(source, cells)
    },
    genes = screen$genes,
    count = length(cells),
    group = screen$group[cells],
    guides = screen$guides[cells, c(targets, screen$control), drop = FALSE],
    control = if (!is.null(screen$control)) length(targets) + 1L,
    control_guides = screen$control_guides[cells, , drop = FALSE],
    weights = screen$weights,
    loads = screen$loads[cells]
  )
}

join_blocks <- function(parts, groups) {
  joined <- function(name, join) do.call(join, lapply(parts, `[[`, name))
  contrasts <- joined("contrasts", vctrs::vec_rbind)
  columns <- order(match(contrasts[["group"]] %||% character(nrow(contrasts)), groups))
  columns <- columns[joined("own", c)[columns]]
  by_gene <- c(gene_tables, "shift")
  c(
    lapply(rlang::set_names(by_gene), function(name) joined(name, cbind)[, columns, drop = FALSE]),
    lapply(rlang::set_names(factor_tables), function(name) {
      joined(name, rbind)[columns, , drop = FALSE]
    }),
    list(
      contrasts = contrasts[columns, ],
      calls = colSums(joined("calls", rbind)),
      unjudged = joined("unjudged", c)[columns],
      between = parts[[1]]$between
    )
  )
}
