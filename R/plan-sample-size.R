#' How many samples do I need?
#'
#' Forecasts how well a trait will be predicted as a study grows, which method to use, and the
#' smallest size that reaches a target.
#'
#' @details
#' From a pilot, each method is fitted to parts of it, which gives the start of a learning curve.
#' Thousands of possible truths, which differ in their noise floor and in how thinly their signal is
#' spread, are weighted by how well they reproduce that start. The forecast is their median, and the
#' interval holds 80% of them. It is wide when the pilot says little. Back-tests on real data reach
#' six times the pilot's size, and show where the forecast and its assurance fall short; see
#' `vignette("performance")`. Samples must be independent: with repeated measures or batches the
#' forecast is too hopeful.
#'
#' From a model, studies of each size are simulated. The forecast is their mean, and the interval
#' holds 80% of them.
#'
#' The verdict is one of:
#' * `"reachable"`: the target is met within the sizes `n`.
#' * `"out of reach"`: its chance is under 20% at the largest size, or the pilot shows no signal.
#' * `"uncertain"`: it may be met, but not with the chance that was asked for.
#'
#' @param x A pilot's expression, with at least 20 samples, in any of the forms in
#'   [omicsplan_inputs]; or a [regression_model()].
#' @param y The pilot's trait: numbers, or two classes.
#' @param n The sizes to forecast. The answer lies between the smallest and the largest. By default,
#'   1 to 10 times the pilot's size, or 25 to 1,600 for a model.
#' @param target One named number: `c(rmse = )`, `c(r2 = )`, for two classes `c(auc = )`, or
#'   `c(share = )` for a share of the best attainable R-squared (or AUC above 0.5). For two classes,
#'   `rmse` and `r2` are those of the predicted probabilities.
#' @param assurance The chance with which the target must be met, such as 0.8. By default it must
#'   be met on average.
#' @param methods The built-in methods to choose from, as in [run_study()].
#' @param replicates For a model, the number of studies simulated at each size.
#' @inheritParams fit_penalized
#' @return A plan with the methods in [plan_results].
#' @examples
#' pilot <- example_pilot(samples = 80)
#' plan <- plan_sample_size(pilot$x, pilot$y, target = c(r2 = 0.7), seed = 1)
#' plan
#' tidy(plan)
#'
#' model <- regression_model(cov_ar1(100), beta_pattern(100, 10), snr = 2)
#' plan_sample_size(model, n = c(50, 200), target = c(r2 = 0.5), replicates = 30, seed = 1)
#' @export
plan_sample_size <- function(
  x,
  y = NULL,
  n = NULL,
  target = NULL,
  assurance = NULL,
  methods = c("lasso", "ridge"),
  replicates = 100,
  assay = NULL,
  seed = NULL,
  threads = NULL,
  transform = "auto"
) {
  if (!is.null(n)) {
    n <- sort(unique(check_counts(n, lower = 10)))
  }
  if (!is.null(assurance)) {
    assurance <- check_number(assurance, 0.5, 0.99)
  }
  methods <- read_methods(methods, screen = FALSE)
  if (any(vapply(methods, is.function, TRUE))) {
    refuse("A plan takes built-in methods only; see {.fn run_study} for your own.")
  }
  goal <- list(target = target, assurance = assurance)
  plan <- if (inherits(x, "omicsplan_model")) {
    if (is_screen(x) || is_resampling(x) || !is.null(y)) {
      refuse("Give a pilot and its trait, or a regression_model() alone.")
    }
    plan_from_model(
      x,
      n %||% (25L * as.integer(2^(0:6))),
      goal,
      methods,
      replicates,
      resolve_seed(seed),
      threads
    )
  } else {
    pilot <- standardize_pilot(read_regression(x, y, assay, transform = transform), threads)
    plan_from_pilot(pilot, n, goal, methods, resolve_seed(seed), threads)
  }
  structure(c(plan, goal), class = c("omicsplan_sample_plan", "omicsplan_plan"))
}

forecast_of <- function(object) {
  family <- family_of(object)
  family$forecast %||%
    refuse(c(
      "A sample size cannot be forecast for {family$label}.",
      i = "{.fn run_study} gives its accuracy at any size, from a {.fn regression_model} or a
           {.fn resampling_model}."
    ))
}

forecast_metrics <- function(object) c("rmse", "r2", forecast_of(object)$metrics, "share")

check_target <- function(target, metrics) {
  force(metrics)
  if (is.null(target)) {
    return()
  }
  if (!is.numeric(target) || length(target) != 1 || !isTRUE(names(target) %in% metrics)) {
    refuse(c(
      "{.arg target} must be one number named {.or {.val {metrics}}}, as in {.code c(r2 = 0.6)}.",
      i = if (identical(names(target), "auc") && !"auc" %in% metrics) {
        "An AUC needs two classes. Give a trait of 0 and 1 as {.code y == 1}."
      }
    ))
  }
  check_number(target, 0, if (names(target) == "rmse") Inf else 1, open = "lower")
}

