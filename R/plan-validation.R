#' How many samples to test a model?
#'
#' Gives the size of a validation cohort: new subjects on whom a finished model is scored, and not
#' refitted. The size either makes the 95% confidence interval of its accuracy as narrow as `width`,
#' or keeps that interval `above` a value.
#'
#' @details
#' | Trait | Metrics | The variance of each, from |
#' |---|---|---|
#' | Numbers | `r2`, `calibration_slope` | Archer et al. (2021) |
#' | Two classes | `auc`, `calibration_slope` | Riley et al. (2021) |
#' | Two classes | `sensitivity`, `specificity`, `accuracy` | The binomial distribution |
#' | Many classes | `accuracy` | The binomial distribution |
#' | Survival | `concordance`, `calibration_slope` | A large simulated cohort |
#'
#' The calibration slope is that of a regression of the trait on the model's predictions. It is 1
#' if they are neither too bold nor too timid. Sensitivity and specificity are those of a threshold
#' that is fixed before the validation.
#'
#' Those formulas take the model's scores to be normal. A fit, and a plan from a pilot, also have
#' real predictions for samples that were left out. Each variance is then multiplied by how much
#' more, or less, the metric varies in those, which allows for skewed traits and for a plan's
#' repeated samples. `tidy()` gives that multiple as `inflation`.
#'
#' Without `assurance`, the model is taken to be as accurate as is expected. The interval then has
#' its `width` on average, and stays `above` with a power of 80%. With `assurance`, each criterion
#' is met with that chance, which also allows for the doubt about the model's accuracy. A cohort
#' always gets at least 20 subjects, and 10 cases, controls or events.
#'
#' @param x A plan from [plan_sample_size()], for the model that its study will give; a fit from
#'   [fit_penalized()] or [fit_pcr()], with its cross-validated accuracy; or a [known_accuracy()].
#' @param width The whole width of the 95% interval, for one or more metrics, such as `c(auc =
#'   0.1)`. By default it is 0.1 for the trait's own metric, unless `above` is given.
#' @param above Values that the 95% interval must stay above, such as `c(auc = 0.7)`.
#' @param assurance The chance with which each criterion must be met, such as 0.8.
#' @param cases The share of cases, or of subjects with an event, in the validation cohort. By
#'   default, that of `x`.
#' @param specificity The specificity at which the threshold is set. By default, a plan's own, or
#'   0.9.
#' @return A plan. Printing it gives a paragraph for a proposal. `glance()` has the `verdict`, the
#'   size `n` that meets every criterion, and its `cases` and `controls` or `events`. `tidy()` has a
#'   row for each criterion, with the `expected` value of its metric and the size `n` that it needs.
#'   `autoplot()` draws each interval against the size.
#' @references
#' Archer et al. (2021). Minimum sample size for external validation of a clinical prediction model
#' with a continuous outcome. *Statistics in Medicine* 40, 133-146.
#'
#' Riley et al. (2021). Minimum sample size for external validation of a clinical prediction model
#' with a binary outcome. *Statistics in Medicine* 40, 4230-4251.
#' @examples
#' model <- known_accuracy(auc = 0.8, cases = 0.2)
#' plan_validation(model, width = c(auc = 0.1, calibration_slope = 0.4))
#' glance(plan_validation(model, above = c(auc = 0.7), assurance = 0.9))
#'
#' pilot <- example_pilot(samples = 80)
#' plan <- plan_validation(plan_sample_size(pilot$x, pilot$y, target = c(r2 = 0.6)))
#' tidy(plan)
#' autoplot(plan)
#' @export
plan_validation <- function(
  x,
  width = NULL,
  above = NULL,
  assurance = NULL,
  cases = NULL,
  specificity = NULL
) {
  code <- repeating_code("plan_validation")
  if (!is.null(specificity)) {
    specificity <- check_number(specificity, 0, 1, open = c("lower", "upper"))
  }
  model <- model_to_validate(x, specificity)
  forecast <- forecast_of(model)
  if (!is.null(cases)) {
    if (length(forecast$counted) == 0) {
      refuse("{.arg cases} is for two classes or survival, not for {family_of(model)$label}.")
    }
    model$shares <- forecast$shares(forecast$typical(read_share(cases, Inf, forecast$counted[1])))
  }
  if (length(model$shares) < length(forecast$counted)) {
    refuse("This plan did not store its share of cases. Give it as {.arg cases}.")
  }
  offered <- names(forecast$precision)
  width <- check_metric_values(width, offered, single = FALSE)
  above <- check_metric_values(above, offered, single = FALSE)
  if (is.null(width) && is.null(above)) {
    width <- stats::setNames(0.1, forecast$metrics[1])
  }
  assurance <- read_assurance(assurance)
  criteria <- list(
    criterion = rep(c("width", "above"), c(length(width), length(above))),
    metric = names(c(width, above)),
    value = c(width, above)
  )
  structure(
    c(
      model[intersect(
        c("family", "shares", "specificity", "source", "subjects", "samples"),
        names(model)
      )],
      list(
        criteria = validation_criteria(criteria, model, assurance),
        validated = model,
        reading = x[["reading"]],
        code = code,
        assurance = assurance,
        version = package_version_text()
      )
    ),
    class = c("omicsplan_validation_plan", "omicsplan_plan")
  )
}

