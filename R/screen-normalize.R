#' Turn counts into residuals
#'
#' Normalises the counts of a single-cell screen. Each count is compared with the count that would
#' be expected from its cell's library size and its gene's share of all counts (Townes et al. 2019).
#' The scaled difference is called a *residual*. The function can also select genes, and regress out
#' covariates such as batch.
#'
#' Library sizes are computed from all the genes, including any that are not kept. Cells with no
#' counts are left out, with a message.
#'
#' Covariates are removed here without regard to the guides. [fit_gsfa()] and [test_genes()] then
#' fit them again together with the guides, so a guide that is unevenly spread over batches keeps
#' its effect.
#'
#' To save memory, the residuals are not stored. The result refers to the sparse counts, and
#' [fit_gsfa()] and [test_genes()] compute what they need for one block of cells at a time.
#'
#' @param counts The counts, with cells in rows and genes in columns, or in any other form in
#'   [omicsplan_inputs]. Counts that have been corrected, such as for ambient RNA, may have
#'   decimals.
#' @param covariates Variables to adjust for, such as batch. Give a vector, a table with a row for
#'   each cell, or the names of columns of `counts`. Text, factors, and whole numbers with few
#'   distinct values are treated as categories.
#' @param genes Which genes to keep. Give their names, a logical vector, or a number to keep that
#'   many of the most variable genes (those with the highest deviance). By default all are kept.
#' @param type `"pearson"` or `"deviance"` residuals, both from a binomial model. The mean of a
#'   deviance residual depends on the cell's sequencing depth, so with those, a guide can seem to
#'   have an effect only because its cells have fewer reads.
#' @param x The result of `normalize_counts()`.
#' @param ... Not used.
#' @inheritParams fit_penalized
#' @return An object that stands for the residuals. `as.matrix()`, `dim()` and `dimnames()` work on
#'   it.
#' @references Townes, Hicks, Aryee and Irizarry (2019). Feature selection and dimension reduction
#'   for single-cell RNA-Seq based on a multinomial model. *Genome Biology*.
#' @examples
#' screen <- simulate_data(screen_model(genes = 200, counts = TRUE), 500, seed = 1)
#' batch <- rep(c("a", "b"), 250)
#' residuals <- normalize_counts(screen$y, covariates = batch, genes = 100)
#' residuals
#' as.matrix(residuals)[1:3, 1:4]
#' @export
normalize_counts <- function(
  counts,
  covariates = NULL,
  genes = NULL,
  type = "pearson",
  assay = NULL,
  threads = NULL
) {
  type <- check_choice(type, c("deviance", "pearson"))
  table <- read_table(counts, "counts", assay, list(covariates))
  covariates <- read_sheet(covariates, table, "covariates")
  table <- orient(table, "counts", covariates)
  check_finite(table, "counts")
  is_whole <- cpp_first_non_count(stored_numbers(table$values)) == 0
  if (!is_whole && (min(stored_numbers(table$values)) < 0 || table_kind(table, TRUE) != "counts")) {
    refuse(c(
      "{.arg counts} has {locate(table, cpp_first_non_count(stored_numbers(table$values)))}, which
       is not a count.",
      i = "Give raw counts. Expression that is already normalised can go to {.fn fit_gsfa} as it
       is."
    ))
  }
  if (gene_count(table) < 2) {
    refuse("Library sizes need at least two genes.")
  }
  new_residuals(table, align(covariates, table, "covariates"), genes, type, threads)
}

# What the core reads in place of a dense matrix; see core/gsfa/expression.h.
sparse_source <- function(matrix, genes_in_rows) {
  size <- if (genes_in_rows) rev(dim(matrix)) else dim(matrix)
  list(
    matrix = matrix,
    genes_in_rows = genes_in_rows,
    cells = seq_len(size[1]),
    genes = seq_len(size[2]),
    type = "none",
    sizes = double(),
    shares = double(),
    basis = matrix(0, size[1], 0),
    coefficients = matrix(0, 0, size[2])
  )
}

keep_cells <- function(source, kept) {
  source$cells <- source$cells[kept]
  source$basis <- source$basis[kept, , drop = FALSE]
  if (source$type != "none") {
    source$sizes <- source$sizes[kept]
  }
  source
}

keep_genes <- function(source, kept) {
  source$genes <- source$genes[kept]
  source$shares <- source$shares[kept]
  source$coefficients <- source$coefficients[, kept, drop = FALSE]
  source
}

