# Scores plan_sample_size() and plan_discovery() on the public cohorts. The cohorts are dealt into
# six groups, and each group is forecast with constants that were learnt from the others.
#
#   Rscript inst/bench/backtest.R
#
# It needs OMICSPLAN_DATA, and writes inst/extdata/backtest-*.csv.

library(omicsplan)
source("inst/bench/forecast-tasks.R")
source("inst/bench/forecast-fitting.R")
source("inst/bench/backtest-plans.R")

# Pilots of 40 to 100, and 4, 6 and 8 times that where the cohort is large enough.
tested_pilots <- function(case) {
  pilots <- lapply(utils::head(case$pilots, 24), function(pilot) {
    n <- pilot$evidence$subjects * c(4, 6, 8)
    c(pilot, list(n = n[n <= max(case$truth$n)]))
  })
  Filter(function(pilot) length(pilot$n) > 0 && pilot$evidence$subjects %in% 40:100, pilots)
}

# A row for each size, method and metric.
forecast_rows <- function(case, pilot, number, learnt) {
  made <- replan(pilot, learnt, pilot$n)
  table <- made$forecasts[made$forecasts$n %in% pilot$n, ]
  own <- plan$forecast_of(pilot$trait)$metrics
  if (pilot$evidence$free > 0) {
    alone <- case$truth[case$truth$method == "alone", ]
    case$truth$gain <- case$truth[[own[1]]] - truth_at(alone, own[1], case$truth$n)
    own <- c(own[1], "gain")
  }
  rows_of <- function(metric) {
    plan$new_table(
      !!!case[c("cohort", "name", "source")],
      family = pilot$trait$family,
      pilot = number,
      subjects = pilot$evidence$subjects,
      signal = made$signal,
      by = "Forecast",
      metric = metric,
      !!!table[c("n", "method")],
      seen = unname(pilot$evidence$strengths[table$method]),
      better = max(pilot$evidence$strengths),
      !!!stats::setNames(
        table[paste0(metric, c("", "_lower", "_upper"))],
        c("centre", "lower", "upper")
      ),
      truth = unlist(Map(method_truth, list(case), table$method, metric, table$n))
    )
  }
  do.call(rbind, lapply(intersect(own, names(case$truth)), rows_of))
}

# A regression on the same pilots' scores, with its own cohort left out.
line_rows <- function(rows) {
  rows$by <- "Straight line"
  for (left in split(seq_len(nrow(rows)), rows$cohort)) {
    line <- stats::lm(
      plan$angle(truth) ~ plan$angle(seen) + plan$angle(better) + log(n / subjects) + log(subjects),
      rows[-left, ]
    )
    ends <- stats::quantile(stats::residuals(line), c(0.5, 0.1, 0.9))
    angles <- outer(stats::predict(line, rows[left, ]), ends, "+")
    rows[left, c("centre", "lower", "upper")] <- sin(pmin(pmax(angles, 0), pi / 2))^2
  }
  rows
}

score <- function(rows, ...) {
  miss <- pmax(rows$lower - rows$truth, rows$truth - rows$upper, 0)
  data.frame(
    ...,
    traits = length(unique(rows$name)),
    forecasts = nrow(rows),
    error = mean(abs(rows$centre - rows$truth)),
    interval_score = mean(rows$upper - rows$lower + 10 * miss),
    coverage = mean(miss == 0)
  )
}

score_groups <- function(groups) {
  do.call(rbind, Map(function(rows, group) score(rows, group = group), groups, names(groups)))
}

compare_forecasters <- function(rows) {
  key <- function(rows) do.call(paste, rows[c("name", "pilot", "n", "method")])
  ours <- rows[rows$source == "real" & rows$metric == "r2", ]
  compare <- function(rows) {
    rows <- rows[order(key(rows)), ]
    by_trait <- tapply(abs(rows$centre - rows$truth), rows$name, mean)
    gap <- function(column) diff(matrix(rows[[column]], 2))
    cbind(
      score(rows, by = rows$by[1]),
      gap_error = mean(abs(gap("centre") - gap("truth"))),
      gap_if_equal = mean(abs(gap("truth"))),
      median_trait = stats::median(by_trait),
      worst_trait = max(by_trait)
    )
  }
  do.call(rbind, lapply(list(ours, line_rows(ours)), compare))
}

