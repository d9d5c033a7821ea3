# The traits that the forecast is learnt from and tested on, and the accuracy that each really has.

`%||%` <- rlang::`%||%`

# A task is a list of `x`, `y`, any `subject`, its `cohort`, `name` and `source`.
read_cohorts <- function() {
  files <- Sys.glob(file.path(Sys.getenv("OMICSPLAN_DATA"), "cohorts", "*.rds"))
  lapply(stats::setNames(files, sub(".rds", "", basename(files))), readRDS)
}

traits_of <- function(cohort) {
  traits <- as.list(cohort$traits)
  if (!is.null(traits$status)) {
    traits$survival <- survival::Surv(traits$time, traits$status)
  }
  traits[!names(traits) %in% c("time", "status")]
}

new_task <- function(cohort, label, y, name, source) {
  known <- !is.na(y)
  x <- cohort$x[known, ]
  list(
    x = if (omicsplan:::holds_reads(x + 0)) omicsplan:::log_cpm(x) else x,
    y = if (is.factor(y)) droplevels(y[known]) else y[known],
    subject = if (any(grepl("REPEATED", cohort$note))) as.character(cohort$groups[known]),
    # The two breast cohorts are of the same tumours, so they are left out together.
    cohort = sub("^brca_.*", "brca", label),
    name = paste(label, name),
    source = source
  )
}

real_tasks <- function(cohort, label) {
  traits <- traits_of(cohort)
  unname(Map(new_task, list(cohort), label, traits, names(traits), "real"))
}

shuffle_trait <- function(task) {
  task$y <- task$y[sample(NROW(task$y))]
  task$name <- paste(task$name, "shuffled")
  task$source <- "shuffled"
  task
}

# A synthetic trait on real genes: one of the genes, or a sum of some and noise.
planted_task <- function(cohort, label, number) {
  rows <- utils::head(sample(nrow(cohort$x)), 900)
  task <- new_task(list(x = cohort$x[rows, ], note = ""), label, rows, number, "planted")
  genes <- scale(task$x[, apply(task$x, 2, stats::mad, na.rm = TRUE) > 0 | label == "rice44k"])
  genes[is.na(genes)] <- 0
  effects <- min(sample(c(0, 0, 1, 2, 5, 15, 50, Inf), 1), ncol(genes))
  chosen <- sample(ncol(genes), max(effects, 1))
  signal <- drop(scale(genes[, chosen, drop = FALSE] %*% stats::rnorm(length(chosen))))
  if (effects == 0) {
    task$x <- task$x[, colnames(task$x) != colnames(genes)[chosen]]
  }
  explained <- if (effects == 0) 1 else min(stats::runif(1, 0.05, 1.15), 0.998)
  y <- sqrt(explained) * signal + sqrt(1 - explained) * stats::rnorm(length(signal))
  y <- unname(y)
  ranks <- rank(y, ties.method = "random") / length(y)
  task$y <- switch(
    sample(c("continuous", "two_class", "many_class", "survival"), 1, prob = c(6, 2, 1, 1)),
    continuous = y,
    two_class = ranks > stats::runif(1, 0.5, 0.8),
    many_class = cut(ranks, 3, c("low", "middle", "high")),
    survival = {
      leaving <- stats::runif(length(y), 0, stats::runif(1, 0.7, 3))
      survival::Surv(pmin(ranks, leaving), ranks < leaving)
    }
  )
  task
}

task_model <- function(task, rows = seq_len(nrow(task$x))) {
  y <- task$y[rows]
  suppressMessages(resampling_model(
    I(task$x[rows, , drop = FALSE]),
    if (is.factor(y)) droplevels(y) else y,
    covariates = task$covariates[rows, , drop = FALSE],
    subject = task$subject[rows],
    transform = "none",
    threads = 1
  ))
}

task_subjects <- function(task) task$subject %||% seq_len(nrow(task$x))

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