plan_from_pilot <- function(pilot, n, goal, methods, seed, threads) {
  samples <- length(pilot$y)
  check_target(goal$target, forecast_metrics(pilot))
  pilot$y <- drop(pilot$y)
  if (samples < 20) {
    refuse("A pilot of {samples} samples is too small to forecast from; it needs 20.")
  }
  lacking <- forecast_of(pilot)$fewest(pilot$y)
  if (!is.null(lacking)) {
    refuse("A pilot needs {lacking}.")
  }
  n <- n %||% as.integer(round(samples * c(1, 1.5, 2, 3, 4, 6, 8, 10)))
  curve <- pilot_losses(pilot, methods, seed, threads)
  sizes <- sort(union(n, geometric_sizes(range(n), 30)))
  forecasts <- forecast_table(forecast_draws(curve, pilot, sizes, seed), sizes, goal, stats::median)
  answer <- answer_target(forecasts, goal)
  signal <- shows_signal(curve)
  # Without a signal the forecast rests on the priors alone, which is no ground for a study.
  needs_signal <- !identical(names(goal$target), "rmse") || goal$target < stats::sd(pilot$y)
  if (!signal && !is.null(goal$target) && needs_signal) {
    answer[c("verdict", "n")] <- list("out of reach", NA_integer_)
  }
  errors <- vapply(curve$methods, colMeans, curve$sizes)
  list(
    forecasts = forecasts,
    n = n,
    answer = answer,
    samples = samples,
    genes = ncol(pilot$x),
    signal = signal,
    observed = new_table(
      n = rep(curve$sizes, ncol(errors)),
      method = rep(names(methods), each = nrow(errors)),
      rmse = sqrt(c(errors)),
      r2 = 1 - c(errors) / stats::var(pilot$y)
    )
  )
}

geometric_sizes <- function(ends, count) {
  unique(as.integer(round(exp(seq(log(ends[1]), log(ends[2]), length.out = count)))))
}

plan_from_model <- function(model, n, goal, methods, replicates, seed, threads) {
  check_target(goal$target, forecast_metrics(model))
  replicates <- check_count(replicates, lower = 10)
  forecast <- function(sizes) {
    forecast_table(
      simulated_draws(model, sizes, methods, replicates, seed, threads),
      sizes,
      goal,
      mean
    )
  }
  forecasts <- forecast(n)
  answer <- answer_target(forecasts, goal)
  # A learning curve can bend sharply, so the step in which it crosses is looked at more closely.
  if (isTRUE(answer$n > min(n))) {
    between <- setdiff(geometric_sizes(c(max(n[n < answer$n]), min(n[n >= answer$n])), 6), n)
    if (length(between) > 0) forecasts <- vctrs::vec_rbind(forecasts, forecast(between))
  }
  forecasts <- forecasts[order(forecasts$n), ]
  list(
    forecasts = forecasts,
    n = n,
    answer = answer_target(forecasts, goal),
    genes = length(model$beta),
    replicates = replicates
  )
}

simulated_draws <- function(model, sizes, methods, replicates, seed, threads) {
  metrics <- lapply(
    stats::setNames(nm = setdiff(c("rmse", "r2"), metric_names(model))),
    function(name) {
      function(observed, predicted) continuous_metrics(observed, predicted)[[name]]
    }
  )
  study <- run_study(
    model,
    sizes,
    methods,
    replicates,
    metrics = metrics,
    test_rows = 4000,
    seed = seed,
    threads = threads
  )
  study$share <- forecast_of(model)$share(study, model)
  by_method <- split(plain_table(study)[forecast_metrics(model)], in_order(study$method))
  lapply(by_method, lapply, matrix, nrow = replicates)
}

# Larger is better once multiplied by this.
direction <- function(metric) if (identical(metric, "rmse")) -1 else 1

# A row for each size and method. `chance` is that of meeting the target, and `assured` is the value
# that must meet it.
forecast_table <- function(draws, sizes, goal, centre) {
  metric <- names(goal$target) %||% "rmse"
  sign <- direction(metric)
  table <- vctrs::vec_rbind(
    !!!unname(Map(
      function(own, method) {
        columns <- list(n = sizes, method = method)
        for (name in names(own)) {
          columns[[name]] <- apply(own[[name]], 2, centre, na.rm = TRUE)
          columns[[paste0(name, "_lower")]] <- column_quantiles(own[[name]], 0.1)
          columns[[paste0(name, "_upper")]] <- column_quantiles(own[[name]], 0.9)
        }
        new_table(
          !!!columns,
          chance = if (!is.null(goal$target)) {
            colMeans(sign * own[[metric]] >= sign * goal$target, na.rm = TRUE)
          },
          assured = if (is.null(goal$assurance)) {
            columns[[metric]]
          } else {
            column_quantiles(own[[metric]], 0.5 - sign * (goal$assurance - 0.5))
          }
        )
      },
      draws,
      names(draws)
    ))
  )
  # The best method comes first at each size.
  table[order(table$n, -sign * table$assured), ]
}

column_quantiles <- function(values, probability) {
  apply(values, 2, stats::quantile, probability, na.rm = TRUE, names = FALSE)
}

# The smallest size at which `values`, taken as straight in the log of size, reach `level`.
first_crossing <- function(sizes, values, level) {
  after <- which(values >= level)[1]
  if (is.na(after) || after == 1 || is.na(values[after - 1])) {
    return(sizes[after])
  }
  step <- after - 1:0
  size <- exp(stats::approx(values[step], log(sizes[step]), level)$y)
  min(as.integer(ceiling(size)), sizes[after])
}

answer_target <- function(forecasts, goal) {
  best <- forecasts[!duplicated(forecasts$n), ]
  last <- best[nrow(best), ]
  if (is.null(goal$target)) {
    return(list(verdict = NA_character_, n = NA_integer_, method = last$method))
  }
  sign <- direction(names(goal$target))
  n <- first_crossing(best$n, sign * best$assured, sign * goal$target)
  if (!is.na(n)) {
    return(list(verdict = "reachable", n = n, method = best$method[best$n >= n][1]))
  }
  list(
    verdict = if (isTRUE(last$chance >= 0.2)) "uncertain" else "out of reach",
    n = n,
    method = last$method
  )
}
