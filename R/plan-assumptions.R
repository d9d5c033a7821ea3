# How a plan's answer moves with each assumption: one row for each change, the rest being kept.

# `changes` is named by what each does. `outcome(change)` gives that row's other columns, and
# outcome(list()) the plan's own.
assumption_table <- function(changes, outcome) {
  changes <- c(list("As planned" = list()), changes[!duplicated(names(changes))])
  rows <- lapply(changes, function(change) new_table(!!!outcome(change)))
  vctrs::vec_rbind(!!!rows, .names_to = "Assumption")
}

# A change of `name` to each of `values` but the `planned` one, named by `words`.
changes_of <- function(name, values, words, planned = NULL) {
  values <- setdiff(values, planned)
  stats::setNames(
    lapply(values, function(value) stats::setNames(list(value), name)),
    vapply(values, words, "")
  )
}

needed_words <- function(size, sizes) {
  if (!is.finite(size)) {
    paste("over", commas(max(sizes)))
  } else {
    paste0(if (size <= min(sizes)) "at most ", commas(size))
  }
}

needed_column <- function(plan, words) {
  stats::setNames(list(words), paste(capitalise(size_unit(plan)), "needed"))
}

# A little below and above a value of a metric.
nearby_values <- function(metric, value, step = NULL) {
  shown <- metric_table[[metric]]$shown
  if (shown %in% c("count", "number")) {
    return(signif(unname(value) * (if (shown == "count") c(0.5, 2) else c(0.9, 1.1)), 2))
  }
  values <- round(unname(value) + c(-1, 1) * (step %||% if (shown == "percent") 0.1 else 0.03), 2)
  values[values > (if (metric %in% c("auc", "concordance")) 0.5 else 0) & values < 1]
}

target_changes <- function(plan) {
  metric <- names(plan$target)
  if (!is.null(metric)) {
    changes_of("target", nearby_values(metric, plan$target), function(value) {
      paste("The target is", stated_metric(plan, stats::setNames(value, metric)))
    })
  }
}

assurance_changes <- function(plan, values = c(0.5, 0.8, 0.9)) {
  words <- function(value) paste("The study must meet the target with a chance of", percent(value))
  changes_of("assurance", values, words, plan$assurance %||% 0.5)
}

discovery_assumptions <- function(plan) {
  if (is.null(plan[["model"]]$evidence)) {
    return(accuracy_assumptions(plan))
  }
  metric <- plan_metric(plan)
  # Without a target, the size to look at is the first with ample power.
  ample <- if (is.null(plan$target)) plan$forecasts$n[plan$forecasts$power >= 0.8]
  size <- min(planned_size(plan), intersect(ample, plan$n))
  assumption_table(discovery_changes(plan), function(change) {
    own <- function(settings) {
      utils::modifyList(settings, change[intersect(names(change), names(settings))])
    }
    goal <- list(target = plan$target, assurance = change[["assurance"]] %||% plan$assurance)
    goal$target[] <- change[["target"]] %||% plan$target
    model <- own(plan$model)
    scenario <- tibble::new_tibble(own(plan$scenario), nrow = 1L)
    moved <- forecast_scenario(scenario, model, plan$n, goal, NULL)
    moved <- list(forecasts = moved$table, answer = moved$answer)
    c(
      if (!is.null(plan$target) && !lacks_signal(plan)) {
        needed_column(plan, needed_words(moved$answer$n, plan$n))
      },
      stats::setNames(
        list(forecast_cell(moved, metric, size)),
        paste(c(power = "Power", genes = "Discoveries")[[metric]], "with", commas(size))
      )
    )
  })
}

discovery_changes <- function(plan) {
  scenario <- plan$scenario
  model <- plan$model
  twice <- function(name, words) {
    if (!is.null(scenario[[name]])) {
      changes_of(name, ceiling(signif(scenario[[name]] * c(0.5, 2), 2)), words)
    }
  }
  c(
    if (model$is_stated) {
      c(
        changes_of(
          "fold_change",
          signif(scenario$fold_change^c(0.6, 1.5), 2),
          \(fold) paste0("The changes are ", fold, "-fold"),
          c(1, scenario$fold_change)
        ),
        changes_of(
          "changed",
          pmin(model$changed * c(0.2, 2), 1),
          \(share) paste(stated_percent(share), "of the", feature_word(plan), "change"),
          model$changed
        ),
        changes_of("within", model$within * c(0.75, 1.25)^2, \(within) {
          paste(
            "Subjects vary a quarter",
            if (within < model$within) "less" else "more",
            "(as a standard deviation)"
          )
        })
      )
    },
    twice("reads", \(reads) {
      paste(
        "Each",
        if (is.null(scenario[["cells"]])) "sample" else "cell",
        "has",
        large_number(reads),
        "reads"
      )
    }),
    twice("cells", \(cells) paste("Each subject has", counted(cells, "cell"))),
    changes_of(
      "fdr",
      c(0.01, 0.05, 0.1),
      \(fdr) paste("The false discovery rate is", percent(fdr)),
      model$fdr
    ),
    if (!is.null(plan$target) && !lacks_signal(plan)) {
      c(target_changes(plan), assurance_changes(plan))
    }
  )
}