# Each method's mean metrics on the subjects left over, at sizes up to four fifths of the task's.
true_curve <- function(task, replicates) {
  model <- task_model(task)
  largest <- min(floor(0.8 * omicsplan:::count_subjects(model)), 1000)
  sizes <- round(exp(seq(log(24), log(largest), length.out = 7)))
  forecast <- omicsplan:::forecast_of(model)
  metrics <- if (forecast$metrics[1] %in% c("auc", "accuracy")) {
    list(r2 = function(observed, predicted) forecast$score(observed, predicted, 0.9)[["r2"]])
  }
  alone <- if (!is.null(task$covariates)) list(alone = study_method("lasso", lambda = 1e30))
  study <- suppressMessages(suppressWarnings(run_study(
    model,
    sizes,
    c(list("lasso", "ridge"), alone),
    replicates,
    metrics = metrics,
    test_rows = 500,
    threads = 1
  )))
  columns <- intersect(c("r2", "auc", "accuracy", "sensitivity", "concordance"), names(study))
  stats::aggregate(
    as.data.frame(study)[columns],
    as.data.frame(study)[c("n", "method")],
    function(values) mean(pmax(values, -1), na.rm = TRUE)
  )
}

# The mean share of genes called at an FDR of 0.05, and of those with a correlation of at least 0.1
# in the whole task. The tests are exact F tests, and share no code with the forecast.
true_discoveries <- function(task, sizes) {
  model <- task_model(task)
  x <- replace(model$x, is.na(model$x), 0)
  numbers <- omicsplan:::forecast_of(model)$numbers
  p_values <- function(rows) {
    design <- qr(cbind(1, numbers(as.matrix(model$y)[rows, , drop = FALSE])))
    parts <- qr.qty(design, x[rows, , drop = FALSE])[-1, , drop = FALSE]^2
    explained <- colSums(parts[seq_len(design$rank - 1), , drop = FALSE]) / colSums(parts)
    explained[colSums(parts) < 1e-9] <- 0
    shapes <- c(design$rank - 1, length(rows) - design$rank) / 2
    structure(stats::pbeta(explained, shapes[1], shapes[2], lower.tail = FALSE), r2 = explained)
  }
  subjects <- task_subjects(task)
  one_each <- function() {
    rows <- sample(length(subjects))
    rows[!duplicated(subjects[rows])]
  }
  large <- attr(p_values(one_each()), "r2") >= 0.01
  shares <- vapply(
    sizes,
    function(n) {
      called <- replicate(8, stats::p.adjust(p_values(one_each()[seq_len(n)]), "BH") <= 0.05)
      c(mean(called), mean(called[large]))
    },
    numeric(2)
  )
  data.frame(n = sizes, genes = shares[1, ], power = shares[2, ])
}

# A real trait with only 1 to 40 of its genes.
panel_task <- function(task, number, choose = function(genes, count) sample(genes, count)) {
  varied <- which(apply(task$x, 2, function(gene) max(table(gene)) < 0.7 * length(gene)))
  genes <- choose(varied, min(length(varied), c(1, 2, 4, 8, 16, 40)[number]))
  rows <- rowSums(!is.na(task$x[, genes, drop = FALSE])) > 0
  task[c("x", "y", "subject")] <- list(
    task$x[rows, genes, drop = FALSE],
    task$y[rows],
    task$subject[rows]
  )
  task$name <- paste(task$name, "panel", number)
  task$source <- "panel"
  task
}

# The same with known markers: the 1 to 8 genes that go best with the trait in the whole cohort.
marker_tasks <- function(cohort, label) {
  real <- real_tasks(cohort, label)
  lapply(1:4, function(number) {
    task <- real[[1 + number %% length(real)]]
    model <- task_model(task)
    numbers <- omicsplan:::forecast_of(model)$numbers(as.matrix(model$y))
    best <- function(genes, count) {
      fits <- rowSums(stats::cor(task$x[, genes], numbers, use = "pairwise.complete.obs")^2)
      genes[order(-fits)[seq_len(count)]]
    }
    task <- panel_task(task, number, best)
    replace(task, "name", paste(task$name, "markers"))
  })
}

