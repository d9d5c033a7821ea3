list2env(input_fixture(), environment())

shuffled <- withr::with_seed(1, sample(30))
slopes <- function(x, y) quietly(coef(fit_penalized(x, y, lambda = 0.1)))
expected <- slopes(x, y)

test_that("ids that are the numbers 1 to n are matched like any others", {
  for (header in c("id", "plant")) {
    table <- data.frame(matrix(1:30, dimnames = list(NULL, header)), x, row.names = NULL)
    sheet <- data.frame(table[1], yield = y)
    expect_equal(slopes(table, sheet[shuffled, ]), expected)
    expect_equal(slopes(table[shuffled, ], sheet), expected, tolerance = 1e-5)
  }
  saved <- function(frame) {
    read.csv(text = capture.output(write.csv(frame, row.names = FALSE)), row.names = 1)
  }
  # A file keeps 15 digits, and the solver stops within its tolerance of either answer.
  expect_equal(slopes(saved(table), saved(sheet[shuffled, ])), expected, tolerance = 1e-6)
  rownames(x) <- names(y) <- 1:30
  expect_equal(slopes(x, y[order(names(y))]), expected)
  expect_equal(slopes(t(x), y[order(names(y))]), expected)
  with_message(fit_penalized(x, y[shuffled], lambda = 0.1), "another order.*matched by name")
  expect_refusal(slopes(data$x, sheet[shuffled, ] |> setNames(c("id", "yield"))), "match 0 of 30")
})

test_that("numbers that R gave the rows are not ids", {
  expect_equal(slopes(x, stats::setNames(y, 1:30)), expected)
  frame <- data.frame(x, row.names = NULL)
  named <- stats::setNames(y, rownames(x))
  expect_equal(slopes(frame[shuffled, ], named[shuffled]), expected, tolerance = 1e-5)
  expect_equal(slopes(x, data.frame(X = 1:30, sample = rev(rownames(x)), yield = rev(y))), expected)
})

test_that("a code for a missing value is not taken as a value", {
  status <- 1 + (y > 0)
  expect_equal(slopes(x, replace(status, 1:4, -9)), slopes(x, replace(status, 1:4, NA)))
  for (trait in list(replace(y, 1, 999), replace(30 * exp(y), 2, -9))) {
    expect_refusal(slopes(x, trait), "9 in . samples?.*missing value.*<- NA")
    expect_near(slopes(x, I(trait)), slopes(x, trait + 0.5) - c(0.5, numeric(8)), 1e-3)
  }
  for (trait in list(rep(0:9, 3), rep(-9:5, 2), 70:99)) {
    expect_near(slopes(x, trait), slopes(x, I(trait)), 1e-12)
  }
})

screen <- toy_screen(120, counts = TRUE)

test_that("batches coded by numbers are categories", {
  residuals <- function(batch) as.matrix(normalize_counts(screen$y, data.frame(batch)))
  batch <- rep(1:3, 40)
  expect_equal(with_message(residuals(batch), "batch.*categories"), residuals(factor(batch)))
  expect_equal(residuals(I(batch)), residuals(batch + 0.5))
})

test_that("corrected counts are counts, and normalised values are not", {
  counts <- as.matrix(screen$y)
  is_counts <- function(values) table_kind(list(values = values, flipped = FALSE), TRUE) == "counts"
  ambient <- withr::with_seed(1, runif(length(counts), 0, 0.3))
  expect_true(is_counts(0.97 * counts))
  expect_true(is_counts(pmax(counts - ambient, 0)))
  expect_false(is_counts(log1p(counts)))
  expect_false(is_counts(log1p(100 * counts / rowSums(counts))))
  expect_false(is_counts(1e8 * example_pilot()$x))
  tests <- with_message(test_genes(0.97 * counts, screen$guides), "raw counts")
  expect_equal(tests, test_genes(normalize_counts(0.97 * counts), screen$guides))
  expect_equal(
    as.matrix(normalize_counts(0.97 * counts)),
    sqrt(0.97) * as.matrix(normalize_counts(counts))
  )
})

test_that("a real screen's logarithms are not counts", {
  counts <- real_data("gasperini.rds")$counts
  is_counts <- function(values) table_kind(list(values = values, flipped = FALSE), TRUE) == "counts"
  expect_true(is_counts(0.9 * counts))
  for (total in c(100, 1e4, 1e6)) {
    expect_false(is_counts(log1p(total * counts / pmax(Matrix::rowSums(counts), 1))))
  }
})

