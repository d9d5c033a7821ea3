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

test_that("assigned guides agree with the top guide, and show the positive controls", {
  raw <- real_data("papalexi_lowmoi_example_data.rda")
  umis <- t(as.matrix(raw$grna_matrix))
  clear <- umis >= 0.8 * rowSums(umis) & umis > 0
  expect_gt(mean(as.matrix(quietly(assign_guides(raw$grna_matrix)))[clear]), 0.98)

  many <- real_data("gasperini.rds")
  guides <- quietly(assign_guides(many$guide_counts, many$guides))
  y <- normalize_counts(many$counts, many$covariates)
  check <- check_screen(y, guides, "non-targeting", many$positive_controls[2:1])
  expect_output(print(check), "Controls pass.*9 of 10 targets")
})
