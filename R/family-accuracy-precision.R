# How precisely a cohort measures each metric. A family's `precision` lists these.
#
# `variance(values, share)` is n times the metric's variance in a cohort of n, where `values` holds
# the model's metrics and `share` is that of cases or events. `influence(observed, predicted,
# specificity)` is what each sample adds to the metric, times their number.

# Of the share of hits among a `part` of the cohort. `hits()` gives NA for the other samples.
share_precision <- function(metric, part, hits) {
  list(
    variance = function(values, share) values[[metric]] * (1 - values[[metric]]) / part(share),
    influence = function(observed, predicted, specificity) {
      hit <- hits(observed, predicted, specificity)
      ifelse(is.na(hit), 0, hit - mean(hit, na.rm = TRUE)) / mean(!is.na(hit))
    }
  )
}

is_called <- function(observed, predicted, specificity) {
  predicted > stats::quantile(predicted[!observed], specificity, names = FALSE)
}

# The slope of a regression on `link`, whose samples have these `residuals` and `weights`.
slope_influence <- function(link, residuals, weights = 1 + 0 * link) {
  centred <- link - stats::weighted.mean(link, weights)
  centred * residuals / mean(weights * centred^2)
}

# Archer et al. (2021).
continuous_precision <- list(
  r2 = list(
    variance = function(values, share) 4 * values$r2 * (1 - values$r2)^2,
    influence = function(observed, predicted, specificity) {
      errors <- (observed - predicted)^2
      squares <- (observed - mean(observed))^2
      (squares * mean(errors) / mean(squares) - errors) / mean(squares)
    }
  ),
  calibration_slope = list(
    variance = function(values, share) (1 - values$r2) / values$r2,
    influence = function(observed, predicted, specificity) {
      slope_influence(predicted, stats::lm.fit(cbind(1, predicted), observed)$residuals)
    }
  )
)

# Riley et al. (2021), who take the AUC's variance from Newcombe (2006).
two_class_precision <- list(
  auc = list(
    variance = function(values, share) {
      auc <- values$auc
      auc * (1 - auc) * ((1 - auc) / (2 - auc) + auc / (1 + auc)) / (2 * share * (1 - share))
    },
    influence = function(observed, predicted, specificity) {
      own_share <- ifelse(observed, mean(observed), mean(!observed))
      others_below <- rank(predicted) - stats::ave(predicted, observed, FUN = rank)
      placed <- others_below / (length(observed) * (1 - own_share))
      (ifelse(observed, placed, 1 - placed) - area_under_roc(observed, predicted)) / own_share
    }
  ),
  sensitivity = share_precision("sensitivity", identity, function(observed, ...) {
    ifelse(observed, is_called(observed, ...), NA)
  }),
  specificity = share_precision("specificity", \(share) 1 - share, function(observed, ...) {
    ifelse(observed, NA, !is_called(observed, ...))
  }),
  accuracy = share_precision("accuracy", \(share) 1, function(observed, predicted, ...) {
    observed == (predicted > 0.5)
  }),
  calibration_slope = list(
    variance = function(values, share) logistic_slope_variance(values$auc, share),
    influence = function(observed, predicted, specificity) {
      link <- stats::qlogis(pmin(pmax(predicted, 1e-15), 1 - 1e-15))
      fit <- suppressWarnings(stats::glm.fit(cbind(1, link), observed, family = stats::binomial()))
      slope_influence(link, observed - fit$fitted.values, fit$weights)
    }
  )
)

# The inverse of the slope's information, for calibrated log odds that are normal in each class.
logistic_slope_variance <- function(auc, share) {
  scores <- stats::qnorm(stats::ppoints(200))
  gaps <- sqrt(2) * stats::qnorm(pmax(auc, 0.501))
  link <- stats::qlogis(share) +
    outer(gaps, c(scores, scores)) +
    outer(gaps^2 / 2, rep(c(1, -1), each = 200))
  moment <- function(power) {
    drop((stats::dlogis(link) * link^power) %*% rep(c(share, 1 - share) / 200, each = 200))
  }
  1 / (moment(2) - moment(1)^2 / moment(0))
}

many_class_precision <- list(
  accuracy = share_precision("accuracy", \(share) 1, function(observed, predicted, ...) {
    max.col(predicted, "first") == as.integer(observed)
  })
)

survival_influences <- list(
  concordance = function(observed, predicted, specificity) {
    fit <- survival::concordancefit(observed, predicted, reverse = TRUE, influence = 1)
    length(predicted) * c(fit$dfbeta)
  },
  calibration_slope = function(observed, predicted, specificity) {
    length(predicted) * c(stats::residuals(survival::coxph(observed ~ predicted), "dfbeta"))
  }
)

# Neither variance has a formula, so both are read off simulated cohorts.
survival_precision <- Map(
  function(metric, influence) {
    variance <- function(values, share) {
      cohorts <- survival_cohorts(share)
      exp(stats::approx(cohorts["score", ], log(cohorts[metric, ]), values$concordance, rule = 2)$y)
    }
    list(variance = variance, influence = influence)
  },
  names(survival_influences),
  survival_influences
)

# Exponential times, a normal log hazard of several spreads, and follow-up that ends at a uniform
# time so that `events` of the subjects have theirs seen. Sizes are searched for, so the last is
# kept.
survival_cohorts <- function(events) {
  if (!identical(the$survival_cohorts$events, events)) {
    count <- ceiling(min(1500 / events, 20000))
    drawn <- with_own_generator(
      1,
      list(score = stats::rnorm(count), time = stats::rexp(count), end = stats::runif(count))
    )
    cohort <- function(spread) {
      link <- spread * drawn$score
      time <- drawn$time / exp(link)
      end <- drawn$end * stats::quantile(time / drawn$end, events, names = FALSE)
      y <- survival::Surv(rank(pmin(time, end)), time <= end)
      variances <- vapply(survival_influences, function(influence) mean(influence(y, link)^2), 0)
      c(score = cox_family$score(y, link)[[1]], variances)
    }
    spreads <- c(0.1, 0.2, 0.35, 0.6, 1, 1.6, 2.5, 5)
    the$survival_cohorts <- list(events = events, table = vapply(spreads, cohort, numeric(3)))
  }
  the$survival_cohorts$table
}
