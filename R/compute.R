# Threads, seeds and progress: what every long computation is given.

resolve_threads <- function(threads) {
  threads <- threads %||% getOption("omicsplan.threads")
  threads <- if (is.null(threads)) available_cores() else check_count(threads, upper = 1024)
  # The thread pool does not survive a fork.
  if (Sys.getpid() == the$process && !the$forked) threads else 1L
}

# Asking starts a process or two, which would dominate a small fit, so the answer is kept until one
# of the options that it depends on changes.
available_cores <- function() {
  names <- names(.Options)
  settings <- .Options[names == "mc.cores" | grepl(".availableCores.", names, fixed = TRUE)]
  if (is.null(the$cores) || !identical(settings, the$core_settings)) {
    the$cores <- unname(parallelly::availableCores())
    the$core_settings <- settings
  }
  the$cores
}

# How many of `threads` can work, and so hold memory, at once.
busy_threads <- function(threads) min(threads, the$processors, na.rm = TRUE)

.onLoad <- function(libname, pkgname) {
  the$process <- Sys.getpid()
  the$processors <- ps::ps_cpu_count()
  the$forked <- parallelly::isForkedChild()
  rlang::on_package_load("parsnip", register_parsnip_engines())
}

resolve_seed <- function(seed) {
  if (is.null(seed)) {
    return(as.double(sample.int(.Machine$integer.max, 1)))
  }
  check_number(seed, -2^53, 2^53, whole = TRUE)
}

# Runs R code that draws random numbers, whatever the user's generator, and leaves theirs alone.
with_own_generator <- function(seed, code) {
  withr::with_seed(
    seed %% .Machine$integer.max,
    code,
    .rng_kind = "Mersenne-Twister",
    .rng_normal_kind = "Inversion",
    .rng_sample_kind = "Rejection"
  )
}

select_kernels <- function() {
  supported <- cpp_supported_kernels()
  wanted <- getOption("omicsplan.kernels", supported[length(supported)])
  cpp_use_kernels(check_choice(wanted, supported, arg = "omicsplan.kernels"))
  wanted
}

shows_progress <- function() {
  isTRUE(getOption("omicsplan.progress", interactive() && !isTRUE(getOption("knitr.in.progress"))))
}

# A function that takes the share of the work done. Its bar lasts as long as `env`, and appears only
# if the work takes a while.
progress_reporter <- function(label, env = parent.frame()) {
  if (is.null(label) || !shows_progress()) {
    return(function(share) NULL)
  }
  force(env)
  bar <- NULL
  function(share) {
    bar <<- bar %||%
      cli::cli_progress_bar(label, total = 1000, auto_terminate = FALSE, .envir = env)
    cli::cli_progress_update(id = bar, set = floor(1000 * share))
  }
}

# What a call into the core needs. Sleeping is R's way to look for an interrupt, and Windows looks
# only if the sleep takes some time. The core works on meanwhile.
new_job <- function(threads = NULL, label = NULL, env = parent.frame(), budget = no_budget) {
  select_kernels()
  report <- progress_reporter(label, env)
  tick <- function(share) {
    report(share)
    Sys.sleep(0.001)
  }
  list(threads = resolve_threads(threads), tick = tick, budget = budget)
}

warn_unconverged <- function(what, detail) {
  caution(c("{what} did not converge.", i = "{detail}"))
}
