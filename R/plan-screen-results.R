# From a screen plan's curves of power to its answers.

# Plans saved by the first release have one depth.
screen_forecasts <- function(plan) {
  forecasts <- plan$forecasts
  forecasts$depth <- forecasts[["depth"]] %||% 1
  forecasts
}

# A row for each method and depth: the cells that reach the power, and what the budget buys.
screen_options <- function(plan) {
  forecasts <- screen_forecasts(plan)
  curves <- vctrs::vec_split(forecasts, forecasts[c("method", "depth")])$val
  vctrs::vec_rbind(
    !!!lapply(curves, function(curve) {
      cells <- first_crossing(curve$cells, curve$power, plan$power)
      each <- if (!is.null(plan$costs)) cell_cost(plan$costs, curve$depth[1]) / plan$guide_rate
      # More cells than were simulated have no known power.
      bought <- if (!is.null(plan$budget)) min(floor(plan$budget / each), max(curve$cells))
      new_table(
        verdict = if (is.na(cells)) "out of reach" else "reachable",
        cells = cells,
        method = curve$method[1],
        depth = curve$depth[1],
        cost = if (!is.null(each)) cells * each,
        budget_cells = bought,
        budget_depth = if (!is.null(bought)) curve$depth[1],
        budget_power = if (!is.null(bought)) power_at(curve, bought)
      )
    })
  )
}

power_at <- function(curve, cells) {
  if (cells < min(curve$cells) || sum(!is.na(curve$power)) < 2) {
    return(curve$power[match(cells, curve$cells)])
  }
  stats::approx(log(curve$cells), curve$power, log(cells))$y
}

#' @rdname plan_results
#' @export
tidy.omicsplan_screen_plan <- function(x, ...) {
  check_no_dots(...)
  x$forecasts
}

#' @rdname plan_results
#' @export
glance.omicsplan_screen_plan <- function(x, ...) {
  check_no_dots(...)
  options <- screen_options(x)
  if (is.null(x$costs)) {
    return(options)
  }
  best <- lapply(vctrs::vec_split(options, options$method)$val, function(own) {
    cheapest <- own[order(own$cost, -own$depth)[1], ]
    if (!is.null(x$budget)) {
      bought <- startsWith(names(own), "budget")
      cheapest[bought] <- own[order(-own$budget_power)[1], bought]
    }
    cheapest
  })
  vctrs::vec_rbind(!!!best)
}

#' @export
format.omicsplan_screen_plan <- function(x, ...) paste(screen_plan_sentences(x), collapse = " ")

screen_plan_sentences <- function(plan) {
  unit <- if (isTRUE(plan$by_target)) "target" else "guide"
  answers <- glance(plan)
  c(
    paste0(
      "We simulated ",
      paste(plan$replicates, collapse = " to "),
      " screens of each size, with ",
      plan$guides,
      " ",
      unit,
      "(s) and ",
      feature_count(plan),
      ", from ",
      if (plan$from_pilot) "a pilot screen." else "a stated factor model."
    ),
    paste(
      "The aim is to find",
      percent(plan$power),
      "of the effects of at least",
      plan$min_effect,
      "standard deviations, at a cutoff of 0.05."
    ),
    unlist(lapply(vctrs::vec_chop(answers), function(answer) {
      c(
        power_sentence(plan, answer, unit),
        if (!is.null(plan$budget)) budget_sentence(plan, answer, unit)
      )
    })),
    if (isTRUE(plan$by_target)) {
      "A target's cells are shared among its guides."
    } else if (plan$from_pilot) {
      "A guide here is one label of the pilot; if that is a target, its guides share the cells."
    }
  )
}

mix_words <- function(plan, cells, depth, unit) {
  paste0(
    commas(cells),
    " cells for each ",
    unit,
    " (",
    commas(round(cells / plan$guide_rate)),
    " in all)",
    if (any(screen_forecasts(plan)$depth != 1)) {
      paste0(
        " at ",
        percent(depth),
        " of the ",
        if (plan$from_pilot) "pilot" else "model",
        "'s depth"
      )
    }
  )
}

power_sentence <- function(plan, answer, unit) {
  forecasts <- screen_forecasts(plan)
  own <- forecasts[forecasts$method == answer$method & forecasts$depth == answer$depth, ]
  if (is.na(answer$cells)) {
    return(paste0(
      "For ",
      method_words(answer$method),
      " that is out of reach of the sizes in `cells`: with ",
      mix_words(plan, max(own$cells), answer$depth, unit),
      " its power is ",
      percent(own$power[nrow(own)]),
      "."
    ))
  }
  paste0(
    capitalise(method_words(answer$method)),
    " needs ",
    if (answer$cells == min(own$cells)) "at most ",
    mix_words(plan, answer$cells, answer$depth, unit),
    ", with a false discovery rate of about ",
    percent(own$fdr[own$cells >= answer$cells][1]),
    if (!is.null(plan$costs)) {
      paste0("; that is its cheapest mix, and costs ", commas(signif(answer$cost, 3)))
    },
    "."
  )
}

budget_sentence <- function(plan, answer, unit) {
  opening <- paste("A budget of", commas(plan$budget))
  if (is.na(answer$budget_power)) {
    return(paste(opening, "buys fewer cells than the least that was simulated."))
  }
  paste0(
    opening,
    " gives it a power of ",
    if (answer$budget_cells == max(plan$forecasts$cells)) "at least ",
    percent(answer$budget_power),
    ", with ",
    mix_words(plan, answer$budget_cells, answer$budget_depth, unit),
    "."
  )
}
