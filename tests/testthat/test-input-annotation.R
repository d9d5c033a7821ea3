list2env(input_fixture(), environment())

learners <- setdiff(names(takers), "predict")
ids <- withr::with_seed(1, sample(1e5, 30))

test_that("numeric ids are never genes, in a matrix as in a data frame", {
  for (header in c("id", "SampleID", "Sample ID", "patient", "IID", "subject_no")) {
    beside <- cbind(matrix(ids, dimnames = list(NULL, header)), x)
    expect_clean(beside, which = learners)
    expect_clean(data.frame(beside[, c(2:9, 1)], row.names = NULL, check.names = FALSE))
  }
  plink <- data.frame(
    FID = rep(1:10, 3),
    IID = ids,
    PAT = 0,
    MAT = 0,
    SEX = 1:2,
    PHENOTYPE = y,
    x,
    row.names = NULL
  )
  fit <- with_message(fit_penalized(plink, y, seed = 1), "IID.*names the rows.*FID.*PAT.*MAT")
  expect_equal(coef(fit), clean$fit_penalized)
  expect_named(predict(fit), as.character(ids))
  expect_clean(data.frame(x, nCount_RNA = ids, percent.mt = y), which = learners)
  expect_clean(data.frame(X = ids, x, row.names = NULL))
  expect_clean(cbind(x, batch = 1:3), which = learners)
})

test_that("a column that numbers the rows is refused, unless it is said to be a gene", {
  for (serial in list(30:1, sort(ids))) {
    expect_all_refuse(data.frame(plant = serial, x), "plant.*numbers the rows", which = learners)
  }
  for (vouched in list(I(cbind(day = 1:30, x)), data.frame(day = I(1:30), x))) {
    fit <- fit_penalized(vouched, y, lambda = 0)
    expect_near(coef(fit), coef(lm(y ~ I(1:30) + x)), 1e-4)
    expect_equal(predict(fit, cbind(day = 1:30, x)), predict(fit))
  }
})

test_that("a factor labelled with digits is not taken for a gene", {
  cluster <- rep(c(1, 2, 10), 10)
  frame <- data.frame(cluster = factor(cluster), x)
  expect_all_refuse(frame, "cluster.*is a factor", which = learners)
  expect_refusal(fit_penalized(data.frame(cluster = paste(cluster), x), y), "cluster.*or text")
  unpenalised <- function(x, ...) quietly(coef(fit_penalized(x, y, lambda = 0, ...)))
  expect_near(unpenalised(I(frame)), coef(lm(y ~ cluster + x)), 1e-4)
  expect_near(
    unpenalised(frame, covariates = "cluster")[colnames(x)],
    utils::tail(coef(lm(y ~ factor(cluster) + x)), 8),
    1e-4
  )
  genotypes <- as.data.frame((x > 0) + (x > 1))
  expect_equal(unpenalised(list2DF(lapply(genotypes, factor))), unpenalised(genotypes))
  expect_clean(data.frame(x, batch = factor(1:3)), which = learners)
})

test_that("a predictor that looks like an id is never dropped", {
  counts <- round(exp(x + 5))
  for (header in c("CD8_T_cell", "cell_number", "BID", "ID1", "lipid", "Length", "SEX", "age")) {
    for (others in list(x, counts)) {
      table <- data.frame(matrix(ids, dimnames = list(NULL, header)), others)
      expect_named(quietly(takers$fit_penalized(table, y))[2], header)
    }
  }
  with_message(fit_network(cbind(CD8_T_cell = ids, x), 0.2), "CD8_T_cell.*kept as a gene")
})

test_that("the genes' annotation is never a sample", {
  annotations <- list(
    data.frame(Hugo_Symbol = colnames(x), Entrez_Gene_Id = ids[1:8]),
    data.frame(Geneid = colnames(x), Length = ids[1:8]),
    data.frame(gene = colnames(x), chr = 1:2, start_position = ids[1:8], gc_content = 1:8 / 10)
  )
  for (annotation in annotations) {
    expect_clean(data.frame(annotation, t(x)))
    expect_clean(cbind(t(x), as.matrix(annotation[-1])), which = c(with_trait, "predict"))
  }
  unknown <- data.frame(gene = colnames(x), Laenge = ids[1:8], t(x))
  expect_refusal(fit_network(unknown), "Laenge.*unlike the samples")
  expect_refusal(fit_penalized(unknown, stats::setNames(y, rownames(x))), "Laenge")
  expect_refusal(fit_penalized(unknown, y), "Laenge")
})

