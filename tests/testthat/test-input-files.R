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
  numbered <- fread(text = c(",101,102,103", "a,1,5,2", "b,7,3,4", "c,2,2,9"))
  expect_refusal(fit_penalized(numbered, 1:3), "header = TRUE")
  expect_read(fread(saved(after = c(",,,,,", ",,,,,"))))
  expect_read(fread(saved(";", ","), dec = "."), "decimal comma")
  expect_read(fread(saved(before = "Pilot of May,,,,,")), "title row")
})

test_that("a row of units, a stray word and a misspelt trait are each named", {
  lines <- readLines(saved())
  expect_read(read.csv(text = append(lines, "id,kg,-,-,-,-", 1)), "second header")
  expect_read(read.csv(text = sub("^s3,", "s3,about ", lines)), "about.*Correct that cell")
  expect_read(read.csv(text = sub("yield", "Yield", lines)), "no column of that name.*Yield")
})

test_that("labels beyond ASCII work as they come from a file, and a wrong encoding is named", {
  skip_if_not(l10n_info()[["UTF-8"]])
  read_labels <- function(labels, encoding) {
    file <- withr::local_tempfile()
    writeLines(iconv(labels, "UTF-8", encoding), file, useBytes = TRUE)
    readLines(file)
  }
  high <- data$y > median(data$y)
  labels <- ifelse(high, "\u00e9lev\u00e9", "bas \u00e0")
  native <- read_labels(labels, "UTF-8")
  fit <- function(y) coef(fit_penalized(data$x, y, lambda = 0.1))
  expect_equal(fit(native), fit(high))
  tests <- test_genes(data$x, native, control = "bas \u00e0")
  expect_identical(unique(tests$guide), "\u00e9lev\u00e9")
  expect_equal(tests$p_value, test_genes(data$x, high)$p_value)
  counts <- round(exp(data$x))
  expect_equal(
    as.matrix(normalize_counts(counts, native)),
    as.matrix(normalize_counts(counts, as.double(high)))
  )

  foreign <- read_labels(labels, "latin1")
  expect_refusal(fit(foreign), "encoding")
  expect_refusal(fit(setNames(high, foreign)), "encoding")
  expect_refusal(test_genes(data$x, foreign), "encoding")
  expect_refusal(fit_network(data.frame(id = foreign, data$x)), "encoding")
})
