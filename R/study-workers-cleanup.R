# Stopping busy workers and replacing dead ones, so that the user's plan outlives a study.

# A busy worker names its process in the roster, a folder that only this machine's workers can see.
local_roster_entry <- function(roster, env = parent.frame()) {
  if (dir.exists(roster)) {
    process <- ps::ps_handle()
    entry <- file.path(roster, ps::ps_pid(process))
    withr::defer(unlink(entry), env)
    saveRDS(ps::ps_create_time(process), entry)
  }
}

# With its start time, a process cannot be taken for another of the same number. An entry that is
# half written is tried again, and a worker that has just ended needs nothing.
interrupt_roster <- function(roster) {
  for (entry in list.files(roster, full.names = TRUE)) {
    rlang::catch_cnd({
      process <- ps::ps_handle(as.integer(basename(entry)), readRDS(entry))
      unlink(entry)
      ps::ps_interrupt(process)
    })
  }
}

# future's own cancel() is recent, and leaves a cluster's nodes running unless the plan lets it kill
# them. So it is kept for the workers that an interrupt does not reach.
release_workers <- function(pool) {
  withr::local_preserve_seed()
  deadline <- Sys.time() + 5
  while (length(pool$running) > 0 && Sys.time() < deadline) {
    interrupt_roster(pool$roster)
    Sys.sleep(0.02)
    collect_results(pool)
  }
  if (length(pool$running) > 0 && "cancel" %in% getNamespaceExports("future")) {
    getExportedValue("future", "cancel")(lapply(pool$running, `[[`, "future"))
    Sys.sleep(0.5)
    collect_results(pool)
  }
  if (length(pool$running) > 0) {
    inform("{length(pool$running)} worker{?s} could not be stopped, and will finish a chunk first.")
  } else if (pool$broken) {
    restart_workers()
  }
}

# Setting a plan afresh replaces its dead processes. Those of the user's own cluster cannot be
# replaced, so the plan goes on without them. Returns the number of workers left.
restart_workers <- function() {
  plans <- future::plan("list")
  nodes <- formals(plans[[1]])$workers
  if (!inherits(nodes, "cluster")) {
    future::plan(future::sequential)
    future::plan(plans)
    return(future::nbrOfWorkers())
  }
  # A backend's own list includes any node that it has relaunched.
  nodes <- attr(plans[[1]], "backend")[["workers"]] %||% nodes
  alive <- Filter(function(node) node_answers(nodes[node]), seq_along(nodes))
  if (length(alive) > 0 && length(alive) < length(nodes)) {
    inform("The plan now uses the {length(alive)} node{?s} of the cluster that still answer{?s/}.")
    # tweak() adds to earlier tweaks, and cannot take `workers` twice.
    attr(plans[[1]], "tweaks")$workers <- NULL
    plans[[1]] <- future::tweak(plans[[1]], workers = nodes[alive])
    future::plan(plans)
  }
  length(alive)
}

node_answers <- function(node) {
  connection <- node[[1]]$con
  # The number of a closed connection may now be another's.
  (is.null(connection) || parallelly::isConnectionValid(connection)) &&
    !inherits(try(clusterEvalQ(node, 0), silent = TRUE), "try-error")
}
