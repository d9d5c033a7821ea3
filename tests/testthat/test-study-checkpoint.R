counted_study <- function(folder, replicates, ...) {
  fits <- 0
  counter <- function(x, y) {
    fits <<- fits + 1
    function(newx) rnorm(nrow(newx))
  }
  study <- run_study(
    toy_model(),
    c(20, 30),
    list("lasso", counter = counter),
    replicates,
    folder,
    ...
  )
  list(study = study, fits = fits)
}

test_that("calling again computes only what is missing", {
  folder <- withr::local_tempdir()
  whole <- counted_study(NULL, 7, seed = 1)$study
  expect_identical(counted_study(folder, 4, seed = 1)$fits, 8)
  expect_identical(counted_study(folder, 7), list(study = whole, fits = 6))
  expect_identical(
    counted_study(folder, 2),
    list(study = counted_study(NULL, 2, seed = 1)$study, fits = 0)
  )
  expect_identical(recover_study(folder), whole)

  file <- list.files(folder, full.names = TRUE)[1]
  lost <- nrow(readRDS(file)$rows) / 2
  writeBin(utils::head(readBin(file, "raw", 1e6), -40), file)
  expect_identical(counted_study(folder, 7), list(study = whole, fits = lost))
})

test_that("another study's folder is refused and left alone", {
  folder <- withr::local_tempdir()
  shrink <- function(by) function(x, y) function(newx) rep(by * mean(y), nrow(newx))
  run <- function(model = toy_model(), n = 20, by = 1, seed = 1, ...) {
    run_study(model, n, list(mean = shrink(by)), 2, folder, seed = seed, ...)
  }
  run()
  before <- tools::md5sum(list.files(folder, full.names = TRUE))
  nudged <- toy_model()
  nudged$beta[1:2] <- nudged$beta[2:1]
  expect_refusal(run(nudged), "differs in models")
  expect_refusal(run(n = 21), "differs in n")
  expect_refusal(run(by = 2), "differs in methods")
  expect_refusal(run(seed = 2), "differs in seed")
  expect_refusal(run(test_rows = 10), "differs in test_rows")
  expect_identical(tools::md5sum(list.files(folder, full.names = TRUE)), before)
})

test_that("a published study resumes without being given its seed", {
  folder <- withr::local_tempdir()
  run <- function() suppressMessages(study_network(n = 30, replicates = 2, checkpoint = folder))
  expect_identical(run(), run())
})

test_that("a folder that cannot be written is reported before any work", {
  file <- withr::local_tempfile(lines = "in the way")
  never <- list(never = function(x, y) fail("a fit began"))
  expect_refusal(
    run_study(toy_model(), 20, never, 1, file.path(file, "below")),
    "cannot be created or written"
  )
})

test_that("a checkpoint of format 1 resumes, and a newer one is refused", {
  folder <- withr::local_tempdir()
  file.copy(list.files(test_path("fixtures", "checkpoint-1"), full.names = TRUE), folder)
  stored <- recover_study(folder)
  expect_identical(nrow(stored), 8L)
  study <- stored_study(folder, replicates = 3)
  expect_identical(tidy(study[study$replicate <= 2, ]), tidy(stored))
  expect_equal(study$rmse, stored_study(NULL, replicates = 3)$rmse, tolerance = 1e-3)

  saveRDS(list(format = 2L), file.path(folder, "omicsplan-later.rds"))
  expect_refusal(recover_study(folder), "newer omicsplan")
})

test_that("a study killed at 20 random moments ends as one that ran through", {
  skip_without_processes()
  folder <- withr::local_tempdir()
  run <- function(folder, pause = 0) {
    model <- omicsplan::regression_model(
      omicsplan::cov_independent(30),
      omicsplan::beta_pattern(30, 3)
    )
    Sys.setenv(OMICSPLAN_TEST_PAUSE = pause)
    slow <- function(x, y) {
      Sys.sleep(as.double(Sys.getenv("OMICSPLAN_TEST_PAUSE")))
      function(newx) stats::rnorm(nrow(newx))
    }
    omicsplan::run_study(model, 20:99, list("lasso", slow = slow), 4, folder, seed = 1, threads = 2)
  }
  withr::local_envvar(OMICSPLAN_TEST_PAUSE = "0")
  for (delay in withr::with_seed(1, runif(20, 0, 0.1))) {
    before <- length(list.files(folder, checkpoint_pattern))
    process <- callr::r_bg(run, list(folder, 0.01))
    expect_true(wait_for(function() length(list.files(folder, checkpoint_pattern)) > before))
    Sys.sleep(delay)
    expect_true(process$kill())
  }
  expect_identical(run(folder), run(NULL))
})
