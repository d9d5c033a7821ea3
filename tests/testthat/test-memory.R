# The tightest limit of a process that uses 100 MB, on a system with only these files.
mock_limit <- function(..., variables = character()) {
  root <- withr::local_tempdir()
  files <- list(...)
  for (path in names(files)) {
    dir.create(dirname(file.path(root, path)), recursive = TRUE, showWarnings = FALSE)
    writeLines(files[[path]], file.path(root, path))
  }
  slurm <- paste0("SLURM_", c("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE", "CPUS_PER_TASK"))
  withr::local_envvar(replace(stats::setNames(rep(NA, 4), slurm), names(variables), variables))
  tightest_memory_limit(root, c(rss = 1e8, vms = 4e8, data = 2e8))
}

# The refusal of `code` under a limit, which by default nothing fits.
refusal_under <- function(code, bytes = 1) {
  withr::local_options(omicsplan.memory = bytes / 1e9)
  testthat::expect_error(suppressMessages(code), class = "omicsplan_memory_error")
}

test_that("the option stands in for the machine's memory, and lifts no other limit", {
  expect_identical(mock_limit()$bytes, ps::ps_system_memory()$total)
  withr::local_options(omicsplan.memory = 1e6)
  expect_identical(room_under(mock_limit()), 1e15)
  expect_identical(mock_limit(variables = c(SLURM_MEM_PER_NODE = "500"))$bytes, 500 * 2^20)
  withr::local_options(omicsplan.memory = Inf)
  expect_identical(room_under(mock_limit()), Inf)
  withr::local_options(omicsplan.memory = "8GB")
  expect_refusal(fit_network(diag(3)), "one positive number of gigabytes")
})

test_that("the limit of a control group of version 2 is the least of those above it", {
  mount <- "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
  nested <- mock_limit(
    "proc/self/cgroup" = "0::/jobs/job_7/step_0",
    "proc/self/mountinfo" = mount,
    "sys/fs/cgroup/jobs/memory.max" = "900000000",
    "sys/fs/cgroup/jobs/job_7/memory.max" = "600000000",
    "sys/fs/cgroup/jobs/job_7/step_0/memory.max" = "max",
    "sys/fs/cgroup/jobs/job_8/memory.max" = "200000000"
  )
  expect_identical(room_under(nested), 5e8)
  expect_match(nested$source, "container")
  container <- mock_limit(
    "proc/self/cgroup" = "0::/",
    "proc/self/mountinfo" = mount,
    "sys/fs/cgroup/memory.max" = "700000000"
  )
  expect_identical(container$bytes, 7e8)
})

test_that("a control group of version 1 is found when only its branch is mounted", {
  container <- function(own, inherited) {
    mock_limit(
      "proc/self/cgroup" = c("5:cpu,cpuacct:/other", "4:memory:/docker/abc/inner", "0::/"),
      "proc/self/mountinfo" = c(
        "37 36 0:33 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct",
        "40 36 0:36 /docker/abc /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory"
      ),
      "sys/fs/cgroup/memory/memory.limit_in_bytes" = "9223372036854771712",
      "sys/fs/cgroup/memory/inner/memory.limit_in_bytes" = own,
      "sys/fs/cgroup/memory/inner/memory.stat" = paste("hierarchical_memory_limit", inherited)
    )$bytes
  }
  none <- "9223372036854771712"
  expect_identical(container("800000000", none), 8e8)
  expect_identical(container(none, "300000000"), 3e8)
  expect_identical(container(none, none), ps::ps_system_memory()$total)
})

test_that("Slurm's limit is for the node, or for each of its processors", {
  per_cpu <- mock_limit(variables = c(SLURM_MEM_PER_CPU = "200", SLURM_CPUS_ON_NODE = "3"))
  expect_identical(room_under(per_cpu), 600 * 2^20 - 1e8)
  expect_match(per_cpu$raise, "--mem-per-cpu")
  expect_match(mock_limit(variables = c(SLURM_MEM_PER_NODE = "0"))$source, "machine")
  withr::local_envvar(SLURM_MEM_PER_NODE = "900")
  expect_refusal(
    fit_network(matrix(0, 3, 20000)),
    "needs about 5.1 GB.*variable genes.*944 MB, from this Slurm job.*already uses.*larger --mem\\."
  )
})