test_that("guide labels that are also gene names leave the genes alone", {
  cells <- data.frame(x, row.names = NULL)
  labels <- rep(c("g1", "g2", "g3"), 10)
  expect_identical(test_genes(cells, labels, "g3"), test_genes(x, factor(labels), "g3"))
})

test_that("Cell Ranger's calls may join guides, and lack cells", {
  cells <- withr::with_seed(1, {
    paste0(replicate(120, paste(sample(c("A", "C", "G", "T"), 16, TRUE), collapse = "")), "-1")
  })
  values <- structure(toy_screen(120)$y, dimnames = list(cells, NULL))
  calls <- data.frame(
    cell_barcode = cells,
    num_features = c(2, 2, 1, 1, 1, 1),
    feature_call = c("A|B", "B|A", "A", "B", "NT", "NT"),
    num_umis = c("9|8", "7|9", "9", "8", "7", "9")
  )
  guides <- sapply(c(A = "A", B = "B", NT = "NT"), grepl, calls$feature_call)
  run <- function(guides, rows = 1:120) test_genes(values[rows, ], guides, "NT")
  expect_identical(with_message(run(calls[c(1, 3)]), "40 cells have several"), run(guides))
  expect_refusal(run(calls), "feature_call")
  expect_identical(quietly(run(calls[120:11, c(1, 3)], 1:110)), run(guides[11:110, ], 11:110))
  told <- evaluate_promise(run(calls[-(1:10), c(1, 3)]))$messages
  expect_match(told, "Left out 10 cells", all = FALSE)
})

test_that("numeric ids are found under any header by the sheet that holds them", {
  ids <- withr::with_seed(1, sample(9000, 30))
  sheets <- list(
    stats::setNames(y, ids)[shuffled],
    data.frame(sample = ids, y)[shuffled, ],
    data.frame(FID = 1, IID = ids, y)[shuffled, ],
    cbind(id = ids, y)[shuffled, ]
  )
  for (header in c("X", "animal", "id")) {
    table <- data.frame(matrix(ids, dimnames = list(NULL, header)), x)
    for (sheet in sheets[if (header == "animal") 1:2 else 1:4]) {
      rownames(table) <- if (is.null(dim(sheet))) rownames(x)
      expect_equal(slopes(table, sheet), expected)
    }
  }
  mostly_digits <- c(sprintf("%05d", ids[-1]), "LAL5")
  expect_equal(slopes(data.frame(X = mostly_digits, x), rev(setNames(y, mostly_digits))), expected)
  expect_refusal(
    slopes(data.frame(id = ids, x, row.names = NULL), setNames(y, sprintf("%05d", ids))),
    "only in spelling"
  )
})

test_that("ids that cannot be used are not ignored in silence", {
  rownames(x) <- NULL
  with_message(fit_penalized(x, setNames(y, rownames(data$x)), lambda = 0.1), "by position")
  expect_refusal(slopes(x, data.frame(id = 1:30, y)[shuffled, ]), "1 to 30 out of order")
})

test_that("covariates may be a list, and known labels may be joined by any mark", {
  covariates <- list(batch = rep(c("a", "b"), 60), depth = sqrt(1:120))
  expect_identical(
    normalize_counts(screen$y, covariates),
    normalize_counts(screen$y, data.frame(covariates))
  )
  tests <- function(both) quietly(test_genes(x, rep(c("A", "B", both), 10)))
  expect_identical(tests("A, B"), tests("A|B"))
  expect_true("A, new" %in% tests("A, new")$guide)
  for (mark in c(";", "_", "+", "/", "-", ":", " & ")) {
    expect_identical(tests(paste0("B", mark, "A")), tests("A|B"))
  }
  expect_true("A_1" %in% tests("A_1")$guide)
  expect_true("A+" %in% tests("A+")$guide)
})

test_that("joined labels are cut where every part is a guide", {
  known <- c("A_1", "B_1", "HLA-A")
  expect_identical(
    split_joined(c("A_1_B_1", "HLA-A-B_1+A_1", "A_1_B_2", "A_1"), known),
    list(c("A_1", "B_1"), c("HLA-A", "B_1", "A_1"), "A_1_B_2", "A_1")
  )
})
