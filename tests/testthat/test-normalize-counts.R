screen <- toy_screen(600, counts = TRUE, mean_count = 0.5)
counts <- as.matrix(screen$y)
sizes <- rowSums(counts)

# The binomial null model of each gene, fitted by glm().
glm_residuals <- function(type) {
  apply(counts, 2, function(gene) {
    residuals(glm(cbind(gene, sizes - gene) ~ 1, family = binomial), type)
  })
}

test_that("residuals match glm(), however the counts are stored", {
  for (type in c("deviance", "pearson")) {
    expected <- glm_residuals(type)
    for (stored in list(counts, screen$y, Matrix::t(screen$y), as.data.frame(counts))) {
      expect_near(
        as.matrix(suppressMessages(normalize_counts(stored, type = type))),
        expected,
        1e-5
      )
    }
  }
})

test_that("genes are chosen by deviance, and covariates removed as by lm()", {
  top <- sort(order(-colSums(glm_residuals("deviance")^2))[1:10])
  all <- glm_residuals("pearson")
  covariates <- data.frame(
    batch = c("a", "b", "c"),
    depth = log(sizes),
    again = 2 * log(sizes),
    same = "x"
  )
  residuals <- normalize_counts(screen$y, covariates, genes = 10)
  expect_identical(colnames(residuals), colnames(counts)[top])
  expect_near(as.matrix(residuals), resid(lm(all[, top] ~ batch + depth, covariates)), 1e-5)
  expect_near(
    as.matrix(normalize_counts(counts, genes = c("gene7", "gene2"))),
    all[, c(2, 7)],
    1e-5
  )
  expect_equal(
    test_genes(residuals, screen$guides, test = "welch")[1:5],
    test_genes(as.matrix(residuals), screen$guides, test = "welch")
  )
})

test_that("cells without counts are left out, and guides still line up", {
  counts[c(3, 300), ] <- 0
  residuals <- with_message(normalize_counts(counts), "Left out 2 cells")
  expect_identical(
    test_genes(residuals, screen$guides),
    test_genes(normalize_counts(counts[-c(3, 300), ]), screen$guides[-c(3, 300), ])
  )
})

test_that("what is not counts is refused", {
  expect_refusal(normalize_counts(log1p(counts)), "not a count")
  expect_refusal(normalize_counts(counts, replace(sizes, 4, NA)), "missing or infinite in cell 4")
  expect_refusal(normalize_counts(counts, genes = "TP53"), "TP53")
  expect_refusal(fit_gsfa(normalize_counts(unname(t(counts))), screen$guides, 2), "transpose")
})

test_that("sparse counts of 93,000 cells by 13,000 genes are never made dense", {
  large <- withr::with_seed(
    1,
    Matrix::sparseMatrix(rep(1:93000, 3), sample(13000, 279000, TRUE), x = 1)
  )
  withr::local_options(omicsplan.memory = 1)
  residuals <- normalize_counts(large)
  expect_identical(dim(residuals), c(93000L, 13000L))
  expect_refusal(as.matrix(residuals), "9.7 GB")

  # Only Linux gives a process's peak. Choosing genes and testing them each read every residual.
  skip_on_os(c("windows", "mac", "solaris"))
  source(system.file("bench", "timing.R", package = "omicsplan"), local = TRUE)
  spent <- cost({
    normalize_counts(large, genes = 100)
    test_genes(residuals, rep(0:1, 46500), test = "welch")
  })
  expect_lt(spent$peak_mb, 1000)
})

test_that("an expected count that underflows gives a residual of zero", {
  counts <- rbind(c(1e8, 0, 3), c(0, 1e-200, 0), c(2e8, 0, 1), c(0, 0, 5))
  expect_identical(unname(as.matrix(quietly(normalize_counts(counts)))[2, 2]), 0)
})
