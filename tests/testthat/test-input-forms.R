list2env(input_fixture(), environment())

test_that("every class of table gives the same result", {
  expect_clean(I(x))
  expect_clean(as.data.frame(x))
  expect_clean(tibble::as_tibble(x))
  expect_clean(data.frame(all = I(x)))
  expect_clean(Matrix::Matrix(x))
  for (layout in c("CsparseMatrix", "TsparseMatrix", "RsparseMatrix")) {
    expect_clean(methods::as(x, layout))
  }
  whole <- round(10 * x)
  for (take in takers) {
    expect_identical(
      take(structure(as.integer(whole), dim = dim(x), dimnames = dimnames(x)), y),
      take(whole, y)
    )
  }
  skip_if_not_installed("data.table")
  expect_clean(data.table::as.data.table(x, keep.rownames = TRUE))
})

test_that("a column of ids becomes names, never a predictor", {
  expect_clean(data.frame(id = rownames(x), x))
  expect_clean(data.frame(x, who = factor(rownames(x))))
  expect_clean(data.frame(X = 1:30, x, row.names = NULL))
  expect_clean(data.frame(sample_id = 1030:1001, x, row.names = NULL))
  expect_clean(
    data.frame(id = rownames(x), x)[30:1, ][30:1, ],
    rev(stats::setNames(y, rownames(x))),
    which = with_trait
  )
  expect_equal(takers$fit_penalized(data.frame(x, yield = y), "yield"), clean$fit_penalized)
})

test_that("other text is refused with its column, a value and the cause", {
  frame <- as.data.frame(x)
  expect_all_refuse(
    transform(frame, g3 = sub(".", ",", sprintf("%.2f", 1:30 / 4), fixed = TRUE)),
    "g3.*0,25.*decimal comma"
  )
  expect_all_refuse(transform(frame, g2 = replace(g2, 4, "n/a")), "g2.*n/a.*row 4.*missing value")
  expect_all_refuse(rbind("log CPM", frame), "g1.*log CPM.*title row")
  others <- setdiff(names(takers), "predict")
  expect_all_refuse(
    transform(frame, tissue = c("leaf", "root")),
    "tissue.*leaf.*one text column",
    which = others
  )
  counts <- data.frame(
    Geneid = colnames(x),
    Chr = "1",
    Start = 1:8,
    End = 2:9,
    Strand = "+",
    Length = 5,
    t(x)
  )
  expect_all_refuse(counts, "Chr.*featureCounts")
  expect_all_refuse(list(1, 2), "must be a numeric matrix")
})

test_that("empty rows and columns are dropped, with a message", {
  padded <- rbind(data.frame(id = rownames(x), x, X = NA, X.1 = ""), NA, NA)
  expect_clean(padded)
  expect_clean(padded, c(y, NA, NA), which = with_trait)
  with_message(fit_network(padded, 0.2), "Dropped 2 empty rows and 2 empty columns")
})

test_that("genes in rows are found from the trait or from names, not from the shape", {
  expect_clean(t(x), which = c(with_trait, "predict"))
  with_message(takers$fit_penalized(t(x), y), "genes in rows")
  expect_clean(data.frame(gene_id = colnames(x), t(x)))
  square <- x[1:8, ]
  trait <- stats::setNames(y[1:8], rownames(square))
  expect_equal(
    coef(suppressMessages(fit_penalized(t(square), trait, lambda = 0.1))),
    coef(fit_penalized(square, trait, lambda = 0.1))
  )
  expect_refusal(fit_network(t(x), 0.5), "may have genes in rows.*s1.*I\\(t\\(x\\)\\)")
  probes <- structure(t(x), dimnames = list(paste0("ENSG0000010", 1:8), NULL))
  expect_identical(
    dim(precision(with_message(fit_network(probes, 0.5), "genes in rows"))),
    c(8L, 8L)
  )
  expect_refusal(fit_penalized(x, y[-1]), "29 values.*30 samples")
})

test_that("a trait is matched by name", {
  named <- stats::setNames(y, rownames(x))
  expect_clean(x, rev(named), which = with_trait)
  expect_equal(
    takers$fit_penalized(x, data.frame(id = rev(rownames(x)), value = rev(y))),
    clean$fit_penalized
  )
  expect_equal(
    with_message(takers$fit_penalized(x, c(named, extra = 1)), "1 sample that the data lack"),
    clean$fit_penalized
  )
  for (take in takers[with_trait]) {
    expect_refusal(
      take(x, stats::setNames(y, c("other", rownames(x)[-1]))),
      "29 of 30.*\"s1\".*\"other\""
    )
  }
  rownames(x) <- paste0("TCGA.", 1:30)
  expect_refusal(
    fit_penalized(x, stats::setNames(y, paste0("TCGA-", 1:30))),
    "TCGA-1.*TCGA.1.*check.names"
  )
})

