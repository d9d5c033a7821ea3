# What the user should know about genes that a fit cannot tell apart, or cannot use.

report_constant <- function(genes, constant) {
  if (all(constant)) {
    refuse("Every gene is constant, so there is nothing to fit.")
  }
  if (any(constant)) {
    inform(
      "{sum(constant)} constant gene{?s} take{?s/} no part in the fit: {some(genes[constant])}."
    )
  }
}

report_repeats <- function(table) {
  given <- given_gene_names(table)
  repeated <- if (anyDuplicated(given) > 0) unique(given[duplicated(given) & !is_blank(given)])
  twins <- identical_genes(table)
  if (length(repeated) + nrow(twins) == 0) {
    return(invisible())
  }
  inform(c(
    if (length(repeated) > 0) {
      "{length(repeated)} gene name{?s} repeat{?s/}, so later uses get a suffix: {some(repeated)}."
    },
    if (nrow(twins) > 0) {
      "{nrow(twins)} gene{?s} {?is/are} identical to an earlier one, as
       {some(gene_names(table)[twins[1, 2]])} is to {some(gene_names(table)[twins[1, 1]])}. A fit
       cannot tell such genes apart."
    }
  ))
}

# Pairs of an earlier gene and its copy. Weighted sums over ever more samples rule out nearly all
# genes after the first few.
identical_genes <- function(table) {
  samples <- sample_count(table)
  genes <- seq_len(gene_count(table))
  for (count in if (is.matrix(table$values)) unique(pmin(c(3, 100, Inf), samples)) else samples) {
    sums <- weighted_sums(table, spread_over(samples, count), genes)
    shared <- if (anyDuplicated(sums) > 0) sums %in% sums[duplicated(sums)] & is.finite(sums)
    genes <- genes[shared & (count < samples | sums != 0)]
    sums <- sums[shared & (count < samples | sums != 0)]
    if (length(genes) == 0) break
  }
  cbind(genes[match(sums, sums)], genes)[duplicated(sums), , drop = FALSE]
}

# Constant genes, which have their own message, get sums of zero.
weighted_sums <- function(table, samples, genes) {
  weights <- 2 + sin(samples)
  values <- table$values
  if (!is.matrix(values)) {
    return(as.vector(if (table$flipped) values %*% weights else weights %*% values))
  }
  part <- if (table$flipped) {
    t(values[genes, samples, drop = FALSE])
  } else {
    values[samples, genes, drop = FALSE]
  }
  dimnames(part) <- NULL
  varies <- colSums(part != rep(part[1, ], each = nrow(part))) > 0
  colSums(part * weights) * varies
}
