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