coverage_groups <- function(rows) {
  real <- rows[rows$source == "real", ]
  own <- real[real$metric == vapply(real$family, own_metric_of, ""), ]
  r2 <- real[real$metric == "r2", ]
  adjusted <- rows[rows$source %in% c("covariate", "levels"), ]
  c(
    list("Every trait's own metric" = own),
    split(real, paste(real$metric, "of", real$family)),
    split(own, ifelse(own$signal, "Pilots with a signal", "Pilots with none")),
    list(
      "R-squared under 0.05" = r2[r2$truth < 0.05, ],
      "R-squared over 0.7" = r2[r2$truth > 0.7, ],
      "R-squared of shuffled traits" = rows[rows$source == "shuffled" & rows$metric == "r2", ],
      "R-squared from 1 to 40 genes" = rows[rows$source == "panel" & rows$metric == "r2", ],
      "R-squared of planted traits" = rows[rows$source == "planted" & rows$metric == "r2", ]
    ),
    split(
      adjusted,
      paste(
        ifelse(adjusted$metric == "gain", "Gain over", "Own metric with"),
        ifelse(adjusted$source == "levels", "a synthetic covariate", "a real covariate")
      )
    )
  )
}

discovery_rows <- function(case, pilot, number, learnt) {
  made <- plan$forecast_discovery(
    pilot$evidence,
    pilot$effects,
    pilot$n,
    list(fdr = 0.05),
    learnt$discovery
  )
  table <- made$forecasts[made$forecasts$n %in% pilot$n, ]
  rows_of <- function(metric, unit) {
    ends <- table[paste0(metric, c("", "_lower", "_upper"))] / unit
    plan$new_table(
      !!!case[c("name", "source")],
      metric = metric,
      signal = made$signal,
      !!!stats::setNames(ends, c("centre", "lower", "upper")),
      truth = truth_at(case$discoveries, metric, table$n)
    )
  }
  rbind(rows_of("genes", pilot$evidence$genes), if (case$source == "real") rows_of("power", 1))
}

cases <- c(read_cases("cohort"), read_cases("marker"))
adjusted <- read_cases("adjusted")
cohorts <- vapply(cases, `[[`, "", "cohort")
test_group <- function(left_out) {
  learnt <- learn(cases[!cohorts %in% left_out])
  for_pilots <- function(describe, cases) {
    of_case <- function(case) {
      pilots <- tested_pilots(case)
      lapply(seq_along(pilots), function(number) describe(case, pilots[[number]], number, learnt))
    }
    tested <- Filter(function(case) case$cohort %in% left_out, cases)
    vctrs::vec_rbind(!!!unname(do.call(c, lapply(tested, of_case))))
  }
  list(
    forecasts = for_pilots(forecast_rows, c(cases, adjusted)),
    discoveries = for_pilots(discovery_rows, cases),
    plans = for_pilots(plan_rows, cases)
  )
}
groups <- split(unique(cohorts), seq_along(unique(cohorts)) %% 6)
tested <- parallel::mclapply(groups, test_group, mc.preschedule = FALSE)
tested <- do.call(Map, c(vctrs::vec_rbind, unname(tested)))
saveRDS(tested, "build/forecast/tested.rds")

tables <- list(
  forecasters = compare_forecasters(tested$forecasts),
  coverage = score_groups(coverage_groups(tested$forecasts)),
  discovery = score_groups(split(tested$discoveries, ~ metric + source, drop = TRUE, sep = " of ")),
  plans = count_plans(tested$plans)
)
for (name in names(tables)) {
  table <- rapply(tables[[name]], signif, "numeric", how = "replace", digits = 3)
  print(table, row.names = FALSE)
  utils::write.csv(table, paste0("inst/extdata/backtest-", name, ".csv"), row.names = FALSE)
}
