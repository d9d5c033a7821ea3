#' Methods for a plan
#'
#' Printing a plan gives a paragraph for a proposal.
#'
#' @param x,object A plan from [plan_sample_size()], [plan_discovery()] or [plan_screen()].
#' @param what `"best"` for the better method at each size, or `"methods"` for all.
#' @param metric Which forecast to draw; by default the target's, or the trait's own.
#' @param ... Must be empty.
#' @return
#' * `tidy()` of a sample size plan: `n`, `method`, and each metric that could be a target, with the
#'   ends of its 80% interval as `_lower` and `_upper`. With a target, `chance` is that of meeting
#'   it. A discovery plan has `genes` and `power` in the same way.
#' * `glance()` of those: the `verdict`; the size `n`, also as `cases` and `controls` or `events`;
#'   the best `method`, and whether another is `level` with it. `n_lower` and `n_upper` are where
#'   the ends of the 80% interval meet the target, and `Inf` is beyond the sizes of the plan. If the
#'   verdict is `"uncertain"`, `next_n` further pilot samples would more likely than not settle it,
#'   or else are as many as the plan's largest size allows.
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
  if (check_choice(what, c("best", "methods")) == "best") table[!duplicated(table$n), ] else table
}

#' @rdname plan_results
#' @export
glance.omicsplan_sample_plan <- function(x, ...) {
  check_no_dots(...)
  level <- if (!is.null(x[["level"]])) length(x$level) > 0
  new_table(!!!x$answer, !!!as.list(subject_counts(x, x$answer$n)), level = level)
}

# A size as cases and controls, or events. The last makes up the total, if they are all of it.
subject_counts <- function(plan, size) {
  shares <- plan[["shares"]]
  stats::setNames(as.integer(diff(round(size * cumsum(c(0, shares))))), names(shares))
}

#' @export
print.omicsplan_plan <- function(x, ...) {
  say(paste(
    if (inherits(x, "omicsplan_sample_plan")) {
      sample_plan_sentences(x)
    } else {
      screen_plan_sentences(x)
    },
    collapse = " "
  ))
  invisible(x)
}

method_words <- function(method) {
  words <- c(
    lasso = "the lasso",
    ridge = "ridge regression",
    elastic_net = "the elastic net",
    pcr = "principal component regression",
    gsfa = "GSFA",
    permutation = "the permutation test",
    welch = "Welch's test"
  )
  if (method %in% names(words)) words[[method]] else gsub("_", " ", method)
}

percent <- function(share) paste0(round(100 * share), "%")

plan_metrics <- function(plan) {
  sub("_lower$", "", grep("_lower$", names(plan$forecasts), value = TRUE))
}

# The first release put the error first.
own_metric <- function(plan) {
  metrics <- plan_metrics(plan)
  c(intersect(c("auc", "r2"), metrics), metrics)[1]
}

plan_metric <- function(plan) names(plan$target) %||% own_metric(plan)

size_unit <- function(plan) if (is.null(plan[["subjects"]])) "samples" else "subjects"
