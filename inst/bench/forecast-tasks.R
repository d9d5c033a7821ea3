# The traits that the forecast is learnt from and tested on, and their pilots.
#
# A task is a list of `x`, `y`, any `subject` and `covariates`, its `cohort`, `name` and `source`.

`%||%` <- rlang::`%||%`

cohort_folder <- function() file.path(Sys.getenv("OMICSPLAN_DATA"), "cohorts")

read_cohorts <- function() {
  files <- sort(Sys.glob(file.path(cohort_folder(), "*.rds")), method = "radix")
  lapply(stats::setNames(files, sub(".rds", "", basename(files))), readRDS)
}

traits_of <- function(cohort) {
  traits <- as.list(cohort$traits)
  if (!is.null(traits$status)) {
    traits$survival <- survival::Surv(traits$time, traits$status)
  }
  traits[!names(traits) %in% c("time", "status")]
}

new_task <- function(cohort, label, y, name) {
  known <- !is.na(y)
  x <- cohort$x[known, ]
  list(
    x = suppressMessages(omicsplan:::read_regression(I(x), seq_len(nrow(x))))$x,
    y = if (is.factor(y)) droplevels(y[known]) else y[known],
    subject = if (any(grepl("REPEATED", cohort$note))) as.character(cohort$groups[known]),
    cohort = label,
    name = paste(label, name),
    source = "real"
  )
}

real_tasks <- function(cohort, label) {
  traits <- traits_of(cohort)
  unname(Map(new_task, list(cohort), label, traits, names(traits)))
}

derived_task <- function(task, source, ...) {
  changes <- list(..., name = paste(task$name, source), source = source)
  replace(task, names(changes), changes)
}

shuffled_task <- function(task) derived_task(task, "shuffled", y = task$y[sample(NROW(task$y))])

# A real trait with only 1 to 32 of its features: random ones, or the cohort's best markers.
panel_task <- function(task, source) {
  varied <- which(apply(task$x, 2, function(gene) max(table(gene)) < 0.7 * length(gene)))
  merit <- if (source == "markers") {
    model <- task_model(task)
    numbers <- omicsplan:::forecast_of(model)$numbers(as.matrix(model$y))
    rowSums(stats::cor(task$x[, varied], numbers, use = "pairwise.complete.obs")^2)
  } else {
    stats::runif(length(varied))
  }
  genes <- utils::head(varied[order(-merit)], 2^sample(0:5, 1))
  rows <- rowSums(!is.na(task$x[, genes, drop = FALSE])) > 0
  derived_task(
    task,
    source,
    x = task$x[rows, genes, drop = FALSE],
    y = task$y[rows],
    subject = task$subject[rows]
  )
}

# A synthetic trait on real features: a sum of some of them, and noise.
planted_task <- function(task) {
  rows <- utils::head(sample(nrow(task$x)), 500)
  genes <- scale(task$x[rows, ])
  genes <- replace(genes, is.na(genes), 0)[, which(apply(abs(genes), 2, max, na.rm = TRUE) < 8)]
  chosen <- sample(ncol(genes), min(sample(c(1, 2, 5, 15, 50, Inf), 1), ncol(genes)))
  signal <- drop(scale(genes[, chosen, drop = FALSE] %*% stats::rnorm(length(chosen))))
  explained <- stats::runif(1, 0.1, 0.95)
  y <- sqrt(explained) * signal + sqrt(1 - explained) * stats::rnorm(length(signal))
  derived_task(task, "planted", x = task$x[rows, ], y = unname(y), subject = NULL)
}

# A real trait with another of its cohort's traits as a covariate.
adjusted_task <- function(cohort, label) {
  traits <- traits_of(cohort)
  others <- Filter(function(y) !inherits(y, "Surv"), utils::head(traits, -1))
  if (length(others) > 0) {
    y <- replace(traits[[length(traits)]], is.na(others[[1]]) | sample(nrow(cohort$x)) > 550, NA)
    task <- new_task(cohort, label, y, names(traits)[length(traits)])
    derived_task(task, "adjusted", covariates = data.frame(covariate = others[[1]][!is.na(y)]))
  }
}

# Each task has a `seed` of its own, so that its pilots do not depend on what else is run.
cohort_tasks <- function(cohort, label) {
  withr::local_seed(sum(utf8ToInt(label)))
  real <- real_tasks(cohort, label)
  tasks <- c(
    real,
    list(shuffled_task(real[[1]])),
    lapply(utils::head(real, 2), panel_task, "panel"),
    lapply(utils::head(real, 2), panel_task, "markers"),
    list(planted_task(real[[1]])),
    list(adjusted_task(cohort, label))
  )
  lapply(Filter(length, tasks), function(task) c(task, seed = sample(1e6, 1)))
}

