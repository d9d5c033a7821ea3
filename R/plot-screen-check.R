#' @rdname check_screen
#' @export
autoplot.omicsplan_screen_check <- function(object, what = "controls", ...) {
  check_no_dots(...)
  switch(
    check_choice(what, c("controls", "targets")),
    controls = plot_control_p_values(object$controls),
    targets = plot_own_genes(object$targets)
  )
}

plot_control_p_values <- function(controls) {
  count <- nrow(controls)
  # Every one of the smallest p-values, and enough of the rest to draw their line.
  ranks <- unique(round(exp(seq(0, log(count), length.out = 2000))))
  limit <- function(chance) -log10(stats::qbeta(chance, ranks, count + 1 - ranks))
  table <- new_table(
    expected = limit(0.5),
    observed = -log10(pmax(sort(controls$p_value)[ranks], 1e-300)),
    lower = limit(0.975),
    upper = limit(0.025)
  )
  base_plot(table, ggplot2::aes(.data$expected, .data$observed)) +
    ggplot2::geom_ribbon(ggplot2::aes(ymin = .data$lower, ymax = .data$upper), fill = "grey88") +
    ggplot2::geom_abline(linetype = "dashed", colour = "grey45") +
    ggplot2::geom_point(colour = plot_colours[1], size = 1) +
    ggplot2::labs(
      x = "By chance (-log10 p)",
      y = "Control guides (-log10 p)",
      caption = "Band: where 95% would fall by chance, if genes were independent."
    )
}

plot_own_genes <- function(targets) {
  if (nrow(targets) == 0) {
    refuse("No target's own gene is in the data. Name them with {.arg own_genes}.")
  }
  size <- if ("log2_fold_change" %in% names(targets)) "log2_fold_change" else "effect"
  targets$guide <- factor(targets$guide, targets$guide[order(-targets[[size]])])
  targets$call <- factor(targets$fdr < 0.05, c(TRUE, FALSE), c("called", "not called"))
  base_plot(
    targets,
    ggplot2::aes(.data[[size]], .data$guide, colour = .data$call, shape = .data$call),
    2
  ) +
    reference_line(xintercept = 0) +
    ggplot2::geom_point(size = 2.5) +
    ggplot2::labs(
      x = paste(
        if (size == "effect") "Effect on" else "Log2 fold change of",
        "the target's own gene"
      ),
      y = NULL,
      colour = "At an FDR of 0.05",
      shape = "At an FDR of 0.05"
    )
}
