local_plan <- function(..., env = parent.frame()) {
  skip_without_processes()
  skip_if_not_installed("future")
  withr::local_options(parallelly.maxWorkers.localhost = Inf, .local_envir = env)
  future::plan(...)
  withr::defer(future::plan(future::sequential), env)
}

local_cluster <- function(make = parallel::makeCluster, env = parent.frame()) {
  skip_without_processes()
  cluster <- make(2)
  withr::defer(
    for (node in 1:2) {
      try(parallel::stopCluster(cluster[node]), silent = TRUE)
    },
    env
  )
  local_plan(future::cluster, workers = cluster, env = env)
  cluster
}

mixed_study <- function() {
  withr::defer(rm("omicsplan_test_spread", envir = globalenv()))
  assign("omicsplan_test_spread", 2, globalenv())
  noisy <- eval(
    quote(function(x, y) function(newx) rnorm(nrow(newx), sd = omicsplan_test_spread)),
    globalenv()
  )
  run_study(
    list(a = toy_model(), b = toy_model(trait = "two_class")),
    30,
    list("lasso", noisy = noisy),
    6,
    seed = 1
  )
}

# This uses threads, so the forks below come after them.
expected <- suppressMessages(mixed_study())

expect_same_study <- function() {
  withr::local_seed(1)
  state <- globalenv()$.Random.seed
  expect_identical(suppressMessages(mixed_study()), expected)
  expect_identical(globalenv()$.Random.seed, state)
}

test_that("multisession gives the sequential result", {
  local_plan(future::multisession, workers = 2)
  expect_same_study()
})

test_that("multicore gives the sequential result", {
  skip_if_not(parallelly::supportsMulticore())
  local_plan(future::multicore, workers = 2)
  expect_same_study()
  data <- toy_regression()
  fit <- function(i) coef(fit_penalized(data$x, data$y, seed = 1, threads = 2))
  expect_identical(parallel::mclapply(1:2, fit, mc.cores = 2), lapply(1:2, fit))
})

test_that("a cluster gives the sequential result", {
  local_cluster()
  expect_same_study()
})

test_that("batchtools gives the sequential result", {
  skip_if_not_installed("future.batchtools")
  withr::local_dir(withr::local_tempdir())
  local_plan(future.batchtools::batchtools_local)
  expect_same_study()
})

expect_plan_works <- function() {
  futures <- lapply(seq_len(future::nbrOfWorkers()), function(i) future::future(i))
  expect_identical(unlist(future::value(futures)), seq_along(futures))
}

expect_one_chunk_lost <- function() {
  folder <- withr::local_tempdir()
  trigger <- withr::local_tempfile(lines = "")
  deadly <- function(x, y) {
    if (nrow(x) == 20 && file.rename(trigger, paste0(trigger, ".used"))) {
      tools::pskill(Sys.getpid(), tools::SIGKILL)
    }
    function(newx) newx[, 1]
  }
  run <- function() {
    suppressWarnings(suppressMessages(run_study(
      toy_model(),
      c(20, 30),
      list(deadly = deadly),
      8,
      folder,
      seed = 1
    )))
  }
  study <- run()
  expect_match(stats::na.omit(study$error), "worker was lost")
  expect_identical(sum(!is.na(study$error)), 2L)
  expect_plan_works()
  resumed <- run()
  expect_identical(resumed$error, rep(NA_character_, 16))
  expect_identical(resumed$rmse[is.na(study$error)], study$rmse[is.na(study$error)])
}

test_that("a session that dies costs only its own chunk", {
  skip_on_os("windows")
  local_plan(future::multisession, workers = 2)
  expect_one_chunk_lost()
})

test_that("a fork that dies costs only its own chunk", {
  skip_if_not(parallelly::supportsMulticore())
  local_plan(future::multicore, workers = 2)
  expect_one_chunk_lost()
})

test_that("a cluster node that dies costs only its own chunk", {
  skip_on_os("windows")
  local_cluster()
  expect_one_chunk_lost()
})

test_that("so does a node that future can relaunch", {
  skip_on_os("windows")
  local_cluster(parallelly::makeClusterPSOCK)
  expect_one_chunk_lost()
})

test_that("a node that was dead at the start costs nothing", {
  skip_on_os("windows")
  cluster <- local_cluster()
  process <- ps::ps_handle(parallel::clusterEvalQ(cluster[1], Sys.getpid())[[1]])
  ps::ps_kill(process)
  expect_same_study()
  expect_plan_works()
})

