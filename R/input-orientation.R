# Which way round a table is. The evidence is, in order: the ids of a sheet, its length, and the
# table's own names. Which side is longer is never evidence.

orient <- function(table, arg, sheet = NULL, transform = "none") {
  if (inherits(table, "omicsplan_residuals")) {
    return(table)
  }
  if (!table$settled) {
    flipped <- if (!is.null(sheet)) side_of_sheet(table, sheet)
    table$guessed <- is.null(flipped)
    # A sheet that fits neither side is refused when it is aligned, which says more.
    table <- settle(table, arg, flipped %||% side_of_names(table, arg, ask = is.null(sheet)))
  }
  table$auto <- transform == "auto"
  run_checks("table", table)
  report_repeats(table)
  table
}

settle <- function(table, arg, flipped) {
  if (flipped) {
    loci <- locus_columns(table)
    inform(c(
      "{.arg {arg}} has genes in rows, so it was transposed.",
      i = if (length(loci) > 0) "Left out its annotation: {some(colnames(table$values)[loci], 6)}."
    ))
    table <- drop_lines(table, 2, loci)
  }
  table[c("flipped", "settled")] <- list(flipped, TRUE)
  table
}

# Each of these is TRUE for samples in columns, FALSE for rows, and NULL when it cannot tell.
larger_side <- function(evidence) if (evidence[1] != evidence[2]) evidence[2] > evidence[1]

side_of_sheet <- function(table, sheet) {
  count <- NROW(sheet$values)
  by_length <- function() {
    spare <- c(0, if (nrow(table$values) != count) length(locus_columns(table)) else 0)
    larger_side(dim(table$values) - spare == count | lengths(table$kept %||% 0) - spare == count)
  }
  by_ids <- function() {
    ids <- clean_text(utils::head(sheet$ids, 200))
    ids <- c(ids, make.names(ids))
    larger_side(vapply(1:2, function(side) sum(ids %in% dimnames(table$values)[[side]]), 0))
  }
  if (sheet$loose) by_length() %||% by_ids() else by_ids() %||% by_length()
}

name_stems <- function(names) gsub("[0-9]+", "0", names, useBytes = TRUE)

gene_identifiers <- paste0(
  "^(ENS[A-Z]*[GTP][0-9]{6}|ILMN_|cg[0-9]{8}|rs[0-9]{3}|[NX][MRP]_[0-9]|FBgn|WBGene|",
  "[a-z]{3}.(mir|let)|(gene|probe|protein|snp|otu|asv)[_ .]?[0-9]+$)|[0-9]G[0-9]{5}|_at$"
)
gene_families <- "^(ZNF|SLC|TMEM|RP[LS]|FAM|CCDC|COL|KRT|CYP|NDUF[ABS])[0-9].*"
# A bare sequence of about 20 bases is a guide's.
cell_barcodes <- "^(?![ACGT]{19,23}$).*[ACGT]{12}"
sample_identifiers <- paste0(
  "^(GSM[0-9]|[DES]R[RSX][0-9]{5}|SAM[NED]|TCGA.|GTEX.|",
  "(sample|subject|patient|donor|cell)[_ .]?[0-9]+$)|\\.(cel|bam|sam|fastq|raw)(\\.gz)?$"
)

usual_samples <- "^(s|rep|ctrl|control|case|treated|wt|ko)[_ .]?[0-9]{1,3}$"

most_match <- function(names, pattern, ignore_case = TRUE) {
  names <- names[spread_over(length(names), 40)[length(names) > 0]]
  isTRUE(mean(grepl(pattern, names, ignore_case, perl = TRUE, useBytes = TRUE)) > 0.7)
}

# 1 for the names of genes, -1 for those of samples, and 0 for any others.
kind_of_names <- function(names, header) {
  called <- function(words) has_words(header, paste0("(^|_)(", words, ")(s|id|name)?(_|$)"))
  symbols <- grep(gene_families, names, ignore.case = TRUE, perl = TRUE, useBytes = TRUE)
  families <- unique(toupper(substr(names[symbols], 1, 3)))
  genes <- called(gene_words) || most_match(names, gene_identifiers) || length(families) >= 3
  samples <- called(sample_words) ||
    most_match(names, sample_identifiers) ||
    most_match(names, cell_barcodes, ignore_case = FALSE)
  genes - samples
}

side_of_names <- function(table, arg, ask) {
  values <- table$values
  if (isTRUE(table$vouched)) {
    return(FALSE)
  }
  if (ask && is_symmetric(values)) {
    refuse(c(
      "{.arg {arg}} is symmetric, like a matrix of correlations or distances.",
      i = "Give the expression itself, with samples in rows. {.fn cov_matrix} takes a covariance."
    ))
  }
  headers <- c(names(dimnames(values)), "", "")
  kinds <- vapply(1:2, function(side) kind_of_names(dimnames(values)[[side]], headers[side]), 0)
  flipped <- larger_side(-kinds)
  doubt <- if (ask && is.null(flipped)) sign_of_genes_in_rows(table)
  if (!is.null(doubt)) {
    refuse(c(
      "{.arg {arg}} may have genes in rows: {doubt}.",
      i = "If it has, give {.code I(t({arg}))}, without any annotation. If its rows are samples,
           give {.code I({arg})}."
    ))
  }
  rows <- if (!table$loose) rownames(values)
  if (ask && is.null(flipped) && !is.null(rows) && !most_match(rows, usual_samples)) {
    inform(
      "Took the rows of {.arg {arg}} as samples: {some(rows)}. If they are genes, transpose it."
    )
  }
  flipped %||% FALSE
}

is_symmetric <- function(values) {
  if (nrow(values) != ncol(values) || nrow(values) < 3) {
    return(FALSE)
  }
  part <- unname(glimpse(values, 50, 50))
  isTRUE(any(part[upper.tri(part)] != 0) && max(abs(part - t(part))) <= 1e-6 * max(abs(part)))
}

# Signs too weak to act on, in words.
sign_of_genes_in_rows <- function(table) {
  rows <- if (!table$loose) rownames(table$values)
  columns <- colnames(table$values)
  loci <- locus_columns(table)
  variety <- function(names) length(unique(name_stems(names))) / length(names)
  if (length(loci) > 0) {
    paste("it has the column", some(columns[loci[1]]))
  } else if (most_match(columns, usual_samples)) {
    paste("its columns are", some(columns))
  } else if (length(rows) < 5 || most_match(rows, usual_samples)) {
    NULL
  } else if (is.null(columns)) {
    paste0("its rows have names (", some(rows), "), and its columns have none")
  } else if (
    most_match(rows, "^[A-Z][A-Za-z0-9-]{1,9}$", ignore_case = FALSE) &&
      variety(rows) > 0.5 &&
      !isTRUE(variety(columns) > 0.5)
  ) {
    paste("its rows are", some(rows))
  } else if (rows_differ_in_level(glimpse(table$values))) {
    "its rows differ in level, as genes do, and its columns hardly do"
  }
}

# Spectra's baselines make samples differ too, but by a few percent.
rows_differ_in_level <- function(part) {
  if (ncol(part) < 3 || !isTRUE(all(part >= 0))) {
    return(FALSE)
  }
  part <- log1p(part)
  between_rows <- stats::var(rowMeans(part))
  isTRUE(between_rows > max(0.01, stats::var(c(part)) / 4, 10 * stats::var(colMeans(part))))
}
