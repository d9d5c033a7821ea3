# A plan from a pilot: its evidence, turned into one set of draws for every metric and method.

examine_pilot <- function(pilot, methods, specificity, threads) {
  pilot <- checked_pilot(pilot)
  model <- new_resampling_model(pilot, threads)
  model$sites <- pilot[["sites"]]
  model <- in_own_order(model)
  evidence <- pilot_evidence(model, methods, specificity, threads)
  about <- c(describe_pilot(pilot, evidence$genes), list(reading = describe_reading(pilot)))
  list(model = model, evidence = evidence, about = about)
}

plan_from_pilot <- function(pilot, known, n, goal, methods, threads) {
  examined <- remembered(examine_pilot, pilot, methods, goal$specificity, threads)
  model <- examined$model
  evidence <- examined$evidence
  plan <- forecast_pilot(evidence, model, known, n, goal, methods, curve_constants())
  chosen <- plan$answer$method
  plan$held_out <- evidence$held_out[[chosen]]
  if (!is.null(model[["sites"]])) {
    plan$sites <- site_accuracies(model, methods[[chosen]], chosen, goal$specificity, threads)
  }
  c(plan, examined$about)
}

# Splits follow the rows, so these are put in an order that depends only on their values.
in_own_order <- function(model) {
  y <- as.matrix(model$y)
  rows <- order(signif(Matrix::rowSums(model$x, na.rm = TRUE), 6), y[, 1])
  model$x <- model$x[rows, , drop = FALSE]
  model$y <- drop(y[rows, , drop = FALSE])
  model$subjects <- renumber(model[["subjects"]][rows])
  model$sites <- model[["sites"]][rows]
  model
}

describe_pilot <- function(pilot, genes) {
  list(
    samples = nrow(pilot$x),
    subjects = if (!is.null(pilot[["subjects"]])) count_subjects(pilot),
    genes = genes,
    trait = family_of(pilot)$label,
    classes = pilot[["classes"]],
    covariates = names(pilot[["covariates"]]),
    shares = subject_shares(pilot),
    wild = pilot[["wild"]]
  )
}

# The share of the subjects with a sample of each kind. A paired subject counts in both.
subject_shares <- function(pilot) {
  forecast <- forecast_of(pilot)
  y <- restored_trait(pilot)
  if (is.null(pilot[["subjects"]]) || length(forecast$counted) == 0) {
    return(forecast$shares(y))
  }
  has_kind <- lapply(split(seq_along(pilot$subjects), pilot$subjects), function(rows) {
    forecast$shares(y[rows]) > 0
  })
  colMeans(do.call(rbind, has_kind))
}

restored_trait <- function(model, rows = TRUE) {
  family_of(model)$restore(as.matrix(model$y)[rows, , drop = FALSE], model[["classes"]])
}

# Each method's strength across the pilot's folds, as a share of what the covariates leave.
pilot_strengths <- function(evidence, forecast, y, constants) {
  overfit <- 1 + constants$overfit / (0.9 * evidence$subjects)
  strengths <- vapply(evidence$scores$whole, forecast$strength, 0, y, overfit)
  strengths[is.na(strengths)] <- 0
  # Covariates cost no more than their terms do. A lower score comes from ties between folds.
  free <- evidence$free
  base <- if (free > 0) max(strengths[[".covariates"]], -free / evidence$subjects) else 0
  (strengths - base) / max(1 - base, 1e-3)
}

# A method's `estimate` of its strength, and its `pace` along the curve. It keeps the part of its
# lead in the pilot that is taken as real. For the rest it is like other methods of its kind: on
# public cohorts, those that select features need more subjects than ridge does.
method_evidence <- function(method, strength, seen, constants) {
  if (is.function(method)) {
    strength <- strength + optimism(strength, seen, constants)
  }
  lead <- on_pilot_scale(strength, seen) - on_pilot_scale((seen$lasso + seen$ridge) / 2, seen)
  real <- lead_share(lead, seen, constants)
  shared <- pilot_estimate(seen, constants)
  kind <- if (is.function(method)) {
    0
  } else if (method$variant == "pcr" || any(method$alpha > 0)) {
    -1
  } else {
    1
  }
  list(
    estimate = (1 - real) * shared + real * on_pilot_scale(strength, seen),
    pace = constants$ridge_pace^(kind * (1 - real))
  )
}

