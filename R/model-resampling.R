#' Resample a real data set
#'
#' Lets [run_study()] compare methods on your own data. Each replicate trains the methods on a
#' random subset of your samples, drawn without replacement, and tests them on the rest. This shows
#' which method does best at sizes below the one that you have. All replicates draw on the same
#' samples, so their standard errors describe this data set only, and not the population that it
#' came from.
#'
#' If you give `subject`, the study's `n` and `test_rows` count subjects rather than samples. Any
#' `weights` are used in fitting, but every test sample counts equally. Principal component
#' regression ignores a `penalty_factor` unless it is 0 or `Inf`.
#'
#' Your own methods get the covariates as the last columns of `x`. Missing values are first replaced
#' by the means of the training samples.
#'
#' @inheritParams fit_penalized
#' @return A model for [run_study()].
#' @examples
#' pilot <- example_pilot()
#' study <- run_study(resampling_model(pilot$x, pilot$y), n = c(40, 80), replicates = 10, seed = 1)
#' summary(study)
#' @export
resampling_model <- function(
  x,
  y,
  assay = NULL,
  threads = NULL,
  covariates = NULL,
  subject = NULL,
  transform = "auto",
  family = NULL,
  weights = NULL,
  penalty_factor = NULL
) {
  pilot <- read_regression(x, y, assay, covariates, subject, transform, family, weights)
  check_samples(pilot, FALSE)
  new_resampling_model(with_penalty_factors(pilot, penalty_factor), threads)
}

new_resampling_model <- function(pilot, threads) {
  # Centring would fill in a table that is mostly zeros.
  if (is.null(regression_shape(pilot)$stored)) {
    pilot <- standardize_pilot(pilot, threads)
  }
  model <- structure(
    list(
      x = pilot$x,
      y = drop(pilot$y),
      genes = c(pilot$genes, pilot$covariate_terms),
      family = pilot$family,
      classes = pilot$classes,
      subjects = pilot$subjects,
      factors = pilot$factors
    ),
    class = c("omicsplan_resampling_model", "omicsplan_regression_model", "omicsplan_model")
  )
  model$weights <- pilot$weights
  model
}

# The first release gave these no class of their own.
is_resampling <- function(model) {
  inherits(model, "omicsplan_resampling_model") || is.matrix(model[["x"]])
}

# A pilot's columns standardised, without the constant ones, which would be simulated as noise.
standardize_pilot <- function(data, threads, check_size = check_copy_memory) {
  data$budget <- check_size(nrow(data$x), ncol(data$x))
  missing <- if (anyNA(stored_numbers(data$x))) which(is.na(as.matrix(data$x)))
  x <- if (is.null(missing)) {
    data$x
  } else {
    fill_missing(data$x, Matrix::colMeans(data$x, na.rm = TRUE))
  }
  scaled <- standardize(x, threads)
  if (!is.null(missing)) {
    scaled$values[missing] <- NA
  }
  varies <- scaled$sd > 0
  genes <- seq_along(data$genes)
  report_constant(data$genes, !varies[genes])
  data$x <- if (all(varies)) scaled$values else scaled$values[, varies, drop = FALSE]
  data$genes <- data$genes[varies[genes]]
  data$covariate_terms <- data$covariate_terms[varies[-genes]]
  data$factors <- data$factors[varies]
  data
}

model_subjects <- function(model) model[["subjects"]] %||% seq_len(NROW(model$y))

# Labels as the numbers from 1, in the order in which they first appear.
renumber <- function(labels) if (!is.null(labels)) match(labels, unique(labels))

# As cpp_draw_sample() gives, with the training rows' `subject`.
split_rows <- function(model, training, test) {
  part <- function(rows) `dimnames<-`(model$x[rows, , drop = FALSE], list(NULL, model$genes))
  drawn <- list(
    x = part(training),
    y = take_rows(as.matrix(model$y), training),
    test_x = part(test),
    test_y = take_rows(as.matrix(model$y), test)
  )
  if (anyNA(stored_numbers(model$x))) {
    means <- Matrix::colMeans(drawn$x, na.rm = TRUE)
    drawn[c("x", "test_x")] <- lapply(
      drawn[c("x", "test_x")],
      fill_missing,
      replace(means, is.nan(means), 0)
    )
  }
  drawn$subject <- renumber(model[["subjects"]][training])
  drawn$weights <- model[["weights"]][training]
  drawn$penalty_factor <- model[["factors"]]
  drawn
}
