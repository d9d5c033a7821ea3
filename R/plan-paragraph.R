# The paragraph of a sample size plan, and the advice beneath it. What a saved plan
# lacks is left unsaid.

#' @export
format.omicsplan_sample_plan <- function(x, ...) {
  paragraph <- c(
    source_sentence(x),
    pilot_sentence(x),
    method_sentence(x),
    if (!is.null(x$target)) verdict_sentences(x),
    forecast_sentences(x),
    site_sentence(x),
    assumption_sentences(x),
    credit_sentence(x)
  )
  as_paragraphs(paragraph, advice_sentences(x))
}

as_paragraphs <- function(sentences, advice) {
  c(
    paste(sentences, collapse = " "),
    if (length(advice) > 0) paste(c("Advice:", advice), collapse = " ")
  )
}

has_pilot <- function(plan) !is.null(plan[["samples"]])

trait_words <- function(plan) {
  notes <- c(
    if (!is.null(plan[["trait_name"]])) some(plan$trait_name),
    if (has_equal_groups(plan) && length(plan[["classes"]]) == 2) {
      paste(some(plan$classes[1]), "against", some(plan$classes[2]))
    } else if (length(plan[["classes"]]) == 2) {
      paste("cases are", some(plan$classes[2]))
    } else if (length(plan[["classes"]]) > 2) {
      some(plan$classes, 6)
    }
  )
  paste0(
    plan[["trait"]] %||% "the trait",
    if (length(notes) > 0) paste0(" (", paste(notes, collapse = "; "), ")")
  )
}

covariate_words <- function(plan) {
  if (length(plan[["covariates"]]) > 0) {
    paste(", adjusting for", listed(encodeString(plan$covariates, quote = '"')))
  }
}

pilot_words <- function(plan) {
  paste0(
    commas(plan$samples),
    if (is.null(plan[["model"]]$evidence[["cells"]])) " samples" else " cells",
    if (!is.null(plan[["subjects"]])) paste(" from", commas(plan$subjects), "subjects"),
    if (length(plan[["wild"]]) > 0) {
      paste0(" (after leaving out ", counted(length(plan$wild), "outlier"), ")")
    }
  )
}

source_sentence <- function(plan) {
  if (!is.null(plan[["replicates"]])) {
    return(paste(
      "We simulated",
      plan$replicates,
      "studies of each size that predict",
      trait_words(plan),
      "from a stated model of",
      paste0(feature_count(plan), ".")
    ))
  }
  measured <- if (has_pilot(plan)) feature_count(plan) else feature_word(plan)
  paste0(
    "We forecast how well ",
    trait_words(plan),
    " can be predicted",
    if (measured != "features") paste(" from", measured),
    covariate_words(plan),
    "."
  )
}

# The chosen method's scores across the pilot's folds.
pilot_scores <- function(plan) {
  own <- plan[["observed"]]
  if (!is.null(own)) utils::tail(own[own$method == plan$answer$method, ], 1)
}

pilot_sentence <- function(plan) {
  if (is.null(plan[["signal"]])) {
    return(NULL)
  }
  metric <- own_metric(plan)
  score <- pilot_scores(plan)[[metric]]
  paste0(
    "In a pilot of ",
    pilot_words(plan),
    ", ",
    if (length(score) == 1 && !is.na(score)) {
      paste(
        method_words(plan$answer$method),
        "reached",
        metric_words(plan, metric, metric_value(metric, score)),
        "in cross-validation, and "
      )
    },
    if (is.null(plan[["test"]])) "there was" else paste(plan$test, "showed"),
    if (plan$signal) " a signal" else " no clear signal",
    if (length(plan[["covariates"]]) > 0) " beyond the covariates",
    if (!is.null(plan[["p_value"]])) paste0(" (", p_value_words(plan$p_value), ")"),
    "."
  )
}

method_sentence <- function(plan) {
  if (is.null(plan[["prior"]])) {
    return(if (has_pilot(plan)) "The forecast is calibrated on public cohorts.")
  }
  evidence <- c(
    if (has_pilot(plan)) "the pilot",
    if (!is.null(plan[["known"]]) && !isTRUE(plan[["conflict"]])) known_words(plan$known)
  )
  paste0(
    "We fitted a learning curve (after Daetwyler et al., 2008) to ",
    paste(evidence, collapse = " and to "),
    ", with a Bayesian prior from the measured curves of ",
    plan$prior[["traits"]],
    " traits in ",
    plan$prior[["cohorts"]],
    " public cohorts."
  )
}

