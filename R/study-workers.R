# Running a study's chunks as futures.

uses_workers <- function() {
  isNamespaceLoaded("future") && !inherits(future::plan("next"), "sequential")
}

# A few chunks for each worker: enough to balance the load, and few enough that a model is sent only
# a few times.
split_cells <- function(cells, workers) {
  pieces <- ceiling(4 * workers / max(1, length(cells)))
  do.call(
    c,
    lapply(cells, function(cell) {
      size <- min(250, ceiling(length(cell$replicates) / pieces))
      lapply(
        unname(split(cell$replicates, ceiling(seq_along(cell$replicates) / size))),
        function(replicates) {
          utils::modifyList(cell, list(replicates = replicates))
        }
      )
    })
  )
}

run_task <- function(task) {
  withr::local_options(
    omicsplan.kernels = task$kernels,
    omicsplan.threads = task$threads,
    omicsplan.progress = FALSE
  )
  job <- new_job()
  run_chunk(task$model, prepare_model(task$model, job), task$cell, task$plan, job)
}

# The variables and packages that the user's functions need, which future does not look for in a
# list.
user_needs <- function(plan) {
  found <- lapply(Filter(is.function, c(plan$methods, plan$metrics)), function(fun) {
    future::getGlobalsAndPackages(
      quote(fun),
      envir = list2env(list(fun = fun), parent = environment(fun) %||% baseenv())
    )
  })
  globals <- do.call(
    c,
    unname(lapply(found, function(needs) as.list(needs$globals)[names(needs$globals) != "fun"]))
  )
  list(
    globals = globals[!duplicated(names(globals))],
    packages = unique(unlist(lapply(found, `[[`, "packages")))
  )
}

run_on_workers <- function(models, cells, plan, threads, finish) {
  withr::local_preserve_seed()
  withr::local_options(future.globals.maxSize = Inf)
  workers <- min(future::nbrOfWorkers(), 100)
  needs <- user_needs(plan)
  launch <- function(cell) {
    task <- list(
      model = models[[cell$model]],
      cell = cell,
      plan = plan,
      threads = threads %||% 1L,
      kernels = getOption("omicsplan.kernels")
    )
    future::future(
      quote(.omicsplan_run(.omicsplan_task)),
      substitute = FALSE,
      envir = globalenv(),
      seed = NULL,
      packages = needs$packages,
      globals = c(list(.omicsplan_run = run_task, .omicsplan_task = task), needs$globals)
    )
  }
  waiting <- split_cells(cells, workers)
  running <- list()
  broken <- FALSE
  while (length(waiting) + length(running) > 0) {
    if (broken && length(running) == 0) {
      restart_workers()
      workers <- min(workers, future::nbrOfWorkers())
      broken <- FALSE
    }
    if (!broken && length(waiting) > 0 && length(running) < workers) {
      running <- c(
        running,
        list(list(cell = waiting[[1]], future = catch_loss(launch(waiting[[1]]))))
      )
      waiting <- waiting[-1]
    }
    results <- lapply(running, function(chunk) collect_chunk(chunk$future))
    for (position in which(lengths(results) > 0)) {
      result <- results[[position]]
      lost <- inherits(result, "condition")
      cell <- running[[position]]$cell
      finish(
        if (lost) lost_rows(models[[cell$model]], cell, plan, result) else result,
        keep = !lost
      )
      broken <- broken || lost
    }
    if (
      all(lengths(results) == 0) && (broken || length(waiting) == 0 || length(running) >= workers)
    ) {
      Sys.sleep(0.02)
    }
    running <- running[lengths(results) == 0]
  }
}

catch_loss <- function(code) {
  tryCatch(code, FutureError = identity)
}

# The rows, or the error of a lost worker, or NULL while it runs.
collect_chunk <- function(future) {
  if (inherits(future, "condition")) {
    return(future)
  }
  catch_loss(if (future::resolved(future)) future::value(future))
}

lost_rows <- function(model, cell, plan, failure) {
  outcome <- list(error = paste("The worker was lost:", conditionMessage(failure)))
  chunk_rows(model, cell, plan, rep(list(outcome), length(cell$replicates) * length(plan$methods)))
}

# Setting a plan afresh replaces its dead processes. Those of the user's own cluster cannot be
# replaced, so the plan goes on without them.
restart_workers <- function() {
  plans <- future::plan("list")
  nodes <- formals(plans[[1]])$workers
  if (inherits(nodes, "cluster")) {
    answers <- function(node) {
      !inherits(try(clusterEvalQ(nodes[node], 0), silent = TRUE), "try-error")
    }
    alive <- Filter(answers, seq_along(nodes))
    if (length(alive) == 0) {
      refuse("Every node of the cluster was lost. {.fn recover_study} gives the finished rows.")
    }
    inform("The plan now uses the {length(alive)} node{?s} of the cluster that still answer{?s/}.")
    plans[[1]] <- future::tweak(plans[[1]], workers = nodes[alive])
  } else {
    future::plan(future::sequential)
  }
  future::plan(plans)
}