# The arguments that give a planner or a model these rows of a task.
task_data <- function(task, rows = seq_len(nrow(task$x))) {
  y <- task$y[rows]
  list(
    x = I(task$x[rows, , drop = FALSE]),
    y = if (is.factor(y)) droplevels(y) else y,
    covariates = task$covariates[rows, , drop = FALSE],
    subject = task$subject[rows],
    transform = "none",
    threads = 1
  )
}

task_model <- function(task, ...) suppressMessages(do.call(resampling_model, task_data(task, ...)))

task_subjects <- function(task) task$subject %||% seq_len(nrow(task$x))

# A fifth of the subjects are always left to test on.
largest_study <- function(task) floor(0.8 * length(unique(task_subjects(task))))

# The rows of a pilot with enough of each class, or of events, to be planned from; or NULL.
draw_pilot <- function(task, size) {
  subjects <- task_subjects(task)
  for (attempt in 1:20) {
    rows <- which(subjects %in% sample(unique(subjects), size))
    y <- task$y[rows]
    counts <- if (inherits(y, "Surv")) {
      sum(y[, 2])
    } else if (!is.numeric(y)) {
      sort(table(y), TRUE)[2]
    }
    if (all(counts >= 5) && NROW(unique(y)) > 1) {
      return(rows)
    }
  }
}

task_pilots <- function(task) {
  withr::local_seed(task$seed)
  sizes <- if (task$source == "real") {
    rep(c(20, 30, 60, 120, 240, 400, 1000), c(3, 3, 7, 5, 2, 2, 1))
  } else {
    rep(c(20, 30, 60, 120, 240, 400), c(1, 1, 2, 2, 1, 1))
  }
  Filter(length, lapply(sizes[sizes <= 1.05 * largest_study(task)], draw_pilot, task = task))
}

# A task without its data, but with the evidence of each of its `pilots`.
pilot_cases <- function(task, methods = c("lasso", "ridge"), pilots = task_pilots(task)) {
  of_pilot <- function(rows) {
    model <- omicsplan:::in_own_order(task_model(task, rows))
    evidence <- omicsplan:::pilot_evidence(model, omicsplan:::read_methods(methods, FALSE), 0.9, 1)
    evidence$held_out <- NULL
    list(evidence = evidence, trait = model[c("family", "y", "classes")])
  }
  # A covariate can equal the trait of a small pilot, which a plan refuses.
  cases <- lapply(pilots, function(rows) tryCatch(of_pilot(rows), omicsplan_error = \(e) NULL))
  y <- task$y
  family <- task_model(task)$family
  c(
    task[c("cohort", "name", "source")],
    list(
      family = family,
      subjects = length(unique(task_subjects(task))),
      shares = if (inherits(y, "Surv")) {
        mean(y[, 2])
      } else if (is.factor(y)) {
        table(y) / length(y)
      } else {
        1
      },
      # A small pilot can lack so many classes that it has only two.
      pilots = Filter(function(case) identical(case$trait$family, family), cases)
    )
  )
}

# Real studies of each size, each scored on the subjects that it left over.
real_studies <- function(task, methods = list("lasso", "ridge")) {
  model <- task_model(task)
  sizes <- round(exp(seq(log(20), log(largest_study(task)), length.out = 7)))
  forecast <- omicsplan:::forecast_of(model)
  metrics <- if (forecast$metrics[1] %in% c("auc", "accuracy")) {
    list(r2 = function(observed, predicted) forecast$score(observed, predicted, 0.9)[["r2"]])
  }
  alone <- if (!is.null(task$covariates)) list(alone = study_method("lasso", lambda = 1e30))
  at_size <- function(n) {
    study <- suppressMessages(suppressWarnings(run_study(
      model,
      n,
      c(methods, alone),
      (if (task$source == "real") 16 else 8) / (if (n > 600) 4 else 1),
      metrics = metrics,
      seed = task$seed,
      threads = 1
    )))
    kept <- c("n", "method", "r2", "auc", "accuracy", "sensitivity", "concordance")
    as.data.frame(study)[is.na(study$error), intersect(kept, names(study))]
  }
  do.call(rbind, lapply(sizes, at_size))
}

# `measure(task)` for every task. It takes minutes, so each cohort's results are kept in build/.
for_tasks <- function(label, measure) {
  cohorts <- read_cohorts()
  dir.create("build/forecast", showWarnings = FALSE, recursive = TRUE)
  of_cohort <- function(name) {
    file <- file.path("build", "forecast", paste0(label, "-", name, ".rds"))
    if (!file.exists(file)) {
      tasks <- cohort_tasks(cohorts[[name]], name)
      saveRDS(stats::setNames(lapply(tasks, measure), vapply(tasks, `[[`, "", "name")), file)
    }
    readRDS(file)
  }
  do.call(c, parallel::mclapply(names(cohorts), of_cohort, mc.preschedule = FALSE))
}
