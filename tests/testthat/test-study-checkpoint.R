# The number of fits of the user's methods that a study takes.
counted_study <- function(folder, replicates, n = c(20, 30), models = "a", methods = "one", ...) {
  fits <- 0
  counter <- function(x, y) {
    fits <<- fits + 1
    function(newx) rnorm(nrow(newx))
  }
  models <- list(a = toy_model(), b = toy_model(trait = "two_class"), c = toy_model(20))[models]
  methods <- c(list("lasso"), list(one = counter, two = counter)[methods])
  study <- suppressMessages(run_study(models, n, methods, replicates, folder, ...))
  list(study = study, fits = fits)
}

folder_state <- function(folder) {
  tools::md5sum(list.files(folder, full.names = TRUE))
}

edit_pieces <- function(folder, edit) {
  for (file in list.files(folder, checkpoint_pattern, full.names = TRUE)) {
    saveRDS(edit(readRDS(file)), file)
  }
}

least_squares <- function(x, y, genes) {
  c(coef(lm(y ~ x[, seq_len(genes)])), numeric(ncol(x) - genes))
}

test_that("calling again computes only what is missing, and one witness of each size", {
  folder <- withr::local_tempdir()
  whole <- counted_study(NULL, 7, seed = 1)$study
  expect_identical(counted_study(folder, 4, seed = 1)$fits, 8)
  expect_identical(counted_study(folder, 7), list(study = whole, fits = 6 + 2))
  expect_identical(
    counted_study(folder, 2),
    list(study = counted_study(NULL, 2, seed = 1)$study, fits = 2)
  )
  expect_identical(recover_study(folder), whole)
})

test_that("a study grows by sizes, methods and models, and gives back any part", {
  folder <- withr::local_tempdir()
  expect_step <- function(fits, ...) {
    expected <- counted_study(NULL, 3, ..., seed = 1)$study
    expect_identical(counted_study(folder, 3, ..., seed = 1), list(study = expected, fits = fits))
    expect_identical(recover_study(), expected)
    expected
  }
  expect_step(3, n = 30)
  expect_step(3 + 1, n = c(20, 30))
  expect_step(6 + 2, methods = c("two", "one"))
  whole <- expect_step(12 + 4, models = c("c", "a"), methods = c("two", "one"))
  expect_step(1, n = 20, models = "c", methods = "two")
  expect_identical(recover_study(folder), whole)
})

test_that("a part has only its own metrics and factors", {
  folder <- withr::local_tempdir()
  models <- c(
    list(classes = toy_model(trait = "two_class")),
    factorial_models(toy_model, genes = c(10, 20))
  )
  run <- function(part, folder) run_study(models[part], 40, "ridge", 2, folder, seed = 1)
  for (part in list(1, 1:3, 1, 3)) {
    expect_identical(run(part, folder), run(part, NULL))
  }
  expect_identical(recover_study(folder), run(1:3, NULL))
  models[[3]]$design$genes <- 21
  expect_refusal(run(3, folder), '"genes" was 20 and is now 21')
})

test_that("metrics can be added and left out", {
  folder <- withr::local_tempdir()
  metrics <- list(low = function(o, p) min(p), high = function(o, p) max(p))
  run <- function(which, folder) {
    run_study(toy_model(), 30, "ridge", 3, folder, metrics[which], seed = 1)
  }
  for (which in list(NULL, "low", "high", NULL)) {
    expect_identical(run(which, folder), run(which, NULL))
  }
  expect_identical(recover_study(folder), run(c("low", "high"), NULL))
})

