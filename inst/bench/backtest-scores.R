# Forecasts and plans, each beside what real studies of its cohort reached.

# A task's single `studies`, and their means as its `truth`.
describe_studies <- function(studies) {
  values <- pmax(as.matrix(studies[-(1:2)]), -1)
  list(
    studies = studies,
    truth = stats::aggregate(values, studies[c("n", "method")], mean, na.rm = TRUE)
  )
}

method_truth <- function(task, method, metric, n) {
  truth_at(task$truth[task$truth$method == method, ], metric, n)
}

replan <- function(pilot, constants, n, target = NULL, assurance = NULL, methods = NULL) {
  goal <- list(target = target, assurance = assurance, specificity = 0.9)
  methods <- plan$read_methods(methods, FALSE)
  plan$forecast_pilot(pilot$evidence, pilot$trait, NULL, n, goal, methods, constants)
}

beside_truth <- function(table, task, metric, method = table$method) {
  plan$new_table(
    !!!task[c("name", "source", "family")],
    metric = metric,
    !!!table["n"],
    method = method,
    !!!stats::setNames(
      table[paste0(metric, c("", "_lower", "_upper"))],
      c("centre", "lower", "upper")
    ),
    truth = unlist(Map(method_truth, list(task), method, metric, table$n))
  )
}

# A row for each method and metric, at two, four and six times the pilot's size, as far as the
# cohort allows.
forecast_rows <- function(task, pilot, number, constants, methods = NULL) {
  subjects <- pilot$evidence$subjects
  n <- unique(pmin(subjects * c(2, 4, 6), max(task$truth$n)))
  made <- replan(pilot, constants, n, methods = methods)
  metrics <- plan$forecast_of(task)$metrics
  if (pilot$evidence$free > 0) {
    task$truth$gain <- task$truth[[metrics[1]]] -
      method_truth(task, "alone", metrics[1], task$truth$n)
    metrics <- c(metrics[1], "gain")
  }
  table <- made$forecasts[made$forecasts$n %in% n, ]
  rows <- lapply(intersect(metrics, names(task$truth)), beside_truth, table = table, task = task)
  rows <- cbind(do.call(rbind, rows), pilot = number, subjects = subjects, signal = made$signal)
  rows$own <- rows$metric == metrics[1]
  rows[!is.na(rows$truth), ]
}

# From only what the better method reaches at the cohort's largest size.
known_rows <- function(task, constants) {
  metric <- plan$forecast_of(task)$metrics[1]
  last <- task$truth[task$truth$n == max(task$truth$n), ]
  last <- last[which.max(last[[metric]]), ]
  if (
    task$source != "real" ||
      task$family == "multinomial" ||
      last[[metric]] <= 0.5 * (metric != "r2")
  ) {
    return(NULL)
  }
  stated <- c(
    last[c(metric, "n")],
    switch(metric, auc = list(cases = task$shares[[2]]), concordance = list(events = task$shares))
  )
  n <- round(last$n / c(4, 2))
  made <- plan$plan_from_known(
    do.call(known_accuracy, stated),
    n,
    list(specificity = 0.9),
    constants
  )
  rows <- beside_truth(made$forecasts[made$forecasts$n %in% n, ], task, metric, last$method)
  cbind(rows, group = c("A quarter of the size", "Half of the size"))
}

# The share of single real studies of `n` subjects that meet a target. Those of the nearest measured
# size are moved along the mean curve.
share_meeting <- function(task, method, metric, n, target) {
  own <- task$studies[task$studies$method == method, ]
  nearest <- own$n[which.min(abs(log(own$n / n)))]
  shift <- diff(method_truth(task, method, metric, c(nearest, n)))
  mean(own[[metric]][own$n == nearest] + shift >= target, na.rm = TRUE)
}