validation_criteria <- function(criteria, model, assurance) {
  rows <- Map(
    validation_criterion,
    criteria$criterion,
    criteria$metric,
    criteria$value,
    list(model),
    list(assurance)
  )
  vctrs::vec_rbind(!!!unname(rows))
}

interval_quantile <- stats::qnorm(0.975)

# A metric's standard error in a cohort of n is its `spread` over the root of n.
validation_criterion <- function(criterion, metric, value, model, assurance) {
  precision <- forecast_of(model)$precision
  inflation <- variance_inflation(model, metric)
  spread <- function(values, metric) {
    sqrt(precision[[metric]]$variance(lapply(values, as_share), counted_share(model$shares)))
  }
  true <- Map(
    function(expected, doubt) expected + (!is.null(assurance)) * doubt * independent_normals(2),
    model$values,
    model$doubts
  )
  luck <- independent_normals(3)
  spreads <- lapply(stats::setNames(nm = names(true)), spread, values = true)
  chance <- function(n) {
    error <- sqrt(inflation / n)
    if (criterion == "above") {
      margin <- (true[[metric]] - value) / (error * spreads[[metric]])
      return(mean(stats::pnorm(margin - interval_quantile)))
    }
    seen <- Map(function(own, spread) own + error * spread * luck, true, spreads)
    mean(2 * interval_quantile * error * spread(seen, metric) <= value)
  }
  expected <- sqrt(inflation) * spread(model$values, metric)
  n <- if (criterion == "width" && is.null(assurance)) {
    ceiling((2 * interval_quantile * expected / value)^2)
  } else {
    smallest_size(function(n) chance(n) >= (assurance %||% 0.8))
  }
  new_table(
    metric = metric,
    criterion = criterion,
    value = value,
    expected = model$values[[metric]],
    n = as_size(max(n, 20, ceiling(10 / model$shares - 1e-9))),
    inflation = inflation,
    spread = expected,
    needed = as_size(n)
  )
}

# The share of the samples that are cases or have an event. Paired subjects count on both sides.
counted_share <- function(shares) unname(shares[1]) / max(sum(shares), 1)

as_share <- function(values) pmin(pmax(values, 0.001), 0.999)

largest_cohort <- 1e6

as_size <- function(n) if (isTRUE(n <= largest_cohort)) as.integer(n) else NA_integer_

# By bisection, for a test that holds from some size on.
smallest_size <- function(suffices) {
  ends <- c(9, largest_cohort + 1)
  while (diff(ends) > 1) {
    middle <- mean(ends) %/% 1
    ends[1 + suffices(middle)] <- middle
  }
  ends[2]
}

# How much more a metric varies in real held-out predictions than its formula says. A few subjects
# show that poorly, so the ratio is drawn towards 1.
variance_inflation <- function(model, metric) {
  held_out <- model[["held_out"]]
  if (is.null(held_out)) {
    return(1)
  }
  forecast <- forecast_of(model)
  y <- family_of(model)$restore(held_out$y, model[["classes"]])
  influence <- forecast$precision[[metric]]$influence(y, held_out$predicted, model$specificity)
  sums <- rowsum(influence, held_out[["subjects"]] %||% seq_along(influence))
  values <- lapply(held_out_values(model), as_share)
  stated <- forecast$precision[[metric]]$variance(values, counted_share(forecast$shares(y)))
  ratio <- length(sums) * sum(sums^2) / length(influence)^2 / stated
  if (isTRUE(ratio > 0 && is.finite(ratio))) ratio^(length(sums) / (length(sums) + 30)) else 1
}
