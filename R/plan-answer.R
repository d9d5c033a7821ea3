# From draws of what studies would reach, to the one table that the verdict, the paragraph and the
# figure are all read from.
#
# `draws` has, for each method, a matrix of draws by sizes for each metric. A `goal` has the
# `target` and the `assurance`.

# A target is out of reach when its chance is below this at the largest size. It is small because
# giving up on a study that would succeed costs more than a larger pilot does.
faint_chance <- 0.02

read_goal <- function(target, assurance, metrics) {
  list(target = check_metric_values(target, metrics), assurance = read_assurance(assurance))
}

read_assurance <- function(assurance) if (!is.null(assurance)) check_number(assurance, 0.5, 0.99)

read_sizes <- function(n, default) {
  if (is.null(n)) as.integer(round(default)) else sort(unique(check_counts(n, lower = 10)))
}

geometric_sizes <- function(ends, count) {
  unique(as.integer(round(exp(seq(log(ends[1]), log(ends[2]), length.out = count)))))
}

with_sizes_between <- function(n) sort(union(n, geometric_sizes(range(n), 30)))

# Up to two digits, and from 50 to 100 to a multiple of five. A forecast supports no more.
rounded_size <- function(size) {
  step <- ifelse(size < 100, 1 + 4 * (size > 50), 10^floor(log10(size) - 1))
  as.integer(ceiling(size / step) * step)
}

# A row for each size and method, the best first. `chance` is that of meeting the target, and
# `assured` is the value that must meet it. The `centre` is "median" or "mean", and the share of
# the draws that are worse than the 80% interval is `lowest`.
forecast_table <- function(draws, sizes, goal, centre, metric, lowest = 0.1) {
  metric <- names(goal$target) %||% metric
  sign <- direction(metric)
  describe <- function(own, method) {
    columns <- list(n = sizes, method = method)
    for (name in names(own)) {
      ranks <- c(0.5, lowest, lowest + 0.8, 1 - (goal$assurance %||% 0.5))
      levels <- if (direction(name) > 0) ranks else 1 - ranks[c(1, 3, 2, 4)]
      values <- column_quantiles(own[[name]], levels)
      if (centre == "mean") {
        values[c(1, if (is.null(goal$assurance)) 4)] <- list(colMeans(own[[name]], na.rm = TRUE))
      }
      columns[paste0(name, c("", "_lower", "_upper"))] <- values[1:3]
      if (name == metric) assured <- values[[4]]
    }
    chance <- if (!is.null(goal$target)) {
      colMeans(sign * own[[metric]] >= sign * goal$target, na.rm = TRUE)
    }
    new_table(!!!columns, chance = chance, assured = assured)
  }
  table <- vctrs::vec_rbind(!!!unname(Map(describe, draws, names(draws))))
  table[order(table$n, -sign * table$assured), ]
}

# As quantile() on each column, from one sort of them all.
column_quantiles <- function(values, levels) {
  sorted <- values[order(col(values), values)]
  known <- pmax(colSums(!is.na(values)), 1)
  lapply(levels, function(level) {
    place <- (known - 1) * level
    at <- function(rank) sorted[(seq_along(known) - 1) * nrow(values) + rank + 1]
    at(floor(place)) + (at(ceiling(place)) - at(floor(place))) * (place %% 1)
  })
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

# The same, rounded. Being a hundredth over a round size does not cost a whole step.
rounded_crossing <- function(sizes, values, level) {
  size <- first_crossing(sizes, values, level)
  if (isTRUE(size > min(sizes))) {
    min(max(rounded_size(size / 1.01), min(sizes) + 1L), max(sizes))
  } else {
    size
  }
}

# No size is named unless the evidence `excludes_noise`.
answer_target <- function(forecasts, goal, excludes_noise = TRUE) {
  best <- forecasts[!duplicated(forecasts$n), ]
  answer <- list(
    verdict = NA_character_,
    n = NA_integer_,
    method = best$method[nrow(best)],
    n_lower = NA_real_,
    n_upper = NA_real_,
    next_n = NA_integer_
  )
  if (is.null(goal$target)) {
    return(answer)
  }
  metric <- names(goal$target)
  sign <- direction(metric)
  crossing <- function(column) rounded_crossing(best$n, sign * best[[column]], sign * goal$target)
  if (excludes_noise) {
    answer$n <- crossing("assured")
  }
  if (is.na(answer$n) && !isTRUE(best$chance[nrow(best)] >= faint_chance)) {
    return(replace(answer, "verdict", "out of reach"))
  }
  answer$verdict <- if (is.na(answer$n)) "uncertain" else "reachable"
  answer$method <- best$method[best$n >= min(answer$n, max(best$n), na.rm = TRUE)][1]
  ends <- vapply(paste0(metric, c("_lower", "_upper")), crossing, 0)
  ends <- c(replace(ends, is.na(ends), Inf), if (is.na(answer$n)) Inf else answer$n)
  replace(answer, c("n_lower", "n_upper"), as.list(range(ends)))
}

# `larger(pilots)` gives, for pilots of those sizes, the forecast's `spread` at the largest size and
# the chance that they show a `signal`.
answer_from_pilot <- function(forecasts, goal, evidence, larger, needs_signal = TRUE) {
  signal <- evidence$p_value <= signal_level
  answer <- answer_target(forecasts, goal, signal || !needs_signal)
  further <- if (identical(answer$verdict, "uncertain")) {
    further_samples(forecasts, goal, evidence$subjects, larger, needs_signal && !signal)
  }
  answer$next_n <- further$next_n %||% NA_integer_
  list(
    answer = answer,
    signal = signal,
    p_value = evidence$p_value,
    test = evidence[["test"]],
    needs_signal = needs_signal,
    next_chance = further$chance
  )
}

# How many more pilot samples would more likely than not give a verdict, and that `chance`.
#
# Today's forecast at the largest size is taken as a standard normal, by its ranks. A larger pilot
# leaves a share of its spread, and moves its centre by the rest.
further_samples <- function(forecasts, goal, pilot_size, larger, lacks_signal) {
  largest <- max(forecasts$n)
  if (largest <= pilot_size) {
    return(list(next_n = NA_integer_))
  }
  sizes <- geometric_sizes(c(min(ceiling(1.1 * pilot_size), largest), largest), 60)
  ahead <- larger(c(pilot_size, sizes))
  left <- pmin(ahead$spread[-1] / ahead$spread[1], 0.999)
  moved <- sqrt(1 - left^2)
  target <- stats::qnorm(1 - forecasts$chance[match(largest, forecasts$n)])
  named <- stats::pnorm(-(target + left * stats::qnorm(goal$assurance %||% 0.5)) / moved)
  chance <- pmin(named, if (lacks_signal) ahead$signal[-1] else 1) +
    stats::pnorm((target + left * stats::qnorm(faint_chance)) / moved)
  enough <- c(which(chance >= 0.5), length(sizes))[1]
  list(next_n = rounded_size(sizes[enough] - pilot_size), chance = chance[enough])
}