# Targets are a share of the way from chance: to what the cohort reaches, or to perfection.
plan_rows <- function(task, pilot, number, constants) {
  metric <- plan$forecast_of(task)$metrics[1]
  subjects <- pilot$evidence$subjects
  largest <- max(task$truth$n)
  chance <- plan$forecast_of(task)$no_skill(plan$restored_trait(pilot$trait))
  reached <- max(task$truth[task$truth$n == largest, metric])
  row_of <- function(kind, share, of, assurance = NULL) {
    target <- chance + share * (of - chance)
    # A size with assurance is only scored where the cohort can show what it gives.
    n <- c(subjects, if (is.null(assurance)) 10 * subjects else min(10 * subjects, largest))
    if (target <= chance + 0.01 || n[2] <= subjects) {
      return(NULL)
    }
    answer <- replan(pilot, constants, n, stats::setNames(target, metric), assurance)$answer
    is_scored <- task$source == "real" && isTRUE(answer$n <= largest)
    plan$new_table(
      target = kind,
      subjects = subjects,
      verdict = answer$verdict,
      met = if (is_scored) share_meeting(task, answer$method, metric, answer$n, target) else NA
    )
  }
  switch(
    task$source,
    real = rbind(
      row_of("80% of what the cohort reaches", 0.8, reached),
      row_of("The same, with 80% assurance", 0.8, reached, 0.8),
      row_of("A tenth to six tenths of perfect, with 80% assurance", (1 + number %% 6) / 10, 1, 0.8)
    ),
    shuffled = row_of("A twentieth of perfect, for a shuffled trait", 0.05, 1)
  )
}

pilot_bands <- function(subjects) {
  cut(subjects, c(0, 30, 60, 120, 240, Inf), c("20 to 30", "60", "120", "240", "400 to 1,000"))
}

count_plans <- function(rows) {
  count <- function(rows, pilots) {
    data.frame(
      target = rows$target[1],
      pilots = pilots,
      plans = nrow(rows),
      named = mean(rows$verdict == "reachable"),
      out_of_reach = mean(rows$verdict == "out of reach"),
      met = mean(rows$met, na.rm = TRUE)
    )
  }
  of_target <- function(rows) {
    bands <- if (startsWith(rows$target[1], "80%")) split(rows, pilot_bands(rows$subjects))
    do.call(rbind, Map(count, c(bands, list(rows)), c(names(bands), "All")))
  }
  do.call(rbind, lapply(split(rows, factor(rows$target, unique(rows$target))), of_target))
}

score_groups <- function(groups) {
  score <- function(rows, group) {
    miss <- pmax(rows$lower - rows$truth, rows$truth - rows$upper, 0)
    data.frame(
      group = group,
      traits = length(unique(rows$name)),
      forecasts = nrow(rows),
      error = mean(abs(rows$centre - rows$truth)),
      interval_score = mean(rows$upper - rows$lower + 10 * miss),
      coverage = mean(miss == 0)
    )
  }
  do.call(rbind, Map(score, groups, names(groups)))
}

coverage_groups <- function(rows) {
  real <- rows[rows$source == "real", ]
  own <- real[real$own, ]
  others <- c(
    shuffled = "Shuffled traits",
    panel = "1 to 32 random features",
    markers = "1 to 32 of the best markers",
    planted = "Synthetic traits on real features",
    adjusted = "With a covariate"
  )
  derived <- rows[rows$own & rows$source != "real", ]
  c(
    list("Every trait's own metric" = own),
    split(real, plan$capitalise(vapply(real$metric, plan$metric_noun, ""))),
    split(
      own,
      factor(pilot_bands(own$subjects), labels = paste("Pilots of", levels(pilot_bands(1))))
    ),
    split(own, ifelse(own$signal, "Pilots with a signal", "Pilots with no signal")),
    split(derived, others[derived$source]),
    list("Gain over a covariate" = rows[rows$metric == "gain", ])
  )
}

write_backtest <- function(table, name) {
  table <- rapply(table, signif, "numeric", how = "replace", digits = 3)
  print(table, row.names = FALSE)
  utils::write.csv(table, paste0("inst/extdata/backtest-", name, ".csv"), row.names = FALSE)
}
