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

is_rising <- function(column) {
  length(column) > 2 && is_whole(column) && isFALSE(is.unsorted(column, strictly = TRUE))
}

# Whole numbers that no measurement would give: consecutive in some order, or always rising.
is_serial <- function(column) {
  length(column) >= 10 &&
    !anyNA(column) &&
    is_distinct_whole(column) &&
    (diff(range(column)) == length(column) - 1 || is_rising(column))
}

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
    check_totals(table, side, arg)
  }
  table
}

check_totals <- function(table, side, arg) {
  names <- dimnames(table$values)[[side]]
  if (length(names) < 2) {
    return(invisible())
  }
  ends <- names[ends_of(length(names), 5)]
  called <- grepl(
    "^((grand.)?totals?|sum|mean|average)$",
    ends,
    ignore.case = TRUE,
    useBytes = TRUE
  )
  found <- setdiff(c(ends[called], names[sum_of_others(table$values, side)]), table$vouched)
  if (length(found) > 0) {
    refuse(c(
      "{c('Row', 'Column')[side]} {some(found[1])} of {.arg {arg}} looks like a summary, not data.",
      i = "Remove it, or if it is data, give {.code I({arg})}."
    ))
  }
}

# The first or last line, if the others add up to it.
sum_of_others <- function(values, side) {
  count <- dim(values)[side]
  if (!is.matrix(values) || min(dim(values)) < 4) {
    return(integer())
  }
  part <- take_lines(values, 3 - side, spread_over(dim(values)[3 - side], 6))
  half <- (if (side == 1) colSums(part) else rowSums(part)) / 2
  Filter(
    function(line) {
      own <- take_lines(part, side, line)
      isTRUE(all(own != 0 & abs(own - half) <= 1e-4 * abs(half)) && length(unique(half)) > 3)
    },
    c(1, count)
  )
}

check_categories <- function(table, arg) {
  found <- setdiff(intersect(table$categories, colnames(table$values)), table$vouched)
  if (length(found) > 0 && !isTRUE(table$vouched)) {
    refuse(c(
      "Column {some(found[1])} of {.arg {arg}} is a factor or text, so its numbers may be labels.",
      i = "If they are, remove it or name it in {.arg covariates}. If it is a gene, give
           {.code I({arg})}."
    ))
  }
}

# With samples in rows, genes may differ as they like. Only a column that counts them is in doubt.
check_gene_columns <- function(table, arg) {
  open <- open_columns(table, 4)
  distinct <- Filter(function(j) is_distinct_whole(column_of(table$values, j)), open)
  if (length(distinct) == 0 || length(distinct) > length(open) / 2 || nrow(table$values) < 10) {
    return(invisible())
  }
  serial <- Filter(function(j) is_serial(column_of(table$values, j)), distinct)
  if (length(serial) > 0) {
    refuse(c(
      "Column {some(colnames(table$values)[serial[1]])} of {.arg {arg}} numbers the rows.",
      i = "If it holds ids, rename it {.val id}. If it is a predictor, give {.code I({arg})}."
    ))
  }
  if (!any(vapply(setdiff(open, distinct), function(j) is_whole(column_of(table$values, j)), NA))) {
    inform(
      "Column {some(colnames(table$values)[distinct[1]])} holds distinct whole numbers, unlike
       the others, and was kept as a gene. If it holds ids, rename it {.val id}."
    )
  }
}

# Samples resemble one another in name and in values, so a column that does neither is in doubt.
check_sample_columns <- function(table, arg) {
  open <- open_columns(table, 10)
  if (length(open) < 3 || !is.matrix(table$values)) {
    return(invisible())
  }
  stems <- name_stems(colnames(table$values)[open])
  part <- asinh(glimpse(take_lines(table$values, 2, open)))
  distance <- colMeans(abs(part - apply(part, 1, stats::median)))
  apart <- vapply(seq_along(open), function(k) distance[k] / stats::median(distance[-k]), 0)
  odd <- open[which(apart > 4 & !vctrs::vec_duplicate_detect(stems))]
  if (length(odd) > 0) {
    refuse(c(
      "Column {some(colnames(table$values)[odd[1]])} of {.arg {arg}} is unlike the samples, in its
       name and in its values.",
      i = "If it is annotation, remove it. If it is a sample, give {.code I(t({arg}))}."
    ))
  }
}

name_stems <- function(names) gsub("[0-9]+", "0", names, useBytes = TRUE)
