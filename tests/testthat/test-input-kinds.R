# Synthetic counts in which 20 abundant genes rise fourfold in half of the samples.
shifted_counts <- function(samples = 30, genes = 600) {
  withr::with_seed(1, {
    means <- outer(runif(samples, 0.5, 2), sort(rlnorm(genes, 4, 1.5), decreasing = TRUE))
    means[seq_len(samples / 2), 1:20] <- 4 * means[seq_len(samples / 2), 1:20]
    counts <- matrix(rnbinom(length(means), mu = means, size = 10), samples)
    dimnames(counts) <- list(paste0("s", seq_len(samples)), paste0("g", seq_len(genes)))
    counts
  })
}
counts <- shifted_counts()
y <- unname(log(counts[, 30] / counts[, 40]))
kind_read <- function(x) check_data(x)$measurement$kind
sizes_of <- function(x, ...) tidy(check_data(x, ...), "samples")$size_factor
unit_mean <- function(sizes) unname(sizes / exp(mean(log(sizes))))

test_that("each kind of measurement is known by its values", {
  withr::local_seed(1)
  genotypes <- matrix(rbinom(60 * 40, 2, 0.3), 60)
  scores <- pmin(pmax(round(5 + 2 * rnorm(60) + 1.5 * matrix(rnorm(60 * 30), 60)), 0), 10)
  kinds <- list(
    counts = list(
      counts,
      as_sparse(counts),
      counts * ifelse(runif(length(counts)) < 0.3, runif(length(counts), 0.8, 1.2), 1),
      counts * runif(length(counts), 0.8, 1.2)
    ),
    proportions = list(counts / rowSums(counts), 1e6 * counts / rowSums(counts)),
    intensities = list(2^(20 + 2 * rep(rnorm(50), each = 30) + matrix(rnorm(1500), 30))),
    none = list(
      log2(1 + counts),
      genotypes,
      cbind(genotypes, age = sample(20:80, 60, TRUE)),
      scores,
      matrix(rbinom(2400, 3, rep(runif(40, 0.1, 0.6), each = 60)), 60),
      round(100 * matrix(rbeta(2400, 0.5, 1), 60)),
      matrix(rbeta(2400, 0.3, 0.3), 60),
      counts[, 1:5]
    )
  )
  for (kind in names(kinds)) {
    expect_identical(vapply(kinds[[kind]], kind_read, ""), rep(kind, length(kinds[[kind]])))
  }
})

test_that("library sizes are DESeq2's, in new samples too", {
  skip_if_not_installed("DESeq2")
  expected <- unit_mean(DESeq2::estimateSizeFactorsForMatrix(t(counts)))
  expect_near(sizes_of(counts) / expected, rep(1, 30), 1e-4)
  expect_gt(max(abs(unit_mean(rowSums(counts)) / expected - 1)), 0.2)

  fit <- quietly(fit_penalized(counts, y, lambda = 0.02))
  new <- `rownames<-`(counts, NULL)
  expect_near(predict(fit, new), predict(fit), 1e-5)
  expect_near(predict(fit, 3 * new[4, , drop = FALSE]), predict(fit)[4], 0.01)
  expect_match(text_of(fit), "Read counts were taken as log2 counts per million.*median ratios")
})

test_that("a container's own factors are used exactly", {
  skip_if_not_installed("edgeR")
  skip_if_not_installed("DESeq2")
  own <- seq(0.5, 2, length.out = 30)
  listed <- edgeR::DGEList(t(counts), norm.factors = unit_mean(own))
  expect_equal(sizes_of(listed), unit_mean(own * rowSums(counts)))
  fit <- quietly(fit_penalized(listed, y, lambda = 0.02))
  expect_equal(coef(fit), coef(fit_penalized(t(log2(1 + edgeR::cpm(listed))), y, lambda = 0.02)))
  expect_equal(predict(fit, listed), predict(fit))

  set <- suppressMessages(DESeq2::DESeqDataSetFromMatrix(t(counts), data.frame(y), ~1))
  DESeq2::sizeFactors(set) <- own
  expect_equal(sizes_of(set), unit_mean(own))
  lengths <- outer(rep(c(1 / 2, 2), 300), c(rep(1, 15), rep(-1, 15)), "^")
  listed$offset <- log(lengths * rep(own, each = 600))
  read <- quietly(read_regression(listed, y))
  expect_near(sd(log((2^read$x - 1) / (counts / exp(t(listed$offset)))), na.rm = TRUE), 0, 1e-6)
})

