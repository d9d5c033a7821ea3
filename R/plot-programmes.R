#' @rdname programme_results
#' @export
autoplot.omicsplan_programmes <- function(object, count = 24, ...) {
  check_no_dots(...)
  count <- check_count(count)
  if (ncol(object$loadings) == 0) {
    return(
      base_plot(NULL, ggplot2::aes()) +
        ggplot2::annotate(
          "text",
          0,
          0,
          label = paste(strwrap(no_programme(object), 50), collapse = "\n")
        ) +
        ggplot2::theme_void()
    )
  }
  shown <- seq_len(min(ncol(object$loadings), 10))
  effects <- object$effects[, shown, drop = FALSE]
  rownames(effects) <- contrast_labels(object$contrasts)
  # In a small screen, the guides that do nothing are worth seeing too.
  effects <- effects[object$acting | nrow(effects) <= 12, , drop = FALSE]
  table <- vctrs::vec_rbind(
    programme_tiles(effects, count, "Guides: effect"),
    programme_tiles(object$loadings[, shown, drop = FALSE], count, "Leading genes: loading")
  )
  # A target may be among the genes too, so a row is known by its panel as well as its name.
  keys <- paste(table$panel, table$row)
  table$key <- factor(keys, rev(unique(keys)))
  table$programme <- in_order(table$programme)
  labelled <- table[abs(table$relative) >= 1 / 3, ]
  base_plot(table, ggplot2::aes(.data$programme, .data$key, fill = .data$relative)) +
    ggplot2::geom_tile(colour = "grey90") +
    ggplot2::geom_text(
      ggplot2::aes(label = sprintf("%.2f", .data$value)),
      labelled,
      colour = ifelse(abs(labelled$relative) > 0.75, "white", "black"),
      size = if (length(shown) > 6) 2 else 3
    ) +
    ggplot2::facet_wrap("panel", scales = "free_y") +
    ggplot2::scale_x_discrete(
      labels = sprintf("%d\n%.2f", shown, object$reproducibility[shown]),
      expand = c(0, 0)
    ) +
    ggplot2::scale_y_discrete(labels = stats::setNames(table$name, keys), expand = c(0, 0)) +
    signed_fill(1, "Relative to the\nprogramme's largest") +
    ggplot2::theme(
      legend.key.width = ggplot2::unit(2, "lines"),
      legend.title = ggplot2::element_text(margin = ggplot2::margin(r = 14))
    ) +
    ggplot2::labs(x = "Programme, and its reproducibility in other cells", y = NULL)
}

# Each programme in turn gives its strongest remaining row, so that a weak programme is seen too.
programme_tiles <- function(values, count, panel) {
  relative <- by_column(values, 1 / apply(abs(values), 2, max))
  ranked <- matrix(apply(-abs(relative), 2, order), nrow(values))
  rows <- utils::head(unique(as.vector(t(ranked))), count)
  main <- max.col(abs(values[rows, , drop = FALSE]), "first")
  rows <- rows[order(main, -abs(values[cbind(rows, main)]))]
  new_table(
    panel = panel,
    row = rep(rows, ncol(values)),
    name = rep(rownames(values)[rows], ncol(values)),
    programme = rep(colnames(values), each = length(rows)),
    value = as.vector(values[rows, ]),
    relative = as.vector(relative[rows, ])
  )
}
