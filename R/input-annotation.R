# Numbers beside the data that are not data. A line is left out only when its name and its values
# both say so. When just one of them does, the user is asked.

# "Entrez_Gene_Id", "sampleID" and "Sample ID" as lower-case words joined by "_".
header_words <- function(headers) {
  words <- gsub("([a-z])([A-Z])", "\\1_\\2", headers, perl = TRUE, useBytes = TRUE)
  tolower(gsub("^_|_$", "", gsub("[^A-Za-z0-9]+", "_", words, perl = TRUE, useBytes = TRUE)))
}

has_words <- function(headers, pattern) grepl(pattern, header_words(headers), perl = TRUE)

gene_words <- "gene|probe|probeset|symbol|feature|ensembl|entrez|transcript|protein|snp|marker|otu"
sample_words <- "sample|subject|patient|individual|donor|cell|barcode"
identifier_words <- paste0(
  "^(x_)?(([a-z_]+_)?ids?(_[a-z]+)?|[fi]id|entrez[a-z_]*|name|(family|batch|plate)(id)?|",
  "(gene|probe|sample|subject|patient|individual|donor|barcode)(id|_no|_number|_name)?|cell(id)?)$"
)
locus_words <- paste0(
  "^(x_)?((gene|transcript|tx|exon|effective|eff|seq|chrom)_?)?",
  "(length|width|start|end|stop|pos|position|chr|chrom|chromosome|strand|gc|bp|cm|m_?z|rt)",
  "(_(position|pos|bp|kb|content|name))?$"
)
# Seurat's and Scanpy's measures of a cell's quality.
quality_words <- "^(n_(count|feature)_|percent_(mt|mito|ribo)$|n_genes|total_counts|pct_counts_)"
plink_columns <- c("FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE")

# Whether the first column is the one that write.csv() leaves without a header, by what read.csv()
# and its relatives call it.
starts_with_row_names <- function(headers) {
  headers[1] %in% c("", "X", "...1", "V1", "X1") && !headers[2] %in% c("", "...2", "V2", "X2")
}

# Annotation stands beside the data, so only this many lines at each end are looked at.
ends_of <- function(count, reach) {
  if (count <= 2 * reach) seq_len(count) else c(seq_len(reach), count - reach + seq_len(reach))
}

open_columns <- function(table, reach) {
  headers <- colnames(table$values)
  if (isTRUE(table$vouched) || length(headers) < 2) {
    return(integer())
  }
  columns <- ends_of(length(headers), reach)
  columns[!headers[columns] %in% table$vouched]
}

# Matrix's own `[` passes over the whole of a sparse matrix.
column_of <- function(values, column) {
  if (is.matrix(values)) {
    return(unname(values[, column]))
  }
  entries <- values@p[column] + seq_len(values@p[column + 1] - values@p[column])
  replace(numeric(nrow(values)), values@i[entries] + 1, values@x[entries])
}

is_whole <- function(column) {
  is.numeric(column) && !is.matrix(column) && all(column == round(column), na.rm = TRUE)
}

is_distinct_whole <- function(column) is_whole(column) && anyDuplicated(column[!is.na(column)]) == 0

# The columns that label the rows. `keys` are the `ids` and `headers` that a sheet could join on.
find_identifiers <- function(table, keys) {
  open <- open_columns(table, 20)
  headers <- colnames(table$values)[open]
  where <- function(among, test) Filter(function(j) test(column_of(table$values, j)), open[among])
  is_key <- function(column) is_distinct_whole(column) && mean(as_ids(column) %in% keys$ids) > 0.5
  named <- has_words(headers, identifier_words)
  unheaded <- open == 1 & starts_with_row_names(colnames(table$values))
  joining <- c(
    where(length(keys$ids) > 0 & (named | open %in% ends_of(ncol(table$values), 2)), is_key),
    where(headers %in% keys$headers, is_distinct_whole)
  )
  plink <- any(c("FID", "IID") %in% c(headers, names(dimnames(table$values))))
  list(
    joining = joining,
    ids = c(joining, rev(where(named, is_whole)), where(unheaded, is_distinct_whole)),
    others = open[has_words(headers, quality_words) | (plink & headers %in% plink_columns)]
  )
}

drop_identifiers <- function(table, arg, keys) {
  found <- find_identifiers(table, keys)
  columns <- sort(unique(c(found$ids, found$others)))
  if (length(columns) %in% c(0, ncol(table$values))) {
    return(table)
  }
  names <- rownames(table$values)
  wants_names <- is.null(names) ||
    table$loose ||
    (length(found$joining) > 0 && !any(names %in% keys$ids))
  names_each <- function(j) {
    !anyNA(column_of(table$values, j)) && anyDuplicated(column_of(table$values, j)) == 0
  }
  id <- if (wants_names) Find(names_each, found$ids)
  headers <- colnames(table$values)
  inform(c(
    if (length(id) == 1) {
      "Column {some(headers[id])} of {.arg {arg}} holds ids, so it names the rows."
    },
    if (length(columns) > length(id)) {
      "Left out what only describes the rows of {.arg {arg}}:
       {some(headers[setdiff(columns, id)], 6)}."
    }
  ))
  if (length(id) == 1) {
    table$values <- name_rows(table$values, column_of(table$values, id), headers[id])
    table$loose <- id == 1 && starts_with_row_names(headers)
  }
  drop_lines(table, 2, columns)
}

name_rows <- function(values, ids, header) {
  dimnames(values) <- stats::setNames(list(as_ids(ids), colnames(values)), c(header, ""))
  values
}

# Columns that place or measure a gene. They are annotation only if genes are rows.
locus_columns <- function(table) {
  open <- open_columns(table, 20)
  open[has_words(colnames(table$values)[open], locus_words)]
}

# HTSeq's and STAR's counts of the reads that they gave to no gene.
unassigned_reads <- local({
  htseq <- c("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
  star <- c("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
  c(outer(c("", "__", "X__"), htseq, paste0), star)
})

drop_summaries <- function(table, arg) {
  if (isTRUE(table$vouched)) {
    return(table)
  }
  for (side in 1:2) {
    names <- dimnames(table$values)[[side]]
    found <- which(names %in% unassigned_reads)
    if (length(found) > 0) {
      inform("Left out the counting tool's summaries from {.arg {arg}}: {some(names[found], 5)}.")
      table <- drop_lines(table, side, found)
    }
  }
  table
}
