#' How were my data read, and are they sound?
#'
#' Reads your data in the same way as the fits and plans do, and looks for common mistakes. It runs
#' every check and reports all that it finds, whereas a fit or plan may stop at the first. Call it
#' first on any new data set.
#'
#' @details
#' The table lists the checks, and what a fit and a plan do when one of them finds a problem.
#' *Features* are the things that were measured, such as genes, and the *trait* is the outcome.
#'
#' | Check | What it looks for | A fit | A plan |
#' |---|---|---|---|
#' | `totals` | A row or column of totals or means | Stops | Stops |
#' | `categories` | A factor with labels such as 1, 2 and 3 among the features | Stops | Stops |
#' | `row_numbers` | A column that only numbers the rows | Stops | Stops |
#' | `odd_sample` | A column unlike the samples, when features are in rows | Stops | Stops |
#' | `genotype_code` | A code for missing calls, such as -9, among genotypes | Stops | Stops |
#' | `mixed_scales` | A column of some other measurement among read counts | Stops | Stops |
#' | `trait_column` | The trait itself among a data frame's features | Stops | Stops |
#' | `giveaway` | The trait in other units, or the values behind its classes | Tells you | Stops |
#' | `copies` | Identical samples | Tells you | Stops |
#' | `repeats` | Undeclared repeats of one subject, or close relatives | Tells you | Stops |
#' | `wild` | Outlying samples, or samples with hardly any reads | Tells you | Leaves them out |
#'
#' To stay fast, a fit runs the last four checks on 100 features, and looks for repeats among its
#' first 60 samples. Plans and `check_data()` use 1,000 features and 400 samples.
#'
#' Samples are suspected of coming from one subject when they are very alike and have the same
#' trait. Relatives who share the trait can therefore be flagged too. In that case, give their
#' family as `subject`.
#'
#' If you know that a finding is not a mistake, turn off that check by giving, for example,
#' `overrule(x, "repeats")` in place of `x`. The other checks still run. `I(x)` turns off all of
#' them.
#'
#' @inheritParams fit_penalized
#' @param x The measurements, in any of the forms in [omicsplan_inputs]. For `tidy()`, the result of
#'   `check_data()`.
#' @param y The trait, or the name of its column. Without one, the checks that need it are skipped.
#' @param object The result of `check_data()`.
#' @param colour What to colour the samples by: `"trait"`, or the name of a covariate such as a
#'   batch.
#' @param ... Must be empty.
#' @return
#' * `check_data()` returns an object that prints how the data were read, and each finding.
#' * `tidy()` gives a row for each `check`, with its `status` (`"passed"`, `"found"`, `"overruled"`
#'   or `"skipped"`), the `finding` and its `remedy`.
#' * `tidy(x, "samples")` gives a row for each `sample`. It has the `trait`, the first two principal
#'   components, whether the sample is an outlier (`wild`), and which sample it seems to be a
#'   `repeat_of`. For data that were normalised, it also has the library's `size` and `size_factor`.
#' * `autoplot()` draws the samples on those two components. It names the outliers, and joins
#'   suspected repeats with a line.
#' * `overrule()` returns `x`, marked so that the check is skipped.
#' @examples
#' pilot <- example_pilot(samples = 60)
#' pilot$x[7, ] <- 3 * pilot$x[7, ]
#' checked <- check_data(pilot$x, pilot$y)
#' checked
#' tidy(checked)
#' autoplot(checked)
#' fit_penalized(overrule(pilot$x, "wild"), pilot$y, seed = 1)
#' @export
check_data <- function(
  x,
  y = NULL,
  covariates = NULL,
  subject = NULL,
  transform = "auto",
  assay = NULL
) {
  record <- new.env()
  data <- withCallingHandlers(
    {
      data <- read_regression(
        x,
        y,
        assay,
        covariates,
        subject,
        transform,
        needs_trait = FALSE,
        takes_strata = TRUE
      )
      skipped <- if (is.null(y)) c("trait_column", "giveaway")
      check_samples(data, TRUE, setdiff(names(data_checks()), skipped))
      data
    },
    omicsplan_message = function(condition) {
      record$notes <- c(record$notes, note_of(condition))
      invokeRestart("muffleMessage")
    },
    omicsplan_finding = function(condition) {
      record$findings[[condition$finding$check]] <- condition$finding
      invokeRestart("carry_on")
    }
  )
  checks <- names(data_checks())
  part <- function(name) {
    vapply(checks, \(check) record$findings[[check]][[name]] %||% NA_character_, "")
  }
  status <- ifelse(checks %in% names(record$findings), "found", "passed")
  status[checks %in% skipped] <- "skipped"
  status[vapply(checks, is_overruled, NA, table = data$table)] <- "overruled"
  structure(
    list(
      checks = new_table(
        check = checks,
        status = status,
        finding = part("problem"),
        remedy = part("remedy")
      ),
      samples = sample_table(data, record$findings, !is.null(y)),
      covariates = data[["covariate_values"]],
      notes = record$notes,
      genes = length(data$genes),
      subjects = if (!is.null(subject)) count_subjects(data),
      measurement = data$measurement,
      trait = if (!is.null(y)) family_of(data)$label
    ),
    class = "omicsplan_data_check"
  )
}

