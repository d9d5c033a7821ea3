#' A known truth for regression studies
#'
#' Describes how a trait depends on the features (genes, proteins or whatever is measured), so that
#' you can simulate studies of it. The features `x` are normally distributed, with a mean of zero
#' and the given covariance. A continuous trait is `intercept + x %*% beta` plus normal noise.
#'
#' For other traits, that sum is the linear predictor. It gives the log odds of two classes, the log
#' hazard of exponential survival times, or the log of a Poisson count's mean. For many classes, it
#' gives the log odds of each class against the one before.
#'
#' @details
#' The *signal* is `x %*% beta`, and the signal-to-noise ratio `snr` is its variance divided by
#' `sigma^2`. For example, a ratio of 3 means that the features explain 75% of a continuous trait's
#' variance. If you give only `snr`, then `sigma` is set to reach it. If you give both, `beta` is
#' rescaled. Other traits have a fixed amount of noise, so for them `snr` always rescales `beta`.
#' The variance of that noise is `pi^2 / 3` for classes, `pi^2 / 6` for survival, and
#' `exp(-intercept)` for counts.
#'
#' Four arguments make the data less ideal. Below, `s` is the signal divided by its standard
#' deviation.
#' * With `unequal_variance = h`, the variance of the noise is `sigma^2 (1 + h s^2) / (1 + h)`. Its
#'   average is unchanged.
#' * With `nonlinearity = k`, a term in `s^2 - 1` is added, which has `k` times the variance of the
#'   signal.
#' * With `measurement_error = e`, each feature is measured with added noise that has `e` times its
#'   own variance.
#' * With `test_shift = d`, every feature's mean is `d` standard deviations higher in the test
#'   samples.
#'
#' A method may pick a close correlate of a true feature in place of the feature itself. To give it
#' credit for that in the `recovery` score of [run_study()], use `substitutes`. True features and
#' their substitutes then form groups. A group scores one hit for each of its members among the
#' top-ranked features, up to the number of true features that it holds.
#'
#' @param covariance How the features are correlated: one of the [covariances], or a network from
#'   [cov_graph()].
#' @param beta The true effect of each feature, as from [beta_pattern()]. A named vector is matched
#'   to the covariance's features by name, and the features that it leaves out have no effect.
#' @param sigma The standard deviation of the noise. It is 1 if you give neither it nor `snr`.
#' @param snr The signal-to-noise ratio.
#' @param intercept The trait's mean, or its linear predictor, when every feature is at its mean.
#' @param trait `"continuous"`, `"two_class"`, `"many_class"`, `"survival"` or `"count"`. You can
#'   also give the name of its `family` in [fit_penalized()].
#' @param unequal_variance,nonlinearity,measurement_error,test_shift Ways to make the data less
#'   ideal; see Details.
#' @param substitutes Which features may count in place of a true one. Give `NULL` for none,
#'   `"block"` for those in the same block of [cov_blocks()], or a number for those whose absolute
#'   correlation with it is higher than that.
#' @param classes The number of classes, for a trait with many.
#' @param censoring For survival, the share of the times that are censored at random.
#' @return A model for [simulate_data()], [run_study()] and [plan_sample_size()]. It is a list that
#'   holds these arguments and the `signal_variance`.
#' @examples
#' model <- regression_model(cov_ar1(200, 0.6), beta_pattern(200, 10), snr = 2)
#' model
#' check_design(model, seed = 1)
#' @export
regression_model <- function(
  covariance,
  beta,
  sigma = NULL,
  snr = NULL,
  intercept = 0,
  trait = "continuous",
  unequal_variance = 0,
  nonlinearity = 0,
  measurement_error = 0,
  test_shift = 0,
  substitutes = NULL,
  classes = 3,
  censoring = 0.3
) {
  if (is.matrix(covariance) || methods::is(covariance, "Matrix")) {
    covariance <- cov_matrix(covariance)
  }
  check_class(covariance, "omicsplan_covariance", "one of the cov_*() functions")
  traits <- vapply(families, `[[`, "", "traits")
  trait <- check_choice(trait, c(unname(traits), names(traits)))
  family <- families[[which(traits == trait | names(traits) == trait)]]
  intercept <- check_number(intercept, -1e100, 1e100)
  noise_sd <- family$noise_sd(intercept)
  if (!is.null(noise_sd) && (!is.null(sigma) || !identical(unequal_variance, 0))) {
    refuse(
      "{capitalise(family$label)} has no noise to set with {.arg sigma} or {.arg unequal_variance}."
    )
  }
  beta <- read_beta(beta, covariance$genes)
  model <- c(
    list(covariance = covariance, intercept = intercept, family = family$name),
    reach_snr(beta, signal_variance(covariance, beta), noise_sd %||% sigma, snr),
    list(
      unequal_variance = check_number(unequal_variance, 0, 1e6),
      nonlinearity = check_number(nonlinearity, 0, 1e6),
      measurement_error = check_number(measurement_error, 0, 1e6),
      test_shift = check_number(test_shift, -1e6, 1e6),
      groups = substitute_groups(covariance, beta, substitutes)
    )
  )
  drawn <- family$simulation(
    sqrt(model$signal_variance),
    intercept,
    check_count(classes, lower = 3, upper = 100),
    check_number(censoring, 0, 0.99)
  )
  structure(c(model, drawn), class = c("omicsplan_regression_model", "omicsplan_model"))
}

