# What has been loaded or cached by an earlier call must not decide whether a call works.

run_fresh <- function(code) {
  callr::r(
    function(code) {
      library(omicsplan)
      grDevices::pdf(NULL)
      source(exprs = parse(text = code), print.eval = TRUE)
      "ran"
    },
    list(code)
  )
}

test_that("every export's example runs as the first call in a fresh process", {
  skip_without_processes()
  covered <- c("augment", "autoplot", "glance", "tidy")
  for (page in tools::Rd_db("omicsplan")) {
    tags <- vapply(page, attr, "", "Rd_tag")
    if ("\\examples" %in% tags) {
      aliases <- unlist(page[tags == "\\alias"])
      expect_identical(run_fresh(capture.output(tools::Rd2ex(page))), "ran", label = aliases[1])
      covered <- c(covered, aliases)
    }
  }
  expect_identical(setdiff(getNamespaceExports("omicsplan"), covered), character())
})

test_that("plain and stored counts work as the first call in a fresh process", {
  skip_without_processes()
  stored <- withr::local_tempfile()
  saveRDS(normalize_counts(toy_screen(counts = TRUE)$y), stored)
  plain <- "set.seed(1); normalize_counts(matrix(rpois(2000, 4), 100))"
  expect_identical(run_fresh(plain), "ran")
  expect_identical(
    run_fresh(sprintf("stopifnot(nrow(readRDS(%s)) == 200)", deparse(stored))),
    "ran"
  )
})
