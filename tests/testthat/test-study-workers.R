local_plan <- function(..., env = parent.frame()) {
  skip_without_processes()
  skip_if_not_installed("future")
  withr::local_options(parallelly.maxWorkers.localhost = Inf, .local_envir = env)
  future::plan(...)
  withr::defer(future::plan(future::sequential), env)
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
  skip_without_processes()
  cluster <- parallel::makeCluster(2)
  withr::defer(parallel::stopCluster(cluster))
  local_plan(future::cluster, workers = cluster)
  expect_same_study()
})

test_that("batchtools gives the sequential result", {
  skip_if_not_installed("future.batchtools")
  withr::local_dir(withr::local_tempdir())
  local_plan(future.batchtools::batchtools_local)
  expect_same_study()
})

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
  future::plan(future::sequential)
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
  skip_without_processes()
  cluster <- parallel::makeCluster(2)
  withr::defer(
    for (node in 1:2) {
      try(parallel::stopCluster(cluster[node]), silent = TRUE)
    }
  )
  local_plan(future::cluster, workers = cluster)
  expect_one_chunk_lost()
})