new_residuals <- function(table, covariates, genes, type, threads) {
  counts <- as_sparse(table$values)
  totals <- list(Matrix::rowSums(counts), Matrix::colSums(counts))
  source <- sparse_source(counts, table$flipped)
  source$type <- "deviance"
  source$sizes <- unname(totals[[sample_side(table)]])
  source$shares <- unname(totals[[gene_side(table)]] / sum(source$sizes))
  counted <- source$sizes > 0
  if (!any(counted)) {
    refuse("Every count is zero.")
  }
  if (!all(counted)) {
    inform("Left out {sum(!counted)} cell{?s} with no counts.")
  }
  source <- keep_cells(source, counted)

  job <- new_job(threads, "Normalising")
  names <- gene_names(table)
  source <- keep_genes(source, choose_genes(genes, names, source, job))
  source$type <- type
  if (!is.null(covariates)) {
    fitted <- covariate_basis(take_rows(covariates, counted), source$sizes)
    source$coefficients <- utils::head(cpp_basis_products(source, fitted$basis, job), -1)
    source[names(fitted)] <- fitted
  }
  kept <- table$kept[[sample_side(table)]] %||% rep(TRUE, length(counted))
  # The result is a table as read_table() gives, whose `values` have only a shape and names.
  shape <- Matrix::sparseMatrix(
    integer(),
    integer(),
    x = double(),
    dims = c(sum(counted), length(source$genes)),
    dimnames = list(sample_names(table)[counted], names[source$genes])
  )
  structure(
    list(
      source = source,
      values = shape,
      flipped = FALSE,
      settled = TRUE,
      loose = if (table$flipped) is_numbering(sample_names(table)) else table$loose,
      kept = list(replace(kept, kept, counted)),
      metadata = if (!is.null(table$metadata)) table$metadata[counted, , drop = FALSE]
    ),
    class = "omicsplan_residuals"
  )
}

choose_genes <- function(genes, names, source, job) {
  if (is.null(genes)) {
    return(seq_along(names))
  }
  if (rlang::is_logical(genes, length(names)) && isTRUE(any(genes)) && !anyNA(genes)) {
    return(which(genes))
  }
  if (is_text(genes) && length(genes) > 0) {
    missing <- setdiff(as.character(genes), names)
    if (length(missing) > 0) {
      refuse("{.arg counts} lacks {length(missing)} of {.arg genes}: {some(missing)}.")
    }
    return(which(names %in% genes))
  }
  if (!is.numeric(genes) || length(genes) != 1) {
    refuse(
      "{.arg genes} must be how many to keep, their names, or TRUE or FALSE for each of the
       {length(names)} genes."
    )
  }
  if (check_count(genes) >= length(names)) {
    return(seq_along(names))
  }
  deviance <- cpp_basis_products(source, source$basis, job)
  sort(order(-deviance)[seq_len(genes)])
}

# An orthonormal basis for a constant and the covariates. Those that measure depth come last, so
# that their `depth_terms` hold what the others leave of them.
covariate_basis <- function(covariates, sizes) {
  columns <- encode_covariates(covariates, describe_covariates(covariates))
  if (anyNA(columns)) {
    cell <- which(!stats::complete.cases(columns))[1]
    columns <- colnames(columns)[is.na(columns[cell, ])]
    refuse("Covariate {.val {columns[1]}} is missing or infinite in cell {cell}.")
  }
  is_indicator <- colSums(columns != 0 & columns != 1) == 0
  columns <- scale(columns, scale = FALSE)
  follows <- function(depth) {
    crossprod(columns, depth - mean(depth))^2 >
      0.5 * colSums(columns^2) * sum((depth - mean(depth))^2)
  }
  is_depth <- c(follows(sizes) | follows(log(sizes))) & !is_indicator
  decomposition <- qr(cbind(1, columns[, order(is_depth), drop = FALSE]))
  if (decomposition$rank >= length(sizes)) {
    refuse("The covariates explain every cell exactly, so nothing would be left.")
  }
  terms <- seq_len(decomposition$rank)
  list(
    basis = qr.Q(decomposition)[, terms, drop = FALSE],
    depth_terms = which(decomposition$pivot[terms] > 1 + sum(!is_depth))
  )
}

#' @rdname normalize_counts
#' @export
as.matrix.omicsplan_residuals <- function(x, ...) {
  check_memory(
    8 * prod(dim(x)),
    "A dense matrix of the residuals",
    "fit_gsfa() and test_genes() take the residuals as they are."
  )
  dense <- cpp_dense_expression(x$source, new_job())
  dimnames(dense) <- dimnames(x)
  dense
}

#' @export
dim.omicsplan_residuals <- function(x) dim(x$values)

#' @export
dimnames.omicsplan_residuals <- function(x) dimnames(x$values)

#' @export
print.omicsplan_residuals <- function(x, ...) {
  terms <- ncol(x$source$basis)
  say(
    if (x$source$type == "deviance") "Deviance" else "Pearson",
    " residuals of ",
    commas(nrow(x)),
    " cells and ",
    commas(ncol(x)),
    " genes",
    if (terms > 0) paste0(", with ", terms - 1, " covariate term(s) removed")
  )
  invisible(x)
}