test_that("a trait may be a column, whole numbers, or two classes", {
  for (trait in list(matrix(y), data.frame(y), as.character(y))) {
    expect_equal(takers$fit_penalized(x, trait), clean$fit_penalized)
  }
  expect_identical(takers$fit_penalized(x, as.integer(round(y))), takers$fit_penalized(x, round(y)))
  logical <- takers$fit_penalized(x, y > 0)
  expect_identical(takers$fit_penalized(x, factor(y > 0, labels = c("well", "ill"))), logical)
  expect_identical(takers$fit_penalized(x, ifelse(y > 0, "b", "a ")), logical)
  expect_refusal(fit_penalized(x, rep(c("a", "b", "c"), 10), family = "binomial"), "3 classes")
  expect_refusal(fit_penalized(x, sub(".", ",", y, fixed = TRUE)), "decimal comma")
  expect_refusal(fit_penalized(x, rep(2, 30)), "same value")
  expect_refusal(fit_penalized(x, replace(y, 3, Inf)), "Inf at sample")
})

test_that("new data are matched by gene name", {
  expect_clean(cbind(x[, 8:1], extra = NA), which = "predict")
  expect_clean(data.frame(tissue = "leaf", site = "north", x), which = "predict")
  expect_equal(takers$predict(x[3, ]), clean$predict[3])
  expect_refusal(takers$predict(x[, -2]), "lacks 1 gene.*g2")
  expect_refusal(takers$predict(unname(x[, -2])), "7 genes")
})

test_that("samples without a trait are left out", {
  fit <- with_message(
    fit_penalized(x, replace(y, 2:3, NA), folds = data$folds),
    "Left out 2 samples"
  )
  expect_equal(coef(fit), coef(fit_penalized(x[-(2:3), ], y[-(2:3)], folds = data$folds[-(2:3)])))
})

test_that("infinite values, and missing ones outside regressions, are refused by sample and gene", {
  strict <- setdiff(names(takers), c("fit_penalized", "fit_pcr", "resampling_model", "predict"))
  for (value in c(NA, NaN, -Inf, 1e200)) {
    x[4, 6] <- value
    which <- if (is.na(value)) strict else names(takers)
    for (table in list(x, methods::as(x, "CsparseMatrix"))) {
      expect_all_refuse(table, "sample \"s4\" and gene \"g6\"", which = which)
    }
  }
  x[, 6] <- NaN
  expect_all_refuse(x, "NaN", which = strict)
})

test_that("constant genes take no part, with one message", {
  x <- cbind(x, flat = 0.1, zero = 0)
  pattern <- "2 constant genes.*flat"
  expect_equal(
    with_message(takers$fit_penalized(x, y), pattern),
    c(clean$fit_penalized, flat = 0, zero = 0)
  )
  expect_equal(
    with_message(takers$fit_pcr(x, y), pattern),
    c(clean$fit_pcr, flat = 0, zero = 0),
    tolerance = 1e-4
  )
  expect_equal(
    with_message(takers$fit_network(x, y), pattern)["flat", ],
    replace(0 * x[1, ], "flat", 1)
  )
  expect_equal(with_message(takers$pilot_models(x, y), pattern), clean$pilot_models)
  expect_equal(with_message(takers$test_genes(x, y), pattern), c(clean$test_genes, 1, 1))
  calls <- tidy(with_message(fit_gsfa(x, y > 0, 2, iterations = 20, seed = 1), pattern))
  expect_identical(
    unlist(calls[calls$gene == "flat", c("effect", "lfsr")]),
    c(effect = 0, lfsr = 1)
  )
  expect_all_refuse(
    0 * x + 0.5,
    "Every gene is constant",
    which = setdiff(names(takers), "predict")
  )
})

test_that("genes or a trait that are constant within one fold still fit", {
  x <- cbind(x, rare = c(50, rep(0, 29)))
  for (alpha in c(0, 1)) {
    expect_lt(penalized_violation(fit_penalized(x, y, alpha, seed = 1), x, y), 1e-3)
  }
  for (trait in list(c(3, rep(0, 29)), c(TRUE, rep(FALSE, 29)))) {
    expect_true(all(is.finite(c(takers$fit_penalized(x, trait), takers$fit_pcr(x, trait)))))
  }
})

