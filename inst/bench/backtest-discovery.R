# Scores plan_discovery() against what limma-voom calls in real samples that the plan has not seen.
#
#   Rscript inst/bench/backtest-discovery.R
#
# It needs OMICSPLAN_DATA, edgeR, DESeq2, PROPER, RNASeqPower and ssizeRNA, and writes
# inst/extdata/backtest-discovery-*.csv.

library(omicsplan)
options(omicsplan.threads = 1)
source("inst/bench/forecast-tasks.R")
source("inst/bench/forecast-fitting.R")
source("inst/bench/backtest-scores.R")
source("inst/bench/discovery-truths.R")

planned <- function(..., metric = "power", unit = 1) {
  table <- tidy(suppressMessages(plan_discovery(...)))
  stats::setNames(
    table[paste0(metric, c("", "_lower", "_upper"))] / unit,
    c("centre", "lower", "upper")
  )
}

# A pilot of eight, and studies of the set's other samples.
planted_rows <- function(name, number, sizes = c(8, 16), ratio = 1, depth = 1, peers = FALSE) {
  withr::local_seed(number)
  x <- one_kind[[name]]
  own <- sample(nrow(x), 8)
  pilot <- thin(x[own, ], 1 / 2)
  reads <- if (depth != 1) depth * exp(mean(log(rowSums(pilot))))
  study <- function(n, test) {
    second <- seq_len(n) > n / (1 + ratio)
    planted_power(x[-own, ][sample(nrow(x) - 8, n), ], second, depth = depth, test = test)
  }
  truth <- vapply(sizes, function(n) mean(replicate(6, study(n, voom_calls))), 0)
  rows <- cbind(
    name,
    by = "omicsplan",
    truth,
    planned(I(pilot), n = sizes, ratio = ratio, reads = reads)
  )
  if (!peers) {
    return(rows)
  }
  others <- c(
    lapply(peer_powers, function(peer) peer(pilot, sizes / 2)),
    lapply(other_tests, function(test) vapply(sizes, study, 0, test))
  )
  rbind(
    rows,
    data.frame(
      name,
      by = rep(names(others), each = length(sizes)),
      truth,
      centre = unlist(others),
      lower = NA,
      upper = NA
    )
  )
}

# Each subject's two samples are dealt to the conditions at random, beside their real difference.
paired_rows <- function(name, number, sizes = c(6, 12)) {
  withr::local_seed(number)
  set <- pairs[[name]]
  own <- sample(unique(set$subject), 4)
  rows <- set$subject %in% own
  study <- function(n) {
    drawn <- sample(setdiff(set$subject, own), n)
    rows <- which(set$subject %in% drawn)
    second <- xor(set$second[rows], set$subject[rows] %in% drawn[seq_len(n / 2)])
    planted_power(
      set$x[rows, ],
      second,
      stats::model.matrix(~ set$subject[rows] + set$second[rows])
    )
  }
  truth <- vapply(sizes, function(n) mean(replicate(4, study(n))), 0)
  pilot <- I(thin(set$x[rows, ], 1 / 2))
  cbind(
    name,
    truth,
    planned(pilot, set$second[rows], sizes, subject = set$subject[rows], fold_change = 2)
  )
}

cell_rows <- function(cells, number) {
  withr::local_seed(number)
  own <- nuclei$donor %in% sample(unique(nuclei$donor), 8)
  others <- split(which(!own), nuclei$donor[!own])
  others <- others[lengths(others) >= cells]
  n <- 2 * (length(others) %/% 2)
  study <- function() {
    sums <- t(sapply(sample(others, n), function(rows) colSums(nuclei$x[sample(rows, cells), ])))
    planted_power(sums, seq_len(n) > n / 2)
  }
  pilot <- I(thin(nuclei$x[own, ], 1 / 2))
  cbind(
    name = "nuclei",
    truth = mean(replicate(6, study())),
    planned(pilot, n = n, subject = nuclei$donor[own], cells = cells)
  )
}

