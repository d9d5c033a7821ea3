# What each kind of plan's method scored on real data, from the tables that inst/bench wrote. Each
# gives its `words` and a `table`.

decimals <- function(values) sprintf("%.2f", values)

backtest_scores <- function(table, what) {
  new_table(
    !!!stats::setNames(list(table$group), what),
    Forecasts = commas(table$forecasts),
    "Mean error" = decimals(table$error),
    "80% intervals that held the truth" = percent(table$coverage)
  )
}

discovery_backtest <- function(plan) {
  table <- stored_table("backtest-discovery.csv")
  is_stated <- isTRUE(plan[["model"]]$is_stated)
  peers <- stored_table("backtest-discovery-peers.csv")
  errors <- stats::setNames(decimals(peers$error), peers$group)
  words <- if (is_stated) {
    c(
      "The method was tested on real read counts of yeast, cell lines, immune cells, normal lung,
       tumours and single nuclei. It planned from a pilot of eight samples. Two-fold changes were
       then planted in other samples, and the truth was the share of them that limma-voom called.
       The error is in power, from 0 to 1.",
      sprintf(
        "Other R packages were run on one of those pilots from each set. On those pilots its error
         was %s, against %s for PROPER, %s for
         RNASeqPower and %s for ssizeRNA.",
        errors[["omicsplan"]],
        errors[["PROPER"]],
        errors[["RNASeqPower"]],
        errors[["ssizeRNA"]]
      ),
      if (!is.null(plan[["assay"]])) {
        "This plan has no pilot, so it also rests on how like your samples the assumed variation is,
         which those tests do not cover."
      }
    )
  } else {
    "The method was tested on real comparisons. It planned from a small pilot, and the truth was the
     share of all features that limma-voom called in a larger set of other samples. The error is in
     that share, from 0 to 1."
  }
  table <- table[startsWith(table$group, "Own effects") != is_stated, ]
  narrow <- tolower(table$group[table$coverage < 0.7])
  list(
    words = c(
      words,
      if (length(narrow) > 0) {
        paste0(
          "The intervals were too narrow for some designs (",
          paste(narrow, collapse = "; "),
          "), so leave a margin if yours is one."
        )
      },
      "A few of the method's constants were set with these tests in view."
    ),
    table = backtest_scores(table, "Design")
  )
}

accuracy_backtest <- function(plan) {
  if (!is.null(plan[["replicates"]])) {
    return(list(
      words = "The forecast is a simulation of the model that was stated. It is as right as
               that model, and has not been tested on real data."
    ))
  }
  cohorts <- curve_constants()$cohorts
  if (is.null(plan[["samples"]])) {
    return(list(
      words = c(
        paste(
          "The method was tested on",
          cohorts,
          "public omics cohorts, each left out of the prior that it was scored with."
        ),
        "It was given only the accuracy at a cohort's largest size, and the truth was what real
         studies of a smaller size reached on subjects that they had not seen. Forecasts beyond the
         known study's size have not been tested in this way."
      ),
      table = backtest_scores(stored_table("backtest-known.csv"), "Forecast at")
    ))
  }
  table <- stored_table("backtest-coverage.csv")
  shown <- table$group %in%
    c(capitalise(metric_noun(plan_metric(plan))), capitalise(metric_noun(own_metric(plan)))) |
    startsWith(table$group, "Pilots of")
  plans <- stored_table("backtest-plans.csv")
  assured <- plans$met[grepl("assurance", plans$target)]
  list(
    words = c(
      paste(
        "The method was tested on",
        cohorts,
        "public omics cohorts, each left out of the prior that it was scored with."
      ),
      "It forecast from small pilots, and the truth was what real studies of two to six times the
       size reached on subjects that they had not seen. Errors are in the measure's own units, and
       the rows by pilot size pool every measure.",
      paste0(
        "Of real studies of a size that was named with 80% assurance, ",
        paste(percent(range(assured)), collapse = " to "),
        " met their target, depending on the target."
      ),
      paste0(
        "Outcomes that had been shuffled were wrongly given a size in ",
        percent(plans$named[grepl("shuffled", plans$target)]),
        " of pilots."
      ),
      "The form of the curve was chosen on the same cohorts, so new ones may do a little worse."
    ),
    table = backtest_scores(table[shown, ], "Scored on")
  )
}

validation_backtest <- function(plan) {
  table <- stored_table("backtest-validation.csv")
  peer <- table[table$against == "pmvalsampsize", ]
  real <- table[table$against != "pmvalsampsize", ]
  list(
    words = c(
      "Models were fitted to a third of each of the public omics cohorts, and validation cohorts of
       the planned size were drawn from the other subjects. The table has the real width of the 95%
       interval divided by the planned one, so 1 is exact.",
      paste0(
        "For two classes, the median size is ",
        paste(unique(decimals(range(peer$median))), collapse = " to "),
        " times that of the R package pmvalsampsize."
      )
    ),
    table = new_table(
      Measure = real$metric,
      Outcomes = commas(real$cases),
      "Median ratio" = decimals(real$median),
      "Middle half" = paste(decimals(real$lower), "to", decimals(real$upper))
    )
  )
}

screen_backtest <- function(plan) {
  power <- stored_table("screens-power.csv")
  errors <- split(abs(power$power - power$seen), power$method)
  list(
    words = c(
      "Plans were made from a third of the cells of a real screen (Papalexi et al. 2021). The truth
       was the share of the pilot's effects that was called in other cells of that screen. The error
       is in power, from 0 to 1.",
      if (!plan$from_pilot) "This plan is from a stated model, which that test does not cover."
    ),
    table = new_table(
      Method = capitalise(vapply(names(errors), method_words, "")),
      Forecasts = commas(lengths(errors)),
      "Mean error" = decimals(vapply(errors, mean, 0)),
      "Largest error" = decimals(vapply(errors, max, 0))
    )
  )
}
