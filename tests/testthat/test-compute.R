# One of every kind of result, large enough to be cut into several tasks.
all_results <- function(threads = 2) {
  wide <- toy_regression(230, 900)
  screen <- simulate_data(
    screen_model(genes = 300, factors = 3, effect = 1:2, counts = TRUE),
    700,
    seed = 1,
    threads = threads
  )
  residuals <- normalize_counts(screen$y, screen$factors[, 3], threads = threads)
  list(
    lasso = fit_penalized(wide$x, wide$y, c(0, 1), seed = 1, threads = threads),
    logistic = fit_penalized(wide$x, wide$y > 0, seed = 1, threads = threads),
    pcr = fit_pcr(wide$x, wide$y, folds = 3, seed = 1, threads = threads),
    network = fit_network(wide$x[, 1:400], 0.3, "scale_free", reweight = 2, threads = threads),
    residuals = residuals,
    tests = test_genes(residuals, screen$guides, threads = threads),
    gsfa = fit_gsfa(residuals, screen$guides, 3, iterations = 200, seed = 1, threads = threads),
    models = pilot_models(wide$x[, 1:50], wide$y, 0.3, seed = 1, threads = threads),
    study = run_study(toy_model(), 40, c("elastic_net", "pcr"), 5, seed = 1, threads = threads)
  )
}

results <- all_results()

test_that("one thread and two give identical results", {
  expect_identical(all_results(threads = 1), results)
})

test_that("every instruction set gives the same results within tolerance", {
  for (kernels in cpp_supported_kernels()) {
    withr::local_options(omicsplan.kernels = kernels)
    other <- all_results()
    for (fit in c("lasso", "logistic", "pcr")) {
      expect_near(coef(other[[fit]]), coef(results[[fit]]), 1e-3)
    }
    expect_near(precision(other$network), precision(results$network), 1e-3)
    expect_equal(other$tests, results$tests)
    expect_near(other$gsfa$effect, results$gsfa$effect, 0.05)
    expect_near(other$study$rmse, results$study$rmse, 0.01)
  }
  withr::local_options(omicsplan.kernels = "abacus")
  expect_refusal(fit_network(diag(3)), "omicsplan.kernels")
})

test_that("a seed leaves the generator and options alone, and set.seed() stands in for one", {
  calls <- function(seed) {
    noisy <- list(noisy = function(x, y) function(newx) rnorm(nrow(newx)))
    pilot <- example_pilot(30, 10)
    list(
      cov_graph(20, seed = seed),
      beta_pattern(9, 3, signs = "random", seed = seed),
      fit_penalized(pilot$x, pilot$y, seed = seed),
      fit_gsfa(pilot$x, NULL, 1, iterations = 4, seed = seed),
      run_study(toy_model(), 20, noisy, 2, seed = seed)
    )
  }
  usual <- calls(1)
  withr::defer(RNGkind("default"))
  withr::local_seed(5, .rng_kind = "L'Ecuyer-CMRG")
  before <- list(.Random.seed, RNGkind(), options())
  expect_identical(calls(1), usual)
  expect_identical(list(.Random.seed, RNGkind(), options()), before)
  expect_identical(withr::with_seed(2, calls(NULL)), withr::with_seed(2, calls(NULL)))
  expect_false(identical(calls(NULL), calls(NULL)))
})

describe_results <- function(results) {
  library(omicsplan)
  list(
    utils::capture.output(print(results[c("lasso", "network", "residuals", "gsfa", "models")])),
    lapply(results[c("lasso", "pcr", "network", "gsfa", "models")], tidy),
    summary(results$study),
    as.matrix(results$residuals),
    simulate_data(results$models$random, 5, seed = 1)
  )
}

test_that("results work in a new R process", {
  skip_without_processes()
  withr::local_options(width = 80)
  expect_identical(callr::r(describe_results, list(results)), describe_results(results))
})

test_that("results saved by the first release still open", {
  saved <- readRDS(test_path("fixtures", "results-1.rds"))
  described <- describe_results(saved$results)
  # Edges of that release have no stability.
  expect_true(all(is.na(described[[2]]$network$stability)))
  described[[2]]$network$stability <- NULL
  expect_equal(described[-1], saved$described[-1], tolerance = 1e-4)
})

test_that("an interrupt stops long work and leaves R usable", {
  skip_without_processes()
  skip_on_os("windows")
  session <- callr::r_session$new()
  withr::defer(session$close())
  endless <- list(
    function(start) {
      screen <- omicsplan::simulate_data(omicsplan::screen_model(), 400, seed = 1)
      file.create(start)
      omicsplan::fit_gsfa(screen$y, screen$guides, 10, iterations = 1e7, threads = 2)
    },
    function(start) {
      model <- omicsplan::regression_model(omicsplan::cov_independent(300), rep(1, 300))
      omicsplan::run_study(model, 100, replicates = 1e6, checkpoint = start, threads = 2)
    }
  )
  for (work in endless) {
    start <- withr::local_tempfile()
    session$call(work, list(start))
    wait_for(function() {
      file.exists(start) && (!dir.exists(start) || length(list.files(start, "rds$")) > 0)
    })
    Sys.sleep(0.3)
    session$interrupt()
    expect_identical(session$poll_process(30000), "ready")
    expect_false(is.null(session$read()$error))
  }
  expect_identical(session$run(function() omicsplan::recover_study()$replicate[1:2]), c(1L, 1L))
})

test_that("long work shows progress only when asked to", {
  withr::local_options(cli.progress_show_after = 0, cli.dynamic = FALSE)
  slow <- list(slow = function(x, y) {
    Sys.sleep(0.25)
    function(newx) newx[, 1]
  })
  expect_silent(run_study(toy_model(), 20, slow, 1, seed = 1))
  withr::local_options(omicsplan.progress = TRUE)
  shown <- evaluate_promise(run_study(toy_model(), c(20, 30), slow, 1, seed = 1))$messages
  expect_match(paste(shown, collapse = ""), "Running the study.*ETA")
})

test_that("the default number of threads follows later changes of options", {
  withr::local_options(omicsplan.threads = NULL, parallelly.availableCores.methods = "mc.cores")
  for (cores in c(3L, 1L, 5L)) {
    withr::local_options(mc.cores = cores)
    expect_identical(resolve_threads(NULL), cores)
  }
  asked <- 0
  withr::local_options(
    parallelly.availableCores.methods = "custom",
    parallelly.availableCores.custom = function() {
      asked <<- asked + 1
      7L
    }
  )
  expect_identical(replicate(3, resolve_threads(NULL)), rep(7L, 3))
  expect_identical(asked, 1)
})

test_that("more threads than cores print nothing", {
  skip_without_processes()
  printed <- withr::local_tempfile()
  fit <- function(threads) {
    omicsplan::fit_network(omicsplan::example_pilot()$x, 0.5, threads = threads)
  }
  expect_identical(callr::r(fit, list(1024), stderr = printed), fit(1))
  expect_identical(readLines(printed), character())
})
