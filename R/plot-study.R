#' @rdname study_results
#' @export
autoplot.omicsplan_study <- function(object, what = "boxplot", metric = NULL, ...) {
  check_no_dots(...)
  kinds <- c("boxplot", "means", "roc", "calibration")
  what <- check_choice(what, c(kinds, study_metrics(object)))
  if (what %in% c("roc", "calibration")) {
    return(autoplot(tidy(object, "roc"), what))
  }
  metric <- if (what %in% kinds) metric %||% main_metric(object) else what
  if (what == "means") {
    return(plot_means(summary(object, metric)))
  }
  plot_boxes(plain_table(object), study_metrics(object, metric))
}

# What varies between a study's scenarios, as one variable to run along and one to make panels of.
# Size runs along if it varies; else the first design factor does; else the model.
scenario_axes <- function(table) {
  factors <- setdiff(names(table)[seq_len(match("n", names(table)))], c("model", "n"))
  varied <- Filter(function(name) length(unique(table[[name]])) > 1, factors)
  # The sparsity study's names already say what its factors do.
  if (length(varied) < 2 || "nonzero" %in% varied) {
    varied <- NULL
  }
  labelled <- function(names) {
    do.call(paste, c(lapply(names, function(name) paste(name, table[[name]])), sep = ", "))
  }
  if (length(unique(table$n)) > 1) {
    return(list(along = factor(table$n), title = "Sample size", panel = in_order(table$model)))
  }
  if (is.null(varied)) {
    return(list(along = in_order(table$model), title = "Model", panel = paste("n =", table$n)))
  }
  varied <- c(intersect("effect", varied), setdiff(varied, "effect"))
  list(
    along = in_order(table[[varied[1]]]),
    title = capitalise(varied[1]),
    panel = in_order(labelled(varied[-1]))
  )
}

scenario_table <- function(table, ...) {
  axes <- scenario_axes(table)
  structure(new_table(along = axes$along, panel = axes$panel, ...), title = axes$title)
}

# Several metrics get a row of panels each.
metric_panels <- function(data) {
  if (length(unique(data$metric)) == 1) {
    return(ggplot2::facet_wrap("panel"))
  }
  ggplot2::facet_grid(metric ~ panel, scales = "free_y", labeller = ggplot2::label_wrap_gen(22))
}

long_labels <- function(data) {
  widest <- max(nchar(unlist(strsplit(levels(data$along), ", ", fixed = TRUE))))
  across <- ggplot2::wrap_dims(length(unique(data$panel)))[2]
  crowded <- (widest + 1) * nlevels(data$along) * across > 85
  ggplot2::scale_x_discrete(
    labels = function(text) gsub(", ", ",\n", text, fixed = TRUE),
    guide = ggplot2::guide_axis(angle = if (crowded) 40)
  )
}

plot_boxes <- function(table, metrics) {
  long <- table[rep(seq_len(nrow(table)), length(metrics)), ]
  data <- scenario_table(
    long,
    method = in_order(long$method),
    value = unlist(table[metrics], use.names = FALSE),
    metric = in_order(rep(metric_label(metrics), each = nrow(table)))
  )
  base_plot(
    data[is.finite(data$value), ],
    ggplot2::aes(.data$along, .data$value, colour = .data$method, fill = .data$method),
    nlevels(data$method)
  ) +
    ggplot2::geom_boxplot(alpha = 0.3, outlier.size = 0.6, linewidth = 0.4) +
    metric_panels(data) +
    ggplot2::labs(
      x = attr(data, "title"),
      y = if (length(metrics) == 1) metric_label(metrics),
      colour = "Method",
      fill = "Method"
    ) +
    long_labels(data)
}

