# The rows of all chunks in one order, whichever way they were computed.
assemble_study <- function(chunks, layout, replicates = NULL) {
  rows <- merge_repeats(vctrs::vec_rbind(!!!chunks), layout$metrics)
  if (!is.null(replicates)) {
    rows <- rows[rows$replicate %in% replicates, ]
  }
  rows <- rows[
    order(
      match(rows$model, layout$models),
      match(rows$n, layout$n),
      rows$replicate,
      match(rows$method, layout$methods)
    ),
  ]
  # Curves stay out of the columns, so that the table can be written to a file.
  curves <- rows[lengths(rows$curve) > 0, c("seed", "method", "curve")]
  own <- c("n", "replicate", "method", layout$metrics, "converged", "seed", "error")
  factors <- sort_text(setdiff(names(rows), c("model", own, "curve")))
  tibble::new_tibble(
    as.list(rows[c("model", factors, own)]),
    metrics = layout$metrics,
    factors = factors,
    curves = curves,
    class = "omicsplan_study"
  )
}

# One row for each fit. A fit that was run again keeps its success, and the metrics of every run.
merge_repeats <- function(rows, metrics) {
  rows[setdiff(metrics, names(rows))] <- NA_real_
  rows <- rows[order(!is.na(rows$error)), ]
  first <- vctrs::vec_duplicate_id(rows[key_columns])
  repeats <- which(first < seq_along(first))
  for (metric in metrics) {
    filling <- repeats[is.na(rows[[metric]][first[repeats]]) & !is.na(rows[[metric]][repeats])]
    rows[[metric]][first[filling]] <- rows[[metric]][filling]
  }
  rows[first == seq_along(first), ]
}

#' Summarise and plot a study
#'
#' These functions work on the result of [run_study()], and on any subset of its rows. Fits that
#' failed are counted, and are left out of the means.
#'
#' @param object,x A study from [run_study()].
#' @param metric Which of the study's scores to use. By default `summary()` takes all of them, and
#'   `autoplot()` takes the main one: `rmse`, `auc` or `sensitivity`.
#' @param what For `tidy()`, `"fits"` or `"roc"`. For `autoplot()`, `"boxplot"`, `"means"`, `"roc"`,
#'   or for a screen `"calibration"`. You can also name a metric here, to get its box plot.
#'   `"means"` draws each mean and its standard error against the sample size, with a line for each
#'   method and a panel for each model.
#' @param ... Must be empty.
#' @return
#' * `summary()` gives a tibble with a row for each model, size, method and metric. It has the
#'   `mean` and `sd`, the number of `replicates` behind them, and the number of `failures`. The
#'   column `mcse` is the mean's Monte Carlo standard error, which shrinks as you add replicates.
#' * `tidy()` gives the fits as a plain tibble. With `"roc"`, it gives ROC curves averaged over the
#'   replicates, as false and true positive rates (`fpr` and `tpr`). A screen's curves have a row
#'   for each `cutoff` of the local false sign rate or false discovery rate, and also give `fdp`,
#'   the share of the calls that are false.
#' * `autoplot()` gives a ggplot. It can also draw the curves from `tidy()`, or a subset of them.
#' @seealso [compare_methods()]
#' @name study_results
#' @examples
#' study <- study_network(n = c(50, 200), replicates = 10, seed = 1)
#' summary(study, "rmse")
#' autoplot(study, metric = "r2")
#' autoplot(study, "means")
NULL

check_study <- function(study) {
  check_class(study, "omicsplan_study", "run_study()", arg = "study")
  missing <- setdiff(key_columns, names(study))
  if (length(missing) > 0) {
    refuse("The study has lost its {.field {missing}} column{?s}.")
  }
  if (nrow(study) == 0) refuse("The study has no rows.")
}

study_metrics <- function(study, metric = NULL) {
  check_study(study)
  numeric <- names(study)[vapply(study, is.numeric, TRUE)]
  available <- setdiff(numeric, c(key_columns, "seed", attr(study, "factors")))
  if (is.null(metric)) {
    return(available)
  }
  vapply(metric, check_choice, "", available, arg = "metric", USE.NAMES = FALSE)
}

main_metric <- function(study) {
  scored <- Filter(function(metric) !all(is.na(study[[metric]])), study_metrics(study))
  if (length(scored) == 0) {
    refuse("Every fit of the study failed, so there is nothing to show.")
  }
  c(intersect(c("rmse", "auc", "concordance", "accuracy", "sensitivity"), scored), scored)[1]
}

scenario_columns <- function(study) {
  c("model", intersect(attr(study, "factors"), names(study)), "n")
}

plain_table <- function(study) {
  new_table(!!!as.list(study)[names(study)])
}

