# What would make a pilot promise more than a study can give.

check_pilot_samples <- function(pilot) {
  subjects <- count_subjects(pilot)
  if (subjects < 20) {
    refuse(
      "A pilot of {subjects} {subject_word(pilot)} is too small to forecast from; it needs 20."
    )
  }
  lacking <- forecast_of(pilot)$lacks(pilot$y, model_subjects(pilot))
  if (!is.null(lacking)) {
    refuse("A pilot needs {lacking}.")
  }
  if (!isTRUE(pilot$table$vouched)) {
    refuse_giveaway(pilot)
    refuse_duplicates(pilot)
    # Whoever declares some repeats has thought of them all.
    if (is.null(pilot[["subjects"]])) refuse_repeats(pilot)
  }
}

# The trait in other units, a count of the rows of a table that was sorted by the trait, or what its
# classes were cut from.
refuse_giveaway <- function(pilot) {
  x <- as_given(pilot)
  give_away <- function(gene, reason) {
    refuse(c(
      paste(
        if (gene > length(pilot$genes)) "The covariates' term" else "Column",
        "{some(c(pilot$genes, pilot$covariate_terms)[gene])} gives the trait away: {reason}."
      ),
      i = "Remove it. If it is really known before the trait is, give {.code I(x)}."
    ))
  }
  numbers <- forecast_of(pilot)$numbers(pilot$y)
  for (column in asplit(cbind(pilot$y, numbers), 2)) {
    for (gene in in_step_with(x, c(column))) {
      give_away(gene, "it is the trait in other units")
    }
  }
  for (gene in in_step_with(x, seq_len(nrow(x)))) {
    if (max(abs(stats::cor(column_of(x, gene), numbers))) > 3 / sqrt(nrow(x))) {
      give_away(gene, "it counts the rows, which are in the trait's order")
    }
  }
  for (gene in cut_from(x, pilot$y[, 1], ends_of(ncol(x), 20))) {
    give_away(gene, "the trait's values are ranges of it")
  }
}

# Dividing by each sample's library would disguise a column that is not a gene.
as_given <- function(pilot) {
  if (pilot$transform == "none") {
    return(pilot$x)
  }
  counts <- sample_matrix(pilot$table, "x", which(pilot$used), missing = TRUE)
  cbind(counts, pilot$x[, -seq_along(pilot$genes), drop = FALSE])
}

# The `columns` that sort the samples by class, beyond chance. A real marker can do so too, but it
# leaves a gap between the classes, and a cut does not.
cut_from <- function(x, classes, columns) {
  classes <- vctrs::vec_group_id(classes)
  if (log_orders(classes) - lfactorial(max(classes)) < log(1e6)) {
    return(integer())
  }
  is_cut <- function(column) {
    values <- column_of(x, column)
    rows <- order(values, na.last = NA)
    borders <- which(diff(classes[rows]) != 0)
    if (
      length(rows) < 0.9 * length(values) || length(borders) != length(unique(classes[rows])) - 1
    ) {
      return(FALSE)
    }
    gaps <- diff(values[rows])[borders]
    spread <- stats::sd(values[rows] - stats::ave(values[rows], classes[rows]))
    all(gaps > 0) && min(gaps) < spread
  }
  Filter(is_cut, columns)
}

# The columns that rise or fall exactly as `values` do, ties included. Few get past the first rows.
in_step_with <- function(x, values) {
  rows <- order(values)
  steps <- sign(diff(values[rows]))
  if (sum(steps != 0) == 0 || max(table(values)) > length(values) - 5) {
    return(integer())
  }
  genes <- seq_len(ncol(x))
  for (part in list(c(utils::head(which(steps != 0), 8), 1:4), seq_along(steps))) {
    moves <- sign(as.matrix(
      x[rows[part + 1], genes, drop = FALSE] - x[rows[part], genes, drop = FALSE]
    ))
    agrees <- function(way) colSums(moves != way * steps[part], na.rm = TRUE) == 0
    genes <- genes[(agrees(1) | agrees(-1)) & colSums(is.na(moves)) < length(part) / 2]
  }
  genes
}

refuse_pairs <- function(pilot, pairs, problem) {
  pair <- pairs[1, ]
  pair <- rownames(pilot$x)[pair] %||% pair
  refuse(c(
    "{problem}, such as {some(pair[1])} and {some(pair[2])}. A model would be
     tested on what it has seen.",
    i = "Remove the copies, or say whose each sample is with {.arg subject}. If they are
         independent, give {.code I(x)}."
  ))
}

# Samples with next to nothing in them can be equal by chance.
refuse_duplicates <- function(pilot) {
  part <- glimpse(pilot$x[, seq_along(pilot$genes), drop = FALSE], nrow(pilot$x), 1000)
  first <- vctrs::vec_duplicate_id(part)
  subjects <- model_subjects(pilot)
  copies <- which(subjects != subjects[first] & rowSums(part != 0, na.rm = TRUE) >= 20)
  copies <- Filter(function(row) identical(pilot$x[row, ], pilot$x[first[row], ]), copies)
  if (length(copies) > 0) {
    refuse_pairs(pilot, cbind(first[copies], copies), "Some samples are identical")
  }
}

