#' Methods for a plan
#'
#' Printing a plan gives a paragraph for a proposal.
#'
#' @param x,object A plan from [plan_sample_size()] or [plan_screen()].
#' @param what `"best"` for the better method at each size, or `"methods"` for all.
#' @param metric Which forecast to draw; by default the target's, or `"r2"`.
#' @param ... Must be empty.
#' @return
#' * `tidy()` of a sample size plan: `n`, `method`, and `rmse`, `r2`, `share` and for two classes
#'   `auc`, each with the ends of its 80% interval as `_lower` and `_upper`. With a target, `chance`
#'   is that of meeting it.
#' * `tidy()` of a screen plan: `cells` for each guide or target, `total_cells`, `method`, `power`
#'   with its Monte Carlo standard error, `fdr`, `depth`, and with costs `cost`.
#' * `glance()`: the `verdict`, the size needed and the `method`. A screen has a row for each
#'   method and `depth`. With costs it has only each method's cheapest, with its `cost`, and with a
#'   budget also the `budget_cells` and `budget_depth` of most `budget_power`.
#' * `autoplot()`: a ggplot of the curves.
#' @name plan_results
#' @examples
#' pilot <- example_pilot(samples = 80)
#' plan <- plan_sample_size(pilot$x, pilot$y, target = c(r2 = 0.7), seed = 1)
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
  new_table(!!!x$answer)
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

metric_words <- function(metric, value) {
  switch(
    metric,
    rmse = paste("a root mean squared error of", figure(value)),
    r2 = sprintf("an R-squared of %.2f", value),
    auc = sprintf("an AUC of %.2f", value),
    share = paste(percent(value), "of the best attainable accuracy")
  )
}

plan_metric <- function(plan) {
  names(plan$target) %||% if ("auc" %in% names(plan$forecasts)) "auc" else "r2"
}

sample_plan_sentences <- function(plan) {
  answer <- plan$answer
  metric <- plan_metric(plan)
  size <- if (is.na(answer$n)) max(plan$n) else answer$n
  own <- plan$forecasts[plan$forecasts$method == answer$method, ]
  at_size <- function(column) {
    if (nrow(own) == 1) own[[column]] else stats::approx(log(own$n), own[[column]], log(size))$y
  }
  ends <- c(at_size(paste0(metric, "_lower")), at_size(paste0(metric, "_upper")))
  ends <- switch(metric, rmse = figure(ends), share = percent(ends), sprintf("%.2f", ends))
  c(
    if (is.null(plan$samples)) {
      paste(
        "We simulated",
        plan$replicates,
        "studies of each size from a stated model of",
        commas(plan$genes),
        "genes."
      )
    } else {
      paste(
        "We forecast prediction accuracy from a pilot of",
        commas(plan$samples),
        "samples and",
        commas(plan$genes),
        "genes."
      )
    },
    if (isFALSE(plan$signal)) {
      "The pilot shows no clear signal: it may have none, or be too small to tell."
    },
    if (!is.null(plan$target)) verdict_sentence(plan, if (is.na(answer$n)) at_size("chance")),
    if (!isFALSE(plan$signal) || identical(answer$verdict, "reachable")) {
      paste0(
        "With ",
        commas(size),
        " samples, ",
        method_words(answer$method),
        " is expected to do best, with ",
        metric_words(metric, at_size(metric)),
        " on new samples (80% interval ",
        ends[1],
        " to ",
        ends[2],
        ")."
      )
    },
    if (isTRUE(plan$signal) && size > 6 * plan$samples) {
      "That is over six times the pilot's size, beyond what back-tests have checked."
    }
  )
}

verdict_sentence <- function(plan, chance) {
  target <- metric_words(names(plan$target), plan$target)
  how <- if (is.null(plan$assurance)) {
    "on average"
  } else {
    paste("with", percent(plan$assurance), "assurance")
  }
  largest <- commas(max(plan$n))
  if (plan$answer$verdict == "reachable") {
    return(paste0(
      "To reach ",
      target,
      " ",
      how,
      ", the study needs ",
      if (plan$answer$n == min(plan$n)) "at most ",
      commas(plan$answer$n),
      " samples."
    ))
  }
  if (isFALSE(plan$signal)) {
    return(paste0("On this evidence, ", target, " is out of reach."))
  }
  opening <- if (plan$answer$verdict == "out of reach") {
    paste(capitalise(target), "is out of reach with up to", largest, "samples")
  } else {
    paste0(
      if (!is.null(plan$samples)) "The pilot is too weak to tell: ",
      largest,
      " samples are not shown to reach ",
      target,
      " ",
      how
    )
  }
  paste0(opening, "; the chance at that size is ", percent(chance), ".")
}
