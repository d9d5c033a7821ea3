# A Surv is a matrix. As one complex number for each sample, a time and an event, it can be matched
# and subset like any other trait. The strata of glmnet's stratifySurv() stay an attribute.
pack_survival <- function(values) {
  if (!inherits(values, "Surv")) {
    return(values)
  }
  if (attr(values, "type") == "mright") {
    refuse(c(
      "The status of {.arg y} is a factor, which {.fn Surv} takes for several kinds of event.",
      i = "Say which is the event, as in
           {.code Surv(time, status == {some(rev(attr(values, 'states'))[1])})}."
    ))
  }
  if (attr(values, "type") != "right") {
    refuse("Survival times must be right-censored, as in {.code Surv(time, event)}.")
  }
  values <- unclass(values)
  structure(
    complex(real = values[, 1], imaginary = values[, 2]),
    names = rownames(values),
    strata = attr(values, "strata")
  )
}

# exp(-H(t) exp(link)) for each of `new_link`, where H is the cumulative hazard of one stratum. Of d
# tied deaths, each has their mean weight, and the r-th finds r / d of their risk gone (Efron 1977).
cox_survival <- function(y, link, weights, new_link, times) {
  rows <- order(y[, 1])
  time <- y[rows, 1]
  centre <- mean(link)
  risk <- (weights * exp(link - centre))[rows]
  died <- y[rows, 2] > 0
  at_risk <- rev(cumsum(rev(risk)))[match(time[died], time)]
  tie <- match(time[died], time[died])
  tied_mean <- function(values) stats::ave(values[died], tie)
  hazards <- tied_mean(weights[rows]) / (at_risk - (seq_along(tie) - tie) * tied_mean(risk))
  cumulative <- c(0, cumsum(hazards))[findInterval(times, time[died]) + 1]
  exp(-exp(outer(new_link - centre, log(cumulative), "+")))
}

cox_family <- list(
  traits = "survival",
  label = "a survival trait",
  accepts = is.complex,
  read = function(y) {
    if (!is.complex(y)) {
      refuse("A Cox model needs {.arg y} from {.code survival::Surv(time, event)}.")
    }
    known <- !is.na(y)
    if (any(Re(y[known]) < 0 | !is.finite(y[known]))) {
      refuse("{.arg y} has a negative or infinite time. Set a missing one to {.code NA}.")
    }
    if (sum(Im(y[known])) < 2) {
      refuse("A Cox model needs at least 2 events, and {.arg y} has {sum(Im(y[known]))}.")
    }
    times <- ifelse(known, Re(y), NA)
    # As in coxph(), times that differ only by rounding are tied.
    times[known] <- survival::aeqSurv(survival::Surv(times[known]))[, 1]
    list(y = cbind(times, Im(y), deparse.level = 0))
  },
  restore = function(y, classes) survival::Surv(y[, 1], y[, 2]),
  has_intercept = FALSE,
  weighs_rows = FALSE,
  survival = cox_survival,
  predictions = list(link = function(link, classes) link[, 1], response = function(link, classes) {
    exp(link[, 1])
  }),
  compare = function(y, fitted, classes) {
    list(.time = y[, 1], .event = y[, 2] > 0, .fitted = fitted)
  },
  title = "Cox",
  describe = function(classes) "Models the log relative hazard",
  error_label = "partial likelihood deviance",
  metrics = "concordance",
  score = function(observed, predicted, specificity) {
    fit <- survival::concordancefit(observed, predicted, reverse = TRUE, std.err = FALSE)
    c(concordance = fit$concordance[[1]])
  },
  # The log of an exponential time has a Gumbel distribution.
  noise_sd = function(intercept) pi / sqrt(6),
  # The rate of leaving the study that censors this share of the times.
  simulation = function(signal_sd, intercept, classes, censoring) {
    links <- signal_sd * stats::qnorm(stats::ppoints(1000))
    gap <- function(log_rate) mean(stats::plogis(log_rate - links)) - censoring
    log_rate <- if (censoring > 0) stats::uniroot(gap, c(-1, 1), extendInt = "upX")$root else -Inf
    list(settings = exp(intercept + log_rate))
  },
  forecast = list(
    metrics = "concordance",
    score = function(observed, predicted, specificity) cox_family$score(observed, predicted),
    # The squared correlation of normal pairs with this concordance, with its sign.
    strength = function(scores, y, overfit = 1) {
      r <- sinpi(scores[["concordance"]] - 0.5)
      r * abs(r)
    },
    at_strength = function(strength, y, pilot) {
      list(concordance = 0.5 + sign(strength) * asin(sqrt(pmin(abs(strength), 1))) / pi)
    },
    no_skill = function(y) 0.5,
    counted = "events",
    typical = function(share) survival::Surv(seq_len(1000), seq_len(1000) <= round(1000 * share)),
    precision = survival_precision,
    precision_source = "come from a large simulated cohort with proportional hazards",
    shares = function(y) c(events = mean(y[, 2])),
    # Martingale residuals, whose products with a gene are the log-rank score.
    numbers = function(y) {
      at_risk <- nrow(y) + 1 - rank(y[, 1], ties.method = "min")
      hazard <- cumsum((y[, 2] / at_risk)[order(y[, 1])])
      cbind(y[, 2] - hazard[rank(y[, 1], ties.method = "max")])
    },
    information = function(y) mean(y[, 2]),
    lacks = function(y, subjects) if (length(unique(subjects[y[, 2] > 0])) < 5) "at least 5 events"
  )
)
