#' @rdname network_fit
#' @export
autoplot.omicsplan_network <- function(object, what = "graph", ...) {
  check_no_dots(...)
  switch(
    check_choice(what, c("graph", "degrees", "path", "spectrum")),
    graph = plot_graph(object),
    path = plot_network_path(object),
    autoplot(cov_network(object), what)
  )
}

plot_network_path <- function(fit) {
  score <- if (is.null(fit$path$gain)) "ebic" else "gain"
  base_plot(tidy(fit, "path"), ggplot2::aes(.data$rho, .data[[score]])) +
    (if (length(fit$path$rho) > 1) ggplot2::geom_path(colour = plot_colours[1])) +
    ggplot2::geom_point(colour = plot_colours[1]) +
    reference_line(xintercept = fit$rho) +
    ggplot2::labs(
      x = "Penalty (rho)",
      y = c(ebic = "Extended BIC", gain = "Gain in held-out log likelihood, for each gene")[[
        score
      ]],
      caption = "Dashed: the chosen penalty."
    )
}

plot_graph <- function(fit) {
  all <- numbered_edges(fit$precision, fit[["stability"]])
  if (nrow(all) == 0) {
    refuse("The network has no edges to show.")
  }
  count <- nrow(fit$precision)
  stable <- which(all$stability >= least_stability)
  # More than three edges for each gene would hide the genes.
  edges <- utils::head(if (length(stable) > 0) all[stable, ] else all, 3 * count)
  genes <- gene_table(fit)
  genes$degree <- if (length(stable) > 0) genes$stable_degree else genes$degree
  genes$shown <- seq_len(count) %in% c(edges$from, edges$to)
  genes[c("x", "y")] <- place_genes(edges, all, genes)
  edges[c("x", "y", "xend", "yend")] <- c(
    genes[edges$from, c("x", "y")],
    genes[edges$to, c("x", "y")]
  )
  genes <- genes[genes$shown, ]
  genes <- genes[order(-genes$degree), ]
  coloured <- sort(unique(genes$module[genes$module <= length(module_colours)]))
  genes$colour <- factor(genes$module, coloured)
  scale <- (50 / max(nrow(genes), 50))^0.3
  ggplot2::ggplot(genes, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$xend, yend = .data$yend, linetype = .data$partial_correlation < 0),
      edges,
      colour = "grey55",
      alpha = scale^1.3,
      linewidth = 0.5 * scale,
      show.legend = FALSE
    ) +
    ggplot2::geom_point(ggplot2::aes(size = .data$degree, colour = .data$colour), stroke = 0) +
    ggplot2::geom_label(
      ggplot2::aes(label = .data$gene),
      named_hubs(genes),
      size = 2.9,
      vjust = -0.35,
      alpha = 0.8,
      label.padding = ggplot2::unit(0.12, "lines")
    ) +
    ggplot2::scale_linetype_manual(values = c("FALSE" = "solid", "TRUE" = "22")) +
    ggplot2::scale_size(range = scale * c(2.5, 7), guide = "none") +
    ggplot2::scale_colour_manual(values = module_colours, breaks = coloured, na.value = "grey70") +
    ggplot2::scale_x_continuous(expand = ggplot2::expansion(0.09)) +
    ggplot2::guides(colour = ggplot2::guide_legend(override.aes = list(size = 4), nrow = 1)) +
    ggplot2::theme_void(base_size = 12) +
    ggplot2::theme(
      legend.position = "bottom",
      plot.background = ggplot2::element_rect(fill = "white", colour = NA),
      plot.margin = ggplot2::margin(8, 8, 8, 8)
    ) +
    ggplot2::labs(
      colour = "Module",
      caption = graph_caption(edges, all, stable, nrow(genes), count)
    )
}

graph_caption <- function(edges, all, stable, shown, count) {
  among <- if (length(stable) > 0) length(stable) else nrow(all)
  paste0(
    if (nrow(edges) < among) paste("The strongest", commas(nrow(edges)), "of "),
    commas(among),
    if (length(stable) > 0) " stable",
    " edges, among ",
    commas(shown),
    " of ",
    commas(count),
    " genes.",
    if (length(stable) == 0 && !anyNA(all$stability)) " None of them is stable.",
    "\nLarger points have more edges, and hubs are named where there is room.",
    if (any(edges$partial_correlation < 0)) "\nDashed: a negative partial correlation."
  )
}

# A table of x and y, from 0 to 1. Edges within a module pull harder, so that modules stand apart,
# and the edges that are not drawn pull a little, so that small parts stay near their module.
place_genes <- function(edges, all, genes) {
  unseen <- all[genes$shown[all$from] & genes$shown[all$to], ]
  unseen <- utils::head(unseen, 6 * nrow(genes))
  springs <- new_table(from = c(edges$from, unseen$from), to = c(edges$to, unseen$to))
  within <- (genes$module[springs$from] == genes$module[springs$to]) %in% TRUE
  weights <- rep(c(1, 0.3), c(nrow(edges), nrow(unseen))) *
    ifelse(within, 1, min(0.1, 8 / sum(genes$shown)))
  springs[] <- lapply(springs, function(end) cumsum(genes$shown)[end])
  graph <- edge_graph(springs, sum(genes$shown))
  places <- matrix(NA_real_, nrow(genes), 2, dimnames = list(NULL, c("x", "y")))
  places[genes$shown, ] <- with_own_generator(
    1,
    igraph::layout_with_fr(graph, weights = weights, niter = 300, grid = "nogrid")
  )
  as.data.frame(apply(places, 2, function(at) {
    (at - min(at, na.rm = TRUE)) / diff(range(at, na.rm = TRUE))
  }))
}

# Each module's first gene, and then the others by their degree, where a name covers no other.
named_hubs <- function(genes) {
  is_hub <- genes$degree >= genes$degree[min(nrow(genes), 20)]
  leads <- !duplicated(genes$colour)
  genes <- utils::head(genes[order(!leads), ][(leads | is_hub)[order(!leads)], ], 30)
  width <- 0.008 * (nchar(genes$gene, "width", allowNA = TRUE, keepNA = FALSE) + 1)
  kept <- integer()
  for (k in seq_len(nrow(genes))) {
    covers <- abs(genes$x[kept] - genes$x[k]) < width[kept] + width[k] &
      abs(genes$y[kept] - genes$y[k]) < 0.05
    if (!any(covers, na.rm = TRUE)) kept <- c(kept, k)
  }
  genes[kept, ]
}