read_beta <- function(beta, genes) {
  if (length(dim(beta)) == 2) {
    beta <- as_single_column(beta, "beta")
  }
  values <- check_numbers(beta, -1e15, 1e15)
  positions <- match(names(beta), genes)
  unnamed_genes <- identical(genes, numbered_genes(length(genes)))
  if (is.null(names(beta)) || (unnamed_genes && all(is.na(positions)))) {
    if (length(beta) != length(genes)) {
      refuse(
        "{.arg beta} has {length(beta)} value{?s}, but the covariance has {length(genes)} genes."
      )
    }
    return(stats::setNames(values, genes))
  }
  wrong <- is.na(positions) | duplicated(positions)
  if (any(wrong)) {
    refuse(
      "{.arg beta} repeats names, or has some that the covariance lacks:
       {some(names(beta)[wrong])}."
    )
  }
  stats::setNames(replace(numeric(length(genes)), positions, values), genes)
}

reach_snr <- function(beta, variance, sigma, snr) {
  if (!is.null(sigma)) {
    sigma <- check_number(sigma, 0, 1e100)
  }
  if (is.null(snr)) {
    return(list(beta = beta, sigma = sigma %||% 1, signal_variance = variance))
  }
  snr <- check_number(snr, 0, open = if (is.null(sigma)) "lower")
  if (variance == 0 && snr > 0) {
    refuse("{.arg beta} gives no signal, so {.arg snr} cannot be {snr}.")
  }
  if (is.null(sigma)) {
    return(list(beta = beta, sigma = sqrt(variance / snr), signal_variance = variance))
  }
  wanted <- snr * sigma^2
  list(beta = beta * sqrt(wanted / max(variance, 1e-300)), sigma = sigma, signal_variance = wanted)
}

# A group for each gene: one that no true gene shares, unless it is true or a substitute.
substitute_groups <- function(covariance, beta, substitutes) {
  if (is.null(substitutes)) {
    return(NULL)
  }
  if (is.character(substitutes)) {
    check_choice(substitutes, "block")
    return(covariance$blocks %||% refuse("{.code substitutes = \"block\"} needs {.fn cov_blocks}."))
  }
  threshold <- check_number(substitutes, 0, 1)
  true <- which(beta != 0)
  picker <- matrix(0, length(beta), length(true))
  picker[cbind(true, seq_along(true))] <- 1
  sd <- sqrt(cpp_variances(covariance, new_job()))
  covariances <- cpp_covariance_times(covariance, picker, new_job())
  groups <- seq_along(beta)
  for (k in seq_along(true)) {
    close <- abs(covariances[, k]) > (threshold + 1e-5) * sd * sd[true[k]]
    groups[groups %in% groups[close]] <- groups[true[k]]
  }
  groups
}

