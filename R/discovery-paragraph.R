# The paragraph of a discovery plan, and the advice beneath it.

#' @export
format.omicsplan_discovery_plan <- function(x, ...) {
  x <- with_design_shares(x)
  as_paragraphs(
    c(
      discovery_opening(x),
      pilot_sentence(x),
      variance_sentences(x),
      if (isTRUE(x[["is_solved"]])) {
        solved_sentence(x)
      } else if (!is.null(x$target)) {
        verdict_sentences(x)
      },
      discovery_forecast(x),
      scenario_sentences(x),
      if (!is.null(x[["budget"]])) best_buy_sentence(x),
      design_assumptions(x),
      credit_sentence(x)
    ),
    c(advice_sentences(x), too_many_advice(x), low_count_advice(x))
  )
}

large_number <- function(count) {
  if (count >= 1e6) paste(signif(count / 1e6, 2), "million") else commas(signif(count, 2))
}

depth_words <- function(reads, cells = NULL) {
  if (is.null(cells)) {
    paste(large_number(reads), "reads for each sample")
  } else {
    paste(
      commas(round(cells)),
      "cells for each sample and",
      large_number(reads),
      "reads for each cell"
    )
  }
}

# For the end of a phrase, from any of a scenario's parts.
scenario_words <- function(plan, scenario) {
  parts <- c(
    if (!is.null(scenario[["fold_change"]])) paste0("a ", scenario$fold_change, "-fold change"),
    if (!is.null(scenario[["cells"]])) paste(commas(scenario$cells), "cells"),
    if (!is.null(scenario[["reads"]])) paste(large_number(scenario$reads), "reads")
  )
  if (length(parts) > 0) paste0(" at ", listed(parts)) else ""
}

discovery_opening <- function(plan) {
  is_paired <- isTRUE(plan[["model"]]$layout$paired)
  paste0(
    "We planned a study to find which of ",
    feature_count(plan),
    " ",
    if (is.null(plan[["trait"]])) {
      if (is_paired) "differ between two conditions" else "differ between two groups"
    } else {
      paste("are associated with", trait_words(plan))
    },
    if (is_paired) ", comparing samples within each subject",
    covariate_words(plan),
    "."
  )
}

variance_sentences <- function(plan) {
  model <- plan[["model"]]
  if (is.null(model)) {
    return("The forecast is calibrated on public cohorts.")
  }
  scenario <- plan$scenario
  c(
    if (!is.null(plan[["assay"]])) {
      paste0("Variances come from ", assay_words(plan$assay), ".")
    } else if (model$is_stated) {
      paste0(
        "Variances were estimated from a pilot of ",
        pilot_words(plan),
        ", by empirical Bayes (Smyth, 2004)."
      )
    } else {
      "We estimated the distribution of its effects by empirical Bayes, net of their noise."
    },
    if (model$is_stated && !plan$is_solved) {
      paste0(
        "We expect ",
        stated_percent(model$changed),
        " of the ",
        feature_word(plan),
        " to change ",
        max(scenario$fold_change, signif(1 / scenario$fold_change, 3)),
        "-fold",
        switch(
          min(length(model$layout$shares), 3) + 1,
          " for each standard deviation of the trait",
          NULL,
          NULL,
          " in one group"
        ),
        ", half of them up and half down."
      )
    },
    paste0(
      "Each feature will be tested by a linear model with a moderated variance, as in ",
      if (is.null(scenario[["reads"]])) "limma" else "limma-voom",
      ", at a false discovery rate of ",
      stated_percent(plan$fdr),
      " (Benjamini and Hochberg, 1995)",
      if (!is.null(scenario[["reads"]])) {
        paste(", with", depth_words(scenario$reads, scenario[["cells"]]))
      },
      if (!is.null(scenario[["cells"]])) ", and with the cells of a sample summed",
      "."
    )
  )
}

solved_sentence <- function(plan) {
  paste0(
    "If ",
    stated_percent(plan$model$changed),
    " of the ",
    feature_word(plan),
    " change, the smallest change that ",
    size_and_counts(plan, plan$n),
    " find with ",
    stated_metric(plan),
    if (!is.null(plan$assurance)) paste(" and", stated_percent(plan$assurance), "assurance"),
    " is ",
    plan$scenario$fold_change,
    "-fold."
  )
}

