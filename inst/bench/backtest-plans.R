# The part of backtest.R that sets targets, and looks at what the cohort reaches at the size named.

own_metric_of <- function(family) plan$families[[family]]$forecast$metrics[1]

method_truth <- function(case, method, metric, n) {
  truth_at(case$truth[case$truth$method == method, ], metric, n)
}

replan <- function(pilot, learnt, n, target = NULL, assurance = NULL) {
  goal <- list(target = target, assurance = assurance, specificity = 0.9)
  methods <- plan$read_methods(NULL, FALSE)
  plan$forecast_pilot(pilot$evidence, pilot$trait, n, goal, methods, learnt$accuracy)
}

plan_rows <- function(case, pilot, number, learnt) {
  metric <- own_metric_of(pilot$trait$family)
  sizes <- c(pilot$evidence$subjects, max(pilot$n))
  chance <- plan$forecast_of(pilot$trait)$no_skill(plan$restored_trait(pilot$trait))
  own <- max(vapply(pilot$evidence$scores$whole, `[[`, 0, metric), chance)
  reached <- max(vapply(
    c("lasso", "ridge"),
    method_truth,
    0,
    case = case,
    metric = metric,
    n = sizes[2]
  ))
  above_chance <- function(share) chance + share * (1 - chance)
  targets <- switch(
    case$source,
    real = c(
      "A tenth to six tenths of the way from chance" = above_chance((1 + number %% 6) / 10),
      "0.1 above the pilot's" = own + 0.1,
      "0.01 under what the cohort reaches" = if (reached > chance + 0.05) reached - 0.01
    ),
    shuffled = c("A twentieth of the way from chance, shuffled, no assurance" = above_chance(0.05))
  )
  rows_of <- function(target, kind) {
    assurance <- if (case$source == "real") 0.8
    made <- replan(pilot, learnt, sizes, stats::setNames(target, metric), assurance)
    answer <- made$answer
    plan$new_table(
      target = kind,
      verdict = answer$verdict,
      reached = method_truth(case, answer$method, metric, answer$n) >= target
    )
  }
  targets <- targets[targets < 1]
  vctrs::vec_rbind(!!!unname(Map(rows_of, targets, names(targets))))
}

count_plans <- function(rows) {
  count <- function(rows) {
    data.frame(
      target = rows$target[1],
      out_of_reach = sum(rows$verdict == "out of reach"),
      uncertain = sum(rows$verdict == "uncertain"),
      named = sum(rows$verdict == "reachable"),
      # A target that was set from the truth says nothing of assurance.
      reached = if (grepl("reaches", rows$target[1])) NA else sum(rows$reached, na.rm = TRUE)
    )
  }
  do.call(rbind, lapply(split(rows, rows$target), count))
}