cohort_tasks <- function(cohort, label) {
  real <- real_tasks(cohort, label)
  planted <- lapply(1:10, function(number) planted_task(cohort, label, number))
  shuffled <- lapply(real, shuffle_trait)
  panels <- lapply(1:6, function(number) panel_task(real[[1 + number %% length(real)]], number))
  c(real, shuffled, planted, panels)
}

# Real traits with a covariate: another of the cohort's traits, or three levels that are cut from
# the trait itself and noise, and so are synthetic.
adjusted_tasks <- function(cohort, label) {
  traits <- traits_of(cohort)
  adjust <- function(name, covariate, source) {
    y <- replace(traits[[name]], is.na(covariate) | sample(length(covariate)) > 550, NA)
    task <- new_task(cohort, label, y, paste(name, "with", source), source)
    c(task, list(covariates = data.frame(covariate = covariate[!is.na(y)])))
  }
  others <- Filter(function(y) !inherits(y, "Surv"), traits)
  real <- lapply(utils::head(names(traits), 3), function(name) {
    other <- utils::tail(others[names(others) != name], 1)
    if (length(other) > 0) adjust(name, other[[1]], "covariate")
  })
  y <- traits[[length(traits)]]
  signal <- if (inherits(y, "Surv")) y[, 2] / rank(y[, 1])^0.3 else xtfrm(y)
  levels <- rank(drop(scale(signal)) + stats::rnorm(length(signal), sd = stats::runif(1, 0.4, 1.2)))
  Filter(length, c(real, list(adjust(names(traits)[length(traits)], cut(levels, 3), "levels"))))
}

pilot_case <- function(task, rows) {
  model <- task_model(task, rows)
  list(
    rows = rows,
    trait = model[c("family", "y", "classes")],
    evidence = omicsplan:::pilot_evidence(
      model,
      omicsplan:::read_methods(NULL, FALSE),
      0.9,
      1,
      400
    ),
    effects = omicsplan:::fit_effects(omicsplan:::associate_genes(model, 1))
  )
}

# A task without its genes, with its `truth` and the evidence of its `pilots`.
task_case <- function(task) {
  effort <- if (task$source == "real") 1 else 1 / 4
  truth <- true_curve(task, 16 * effort)
  sizes <- rep(c(40, 50, 60, 80, 100, 50, 25, 160), 5)[seq_len(40 * effort)]
  pilots <- lapply(sizes[sizes < max(truth$n)], function(size) {
    rows <- draw_pilot(task, size)
    # A covariate can equal the trait of a small pilot, which a plan refuses.
    if (!is.null(rows)) tryCatch(pilot_case(task, rows), omicsplan_error = function(refusal) NULL)
  })
  c(task[c("cohort", "name", "source")], list(truth = truth, pilots = Filter(length, pilots)))
}

# They take about an hour of one core, so each cohort's are kept in build/.
read_cases <- function(kind) {
  tasks_of <- list(cohort = cohort_tasks, marker = marker_tasks, adjusted = adjusted_tasks)[[kind]]
  cohorts <- read_cohorts()
  dir.create("build/forecast", showWarnings = FALSE, recursive = TRUE)
  of_cohort <- function(seed) {
    file <- file.path("build", "forecast", paste0(kind, "-", names(cohorts)[seed], ".rds"))
    if (!file.exists(file)) {
      set.seed(seed)
      tasks <- tasks_of(cohorts[[seed]], names(cohorts)[seed])
      cases <- lapply(tasks, task_case)
      set.seed(seed)
      saveRDS(Map(add_discoveries, tasks, cases), file)
    }
    readRDS(file)
  }
  do.call(c, parallel::mclapply(seq_along(cohorts), of_cohort, mc.preschedule = FALSE))
}

add_discoveries <- function(task, case) {
  c(case, list(discoveries = true_discoveries(task, unique(case$truth$n))))
}

# A column of a truth, at any sizes within it.
truth_at <- function(truth, column, sizes) {
  stats::approx(log(truth$n), truth[[column]], log(sizes))$y
}
