#' @rdname linear_fit
#' @export
autoplot.omicsplan_linear <- function(object, what = NULL, ...) {
  check_no_dots(...)
  choices <- c(if (!is.null(object$folds)) "cv", "coefficients")
  plot <- if (check_choice(what %||% choices, choices) == "cv") {
    plot_error_curve(object)
  } else {
    plot_coefficients(object)
  }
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
      y = paste0("Cross-validated\n", error_label(fit)),
      colour = NULL,
      fill = NULL,
      caption = "Band: one standard error. Dashed: the chosen penalty."
    )
  if (all(curve$lambda > 0)) {
    plot <- plot + ggplot2::scale_x_log10()
  }
  if (nlevels(curve$setting) == 1) plot + ggplot2::theme(legend.position = "none") else plot
}

plot_coefficients <- function(fit) {
  genes <- new_table(
    gene = names(fit$coefficients)[-1],
    effect = fit$coefficients[-1] * fit$gene_sd
  )
  genes <- genes[utils::head(order(-abs(genes$effect)), max(1, min(20, sum(genes$effect != 0)))), ]
  genes$gene <- factor(genes$gene, rev(genes$gene))
  base_plot(genes, ggplot2::aes(.data$effect, .data$gene)) +
    ggplot2::geom_col(fill = plot_colours[1]) +
    ggplot2::labs(x = "Effect of one standard deviation of the gene", y = NULL)
}

#' @rdname network_fit
#' @export
autoplot.omicsplan_network <- function(object, what = "degrees", ...) {
  check_no_dots(...)
  if (check_choice(what, c("degrees", "path", "spectrum")) != "path") {
    return(autoplot(cov_network(object), what))
  }
  base_plot(tidy(object, "path"), ggplot2::aes(.data$rho, .data$ebic)) +
    ggplot2::geom_path(colour = plot_colours[1], ggplot2::aes(group = 1)) +
    ggplot2::geom_point(colour = plot_colours[1]) +
    reference_line(xintercept = object$rho) +
    ggplot2::labs(x = "Penalty (rho)", y = "Extended BIC", caption = "Dashed: the chosen penalty.")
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
