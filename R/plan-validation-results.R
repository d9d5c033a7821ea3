# The table, paragraph and figure of a validation plan.

#' @export
tidy.omicsplan_validation_plan <- function(x, ...) {
  check_no_dots(...)
  x$criteria[setdiff(names(x$criteria), c("spread", "needed"))]
}

#' @export
glance.omicsplan_validation_plan <- function(x, ...) {
  check_no_dots(...)
  criteria <- x$criteria
  hopeless <- criteria$criterion == "above" & criteria$expected <= criteria$value
  n <- max(criteria$n)
  new_table(
    verdict = if (!is.na(n)) {
      "reachable"
    } else if (any(hopeless) || is.null(x$assurance)) {
      "out of reach"
    } else {
      "uncertain"
    },
    n = n,
    !!!as.list(subject_counts(x, n))
  )
}

# The ends of the 95% interval that a cohort of `n` is expected to give.
validation_interval <- function(criteria, n) {
  half <- interval_quantile * criteria$spread / sqrt(n)
  most <- vapply(metric_table[criteria$metric], `[[`, 0, "most")
  list(lower = criteria$expected - half, upper = pmin(criteria$expected + half, most))
}

criterion_words <- function(plan, criterion) {
  noun <- metric_noun(criterion$metric)
  value <- stated_value(criterion$metric, criterion$value)
  assurance <- if (!is.null(plan$assurance)) {
    paste("with", stated_percent(plan$assurance), "assurance")
  }
  if (criterion$criterion == "width") {
    width <- sub("%", " percentage points", value)
    paste(
      c("a 95% confidence interval for the", noun, "that is", width, "wide", assurance),
      collapse = " "
    )
  } else {
    paste(
      "a 95% confidence interval for the",
      noun,
      "that stays above",
      value,
      assurance %||% "with 80% power"
    )
  }
}

#' @export
format.omicsplan_validation_plan <- function(x, ...) {
  criteria <- x$criteria
  n <- max(criteria$n)
  metrics <- criteria[!duplicated(criteria$metric), ]
  shown <- function(values) unlist(Map(metric_value, metrics$metric, values))
  needs <- function(criterion) {
    opening <- capitalise(criterion_words(x, criterion))
    if (!is.na(criterion$n)) {
      paste0(opening, " needs ", commas(criterion$needed), " ", size_unit(x), ".")
    } else if (criterion$criterion == "above" && criterion$expected <= criterion$value) {
      paste(opening, "is out of reach, as the model is not expected to exceed that value.")
    } else if (criterion$criterion == "above" && !is.null(x$assurance)) {
      paste(opening, "cannot be promised at any size, as the model may not exceed that value.")
    } else {
      paste(opening, "needs over a million", paste0(size_unit(x), "."))
    }
  }
  ends <- validation_interval(metrics, n)
  own <- !metrics$metric %in% c("calibration_slope", "specificity")
  sentences <- c(
    paste0(
      "We planned a cohort on which to validate a model of ",
      family_of(x)$label,
      if (any(own)) {
        expected <- Map(metric_words, list(x), metrics$metric, shown(metrics$expected))
        paste0(", which we expect to reach ", listed(unlist(expected[own])), ", ", x$source)
      },
      "."
    ),
    vapply(vctrs::vec_chop(criteria), needs, ""),
    if (isTRUE(n > max(criteria$needed))) {
      paste0(
        "Such intervals need at least 20 ",
        size_unit(x),
        if (length(x$shares) > 0) paste(" and 10", names(which.min(x$shares))),
        " to be trusted."
      )
    },
    if (!is.na(n)) {
      intervals <- paste(
        shown(ends$lower),
        "to",
        shown(ends$upper),
        "for the",
        vapply(metrics$metric, metric_noun, "")
      )
      paste0(
        "With ",
        size_and_counts(x, n),
        ", we expect an interval of about ",
        listed(intervals),
        "."
      )
    },
    paste0(
      "The standard errors ",
      forecast_of(x)$precision_source,
      if (any(criteria$inflation != 1)) {
        ", and are scaled to the spread of the model's held-out predictions"
      },
      "."
    ),
    paste0(
      "We assume independent ",
      size_unit(x),
      " from the population that the model is meant for",
      sub(" and as often", ", sampled as often as in the pilot", repeat_words(x)),
      "."
    ),
    credit_sentence(x)
  )
  paste(sentences, collapse = " ")
}

#' @export
autoplot.omicsplan_validation_plan <- function(object, ...) {
  check_no_dots(...)
  criteria <- object$criteria
  n <- max(criteria$n)
  reach <- if (all(is.na(criteria$n))) {
    c(50, 2000)
  } else {
    range(criteria$n, criteria$needed, na.rm = TRUE)
  }
  sizes <- geometric_sizes(c(max(reach[1] / 4, 10), reach[2] * 4), 60)
  is_width <- criteria$criterion == "width"
  criteria$panel <- in_order(paste0(
    capitalise(vapply(criteria$metric, metric_noun, "")),
    ifelse(is_width, ": width of the 95% interval", ": lower end of the 95% interval")
  ))
  # The line is the value that is reached with the chance that was asked for.
  curves <- vctrs::vec_rbind(
    !!!lapply(vctrs::vec_chop(criteria), function(criterion) {
      reached <- if (criterion$criterion == "width") {
        criterion$value * sqrt(criterion$needed / sizes)
      } else if (is.na(criterion$n)) {
        validation_interval(criterion, sizes)$lower
      } else {
        criterion$expected - (criterion$expected - criterion$value) * sqrt(criterion$needed / sizes)
      }
      new_table(panel = criterion$panel, n = sizes, reached = reached)
    })
  )
  base_plot(curves, ggplot2::aes(.data$n, .data$reached)) +
    ggplot2::geom_line(colour = plot_colours[1], linewidth = 0.8, na.rm = TRUE) +
    reference_line(ggplot2::aes(yintercept = .data$value), data = criteria) +
    list(if (!is.na(n)) reference_line(xintercept = n)) +
    ggplot2::facet_wrap(
      "panel",
      ncol = 2,
      scales = "free_y",
      labeller = ggplot2::label_wrap_gen(34)
    ) +
    ggplot2::scale_x_log10(labels = commas) +
    ggplot2::labs(
      title = if (is.na(n)) capitalise(glance(object)$verdict) else size_and_counts(object, n),
      x = paste(capitalise(size_unit(object)), "in the validation cohort (log scale)"),
      y = NULL,
      caption = "Dashed: each criterion, and the size that meets them all."
    )
}
