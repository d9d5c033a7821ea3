# The paragraph of a sample size or discovery plan. What a saved plan lacks is left unsaid.

sample_plan_sentences <- function(plan) {
  size <- if (is.na(plan$answer$n)) max(plan$n) else plan$answer$n
  own <- plan$forecasts[plan$forecasts$method == plan$answer$method, ]
  at_size <- function(column) {
    if (nrow(own) == 1) own[[column]] else stats::approx(log(own$n), own[[column]], log(size))$y
  }
  pilot <- plan[["subjects"]] %||% plan[["samples"]]
  c(
    source_sentence(plan),
    if (isFALSE(plan$signal)) {
      "The pilot shows no clear signal: it may have none, or be too small to tell."
    },
    if (!is.null(plan$target)) verdict_sentences(plan, at_size("chance")),
    if (isFALSE(plan[["needs_signal"]])) "That target is met without the genes.",
    forecast_sentence(plan, size, at_size),
    if (isTRUE(plan[["failures"]] > 0)) {
      paste(counted(plan$failures, "fit"), "failed, and the figures leave those out.")
    },
    if (isTRUE(size > 10 * pilot)) {
      "That is over ten times the pilot's size, beyond what back-tests have checked."
    },
    if (!is.null(pilot)) {
      paste0(
        "We assume independent ",
        size_unit(plan),
        " from the pilot's population, measured in the same way",
        if (length(plan$shares) > 0) paste(", with the same share of", names(plan$shares)[1]),
        "."
      )
    },
    paste0(
      "The plan was made with the R package omicsplan",
      if (!is.null(plan[["version"]])) paste0(" ", plan$version),
      if (!is.null(pilot)) ", whose forecasts are calibrated on public cohorts",
      " (omicsplan maintainers, 2027)."
    )
  )
}

counted <- function(count, noun) paste0(commas(count), " ", noun, if (count != 1) "s")

listed <- function(words) sub(", ([^,]*)$", " and \\1", toString(words))

source_sentence <- function(plan) {
  notes <- c(
    if (!is.null(plan$trait_name)) some(plan$trait_name),
    if (length(plan$classes) == 2) paste("cases are", some(plan$classes[2]))
  )
  trait <- paste0(
    plan[["trait"]] %||% "the trait",
    if (length(notes) > 0) paste0(" (", paste(notes, collapse = "; "), ")")
  )
  if (is.null(plan[["samples"]])) {
    return(paste(
      "We simulated",
      plan$replicates,
      "studies of each size that predict",
      trait,
      "from a stated model of",
      paste0(counted(plan$genes, "gene"), ".")
    ))
  }
  paste0(
    if (is.null(plan$fdr)) {
      "We forecast how well "
    } else {
      "We forecast how many genes associated with "
    },
    trait,
    if (is.null(plan$fdr)) " can be predicted" else " will be found",
    ", from a pilot of ",
    commas(plan$samples),
    " samples",
    if (!is.null(plan[["subjects"]])) paste(" of", commas(plan$subjects), "subjects"),
    " and ",
    counted(plan$genes, "gene"),
    if (length(plan$covariates) > 0) {
      paste(", adjusting for", listed(encodeString(plan$covariates, quote = '"')))
    },
    "."
  )
}

metric_value <- function(metric, value) {
  switch(
    metric,
    rmse = figure(value),
    genes = commas(round(value)),
    r2 = ,
    auc = ,
    concordance = ,
    gain = sprintf("%.2f", round(value, 2) + 0),
    percent(value)
  )
}

metric_words <- function(plan, metric, value) {
  names <- c(
    rmse = "a root mean squared error",
    r2 = "an R-squared",
    auc = "an AUC",
    concordance = "a concordance",
    accuracy = "an accuracy",
    sensitivity = "a sensitivity",
    ppv = "a positive predictive value",
    npv = "a negative predictive value",
    power = "a power"
  )
  switch(
    metric,
    share = paste(value, "of the best attainable accuracy"),
    genes = paste(value, if (value == "1") "discovery" else "discoveries"),
    gain = paste(
      "a gain of",
      value,
      "in",
      sub("^an? ", "", names[[own_metric(plan)]]),
      "over the covariates alone"
    ),
    paste0(
      names[[metric]],
      " of ",
      value,
      if (metric %in% c("sensitivity", "ppv", "npv")) {
        paste(" at", stated_percent(plan$specificity), "specificity")
      },
      if (metric %in% c("ppv", "npv")) paste(" and", stated_percent(plan$prevalence), "prevalence")
    )
  )
}