# Relatives can resemble each other as much as repeats do, so a pilot is refused only if many
# samples have a far closer neighbour, or a close one with exactly their trait.
refuse_repeats <- function(pilot) {
  rows <- seq_len(min(nrow(pilot$x), 400))
  part <- scale(glimpse(pilot$x[rows, seq_along(pilot$genes), drop = FALSE], 400, 1000))
  part[!is.finite(part)] <- 0
  subjects <- model_subjects(pilot)[rows]
  if (sum(colSums(part != 0) > 0) < 20 || length(unique(subjects)) < 20) {
    return(invisible())
  }
  products <- tcrossprod(part) / ncol(part)
  products <- products + diag(1e-9, length(rows))
  declared <- outer(subjects, subjects, "==")
  pairs <- twin_pairs(products, declared)
  if (nrow(pairs) < length(rows) / 4) {
    pairs <- matching_pairs(products, declared, vctrs::vec_group_id(pilot$y[rows, , drop = FALSE]))
  }
  if (nrow(pairs) > 0) {
    problem <- paste(nrow(pairs), "samples look like repeated measures, or close relatives")
    refuse_pairs(pilot, pairs, problem)
  }
}

# Among scattered points, j log(d[j + 1] / d[j]) has one exponential distribution for every j-th
# nearest neighbour (Facco et al. 2017). A subject's own samples leave a gap far in its tail.
twin_pairs <- function(products, declared) {
  distances <- pmax(outer(diag(products), diag(products), "+") - 2 * products, 1e-6)
  distances[declared] <- Inf
  gaps <- diff(log(apply(distances, 1, function(row) sort.int(row, partial = 1:15)[1:15])))
  usual <- stats::median(gaps[6:14, ] * 6:14) / log(2)
  twins <- which(colSums(gaps[1:5, ] * 1:5 > 12 * usual & gaps[1:5, ] > 0.3) > 0)
  cbind(twins, max.col(-distances, "first")[twins])
}

# Each sample and its nearest by partial correlation, where that stands out, if such pairs share
# their `trait` more often than merely similar samples do. Relatives often share a class too, so
# with few values of the trait most samples must be paired; and if similar samples share it too,
# nearly all pairs must agree.
matching_pairs <- function(products, declared, trait) {
  partial <- -stats::cov2cor(solve(stats::cov2cor(products) + 1 + diag(0.2, length(trait))))
  closeness <- (partial - stats::median(partial[!declared])) / stats::mad(partial[!declared])
  closeness[declared | is.na(closeness)] <- 0
  same <- outer(trait, trait, "==")
  pairs <- cbind(seq_along(trait), max.col(closeness, "first"))
  pairs <- pairs[closeness[pairs] > 4, , drop = FALSE]
  once <- !duplicated(cbind(pmin(pairs[, 1], pairs[, 2]), pmax(pairs[, 1], pairs[, 2])))
  agree <- same[pairs][once]
  chance <- sum(class_shares(trait)^2)
  similar <- max(chance, mean(same[closeness > 1 & closeness < 2.5]), na.rm = TRUE)
  luck <- stats::pbinom(sum(agree) - 1, length(agree), similar, lower.tail = FALSE)
  kappa <- (mean(agree) - chance) / (1 - chance)
  needed <- if (similar < chance + 0.1 && luck < 0.001) 0.5 else 0.8
  most <- nrow(pairs) > length(trait) / 2 && luck < 0.01 && kappa > needed
  pairs[same[pairs] & (most || (chance < 0.2 && luck < 1e-6)), , drop = FALSE]
}

# Up to three samples that are six times as far from the centre as the rest are, and twice as far as
# any of them. `values` has samples in rows, and each of its columns counts alike.
wild_rows <- function(values) {
  values <- scale(values)
  squares <- rowMeans(values^2, na.rm = TRUE)
  rows <- order(-squares, na.last = NA)
  squares <- squares[rows]
  stands_out <- function(count) {
    squares[count] > max(36 * mean(squares[-seq_len(count)]), 4 * squares[count + 1])
  }
  rows[seq_len(max(0, Filter(stands_out, seq_len(min(3, length(rows) %/% 20)))))]
}

# One mistyped value, or one failed assay, can hold most of a pilot's variation, and so decide
# every score.
without_wild_samples <- function(pilot) {
  features <- glimpse(pilot$x, nrow(pilot$x), 1000)
  # A marker that only a few samples carry is no error.
  features <- features[, colMeans(features != 0, na.rm = TRUE) > 0.2, drop = FALSE]
  wild <- list(
    features = wild_rows(features),
    trait = if (family_of(pilot)$is_quadratic) wild_rows(pilot$y)
  )
  rows <- sort(unique(unlist(wild)))
  if (length(rows) == 0 || isTRUE(pilot$table$vouched)) {
    return(pilot)
  }
  pilot$wild <- as.character(rownames(pilot$x)[rows] %||% which(pilot$used)[rows])
  inform(c(
    "Left out {length(rows)} sample{?s} far from all others in the
     {listed(names(Filter(length, wild)))}: {some(pilot$wild)}.",
    i = "Look for a mistyped value or a failed assay. To keep every sample, give {.code I(x)}."
  ))
  pilot$used[which(pilot$used)[rows]] <- FALSE
  pilot[c("x", "y")] <- lapply(pilot[c("x", "y")], take_rows, -rows)
  pilot$subjects <- renumber(pilot[["subjects"]][-rows])
  pilot$sites <- pilot[["sites"]][-rows, drop = TRUE]
  pilot
}