# These are read from the plan's own curves, but for another known accuracy, which is planned again.
accuracy_assumptions <- function(plan) {
  if (is.null(plan$target) || lacks_signal(plan)) {
    return(assumption_table(list(), function(change) list(Answer = size_answer(plan))))
  }
  metric <- names(plan$target)
  sign <- direction(metric)
  methods <- unique(plan$forecasts$method)
  ends <- paste0(metric, c("_upper", "_lower"))[if (sign > 0) 1:2 else 2:1]
  changes <- c(
    target_changes(plan),
    changes_of("column", ends, function(end) {
      paste(
        "The study does as",
        if (end == ends[1]) "well as the best" else "badly as the worst",
        "end of its 80% interval"
      )
    }),
    if (length(methods) > 1) {
      changes_of(
        "method",
        methods,
        \(method) paste("The method is", method_words(method)),
        plan$answer$method
      )
    },
    known_changes(plan)
  )
  assumption_table(changes, function(change) {
    curves <- if (is.null(change[["known"]])) {
      plan$forecasts
    } else {
      plan_from_known(change$known, plan$n, plan)$forecasts
    }
    curves <- curves[curves$method %in% (change[["method"]] %||% methods), ]
    curves <- curves[!duplicated(curves$n), ]
    values <- curves[[
      change[["column"]] %||% if (is.null(curves[["assured"]])) metric else "assured"
    ]]
    size <- rounded_crossing(curves$n, sign * values, sign * (change[["target"]] %||% plan$target))
    needed_column(plan, needed_words(size, plan$n))
  })
}

known_changes <- function(plan) {
  known <- plan[["known"]]
  if (is.null(known) || !is.null(plan[["samples"]])) {
    return(NULL)
  }
  values <- lapply(
    nearby_values(names(known$accuracy), known$accuracy),
    stats::setNames,
    names(known$accuracy)
  )
  stats::setNames(
    lapply(values, function(value) list(known = replace(known, "accuracy", list(value)))),
    vapply(values, \(value) paste("The known accuracy is", stated_metric(list(), value)), "")
  )
}

validation_assumptions <- function(plan) {
  model <- plan$validated
  criteria <- plan$criteria
  forecast <- forecast_of(model)
  own <- forecast$metrics[1]
  share <- counted_share(model$shares)
  changes <- c(
    changes_of(
      "accuracy",
      nearby_values(own, model$values[[own]], max(1.28 * model$doubts[[own]], 0.03)),
      function(value) {
        paste("The model has", stated_metric(plan, stats::setNames(value, own)))
      }
    ),
    if (length(model$shares) > 0) {
      changes_of(
        "cases",
        signif(c(share / 2, min(2 * share, max(share, 0.5))), 2),
        \(share) paste(stated_percent(share), "of the cohort are", names(model$shares)[1]),
        signif(share, 2)
      )
    },
    if (any(criteria$criterion == "width")) {
      changes_of("wider", c(0.75, 1.5), \(times) {
        paste("The interval may be", times, "times as wide")
      })
    },
    changes_of(
      "assurance",
      c(0.8, 0.9),
      \(value) paste("Each target must be met with", percent(value), "assurance"),
      plan$assurance
    )
  )
  assumption_table(changes, function(change) {
    if (!is.null(change[["accuracy"]])) {
      model$values <- moved_values(model, own, change$accuracy)
    }
    if (!is.null(change[["cases"]])) {
      model$shares <- forecast$shares(forecast$typical(change$cases))
    }
    criteria$value <- criteria$value *
      ifelse(criteria$criterion == "width", change[["wider"]] %||% 1, 1)
    size <- max(validation_criteria(criteria, model, change[["assurance"]] %||% plan$assurance)$n)
    needed_column(plan, if (is.na(size)) "no size is enough" else commas(size))
  })
}

# The other metrics move with the model's own, as they would for normal scores.
moved_values <- function(model, own, value) {
  values <- replace(model$values, own, value)
  typical <- forecast_of(model)$typical
  if (is.null(typical)) {
    return(values)
  }
  y <- typical(counted_share(model$shares))
  at <- function(value) {
    strength <- strength_for(family_of(model), y, stats::setNames(value, own))
    unlist(forecast_of(model)$at_strength(strength, y, exactly(model$specificity)))
  }
  steps <- at(value) - at(model$values[[own]])
  others <- setdiff(intersect(names(steps), names(values)), own)
  replace(values, others, Map(`+`, values[others], steps[others]))
}

screen_assumptions <- function(plan) {
  changes <- changes_of(
    "power",
    c(0.5, 0.8, 0.9),
    \(power) paste("The target is a power of", percent(power)),
    plan$power
  )
  assumption_table(changes, function(change) {
    list(Answer = screen_answer(replace(plan, "power", change[["power"]] %||% plan$power)))
  })
}
