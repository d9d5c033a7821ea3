# A pilot's own learning curve, from fits to parts of it.

# Rows are dealt into ten groups. Runs of 3, 5, 7 and 9 groups, starting at each in turn, are fitted
# and predict the rest, so that every row is tested equally often at each size. Returns the `sizes`,
# and each row's mean squared error at each: `null` for predicting the training mean, and one matrix
# for each of `methods`.
pilot_losses <- function(pilot, methods, seed, threads) {
  samples <- length(pilot$y)
  runs <- c(3, 5, 7, 9)
  parts <- expand.grid(
    start = 0:9,
    size = seq_along(runs),
    deal = seq_len(if (samples < 80) 2 else 1)
  )
  empty <- matrix(0, samples, length(runs))
  losses <- rep(list(empty), length(methods) + 1)
  tested <- empty
  job <- new_job(threads)
  report <- progress_reporter("Fitting parts of the pilot")
  for (part in seq_len(nrow(parts))) {
    size <- parts$size[part]
    group <- cpp_draw_folds(core_trait(pilot), 10, seed + parts$deal[part])
    training <- (group + parts$start[part]) %% 10 < runs[size]
    predictions <- predict_rest(pilot, training, methods, seed + part, job)
    tested[!training, size] <- tested[!training, size] + 1
    for (k in seq_along(losses)) {
      losses[[k]][!training, size] <- losses[[k]][!training, size] +
        (pilot$y[!training] - predictions[[k]])^2
    }
    report(part / nrow(parts))
  }
  losses <- lapply(losses, `/`, tested)
  list(
    sizes = samples * runs / 10,
    null = losses[[1]],
    methods = stats::setNames(losses[-1], names(methods))
  )
}

predict_rest <- function(pilot, training, methods, seed, job) {
  x <- pilot$x[training, , drop = FALSE]
  y <- pilot$y[training]
  rest <- pilot$x[!training, , drop = FALSE]
  trait <- core_trait(pilot, y)
  folds <- cpp_draw_folds(trait, 10, seed)
  c(
    list(mean(y)),
    lapply(methods, function(method) {
      core <- cpp_fit_regression(x, trait, NULL, folds, method, FALSE, job)
      fit <- list(family = pilot$family, means = core$means)
      predict_links(fit, linear_link(fit, solution_matrix(core$path, 1, ncol(x)), rest))
    })
  )
}

# Whether some method predicts clearly better than the mean, at the two largest sizes together.
shows_signal <- function(curve) {
  any(vapply(
    curve$methods,
    function(losses) {
      gain <- rowSums(curve$null[, 3:4] - losses[, 3:4])
      mean(gain) > 2 * stats::sd(gain) / sqrt(length(gain)) &&
        sum(gain) > 0.03 * sum(curve$null[, 3:4])
    },
    TRUE
  ))
}
