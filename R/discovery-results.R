#' Methods for a discovery plan
#'
#' Printing a plan gives a paragraph for a proposal, and beneath it any advice. The paragraph is
#' about the first `fold_change`, and about the cheapest design or else the first.
#'
#' @param x,object A plan from [plan_discovery()].
#' @param what `"sizes"`, `"fold_change"`, `"genes"` or `"expression"`.
#' @param metric `"power"` or `"genes"`; by default the target's.
#' @param ... Must be empty.
#' @return
#' * `tidy()`: a row for each size `n`, and for each `fold_change`, `reads` and `cells`. It has the
#'   number of `genes` called and the `power`, with the ends of their 80% intervals as `_lower` and
#'   `_upper`. With a target, `chance` is that of meeting it, and with costs there is the `cost`.
#' * `tidy(x, "fold_change")`: the smallest `fold_change` that each size finds with the target
#'   power, or with 80%.
#' * `tidy(x, "genes")`: the `power` for each `gene` of a pilot, were it to change, at the size that
#'   is named or else the largest. `level` is its mean count, or its mean value.
#'   `tidy(x, "expression")` gives the same by bands of level, with the `share` of features in each.
#' * `glance()`: the `verdict` and the size `n`, as in [plan_results], for each scenario, and the
#'   `smallest_fold_change` that this size finds. With costs it has only each fold change's cheapest
#'   design, with its `cost`. With a budget, `budget_n`, `budget_reads` and `budget_cells` are the
#'   design that gives the most `budget_power`, or `budget_genes`.
#' * `autoplot()`: a ggplot against the size, or with costs against the cost.
#' @name discovery_results
#' @examples
#' lines <- assay_model("cell lines")
#' plan <- plan_discovery(lines, fold_change = c(1.5, 2), target = c(power = 0.8))
#' glance(plan)
#' tidy(plan, "expression")
#' autoplot(plan)
NULL

#' @rdname discovery_results
#' @export
tidy.omicsplan_discovery_plan <- function(x, what = "sizes", ...) {
  check_no_dots(...)
  if (what %in% c("sizes", "best", "methods")) {
    table <- x[["all_forecasts"]] %||% x$forecasts
    return(table[table$n %in% x$n, setdiff(names(table), c("assured", "method"))])
  }
  what <- check_choice(what, c("sizes", "fold_change", "genes", "expression"))
  if (!isTRUE(x[["model"]]$is_stated)) {
    refuse("That table needs a plan with a {.arg fold_change}.")
  }
  switch(
    what,
    fold_change = new_table(
      n = x$n,
      fold_change = smallest_fold_change(
        x$scenario,
        x$n,
        x$model,
        planned_power(x),
        x$assurance,
        NULL
      )
    ),
    genes = gene_powers(x),
    expression = level_powers(x)
  )
}

# The `level` and `power` of each of the `bins`, at the plan's size.
bin_powers <- function(plan, bins) {
  study <- core_studies(new_table(!!!plan$scenario, n = planned_size(plan), luck = 1), plan$model)
  calls <- cpp_stated_calls(bins, plan$model$evidence$prior_freedom, study, new_job())
  level <- if (study$is_counted > 0) 2^(bins$level + study$log_depth) else bins$level
  list(level = level, power = colMeans(matrix(calls$power, 2)))
}

gene_powers <- function(plan) {
  evidence <- plan$model$evidence
  if (is.null(evidence[["table"]])) {
    refuse(
      "An {.fn assay_model} names no features. {.code tidy(x, \"expression\")} has its levels."
    )
  }
  bins <- cpp_bin_genes(evidence$table, evidence$freedom + evidence$prior_freedom, 5, 0)
  new_table(
    gene = evidence$table$gene,
    !!!lapply(bin_powers(plan, bins), \(own) colMeans(matrix(own, 5)))
  )
}