# The count, mean, standard deviation and standard error of `values` in each group of rows.
group_moments <- function(values, groups) {
  count <- vapply(groups, function(rows) sum(!is.na(values[rows])), 0L)
  mean <- vapply(groups, function(rows) mean(values[rows], na.rm = TRUE), 0)
  sd <- vapply(groups, function(rows) stats::sd(values[rows], na.rm = TRUE), 0)
  new_table(
    mean = replace(mean, count == 0, NA),
    sd = sd,
    mcse = sd / sqrt(count),
    replicates = count
  )
}

#' @rdname study_results
#' @export
summary.omicsplan_study <- function(object, metric = NULL, ...) {
  check_no_dots(...)
  metrics <- study_metrics(object, metric)
  groups <- vctrs::vec_group_loc(plain_table(object)[c(scenario_columns(object), "method")])
  failures <- vapply(groups$loc, function(rows) sum(!is.na(object[["error"]][rows])), 0L)
  vctrs::vec_rbind(
    !!!lapply(metrics, function(name) {
      new_table(
        !!!groups$key,
        metric = name,
        !!!group_moments(object[[name]], groups$loc),
        failures = failures
      )
    })
  )
}

#' @rdname study_results
#' @export
tidy.omicsplan_study <- function(x, what = "fits", ...) {
  check_no_dots(...)
  if (check_choice(what, c("fits", "roc")) == "fits") {
    return(plain_table(x))
  }
  check_study(x)
  stored <- attr(x, "curves")
  rows <- plain_table(x)
  found <- if (!is.null(stored) && "seed" %in% names(x)) {
    vctrs::vec_match(rows[c("seed", "method")], stored[c("seed", "method")])
  }
  if (all(is.na(found))) {
    refuse("ROC curves need a study of a screen or of a two-class trait.")
  }
  groups <- vctrs::vec_group_loc(rows[!is.na(found), c(scenario_columns(x), "method")])
  curves <- stored$curve[found[!is.na(found)]]
  averages <- vctrs::vec_rbind(
    !!!lapply(seq_len(nrow(groups)), function(group) {
      average <- rowMeans(simplify2array(curves[groups$loc[[group]]]), na.rm = TRUE, dims = 2)
      new_table(!!!groups$key[group, ], !!!as.data.frame(replace(average, is.nan(average), NA)))
    })
  )
  tibble::new_tibble(averages, class = "omicsplan_curves")
}

#' Paired differences between methods
#'
#' All the methods in a study are fitted to the same data sets. Comparing them within each data set,
#' as in a paired t-test, is therefore far more precise than comparing their separate means.
#'
#' @param study A study from [run_study()].
#' @param metric Which metrics to compare; by default all.
#' @param reference A method to compare the others with. By default, every pair is compared.
#' @param level The confidence level of the intervals.
#' @param object The result of `compare_methods()`.
#' @param ... Must be empty.
#' @return A tibble with a row for each model, size, metric and pair of methods. `difference` is the
#'   mean score of `method` minus that of `reference`, and `mcse` is its Monte Carlo standard error.
#'   `lower` and `upper` are the ends of its t confidence interval, and `pairs` is the number of
#'   replicates in which both methods succeeded. `autoplot()` draws the intervals.
#' @examples
#' study <- study_network(n = c(50, 200), replicates = 10, seed = 1)
#' differences <- compare_methods(study, "rmse", reference = "lasso")
#' differences
#' autoplot(differences)
#' @export
compare_methods <- function(study, metric = NULL, reference = NULL, level = 0.95) {
  metrics <- study_metrics(study, metric)
  level <- check_number(level, 0, 1, open = c("lower", "upper"))
  methods <- unique(study$method)
  if (length(methods) < 2) {
    refuse("A comparison needs at least two methods.")
  }
  pairs <- if (is.null(reference)) {
    utils::combn(methods, 2)
  } else {
    rbind(check_choice(reference, methods), setdiff(methods, reference))
  }
  rows <- plain_table(study)
  scenario <- scenario_columns(study)
  tables <- Map(
    function(name, base, method) {
      own <- rows[rows$method == method, ]
      others <- rows[rows$method == base, ]
      partner <- vctrs::vec_match(own[c(scenario, "replicate")], others[c(scenario, "replicate")])
      groups <- vctrs::vec_group_loc(own[scenario])
      moments <- group_moments(own[[name]] - others[[name]][partner], groups$loc)
      reach <- stats::qt((1 + level) / 2, pmax(moments$replicates - 1, 1)) * moments$mcse
      new_table(
        !!!groups$key,
        metric = name,
        method = method,
        reference = base,
        difference = moments$mean,
        mcse = moments$mcse,
        lower = moments$mean - reach,
        upper = moments$mean + reach,
        pairs = moments$replicates
      )
    },
    rep(metrics, each = ncol(pairs)),
    pairs[1, ],
    pairs[2, ]
  )
  differences <- vctrs::vec_rbind(!!!unname(tables))
  tibble::new_tibble(differences[differences$pairs > 0, ], class = "omicsplan_comparison")
}
