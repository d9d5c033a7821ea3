# Whether a table of finite values holds counts.

# Corrections for ambient RNA or for multimapping leave decimals. Such values are still counts if
# they have zeros, come in steps of about one read, and vary at least as much as Poisson counts do.
# Logarithms vary far less in their highest genes, and counts that were divided by depth have a
# step of their own in each cell.
holds_counts <- function(table) {
  numbers <- stored_numbers(table$values)
  if (cpp_first_non_count(numbers) == 0) {
    return(TRUE)
  }
  if (min(numbers) < 0) {
    return(FALSE)
  }
  part <- glimpse(table$values, 1000, 1000)
  if (table$flipped) {
    part <- t(part)
  }
  part <- part[rowSums(part) > 0, , drop = FALSE]
  if (nrow(part) < 3 || all(part > 0)) {
    return(FALSE)
  }
  smallest <- apply(replace(part, part == 0, Inf), 1, min)
  highest <- part[, utils::head(order(-colMeans(part)), ceiling(ncol(part) / 20)), drop = FALSE]
  dispersion <- stats::median(apply(highest, 2, stats::var) / colMeans(highest))
  scaled <- mean(duplicated(signif(part[part > 0], 6))) > 0.5 &&
    max(table(signif(smallest, 6))) < nrow(part) / 5
  min(smallest) <= 1 && isTRUE(dispersion > 0.7) && !scaled
}

are_counts <- function(numbers) {
  cpp_first_non_count(numbers) == 0 ||
    (anyNA(numbers) && cpp_first_non_count(numbers[!is.na(numbers)]) == 0)
}

# Genotypes and a few clinical scores are whole numbers too, but are not shares of a library.
holds_reads <- function(x) {
  numbers <- stored_numbers(x)
  ncol(x) >= 20 && are_counts(numbers) && max(numbers, 0, na.rm = TRUE) > 8
}

# One column of another kind, such as a body mass, would hide that the rest are counts.
refuse_near_counts <- function(x, genes) {
  part <- glimpse(x, 20, 200)
  part <- part[which(part != 0)]
  if (ncol(x) >= 20 && max(part, 0) > 100 && mean(part == round(part) & part > 0) > 0.9) {
    refuse(c(
      "Most of {.arg x} looks like read counts, which need normalising, but not
       {some(genes[Matrix::colSums(x < 0 | x != round(x), na.rm = TRUE) > 0], 4)}.",
      i = "Give what is not a gene as {.arg covariates}, or remove it. Round counts that have
           decimals. To fit the values as they are, give {.code transform = \"none\"}."
    ))
  }
}

# Adding one keeps zeros at zero, so sparse counts stay sparse. Each sample is treated by itself.
log_cpm <- function(x) {
  per_read <- 1e6 / pmax(Matrix::rowSums(x, na.rm = TRUE), 1e-300)
  if (is.matrix(x)) {
    return(log2(1 + x * per_read))
  }
  x@x <- log2(1 + x@x * per_read[x@i + 1])
  x
}