test_that("a counting tool's summaries are left out, and a total is refused", {
  counts <- round(exp(x + 3))
  expected <- as.matrix(normalize_counts(counts))
  for (name in c("__no_feature", "N_unmapped")) {
    counted <- cbind(counts, matrix(ids, dimnames = list(NULL, name)))
    for (stored in list(counted, data.frame(counted), as_sparse(counted))) {
      expect_equal(as.matrix(with_message(normalize_counts(stored), "summaries")), expected)
    }
    expect_equal(
      as.matrix(quietly(normalize_counts(data.frame(gene = colnames(counted), t(counted))))),
      expected,
      ignore_attr = TRUE
    )
  }
  expect_refusal(normalize_counts(cbind(counts, Gesamt = rowSums(counts))), "Gesamt.*summary")
  expect_refusal(normalize_counts(rbind(counts, all = colSums(counts))), "Row \"all\".*summary")
})

test_that("a table that was read correctly is not blamed on the separator", {
  table <- data.frame(Protein.IDs = colnames(x), Peptide.counts = c("4;2", rep("3", 7)), t(x))
  sheet <- data.frame(grade = c("low", "high"), type = c("a", "b", "c"), x)
  expect_refusal(fit_penalized(sheet, "grade"), 'columns \\("type"\\).*covariates')
  expect_refusal(fit_penalized(table, y), "4;2.*Remove the annotation columns.*Peptide.counts")
})

test_that("genes in rows never give a network of the samples", {
  network <- function(genes, samples, values = t(x)) {
    unname(takers$fit_network(structure(values, dimnames = list(genes, samples))))
  }
  odd <- paste0("q", 1:8, "_v2")
  expected <- unname(clean$fit_network)
  for (samples in list(paste0("GSM", 901:930), paste0("SRR", 1e6 + 1:30), paste0(1:30, ".CEL"))) {
    expect_equal(with_message(network(odd, samples), "genes in rows"), expected)
  }
  plants <- paste0("leaf_", 1:30)
  expect_equal(quietly(network(sprintf("Solyc01g%06d", 1:8), plants)), expected)
  symbols <- c("TP53", "EGFR", "MYC", "ACTB", "CD4", "IL6", "KRAS", "TNF")
  expect_refusal(network(symbols, plants), "may have genes in rows.*TP53")
  expect_refusal(network(odd, plants, t(x) + 4 * (1:8)), "may have genes in rows.*level")
  expect_equal(unname(takers$fit_network(I(`rownames<-`(x, rep(symbols, 4)[1:30])))), expected)
  expect_refusal(network(odd, NULL), "columns have none")
  with_message(network(odd, plants), "rows of `x` as samples.*q1_v2")
  expect_all_refuse(cor(x), "symmetric", which = c("fit_network", "cov_sample", "choose_factors"))
})

test_that("real cohorts are read as they are, and never as a network of their samples", {
  folder <- file.path(Sys.getenv("OMICSPLAN_DATA"), "cohorts")
  skip_if_not(dir.exists(folder), "the cohorts are not in OMICSPLAN_DATA")
  read <- function(x) quietly(orient(read_table(x, "x"), "x"))
  for (file in list.files(folder, "rds$")) {
    x <- utils::head(real_data(file.path("cohorts", file))$x, 200)
    x[is.na(x)] <- 0
    rownames(x) <- paste0("plot_", 1:200)
    expect_identical(dim(sample_matrix(read(x), "x")), dim(x), label = file)
    rownames(x) <- paste0("GSM", 1:200)
    expect_identical(dim(sample_matrix(read(t(x)), "x")), dim(x), label = file)
  }
})