test_that("raw values get the same treatment in every function", {
  logs <- quietly(read_regression(counts[, 1:60], y))$x
  takers <- input_fixture()$takers[c("fit_pcr", "fit_network", "cov_sample", "resampling_model")]
  for (take in takers) {
    expect_equal(with_message(take(counts[, 1:60], y), "read counts"), take(logs, y))
  }
  shares <- counts / rowSums(counts)
  expect_equal(
    with_message(test_genes(shares, y > median(y)), "proportions"),
    test_genes(quietly(read_regression(shares, y))$x, y > median(y))
  )
  depths <- withr::with_seed(1, matrix(rpois(200 * 50, 200 * exp(rnorm(200, 0, 0.5))), 200))
  expect_lt(glance(quietly(fit_network(depths, 0.25)))$edges, 5)
})

test_that("new data on another scale are refused, and one far value stays sane", {
  logs <- log2(1 + counts)
  fits <- lapply(list(counts, logs), function(x) quietly(fit_penalized(x, y, lambda = 0.02)))
  expect_refusal(predict(fits[[1]], logs), "made from read counts.*another scale")
  expect_refusal(predict(fits[[2]], 1e6 * counts / rowSums(counts)), "another scale")
  expect_refusal(predict(fits[[2]], scale(logs)), "another scale")
  expect_refusal(predict(fits[[2]], log(1 + counts)), "another scale")
  expect_refusal(predict(fits[[1]], 1e6 * counts / rowSums(counts)), "holds proportions")
  expect_length(predict(fits[[2]], I(scale(logs))), 30)

  x <- cbind(common = sin(1:100), rare = rep(c(1e-3, 0), c(4, 96)))
  fit <- quietly(fit_penalized(x, x[, 1] + 200 * x[, 2], lambda = 1e-4))
  predicted <- with_message(predict(fit, cbind(common = 0, rare = 1)), '"rare", and was drawn in')
  expect_near(predicted, 200 * (4e-5 + 10 * sqrt(0.04 * 0.96) * 1e-3), 0.01)
})

test_that("fits saved by the second release predict exactly as they did", {
  for (saved in readRDS(test_path("fixtures", "fits-2.rds"))) {
    expect_equal(predict(saved$fit, saved$new), saved$predicted, tolerance = 1e-12)
  }
})

test_that("a code for missing calls is named", {
  withr::local_seed(1)
  genotypes <- matrix(rbinom(30 * 200, 2, rep(runif(200, 0.1, 0.9), each = 30)), 30)
  for (code in c(-9, -1, 3, 9)) {
    coded <- replace(genotypes, runif(6000) < 0.05, code)
    expect_refusal(fit_penalized(coded, y), paste("with", code, "as a code"))
  }
  expect_identical(
    fit_penalized(overrule(coded, "genotype_code"), y, transform = "none")$transform,
    "none"
  )
})

test_that("words for a missing value, and mistyped labels, are never categories", {
  data <- toy_regression(60, 5)
  fit <- function(y, ...) coef(quietly(fit_penalized(data$x, y, lambda = 0.1, ...)))
  status <- ifelse(data$y > 0, "case", "control")
  expect_equal(fit(replace(status, 1:4, "[Not Available]")), fit(replace(status, 1:4, NA)))
  expect_equal(fit(factor(replace(status, 1:4, "Unknown"))), fit(replace(status, 1:4, NA)))
  age <- rep(41:70, 2)
  expect_equal(
    fit(data$y, covariates = data.frame(age = replace(age, 1:2, "[Not Available]"))),
    fit(data$y, covariates = data.frame(age = replace(age, 1:2, NA)))
  )
  for (typo in c("Case", "case.", "ca se")) {
    expect_refusal(fit(replace(status, 1, typo)), "differ only in case")
  }
  expect_refusal(fit(rep(c("b\u00e9nin", "be\u0301nin", "malin"), 20)), "differ only")
  expect_identical(colnames(fit(cut(rank(data$y), 3, c("1", "2", "3+")))), c("1", "2", "3+"))
  expect_identical(ncol(fit(rep(c("AA", "Aa", "aa"), 20))), 3L)
})

