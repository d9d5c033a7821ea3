#' A plan in brief
#'
#' `summary()` gives a plan's answer, a table of sizes, and how the answer moves with each
#' assumption. `format()` gives the paragraph for a proposal, followed by any advice, as text.
#' [write_report()] puts all of them in a file.
#'
#' @param object A plan from [plan_discovery()], [plan_sample_size()], [plan_validation()] or
#'   [plan_screen()].
#' @param x The result of `summary()`.
#' @param ... Must be empty.
#' @return A list of the `answer` and its `aim`, as text, and the two tables `sizes` and
#'   `assumptions`. The tables hold rounded text, for reading; `tidy()` of the plan has the numbers.
#'   Each row of `assumptions` changes one thing and keeps the rest.
#' @name plan_summary
#' @examples
#' summary(plan_discovery(assay_model("cell lines"), fold_change = 2, target = c(power = 0.8)))
#' @export
summary.omicsplan_plan <- function(object, ...) {
  check_no_dots(...)
  kind <- plan_kind(object)
  structure(
    list(
      answer = kind$answer(object),
      aim = kind$aim(object),
      sizes = kind$sizes(object),
      assumptions = kind$assumptions(object)
    ),
    class = "omicsplan_plan_summary"
  )
}

#' @rdname plan_summary
#' @export
print.omicsplan_plan_summary <- function(x, ...) {
  show <- function(title, table) {
    cat("\n", title, "\n", sep = "")
    print(as.data.frame(table, optional = TRUE), row.names = FALSE, right = FALSE)
  }
  say(x$answer, ". ", x$aim)
  show("Sizes", x$sizes)
  if (nrow(x$assumptions) > 1) {
    show("How the answer moves", x$assumptions)
  }
  invisible(x)
}

# What summaries, reports and the web page need of each kind of plan. `method` is the name of the
# Markdown file that states it.
plan_kind <- function(plan) {
  sample <- list(answer = size_answer, aim = size_aim, sizes = forecast_sizes_table)
  switch(
    class(plan)[1],
    omicsplan_discovery_plan = c(
      sample,
      title = "Sample size for finding changed features",
      assumptions = discovery_assumptions,
      method = "discovery",
      backtest = discovery_backtest
    ),
    omicsplan_sample_plan = c(
      sample,
      title = "Sample size for building a predictor",
      assumptions = accuracy_assumptions,
      method = if (is.null(plan[["replicates"]])) "accuracy" else "simulation",
      backtest = accuracy_backtest
    ),
    omicsplan_validation_plan = list(
      title = "Sample size for validating a predictor",
      answer = validation_answer,
      aim = validation_aim,
      sizes = validation_sizes_table,
      assumptions = validation_assumptions,
      method = "validation",
      backtest = validation_backtest
    ),
    omicsplan_screen_plan = list(
      title = "Cells for a CRISPR screen",
      answer = screen_answer,
      aim = screen_aim,
      sizes = screen_sizes_table,
      assumptions = screen_assumptions,
      method = "screen",
      backtest = screen_backtest
    )
  )
}

size_answer <- function(plan) {
  if (is.null(plan$target)) {
    paste("A forecast for", span_words(plan$n), size_unit(plan))
  } else if (plan$answer$verdict == "reachable" && plan$answer$n > min(plan$n)) {
    size_and_counts(with_design_shares(plan), plan$answer$n)
  } else {
    plan_headline(plan)
  }
}

span_words <- function(values) paste(commas(unique(range(values))), collapse = " to ")

size_aim <- function(plan) {
  if (is.null(plan$target)) {
    return("No target was set.")
  }
  paste0(
    "The target is ",
    stated_metric(plan),
    if (length(plan[["scenario"]]) > 0) scenario_words(plan, plan$scenario),
    if (!is.null(plan$assurance)) paste(", with", stated_percent(plan$assurance), "assurance"),
    ".",
    if (lacks_signal(plan) && !is.null(plan[["p_value"]])) {
      paste0(
        " The pilot shows no clear signal (",
        p_value_words(plan$p_value),
        "), so no size is named."
      )
    }
  )
}

