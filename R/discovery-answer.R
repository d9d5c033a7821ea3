# From each scenario's draws to its size, and among scenarios to the cheapest.

# `forecasts` and `answer` are those of the `chosen` scenario: for the first fold change, the
# cheapest, or without costs the first.
forecast_discovery <- function(model, scenarios, n, goal, threads) {
  parts <- lapply(vctrs::vec_chop(scenarios), forecast_scenario, model, n, goal, threads)
  gather <- function(name) vctrs::vec_rbind(!!!lapply(parts, `[[`, name))
  answers <- gather("answer")
  is_solved <- isTRUE(attr(scenarios, "solved"))
  chosen <- best_scenarios(answers, parts, is_solved)[1]
  plan <- list(
    forecasts = parts[[chosen]]$table,
    answer = as.list(answers[chosen, setdiff(names(answers), c(names(scenarios), "cost"))]),
    scenario = as.list(scenarios[chosen, ]),
    all_forecasts = gather("table"),
    answers = if (is.null(goal$costs)) {
      answers
    } else {
      answers[best_scenarios(answers, parts, is_solved), ]
    },
    bought = if (!is.null(goal$budget)) gather("bought"),
    is_solved = is_solved,
    model = model[setdiff(names(model), "about")],
    signal = discovery_signal(model),
    p_value = model[["p_value"]],
    test = model[["test"]]
  )
  if (model$is_stated) {
    plan$answers$smallest_fold_change <- vapply(
      vctrs::vec_chop(plan$answers),
      function(answer) {
        size <- if (is.na(answer$n)) max(n) else answer$n
        smallest_fold_change(
          answer[names(scenarios)],
          size,
          model,
          planned_power(goal),
          goal$assurance,
          threads
        )
      },
      0
    )
  }
  plan
}

discovery_signal <- function(model) if (!model$is_stated) model$p_value <= signal_level

# One scenario's `table` of forecasts, its `answer`, and what a budget has `bought`.
forecast_scenario <- function(scenario, model, n, goal, threads) {
  step <- model$layout$step
  between <- step * round(geometric_sizes(range(n), 16) / step)
  sizes <- as.integer(sort(union(n, between[between > min(n) & between < max(n)])))
  signal <- discovery_signal(model)
  lowest <- if (isFALSE(signal)) lowest_without_signal else 0.1
  draws <- (if (model$is_stated) stated_draws else estimated_draws)(scenario, sizes, model, threads)
  draws$genes <- round(draws$genes)
  own <- if (model$is_stated) "power" else "genes"
  table <- forecast_table(list(test = draws), sizes, goal, "median", own, lowest)
  answer <- answer_target(table, goal, !isFALSE(signal))
  ends <- c("n", "n_lower", "n_upper")
  answer[ends] <- lapply(answer[ends], in_steps, step, range(n))
  price <- subject_price(scenario, model$layout, goal$costs)
  list(
    table = new_table(
      n = table$n,
      !!!scenario,
      !!!table[-1],
      cost = if (!is.null(price)) price * table$n
    ),
    answer = new_table(!!!answer, !!!scenario, cost = if (!is.null(price)) price * answer$n),
    bought = if (!is.null(goal$budget)) {
      within_budget(table, scenario, price, step, goal$budget, names(goal$target) %||% own)
    }
  )
}

planned_power <- function(goal) {
  if (identical(names(goal$target), "power")) unname(goal$target) else 0.8
}

in_steps <- function(size, step, ends) {
  if (isTRUE(size > ends[1] && size < ends[2])) {
    size[] <- min(as.integer(step) * as.integer(ceiling(size / step)), ends[2])
  }
  size
}

# One scenario for each fold change. With costs it is the cheapest, or if none meets the target the
# one that comes nearest.
best_scenarios <- function(answers, parts, is_solved) {
  reached <- vapply(parts, function(part) max(part$table$assured), 0)
  ranked <- if (is.null(answers[["cost"]])) seq_along(parts) else order(answers$cost, -reached)
  folds <- if (is_solved || is.null(answers[["fold_change"]])) 0 * ranked else answers$fold_change
  vapply(unique(folds), function(fold) ranked[folds[ranked] == fold][1], 0L)
}

read_discovery_costs <- function(costs, budget) {
  priced <- c("subject", "sample", "cell", "reads")
  if (is.null(costs) && !is.null(budget)) {
    refuse("A {.arg budget} needs {.arg costs}.")
  }
  if (
    !is.null(costs) &&
      (!all(rlang::names2(costs) %in% priced) ||
        anyDuplicated(names(costs)) > 0 ||
        sum(check_numbers(costs, 0)) == 0)
  ) {
    refuse("{.arg costs} must be prices named {.or {.val {priced}}}, the last for a million reads.")
  }
  list(costs, if (!is.null(budget)) check_number(budget, 0, open = "lower"))
}

subject_price <- function(scenario, layout, costs) {
  if (is.null(costs)) {
    return(NULL)
  }
  cells <- scenario[["cells"]]
  amounts <- c(
    subject = 1,
    layout$samples * c(sample = 1, cell = cells, reads = (cells %||% 1) * scenario[["reads"]] / 1e6)
  )
  unused <- setdiff(names(costs), names(amounts))
  if (length(unused) > 0) {
    refuse("{.arg costs} has a price for {.val {unused}}, which this kind of data does not have.")
  }
  sum(costs * amounts[names(costs)])
}

# The largest size that the budget buys, and the `metric` there; NA if that is under the least.
within_budget <- function(table, scenario, price, step, budget, metric) {
  n <- min(step * floor(budget / price / step), max(table$n))
  value <- if (n < min(table$n)) {
    NA_real_
  } else if (nrow(table) == 1) {
    table[[metric]]
  } else {
    stats::approx(log(table$n), table[[metric]], log(n))$y
  }
  new_table(!!!scenario, n = as.integer(n), cost = n * price, value = value, metric = metric)
}

# The row of `bought` that gives most, at a fold change.
best_buy <- function(plan, fold_change = plan$scenario[["fold_change"]]) {
  bought <- plan$bought
  if (!is.null(fold_change) && !plan$is_solved) {
    bought <- bought[bought$fold_change == fold_change, ]
  }
  bought[order(-bought$value, bought$cost)[1], ]
}