# What the user typed is not rounded.
stated_percent <- function(share) paste0(format(100 * unname(share), scientific = FALSE), "%")

target_words <- function(plan) {
  metric <- names(plan$target)
  shown <- metric_value(metric, plan$target)
  exact <- if (endsWith(shown, "%")) {
    stated_percent(signif(plan$target, 4))
  } else {
    format(signif(unname(plan$target), 4), big.mark = ",", nsmall = 2 * (plan$target < 1))
  }
  metric_words(plan, metric, exact)
}

forecast_sentence <- function(plan, size, at_size) {
  metric <- plan_metric(plan)
  value <- function(suffix) metric_value(metric, at_size(paste0(metric, suffix)))
  methods <- vapply(c(plan$answer$method, plan[["level"]]), method_words, "")
  paste0(
    "With ",
    commas(size),
    " ",
    size_unit(plan),
    ", ",
    if (!is.null(plan$fdr)) {
      paste0(
        "a linear test of each gene at a false discovery rate of ",
        stated_percent(plan$fdr),
        " (Benjamini and Hochberg, 1995) is expected to give "
      )
    } else if (length(methods) > 1) {
      paste(listed(methods), "are level, with ")
    } else if (length(unique(plan$forecasts$method)) > 1) {
      paste(methods, "is expected to do best, with ")
    } else {
      paste(methods, "is expected to reach ")
    },
    metric_words(plan, metric, value("")),
    if (is.null(plan$fdr)) " on new samples",
    " (80% interval ",
    value("_lower"),
    " to ",
    value("_upper"),
    ")."
  )
}

verdict_sentences <- function(plan, chance) {
  answer <- plan$answer
  largest <- paste(commas(max(plan$n)), size_unit(plan))
  how <- if (is.null(plan$assurance)) {
    "on average"
  } else {
    paste("with", stated_percent(plan$assurance), "assurance")
  }
  switch(
    answer$verdict,
    reachable = paste0(
      "To reach ",
      target_words(plan),
      " ",
      how,
      ", the study needs ",
      size_words(plan),
      ".",
      interval_sentence(plan)
    ),
    "out of reach" = paste0(
      "The target of ",
      target_words(plan),
      " is out of reach with up to ",
      largest,
      "; the chance at that size is ",
      percent(chance),
      "."
    ),
    uncertain = c(
      paste0(
        "It is uncertain whether ",
        largest,
        " reach ",
        target_words(plan),
        if (!is.null(plan$assurance)) paste0(" ", how),
        "; the chance is ",
        percent(chance),
        "."
      ),
      if (isFALSE(plan$signal) && isTRUE(chance >= (plan$assurance %||% 0.5))) {
        "That chance rests on other cohorts, since a trait of pure noise could give this pilot."
      },
      if (isTRUE(answer$next_n > 0)) {
        paste0(
          "About ",
          commas(answer$next_n),
          " further ",
          size_unit(plan),
          " in the pilot have a ",
          percent(plan$next_chance),
          " chance of settling it."
        )
      }
    )
  )
}

size_words <- function(plan) {
  size <- plan$answer$n
  counts <- subject_counts(plan, size)
  paste0(
    if (size == min(plan$n)) "at most ",
    commas(size),
    " ",
    size_unit(plan),
    if (length(counts) > 0) {
      paste0(" (", paste(commas(counts), names(counts), collapse = " and "), ")")
    }
  )
}

interval_sentence <- function(plan) {
  answer <- plan$answer
  if (isTRUE(answer$n_upper > answer$n_lower)) {
    paste0(
      " The 80% interval for the size that just reaches it runs from ",
      commas(answer$n_lower),
      if (answer$n_lower == min(plan$n)) " or fewer",
      " to ",
      if (is.finite(answer$n_upper)) commas(answer$n_upper) else paste("over", commas(max(plan$n))),
      "."
    )
  }
}
