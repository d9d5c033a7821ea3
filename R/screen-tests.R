#' Test each gene against each guide
#'
#' Tests each gene for differential expression between the cells that carry a guide and the control
#' cells. If you give no `control`, the comparison is with all other cells.
#'
#' The false discovery rate (FDR) is that of Benjamini and Hochberg, computed over the whole table.
#' So of all the rows with `fdr < 0.05`, about 5% or fewer are false. To control the FDR within one
#' guide's list of genes, use `p.adjust(p_value, "BH")` on that guide's rows.
#'
#' @details
#' The `"permutation"` test compares the difference in means with the differences from all other
#' ways of dividing the cells into two such sets. It is therefore valid even for few cells and for
#' rarely detected genes. The p-value comes from a saddlepoint approximation, so no random numbers
#' are drawn. The test also allows for two sources of false discoveries:
#' * Guides differ somewhat even when they target nothing. If there are several control guides, the
#'   test estimates this variation, and a difference must stand out against it too.
#' * When a guide changes abundant genes, every other gene's share of the library shifts the
#'   opposite way. With counts, a difference must therefore lie beyond that shift as well as beyond
#'   zero. The reported `effect` and `log2_fold_change` describe shares of the library, so they
#'   include the shift. The same goes for the shift that arises when depth is a covariate and a
#'   guide's cells were merely sequenced less deeply.
#'
#' `"welch"` is Welch's t-test, as in the published study that [study_screen()] repeats. On real
#' counts it makes false discoveries, unless each guide has hundreds of cells.
#'
#' The control cells are those that carry a control guide and no other. If most cells with a control
#' guide carry other guides too, all of them are used, except those that carry the guide being
#' tested.
#'
#' @inheritParams fit_gsfa
#' @param guides Which guides each cell carries. Give the result of [assign_guides()], a 0/1 matrix
#'   with cells in rows and guides in columns, a 0/1 vector, a label for each cell, or the name of a
#'   column of `y`. Cells whose label is missing are left out.
#' @param test `"permutation"` or `"welch"`.
#' @return A tibble with a row for each `guide` and `gene`. It gives the `effect` (the difference in
#'   means), `p_value` and `fdr`, and for counts or their residuals the `log2_fold_change`. If a
#'   gene never varies, or either set has fewer than two cells, the p-value is 1 and the row does
#'   not count towards the FDR.
#' @seealso [check_screen()] shows whether the test is calibrated on your screen.
#' @examples
#' screen <- simulate_data(screen_model(effect = 1, counts = TRUE), 400, seed = 1)
#' tests <- test_genes(normalize_counts(screen$y), screen$guides)
#' tests[order(tests$p_value), ]
#' @export
test_genes <- function(
  y,
  guides,
  control = NULL,
  assay = NULL,
  threads = NULL,
  test = "permutation"
) {
  test <- check_choice(test, names(gene_tests))
  if (is.null(guides)) {
    refuse("A test needs {.arg guides}.")
  }
  screen <- read_screen(y, guides, control, assay = assay, threads = threads)
  tests <- run_gene_test(test, screen, new_job(threads, "Testing"))
  report_constant(screen$genes, tests$constant)
  if (any(tests$too_few)) {
    inform(
      "Too few cells to test {sum(tests$too_few)} guide{?s}:
       {some(colnames(tests$effect)[tests$too_few])}."
    )
  }
  test_table(tests)
}

test_table <- function(tests) {
  columns <- intersect(c("effect", "p_value", "fdr", "log2_fold_change"), names(tests))
  long_table(tests[columns], "gene", "guide")
}

# Matrices of one shape as a table, with the column's name first.
long_table <- function(matrices, row_label, column_label) {
  shape <- matrices[[1]]
  new_table(
    !!column_label := rep(as.character(colnames(shape)), each = nrow(shape)),
    !!row_label := rep(rownames(shape) %||% seq_len(nrow(shape)), ncol(shape)),
    !!!lapply(matrices, as.vector)
  )
}

# Matrices of genes by guides, with the `constant` genes and the guides of `too_few` cells.
run_gene_test <- function(test, screen, job) {
  check_memory(
    gene_test_bytes(screen$count, length(screen$genes), count_guides(screen), job$threads),
    "Testing every gene against every guide",
    "Test fewer guides at a time."
  )
  if (test != "welch") {
    screen <- refit_covariates(screen, job)
  }
  compared <- compare_guides(screen, job)
  too_few <- has_too_few(compared)
  p_value <- gene_tests[[test]](compared, screen, job)
  p_value[compared$constant, ] <- p_value[, too_few] <- 1
  fdr <- p_value
  tested <- compared$is_target & !too_few
  fdr[!compared$constant, tested] <- stats::p.adjust(p_value[!compared$constant, tested], "BH")
  matrices <- list(effect = compared$effect, p_value = p_value, fdr = fdr)
  if (!is.null(compared$counts)) {
    matrices$log2_fold_change <- log2_fold_changes(compared$counts)
  }
  targets <- compared$is_target
  named <- lapply(matrices, function(values) {
    values <- values[, targets, drop = FALSE]
    dimnames(values) <- list(screen$genes, colnames(compared$guides)[targets])
    values
  })
  c(named, list(constant = compared$constant, too_few = too_few[targets]))
}

# Each gives two-sided p-values from compare_guides().
gene_tests <- list(
  permutation = function(compared, screen, job) {
    effect <- compared$effect
    beyond <- effect - pmin(pmax(effect, pmin(compared$shift, 0)), pmax(compared$shift, 0))
    beyond[, !compared$is_target] <- 0
    p_value <- cpp_permutation_p_values(
      screen$expression,
      compared$guides,
      compared$reference,
      beyond,
      added_variances(compared),
      job
    )
    # Zeros' residuals differ by depth and by batch, which a permutation takes for evidence.
    if (is.null(compared$counts)) p_value else pmax(p_value, poisson_p_values(compared$counts))
  },
  welch = function(compared, screen, job) {
    first <- mean_variance(compared$own)
    second <- mean_variance(compared$other)
    error <- first + second
    part <- function(own, side) by_column((own / error)^2, 1 / pmax(side$count - 1, 1))
    freedom <- 1 / (part(first, compared$own) + part(second, compared$other))
    t <- abs(compared$effect) / sqrt(error)
    ifelse(error > 0, 2 * stats::pt(-t, freedom), compared$effect == 0) * 1
  }
)
