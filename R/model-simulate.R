#' Draw one data set
#'
#' Simulates one data set from a model. To get exactly the data behind a row of a study, give that
#' row's `seed` and the study's `test_rows` and `folds`.
#'
#' @param model From [regression_model()], [resampling_model()] or [screen_model()].
#' @param n The number of samples or cells.
#' @param test_rows The number of further samples to draw as test data (regressions only).
#' @param folds The number of cross-validation folds (regressions only).
#' @inheritParams fit_penalized
#' @return For a regression, a list with the training data `x` and `y`, their `folds`, the test data
#'   `test_x` and `test_y`, and the true `beta`, `intercept` and `sigma`. The trait `y` is logical
#'   for two classes, a factor for many classes, and a `Surv` object for survival.
#'
#' For a screen, a list with the expression `y`, the `guides`, and the true `factors`, `loadings`
#' and `effects`. The last has genes in rows and guides in columns.
#' @examples
#' model <- regression_model(cov_blocks(100, 10), beta_pattern(100, 5), snr = 3)
#' data <- simulate_data(model, 50, seed = 1)
#' data
#' @export
simulate_data <- function(model, n, test_rows = 0, folds = 10, seed = NULL, threads = NULL) {
  check_class(model, "omicsplan_model", "regression_model(), resampling_model() or screen_model()")
  n <- check_count(n)
  job <- new_job(threads, "Simulating")
  drawn <- if (is_screen(model)) {
    draw_screen(model, n, resolve_seed(seed), job)
  } else {
    sizes <- list(
      n = n,
      test_rows = check_count(test_rows, lower = 0),
      folds = check_count(folds, lower = 2)
    )
    check_sample_size(model, n, spare = 0)
    check_memory(
      sample_bytes(population_size(model), as.double(n) + test_rows),
      paste("A data set of", commas(n), "samples"),
      "Draw fewer samples."
    )
    c(
      draw_sample(model, prepare_model(model, job), sizes, resolve_seed(seed), job),
      model[intersect(c("beta", "intercept", "sigma"), names(model))]
    )
  }
  structure(drawn, class = "omicsplan_data")
}

# As covariance_size(), with the number of `genes`. Real samples are only pointed to.
population_size <- function(model) {
  size <- if (is_resampling(model)) {
    list(bytes = 0, latent = 0)
  } else {
    covariance_size(model$covariance)
  }
  c(size, genes = length(model_genes(model)))
}

# The genes in single precision, beside first the normals that they come from and then R's copy.
sample_bytes <- function(population, rows) {
  population$bytes +
    rows * (4 * population$genes + max(4 * population$latent, 8 * population$genes))
}

is_screen <- function(model) inherits(model, "omicsplan_screen_model")

check_sample_size <- function(model, n, spare) {
  if (is_resampling(model) && max(n) + spare > count_subjects(model)) {
    refuse(
      "With {count_subjects(model)} real {subject_word(model)} to draw from, {.arg n} can be at most
       {count_subjects(model) - spare}."
    )
  }
}

draw_sample <- function(model, population, sizes, seed, job) {
  drawn <- if (is_resampling(model)) {
    rows <- cpp_draw_rows(model_subjects(model), sizes, seed)
    split_rows(model, rows$training, rows$test)
  } else {
    cpp_draw_sample(population, model_genes(model), sizes, seed, job)
  }
  if (sizes$test_rows == 0) {
    drawn[c("test_x", "test_y")] <- NULL
  }
  for_user(model, drawn, sizes$folds, seed)
}

# A drawn data set with its `folds`, and with its traits as users give them.
for_user <- function(model, drawn, folds, seed) {
  drawn$folds <- cpp_draw_folds(core_trait(model, drawn$y, drawn[["subject"]]), folds, seed)
  traits <- intersect(c("y", "test_y"), names(drawn))
  drawn[traits] <- lapply(drawn[traits], family_of(model)$restore, model[["classes"]])
  drawn
}

#' @export
print.omicsplan_data <- function(x, ...) {
  size <- dim(x[["x"]] %||% x$y)
  say(
    "Simulated data: ",
    commas(size[1]),
    " samples of ",
    commas(size[2]),
    " genes, in ",
    toString(names(x))
  )
  invisible(x)
}

