#' A known truth for CRISPR screens
#'
#' Describes a single-cell CRISPR screen, so that you can simulate it. Each cell has a score on a
#' few *factors*, which are sets of genes that move together. A gene's *loading* says how strongly
#' it follows a factor. A guide shifts a factor in the cells that carry it, and so affects every
#' gene with a nonzero loading on that factor.
#'
#' Before that shift, the scores are standard normal. Expression is `factors %*% t(loadings)` plus
#' normal noise. The defaults are those of the published simulation that [study_screen()] repeats.
#'
#' @param genes,factors The numbers of genes and of factors.
#' @param effect A value for each guide, such that guide `m` shifts factor `m` by `effect[m]`. Or a
#'   matrix with guides in rows and factors in columns.
#' @param density The share of the loadings that are not zero. Each simulated screen draws its own
#'   loadings.
#' @param loading_variance The variance of the nonzero loadings.
#' @param loadings Your own fixed loadings, with genes in rows and factors in columns. They take the
#'   place of `genes`, `factors`, `density` and `loading_variance`.
#' @param noise_variance The variance of the noise: one value, or one for each gene.
#' @param guide_rate The share of the cells that carry each guide: one value, or one for each guide.
#' @param exclusive Whether each cell carries at most one guide. The cells that are left over are
#'   the controls.
#' @param counts If `TRUE`, expression is a sparse matrix of Poisson counts. The log of a count's
#'   mean is a quarter of `factors %*% t(loadings)`, plus a baseline for the gene and a sequencing
#'   depth for the cell.
#' @param mean_count The typical count of a gene in one cell. Give one value, around which the
#'   genes' baselines will vary, or one for each gene.
#' @return A model for [simulate_data()] and [run_study()].
#' @examples
#' model <- screen_model(genes = 100, factors = 4, effect = c(0.8, 0.4))
#' model
#' simulate_data(model, 200, seed = 1)
#' @export
screen_model <- function(
  genes = 500,
  factors = 10,
  effect = 0.6,
  density = 0.2,
  guide_rate = 0.2,
  counts = FALSE,
  exclusive = FALSE,
  loading_variance = 0.5,
  loadings = NULL,
  noise_variance = 1,
  mean_count = 2
) {
  if (!is.null(loadings)) {
    loadings <- as.matrix(sample_matrix(read_table(loadings, "loadings"), "loadings"))
    genes <- nrow(loadings)
    factors <- ncol(loadings)
  }
  genes <- check_count(genes, upper = 1e6)
  effects <- read_effects(effect, check_count(factors, upper = 1000))
  guide_rate <- check_numbers(
    guide_rate,
    0,
    1,
    open = c("lower", "upper"),
    size = c(1, nrow(effects))
  )
  guide_rate <- rep_len(guide_rate, nrow(effects))
  if (check_flag(exclusive) && sum(guide_rate) > 1 + 1e-9) {
    refuse(
      "Exclusive guides cannot cover more than all cells, but {.arg guide_rate} sums to
       {sum(guide_rate)}."
    )
  }
  mean_count <- check_numbers(mean_count, 0, 1e6, size = c(1, genes))
  if (length(mean_count) == 1) {
    mean_count <- mean_count * exp(0.7 * stats::qnorm(stats::ppoints(genes)))
  }
  structure(
    list(
      genes = unique_names(rownames(loadings), genes, "gene"),
      effects = effects,
      loadings = loadings %||% matrix(0, genes, 0),
      density = check_number(density, 0, 1),
      loading_sd = sqrt(check_number(loading_variance, 0, 100)),
      noise_sd = sqrt(rep_len(check_numbers(noise_variance, 0, 1e30, size = c(1, genes)), genes)),
      guide_rate = guide_rate,
      exclusive = exclusive,
      mean_counts = if (check_flag(counts)) mean_count else double(),
      count_scale = 0.25
    ),
    class = c("omicsplan_screen_model", "omicsplan_model")
  )
}

read_effects <- function(effect, factors) {
  values <- check_numbers(effect, -50, 50)
  if (if (is.matrix(effect)) ncol(effect) != factors else length(effect) > factors) {
    refuse(
      "{.arg effect} must be at most {factors} value{?s}, or a matrix with a column for each
       factor."
    )
  }
  effects <- if (is.matrix(effect)) {
    matrix(values, nrow(effect))
  } else {
    diag(values, length(values), factors)
  }
  rownames(effects) <- unique_names(rownames(effect) %||% names(effect), nrow(effects), "guide")
  effects
}

draw_screen <- function(model, cells, seed, job) {
  check_memory(
    screen_bytes(model, cells),
    paste("A screen of", commas(cells), "cells"),
    "Use fewer cells or genes."
  )
  if (inherits(model, "omicsplan_pilot_screen")) {
    return(draw_pilot_screen(model, cells, seed, job))
  }
  if (cells * sum(1 - exp(-model$mean_counts)) > 1.8e9) {
    refuse("A sparse matrix holds about 2e9 counts. Use fewer cells, or a lower {.arg mean_count}.")
  }
  drawn <- cpp_draw_screen(model, cells, seed, job)
  if (is.list(drawn$y)) {
    drawn$y <- Matrix::t(methods::new(
      "dgCMatrix",
      p = drawn$y$p,
      i = drawn$y$i,
      x = drawn$y$x,
      Dim = c(length(model$genes), cells),
      Dimnames = list(model$genes, NULL)
    ))
  }
  colnames(drawn$guides) <- rownames(model$effects)
  rownames(drawn$loadings) <- model$genes
  drawn$effects <- tcrossprod(drawn$loadings, model$effects)
  drawn
}

#' @export
print.omicsplan_screen_model <- function(x, ...) {
  say(
    "Screen model of ",
    commas(length(x$genes)),
    " genes, ",
    ncol(x$effects),
    " factors and ",
    nrow(x$effects),
    " guide(s), with ",
    if (length(x$mean_counts) > 0) "Poisson counts" else "Gaussian expression"
  )
  say(
    "Largest effect on a factor ",
    figure(max(abs(x$effects))),
    "; ",
    if (ncol(x$loadings) > 0) "fixed loadings" else paste("loading density", x$density)
  )
  invisible(x)
}