test_that("duplicated genes give a valid fit, and each its own name", {
  x <- cbind(x, x[, 1:2], -x[, 1])
  fit <- with_message(
    fit_penalized(x, y, seed = 1),
    "2 gene names repeat.*2 genes are identical.*\"g1.1\" is to \"g1\""
  )
  expect_named(coef(fit), c("(Intercept)", paste0("g", 1:8), "g1.1", "g2.1", "gene11"))
  expect_lt(penalized_violation(fit, x, y), 1e-3)
  expect_equal(predict(fit, x), predict(fit))
  expect_lt(network_violation(quietly(fit_network(x, 0.1)), x), 1e-3)
  expect_true(all(is.finite(quietly(takers$fit_gsfa(x, y)))))
})

test_that("copies are found among genotypes, however they are stored", {
  genotypes <- withr::with_seed(1, matrix(rbinom(300 * 40, 2, 0.1), 300))
  genotypes[, 30] <- genotypes[, 7]
  genotypes[, 31] <- replace(genotypes[, 8], 299, 5)
  genotypes[, 32:33] <- 0
  for (values in list(1 * genotypes, as_sparse(genotypes))) {
    for (flipped in c(FALSE, TRUE)) {
      table <- list(values = if (flipped) Matrix::t(values) else values, flipped = flipped)
      expect_equal(c(identical_genes(table)), c(7, 30))
    }
  }
})

test_that("new data are matched through repeated names only in the same order", {
  colnames(x)[2] <- "g1"
  fit <- quietly(fit_penalized(x, y, lambda = 0.01))
  expect_equal(predict(fit, cbind(extra = 1, x)), predict(fit))
  expect_refusal(predict(fit, x[, 8:1]), "some repeat.*g1")
  expect_refusal(takers$predict(cbind(g3 = 0, data$x)), "some repeat.*g3")
})

test_that("one gene works, and folds are capped at the samples", {
  expect_near(coef(fit_penalized(x[, 1], y, lambda = 0)), coef(lm(y ~ x[, 1])), 1e-6)
  expect_identical(glance(fit_pcr(x[, 1, drop = FALSE], y, seed = 1))$components, 1L)
  expect_identical(nrow(tidy(fit_network(x[, 1, drop = FALSE]))), 0L)
  fit <- with_message(fit_penalized(x[1:6, ], y[1:6], seed = 1), "6 folds, not 10")
  expect_setequal(augment(fit)$.fold, 1:6)
})

test_that("the scale and origin of the values do not matter", {
  fitted <- predict(fit_penalized(x, y, seed = 1))
  for (change in list(c(1e8, 0), c(1e-8, 0), c(1, 1e6))) {
    moved <- change[1] * x + change[2]
    expect_near(predict(fit_penalized(moved, y, seed = 1)), fitted, 1e-4)
    expect_near(
      (predict(fit_penalized(x, change[1] * y + change[2], seed = 1)) - change[2]) / change[1],
      fitted,
      1e-4
    )
    expect_near(takers$fit_pcr(moved, y)[-1] * change[1], clean$fit_pcr[-1], 1e-4)
    expect_near(takers$fit_network(moved), clean$fit_network, 1e-4)
    expect_near(takers$test_genes(moved, y), clean$test_genes, 1e-6)
    expect_near(takers$fit_gsfa(moved, y) / change[1], clean$fit_gsfa, 1e-3)
  }
})

test_that("users' text stays text in messages", {
  colnames(x)[2] <- "{stop('evaluated')} 100%"
  x[1, 2] <- Inf
  expect_all_refuse(
    x,
    "\\{stop\\('evaluated'\\)\\} 100%",
    which = setdiff(names(takers), "predict")
  )
})

test_that("a job too large for memory is refused with its size", {
  huge <- Matrix::sparseMatrix(1:3, 1:3, x = 0.5, dims = c(1e5, 1e5))
  withr::local_options(omicsplan.memory = 16)
  expect_refusal(fit_network(huge), "130 GB.*most variable genes")
  expect_refusal(fit_pcr(huge, seq_len(1e5)), "GB")
  expect_refusal(fit_gsfa(huge, NULL, 2), "GB")
  expect_refusal(cov_matrix(huge), "GB")
  expect_refusal(as.matrix(cov_independent(1e5)), "GB")
  expect_refusal(simulate_data(toy_model(), 2e9), "GB")
  expect_refusal(run_study(toy_model(), 2e9), "GB")
})