test_that("a worker that dies in the last chunk is replaced too", {
  skip_on_os("windows")
  local_plan(future::multisession, workers = 2)
  deadly <- function(x, y) tools::pskill(Sys.getpid(), tools::SIGKILL)
  study <- suppressMessages(run_study(toy_model(), 20, deadly, 1, seed = 1))
  expect_match(study$error, "worker was lost")
  expect_plan_works()
})

# Once both workers are in a fit that would never end, one of them interrupts this process.
expect_interrupt_frees_workers <- function() {
  folder <- withr::local_tempdir()
  main <- Sys.getpid()
  endless <- function(x, y) {
    file.create(file.path(folder, nrow(x)))
    on.exit(unlink(file.path(folder, nrow(x))))
    while (length(list.files(folder)) < 2) {
      Sys.sleep(0.05)
    }
    if (nrow(x) == 20) {
      tools::pskill(main, tools::SIGINT)
    }
    Sys.sleep(600)
  }
  outcome <- tryCatch(
    suppressMessages(run_study(toy_model(), c(20, 30), endless, 1, seed = 1)),
    interrupt = function(condition) "interrupted"
  )
  expect_identical(outcome, "interrupted")
  expect_identical(list.files(folder), character())
  expect_equal(future::nbrOfFreeWorkers(), 2)
  expect_same_study()
}

test_that("an interrupt frees sessions, forks and nodes", {
  skip_on_os("windows")
  local_plan(future::multisession, workers = 2)
  expect_interrupt_frees_workers()
  local_cluster()
  expect_interrupt_frees_workers()
  skip_if_not(parallelly::supportsMulticore())
  local_plan(future::multicore, workers = 2)
  expect_interrupt_frees_workers()
})

test_that("an error frees the workers, and keeps the finished rows", {
  local_plan(future::multisession, workers = 2)
  folder <- withr::local_tempdir()
  vandal <- function(x, y) {
    if (nrow(x) == 30) {
      Sys.sleep(600)
    }
    unlink(folder, recursive = TRUE)
    file.create(folder)
    function(newx) newx[, 1]
  }
  expect_refusal(run_study(toy_model(), c(30, 20), vandal, 1, folder, seed = 1), "written to")
  expect_identical(recover_study()$n, 20L)
  expect_equal(future::nbrOfFreeWorkers(), 2)
})

test_that("stored rows are checked on the workers", {
  local_plan(future::multisession, workers = 2)
  folder <- withr::local_tempdir()
  main <- Sys.getpid()
  away <- list(away = function(observed, predicted) Sys.getpid() != main)
  run <- function(replicates) run_study(toy_model(), 20, "lasso", replicates, folder, away)
  run(2)
  expect_identical(run(4)$away, rep(1, 4))
})

test_that("rows that another job saves meanwhile are checked while workers are busy", {
  other <- withr::local_tempdir()
  guess <- function(x, y) c(mean(y), numeric(ncol(x)))
  run <- function(method, folder, only) {
    run_study(toy_model(), 20, method, checkpoint = folder, only = only, seed = 1)
  }
  run(guess, other, 9)
  whole <- run(guess, NULL, 1:9)
  overlap <- function(folder, shift) {
    method <- function(x, y) {
      file.copy(list.files(other, full.names = TRUE), folder)
      guess(x, y + shift)
    }
    run(method, folder, 1:8)
    recover_study(folder)
  }
  local_plan(future::multisession, workers = 2)
  expect_identical(overlap(withr::local_tempdir(), 0), whole)
  expect_refusal(overlap(withr::local_tempdir(), 1), "replicate 9")
  expect_equal(future::nbrOfFreeWorkers(), 2)
})

test_that("a limit on globals does not hold back a model, and is not taken for a lost worker", {
  model <- toy_model(5000)
  run <- function(method) run_study(model, 20, method, 2, test_rows = 10, seed = 1)
  sequential <- run("lasso")
  withr::local_options(future.globals.maxSize = 1e5)
  local_plan(future::multisession, workers = 2)
  expect_identical(run("lasso"), sequential)

  skip_if_not_installed("future", "1.40.0")
  withr::defer(rm("omicsplan_test_table", envir = globalenv()))
  assign("omicsplan_test_table", numeric(1e5), globalenv())
  heavy <- eval(quote(function(x, y) omicsplan_test_table[1:5001]), globalenv())
  expect_refusal(run(heavy), "limit on globals")
  expect_plan_works()
})
