screen <- toy_screen(300)

by_t_test <- function(own, other) {
  tests <- apply(screen$y, 2, function(gene) t.test(gene[own], gene[other]))
  p_value <- vapply(tests, `[[`, 0, "p.value")
  new_table(
    effect = vapply(tests, function(test) -diff(test$estimate), 0),
    p_value = p_value,
    fdr = p.adjust(p_value, "BH")
  )
}

test_that("Welch's tests match t.test() and p.adjust()", {
  has <- screen$guides == 1
  tests <- test_genes(screen$y, screen$guides, test = "welch")
  expect_named(tests, c("guide", "gene", "effect", "p_value", "fdr"))
  expect_equal(tests[tests$guide == "guide2", 3:4], by_t_test(has[, 2], !has[, 2])[1:2])
  expect_equal(tests$fdr, p.adjust(tests$p_value, "BH"))
  tests <- test_genes(screen$y, screen$guides, control = "guide2", test = "welch")
  expect_equal(tests[3:5], by_t_test(has[, 1], has[, 2] & !has[, 1]))
})

test_that("the FDR is over the pairs that were tested, in a study too", {
  labels <- c("lone", rep(c("a", "b", "nt1", "nt2"), length.out = 299))
  tests <- quietly(test_genes(cbind(screen$y, flat = 1), labels, c("nt1", "nt2")))
  tested <- tests$guide != "lone" & tests$gene != "flat"
  expect_equal(tests$fdr[tested], p.adjust(tests$p_value[tested], "BH"))
  expect_identical(unique(tests$fdr[!tested]), 1)

  model <- screen_model(genes = 60, factors = 3, effect = c(1, 0))
  methods <- list("permutation", mine = function(y, guides) {
    tests <- test_genes(y, guides)
    replace(tests, "fdr", p.adjust(tests$p_value, "BH"))
  })
  study <- run_study(model, 200, methods, 3, seed = 1)
  expect_identical(study$calls[study$method == "permutation"], study$calls[study$method == "mine"])
  expect_setequal(run_study(model, 60, replicates = 1, seed = 1)$method, c("gsfa", "permutation"))
})

test_that("several controls are pooled, and a lone cell is not tested", {
  labels <- c("lone", rep(c("a", "nt1", "nt2"), length.out = 299))
  tests <- with_message(
    test_genes(screen$y, labels, c("nt1", "nt2"), test = "welch"),
    "Too few cells.*lone"
  )
  expect_equal(tests[tests$guide == "a", 3:5], by_t_test(labels == "a", startsWith(labels, "nt")))
  expect_identical(unique(tests$p_value[tests$guide == "lone"]), 1)
})

test_that("p-values follow those of real permutations, for few cells and skewed genes", {
  withr::local_seed(1)
  for (own in c(3, 10, 100)) {
    has <- seq_len(400) <= own
    skewed <- function(count) (count - 0.1) / runif(400, 0.7, 1.3)
    y <- cbind(rnorm(400), rexp(400), skewed(rpois(400, 0.3)), rlnorm(400))
    y <- y[, c(1:4, 1:4)] + outer(has, rep(c(3, -1.2), each = 4) * apply(y, 2, sd) / sqrt(own))
    sums <- replicate(40000, colSums(y[sample.int(400, own), , drop = FALSE]))
    seen <- colSums(y[has, ])
    exact <- 2 * pmin(rowMeans(sums >= seen), rowMeans(sums <= seen))
    close <- exact > 0.002 & exact < 0.5
    expect_gt(sum(close), 3)
    expect_near(log(test_genes(y, has)$p_value[close]), log(exact[close]), 0.3)
  }
})

test_that("the test of a gene with two values is near Fisher's exact one, and never far below it", {
  for (hits in 1:5) {
    y <- cbind(0.5 + c(seq_len(5) <= hits, seq_len(995) <= 8))
    exact <- 2 * phyper(hits - 1, hits + 8, 992 - hits, 5, lower.tail = FALSE)
    expect_gt(test_genes(y, seq_len(1000) <= 5)$p_value, exact / 3)
    expect_lt(test_genes(y, seq_len(1000) <= 5)$p_value, max(exact * 20, 1e-6))
  }
})

counted_screen <- function(folds, cells = 300, seed = 1) {
  withr::with_seed(seed, {
    labels <- rep(rownames(folds), each = cells)
    rates <- outer(runif(length(labels), 0.5, 2), c(200, rep(4, ncol(folds) - 1))) * folds[labels, ]
    list(y = normalize_counts(matrix(rpois(length(rates), rates), nrow(rates))), labels = labels)
  })
}

test_that("lowering an abundant gene does not call the others, whose shares rise", {
  data <- counted_screen(rbind(a = c(0.3, rep(1, 59)), b = c(1, 0.25, rep(1, 58)), nt = 1))
  tests <- test_genes(data$y, data$labels, "nt")
  expect_gt(sum(test_genes(data$y, data$labels, "nt", test = "welch")$fdr < 0.05), 55)
  expect_identical(which(tests$fdr < 0.01), c(1L, 62L))
  expect_near(
    tests$log2_fold_change[c(1, 3, 62)],
    log2(c(0.3, 1, 0.25) / c(296, 296, 433) * 436),
    0.15
  )
  calls <- tidy(fit_gsfa(data$y, data$labels, 2, control = "nt", seed = 1))
  expect_identical(which(calls$lfsr < 0.05), c(1L, 62L))
  expect_near(calls$effect[1:60], tests$effect[1:60], 0.35)
})

test_that("the variance between control guides is learnt, and must be exceeded", {
  labels <- c(paste0("idle", 1:4), paste0("nt", 1:10))
  folds <- withr::with_seed(1, matrix(exp(rnorm(14 * 60, sd = 0.1)), 14, dimnames = list(labels)))
  folds[, 1] <- 1
  folds["idle1", 2] <- 0.3
  data <- counted_screen(folds)
  controls <- labels[-(1:4)]
  screen <- read_screen(data$y, data$labels, controls)
  expect_near(median(compare_guides(screen, new_job())$between), 0.1^2 * 5, 0.015)
  expect_identical(which(test_genes(data$y, data$labels, controls)$fdr < 0.01), 2L)
  fit <- fit_gsfa(data$y, data$labels, 2, control = controls, seed = 1)
  expect_identical(which(fit$lfsr < 0.05), 2L)
  expect_gt(sum(test_genes(data$y, sub("nt.*", "nt", data$labels), "nt")$fdr < 0.05), 50)
})

test_that("where cells have many guides, every cell with a control is a control cell", {
  guides <- withr::with_seed(1, matrix(rbinom(3000, 1, 0.4), 300))
  tests <- test_genes(screen$y, guides, "guide10", test = "welch")
  expect_equal(tests[1:60, 3:4], by_t_test(guides[, 1] == 1, guides[, 10] > guides[, 1])[1:2])
})
