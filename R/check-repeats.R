# Checks for samples that are not independent. A model would be tested on what it has seen.

pairs_finding <- function(data, pairs, problem) {
  finding(
    "{problem}, such as {some(sample_labels(data, pairs[1, 1]))} and
     {some(sample_labels(data, pairs[1, 2]))}. A model would be tested on what it has seen.",
    "Remove the copies, or say whose each sample is with {.arg subject}.",
    unname(pairs)
  )
}

# Samples with next to nothing in them can be equal by chance.
find_copies <- function(data) {
  first <- vctrs::vec_duplicate_id(unname(data$part))
  subjects <- model_subjects(data)
  copies <- which(subjects != subjects[first] & rowSums(data$part != 0, na.rm = TRUE) >= 20)
  copy <- Find(function(row) identical(data$x[row, ], data$x[first[row], ]), copies)
  if (!is.null(copy)) {
    copies <- copies[copies >= copy]
    pairs_finding(data, cbind(first[copies], copies), "Some samples are identical")
  }
}

# Relatives can resemble each other as much as repeats do, so many samples must have a far closer
# neighbour, or a close one with exactly their trait. Whoever declares some repeats has thought of
# them all.
find_repeats <- function(data) {
  rows <- seq_len(min(nrow(data$x), if (data$thorough) 400 else 60))
  if (!is.null(data[["subjects"]]) || length(rows) < 20) {
    return(NULL)
  }
  part <- standard_scores(common_features(data$part)[rows, , drop = FALSE])
  if (sum(colSums(part != 0) > 0) < 20) {
    return(NULL)
  }
  products <- tcrossprod(part) / ncol(part) + diag(1e-9, length(rows))
  pairs <- twin_pairs(products)
  if (nrow(pairs) < length(rows) / 4) {
    pairs <- matching_pairs(products, vctrs::vec_group_id(data$y[rows, , drop = FALSE]))
  }
  if (nrow(pairs) > 0) {
    pairs_finding(
      data,
      pairs,
      paste(nrow(pairs), "samples look like repeated measures, or close relatives")
    )
  }
}

# Among scattered points, j log(d[j + 1] / d[j]) has one exponential distribution for every j-th
# nearest neighbour (Facco et al. 2017). A subject's own samples leave a gap far in its tail.
twin_pairs <- function(products) {
  distances <- pmax(outer(diag(products), diag(products), "+") - 2 * products, 1e-6)
  diag(distances) <- Inf
  gaps <- diff(log(matrix(distances[order(col(distances), distances)], nrow(distances))[1:15, ]))
  usual <- stats::median(gaps[6:14, ] * 6:14) / log(2)
  twins <- which(colSums(gaps[1:5, ] * 1:5 > 12 * usual & gaps[1:5, ] > 0.3) > 0)
  cbind(twins, max.col(-distances, "first")[twins])
}

# Each sample and its nearest by partial correlation, where that stands out, if such pairs share
# their `trait` more often than merely similar samples do. Relatives often share a class too, so
# with few values of the trait most samples must be paired; and if similar samples share it too,
# nearly all pairs must agree.
matching_pairs <- function(products, trait) {
  own <- diag(length(trait)) > 0
  partial <- -stats::cov2cor(solve(stats::cov2cor(products) + 1 + diag(0.2, length(trait))))
  closeness <- (partial - stats::median(partial[!own])) / stats::mad(partial[!own])
  closeness[own | is.na(closeness)] <- 0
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
