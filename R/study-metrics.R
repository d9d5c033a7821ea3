# The built-in metrics. Those of a fit take what was observed, then what was predicted.

continuous_metrics <- function(observed, predicted) {
  mse <- mean((observed - predicted)^2)
  c(mse = mse, rmse = sqrt(mse), r2 = 1 - mse / mean((observed - mean(observed))^2))
}

# The Mann-Whitney statistic, in which a tie counts a half.
area_under_roc <- function(observed, predicted) {
  cases <- as.double(sum(observed))
  (sum(rank(predicted)[observed]) - cases * (cases + 1) / 2) / (cases * (length(observed) - cases))
}

# The slope of a logistic regression of the outcome on the predicted log odds. It is undefined for
# constant predictions, and infinite for ones that separate the classes.
calibration_slope <- function(observed, predicted) {
  link <- stats::qlogis(pmin(pmax(predicted, 1e-15), 1 - 1e-15))
  spread <- stats::sd(link)
  overlap <- any(observed) &&
    !all(observed) &&
    min(link[observed]) < max(link[!observed]) &&
    min(link[!observed]) < max(link[observed])
  if (!overlap || spread < 1e-6) {
    return(NA_real_)
  }
  design <- cbind(1, (link - mean(link)) / spread)
  coefficients <- c(0, 0)
  for (step in 1:50) {
    chance <- stats::plogis(drop(design %*% coefficients))
    information <- crossprod(design, design * (chance * (1 - chance))) + diag(1e-9, 2)
    move <- drop(solve(information, crossprod(design, observed - chance)))
    coefficients <- coefficients + move
    if (max(abs(move)) < 1e-5) break
  }
  coefficients[2] / spread
}

# The share of positives above each false positive rate. Within a tie the curve is a straight line.
sensitivity_at <- function(positive, score, rates) {
  if (!any(positive) || all(positive)) {
    return(rep(NA_real_, length(rates)))
  }
  ranked <- order(score, decreasing = TRUE)
  score <- score[ranked]
  ends <- c(score[-1] != score[-length(score)], TRUE)
  false <- c(0, cumsum(!positive[ranked])[ends] / sum(!positive))
  true <- c(0, cumsum(positive[ranked])[ends] / sum(positive))
  from <- findInterval(rates, false)
  to <- pmin(from + 1, length(false))
  true[from] +
    (true[to] - true[from]) * (rates - false[from]) / pmax(false[to] - false[from], 1e-300)
}

roc_rates <- c(0, 0.01, 0.025, seq(0.05, 1, by = 0.05))

# Of the K genes of largest `size`, the share that are true, K being the number of true ones. Genes
# tied for the last places count their expected share. A group earns at most its number of true
# genes.
recovery <- function(size, true, groups = NULL) {
  wanted <- sum(true)
  if (wanted == 0) {
    return(NA_real_)
  }
  last <- -sort.int(-size, partial = wanted)[wanted]
  # Duplicated genes tie exactly only in exact arithmetic.
  tied <- abs(size - last) <= 1e-9 * last
  above <- size > last & !tied
  places <- wanted - sum(above)
  if (is.null(groups)) {
    return((sum(true & above) + places * mean(true[tied])) / wanted)
  }
  tally <- function(chosen) tabulate(groups[chosen], max(groups))[unique(groups[true])]
  hits <- mapply(
    function(room, sure, ties) {
      drawn <- 0:min(ties, places)
      sum(pmin(sure + drawn, room) * stats::dhyper(drawn, ties, sum(tied) - ties, places))
    },
    tally(true),
    tally(above),
    tally(tied)
  )
  sum(hits) / wanted
}

call_cutoffs <- c(0, 0.01, 0.05, seq(0.1, 0.8, by = 0.05), 0.9, 1)

# A gene is called when its LFSR or FDR is below the cutoff. The curve's ends are none and all.
call_curve <- function(affected, significance) {
  first_called <- findInterval(significance + 1e-12, call_cutoffs[-length(call_cutoffs)]) + 1
  called <- function(which) cumsum(tabulate(first_called[which], length(call_cutoffs)))
  true <- called(affected)
  false <- called(!affected)
  cbind(
    cutoff = call_cutoffs,
    fpr = false / sum(!affected),
    tpr = true / sum(affected),
    fdp = false / pmax(true + false, 1)
  )
}

factor_metrics <- function(estimated, data) {
  true <- data$factors
  guide <- data$guides[, 1]
  match <- estimated[, which.max(abs(
    stats::cov(estimated, true[, 1]) / pmax(apply(estimated, 2, stats::sd), 1e-12)
  ))]
  squares <- sum(crossprod(estimated)^2) -
    2 * sum(crossprod(estimated, true)^2) +
    sum(crossprod(true)^2)
  c(
    effect_estimate = abs(stats::cov(match, guide) / stats::var(guide)),
    factor_error = sqrt(max(squares, 0)) / nrow(true)
  )
}

metric_names <- function(model) {
  if (is_screen(model)) {
    return(c("effect_estimate", "factor_error", "sensitivity", "power", "fdp", "calls"))
  }
  c(family_of(model)$metrics, if (!is.null(model$beta)) "recovery", "selected")
}

user_metrics <- function(metrics, offered) {
  vapply(
    names(metrics),
    function(name) {
      value <- call_user(metrics[[name]], offered)
      if (length(value) != 1 || !(is.numeric(value) || is.logical(value))) {
        stop(
          "Metric ",
          some(name),
          " must return one number, not ",
          describe_value(value),
          ".",
          call. = FALSE
        )
      }
      as.double(value)
    },
    0
  )
}
