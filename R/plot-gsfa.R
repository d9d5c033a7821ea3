#' @rdname gsfa_fit
#' @export
autoplot.omicsplan_gsfa <- function(object, what = NULL, count = 20, ...) {
  check_no_dots(...)
  choices <- c(if (nrow(object$contrasts) > 0) c("guides", "effects"), "loadings", "traces")
  count <- check_count(count)
  switch(
    check_choice(what %||% choices, choices),
    guides = plot_guide_effects(with_top_guides(object)),
    effects = plot_gene_effects(with_top_guides(object), count),
    loadings = plot_loadings(object, count),
    traces = plot_traces(object)
  )
}

# More names than this overprint. Those with the most calls are kept, and then the largest effects.
with_top_guides <- function(fit, most = 40) {
  guides <- fit$contrasts$guide
  if (length(unique(guides)) <= most) {
    return(fit)
  }
  ranking <- order(-colSums(fit$lfsr < 0.05, na.rm = TRUE), -rowSums(fit$guide_effects^2))
  kept <- guides %in% utils::head(unique(guides[ranking]), most)
  inform("Showing the {most} strongest of {length(unique(guides))} guides.")
  fit$contrasts <- fit$contrasts[kept, ]
  by_gene <- intersect(gene_tables, names(fit))
  by_factor <- intersect(c(factor_tables, "guide_p_values"), names(fit))
  fit[by_gene] <- lapply(fit[by_gene], function(values) values[, kept, drop = FALSE])
  fit[by_factor] <- lapply(fit[by_factor], function(values) values[kept, , drop = FALSE])
  fit
}

# `marked` rows get a dot. The first level of `y` is drawn at the top.
plot_tiles <- function(table, x, y, fill, label, marked = FALSE, caption = NULL) {
  table[[x]] <- in_order(table[[x]])
  table[[y]] <- factor(table[[y]], rev(unique(table[[y]])))
  base_plot(table, ggplot2::aes(.data[[x]], .data[[y]])) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data[[fill]]), colour = "grey90") +
    ggplot2::geom_point(data = table[which(marked), ], size = 1) +
    signed_fill(table[[fill]], label) +
    ggplot2::labs(x = NULL, y = NULL, caption = caption) +
    slanted_labels() +
    if ("group" %in% names(table)) ggplot2::facet_wrap("group")
}

has_stability <- function(fit) length(fit$stability) > 0 && !anyNA(fit$stability)

label_stability <- function(table, fit) {
  if (has_stability(fit)) {
    table$factor <- sprintf("%s (%.2f)", table$factor, fit$stability[table$factor])
  }
  table
}

stability_caption <- function(fit) {
  if (has_stability(fit)) "In brackets: stability across chains, from 0 to 1."
}

plot_guide_effects <- function(fit) {
  table <- tidy(fit, "guides")
  plot_tiles(
    label_stability(table, fit),
    "factor",
    "guide",
    "effect",
    "Effect on\nthe factor",
    marked = if (fit$guided) table$pip > 0.95 else table$p_value < 0.05,
    caption = paste(
      if (fit$guided) "Dot: posterior inclusion above 0.95." else "Dot: p-value below 0.05.",
      stability_caption(fit)
    )
  )
}

# The rows of `table` for the genes that come first in `ranking`, in that order.
top_genes <- function(table, genes, ranking, count) {
  place <- match(table$gene, genes[utils::head(ranking, count)])
  table[order(place, na.last = NA), ]
}

row_maxima <- function(values) {
  values[cbind(seq_len(nrow(values)), max.col(values, "first"))]
}

plot_gene_effects <- function(fit, count) {
  calls <- rowSums(fit$lfsr < 0.05, na.rm = TRUE)
  ranking <- order(calls == 0, -row_maxima(abs(fit$effect)) / fit$gene_sd)
  table <- top_genes(tidy(fit), rownames(fit$effect), ranking, count)
  plot_tiles(
    table,
    "guide",
    "gene",
    "effect",
    "Total\neffect",
    table$lfsr < 0.05,
    if (fit$guided) "Dot: LFSR below 0.05."
  )
}

# Each factor in turn gives its strongest remaining gene, so that a weak factor is seen too.
plot_loadings <- function(fit, count) {
  sizes <- abs(fit$loadings) / pmax(fit$gene_sd, 1e-300)
  chosen <- utils::head(unique(as.vector(t(apply(-sizes, 2, order)))), count)
  ranking <- chosen[order(max.col(sizes[chosen, , drop = FALSE], "first"))]
  plot_tiles(
    label_stability(top_genes(tidy(fit, "loadings"), rownames(sizes), ranking, count), fit),
    "factor",
    "gene",
    "loading",
    "Loading",
    caption = stability_caption(fit)
  )
}

plot_traces <- function(fit) {
  table <- tidy(fit, "traces")
  table <- table[table$quantity %in% utils::head(unique(table$quantity), 6), ]
  table$chain <- factor(table$chain)
  table$quantity <- in_order(table$quantity)
  base_plot(
    table,
    ggplot2::aes(.data$iteration, .data$value, colour = .data$chain),
    nlevels(table$chain)
  ) +
    ggplot2::geom_line(alpha = 0.7, linewidth = 0.3) +
    ggplot2::facet_wrap("quantity", scales = "free_y") +
    ggplot2::labs(
      x = "Iteration",
      y = NULL,
      colour = "Chain",
      caption = "Each chain's factors are matched to the first chain's."
    ) +
    if (nlevels(table$chain) > 8) ggplot2::guides(colour = "none")
}

#' @rdname choose_factors
#' @export
autoplot.omicsplan_scree <- function(object, ...) {
  check_no_dots(...)
  object$verdict <- factor(object$keep, c(TRUE, FALSE), c("above noise", "within noise"))
  base_plot(
    object,
    ggplot2::aes(.data$factor, .data$eigenvalue, colour = .data$verdict, shape = .data$verdict),
    2
  ) +
    ggplot2::geom_point() +
    reference_line(yintercept = object$noise[1]) +
    ggplot2::scale_y_log10() +
    ggplot2::labs(x = "Factor", y = "Eigenvalue (log scale)", colour = NULL, shape = NULL)
}