# The share of genes called, from the pilot's own effects.
own_rows <- function(name, number, each) {
  withr::local_seed(number)
  set <- contrasts[[name]]
  draw <- function(rows, count) unlist(lapply(split(rows, set$second[rows]), sample, count))
  own <- draw(seq_along(set$second), each)
  share <- function(rows) mean(voom_calls(set$x[rows, ], cbind(1, set$second[rows])))
  truth <- vapply(
    c(10, 20),
    \(n) mean(replicate(3, share(draw(seq_along(set$second)[-own], n)))),
    0
  )
  rows <- planned(
    I(set$x[own, ]),
    set$second[own],
    2 * c(each, 10, 20),
    metric = "genes",
    unit = ncol(set$x)
  )
  cbind(name, truth = c(share(own), truth), rows, is_own_size = c(TRUE, FALSE, FALSE))
}

# A cohort's traits, from a pilot of 50 at four times that, and the same pilot with its trait
# shuffled.
cohort_rows <- function(task) {
  withr::local_seed(1)
  subjects <- which(!duplicated(task_subjects(task)))
  task[c("x", "y", "subject")] <- list(task$x[subjects, ], task$y[subjects], NULL)
  own <- draw_pilot(task, 50)
  if (length(subjects) < 250 || is.null(own)) {
    return(NULL)
  }
  share <- function(rows) {
    model <- task_model(task, rows)
    design <- cbind(1, plan$forecast_of(model)$numbers(as.matrix(model$y)))
    sum(linear_calls(replace(model$x, is.na(model$x), 0), design)) / ncol(task$x)
  }
  pilot <- task_data(task, own)
  rows <- rlang::exec(planned, !!!pilot, n = 200, metric = "genes", unit = ncol(task$x))
  is_named <- function() {
    pilot$y <- pilot$y[sample(50)]
    !is.na(
      glance(suppressMessages(rlang::exec(plan_discovery, !!!pilot, target = c(genes = 10))))$n
    )
  }
  truth <- mean(replicate(2, share(sample(seq_along(subjects)[-own], 200))))
  cbind(name = task$name, truth, rows, named = mean(replicate(3, is_named())))
}

across <- function(make, names, numbers, ...) {
  grid <- expand.grid(name = names, number = numbers, stringsAsFactors = FALSE)
  do.call(
    rbind,
    parallel::mcmapply(make, grid$name, grid$number, MoreArgs = list(...), SIMPLIFY = FALSE)
  )
}
own <- lapply(c(3, 5), function(each) across(own_rows, names(contrasts), 1:4, each))
cohorts <- read_cohorts()
cohorts <- do.call(
  rbind,
  parallel::mclapply(do.call(c, Map(real_tasks, cohorts, names(cohorts))), cohort_rows)
)
groups <- list(
  "Two equal groups" = across(planted_rows, names(one_kind), 2:5),
  "Three to one" = across(planted_rows, names(one_kind), 1:2, sizes = 16, ratio = 3),
  "A tenth of the depth" = across(planted_rows, names(one_kind), 1:2, sizes = 16, depth = 0.1),
  "Pairs" = across(paired_rows, names(pairs), 1:2),
  "10, 30 and 60 cells" = across(cell_rows, c(10, 30, 60), 1:2),
  "Own effects, from 3 + 3" = own[[1]][!own[[1]]$is_own_size, ],
  "Own effects, from 5 + 5" = own[[2]][!own[[2]]$is_own_size, ],
  "Own effects, at the pilot's size" = do.call(rbind, own)[do.call(rbind, own)$is_own_size, ],
  "Own effects, of the cohorts' traits" = cohorts
)
saveRDS(groups, "build/forecast/discovery.rds")
write_backtest(score_groups(groups), "discovery")
write_backtest(
  data.frame(pilots = 3 * nrow(cohorts), named = mean(cohorts$named)),
  "discovery-noise"
)
peers <- across(planted_rows, names(one_kind), 1, peers = TRUE)
write_backtest(score_groups(split(peers, peers$by))[1:4], "discovery-peers")