verdict_sentences <- function(plan) {
  answer <- plan$answer
  largest <- paste(commas(max(plan$n)), size_unit(plan))
  how <- if (is.null(plan$assurance)) {
    "on average"
  } else {
    paste("with", stated_percent(plan$assurance), "assurance")
  }
  target <- stated_metric(plan)
  if (answer$verdict == "reachable") {
    c(
      paste0(
        "To reach ",
        target,
        " ",
        how,
        ", the study needs ",
        if (answer$n == min(plan$n)) "at most ",
        size_and_counts(plan, answer$n),
        "."
      ),
      interval_sentence(plan),
      if (plan[["unaided"]] %||% isFALSE(plan[["needs_signal"]])) {
        paste0(
          "That target is met without the ",
          feature_word(plan),
          ", so it says nothing of them."
        )
      }
    )
  } else if (answer$verdict == "out of reach") {
    paste0("The target of ", target, " is out of reach with up to ", largest, ".")
  } else if (lacks_signal(plan)) {
    paste0(
      "Without a signal it is uncertain whether any size reaches ",
      target,
      ", so we name none."
    )
  } else {
    paste0(
      "It is uncertain whether ",
      largest,
      " reach ",
      target,
      ": the chance is ",
      chance_words(forecast_at(plan, "chance", max(plan$n))),
      if (!is.null(plan$assurance)) {
        paste(", short of the", stated_percent(plan$assurance), "assurance that we ask for")
      },
      "."
    )
  }
}

lacks_signal <- function(plan) isFALSE(plan[["signal"]]) && !isFALSE(plan[["needs_signal"]])

interval_sentence <- function(plan) {
  answer <- plan$answer
  if (length(plan$n) > 1 && isTRUE(answer$n_upper > answer$n_lower)) {
    paste0(
      "The 80% interval for the size that just reaches it runs from ",
      commas(answer$n_lower),
      if (answer$n_lower == min(plan$n)) " or fewer",
      " to ",
      if (is.finite(answer$n_upper)) commas(answer$n_upper) else paste("over", commas(max(plan$n))),
      "."
    )
  }
}

# A metric's forecast at a size, with its interval.
forecast_words <- function(plan, metric, size, place = NULL) {
  values <- vapply(
    paste0(metric, c("", "_lower", "_upper")),
    forecast_at,
    0,
    plan = plan,
    size = size
  )
  shown <- vapply(values, metric_value, "", metric = metric, width = values[3] - values[2])
  paste0(
    metric_words(plan, metric, shown[1]),
    place,
    if (shown[2] != shown[3]) paste0(" (80% interval ", shown[2], " to ", shown[3], ")")
  )
}

size_opening <- function(plan) {
  is_largest <- is.na(plan$answer$n) && length(plan$n) > 1
  paste0(
    "With ",
    commas(planned_size(plan)),
    " ",
    size_unit(plan),
    if (is_largest) ", the most that we considered",
    ", "
  )
}

forecast_sentences <- function(plan) {
  size <- planned_size(plan)
  others <- setdiff(unique(plan$forecasts$method), plan$answer$method)
  rivals <- function(methods, verb) {
    if (length(methods) > 0) {
      words <- capitalise(listed(vapply(methods, method_words, "")))
      paste(words, if (length(methods) == 1) "is" else "are", "expected to", verb)
    }
  }
  c(
    paste0(
      size_opening(plan),
      method_words(plan$answer$method),
      " is expected to reach ",
      forecast_words(plan, plan_metric(plan), size, " on new samples"),
      "."
    ),
    if (lacks_signal(plan)) {
      "That forecast rests mostly on other cohorts, as a trait of pure noise could give this pilot."
    } else if (!is.null(plan[["level"]])) {
      c(
        rivals(plan$level, "do about as well."),
        rivals(setdiff(others, plan$level), "do less well.")
      )
    }
  )
}