#' Check a design before running it
#'
#' Draws a large sample from a regression model, and checks that the data have the properties that
#' the model states. It checks the variance of the signal, and that the training and test samples
#' are independent. For a continuous trait, it also checks the variance of the noise, and counts the
#' features whose effect differs from the stated one. It allows for any settings that make the data
#' less ideal, such as measurement error.
#'
#' @param model From [regression_model()].
#' @param n The number of training samples to draw. As many test samples are drawn.
#' @inheritParams fit_penalized
#' @return A tibble with a row for each `check`. It has the `stated` and `observed` values, the
#'   `tolerance` (four standard errors), and whether the check `passed`.
#' @examples
#' # With correlated genes the signal variance is not sum(beta^2), which is 1 here.
#' beta <- beta_pattern(100, 25, size = 0.2, placement = "first", signs = "positive")
#' check_design(regression_model(cov_ar1(100, 0.5), beta), seed = 1)
#' @export
check_design <- function(model, n = 2000, seed = NULL, threads = NULL) {
  if (!inherits(model, "omicsplan_regression_model") || is_resampling(model)) {
    refuse("{.arg model} must come from regression_model().")
  }
  n <- check_count(n, lower = 30)
  data <- simulate_data(model, n, test_rows = n, seed = seed, threads = threads)
  signal <- drop(data$x %*% model$beta)
  errors <- model$measurement_error * cpp_variances(model$covariance, new_job(threads))
  blur <- sum(model$beta^2 * errors)
  if (sets_noise(model)) {
    residual <- data$y - model$intercept - signal
    # Without noise, only the rounding of single precision is left.
    residual <- residual * (stats::sd(residual) > 1e-5 * stats::sd(signal))
  }
  mean_check <- function(check, stated, values) {
    new_table(
      check = check,
      stated = stated,
      observed = mean(values),
      # A sample whose squares are small by chance also understates their spread.
      tolerance = 4 * max(stats::sd(values), sqrt(2) * stated) / sqrt(n)
    )
  }
  checks <- vctrs::vec_rbind(
    if (sets_noise(model)) {
      off <- count_off_effects(data$x, residual, -errors * model$beta)
      new_table(check = "genes off their effect", stated = 0, observed = off, tolerance = 0)
    },
    mean_check("signal variance", model$signal_variance + blur, signal^2),
    if (sets_noise(model)) {
      stated <- model$sigma^2 + model$nonlinearity * model$signal_variance + blur
      mean_check("error variance", stated, residual^2)
    },
    mean_check("training and test covariance", 0, rowMeans(data$x * data$test_x))
  )
  checks$passed <- abs(checks$observed - checks$stated) <= checks$tolerance + 1e-6 * checks$stated
  checks
}

# A wrong effect is left in the residual, whose covariance with the gene then differs from the
# `expected`. Chance gives one such gene in 10,000 models.
count_off_effects <- function(x, residual, expected) {
  covariances <- drop(crossprod(x, residual)) / nrow(x)
  errors <- sqrt(pmax(drop(crossprod(x^2, residual^2)) / nrow(x) - covariances^2, 0) / nrow(x))
  limit <- stats::qt(5e-5 / ncol(x), nrow(x) - 1, lower.tail = FALSE)
  sum(abs(covariances - expected) > limit * errors)
}

#' Models for a factorial design
#'
#' Builds a model for every combination of the settings that you want to vary. Those settings become
#' columns in the results of [run_study()].
#'
#' @param build A function that takes one value of each setting, and returns a model.
#' @param ... The settings to vary. Each is a vector of values, named after an argument of `build`.
#' @return A named list of models.
#' @examples
#' models <- factorial_models(
#'   function(nonzero, correlation) {
#'     regression_model(cov_ar1(100, correlation), beta_pattern(100, nonzero), snr = 2)
#'   },
#'   nonzero = c(5, 50), correlation = c(0, 0.7)
#' )
#' names(models)
#' summary(run_study(models, n = 60, replicates = 5, seed = 1))
#' @export
factorial_models <- function(build, ...) {
  levels <- rlang::list2(...)
  if (!is.function(build)) {
    refuse("{.arg build} must be a function that returns a model.")
  }
  if (
    !rlang::is_named(levels) ||
      !all(vapply(levels, rlang::is_atomic, TRUE)) ||
      any(lengths(levels) == 0)
  ) {
    refuse("Give each factor as a named vector of its levels, such as {.code snr = c(1, 4)}.")
  }
  grid <- rev(expand.grid(
    lapply(rev(levels), unique),
    stringsAsFactors = FALSE,
    KEEP.OUT.ATTRS = FALSE
  ))
  models <- lapply(seq_len(nrow(grid)), function(row) {
    design <- lapply(grid, `[[`, row)
    model <- do.call(build, design)
    check_class(model, "omicsplan_model", "a model function", arg = "build()")
    model$design <- design
    model
  })
  stats::setNames(models, do.call(paste, c(unname(Map(paste, names(grid), grid)), sep = ", ")))
}