test_that("damaged files are counted and computed again", {
  folder <- withr::local_tempdir()
  run <- function() run_study(toy_model(), c(20, 30, 40), "lasso", 1, folder, seed = 1)
  whole <- run()
  files <- list.files(folder, full.names = TRUE)
  writeBin(utils::head(readBin(files[1], "raw", 1e6), -40), files[1])
  bytes <- readBin(files[2], "raw", 1e6)
  checksum <- length(bytes) - 6
  writeBin(replace(bytes, checksum, !bytes[checksum]), files[2])
  expect_identical(nrow(with_message(recover_study(folder), "2 of the files .* damaged")), 1L)
  expect_identical(with_message(run(), "2 of the files .* damaged"), whole)
  expect_identical(expect_silent(recover_study(folder)), whole)
})

test_that("other data and settings are refused, and the folder is left alone", {
  folder <- withr::local_tempdir()
  pilot <- toy_regression()
  run <- function(model = toy_model(), x = pilot$x, variance = 0.9, seed = 1, ...) {
    models <- list(made = model, real = resampling_model(x, pilot$y))
    run_study(models, 20, study_method("pcr", variance = variance), 2, folder, seed = seed, ...)
  }
  run()
  before <- folder_state(folder)
  nudged <- toy_model()
  nudged$beta[1:2] <- nudged$beta[2:1]
  expect_refusal(run(nudged), 'differs in model "made" \\(beta\\)')
  expect_refusal(run(x = replace(pilot$x, 7, pilot$x[7] + 1e-5)), 'model "real" \\(x\\)')
  # This keeps the same components, so no row would show it.
  expect_refusal(run(variance = 0.900001), 'method "pcr" \\(variance\\)')
  expect_refusal(run(seed = 2), "differs in seed")
  expect_refusal(run(test_rows = 10), "differs in test_rows")
  expect_identical(folder_state(folder), before)
})

test_that("a hash is of the numbers alone", {
  # From Python's hashlib and struct.
  expect_identical(hash_numbers(c(1, -2.5, 0)), "59388d082a413182")
  expect_identical(fingerprint_field(1:3)$hash, fingerprint_field(c(1, 2, 3 + 4e-16))$hash)
  values <- list(0, 1e-20, 1e-12, NA, Inf, -Inf, NULL, c(0, 0), matrix(0, 1, 2), "0")
  expect_length(unique(lapply(values, function(value) fingerprint_field(value)$hash)), 10)
})

test_that("a model may gain fields, and be rounded differently on another machine", {
  folder <- withr::local_tempdir()
  run <- function(model) run_study(model, 30, "ridge", 2, folder, seed = 1)
  model <- toy_model()
  study <- run(model)
  model$later <- 1
  model$covariance$label <- "reworded"
  expect_identical(run(model), study)
  model$beta <- model$beta * (1 + 1e-6)
  expect_refusal(run(model), "beta")
  edit_pieces(folder, function(piece) {
    piece$study$arithmetic[["platform"]] <- "another"
    piece
  })
  expect_identical(run(model), study)
  model$beta <- model$beta * 1.01
  expect_refusal(run(model), "beta")
})

test_that("a changed method is refused, even if it shows only at a size that is not asked for", {
  folder <- withr::local_tempdir()
  settings <- rlang::env(genes = 2)
  own <- function(x, y) least_squares(x, y, if (nrow(x) > 30) settings$genes else 2)
  run <- function(n) run_study(toy_model(), n, list("lasso", own = own), 3, folder, seed = 1)
  run(c(20, 40))
  before <- folder_state(folder)
  settings$genes <- 5
  expect_refusal(run(c(20, 40)), 'model "model", method "own", n = 40 and replicate ., "mse" was')
  expect_refusal(run(25), "n = 40")
  expect_identical(folder_state(folder), before)
})

test_that("a changed metric is refused on any scale, and an unsteady one is called so", {
  folder <- withr::local_tempdir()
  size <- 1e-20
  drift <- 0
  tiny <- function(observed, predicted) size <<- size + drift
  run <- function() run_study(toy_model(), 20, "lasso", 2, folder, list(tiny = tiny), seed = 1)
  run()
  size <- 1.0001e-20
  expect_refusal(run(), 'different study.*"tiny" was 1e-20 and is now 1.0001e-20')
  drift <- 1e-20
  expect_refusal(run(), 'not reproducible.*"tiny"')
})

