list2env(input_fixture(), environment())

has_seurat_5 <- function() utils::packageVersion("SeuratObject") >= "5.0.0"

with_data_layer <- function(seurat, values) {
  where <- stats::setNames(list("data"), if (has_seurat_5()) "layer" else "slot")
  rlang::exec(SeuratObject::SetAssayData, seurat, !!!where, new.data = values)
}

screen <- toy_screen(counts = TRUE)
rownames(screen$y) <- rownames(screen$guides) <- paste0("cell", 1:200)
clean_tests <- quietly(test_genes(screen$y, screen$guides))

test_that("Bioconductor containers have genes in rows, and may name their columns", {
  skip_if_not_installed("SingleCellExperiment")
  samples <- data.frame(yield = y, treated = y > 0, row.names = rownames(x))
  containers <- list(
    Biobase::ExpressionSet(t(x), Biobase::AnnotatedDataFrame(samples)),
    SummarizedExperiment::SummarizedExperiment(list(log = t(x)), colData = samples),
    SingleCellExperiment::SingleCellExperiment(
      list(log = Matrix::Matrix(t(x), sparse = TRUE)),
      colData = samples
    )
  )
  for (container in containers) {
    expect_clean(container)
    expect_equal(takers$fit_penalized(container, "yield"), clean$fit_penalized)
    expect_equal(test_genes(container, "treated")$p_value, clean$test_genes)
    expect_refusal(fit_penalized(container, "yeild"), "no column of that name.*yield")
  }
  two <- SummarizedExperiment::SummarizedExperiment(list(raw = exp(t(x)), log = t(x)))
  expect_all_refuse(two, "2 assays.*raw.*log.*`assay`")
  expect_clean(two, assay = "log")
})

test_that("a Seurat object gives its only layer, or asks for one", {
  skip_if_not_installed("SeuratObject")
  cells <- data.frame(
    target = ifelse(screen$guides[, 1] == 1, "A", "none"),
    batch = c("p", "q"),
    row.names = rownames(screen$y)
  )
  seurat <- SeuratObject::CreateSeuratObject(Matrix::t(screen$y), meta.data = cells)
  residuals <- normalize_counts(seurat, "batch")
  plain <- normalize_counts(screen$y, cells$batch)
  expect_equal(as.matrix(residuals), as.matrix(plain))
  expect_equal(test_genes(residuals, "target", "none"), test_genes(plain, cells$target, "none"))

  seurat <- with_data_layer(seurat, log1p(Matrix::t(screen$y)))
  expect_refusal(normalize_counts(seurat), "RNA/counts.*RNA/data")
  expect_equal(as.matrix(normalize_counts(seurat, "batch", assay = "counts")), as.matrix(plain))
})

test_that("guides may be a second Seurat assay, and an assay may stand alone", {
  skip_if_not_installed("SeuratObject")
  seurat <- SeuratObject::CreateSeuratObject(Matrix::t(screen$y))
  seurat[["CRISPR"]] <- SeuratObject::CreateAssayObject(t(screen$guides))
  expect_equal(quietly(test_genes(seurat, "CRISPR")), clean_tests)
  expect_equal(quietly(test_genes(seurat[["RNA"]], seurat[["CRISPR"]])), clean_tests)
  expect_refusal(test_genes(seurat, seurat[["CRISPR"]]), "RNA/counts.*CRISPR/counts")
})

test_that("split Seurat layers are joined, with each cell's own row of the sample table", {
  skip_if_not_installed("SeuratObject", "5.0.0")
  cells <- data.frame(screen$guides, batch = c("p", "q"))
  seurat <- SeuratObject::CreateSeuratObject(Matrix::t(screen$y), meta.data = cells)
  merged <- merge(seurat[, 101:200], seurat[, 1:100])
  seurat[["RNA"]] <- split(seurat[["RNA"]], cells$batch)
  for (pieces in list(seurat, merged)) {
    with_message(normalize_counts(pieces), "Joined the 2 pieces")
    expect_equal(quietly(test_genes(pieces, c("guide1", "guide2"))), clean_tests)
  }
})

test_that("guides may be an alternative experiment", {
  skip_if_not_installed("SingleCellExperiment")
  experiment <- function(values, ...) {
    SingleCellExperiment::SingleCellExperiment(list(counts = Matrix::t(values)), ...)
  }
  guides <- experiment(screen$guides)
  whole <- experiment(screen$y, altExps = list(CRISPR = guides))
  expect_equal(quietly(test_genes(whole, "CRISPR")), clean_tests)
  expect_equal(quietly(test_genes(normalize_counts(whole), guides[, 200:1])), clean_tests)
})

test_that("limma's, edgeR's and DESeq2's objects bring their sample tables", {
  skip_if_not_installed("edgeR")
  samples <- data.frame(yield = y, row.names = rownames(x))
  logged <- methods::new("EList", list(E = t(x), targets = samples))
  expect_clean(logged)
  expect_equal(takers$fit_penalized(logged, "yield"), clean$fit_penalized)

  counts <- round(exp(x + 3))
  expected <- takers$fit_penalized(counts, y)
  counted <- edgeR::DGEList(t(counts), samples = samples)
  expect_equal(takers$fit_penalized(counted, "yield"), expected)
  skip_if_not_installed("DESeq2")
  counted <- suppressMessages(DESeq2::DESeqDataSetFromMatrix(t(counts), samples, ~1))
  SummarizedExperiment::assay(counted, "mu") <- t(x)
  expect_equal(takers$fit_penalized(counted, "yield"), expected)
})

test_that("a DataFrame is a data frame", {
  skip_if_not_installed("S4Vectors")
  expect_clean(S4Vectors::DataFrame(id = rownames(x), x))
  sheet <- S4Vectors::DataFrame(yield = rev(y), row.names = rev(rownames(x)))
  expect_equal(quietly(takers$fit_penalized(x, sheet)), clean$fit_penalized)
})

test_that("haven's declared missing codes are missing", {
  skip_if_not_installed("haven")
  expected <- quietly(takers$fit_penalized(x, replace(y, 1:3, NA)))
  for (declared in list(list(na_values = -77), list(na_range = c(-80, -70)))) {
    coded <- rlang::exec(haven::labelled_spss, replace(y, 1:3, -77), !!!declared)
    expect_equal(with_message(takers$fit_penalized(x, coded), "Left out 3"), expected)
    frame <- data.frame(x)
    frame$yield <- coded
    expect_equal(quietly(takers$fit_penalized(frame, "yield")), expected)
    expect_refusal(fit_network(frame), "NA at sample \"s1\" and gene \"yield\"")
  }
})

test_that("a survival column is never fitted as genes", {
  skip_if_not_installed("survival")
  frame <- data.frame(x, survived = survival::Surv(exp(y), y > 0))
  expect_all_refuse(frame, "survived.*Surv", which = setdiff(names(takers), "predict"))
})

test_that("a matrix on disk is read in blocks, and sparse counts stay sparse", {
  skip_if_not_installed("DelayedArray")
  expect_clean(DelayedArray::DelayedArray(x))
  counts <- withr::with_seed(1, Matrix::rsparsematrix(3000, 2000, 0.01, rand.x = seq_len))
  dimnames(counts) <- list(paste0("cell", 1:3000), paste0("gene", 1:2000))
  # A dense copy takes 48 MB.
  withr::local_options(omicsplan.memory = 0.01)
  expect_identical(read_table(DelayedArray::DelayedArray(counts), "x")$values, counts)
})