site_sentence <- function(plan) {
  sites <- plan[["sites"]]
  if (is.null(sites)) {
    return(NULL)
  }
  metric <- own_metric(plan)
  shown <- function(value) metric_value(metric, value)
  paste0(
    "Those figures are for new samples from the same sites. Within a site of the pilot, the mean ",
    metric_noun(metric),
    " was ",
    shown(site_mean(sites, "mixed")),
    " when all sites were trained on, and ",
    shown(site_mean(sites, "left_out")),
    " when that site was left out",
    if (nrow(sites) > 1) {
      paste0(
        " (",
        shown(min(sites$left_out)),
        " to ",
        shown(max(sites$left_out)),
        " over ",
        nrow(sites),
        " sites)"
      )
    },
    if (site_loss(sites) >= 0.005) {
      paste0(", so a new site may lose about ", shown(site_loss(sites)), ".")
    } else {
      ", so leaving a site out cost nothing."
    },
    if (pilot_scores(plan)[[metric]] - site_mean(sites, "mixed") > 0.05) {
      paste(
        " Accuracy within sites is clearly below the",
        shown(pilot_scores(plan)[[metric]]),
        "over all samples, so part of the forecast comes from differences between sites."
      )
    }
  )
}

assumption_sentences <- function(plan) {
  pilot <- plan[["subjects"]] %||% plan[["samples"]]
  c(
    if (isTRUE(plan[["failures"]] > 0)) {
      paste(counted(plan$failures, "fit"), "failed, and the figures leave those out.")
    },
    if (is.null(plan[["known"]]) && isTRUE(planned_size(plan) > 10 * pilot)) {
      "That is over ten times the pilot's size, beyond what back-tests have checked."
    },
    if (is.null(plan[["replicates"]])) {
      paste0(
        "We assume independent ",
        size_unit(plan),
        " from the same population, measured in the same way",
        repeat_words(plan),
        if (length(plan[["shares"]]) > 0) paste(", with the same share of", names(plan$shares)[1]),
        "."
      )
    }
  )
}

advice_sentences <- function(plan) {
  answer <- plan$answer
  verdict <- if (is.null(plan$target)) "none" else answer$verdict
  c(
    if (length(plan[["wild"]]) > 0) {
      paste0("Check what was left out as far from all other samples: ", some(plan$wild), ".")
    },
    if (isTRUE(plan[["conflict"]])) {
      paste(
        "The pilot and the known accuracy disagree by more than chance explains, so the forecast",
        "follows the pilot. Check that they are of the same population and measurements."
      )
    },
    if (verdict == "reachable" && is.null(plan$assurance) && length(plan$n) > 1) {
      assurance_advice(plan)
    },
    if (isTRUE(answer$n == min(plan$n) && answer$n > 20 && length(plan$n) > 1)) {
      "Fewer may do, as no smaller size was tried. To see, give smaller sizes in `n`."
    },
    if (isTRUE(answer$next_n > 0)) {
      paste0(
        "About ",
        commas(answer$next_n),
        " further ",
        size_unit(plan),
        " in the pilot have a chance of ",
        chance_words(plan$next_chance),
        " of settling the verdict."
      )
    },
    if (verdict %in% c("uncertain", "out of reach") && !lacks_signal(plan)) target_advice(plan)
  )
}

assurance_advice <- function(plan) {
  own <- plan$forecasts[plan$forecasts$method == plan$answer$method, ]
  size <- in_steps(
    rounded_crossing(own$n, own$chance, 0.8),
    plan[["model"]]$layout$step %||% 1,
    range(plan$n)
  )
  if (!identical(size, plan$answer$n) && forecast_at(plan, "chance", plan$answer$n) < 0.8) {
    paste0(
      "A study of that size has a chance of ",
      chance_words(forecast_at(plan, "chance", plan$answer$n)),
      " of meeting the target. For a chance of 80% (an assurance of 0.8), it needs ",
      if (is.na(size)) paste("over", commas(max(plan$n))) else paste("about", commas(size)),
      " ",
      size_unit(plan),
      "."
    )
  }
}

target_advice <- function(plan) {
  metric <- names(plan$target)
  value <- forecast_at(plan, "assured", max(plan$n))
  if (!is.null(plan$assurance) && isTRUE(value > 0)) {
    paste0(
      "With ",
      stated_percent(plan$assurance),
      " assurance, ",
      commas(max(plan$n)),
      " ",
      size_unit(plan),
      " reach ",
      metric_words(plan, metric, metric_value(metric, value)),
      "."
    )
  }
}