test_that("a smaller limit that a Slurm job inherited does not count", {
  job <- c(SLURM_MEM_PER_CPU = "200", SLURM_CPUS_ON_NODE = "3")
  expect_identical(mock_limit(variables = c(job, SLURM_MEM_PER_NODE = "150"))$bytes, 600 * 2^20)
  expect_identical(mock_limit(variables = c(job, SLURM_MEM_PER_NODE = "700"))$bytes, 700 * 2^20)
  expect_match(mock_limit(variables = c(job, SLURM_MEM_PER_NODE = "0"))$source, "machine")
})

test_that("workers on one machine share its limits, but not those of a process", {
  rlang::local_bindings(workers = 4, .env = the)
  expect_identical(mock_limit(variables = c(SLURM_MEM_PER_NODE = "800"))$bytes, 200 * 2^20)
  expect_identical(mock_limit("proc/self/limits" = "Max data size 300000000 0 bytes")$bytes, 3e8)
})

test_that("a study and its workers' own fits keep to each worker's share", {
  skip_if_not_installed("future")
  skip_without_processes()
  study <- function(method) {
    run_study(toy_model(), 30, method, replicates = 2, threads = 1, seed = 1)
  }
  needed <- refusal_under(study("lasso"))$bytes
  withr::defer(future::plan(future::sequential))
  future::plan(future::multisession, workers = 2)
  expect_match(conditionMessage(refusal_under(study("lasso"), 1.5 * needed)), "among\\s2\\sworkers")
  withr::local_options(omicsplan.memory = 0.5)
  limit <- function(x, y) stop(omicsplan:::tightest_memory_limit()$bytes / 1e6, " MB")
  expect_match(suppressMessages(study(list(limit = limit)))$error, "250 MB")
  hosts <- c("localhost", "localhost", "elsewhere")
  expect_equal(local_workers(future::tweak(future::cluster, workers = hosts)), 2)
})

test_that("each ulimit allows for the kind of memory that it counts", {
  under <- function(space, data) {
    limit <- mock_limit(
      "proc/self/limits" = c(
        paste("Max data size            ", data, "  unlimited   bytes"),
        paste("Max address space        ", space, "  unlimited   bytes")
      )
    )
    list(limit$source, room_under(limit))
  }
  expect_identical(under("900000000", "800000000"), list("ulimit -v", 5e8))
  expect_identical(under("unlimited", "800000000"), list("ulimit -d", 6e8))
})

# The class and message of the error of each of `calls`, in a new process under `ulimit`.
errors_under_ulimit <- function(limits, calls) {
  skip_without_processes()
  testthat::skip_on_os(c("windows", "mac", "solaris"))
  testthat::skip_if(grepl("asan", Sys.getenv("LD_PRELOAD")), "AddressSanitizer maps terabytes")
  script <- withr::local_tempfile()
  result <- withr::local_tempfile()
  run <- bquote({
    .libPaths(.(.libPaths()))
    library(omicsplan)
    saveRDS(lapply(.(calls), function(call) tryCatch(eval(call), error = identity)), .(result))
  })
  writeLines(deparse(run), script)
  command <- paste(shQuote(file.path(R.home("bin"), "Rscript")), shQuote(script))
  withr::local_envvar(OPENBLAS_NUM_THREADS = "1", R_TESTS = "")
  system(paste(c(paste("ulimit", limits), command), collapse = " && "), ignore.stderr = TRUE)
  readRDS(result)
}

test_that("a real ulimit is seen", {
  network <- expression(fit_network(matrix(rnorm(20 * 17000), 20), 0.5, threads = 1))
  for (flag in c("-v", "-d")) {
    refusal <- errors_under_ulimit(paste(flag, 1500000), network)[[1]]
    expect_refusal(stop(refusal), paste("about 3.7 GB.*limit is 1.5 GB, from ulimit", flag))
    expect_identical(refusal$limit, 1500000 * 1024)
  }
})

test_that("a failed allocation is one of our errors, in R or in the core", {
  failures <- errors_under_ulimit(
    "-v 1500000",
    expression(
      regression_model(cov_independent(1e5), rep(1, 1e5), substitutes = 0.5),
      tidy(cov_independent(2e6), count = 500),
      nrow(as.matrix(cov_ar1(3)))
    )
  )
  expect_refusal(stop(failures[[1]]), "ran out \\(cannot allocate vector.*ulimit -v")
  expect_refusal(stop(failures[[2]]), "ran out \\(std::bad_alloc.*ulimit -v")
  expect_identical(failures[[3]], 3L)
})