# `trait` needs only the pilot's `family`, `y` and `classes`.
forecast_pilot <- function(evidence, trait, known, n, goal, methods, constants) {
  forecast <- forecast_of(trait)
  y <- restored_trait(trait)
  strengths <- pilot_strengths(evidence, forecast, y, constants)
  seen <- c(evidence, lasso = strengths[[".lasso"]], ridge = strengths[[".ridge"]])
  sizes <- forecast_sizes(n)
  stated <- known_strength(known)
  if (!is.null(known) && evidence$free > 0) {
    alone <- max(forecast$strength(evidence$scores$whole$.covariates, y), 0)
    stated$strength <- max((stated$strength - alone) / max(1 - alone, 1e-3), 1e-3)
  }
  metrics_at <- function(strength, name) {
    error <- -c(evidence$scores$whole[[name]], r2 = 0)[["r2"]]
    overfit <- max(constants$overfit, (evidence$free == 0) * 0.9 * evidence$subjects * error)
    given <- study_conditions(sizes, evidence$subjects, goal$specificity, overfit, constants)
    beside_covariates(forecast, evidence, y, given, sizes)(strength, name)
  }
  chance <- forecast$at_strength(0, y, exactly(goal$specificity))
  of_method <- function(method, name) {
    own <- method_evidence(method, strengths[[name]], seen, constants)
    curves <- weigh_curves(seen, own$estimate, stated, constants)
    draws <- strength_draws(curves, seen, sizes, own$pace, constants)
    pilot <- if (evidence$free == 0) shape_evidence(forecast, evidence, name, y, goal, constants)
    metrics <- with_shape(metrics_at(draws, name), forecast$shaped, chance, pilot, constants)
    list(metrics = metrics, curves = curves, estimate = own$estimate, draws = draws)
  }
  fitted <- Map(of_method, methods, names(methods))
  is_known <- any(vapply(fitted, function(own) !is.null(own$curves[["known"]]), NA))
  alone <- if (evidence$free > 0) metrics_at(0 * fitted[[1]]$draws, ".covariates")
  lowest <- if (is_known || evidence$p_value <= signal_level) 0.1 else lowest_without_signal
  metrics <- lapply(fitted, `[[`, "metrics")
  table <- accuracy_table(metrics, sizes, goal, forecast$no_skill(y), alone, lowest)

  unaided <- is_met_unaided(alone %||% chance, goal, forecast$no_skill(y))
  leader <- fitted[[which.max(vapply(fitted, `[[`, 0, "estimate"))]]
  plan <- answer_from_pilot(
    table$forecasts,
    goal,
    evidence,
    function(pilots) larger_pilots(leader, seen, pilots, max(n), constants),
    needs_signal = !is_known && !unaided
  )
  at_size <- match(leading_methods(table$forecasts, plan$answer)$n[1], sizes)
  centres <- vapply(fitted, function(own) stats::median(own$draws[, at_size]), 0)
  c(
    plan,
    list(
      forecasts = table$forecasts,
      level = setdiff(
        names(which(centres[[plan$answer$method]] - centres < level_gap)),
        plan$answer$method
      ),
      observed = observed_metrics(evidence, names(methods), goal, forecast$no_skill(y), table$best),
      known = known,
      unaided = unaided,
      conflict = !is.null(known) && !is_known,
      prior = constants[c("traits", "cohorts")]
    )
  )
}

# Whether the target is met by `metrics` that owe nothing to the features. Those of covariates have
# a column for each size, and the last is the best.
is_met_unaided <- function(metrics, goal, no_skill) {
  metric <- names(goal$target)
  if (length(metric) == 0 || metric %in% c("share", "gain")) {
    return(FALSE)
  }
  values <- as.matrix(derive_metrics(metrics, goal, no_skill, 1)[[metric]])
  mean(direction(metric) * (values[, ncol(values)] - goal$target) >= 0) >= (goal$assurance %||% 0.5)
}

# A pilot with no signal cannot rule noise out, so its 80% interval is moved down to reach that. It
# then leaves this share of the draws below it.
lowest_without_signal <- 0.025

# Methods whose strengths are closer than this do about as well.
level_gap <- 0.02

