plot_forecasts <- function(data, x, y, lower, upper) {
  data$method <- as.factor(data$method)
  ends <- ggplot2::aes(ymin = .data[[lower]], ymax = .data[[upper]])
  base_plot(
    data,
    ggplot2::aes(.data[[x]], .data[[y]], colour = .data$method, fill = .data$method),
    nlevels(data$method)
  ) +
    ggplot2::geom_ribbon(ends, alpha = 0.15, colour = NA, na.rm = TRUE) +
    (if (length(unique(data[[x]])) > 1) {
      ggplot2::geom_line(linewidth = 0.8, na.rm = TRUE)
    } else {
      ggplot2::geom_pointrange(ends, position = ggplot2::position_dodge(0.03), na.rm = TRUE)
    }) +
    ggplot2::scale_x_log10(labels = commas, expand = ggplot2::expansion(0.07)) +
    ggplot2::labs(colour = "Method", fill = "Method")
}

#' @rdname plan_results
#' @export
autoplot.omicsplan_sample_plan <- function(object, metric = NULL, ...) {
  check_no_dots(...)
  metric <- check_choice(metric %||% plan_metric(object), plan_metrics(object))
  observed <- metric %in% names(object$observed)
  targeted <- identical(metric, names(object$target))
  answer <- object$answer
  plot_forecasts(
    object$forecasts,
    "n",
    metric,
    paste0(metric, "_lower"),
    paste0(metric, "_upper")
  ) +
    list(
      if (observed) ggplot2::geom_point(data = object$observed, na.rm = TRUE),
      assured_line(object, metric, object$forecasts[object$forecasts$method == answer$method, ]),
      if (length(unique(object$forecasts$method)) == 1) {
        ggplot2::guides(colour = "none", fill = "none")
      }
    ) +
    target_marks(object, metric, answer$n) +
    ggplot2::labs(
      x = paste(capitalise(size_unit(object)), "(log scale)"),
      caption = paste0(
        "Band: 80% interval.",
        if (observed) " Points: the pilot's own scores.",
        if (targeted) " Dashed: the target.",
        assured_caption(object, metric)
      )
    )
}

shows_assurance <- function(plan, metric) {
  identical(metric, names(plan$target)) && !is.null(plan$assurance) && length(plan$n) > 1
}

# With assurance it is this line, and not the forecast, that meets the target at the plan's size.
assured_line <- function(plan, metric, data) {
  if (shows_assurance(plan, metric)) {
    ggplot2::geom_line(ggplot2::aes(y = .data$assured), data, linetype = "dotted", linewidth = 0.7)
  }
}

assured_caption <- function(plan, metric) {
  if (shows_assurance(plan, metric)) {
    paste("\nDotted: what", stated_percent(plan$assurance), "of studies reach.")
  }
}

# The target, and the place `along` the axis at which it is met.
target_marks <- function(plan, metric, along) {
  how <- if (!is.null(plan$assurance)) {
    paste0(", with ", stated_percent(plan$assurance), " assurance")
  }
  list(
    if (identical(metric, names(plan$target))) reference_line(yintercept = unname(plan$target)),
    if (!is.na(along)) reference_line(xintercept = along),
    ggplot2::labs(
      title = if (!is.null(plan$target)) plan_headline(plan),
      subtitle = if (!is.null(plan$target)) {
        paste(strwrap(paste0("Target: ", stated_metric(plan), how), 60), collapse = "\n")
      },
      y = if (metric == "power") "Power" else metric_label(metric)
    )
  )
}

plan_headline <- function(plan) {
  answer <- plan$answer
  unit <- size_unit(plan)
  switch(
    answer$verdict,
    reachable = paste0(if (answer$n == min(plan$n)) "At most ", commas(answer$n), " ", unit),
    "out of reach" = paste("Out of reach with up to", commas(max(plan$n)), unit),
    uncertain = paste0(
      "Uncertain",
      if (isTRUE(answer$next_n > 0)) paste(": add", commas(answer$next_n), unit, "to the pilot")
    )
  )
}

#' @rdname plan_results
#' @export
autoplot.omicsplan_screen_plan <- function(object, ...) {
  check_no_dots(...)
  table <- screen_forecasts(object)
  panels <- in_order(c("Power", "False discovery rate"))
  data <- new_table(
    cells = rep(table$cells, 2),
    method = rep(table$method, 2),
    depth = rep(in_order(paste("Depth", table$depth)), 2),
    panel = rep(panels, each = nrow(table)),
    value = c(table$power, table$fdr),
    lower = c(table$power - 2 * table$power_mcse, table$fdr),
    upper = c(table$power + 2 * table$power_mcse, table$fdr)
  )
  plot_forecasts(data, "cells", "value", "lower", "upper") +
    ggplot2::geom_point(na.rm = TRUE) +
    reference_line(
      ggplot2::aes(yintercept = .data$level),
      data = new_table(panel = panels, level = c(object$power, 0.05))
    ) +
    (if (nlevels(data$depth) > 1) {
      ggplot2::facet_grid(panel ~ depth, scales = "free_y")
    } else {
      ggplot2::facet_wrap("panel", scales = "free_y")
    }) +
    ggplot2::labs(
      x = paste(
        "Cells for each",
        if (isTRUE(object$by_target)) "target" else "guide",
        "(log scale)"
      ),
      y = NULL,
      caption = "Band: two Monte Carlo standard errors. Dashed: the aim."
    )
}