test_that("a thread that cannot start is one of our errors", {
  # A new thread's stack is as large as the limit on stacks.
  failure <- errors_under_ulimit(c("-v 1500000", "-s 1450000"), expression(cov_sample(diag(3))))
  expect_refusal(stop(failure[[1]]), "A thread could not start")
})

test_that("R's failure is known in other languages, and other errors are left alone", {
  withr::local_envvar(LC_ALL = NA)
  withr::local_language("de")
  expect_refusal(with_memory_errors(numeric(2^50)), "The memory ran out")
  expect_error(with_memory_errors(stop("cannot allocate guides")), class = "simpleError")
})

test_that("every exported function that takes data reports failed allocations", {
  package <- asNamespace("omicsplan")
  own <- Filter(
    function(value) identical(environment(value), package),
    mget(getNamespaceExports(package), package, inherits = TRUE)
  )
  covered <- vapply(own, function(value) rlang::is_call(body(value), "with_memory_errors"), TRUE)
  expect_setequal(names(own)[!covered], c("precision", "study_method"))
})

test_that("a refusal carries the whole estimate", {
  x <- toy_regression(40, 500)$x
  expect_identical(refusal_under(fit_network(x, 0.5))$bytes, 12.8 * 500^2)
  expect_identical(refusal_under(cov_sample(x))$bytes, 16 * 40 * 500)
  expect_identical(refusal_under(cov_matrix(diag(500)))$bytes, 8 * 500^2)
  # A star has no fill, so its size is no obstacle.
  expect_lt(refusal_under(cov_graph(20000, "hub", seed = 1))$bytes, 2e6)
  expect_gt(refusal_under(cov_graph(20000, "random", seed = 1))$bytes, 2e8)
})

test_that("the core refuses data that turn out to need more than the estimate", {
  # With so small a penalty the Cholesky factor fills in completely.
  x <- withr::with_seed(1, matrix(rnorm(100 * 300), 100))
  limit <- 13 * 300^2
  refusal <- refusal_under(fit_network(x, 0.08), limit)
  expect_refusal(stop(refusal), "300 genes needs at least.*larger rho.*limit is 1.17 MB")
  expect_gt(refusal$bytes, limit)
  unlimited <- fit_network(x, 0.08)
  withr::local_options(omicsplan.memory = 17 * 300^2 / 1e9)
  expect_identical(fit_network(x, 0.08), unlimited)

  # An elastic net holds every copy of a true gene.
  data <- quietly(read_regression(x[1:40, rep(1, 3000)], x[1:40, 1]))
  method <- penalized_settings(0.1, 0.5)
  limit <- 1.01 * regression_bytes(regression_shape(data), 0, method, 2)
  withr::local_options(omicsplan.memory = limit / 1e9)
  expect_refusal(fit_linear(data, method, NULL, 2), "needs at least")
})

test_that("the peak of a call is within a quarter of its estimate", {
  skip_without_processes()
  skip_on_os(c("windows", "mac", "solaris"))
  skip_if(grepl("asan", Sys.getenv("LD_PRELOAD")), "AddressSanitizer holds freed memory")
  x <- withr::with_seed(
    1,
    matrix(rnorm(100 * 600), 100)[, rep(1:600, each = 5)] + rnorm(3e5, 0, 0.7)
  )
  calls <- list(
    fit_network = list(x),
    cov_matrix = list(diag(3000)),
    as.matrix = list(cov_ar1(2500)),
    simulate_data = list(regression_model(cov_ar1(8000), beta_pattern(8000, 5)), 1000)
  )
  peak <- function(name, arguments, timing) {
    library(omicsplan)
    loadNamespace("Matrix")
    source(timing, local = TRUE)
    options(omicsplan.threads = 2)
    2^20 * cost(suppressMessages(do.call(name, arguments)))$peak_mb
  }
  timing <- system.file("bench", "timing.R", package = "omicsplan")
  for (name in names(calls)) {
    estimate <- refusal_under(do.call(name, calls[[name]]))$bytes
    expect_near(callr::r(peak, list(name, calls[[name]], timing)) / estimate, 1, 0.25)
  }
})
