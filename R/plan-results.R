#' Methods for a plan
#'
#' Printing a plan gives a paragraph for a proposal, and beneath it any advice, which is meant for
#' you and not for the proposal. `format()` gives the same as text, with the paragraph first.
#'
#' @param x,object A plan from [plan_sample_size()] or [plan_screen()]. For the other plans, see
#'   [discovery_results] and [plan_validation()].
#' @param what `"best"` for the better method at each size, or `"methods"` for all. `"pilot"` gives
#'   the pilot's own scores, and `"sites"` the accuracy at each `site`, from a model that was
#'   trained on `mixed` sites and from one that had `left_out` that site.
#' @param metric Which forecast to draw; by default the target's, or the trait's own.
#' @param ... Must be empty.
#' @return
#' * `tidy()` of a sample size plan: `n`, `method`, and each metric that could be a target, with the
#'   ends of its 80% interval as `_lower` and `_upper`. With a target, `chance` is that of meeting
#'   it.
#' * `glance()` of those: the `verdict`; the size `n`, also as `cases` and `controls` or `events`;
#'   the best `method`, and whether another does about as well (`level`). Sizes are rounded up.
#'   `n_lower` and `n_upper` are where the ends of the 80% interval meet the target, and `Inf` is
#'   beyond the sizes of the plan. If the verdict is `"uncertain"`, `next_n` further pilot samples
#'   would more likely than not settle it, or else are as many as the plan's largest size allows.
#'   `p_value` is that of the pilot's test for a signal, and `site_loss` the accuracy that is lost
#'   at a site that was left out.
#' * `tidy()` of a screen plan: `cells` for each guide or target, `total_cells`, `method`, `power`
#'   with its Monte Carlo standard error, `fdr`, `depth`, and with costs `cost`.
#' * `glance()` of a screen plan: the `verdict` and the size needed, for each method and `depth`.
#'   With costs it has only each method's cheapest, with its `cost`, and with a budget also the
#'   `budget_cells` and `budget_depth` of most `budget_power`.
#' * `autoplot()`: a ggplot of the curves.
#' @name plan_results
#' @examples
#' pilot <- example_pilot(samples = 80)
#' plan <- plan_sample_size(pilot$x, pilot$y, target = c(r2 = 0.6))
#' glance(plan)
#' autoplot(plan)
NULL

#' @rdname plan_results
#' @export
tidy.omicsplan_sample_plan <- function(x, what = "best", ...) {
  check_no_dots(...)
  table <- x$forecasts[x$forecasts$n %in% x$n, names(x$forecasts) != "assured"]
  switch(
    check_choice(what, c("best", "methods", "pilot", "sites")),
    best = table[!duplicated(table$n), ],
    methods = table,
    pilot = x[["observed"]] %||% refuse("This plan has no scores from a pilot."),
    sites = x[["sites"]] %||% refuse("This plan was made without a {.arg site}.")
  )
}

#' @rdname plan_results
#' @export
glance.omicsplan_sample_plan <- function(x, ...) {
  check_no_dots(...)
  new_table(
    !!!x$answer,
    !!!as.list(subject_counts(x, x$answer$n)),
    level = if (!is.null(x[["level"]])) length(x$level) > 0,
    p_value = x[["p_value"]],
    site_loss = site_loss(x[["sites"]])
  )
}

# A size as cases and controls, or events. A subject with several samples counts once in each class
# that it has one in, so those need not add up to the size.
subject_counts <- function(plan, size) {
  shares <- plan[["shares"]]
  stats::setNames(as.integer(diff(round(size * cumsum(c(0, shares))))), names(shares))
}

#' @export
print.omicsplan_plan <- function(x, ...) {
  say(paste(format(x), collapse = "\n\n"))
  invisible(x)
}

# The size that is named, or else the largest.
planned_size <- function(plan) if (is.na(plan$answer$n)) max(plan$n) else plan$answer$n

# A column of the chosen method's forecasts, at any size within them.
forecast_at <- function(plan, column, size) {
  own <- plan$forecasts[plan$forecasts$method == plan$answer$method, ]
  if (nrow(own) == 1) own[[column]] else stats::approx(log(own$n), own[[column]], log(size))$y
}

plan_metrics <- function(plan) {
  sub("_lower$", "", grep("_lower$", names(plan$forecasts), value = TRUE))
}

# The first release put the error first.
own_metric <- function(plan) {
  metrics <- plan_metrics(plan)
  c(intersect(c("auc", "r2", if (isTRUE(plan[["model"]]$is_stated)) "power"), metrics), metrics)[1]
}

plan_metric <- function(plan) names(plan$target) %||% own_metric(plan)
