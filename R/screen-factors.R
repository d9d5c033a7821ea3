#' How many factors?
#'
#' Suggests how many factors (sets of genes that move together) to use in [fit_gsfa()]. It counts
#' the principal components that have more variance than independent genes could give by chance. In
#' other words, it counts the eigenvalues of the genes' correlation matrix that lie above the edge
#' of the Marchenko-Pastur distribution.
#'
#' If in doubt, use more factors. Guides can act through factors that are too weak to show here, and
#' spare factors do little harm to the estimated total effects.
#'
#' @inheritParams fit_gsfa
#' @param most The largest number of factors to consider.
#' @param object The result of `choose_factors()`.
#' @param ... Must be empty.
#' @return A tibble with a row for each `factor`. It gives the `eigenvalue`, the largest that
#'   `noise` would give, and whether to `keep` the factor. `autoplot()` draws it as a scree plot.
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
  noise <- noise_edge(core$genes, screen$count)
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

# `eigenvalue` is the largest that no factor of a fit stands for.
warn_few_factors <- function(screen, factors, eigenvalue, job) {
  if (eigenvalue > 2 * noise_edge(length(screen$genes), screen$count)) {
    caution(c(
      "{.arg factors} is {factors}, but the data show {sum(scree_table(screen, 50, job)$keep)}.",
      i = "Effects that pass through the others are found gene by gene, or not at all. See
           {.fn choose_factors}."
    ))
  }
}

noise_edge <- function(genes, cells) (1 + sqrt(genes / cells))^2
