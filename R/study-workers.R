# Running a study's chunks as futures.

uses_workers <- function() {
  isNamespaceLoaded("future") && !inherits(future::plan("next"), "sequential")
}

# How many of the plan's workers share this machine's memory, and at least 1. A scheduler's jobs
# each have their own.
local_workers <- function(backend = future::plan("next")) {
  nodes <- if (inherits(backend, "cluster")) formals(backend)$workers
  hosts <- if (inherits(nodes, "cluster")) unlist(lapply(nodes, `[[`, "host")) else nodes
  if (is.character(hosts)) {
    return(max(1, sum(hosts %in% c("localhost", "127.0.0.1", Sys.info()[["nodename"]]))))
  }
  local <- c("cluster", "multicore", "callr", "mirai_multisession")
  if (inherits(backend, local)) future::nbrOfWorkers(backend) else 1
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

# An interrupt is returned as a value, since a node that lets one escape never answers.
run_task <- function(task) {
  withr::local_options(
    omicsplan.kernels = task$kernels,
    omicsplan.threads = task$threads,
    omicsplan.progress = FALSE
  )
  local_kernels(task$cell$kernels)
  # Only this machine's workers can see the roster.
  if (dir.exists(task$roster)) {
    withr::local_options(omicsplan.memory = task$memory)
    rlang::local_bindings(workers = task$workers, .env = the)
  }
  work <- function() {
    local_roster_entry(task$roster)
    job <- new_job()
    run_chunk(task$model, prepare_model(task$model, job), task$cell, task$plan, job)
  }
  tryCatch(allowInterrupts(work()), interrupt = identity)
}

# The variables and packages that the user's functions need, which future does not look for in a
# list.
user_needs <- function(plan) {
  found <- lapply(Filter(is.function, c(plan$methods, plan$metrics)), function(fun) {
    future::getGlobalsAndPackages(
      quote(fun),
      envir = list2env(list(fun = fun), parent = environment(fun) %||% baseenv()),
      maxSize = Inf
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

# A function of `cells` and `finish` that runs them on the plan's workers. `finish` may call it in
# turn. However `env` ends, the workers are left idle and usable.
worker_runner <- function(models, plan, threads, env = parent.frame()) {
  pool <- rlang::env(
    size = min(future::nbrOfWorkers(), 100),
    needs = user_needs(plan),
    roster = withr::local_tempdir("workers", .local_envir = env),
    running = list(),
    broken = FALSE,
    failed_launches = 0
  )
  withr::defer(release_workers(pool), env)
  shared <- list(
    plan = plan,
    threads = threads %||% 1L,
    kernels = getOption("omicsplan.kernels"),
    memory = getOption("omicsplan.memory"),
    workers = local_workers(),
    roster = pool$roster
  )
  function(cells, finish) {
    withr::local_preserve_seed()
    tasks <- lapply(split_cells(cells, pool$size), function(cell) {
      list2env(c(shared, list(model = models[[cell$model]], cell = cell)), parent = emptyenv())
    })
    run_tasks(pool, tasks, finish)
  }
}

run_tasks <- function(pool, waiting, finish) {
  launched <- list()
  while (length(waiting) + length(launched) > 0) {
    if (length(waiting) > 0 && has_free_worker(pool)) {
      sent <- launch_task(pool, waiting[[1]])
      if (!is.null(sent)) {
        launched <- c(launched, sent)
        waiting <- waiting[-1]
      }
    } else {
      Sys.sleep(0.02)
    }
    collect_results(pool)
    ended <- vapply(launched, has_result, TRUE)
    for (sent in launched[ended]) {
      finish(task_chunk(sent$task, sent$result))
    }
    launched <- launched[!ended]
  }
}

has_free_worker <- function(pool) {
  if (pool$broken && length(pool$running) == 0) {
    pool$broken <- FALSE
    pool$size <- min(pool$size, restart_workers())
  }
  if (pool$size == 0) {
    refuse("Every node of the cluster was lost. {.fn recover_study} gives the finished rows.")
  }
  !pool$broken && length(pool$running) < pool$size
}

# NULL if the task must wait, because its worker was found dead.
launch_task <- function(pool, task) {
  withr::local_options(future.globals.maxSize = Inf)
  sent <- rlang::env(task = task)
  # An interrupt halfway through a message would leave the node out of step.
  failure <- suspendInterrupts(catch_loss({
    # In the call itself, a model does not count against the plan's limit on globals.
    sent$future <- future::future(
      as.call(list(run_task, task)),
      substitute = FALSE,
      envir = globalenv(),
      seed = NULL,
      packages = pool$needs$packages,
      globals = as.list(pool$needs$globals)
    )
    pool$running <- c(pool$running, sent)
    NULL
  }))
  if (is.null(failure)) {
    pool$failed_launches <- 0
    return(sent)
  }
  reason <- conditionMessage(failure)
  if (grepl("maxSize", reason, fixed = TRUE)) {
    refuse(c(
      "The variables that your functions use exceed the plan's limit on globals.",
      i = "Raise {.code options(future.globals.maxSize)}, then set the plan again.",
      x = "{reason}"
    ))
  }
  pool$failed_launches <- pool$failed_launches + 1
  if (pool$failed_launches > 2) {
    refuse(c("The plan's workers cannot be given work.", x = "{reason}"))
  }
  pool$broken <- TRUE
  NULL
}

catch_loss <- function(code) {
  tryCatch(code, FutureError = identity)
}

has_result <- function(sent) {
  !is.null(sent$result)
}

collect_results <- function(pool) {
  for (sent in pool$running) {
    suspendInterrupts({
      sent$result <- future_result(sent$future)
      pool$broken <- pool$broken || inherits(sent$result, "FutureError")
      pool$running <- Filter(Negate(has_result), pool$running)
    })
  }
}

# The value or the error, or NULL while it runs. Only a lost worker gives a FutureError.
future_result <- function(future) {
  # future tries to replace a dead node as it polls, which can fail with any error.
  ready <- tryCatch(future::resolved(future), error = identity)
  if (inherits(ready, "error")) {
    return(future::FutureError(conditionMessage(ready)))
  }
  if (ready) tryCatch(future::value(future), error = identity)
}

task_chunk <- function(task, result) {
  if (inherits(result, "FutureError")) {
    outcome <- list(error = paste("The worker was lost:", conditionMessage(result)))
    outcomes <- rep(list(outcome), length(task$cell$replicates) * length(task$cell$methods))
    rows <- chunk_rows(task$model, task$cell, task$plan, outcomes)
    return(list(cell = task$cell, rows = rows, lost = TRUE))
  }
  if (inherits(result, "interrupt")) {
    rlang::interrupt()
  }
  if (inherits(result, "error")) {
    stop(result)
  }
  result
}
