# One look for every plot. The colours are Okabe and Ito's, which stay distinct in colour blindness.

plot_colours <- c(
  "#0072B2",
  "#D55E00",
  "#009E73",
  "#CC79A7",
  "#E69F00",
  "#56B4E9",
  "#000000",
  "#999999"
)

# Black and grey are left to a network's labels and its other genes.
module_colours <- c(plot_colours[1:6], "#332288", "#999933", "#882255", "#44AA99")

palette_for <- function(count) {
  if (count <= length(plot_colours)) plot_colours else grDevices::hcl.colors(count, "viridis")
}

# `colours` is the number of groups that colour or fill tells apart.
base_plot <- function(data, mapping, colours = 0) {
  ggplot2::ggplot(data, mapping) +
    ggplot2::theme_bw(base_size = 12) +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      panel.spacing.x = ggplot2::unit(1.2, "lines"),
      legend.position = "bottom",
      plot.title.position = "plot",
      strip.background = ggplot2::element_rect(fill = "grey94", colour = NA)
    ) +
    if (colours > 0) {
      ggplot2::scale_colour_manual(values = palette_for(colours), aesthetics = c("colour", "fill"))
    }
}

reference_line <- function(...) {
  draw <- if ("xintercept" %in% ...names()) ggplot2::geom_vline else ggplot2::geom_hline
  draw(..., linetype = "dashed", colour = "grey45")
}

signed_fill <- function(values, name) {
  reach <- max(abs(values), 1e-12)
  ggplot2::scale_fill_gradient2(
    name = name,
    low = plot_colours[1],
    high = plot_colours[2],
    limits = c(-reach, reach),
    n.breaks = 4
  )
}

slanted_labels <- function() {
  ggplot2::theme(
    axis.text.x = ggplot2::element_text(angle = 45, hjust = 1),
    legend.position = "right"
  )
}

in_order <- function(values) factor(values, unique(values))