sample_table <- function(data, findings, has_trait) {
  rows <- seq_len(nrow(data$x))
  part <- standard_scores(as.matrix(data$x[, spread_over(length(data$genes), 1000), drop = FALSE]))
  axes <- svd(glimpse(part, 500, 1000), nu = 0, nv = min(2, dim(part)))
  scores <- cbind(part %*% axes$v, 0)
  pairs <- rbind(matrix(0, 0, 2), findings$copies$rows, findings$repeats$rows[, 2:1, drop = FALSE])
  labels <- make.unique(sample_labels(data, rows))
  sizes <- if (!is.null(data$measurement[["sized_by"]])) data$measurement$sizes
  table <- new_table(
    sample = labels,
    trait = if (has_trait) data$classes[data$y[, 1] + 1] %||% data$y[, 1],
    pc1 = scores[, 1],
    pc2 = scores[, 2],
    wild = rows %in% findings$wild$rows,
    repeat_of = labels[pairs[match(rows, pairs[, 2]), 1]],
    size = sizes,
    size_factor = if (!is.null(sizes)) sizes / exp(mean(log(sizes[sizes > 0])))
  )
  structure(table, shares = c(axes$d^2 / sum(axes$d^2), 0)[1:2])
}

#' @rdname check_data
#' @param what `"checks"` or `"samples"`.
#' @export
tidy.omicsplan_data_check <- function(x, what = "checks", ...) {
  check_no_dots(...)
  x[[check_choice(what, c("checks", "samples"))]]
}

#' @export
print.omicsplan_data_check <- function(x, ...) {
  lapply(check_words(x), say)
  invisible(x)
}

check_words <- function(x) {
  opening <- paste0(
    "Read ",
    commas(nrow(x$samples)),
    " samples",
    if (!is.null(x$subjects)) paste(" from", commas(x$subjects), "subjects"),
    " and ",
    counted(x$genes, "feature"),
    if (!is.null(x$trait)) paste(", with", x$trait),
    ". They are ",
    kind_of(x$measurement)$label,
    "."
  )
  found <- x$checks[x$checks$status == "found", ]
  c(
    opening,
    paste("*", x$notes, recycle0 = TRUE),
    paste(sum(x$checks$status == "passed"), "of", nrow(x$checks), "checks passed."),
    paste0("* ", found$check, ": ", found$finding, " ", found$remedy, recycle0 = TRUE)
  )
}

#' @rdname check_data
#' @export
autoplot.omicsplan_data_check <- function(object, colour = NULL, ...) {
  check_no_dots(...)
  samples <- object$samples
  offered <- c(as.list(samples)[intersect("trait", names(samples))], object$covariates)
  # A batch is what the picture is most often asked about.
  colour <- colour %||% c(names(Filter(is_text, object$covariates)), names(offered))[1]
  samples$group <- if (!is.null(colour)) offered[[check_choice(colour, names(offered))]]
  is_labelled <- is_text(samples[["group"]])
  samples[c("to1", "to2")] <- samples[match(samples$repeat_of, samples$sample), c("pc1", "pc2")]
  axes <- paste0("Principal component ", 1:2, " (", percent(attr(samples, "shares")), ")")
  base_plot(
    samples,
    ggplot2::aes(.data$pc1, .data$pc2),
    is_labelled * length(unique(samples[["group"]]))
  ) +
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$to1, yend = .data$to2),
      colour = "grey50",
      na.rm = TRUE
    ) +
    ggplot2::geom_point(if (!is.null(colour)) ggplot2::aes(colour = .data$group), alpha = 0.8) +
    ggplot2::geom_text(
      ggplot2::aes(label = .data$sample),
      samples[samples$wild, ],
      hjust = "inward",
      vjust = -0.8
    ) +
    list(if (!is_labelled) ggplot2::scale_colour_viridis_c()) +
    ggplot2::scale_y_continuous(expand = ggplot2::expansion(0.08)) +
    ggplot2::labs(
      x = axes[1],
      y = axes[2],
      colour = colour,
      caption = paste0(
        if (any(samples$wild)) "Named: samples far from all others. ",
        if (!all(is.na(samples$repeat_of))) "Joined: samples that look like repeats.",
        ""
      )
    )
}