test_that("failed fits are no witnesses, and are tried again", {
  folder <- withr::local_tempdir()
  first <- run_study(toy_model(), 20, "lasso", 1, seed = 1)$seed
  cursed <- simulate_data(toy_model(), 20, seed = first)$y
  genes <- 2
  own <- function(x, y) if (identical(y, cursed)) stop("cursed") else least_squares(x, y, genes)
  run <- function(folder) suppressMessages(run_study(toy_model(), 20, own, 3, folder, seed = 1))
  expect_identical(run(folder)$error, c("cursed", NA, NA))
  genes <- 3
  expect_refusal(run(folder), "replicate [23]")
  genes <- 2
  cursed <- NULL
  expect_identical(run(folder), run(NULL))
  expect_identical(recover_study(folder), run(NULL))
})

test_that("a solver that has changed is refused, but another machine's rounding is not", {
  folder <- withr::local_tempdir()
  run <- function() run_study(toy_model(), 30, "lasso", 2, folder, seed = 1)
  study <- run()
  scale_rows <- function(by, kernels) {
    edit_pieces(folder, function(piece) {
      piece$rows$mse <- piece$rows$mse * by
      piece$arithmetic[["kernels"]] <- kernels
      piece
    })
  }
  scale_rows(1 + 1e-6, select_kernels())
  expect_refusal(run(), 'method "lasso".*"mse" was.*omicsplan itself')
  scale_rows(1, "abacus")
  expect_identical(run()$mse, study$mse * (1 + 1e-6))
  scale_rows(1.1, "abacus")
  expect_refusal(run(), "rounding.*abacus")
})

test_that("a sampler is checked on the kernels that it ran on", {
  folder <- withr::local_tempdir()
  model <- screen_model(genes = 60, factors = 3)
  run <- function() run_study(model, 100, "gsfa", 2, folder, seed = 1)
  study <- withr::with_options(list(omicsplan.kernels = "baseline"), run())
  expect_identical(run(), study)
})

test_that("a job that starts during another takes its seed, and cannot change its settings", {
  folder <- withr::local_tempdir()
  job <- function() {
    seed <- claim_seed(folder, NULL)
    expect_refusal(study_sparsity(checkpoint = folder, seed = seed + 1), "differs in seed")
    open_checkpoint(folder, NULL, plan = list(methods = read_methods("pcr", FALSE)))
    other <- study_method("pcr", variance = 0.5)
    expect_refusal(run_study(toy_model(), 20, other, 1, folder), "variance")
    expect_identical(
      run_study(toy_model(), 20, "pcr", 1, folder),
      run_study(toy_model(), 20, "pcr", 1, seed = seed)
    )
  }
  job()
  expect_identical(list.files(folder), list.files(folder, checkpoint_pattern))
})

test_that("of two overlapping jobs with different methods under one name, one is refused", {
  overlap <- function(folder, genes) {
    run <- function(method, only) {
      run_study(toy_model(), 20, method, checkpoint = folder, only = only, seed = 1)
    }
    started <- FALSE
    slow <- function(x, y) {
      if (!started) {
        started <<- TRUE
        run(function(x, y) least_squares(x, y, 2), 2)
      }
      least_squares(x, y, genes)
    }
    run(slow, 1)
  }
  folder <- withr::local_tempdir()
  expect_refusal(overlap(folder, 3), "different study")
  expect_identical(recover_study(folder)$replicate, 2L)
  folder <- withr::local_tempdir()
  overlap(folder, 2)
  expect_identical(recover_study(folder)$replicate, 1:2)
})

