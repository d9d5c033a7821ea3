# Checks for what would make a pilot promise more than a study can give.

# Runs them on the data of a regression. A fit takes milliseconds, so its checks look at less.
check_samples <- function(data, thorough, checks = names(data_checks())) {
  data$part <- as.matrix(data$x[,
    spread_over(length(data$genes), if (thorough) 1000 else 100),
    drop = FALSE
  ])
  data$thorough <- thorough
  run_checks("samples", data, data$table, thorough, checks)
}

# A plan's pilot, checked, and without its wild samples.
without_wild <- function(pilot, checks = names(data_checks())) {
  found <- withCallingHandlers(
    check_samples(pilot, TRUE, checks),
    omicsplan_finding = function(condition) {
      if (condition$finding$check == "wild") invokeRestart("carry_on")
    }
  )
  if (!is.null(found$wild)) {
    rows <- found$wild$rows
    inform(c(
      "{found$wild$problem} The plan leaves {cli::qty(length(rows))}{?it/them} out.",
      i = "{found$wild$remedy} To keep every sample, give {.code overrule(x, \"wild\")}."
    ))
    pilot$wild <- sample_labels(pilot, rows)
    pilot[c("x", "y", "given")] <- lapply(pilot[c("x", "y", "given")], take_rows, -rows)
    pilot$measurement[c("sizes", "totals")] <- lapply(c("sizes", "totals"), \(name) {
      pilot$measurement[[name]][-rows]
    })
    pilot$samples <- if (!is.null(pilot[["samples"]])) pilot$samples - length(rows)
    pilot$subjects <- renumber(pilot[["subjects"]][-rows])
    pilot$sites <- pilot[["sites"]][-rows, drop = TRUE]
  }
  pilot
}

# The same, for a forecast of accuracy.
checked_pilot <- function(pilot) {
  pilot <- without_wild(pilot)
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
  pilot
}

sample_labels <- function(data, rows) {
  as.character(rownames(data$x)[rows] %||% which(data$used)[rows])
}

# A marker that only a few samples carry makes them neither wild nor alike.
common_features <- function(part) {
  part[, which(colMeans(part != 0, na.rm = TRUE) > 0.2), drop = FALSE]
}

# Each column standardised, with 0 for what is missing or constant.
standard_scores <- function(values) {
  values <- values - rep(colMeans(values, na.rm = TRUE), each = nrow(values))
  values <- values / rep(sqrt(colMeans(values^2, na.rm = TRUE)), each = nrow(values))
  replace(values, !is.finite(values), 0)
}

# Of the different orders that some values can be put in.
log_orders <- function(values) {
  lfactorial(length(values)) - sum(lfactorial(tabulate(vctrs::vec_group_id(values))))
}

# A data frame that still holds its trait would predict it perfectly. In a few samples, classes can
# match by chance.
find_trait_column <- function(data) {
  for (y in if (data$is_frame) asplit(data$y, 2)) {
    genes <- which(
      data$given[1, ] == y[1] & data$given[2, ] == y[2] & !data$genes %in% data$table$vouched
    )
    gene <- Find(function(gene) isTRUE(all(column_of(data$given, gene) == y)), genes)
    if (!is.null(gene) && (length(unique(y)) >= 10 || log_orders(c(y)) >= log(1e12))) {
      return(finding(
        "Column {some(data$genes[gene])} of {.arg x} is the trait itself.",
        "Remove the trait's columns from {.arg x}, or give one's name as {.arg y}."
      ))
    }
  }
}

