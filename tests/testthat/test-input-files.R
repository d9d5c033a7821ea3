# Tables as people save them, read as people read them.

data <- toy_regression(12, 4)
table <- data.frame(
  sample = rownames(data$x),
  yield = round(data$y, 3),
  round(data$x, 3),
  row.names = NULL
)
clean <- coef(fit_penalized(table, "yield", lambda = 0.1))

saved <- function(sep = ",", dec = ".", before = NULL, after = NULL, ...) {
  lines <- utils::capture.output(utils::write.table(
    table,
    sep = sep,
    dec = dec,
    row.names = FALSE,
    quote = FALSE
  ))
  file <- withr::local_tempfile(.local_envir = teardown_env())
  writeLines(c(before, paste0(lines, ...), after), file)
  file
}

expect_read <- function(frame, cause = NULL) {
  fit <- function() suppressMessages(coef(fit_penalized(frame, "yield", lambda = 0.1)))
  if (is.null(cause)) expect_equal(fit(), clean) else expect_refusal(fit(), cause)
}

test_that("read.csv() gives the clean result or the cause", {
  expect_read(read.csv(saved()))
  expect_read(read.csv(saved(), stringsAsFactors = TRUE))
  expect_read(read.csv(saved(), colClasses = "character"))
  expect_read(read.csv(saved(", ")))
  expect_read(read.csv(saved(after = c(",,,,,", "", ",,,,,"))))
  expect_read(read.csv(saved(",", ".", NULL, NULL, ",,")))
  expect_read(read.csv2(saved(";", ",")))
  expect_read(read.csv(saved(";")), "separator")
  expect_read(read.csv(saved("\t")), "separator")
  expect_read(read.csv(saved(";", ","), sep = ";"), "decimal comma")
  expect_read(read.csv(saved(before = "Pilot of May,,,,,")), "title row")
  expect_read(read.csv(saved(), header = FALSE), "title row or a second header")
  expect_read(read.csv(saved(after = "Total,1,2,3,4,5")), "Total")
})

test_that("fread() gives the clean result or the cause", {
  skip_if_not_installed("data.table")
  fread <- function(...) suppressWarnings(data.table::fread(...))
  for (sep in c(",", ";", "\t", "|")) {
    expect_read(fread(saved(sep)))
  }
  expect_read(fread(saved(before = "Pilot of May")))
  expect_read(fread(saved(after = c(",,,,,", ",,,,,"))))
  expect_read(fread(saved(";", ","), dec = "."), "decimal comma")
  expect_read(fread(saved(before = "Pilot of May,,,,,")), "title row")
})