discovery_forecast <- function(plan) {
  size <- planned_size(plan)
  shows_power <- isTRUE(plan[["model"]]$is_stated) || identical(names(plan$target), "power")
  found <- c(
    if (shows_power) forecast_words(plan, "power", size),
    forecast_words(plan, "genes", size)
  )
  c(
    paste0(size_opening(plan), "we expect ", listed(found), "."),
    if (lacks_signal(plan)) {
      "That forecast is unsure, as a trait of pure noise could give this pilot."
    }
  )
}

scenario_sentences <- function(plan) {
  answers <- plan[["answers"]]
  if (is.null(answers) || is.null(plan$target) || plan$is_solved) {
    return(NULL)
  }
  varied <- Filter(
    function(name) length(unique(plan$all_forecasts[[name]])) > 1,
    names(plan$scenario)
  )
  needs <- function(answer) {
    size <- if (is.na(answer$n)) paste("over", commas(max(plan$n))) else commas(answer$n)
    paste0(size, scenario_words(plan, answer[varied]))
  }
  c(
    if (isTRUE(answers[["cost"]][1] >= 0)) {
      paste0(
        "That design costs ",
        commas(signif(answers$cost[1], 3)),
        if (any(varied != "fold_change")) ", which is the least of those that we tried",
        "."
      )
    },
    if (nrow(answers) %in% 2:7 && !lacks_signal(plan)) {
      paste0(
        "The ",
        size_unit(plan),
        " needed would be ",
        paste(vapply(vctrs::vec_chop(answers[-1, ]), needs, ""), collapse = "; "),
        "."
      )
    }
  )
}

best_buy_sentence <- function(plan) {
  bought <- best_buy(plan)
  fold <- if (length(unique(plan$bought[["fold_change"]])) > 1) plan$scenario$fold_change
  opening <- paste0(
    if (is.null(fold)) "A" else paste0("For a ", fold, "-fold change, a"),
    " budget of ",
    commas(plan$budget)
  )
  if (is.na(bought$value)) {
    return(paste(
      opening,
      "does not buy the least size,",
      commas(min(plan$n)),
      paste0(size_unit(plan), ".")
    ))
  }
  paste0(
    opening,
    " is best spent on ",
    commas(bought$n),
    " ",
    size_unit(plan),
    scenario_words(plan, bought[intersect(c("reads", "cells"), names(bought))]),
    if (bought$n == max(plan$n)) ", the most that we considered",
    ", for ",
    metric_words(plan, bought$metric, metric_value(bought$metric, bought$value)),
    "."
  )
}

design_assumptions <- function(plan) {
  correlation <- plan[["correlation"]]
  paste0(
    "We assume independent ",
    size_unit(plan),
    " that vary as much as ",
    if (has_pilot(plan)) {
      "the pilot's"
    } else if (is.null(plan$assay[["reference"]])) {
      "stated"
    } else {
      "that study's"
    },
    if (isTRUE(plan[["model"]]$is_stated) && is.null(plan$scenario[["reads"]])) {
      ", on the log2 scale"
    },
    if (isTRUE(correlation > 0)) {
      paste(", with a correlation of", correlation, "between a subject's samples")
    },
    if (isTRUE(correlation == 0)) ", and that pairing gains nothing",
    "."
  )
}

too_many_advice <- function(plan) {
  changing <- if (isTRUE(plan[["model"]]$is_stated)) plan$model$changed * plan$genes
  if (identical(names(plan$target), "genes") && isTRUE(plan$target > changing)) {
    paste(
      "Only",
      commas(round(changing)),
      "are taken to change, so no size finds that many. See `changed`."
    )
  }
}

low_count_advice <- function(plan) {
  if (!isTRUE(plan[["model"]]$is_stated) || is.null(plan$scenario[["reads"]])) {
    return(NULL)
  }
  levels <- level_powers(plan)
  low <- levels$from == 0
  if (sum(levels$share[low]) > 0.2 && !all(low)) {
    paste0(
      percent(levels$share[low]),
      " of the ",
      feature_word(plan),
      " have under 10 reads in a sample. The power is ",
      metric_value("power", levels$power[low]),
      " for those, and ",
      metric_value("power", stats::weighted.mean(levels$power[!low], levels$share[!low])),
      " for the rest."
    )
  }
}