test_that("processes that start together without a seed make one study", {
  skip_without_processes()
  folder <- withr::local_tempdir()
  job <- function(folder, only, seed = NULL) {
    omicsplan::study_sparsity(
      n = 30,
      genes = 20,
      nonzero = 3,
      network = "random",
      checkpoint = folder,
      only = only,
      seed = seed
    )
  }
  for (process in lapply(1:3, function(only) callr::r_bg(job, list(folder, only)))) {
    process$wait()
    process$get_result()
  }
  expect_identical(recover_study(folder), job(NULL, 1:3, claim_seed(folder, NULL)))
})

test_that("a write that is cut short is an error, and its rows stay in memory", {
  skip_without_processes()
  skip_on_os("windows")
  folder <- withr::local_tempdir()
  script <- withr::local_tempfile(
    lines = deparse(bquote({
      library(omicsplan)
      model <- regression_model(cov_ar1(10), beta_pattern(10, 2))
      failure <- tryCatch(
        run_study(model, 20, "lasso", 1000, .(folder), seed = 1, threads = 1),
        omicsplan_error = conditionMessage
      )
      cat(nrow(recover_study()), failure, sep = "\n")
    }))
  )
  # A limit on a file's size stands in for a full disk.
  command <- paste("trap '' XFSZ; ulimit -f 4;", file.path(R.home("bin"), "Rscript"), script)
  output <- system2("bash", c("-c", shQuote(command)), stdout = TRUE)
  expect_match(paste(output, collapse = " "), "disk\\s+full")
  saved <- expect_silent(recover_study(folder))
  expect_identical(saved$replicate, seq_len(nrow(saved)))
  expect_gt(as.integer(output[1]), nrow(saved))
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

for (format in seq_len(checkpoint_format)) {
  test_that(paste("a checkpoint of format", format, "resumes, and a newer one is refused"), {
    folder <- withr::local_tempdir()
    fixture <- test_path("fixtures", paste0("checkpoint-", format))
    file.copy(list.files(fixture, full.names = TRUE), folder)
    stored <- recover_study(folder)
    expect_identical(nrow(stored), 8L)
    study <- stored_study(folder, replicates = 3)
    expect_identical(tidy(study[study$replicate <= 2, ]), tidy(stored))
    expect_equal(study$rmse, stored_study(NULL, replicates = 3)$rmse, tolerance = 1e-3)
    expect_identical(recover_study(folder), study)

    saveRDS(list(format = checkpoint_format + 1L), file.path(folder, "omicsplan-later.rds"))
    expect_refusal(recover_study(folder), "newer omicsplan")
  })

  test_that(paste("a checkpoint of format", format, "refuses another study"), {
    folder <- withr::local_tempdir()
    fixture <- test_path("fixtures", paste0("checkpoint-", format))
    file.copy(list.files(fixture, full.names = TRUE), folder)
    run <- function(model, methods) run_study(list(chain = model), 20, methods, 3, folder)
    expect_refusal(run(toy_model(12, intercept = 1), "ridge"), "intercept")
    expect_refusal(run(toy_model(13), "ridge"), "precision")
    expect_refusal(run(toy_model(12), study_method("lasso", lambda = 1)), "lambda")
    expect_refusal(run(toy_model(12), list(guess = function(x, y) numeric(13))), '"guess"')
  })
}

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

test_that("an edit that changes only some replicates is seen, and one that changes none is not", {
  folder <- withr::local_tempdir()
  run <- function(method) run_study(toy_model(), 20, list(own = method), 6, folder, seed = 1)
  stored <- run(function(x, y) c(mean(y), numeric(40)))
  expect_identical(run(function(x, y) c(mean(y), rep(0, 40))), stored)
  means <- vapply(
    stored$seed,
    function(seed) mean(simulate_data(toy_model(), 20, seed = seed)$y),
    0
  )
  edited <- function(x, y) c(if (mean(y) == means[6]) 0 else mean(y), numeric(40))
  expect_refusal(run(edited), "does not come out the same.*replicate 6")
})