test_that("a date may be given as a time", {
  data <- toy_regression(60, 5)
  day <- as.Date("2020-01-01") + 7 * rank(data$x[, 5])
  fit <- quietly(fit_penalized(data$x[, 1:4], data$y, lambda = 0.1, covariates = data.frame(day)))
  at <- function(day) predict(fit, data$x[, 1:4], covariates = data.frame(day))
  expect_equal(at(as.POSIXct(day)), predict(fit))
  expect_refusal(at(as.numeric(day)), "date or a time")
})

test_that("long tables and survival in two columns get the line that settles them", {
  long <- data.frame(
    Assay = rep(paste0("p", 1:5), each = 10),
    SampleID = paste0("S", 1:10),
    LOD = rep(1:5 / 7, each = 10),
    NPX = sin(1:50),
    Group = c("a", "b")
  )
  expect_refusal(
    fit_penalized(long, "Group"),
    'id_cols = "SampleID", names_from = "Assay", values_from = "NPX"'
  )
  x <- toy_regression(30, 4)$x
  dead <- rep(c("0:LIVING", "1:DECEASED"), 15)
  expect_refusal(fit_penalized(x, survival::Surv(1:30, factor(dead))), 'status == "1:DECEASED"')
  expect_refusal(fit_penalized(data.frame(x, months = 1:30 / 2, dead), c("months", "dead")), "Surv")
})

test_that("guides are read from a long table, and from among a 10x matrix's genes", {
  screen <- toy_screen(counts = TRUE)
  cells <- rownames(screen$y) <- rownames(screen$guides) <- paste0("cell", 1:200)
  guides <- cbind(as.matrix(screen$guides), none = rowSums(as.matrix(screen$guides)) == 0)
  expected <- quietly(test_genes(screen$y, guides))
  calls <- which(guides > 0, arr.ind = TRUE)
  long <- data.frame(cell = cells[calls[, 1]], guide = colnames(guides)[calls[, 2]])
  expect_equal(quietly(test_genes(screen$y, long)), expected)
  expect_refusal(test_genes(screen$y, cbind(long, umis = 5)), "long table.*xtabs")

  parts <- list("Gene Expression" = Matrix::t(screen$y), "CRISPR Guide Capture" = t(guides))
  expect_equal(quietly(test_genes(parts, "CRISPR Guide Capture")), expected)
  skip_if_not_installed("SingleCellExperiment")
  whole <- SingleCellExperiment::SingleCellExperiment(
    list(counts = rbind(parts[[1]], parts[[2]])),
    rowData = data.frame(Type = rep(names(parts), c(60, 3)))
  )
  expect_equal(quietly(test_genes(whole, "CRISPR Guide Capture")), expected)
})

test_that("phyloseq's objects are read as what they are", {
  skip_if_not_installed("phyloseq")
  fit <- function(...) coef(quietly(fit_penalized(..., lambda = 0.05)))
  sheet <- phyloseq::sample_data(data.frame(y, row.names = rownames(counts)))
  for (table in list(phyloseq::otu_table(counts, FALSE), phyloseq::otu_table(t(counts), TRUE))) {
    expect_equal(fit(phyloseq::phyloseq(table, sheet), "y"), fit(counts, y))
    expect_equal(fit(table, sheet), fit(counts, y))
  }
})

test_that("a very small penalty factor still lets the other genes enter", {
  data <- toy_regression(100, 300, nonzero = 4, correlation = 0)
  error <- function(factor) {
    glance(fit_penalized(data$x, data$y, penalty_factor = c(g1 = factor), seed = 1))$cv_error
  }
  expect_near(error(0.001) / error(0), 1, 0.03)
})