plot_means <- function(table) {
  data <- new_table(
    panel = in_order(table$model),
    method = in_order(table$method),
    metric = in_order(metric_label(table$metric)),
    !!!table[c("n", "mean", "mcse")]
  )
  data <- data[is.finite(data$mean), ]
  if (nrow(data) == 0) {
    refuse("No fit has a value of {.field {unique(table$metric)}}, so there is nothing to show.")
  }
  sizes <- sort(unique(data$n))
  base_plot(
    data,
    ggplot2::aes(
      .data$n,
      .data$mean,
      ymin = .data$mean - .data$mcse,
      ymax = .data$mean + .data$mcse,
      colour = .data$method
    ),
    nlevels(data$method)
  ) +
    # ggplot2 complains of a panel in which no line has two points.
    ggplot2::geom_line(
      data = data[vctrs::vec_duplicate_detect(data[c("panel", "method", "metric")]), ]
    ) +
    ggplot2::geom_linerange(na.rm = TRUE) +
    ggplot2::geom_point(size = 1.2) +
    metric_panels(data) +
    ggplot2::scale_x_log10(breaks = sizes, guide = ggplot2::guide_axis(check.overlap = TRUE)) +
    ggplot2::labs(
      x = "Sample size",
      y = if (length(unique(data$metric)) == 1) as.character(data$metric[1]),
      colour = "Method",
      caption = "Bars: one Monte Carlo standard error each way."
    ) +
    ggplot2::theme(panel.spacing.x = ggplot2::unit(1, "lines"))
}

#' @rdname study_results
#' @export
autoplot.omicsplan_curves <- function(object, what = "roc", ...) {
  check_no_dots(...)
  calibration <- check_choice(what, c("roc", "calibration")) == "calibration"
  if (calibration && is.null(object[["fdp"]])) {
    refuse("A calibration plot needs a study of a screen.")
  }
  data <- scenario_table(
    object,
    method = in_order(object$method),
    x = if (calibration) object$cutoff else object$fpr,
    y = if (calibration) object$fdp else object$tpr
  )
  title <- attr(data, "title")
  data <- data[!is.na(data$x + data$y) & (!calibration | data$x <= 0.5), ]
  # Methods take the colours when there is nothing else for them to show.
  colour <- if (nlevels(data$along) > 1) "along" else "method"
  base_plot(
    data,
    ggplot2::aes(.data$x, .data$y, colour = .data[[colour]], linetype = .data$method),
    nlevels(data[[colour]])
  ) +
    ggplot2::geom_abline(colour = "grey75") +
    ggplot2::geom_path() +
    ggplot2::facet_wrap("panel") +
    ggplot2::labs(
      x = if (calibration) "Cutoff on the LFSR or FDR" else "False positive rate",
      y = if (calibration) "Mean false discovery proportion" else "True positive rate",
      colour = if (colour == "along") title else "Method",
      linetype = "Method"
    ) +
    ggplot2::theme(legend.position = "right", panel.spacing = ggplot2::unit(1, "lines"))
}

#' @rdname compare_methods
#' @export
autoplot.omicsplan_comparison <- function(object, ...) {
  check_no_dots(...)
  if (nrow(object) == 0) {
    refuse("No replicate has results of two methods to compare.")
  }
  data <- scenario_table(
    object,
    pair = in_order(paste(object$method, "minus", object$reference)),
    metric = in_order(metric_label(object$metric)),
    !!!object[c("difference", "lower", "upper")]
  )
  base_plot(
    data,
    ggplot2::aes(
      .data$along,
      .data$difference,
      ymin = .data$lower,
      ymax = .data$upper,
      colour = .data$pair
    ),
    nlevels(data$pair)
  ) +
    reference_line(yintercept = 0) +
    ggplot2::geom_pointrange(position = ggplot2::position_dodge(0.5), size = 0.25, na.rm = TRUE) +
    metric_panels(data) +
    ggplot2::guides(colour = ggplot2::guide_legend(ncol = 3)) +
    ggplot2::labs(
      x = attr(data, "title"),
      colour = NULL,
      y = paste0(
        "Paired difference",
        if (nlevels(data$metric) == 1) paste0(":\n", levels(data$metric))
      )
    ) +
    long_labels(data)
}
