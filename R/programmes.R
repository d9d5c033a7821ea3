#' The gene programmes of a screen
#'
#' Summarises the effects in a CRISPR screen as a few *programmes*. A programme is a set of genes
#' that move together in response to some of the guides, such as the response to interferon. For
#' each one, you get the guides that move it, its genes, and how well it would be reproduced in
#' other cells. A gene's *loading* says how strongly it follows a programme.
#'
#' @details
#' **How programmes are found.** The factors of [fit_gsfa()] also describe differences between cells
#' that have nothing to do with the guides, so most of them change with the random seed. The *shared
#' effects* hardly do. These are the effects of each guide on each gene that pass through all the
#' factors together. They leave out direct effects, such as that of a target on its own gene. The
#' programmes are the singular vectors of the shared effects, rotated (by quartimax) so that each
#' guide acts on few of them.
#'
#' If the fit has groups, they share the same programmes, and a guide has an effect in each group.
#' In a screen with over 250 guides, the 250 strongest define the programmes, and effects are then
#' estimated for every guide.
#'
#' **Reproducibility.** This is the expected cosine similarity between a programme's loadings in two
#' separate halves of the cells. It is 1 for the same pattern, and near 0 for unrelated ones. We
#' average it over ten splits of the cells, and use a linear approximation instead of refitting each
#' half. The approximation is too cautious when most genes belong to no factor. On two real screens,
#' it was within 0.06 of real refits for four of six programmes. For the other two it was off by
#' about 0.2, once too high and once too low; see `vignette("crispr-screen")`. A programme from all
#' the cells is more reliable than one from either half. On the other hand, the halves share their
#' guides and batches, so a new experiment may agree less well.
#'
#' **Which programmes are reported.** A programme must reach the given `reproducibility`. Also,
#' among the guides that move it more than they move any other programme, the strongest must change
#' at least five genes through the factors, at a local false sign rate below 0.05. A fit with
#' `direct = FALSE` makes more false calls, so there that guide's effect must also be five times its
#' standard error between halves. A screen may have no programmes at all.
#'
#' **Enrichment.** The loadings of each gene set are compared with those of the other genes that
#' were measured and that vary, by a two-sided Wilcoxon test. A set needs at least three such genes.
#' The test asks whether the set stands out among random sets of its size. Genes that move together
#' for any reason stand out more often than random ones do, so look at the set's leading genes too.
#'
#' @param fit A fit from [fit_gsfa()], with guides.
#' @param gene_sets Gene sets to test for enrichment. Give a named list of vectors of genes, a table
#'   with a column for each set, or a table with the two columns `set` and `gene`. Use the same gene
#'   names as in the fit, in upper or lower case.
#' @param reproducibility The lowest reproducibility at which a programme is reported.
#' @return An object with the methods in [programme_results].
#' @examples
#' model <- screen_model(genes = 100, factors = 4, effect = c(1.5, 1))
#' screen <- simulate_data(model, 1000, seed = 1)
#' fit <- fit_gsfa(screen$y, screen$guides, factors = 4, seed = 1)
#' genes <- colnames(screen$y)
#' programmes <- gene_programmes(fit, list(first = genes[1:10], last = genes[91:100]))
#' programmes
#' tidy(programmes, "sets")
#' autoplot(programmes)
#' @export
gene_programmes <- function(fit, gene_sets = NULL, reproducibility = 0.5) {
  check_shared(fit)
  least <- check_numbers(reproducibility, 0, 1, size = 1)
  measured <- rownames(fit$loadings)[fit$gene_sd > 0]
  sets <- if (!is.null(gene_sets)) read_gene_sets(gene_sets, measured)
  found <- candidate_programmes(fit)
  kept <- which(found$supported & found$reproducibility >= least)
  names <- sprintf("programme%d", seq_along(kept))
  loadings <- found$loadings[fit$gene_sd > 0, kept, drop = FALSE]
  dimnames(loadings) <- list(measured, names)
  shared <- fit[["shared"]]$effects
  effects <- crossprod(shared[fit$gene_sd > 0, , drop = FALSE], loadings)
  structure(
    list(
      loadings = loadings,
      effects = effects,
      contrasts = fit$contrasts,
      acting = found$acting,
      reproducibility = stats::setNames(found$reproducibility[kept], names),
      share = colSums(effects^2) / sum(shared^2),
      least = least,
      sets = if (!is.null(sets)) test_gene_sets(loadings, sets)
    ),
    class = "omicsplan_programmes"
  )
}