# The trait in other units, a count of the rows of a table that was sorted by the trait, or what its
# classes were cut from. Such columns stand at a table's ends. They are looked for in the values as
# they were given, since dividing by each library would disguise them.
find_giveaway <- function(data) {
  columns <- ends_of(length(data$genes), if (data$thorough) Inf else 3)
  x <- if (data$thorough) data$given else as.matrix(data$given[, columns, drop = FALSE])
  if (length(data$covariate_terms) > 0) {
    x <- cbind(x, data$x[, -seq_along(data$genes), drop = FALSE])
  }
  numbers <- family_of(data)$forecast[["numbers"]] %||% identity
  numbers <- numbers(data$y)
  in_order <- function(gene) max(abs(stats::cor(column_of(x, gene), numbers))) > 3 / sqrt(nrow(x))
  traits <- unique(lapply(asplit(cbind(data$y, numbers), 2), c))
  found <- list(
    "it is the trait in other units" = unlist(lapply(traits, in_step_with, x = x)),
    "it counts the rows, which are in the trait's order" = Filter(
      in_order,
      in_step_with(x, seq_len(nrow(x)))
    ),
    "the trait's values are ranges of it" = cut_from(
      x,
      data$y[, 1],
      ends_of(ncol(x), 20),
      data$part
    )
  )
  found <- if (log_orders(data$y[, 1]) > log(1e4)) Filter(length, found)
  if (length(found) > 0) {
    finding(
      paste(
        if (found[[1]][1] > length(columns)) "The covariate" else "Column",
        "{some(c(data$genes[columns], data$covariate_terms)[found[[1]][1]])} gives the trait away:
         {names(found)[1]}."
      ),
      "Remove it, unless it is really known before the trait is."
    )
  }
}

# The `columns` that sort the samples by class, beyond chance. A real marker can do so too. But it
# leaves a gap between the classes, or else other `features` like it come close to doing the same.
cut_from <- function(x, classes, columns, features) {
  classes <- vctrs::vec_group_id(classes)
  if (log_orders(classes) - lfactorial(max(classes)) < log(1e6)) {
    return(integer())
  }
  explained <- function(values) {
    colSums(tabulate(classes) * group_means(standard_scores(values), classes)^2) / length(classes)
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
    given <- glimpse(x[, -column, drop = FALSE], 30, 200)
    is_like <- is_whole(values) == is_whole(c(given)) &&
      max(values, na.rm = TRUE) <= max(given, -Inf, na.rm = TRUE)
    has_peers <- sum(explained(features) > 0.6 * explained(cbind(values))) > 2
    all(gaps > 0) && min(gaps, Inf) < spread && !(is_like && has_peers)
  }
  Filter(is_cut, columns)
}

# The columns that rise or fall exactly as `values` do, ties included. Few get past the first rows.
in_step_with <- function(x, values) {
  rows <- order(values)
  steps <- sign(diff(values[rows]))
  if (sum(steps != 0) == 0 || max(tabulate(vctrs::vec_group_id(values))) > length(values) - 5) {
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

# One mistyped value, or one failed assay, can hold most of the variation, and so decide every
# score.
find_wild <- function(data) {
  totals <- if (data$measurement$kind == "counts") unname(data$measurement$totals) else 0
  wild <- list(
    features = wild_rows(common_features(data$part)),
    # A failed library has next to no reads, among bulk samples that have many.
    depth = if (isTRUE(stats::median(totals) > 1e4)) which(totals < stats::median(totals) / 1000),
    trait = if (!is.null(data[["y"]]) && family_of(data)$is_quadratic) wild_rows(data$y)
  )
  rows <- sort(unique(unlist(wild)))
  if (length(rows) > 0) {
    finding(
      "{length(rows)} sample{?s} {?is/are} far from all others in the
       {listed(names(Filter(length, wild)))}: {some(sample_labels(data, rows))}.",
      "Look for a mistyped value or a failed assay.",
      rows
    )
  }
}

# Up to three samples that are six times as far from the centre as the rest are, and twice as far as
# any of them. `values` has samples in rows, and each of its columns counts alike.
wild_rows <- function(values) {
  squares <- rowMeans(standard_scores(values)^2)
  rows <- order(-squares, na.last = NA)
  squares <- squares[rows]
  stands_out <- function(count) {
    isTRUE(squares[count] > max(36 * mean(squares[-seq_len(count)]), 4 * squares[count + 1]))
  }
  rows[seq_len(max(0, Filter(stands_out, seq_len(min(3, length(rows) %/% 20)))))]
}