# A forecast and its 80% interval.
forecast_cell <- function(plan, metric, size) {
  at <- vapply(paste0(metric, c("", "_lower", "_upper")), forecast_at, 0, plan = plan, size = size)
  shown <- vapply(at, metric_value, "", metric = metric, width = at[3] - at[2])
  sprintf("%s (%s to %s)", shown[1], shown[2], shown[3])
}

forecast_sizes_table <- function(plan) {
  sizes <- sort(union(plan$n, planned_size(plan)))
  is_discovery <- inherits(plan, "omicsplan_discovery_plan")
  metrics <- if (is_discovery) c("power", "genes") else union(plan_metric(plan), own_metric(plan))
  labels <- c(power = "Power", genes = "Discoveries")
  columns <- lapply(metrics, function(metric) {
    vapply(sizes, forecast_cell, "", plan = plan, metric = metric)
  })
  names(columns) <- paste(
    if (is_discovery) labels else vapply(metrics, metric_label, ""),
    "(80% interval)"
  )
  at <- function(column) vapply(sizes, forecast_at, 0, plan = plan, column = column)
  new_table(
    !!!stats::setNames(list(commas(sizes)), capitalise(size_unit(plan))),
    !!!columns,
    "Chance of the target" = if (!is.null(plan$target)) vapply(at("chance"), chance_words, ""),
    Cost = if (!is.null(plan[["costs"]])) commas(round(sizes * at("cost")[1] / sizes[1]))
  )
}

validation_answer <- function(plan) {
  facts <- glance(plan)
  if (is.na(facts$n)) capitalise(facts$verdict) else size_and_counts(plan, facts$n)
}

validation_aim <- function(plan) {
  aims <- vapply(vctrs::vec_chop(plan$criteria), criterion_words, "", plan = plan)
  paste0("The target is ", listed(aims), ".")
}

validation_sizes_table <- function(plan) {
  n <- max(plan$criteria$n)
  sizes <- if (is.na(n)) 100 * 2^(0:4) else sort(c(n, rounded_size(n * c(0.5, 0.75, 1.5, 2))))
  metrics <- plan$criteria[!duplicated(plan$criteria$metric), ]
  columns <- lapply(vctrs::vec_chop(metrics), function(criterion) {
    ends <- lapply(
      validation_interval(criterion, sizes),
      vapply,
      metric_value,
      "",
      metric = criterion$metric
    )
    paste(ends$lower, "to", ends$upper)
  })
  names(columns) <- paste("Expected 95% interval of the", vapply(metrics$metric, metric_noun, ""))
  new_table(!!!stats::setNames(list(commas(sizes)), capitalise(size_unit(plan))), !!!columns)
}

screen_unit <- function(plan) if (isTRUE(plan$by_target)) "target" else "guide"

screen_answer <- function(plan) {
  options <- glance(plan)
  best <- options[order(options[["cost"]] %||% options$cells, options$cells)[1], ]
  if (is.na(best$cells)) {
    return(paste(
      "Out of reach with up to",
      commas(max(plan$forecasts$cells)),
      "cells for each",
      screen_unit(plan)
    ))
  }
  paste0(
    if (best$cells == min(plan$forecasts$cells)) "At most ",
    commas(best$cells),
    " cells for each ",
    screen_unit(plan),
    ", analysed by ",
    method_words(best$method),
    if (best$depth != 1) paste0(", at ", best$depth, " times the depth")
  )
}

screen_aim <- function(plan) {
  paste(
    "The target is to find",
    stated_percent(plan$power),
    "of the effects of at least",
    plan$min_effect,
    "standard deviations."
  )
}

screen_sizes_table <- function(plan) {
  table <- screen_forecasts(plan)
  table <- table[order(table$method, table$depth, table$cells), ]
  new_table(
    Method = capitalise(vapply(table$method, method_words, "")),
    Depth = if (any(table$depth != 1)) paste(table$depth, "times"),
    !!!stats::setNames(list(commas(table$cells)), paste("Cells for each", screen_unit(plan))),
    "Cells in all" = commas(table$total_cells),
    Power = ifelse(is.na(table$power), "", percent(table$power)),
    Cost = if (!is.null(table[["cost"]])) commas(round(table$cost))
  )
}
