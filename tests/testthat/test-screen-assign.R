# Synthetic UMI counts of `held`, with a background that differs between guides.
guide_counts <- function(held, signal) {
  stray <- rnbinom(length(held), 1, mu = rep(runif(ncol(held), 0.02, 0.6), each = nrow(held)))
  stray + held * (1 + rnbinom(length(held), 3, mu = signal))
}

targets <- setNames(rep(c("A", "B", "C", "control"), each = 3), paste0("g", 1:12))
single <- withr::with_seed(1, outer(sample(12, 2000, TRUE), 1:12, "==") * 1)
colnames(single) <- names(targets)
counts <- withr::with_seed(1, guide_counts(single, 80))
assigned <- function(...) as.matrix(quietly(assign_guides(...)))

test_that("guides are found at low and at high multiplicity", {
  expect_lt(sum(assigned(counts) != single), 20)
  withr::local_seed(1)
  many <- matrix(rbinom(2000 * 40, 1, 0.15), 2000)
  expect_lt(sum(assigned(guide_counts(many, 40)) != many), 0.03 * sum(many))
  expect_identical(assigned(single), single)
  expect_identical(assigned(50 * single), single)
  expect_refusal(assign_guides(counts / 3), "not a count")
})

# Synthetic counts of one guide in each cell. `spread` is the deviation of the log depths.
ambient_screen <- function(guides, ambient, signal, spread) {
  withr::local_seed(1)
  held <- outer(sample(guides, 2000, TRUE), seq_len(guides), "==")
  depth <- exp(rnorm(2000, 0, spread))
  own <- rnbinom(2000, 2, mu = signal * depth)
  list(held = held, counts = rpois(length(held), ambient * depth) + held * own)
}

expect_assigned <- function(counts, held, precision, recall) {
  found <- assigned(counts) == 1
  expect_gt(mean(held[found]), precision)
  expect_gt(mean(found[held]), recall)
}

test_that("a guide with heavy ambient counts keeps to its own cells", {
  screen <- ambient_screen(50, 0.1, 100, 0)
  colnames(screen$counts) <- paste0("g", 1:50)
  screen$counts[, 5] <- screen$counts[, 5] + withr::with_seed(1, rpois(2000, 40))
  expect_assigned(screen$counts, screen$held, 0.995, 0.98)
  said <- capture_messages(assign_guides(screen$counts))
  expect_match(said, "stray molecules.*g5", all = FALSE)
})

test_that("heavy ambient counts of every guide are told from the signal", {
  screen <- ambient_screen(50, 15, 200, 0.5)
  expect_assigned(screen$counts, screen$held, 0.97, 0.95)
  expect_refusal(assign_guides(withr::with_seed(1, matrix(rpois(4000, 50), 1000))), "stands out")
})

test_that("zeroing small counts does not turn the background into signal", {
  screen <- ambient_screen(50, 0.5, 200, 0.5)
  for (least in c(2, 3, 5, 20)) {
    kept <- screen$counts >= least
    expect_assigned(screen$counts * kept, screen$held & kept, 0.995, 0.98)
  }
})

test_that("a guide under two targets counts for both, in any order", {
  table <- data.frame(grna_id = c(names(targets), "g3", "g4"), grna_target = c(targets, "B", "B"))
  expected <- 1 * (rowSums(assigned(counts)[, 3:6]) > 0)
  for (rows in list(1:14, 14:1)) {
    both <- assigned(counts, table[rows, ])
    expect_identical(both[, "B"], expected)
    expect_identical(both[, c("A", "C")], assigned(counts, targets)[, c("A", "C")])
  }
  y <- withr::with_seed(1, matrix(rnorm(4000), 2000))
  guides <- quietly(assign_guides(counts, table))
  expect_near(read_screen(y, guides, "control")$weights[c("A", "B")], 1 / 3:4, 0.01)
  expect_refusal(test_genes(y, guides, "A"), "g3.*both a control")
})

test_that("targets may be a vector or a table, and guides may be rows", {
  expected <- 1 * (assigned(counts) %*% sapply(unique(targets), `==`, targets) > 0)
  table <- data.frame(guide = names(targets), target = targets, row.names = NULL)
  for (given in list(targets, rev(targets), unname(targets), table[12:1, ])) {
    expect_identical(assigned(counts, given), expected)
    expect_identical(assigned(as_sparse(t(counts)), given), expected)
  }
  expect_identical(assigned(t(counts)), assigned(counts))
  expect_refusal(assign_guides(counts, targets[-2]), "no target for 1 guide.*g2")
})

genes <- withr::with_seed(1, {
  rates <- 4 -
    2 * cbind(A = rowSums(single[, 1:3]), B = rowSums(single[, 4:6]), C = 0, matrix(0, 2000, 37))
  normalize_counts(structure(
    rpois(length(rates), rates),
    dim = dim(rates),
    dimnames = dimnames(rates)
  ))
})
guides <- quietly(assign_guides(counts, targets))

test_that("a control is named by its target or by its guides, while they add up to the result", {
  expect_identical(
    test_genes(genes, guides, "control"),
    test_genes(genes, guides, paste0("g", 10:12))
  )
  screen <- read_screen(genes, guides, "control")
  expect_identical(colnames(screen$control_guides), paste0("g", 10:12))
  expect_near(screen$weights[c("A", "B")], c(1, 1) / 3, 0.01)
  guides@i[1:5] <- 0:4
  expect_null(guide_sources(guides))
})

test_that("a check finds the targets that work, and passes quiet controls", {
  check <- check_screen(genes, guides, "control")
  own <- tidy(check, "targets")
  expect_identical(own$gene, c("A", "B", "C"))
  expect_identical(own$fdr < 0.05, c(TRUE, TRUE, FALSE))
  expect_near(own$log2_fold_change, c(-1, -1, 0), 0.15)
  expect_identical(c(table(tidy(check)$check)), c(control = 120L, target = 3L))
  expect_output(print(check), "Controls pass.*2 of 3 targets")
  expect_identical(nrow(ggplot2::layer_data(autoplot(check, "targets"), 2)), 3L)
  expect_equal(max(ggplot2::layer_data(autoplot(check), 3)$y), -log10(min(check$controls$p_value)))
  renamed <- check_screen(genes, guides, "control", own_genes = c(C = "A"))
  expect_identical(unlist(renamed$targets[1:2]), c(guide = "C", gene = "A"))
})

test_that("a check fails when one control guide acts", {
  check <- check_screen(as.matrix(genes) + single[, 10] / 2, guides, "control")
  expect_output(print(check), "Controls FAIL")
  quiet <- subset(tidy(check, "controls"), guide == "g11")
  expect_equal(quiet$fdr, p.adjust(quiet$p_value, "BH"))
  expect_identical(unique(subset(tidy(check, "controls"), fdr < 0.05)$guide), "g10")
})

test_that("a target's own gene is read from the usual spellings", {
  labels <- c(
    "STAT1",
    "STAT1g2",
    "sgSTAT1",
    "STAT1_TSS",
    "STAT1-3",
    "sgSTAT1_2",
    "STAT12",
    "HLA-A_1"
  )
  expect_identical(
    unname(find_own_genes(labels, c("STAT1", "HLA-A"), NULL)),
    c(rep("STAT1", 6), NA, "HLA-A")
  )
})
