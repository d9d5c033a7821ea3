# New samples for a fit.

# Returns `x`, the columns that the fit had, in its order and treated as they were, and the `table`
# that they came from. `others` are further arguments that describe the samples.
read_newdata <- function(newdata, fit, assay = NULL, covariates = NULL, others = list()) {
  if (inherits(fit, "omicsplan_engine")) {
    return(list(x = design_matrix(newdata)))
  }
  genes <- fit_genes(fit)
  if (is.numeric(newdata) && is.null(dim(newdata)) && length(genes) > 1) {
    newdata <- t(newdata)
  }
  if (is.null(fit$covariates) && !is.null(covariates)) {
    refuse("The fit has no covariates.")
  }
  wanted <- names(fit$covariates)
  companions <- if (is.null(covariates)) as.list(wanted) else list(covariates)
  table <- read_table(
    newdata,
    "newdata",
    assay,
    c(companions, unname(others)),
    if (fit$named) genes
  )
  table <- orient_by_genes(table, genes, fit$named)
  table$not_ids <- wanted
  run_checks("table", table, checks = c("totals", "genotype_code"))
  given <- new_genes(table, fit)
  x <- on_fit_scale(given, measurement_of(fit))
  if (!isTRUE(table$vouched)) {
    refuse_other_scale(given, x, fit)
    # Fits of the first two releases predict as they always did.
    if (!is.null(fit[["measurement"]])) x <- within_reach(x, fit)
  }
  if (is.null(wanted)) {
    return(list(x = x, table = table))
  }
  if (is.null(covariates) && !all(wanted %in% names(table$metadata))) {
    refuse("The fit needs the new samples' {.arg covariates}: {some(wanted, 6)}.")
  }
  values <- align(read_sheet(covariates %||% wanted, table, "covariates"), table, "covariates")
  encoded <- encode_covariates(
    if (is.null(fit[["measurement"]])) values else typed_covariates(values),
    fit$covariates
  )
  list(x = cbind(x, encoded), table = table)
}

new_genes <- function(table, fit) {
  genes <- fit_genes(fit)
  if (!fit$named || is.null(given_gene_names(table))) {
    if (gene_count(table) != length(genes)) {
      refuse("{.arg newdata} has {gene_count(table)} genes, but the fit has {length(genes)}.")
    }
  } else {
    columns <- match_genes(genes, table)
    if (!identical(columns, seq_len(gene_count(table)))) {
      table$values <- take_lines(table$values, gene_side(table), columns)
    }
  }
  x <- sample_matrix(table, "newdata", missing = !is.null(fit$means))
  report_missing(x)
  x
}

match_genes <- function(genes, table) {
  columns <- match(genes, gene_names(table))
  if (anyNA(columns)) {
    missing <- genes[is.na(columns)]
    rewritten <- any(header_words(missing) %in% header_words(gene_names(table)))
    refuse(c(
      "{.arg newdata} lacks {length(missing)} gene{?s} of the fit: {some(missing)}.",
      i = if (rewritten) {
        "Their names were rewritten. Read both files with {.code check.names = FALSE}."
      }
    ))
  }
  # A suffix follows from a gene's position, so it says nothing once the order has changed.
  given <- given_gene_names(table)
  repeats <- if (anyDuplicated(given) > 0) {
    which(given %in% intersect(given[duplicated(given)], given[columns]))
  }
  if (length(repeats) > 0 && (is.unsorted(columns) || !all(repeats %in% columns))) {
    refuse(c(
      "{.arg newdata} cannot be matched by name, as some repeat: {some(unique(given[repeats]))}.",
      i = "Give it the fit's genes in the fit's order, or give each gene a name of its own."
    ))
  }
  columns
}

# For new data it is the genes, not the samples, that show which way round the table is.
orient_by_genes <- function(table, genes, named) {
  if (table$settled) {
    return(table)
  }
  found <- vapply(2:1, function(side) named * sum(genes %in% dimnames(table$values)[[side]]), 0)
  fits <- rev(dim(table$values)) == length(genes)
  settle(table, "newdata", larger_side(found) %||% larger_side(fits) %||% FALSE)
}