level_powers <- function(plan) {
  bins <- plan$model$evidence$bins
  powers <- bin_powers(plan, bins)
  edges <- if (is.null(plan$model$evidence[["reads"]])) pretty(powers$level, 4) else c(0, 10^(1:4))
  band <- findInterval(powers$level, edges)
  sums <- rowsum(cbind(bins$weight, bins$weight * powers$power), band)
  used <- sort(unique(band))
  new_table(
    from = edges[used],
    to = c(edges, Inf)[used + 1],
    share = sums[, 1],
    power = sums[, 2] / sums[, 1]
  )
}

#' @rdname discovery_results
#' @export
glance.omicsplan_discovery_plan <- function(x, ...) {
  if (is.null(x[["answers"]])) {
    return(NextMethod())
  }
  check_no_dots(...)
  of_answer <- function(answer) {
    bought <- if (!is.null(x$budget)) best_buy(x, answer[["fold_change"]])
    budget <- if (!is.null(bought)) {
      own <- c(
        bought[intersect(c("n", "reads", "cells"), names(bought))],
        stats::setNames(bought["value"], bought$metric)
      )
      stats::setNames(own, paste0("budget_", names(own)))
    }
    new_table(
      !!!answer,
      !!!as.list(subject_counts(with_design_shares(x), answer$n)),
      p_value = x$p_value,
      !!!budget
    )
  }
  vctrs::vec_rbind(!!!lapply(vctrs::vec_chop(x$answers), of_answer))
}

# The study's shares of cases and controls, which need not be the pilot's.
with_design_shares <- function(plan) {
  layout <- plan[["model"]]$layout
  if (length(layout$shares) == 2) {
    plan$shares <- stats::setNames(rev(layout$shares) * layout$samples, c("cases", "controls"))
  }
  plan
}

#' @rdname discovery_results
#' @export
autoplot.omicsplan_discovery_plan <- function(object, metric = NULL, ...) {
  table <- object[["all_forecasts"]]
  varied <- Filter(
    function(name) length(unique(table[[name]])) > 1,
    c("fold_change", "reads", "cells")
  )
  if (length(varied) == 0 && is.null(object[["costs"]])) {
    return(NextMethod())
  }
  check_no_dots(...)
  metric <- check_choice(metric %||% plan_metric(object), c("power", "genes"))
  labels <- list(
    fold_change = function(fold) paste0(fold, "-fold"),
    reads = function(reads) paste(vapply(reads, large_number, ""), "reads"),
    cells = function(cells) paste(commas(cells), "cells")
  )
  groups <- Map(
    function(name) {
      factor(
        table[[name]],
        sort(unique(table[[name]])),
        labels[[name]](sort(unique(table[[name]])))
      )
    },
    rev(varied)
  )
  table$method <- if (length(groups) > 0) groups[[1]] else "test"
  table$panel <- if (length(groups) > 1) interaction(groups[-1], sep = ", ")
  along <- if (is.null(object$costs)) "n" else "cost"
  named <- object$answer$n * object$forecasts[[along]][1] / object$forecasts$n[1]
  plot_forecasts(table, along, metric, paste0(metric, "_lower"), paste0(metric, "_upper")) +
    target_marks(object, metric, named) +
    list(
      assured_line(object, metric, table),
      if (length(groups) > 1) ggplot2::facet_wrap("panel"),
      if (!is.null(object$budget)) {
        ggplot2::geom_vline(xintercept = object$budget, colour = "grey30")
      },
      if (length(groups) == 0) ggplot2::guides(colour = "none", fill = "none")
    ) +
    ggplot2::labs(
      title = if (!is.null(object$target)) {
        paste0(
          plan_headline(object),
          if (!is.na(named)) scenario_words(object, object$scenario[varied])
        )
      },
      x = paste(if (along == "n") capitalise(size_unit(object)) else "Cost", "(log scale)"),
      colour = NULL,
      fill = NULL,
      caption = paste0(
        "Bands: 80% intervals.",
        if (!is.null(object$target)) " Dashed: the target.",
        if (!is.null(object$budget)) " Solid: the budget.",
        assured_caption(object, metric)
      )
    )
}
