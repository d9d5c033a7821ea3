# The user's gene sets, and their enrichment in programmes.

# Each set that can be tested, as positions among the `measured` genes.
read_gene_sets <- function(gene_sets, measured) {
  if (is.data.frame(gene_sets) || is.matrix(gene_sets)) {
    gene_sets <- split_gene_table(as.data.frame(gene_sets), measured)
  }
  named <- is.list(gene_sets) && length(gene_sets) > 0 && !any(is_blank(rlang::names2(gene_sets)))
  if (!named || !all(vapply(gene_sets, function(set) is.null(set) || is.atomic(set), NA))) {
    refuse(
      "{.arg gene_sets} must be a list of vectors of genes with a name for each, or a table of sets
       and genes."
    )
  }
  repeated <- unique(names(gene_sets)[duplicated(names(gene_sets))])
  if (length(repeated) > 0) {
    refuse("{.arg gene_sets} has more than one set named {some(repeated)}.")
  }
  gene_sets <- lapply(gene_sets, function(set) {
    unlist(strsplit(clean_text(as_ids(set)), "\\s*[,;]\\s*"))
  })
  genes <- unlist(gene_sets, use.names = FALSE)
  places <- gene_places(genes, measured)
  if (all(is.na(places))) {
    refuse_unmeasured(genes, measured)
  }
  sets <- split(places, factor(rep(names(gene_sets), lengths(gene_sets)), names(gene_sets)))
  sets <- lapply(sets, function(set) unique(set[!is.na(set)]))
  usable <- lengths(sets) >= 3 & lengths(sets) < length(measured)
  if (!all(usable)) {
    inform(
      "Left out {sum(!usable)} gene set{?s} that cannot be tested, since a set needs at least 3
       measured genes and must not hold them all:
       {some(names(sets)[!usable])}."
    )
  }
  sets[usable]
}

# Symbols are typed in any case, so one that has no exact match is matched without it.
gene_places <- function(genes, measured) {
  measured <- clean_text(measured)
  places <- match(genes, measured)
  ifelse(is.na(places), match(toupper(genes), toupper(measured)), places)
}

refuse_unmeasured <- function(genes, measured) {
  refuse(c(
    "No gene in {.arg gene_sets} was measured, so the two may name genes differently.",
    i = "The sets have {some(unique(genes))}, and the fit has {some(measured)}."
  ))
}

# A table has a set and its genes in each row, or else a set in each column.
split_gene_table <- function(table, measured) {
  is_genes <- has_words(names(table), "^(genes?|symbols?|targets?)$|^gene_(symbol|name|id)$")
  columns <- lapply(table, function(column) clean_text(as_ids(unlist(column))))
  found <- vapply(columns, function(column) sum(!is.na(unique(gene_places(column, measured)))), 0)
  if (all(found == 0)) {
    refuse_unmeasured(unlist(columns), measured)
  }
  is_unique <- vapply(columns, function(column) anyDuplicated(column[!is_blank(column)]) == 0, NA)
  if (!any(is_genes) && all(is_unique & found > 0)) {
    return(columns)
  }
  if (ncol(table) != 2) {
    refuse(c(
      "{.arg gene_sets} must have two columns, the set and the gene, and it has {ncol(table)}.",
      i = "Its columns are {some(names(table), 10)}."
    ))
  }
  # Sets may be named after genes too, such as their regulators.
  if (sum(is_genes) != 1) {
    is_genes <- found > 0
  }
  if (sum(is_genes) != 1) {
    refuse("Either column of {.arg gene_sets} could hold the genes. Name that one {.val gene}.")
  }
  sets <- rep(columns[[which(!is_genes)]], lengths(table[[which(is_genes)]]))
  split(columns[[which(is_genes)]], factor(sets, unique(sets[!is_blank(sets)])))
}

# Wilcoxon's test by the normal approximation, with corrections for ties and continuity. The genes
# are ranked once for all sets.
test_gene_sets <- function(loadings, sets) {
  sizes <- unname(lengths(sets))
  genes <- as.double(nrow(loadings))
  programme <- rep(seq_len(ncol(loadings)), each = length(sets))
  set <- rep(seq_along(sets), ncol(loadings))
  ranks <- apply(loadings, 2, rank, simplify = FALSE)
  excess <- vapply(
    seq_along(set),
    function(row) sum(ranks[[programme[row]]][sets[[set[row]]]]),
    0
  ) -
    sizes[set] * (genes + 1) / 2
  variance <- (sizes * (genes - sizes) / genes)[set] * vapply(ranks, stats::var, 0)[programme]
  p_value <- 2 * stats::pnorm(-pmax(abs(excess) - 0.5, 0) / sqrt(pmax(variance, 1e-300)))
  leading <- function(row) {
    own <- loadings[sets[[set[row]]], programme[row]]
    toString(utils::head(names(own)[order(if (excess[row] < 0) own else -own)], 3))
  }
  table <- new_table(
    programme = as.character(colnames(loadings))[programme],
    set = names(sets)[set],
    genes = sizes[set],
    direction = c("positive", "negative")[1 + (excess < 0)],
    p_value = p_value,
    fdr = stats::p.adjust(p_value, "BH"),
    leading = vapply(seq_along(set), leading, "")
  )
  table[order(programme, p_value), ]
}
