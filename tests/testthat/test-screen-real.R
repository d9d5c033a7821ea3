# Real cells with a known answer. inst/bench/screens.R asks the same at greater length.

real_data("gasperini.rds")
for (file in c("data.R", "screen-checks.R")) {
  source(system.file("bench", file, package = "omicsplan"), local = TRUE)
}
screen <- papalexi()

test_that("shuffled labels give calls for at most a tenth of the guides", {
  withr::local_seed(1)
  for (each in c(5, 100)) {
    dealt <- deal_cells(screen, 40, each)
    share <- function(calls) data.frame(share = length(unique(calls$guide[calls$called])) / 40)
    y <- residuals_of(screen, cells = dealt$cells)
    expect_lte(max(score_methods(y, dealt$labels, "control", share)$share), 0.1)
  }
})

test_that("guides that are drawn in blocks find planted effects, and little else", {
  withr::local_seed(1)
  dealt <- deal_cells(screen, 260, 50)
  rates <- matrix(1, 26, ncol(screen$counts))
  dimnames(rates) <- list(paste0("made", 1:26 * 10), colnames(screen$counts))
  planted <- cbind(rownames(rates), names(sort(-Matrix::colMeans(screen$counts)))[1:26])
  rates[planted] <- 0.3
  counts <- thin_counts(screen$counts[dealt$cells, ], dealt$labels, rates)
  y <- normalize_counts(counts, screen$covariates$batch[dealt$cells])
  fit <- fit_gsfa(y, dealt$labels, 15, control = "control", seed = 1)
  expect_true(fit$blocked)
  found <- sum(fit$lfsr[planted[, 2:1]] < 0.05)
  # Drawing all guides at once finds 21.
  expect_gte(found, 20)
  expect_lt(mean(colSums(fit$lfsr[, !colnames(fit$lfsr) %in% planted[, 1]] < 0.05) > 0), 0.05)
})

test_that("shallower cells are not an effect", {
  withr::local_seed(1)
  dealt <- deal_cells(screen, 1, 2000)
  rates <- matrix(0.5, 1, ncol(screen$counts), dimnames = list("made1"))
  counts <- thin_counts(screen$counts[dealt$cells, ], dealt$labels, rates)
  calls <- function(calls) data.frame(calls = sum(calls$called))
  expect_lte(max(score_methods(counts, dealt$labels, "control", calls)$calls), 1)
})

test_that("every measured target is called on its own gene, at its plain size", {
  own <- own_genes(screen)
  expect_identical(own$found, c(9L, 9L))
  expect_gt(min(own$of_plain), 0.8)
})

test_that("effects planted by thinning are found, with few false calls", {
  planted <- withr::with_seed(1, planted_effects(screen))
  totals <- rowsum(planted[c("effects", "found", "false")], planted$method)
  expect_gt(min(totals$found / totals$effects), 0.5)
  expect_lt(max(totals$false / (totals$found + totals$false)), 0.05)
})

test_that("with one planted gene for each guide, the pooled list holds its FDR", {
  lists <- colSums(withr::with_seed(1, over(1:30, "draw", \(draw) pooled_calls(screen))))
  expect_gt(lists[["found"]] / lists[["effects"]], 0.9)
  expect_lte(lists[["false"]] / (lists[["found"]] + lists[["false"]]), 0.06)
})

test_that("assigned guides agree with the top guide, and show the positive controls", {
  raw <- real_data("papalexi_lowmoi_example_data.rda")
  umis <- t(as.matrix(raw$grna_matrix))
  clear <- umis >= 0.8 * rowSums(umis) & umis > 0
  expect_gt(mean(as.matrix(quietly(assign_guides(raw$grna_matrix)))[clear]), 0.98)

  zeroed <- as.matrix(quietly(assign_guides(umis * (umis >= 3))))
  expect_gt(mean(zeroed[clear]), 0.98)
  expect_gt(mean(rowSums(zeroed) == 1), 0.85)

  many <- real_data("gasperini.rds")
  guides <- quietly(assign_guides(many$guide_counts, many$guides))
  y <- normalize_counts(many$counts, many$covariates)
  check <- check_screen(y, guides, "non-targeting", many$positive_controls[2:1])
  expect_output(print(check), "Controls pass.*9 of 10 targets")
})

controls <- screen$target == "non-targeting"
counts <- screen$counts[controls, ]
batch <- screen$covariates$batch[controls]

thinned <- function(labels, genes, rate) {
  rates <- matrix(1, 1, ncol(counts), dimnames = list("a", colnames(counts)))
  rates[, genes] <- rate
  thin_counts(counts, labels, rates)
}

test_that("a guide that lies in one batch gives no call on rare genes", {
  withr::local_seed(1)
  calls <- vapply(
    levels(batch),
    function(level) {
      has <- seq_along(batch) %in% sample(which(batch == level), 150)
      sum(quietly(test_genes(normalize_counts(counts, batch), has))$fdr < 0.05)
    },
    0
  )
  expect_lte(sum(calls), 1)
})

test_that("a depth covariate gives no call to cells that were only sequenced less", {
  withr::local_seed(2)
  labels <- sample(c("a", "b", "nt"), nrow(counts), TRUE)
  shallow <- thinned(labels, TRUE, 0.3)
  y <- normalize_counts(shallow, data.frame(log(Matrix::rowSums(shallow)), batch))
  calls <- function(calls) data.frame(calls = sum(calls$called))
  expect_lte(max(score_methods(y, labels, "nt", calls)$calls), 1)
})

test_that("a guide that goes with a batch keeps its effect, and hands none to others", {
  withr::local_seed(1)
  labels <- ifelse(runif(nrow(counts)) < ifelse(batch == "rep_1", 0.8, 0.1), "a", "nt")
  labels[labels == "nt" & batch == "rep_1" & runif(nrow(counts)) < 0.7] <- "b"
  y <- normalize_counts(thinned(labels, "CMTM6", 0.2), batch)
  for (method in screen_methods) {
    own <- subset(quietly(method(y, labels, "nt")), gene == "CMTM6")
    expect_identical(own$called, c(TRUE, FALSE))
  }
  own <- subset(quietly(test_genes(y, labels, "nt")), gene == "CMTM6")
  expect_near(own$log2_fold_change, c(log2(0.2), 0), 0.4)
})

test_that("the interferon pathway is one programme", {
  cells <- seq(1, nrow(screen$counts), by = 3)
  y <- residuals_of(screen, cells = cells)
  fit <- suppressWarnings(fit_gsfa(y, screen$guides[cells, ], control = screen$controls, seed = 1))
  first <- tidy(gene_programmes(fit), "programmes")[1, ]
  expect_setequal(strsplit(first$guides, ", ")[[1]], c("STAT1", "JAK2", "IFNGR1", "IFNGR2"))
  expect_gt(first$reproducibility, 0.8)
})
