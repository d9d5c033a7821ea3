# Runs the tests on the installed package. An argument keeps only the files that match it.
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = if (length(commandArgs(TRUE)) > 0) commandArgs(TRUE)[1],
  package = "omicsplan",
  load_package = "installed",
  reporter = "summary",
  stop_on_failure = FALSE
))
failed <- results$failed > 0 | results$error
cat(
  sum(!failed & !results$skipped),
  " passed, ",
  sum(failed),
  " failed, ",
  sum(results$skipped),
  " skipped\n",
  sep = ""
)
quit(status = as.integer(any(failed)))