shape_evidence <- function(forecast, evidence, name, y, goal, constants) {
  observed <- evidence$scores$whole[[name]]
  overfit <- 1 + constants$overfit / (0.9 * evidence$subjects)
  given <- replace(exactly(goal$specificity), "overfit", overfit)
  implied <- forecast$at_strength(forecast$strength(observed, y, overfit), y, given)
  list(subjects = evidence$subjects, observed = observed, implied = implied)
}

# The spread of the forecast at a `size`, if the pilot had as many subjects as `pilots` and showed
# what is now expected of it; and the chance of a signal, whose test is about that of a correlation.
larger_pilots <- function(fitted, seen, pilots, size, constants) {
  tried <- exp(seq(log(min(pilots)), log(max(pilots)), length.out = min(length(pilots), 5)))
  curves <- fitted$curves
  seen$subjects <- tried
  at_pilots <- curve_strengths(curves, 0.9 * tried, seen$genes, constants)
  expected <- c(at_pilots %*% curves$weights)
  estimates <- on_pilot_scale(expected + optimism(expected, seen, constants), seen)
  prior <- prior_weights(curves, seen, constants)[rep(1, length(tried)), , drop = FALSE]
  weights <- pilot_weights(prior, at_pilots, estimates, seen, constants)
  fisher <- c(to_fisher(curve_strengths(curves, size, seen$genes, constants)))
  centres <- c(weights %*% fisher)
  spreads <- sqrt(pmax(c(weights %*% fisher^2) - centres^2, 1e-6))
  powers <- stats::pnorm(
    sqrt(tried * seen$information * at_pilots) - stats::qnorm(1 - signal_level)
  )
  lapply(list(spread = spreads, signal = c(powers %*% curves$weights)), function(values) {
    stats::approx(log(tried), values, log(pilots), rule = 2)$y
  })
}

# The sizes of a table, and a last that stands for any number of samples.
forecast_sizes <- function(n) c(with_sizes_between(n), 1e7)

# The `forecasts` from each method's `metrics` at forecast_sizes(), and the `best` that any attains.
accuracy_table <- function(metrics, sizes, goal, no_skill, alone = NULL, lowest = 0.1) {
  last <- length(sizes)
  best <- do.call(pmax, lapply(unname(metrics), function(values) values[[1]][, last]))
  draws <- lapply(metrics, function(values) {
    lapply(derive_metrics(values, goal, no_skill, best, alone), `[`, TRUE, -last, drop = FALSE)
  })
  list(
    forecasts = forecast_table(
      draws,
      as.integer(sizes[-last]),
      goal,
      "median",
      names(draws[[1]])[1],
      lowest
    ),
    best = stats::median(best)
  )
}

# The methods' rows at the size that is named, or else at the largest.
leading_methods <- function(forecasts, answer) {
  size <- min(forecasts$n[which(forecasts$n >= answer$n)], max(forecasts$n))
  forecasts[forecasts$n == size, ]
}

# Adds what follows from a family's `metrics`, whose first is its own. `best` is the most of that
# which any size attains, and `alone` the metrics of the covariates alone.
derive_metrics <- function(metrics, goal, no_skill, best, alone = NULL) {
  metrics$share <- pmin(pmax(metrics[[1]] - no_skill, 0) / pmax(best - no_skill, 1e-9), 1) *
    (best - no_skill > 1e-9)
  if (!is.null(alone)) {
    metrics$gain <- metrics[[1]] - alone[[1]]
  }
  if (!is.null(goal$prevalence)) {
    found <- metrics$sensitivity * goal$prevalence
    cleared <- goal$specificity * (1 - goal$prevalence)
    metrics$ppv <- found / (found + 1 - goal$prevalence - cleared)
    metrics$npv <- cleared / (cleared + goal$prevalence - found)
  }
  metrics
}

# The pilot's own points: from fits to half of it, and across its folds.
observed_metrics <- function(evidence, methods, goal, no_skill, best) {
  point <- function(part, n, method) {
    scores <- evidence$scores[[part]]
    alone <- if (evidence$free > 0) as.list(scores$.covariates)
    metrics <- derive_metrics(as.list(scores[[method]]), goal, no_skill, best, alone)
    new_table(n = n, method = method, !!!metrics)
  }
  sizes <- c(evidence$subjects %/% 2, 0.9 * evidence$subjects)
  points <- Map(point, c("half", "whole"), sizes, rep(methods, each = 2))
  vctrs::vec_rbind(!!!unname(points))
}
