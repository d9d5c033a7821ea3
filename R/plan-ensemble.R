# Forecasts from an ensemble of truths, weighted by how well each reproduces a pilot's own curve.
#
# A truth says what share of the trait's variance genes can explain, and splits that between a few
# strong directions and many weak ones. Its learning curve has a closed form, so thousands of truths
# cost less than one simulated study. The priors and allowances below were tuned by quantile loss on
# simulated truths and on the tuning tasks of the back-test in inst/bench.

draw_truths <- function(count, genes) {
  log_uniform <- function(low, high) exp(stats::runif(count, log(low), log(high)))
  explainable <- stats::rbeta(count, 2, 1.4) * (stats::runif(count) > 0.1)
  easy_share <- stats::runif(count)
  few <- log_uniform(1, min(genes, 5))
  many <- pmin(log_uniform(few, 4 * genes), genes)
  # Finding k effects among p genes costs about log(p / k) samples more for each than knowing them.
  search <- stats::runif(count, 0, 1.3)
  cost <- function(effects) effects * (1 + search * log(genes / effects))
  list(
    floor = 1 - explainable,
    signal = cbind(easy_share, 1 - easy_share) * explainable,
    cost = cbind(cost(few), cost(many)),
    # From ridge's gradual onset at 1 to the sudden one of a threshold.
    sharpness = log_uniform(1, 3),
    # The intercept and the choice of penalty cost some samples' worth.
    overhead = log_uniform(5, 14)
  )
}

# Each truth's mean squared error at each size, over the trait's variance. What is not yet learnt
# acts as noise for the rest, so the error is a fixed point (Sollich 2002; Donoho et al. 2009).
learning_curves <- function(truths, sizes) {
  pace <- truths$signal / truths$cost
  vapply(
    sizes,
    function(n) {
      error <- 1
      for (step in 1:15) {
        learnt <- n * pace / error
        error <- truths$floor +
          rowSums(truths$signal / (1 + learnt^truths$sharpness)^(1 / truths$sharpness))
      }
      error * (1 + truths$overhead / n)
    },
    truths$floor
  )
}

# For each truth: its log weight, and the mean and standard deviation of the log of the trait's
# variance, by generalised least squares on the logs of the pilot's mean losses.
weigh_truths <- function(curves, losses, y) {
  rows <- cbind((y - mean(y))^2 * length(y) / (length(y) - 1), losses)
  rows <- rows + 1e-9 * mean(rows[, 1])
  means <- colMeans(rows)
  # Rows understate the noise, as they also trained the fits, and no truth is exactly right.
  misfit <- 0.03^2 * 100 / length(y) + (0.11 * log(means / means[1]))^2
  noise <- stats::cov(sweep(rows, 2, means, "/")) / length(y)
  precision <- solve(1.3 * noise + diag(misfit))
  # Squared errors are skewed, so the log of their mean usually falls short.
  gaps <- -sweep(log(cbind(1, curves)), 2, log(means) + 0.75 * diag(noise))
  level <- drop(gaps %*% rowSums(precision)) / sum(precision)
  gaps <- gaps - level
  # A Student t likelihood keeps one odd point from deciding everything.
  list(
    log_weight = -6 * log1p(rowSums((gaps %*% precision) * gaps) / 8),
    level = level,
    level_sd = 1 / sqrt(sum(precision))
  )
}

# Plausible results of a study at each of `sizes`: for each method, a matrix of draws by sizes for
# each metric. They allow for the pilot's uncertainty, and for one study's own luck.
forecast_draws <- function(curve, pilot, sizes, seed) {
  count <- 4000
  with_own_generator(seed, {
    truths <- draw_truths(count, ncol(pilot$x))
    seen <- learning_curves(truths, curve$sizes)
    ahead <- learning_curves(truths, sizes)
    picks <- stats::runif(count)
    luck <- matrix(stats::rnorm(2 * count), count)
  })
  lapply(curve$methods, function(losses) {
    fit <- weigh_truths(seen, losses, pilot$y)
    weights <- cumsum(exp(fit$log_weight - max(fit$log_weight)))
    chosen <- findInterval(picks * weights[count], weights) + 1
    floor <- truths$floor[chosen]
    error <- ahead[chosen, , drop = FALSE]
    spread <- sqrt((0.05 * log(error / seen[chosen, ncol(seen)]))^2 + (0.3 * (1 - floor / error))^2)
    error <- error * exp(luck[, 1] * spread)
    draws <- list(
      rmse = sqrt(error * exp(fit$level[chosen] + luck[, 2] * fit$level_sd)),
      r2 = 1 - error
    )
    forecast_of(pilot)$add_draws(draws, 1 - floor, pilot$y)
  })
}

share_of <- function(reached, best) {
  pmin(pmax(reached, 0) / pmax(best, 1e-9), 1) * (best > 1e-9)
}

# Of calibrated probabilities whose log odds are normal.
logistic_scores <- function(mean, sd) {
  chance <- stats::plogis(mean + sd * stats::qnorm(stats::ppoints(2000)))
  prevalence <- mean(chance)
  controls_below <- (cumsum(1 - chance) - (1 - chance) / 2) / sum(1 - chance)
  c(
    prevalence = prevalence,
    r2 = 1 - mean(chance * (1 - chance)) / (prevalence * (1 - prevalence)),
    auc = sum(chance * controls_below) / sum(chance)
  )
}

# Two classes are forecast by their Brier score, and such probabilities tie that to an AUC.
auc_from_r2 <- function(prevalence) {
  scores <- vapply(
    c(0, 1.3^(-12:15)),
    function(sd) {
      gap <- function(mean) logistic_scores(mean, sd)[["prevalence"]] - prevalence
      logistic_scores(stats::uniroot(gap, c(-12, 12) * (1 + sd))$root, sd)
    },
    numeric(3)
  )
  stats::approxfun(scores["r2", ], scores["auc", ], rule = 2)
}