check_shared <- function(fit) {
  check_class(fit, "omicsplan_gsfa", "fit_gsfa()")
  if (!fit$guided) {
    refuse(c(
      "Programmes are what guides do, and {.arg fit} was made without guides.",
      i = "Give {.fn fit_gsfa} the {.arg guides}, and leave {.code guided = TRUE}."
    ))
  }
  if (is.null(fit[["shared"]])) {
    refuse(c(
      "{.arg fit} was saved by an earlier release, which kept nothing on halves of the cells.",
      i = "Fit it again, or continue it with {.code fit_gsfa(y, guides, start = fit)}."
    ))
  }
}

# Every direction of the shared effects, strongest first. None is cut off before the rotation: two
# of nearly equal strength would be mixed, and differently under each seed.
candidate_programmes <- function(fit) {
  shared <- fit[["shared"]]$effects
  columns <- utils::head(order(-colSums(shared^2)), 250)
  strongest <- shared[, columns, drop = FALSE]
  count <- min(dim(strongest), ncol(fit$loadings))
  loadings <- rotated_loadings(strongest, count)
  cosines <- vapply(
    half_errors(fit, columns),
    function(error) {
      half_cosines(
        loadings,
        rotated_loadings(strongest + error, count),
        rotated_loadings(strongest - error, count)
      )
    },
    numeric(count)
  )
  acting <- acting_guides(fit)
  sizes <- abs(crossprod(shared, loadings))
  own <- sizes * (col(sizes) == max.col(sizes, "first"))
  list(
    loadings = loadings,
    reproducibility = pmin(rowMeans(matrix(cosines, count)), 1),
    acting = acting,
    supported = colSums(own) > 0 & acting[max.col(t(own), "first")]
  )
}

# Whether each guide clearly changes several genes through the factors. The published model calls
# a small guide for one odd cell, so there the halves must agree on the guide too.
acting_guides <- function(fit) {
  through_factors <- abs(fit[["shared"]]$effects) * fit$gene_sd > abs(fit$effect) / 2
  acting <- unname(colSums(fit$lfsr < 0.05 & through_factors) >= 5)
  if (fit$settings$direct) acting else acting & standard_sizes(fit) > 5
}

# For each of the `whole`'s programmes, the cosine between its partners in two halves.
half_cosines <- function(whole, first, second) {
  partners <- function(half) half[, max.col(abs(crossprod(whole, half)), "first"), drop = FALSE]
  abs(colSums(partners(first) * partners(second)))
}

# Orthonormal loadings, with the leading genes positive. The guides' effects are rotated at their
# own sizes. Scaled to one size, the small differences among a pathway's guides would split it.
rotated_loadings <- function(shared, count) {
  # This is several times faster than svd(), and QR keeps empty directions orthonormal.
  guides <- eigen(crossprod(shared), symmetric = TRUE)$vectors[, seq_len(count), drop = FALSE]
  loadings <- qr.Q(qr(shared %*% guides))
  loadings <- loadings %*% quartimax(crossprod(shared, loadings))
  loadings <- loadings[, order(-colSums(crossprod(shared, loadings)^2)), drop = FALSE]
  by_column(loadings, ifelse(colSums(loadings^3) < 0, -1, 1))
}

# The rotation that maximises the sum of fourth powers (Neuhaus and Wrigley 1954), a pair of columns
# at a time. Varimax would split a programme that most of the guides share.
quartimax <- function(values) {
  rotation <- diag(ncol(values))
  pairs <- which(upper.tri(rotation), arr.ind = TRUE)
  for (sweep in seq_len(50)) {
    largest <- 0
    for (row in seq_len(nrow(pairs))) {
      pair <- pairs[row, ]
      angle <- Arg(sum((values[, pair[1]] + 1i * values[, pair[2]])^4)) / 4
      turn <- matrix(c(cos(angle), sin(angle), -sin(angle), cos(angle)), 2)
      values[, pair] <- values[, pair] %*% turn
      rotation[, pair] <- rotation[, pair] %*% turn
      largest <- max(largest, abs(angle))
    }
    if (largest < 1e-3) break
  }
  rotation
}
