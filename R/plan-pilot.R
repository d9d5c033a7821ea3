# A plan from a pilot: its evidence, turned into one set of draws for every metric and method.

plan_from_pilot <- function(pilot, n, goal, methods, threads) {
  check_pilot_samples(pilot)
  model <- in_own_order(new_resampling_model(pilot, threads))
  evidence <- pilot_evidence(model, methods, goal$specificity, threads)
  plan <- forecast_pilot(evidence, model, n, goal, methods, learnt_constants()$accuracy)
  c(plan, describe_pilot(pilot, evidence$genes))
}

# Splits follow the rows, so these are put in an order that depends only on their values.
in_own_order <- function(model) {
  y <- as.matrix(model$y)
  rows <- order(signif(Matrix::rowSums(model$x, na.rm = TRUE), 6), y[, 1])
  model$x <- model$x[rows, , drop = FALSE]
  model$y <- drop(y[rows, , drop = FALSE])
  if (!is.null(model[["subjects"]])) {
    model$subjects <- match(model$subjects[rows], unique(model$subjects[rows]))
  }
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
    shares = forecast_of(pilot)$shares(restored_trait(pilot, !duplicated(model_subjects(pilot))))
  )
}

restored_trait <- function(model, rows = TRUE) {
  family_of(model)$restore(as.matrix(model$y)[rows, , drop = FALSE], model[["classes"]])
}

# `trait` needs only the pilot's `family`, `y` and `classes`.
forecast_pilot <- function(evidence, trait, n, goal, methods, learnt) {
  forecast <- forecast_of(trait)
  own <- forecast$metrics[1]
  y <- restored_trait(trait)
  sizes <- with_sizes_between(n)
  # The last size stands for any number of samples.
  ahead <- c(sizes, 1e3 * max(evidence$subjects, sizes))
  given <- list(
    subjects = evidence$subjects,
    specificity = goal$specificity,
    luck = independent_normals(2),
    overfit = rep(1 + learnt$overfit / ahead, each = draw_count)
  )
  genes <- Map(
    strength_draws,
    methods,
    evidence$strengths[names(methods)],
    list(evidence),
    list(ahead),
    list(learnt)
  )
  metrics_at <- beside_covariates(forecast, evidence, y, given, ahead)
  metrics <- Map(metrics_at, genes, names(genes))
  best <- do.call(pmax, lapply(unname(metrics), function(values) values[[own]][, length(ahead)]))
  alone <- metrics_at(0 * genes[[1]], ".covariates")
  describe <- function(values) {
    values <- derive_metrics(values, goal, forecast$no_skill(y), best, if (evidence$free > 0) alone)
    lapply(values, function(draws) draws[, seq_along(sizes), drop = FALSE])
  }
  forecasts <- forecast_table(lapply(metrics, describe), sizes, goal, "median", own)

  unaided <- forecast_table(list(none = describe(alone)), max(n), goal, "median", own)
  plan <- answer_from_pilot(
    forecasts,
    goal,
    evidence$subjects,
    function(pilots) learnt_spread(accuracy_terms(evidence, learnt$link, max(n), pilots), learnt),
    noise = mean(later_strength(evidence, learnt) <= learnt$faint),
    needs_signal = is.na(answer_target(unaided, goal)$n)
  )
  size <- leading_methods(forecasts, plan$answer)$n[1]
  centres <- vapply(genes, function(draws) stats::median(draws[, match(size, sizes)]), 0)
  behind <- centres[[plan$answer$method]] - centres
  c(
    plan,
    list(
      forecasts = forecasts,
      level = setdiff(names(methods)[behind < learnt$level], plan$answer$method),
      observed = observed_metrics(
        evidence,
        names(methods),
        goal,
        forecast$no_skill(y),
        stats::median(best)
      )
    )
  )
}

# Draws by sizes, for a method with this `strength` in the pilot. All methods share the draws of the
# better of the lasso and ridge, and differ from them by their leads.
strength_draws <- function(method, strength, evidence, sizes, learnt) {
  terms_at <- function(sizes) {
    lead <- function(own, selects) drop(lead_terms(evidence, sizes, own, selects) %*% learnt$lead)
    # A lasso on components is like neither, so it gets the less hopeful of the two leads.
    selects <- if (method$variant == "pcr") c(TRUE, FALSE) else any(method$alpha > 0)
    own <- do.call(pmin, lapply(selects, lead, own = strength))
    terms <- accuracy_terms(evidence, learnt$link, sizes)
    centre <- learnt_centre(terms, learnt)
    gap <- own - pmax(lead(evidence$lasso, TRUE), 0)
    moved <- to_link(from_link(centre, learnt$link) + gap, learnt$link)
    c(terms, list(shift = (moved - centre) * (gap * (moved - centre) > 0)))
  }
  learnt_draws(terms_at, learnt, evidence$subjects, sizes)
}

# Whether a pilot shows a signal is judged at one growth, whatever sizes are asked for.
later_strength <- function(evidence, learnt) {
  terms_at <- function(sizes) accuracy_terms(evidence, learnt$link, sizes)
  learnt_draws(terms_at, learnt, evidence$subjects, 6 * evidence$subjects)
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
