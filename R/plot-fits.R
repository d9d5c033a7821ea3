#' @rdname linear_fit
#' @export
autoplot.omicsplan_linear <- function(object, what = NULL, ...) {
  check_no_dots(...)
  choices <- c(if (!is.null(object$folds)) "cv", "coefficients", "path")
  plot <- switch(
    check_choice(what %||% choices, choices),
    cv = plot_error_curve(object),
    coefficients = plot_coefficients(object),
    path = plot_path(object)
  )
  plot + ggplot2::labs(title = linear_title(object))
}

plot_error_curve <- function(fit) {
  curve <- tidy(fit, "cv")
  relaxed <- fit$method$variant == "relaxed"
  curve$setting <- in_order(paste0(
    "alpha ",
    curve$alpha,
    if (relaxed) paste(", relaxation", curve$relaxation)
  ))
  plot <- base_plot(
    curve,
    ggplot2::aes(.data$lambda, .data$cv_error, colour = .data$setting, fill = .data$setting),
    nlevels(curve$setting)
  ) +
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$cv_error - .data$cv_se, ymax = .data$cv_error + .data$cv_se),
      alpha = 0.15,
      colour = NA
    ) +
    ggplot2::geom_line() +
    reference_line(xintercept = fit$chosen$lambda) +
    ggplot2::labs(
      x = "Penalty (lambda)",
      y = paste0("Cross-validated\n", family_of(fit)$error_label),
      colour = NULL,
      fill = NULL,
      caption = "Band: one standard error. Dashed: the chosen penalty."
    )
  if (all(curve$lambda > 0)) {
    plot <- plot + ggplot2::scale_x_log10()
  }
  # An overfitted tail can be so high that it would flatten the minimum.
  top <- 1.5 * max(curve$cv_error[curve$lambda >= fit$chosen$lambda])
  if (max(curve$cv_error) > top) {
    plot <- plot + ggplot2::coord_cartesian(ylim = c(min(curve$cv_error - curve$cv_se), top))
  }
  if (nlevels(curve$setting) == 1) plot + ggplot2::theme(legend.position = "none") else plot
}

effect_label <- "Effect of one standard deviation of the gene"

# The rows of genes, with each one's `effect`.
gene_effects <- function(fit, table) {
  gene <- match(table$term, fit_genes(fit))
  table$effect <- table$estimate * fit$gene_sd[gene]
  table[!is.na(gene), ]
}

largest_terms <- function(table, count) {
  utils::head(unique(table$term[order(-abs(table$effect))]), count)
}

class_panels <- function(table) if ("class" %in% names(table)) ggplot2::facet_wrap("class")

plot_coefficients <- function(fit) {
  genes <- gene_effects(fit, tidy(fit))
  shown <- largest_terms(genes, max(1, min(20, length(unique(genes$term[genes$effect != 0])))))
  genes <- genes[order(match(genes$term, shown), na.last = NA), ]
  genes$gene <- factor(genes$term, rev(shown))
  base_plot(genes, ggplot2::aes(.data$effect, .data$gene)) +
    ggplot2::geom_col(fill = plot_colours[1]) +
    class_panels(genes) +
    ggplot2::labs(x = effect_label, y = NULL)
}

plot_path <- function(fit) {
  path <- gene_effects(fit, tidy(fit, "path"))
  if (length(unique(path$lambda)) < 2) {
    refuse("A path needs several values of {.arg lambda}, and a gene that enters.")
  }
  path <- path[path$term %in% largest_terms(path, 300), ]
  chosen <- gene_effects(fit, tidy(fit))
  named <- intersect(largest_terms(chosen[chosen$effect != 0, ], 6), path$term)
  leading <- path[path$term %in% named, ]
  leading$term <- factor(leading$term, named)
  base_plot(path, ggplot2::aes(.data$lambda, .data$effect, group = .data$term), length(named)) +
    ggplot2::geom_line(colour = "grey75", linewidth = 0.3) +
    ggplot2::geom_line(ggplot2::aes(colour = .data$term), data = leading, linewidth = 0.7) +
    reference_line(xintercept = fit$path$lambda[c(fit$path$min, fit$path$`1se`)]) +
    (if (all(path$lambda > 0)) ggplot2::scale_x_log10()) +
    ggplot2::guides(x = ggplot2::guide_axis(check.overlap = TRUE)) +
    class_panels(path) +
    ggplot2::labs(
      x = "Penalty (lambda)",
      y = sub(" of the", "\nof the", effect_label),
      colour = NULL,
      caption = "Dashed: the least error, and the one-standard-error rule. At most 300 genes."
    )
}

#' @rdname covariance_methods
#' @export
autoplot.omicsplan_covariance <- function(object, what = "spectrum", count = 30, ...) {
  check_no_dots(...)
  if (check_choice(what, c("spectrum", if (object$form == "precision") "degrees")) == "spectrum") {
    return(plot_spectra(new_table(model = object$label, !!!tidy(object, count = count))))
  }
  degrees <- vctrs::vec_count(tidy(object, "degrees")$degree, sort = "key")
  degrees$share <- rev(cumsum(rev(degrees$count))) / sum(degrees$count)
  if (max(degrees$key) == 0) {
    refuse("The network has no edges to show.")
  }
  base_plot(degrees[degrees$key > 0, ], ggplot2::aes(.data$key, .data$share)) +
    ggplot2::geom_point(colour = plot_colours[1]) +
    ggplot2::scale_x_log10() +
    ggplot2::scale_y_log10() +
    ggplot2::labs(x = "Edges at a gene", y = "Share of genes with at least as many")
}

plot_spectra <- function(spectra) {
  spectra$model <- in_order(spectra$model)
  base_plot(
    spectra[spectra$eigenvalue > 0, ],
    ggplot2::aes(.data$rank, .data$eigenvalue, colour = .data$model),
    nlevels(spectra$model)
  ) +
    ggplot2::geom_line() +
    ggplot2::geom_point(ggplot2::aes(shape = .data$model)) +
    ggplot2::scale_y_log10() +
    ggplot2::labs(
      x = "Rank",
      y = "Eigenvalue (log scale)",
      colour = "Covariance",
      shape = "Covariance"
    )
}

#' @rdname pilot_models
#' @export
autoplot.omicsplan_pilot_models <- function(object, what = "spectrum", ...) {
  check_no_dots(...)
  autoplot(tidy(object, what))
}

#' @export
autoplot.omicsplan_pilot_table <- function(object, ...) {
  check_no_dots(...)
  if ("eigenvalue" %in% names(object)) {
    return(plot_spectra(object))
  }
  if ("eigenvector" %in% names(object)) {
    return(
      base_plot(object, ggplot2::aes(.data$eigenvector, .data$beta)) +
        ggplot2::geom_point(colour = plot_colours[1], alpha = 0.6) +
        ggplot2::labs(
          x = "Weight in the leading eigenvector of the random covariance",
          y = "True coefficient"
        )
    )
  }
  base_plot(object, ggplot2::aes(.data$beta)) +
    ggplot2::geom_histogram(bins = 25, fill = plot_colours[1], colour = "white") +
    ggplot2::labs(x = "Nonzero true coefficient", y = "Genes")
}
