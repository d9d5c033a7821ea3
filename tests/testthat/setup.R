withr::local_options(
  omicsplan.threads = 2,
  omicsplan.progress = FALSE,
  .local_envir = teardown_env()
)