#' Patterns of true coefficients
#'
#' @description
#' Makes the true effects for a simulation, in which some features (such as genes) affect the trait
#' and the rest do not.
#'
#' @param genes The number of features.
#' @param nonzero How many of them have an effect.
#' @param size The size of each effect. If the effects are unequal, it is their root mean square.
#' @param pattern `"equal"` gives all effects the same size. `"decaying"` makes them proportional to
#'   1, 1/2, 1/3 and so on. `"normal"` draws them from a normal distribution.
#' @param placement Where the effects go: `"spread"` evenly over the features, on the `"first"`
#'   ones, or at `"random"`.
#' @param signs The signs of the effects: `"alternating"`, `"positive"` or `"random"`.
#' @inheritParams fit_penalized
#' @return A vector for the `beta` of [regression_model()].
#' @examples
#' beta_pattern(12, 3, size = 0.5)
#' beta_pattern(12, 4, pattern = "decaying", placement = "first", signs = "positive")
#' @export
beta_pattern <- function(
  genes,
  nonzero,
  size = 1,
  pattern = "equal",
  placement = "spread",
  signs = "alternating",
  seed = NULL
) {
  genes <- check_count(genes, upper = 1e7)
  nonzero <- check_count(nonzero, lower = 0, upper = genes)
  pattern <- check_choice(pattern, c("equal", "decaying", "normal"))
  placement <- check_choice(placement, c("spread", "first", "random"))
  signs <- check_choice(signs, c("alternating", "positive", "random"))
  size <- check_number(size)
  rank <- seq_len(nonzero)
  random <- pattern == "normal" || "random" %in% c(placement, signs)
  with_own_generator(if (random) resolve_seed(seed) else 0, {
    sizes <- switch(
      pattern,
      equal = rep(1, nonzero),
      decaying = 1 / rank,
      normal = abs(stats::rnorm(nonzero))
    )
    where <- switch(
      placement,
      spread = floor((rank - 1) * genes / nonzero) + 1,
      first = rank,
      random = sample.int(genes, nonzero)
    )
    sign <- switch(
      signs,
      alternating = (-1)^(rank - 1),
      positive = 1,
      random = sample(c(-1, 1), nonzero, TRUE)
    )
    replace(numeric(genes), where, size * sign * sizes / sqrt(mean(sizes^2)))
  })
}

sets_noise <- function(model) is.null(family_of(model)$noise_sd(0))

model_genes <- function(model) {
  model$genes %||% model$covariance$genes
}

#' @export
print.omicsplan_regression_model <- function(x, ...) {
  trait <- family_of(x)$label
  if (is_resampling(x)) {
    say(
      "Resampling of ",
      commas(nrow(x$x)),
      " real samples of ",
      if (!is.null(x[["subjects"]])) paste(commas(max(x$subjects)), "subjects and "),
      commas(ncol(x$x) - count_free(x)),
      " genes, with ",
      trait
    )
    return(invisible(x))
  }
  say("Regression model of ", trait, " on ", commas(length(x$beta)), " genes: ", x$covariance$label)
  say(
    commas(sum(x$beta != 0)),
    " nonzero effects, signal variance ",
    figure(x$signal_variance),
    if (sets_noise(x)) paste(", sigma", figure(x$sigma)),
    ", signal-to-noise ratio ",
    figure(x$signal_variance / x$sigma^2)
  )
  departures <- unlist(x[c("unequal_variance", "nonlinearity", "measurement_error", "test_shift")])
  departures <- departures[departures != 0]
  if (length(departures) > 0) {
    say("Departures: ", paste(names(departures), departures, collapse = ", "))
  }
  invisible(x)
}
