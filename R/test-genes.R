#' Test each gene against each guide
#'
#' Welch's t-test of the cells that have a guide against the control cells, or without `control`
#' against all other cells. The false discovery rate is Benjamini and Hochberg's, over the genes of
#' each guide.
#'
#' @inheritParams fit_gsfa
#' @return A tibble with `guide`, `gene`, `effect` (the difference of means), `p_value` and `fdr`.
#'   A constant gene, or a guide with fewer than two cells on either side, has a p-value of 1.
#' @examples
#' screen <- simulate_data(screen_model(effect = 1), 400, seed = 1)
#' tests <- test_genes(screen$y, screen$guides)
#' tests[order(tests$p_value), ]
#' @export
test_genes <- function(y, guides, control = NULL, assay = NULL, threads = NULL) {
  if (is.null(guides)) {
    refuse("A test needs {.arg guides}.")
  }
  screen <- read_screen(y, guides, control, assay = assay, threads = threads)
  job <- new_job(threads, "Testing")
  check_memory(
    welch_bytes(screen$count, length(screen$genes), ncol(screen$guides), job$threads),
    "Testing every gene against every guide",
    "Test fewer guides at a time."
  )
  tests <- welch_tests(screen, job)
  report_constant(screen$genes, tests$constant)
  if (any(tests$too_few)) {
    inform(
      "Too few cells to test {sum(tests$too_few)} guide{?s}:
       {some(colnames(tests$effect)[tests$too_few])}."
    )
  }
  long_table(tests[c("effect", "p_value", "fdr")], "gene", "guide")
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

# Matrices of genes by guides. A control cell that also has another guide counts for that guide
# only.
welch_tests <- function(screen, job) {
  guides <- screen$guides
  baseline <- screen$baseline
  if (!is.null(screen$control)) {
    baseline <- which(guides[, screen$control] == 1 & Matrix::rowSums(guides) == 1)
    guides <- guides[, -screen$control, drop = FALSE]
  }
  groups <- if (is.null(baseline)) {
    guides
  } else {
    cbind(guides, indicator_matrix(baseline, rep(1, length(baseline)), nrow(guides), ""))
  }
  core <- cpp_group_sums(screen$expression, groups, job)
  genes <- length(screen$genes)
  core$count <- matrix(c(diff(groups@p), nrow(groups)), genes, ncol(groups) + 1, byrow = TRUE)
  part <- function(columns) {
    lapply(core[c("count", "sums", "squares")], function(values) values[, columns, drop = FALSE])
  }
  own <- part(seq_len(ncol(guides)))
  other <- part(rep(ncol(guides) + 1, ncol(guides)))
  if (is.null(baseline)) {
    other <- Map(`-`, other, own)
  }

  moments <- function(side) {
    mean <- side$sums / pmax(side$count, 1)
    list(
      mean = mean,
      error = pmax(side$squares - side$sums * mean, 0) / (side$count * (side$count - 1))
    )
  }
  first <- moments(own)
  second <- moments(other)
  effect <- (first$mean - second$mean) * (other$count > 0)
  error <- first$error + second$error
  freedom <- 1 /
    ((first$error / error)^2 / (own$count - 1) + (second$error / error)^2 / (other$count - 1))
  constant <- sqrt(core$squares[, ncol(groups) + 1] / nrow(groups)) <= 1e-12 * abs(core$origin)
  too_few <- pmin(own$count[1, ], other$count[1, ]) < 2
  p_value <- ifelse(error > 0, 2 * stats::pt(-abs(effect) / sqrt(error), freedom), effect == 0) * 1
  p_value[constant, ] <- p_value[, too_few] <- 1
  effect[constant, ] <- 0
  fdr <- p_value
  fdr[!constant, ] <- apply(p_value[!constant, , drop = FALSE], 2, stats::p.adjust, "BH")
  named <- lapply(
    list(effect = effect, p_value = p_value, fdr = fdr),
    `dimnames<-`,
    list(screen$genes, colnames(guides))
  )
  c(named, list(constant = constant, too_few = too_few))
}
