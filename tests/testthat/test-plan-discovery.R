# A fifth of the genes have normal effects.
planted_genes <- function(samples, genes, seed) {
  effects <- withr::with_seed(1, rnorm(genes, sd = 0.4) * (seq_len(genes) <= genes / 5))
  withr::with_seed(seed, {
    y <- rnorm(samples)
    list(x = outer(y, effects) + rnorm(samples * genes), y = y, effects = effects)
  })
}

calls_of <- function(data) {
  r <- drop(cor(data$x, data$y))
  p.adjust(pbeta(r^2, 0.5, length(data$y) / 2 - 1, lower.tail = FALSE), "BH") <= 0.05
}

# Synthetic counts of 2,000 genes. In the second half of the samples, a tenth change by `fold`.
drawn_counts <- function(samples, fold = 1, depth = 1) {
  genes <- withr::with_seed(1, list(mean = rlnorm(2000, 4, 1.5), size = rgamma(2000, 4, 0.4)))
  folds <- c(rep(c(fold, 1 / fold), 100), rep(1, 1800))
  means <- depth * genes$mean * outer(folds, seq_len(samples) > samples / 2, "^")
  t(matrix(rnbinom(length(means), mu = means, size = genes$size), 2000))
}

test_that("the genes' correlations are lm()'s, with covariates, classes and missing values", {
  data <- toy_regression(50, 12)
  age <- data$x[, 1] + seq_len(50) / 20
  class <- cut(rank(data$y), 3)
  x <- replace(data$x, 5, NA)
  found <- associate_genes(quietly(read_regression(x, class, covariates = data.frame(age))), 1)
  x[5] <- mean(x[, 1], na.rm = TRUE)
  rest <- residuals(lm(x ~ age))
  expect_equal(
    rowSums(found$correlations^2),
    unname(1 - colSums(residuals(lm(x ~ age + class))^2) / colSums(rest^2))
  )
  values <- eigen(tcrossprod(standardise(rest)), only.values = TRUE)$values[1:48]
  expect_near(found$spectrum, values / mean(values), 1e-4)
})

test_that("empirical Bayes gives the calls and the power of a larger study", {
  pilot <- planted_genes(80, 5000, 2)
  table <- tidy(plan_discovery(pilot$x, pilot$y, 400))
  called <- calls_of(planted_genes(400, 5000, 3))
  expect_near(table$genes / 5000, mean(called), 0.02)
  expect_near(table$power, mean(called[abs(pilot$effects) > 0.1]), 0.12)
})

test_that("a discovery plan covers the truth, and its answer is its table's", {
  pilot <- planted_genes(60, 1000, 2)
  table <- tidy(plan_discovery(pilot$x, pilot$y, c(60, 300)))
  expect_named(table, c("n", t(outer(c("genes", "power"), c("", "_lower", "_upper"), paste0))))
  real <- sum(calls_of(planted_genes(300, 1000, 3)))
  expect_true(table$genes_lower[2] < real && real < table$genes_upper[2])
  plan <- plan_discovery(pilot$x, pilot$y, target = c(genes = table$genes[2]))
  expect_near(glance(plan)$n, 300, 15)
  expect_match(text_of(plan), "false discovery rate of 5%")
  expect_lt(tidy(plan_discovery(pilot$x, pilot$y, 300, fdr = 0.001))$genes, table$genes[2])
  verdict <- function(...) glance(plan_discovery(...))$verdict
  expect_identical(verdict(pilot$x, pilot$y, target = c(genes = 990)), "out of reach")
  expect_false(verdict(pilot$x, rev(pilot$y), target = c(genes = 100)) == "reachable")
  strong <- pilot$y + pilot$x[, 996:1000] / 2
  expect_identical(verdict(strong, pilot$y, target = c(genes = 5)), "reachable")
  expect_refusal(plan_discovery(pilot$x, pilot$y, target = c(r2 = 0.5)), "genes.*power")
})

test_that("with one variance, and every gene changed, the power is the normal test's", {
  sd <- sqrt(log(1 + 0.5^2)) / log(2)
  power <- function(...) {
    tidy(plan_discovery(assay_model(cv = 0.5), n = 24, fold_change = 1.5, changed = 1, ...))$power
  }
  at_level <- function(power, error) pnorm(log2(1.5) / error - qnorm(1 - 0.025 * power))
  expect_near(power(), at_level(power(), sd * sqrt(2 / 12)), 0.01)
  expect_near(power(ratio = 3), at_level(power(ratio = 3), sd * sqrt(1 / 6 + 1 / 18)), 0.01)
  expect_near(power(paired = 0.2), at_level(power(paired = 0.2), sd * sqrt(1.6 / 24)), 0.01)
})

test_that("a tiny pilot of counts gives limma-voom's power, at its own depth and at a tenth", {
  skip_if_not_installed("edgeR")
  withr::local_seed(2)
  pilot <- drawn_counts(8)
  for (depth in c(1, 0.1)) {
    called <- replicate(4, {
      counts <- edgeR::calcNormFactors(edgeR::DGEList(t(drawn_counts(16, 2, depth))))
      fit <- limma::eBayes(limma::lmFit(limma::voom(counts, cbind(1, 1:16 > 8))))
      mean(p.adjust(fit$p.value[, 2], "BH")[1:200] < 0.05)
    })
    plan <- quietly(plan_discovery(pilot, n = 16, reads = depth * mean(rowSums(pilot))))
    expect_near(tidy(plan)$power, mean(called), 0.05)
    expect_near(mean(tidy(plan, "genes")$power), tidy(plan)$power, 0.03)
  }
})

test_that("the smallest fold change has the power that was asked for", {
  model <- assay_model("cell lines")
  fold <- glance(plan_discovery(model, n = 12, target = c(power = 0.8)))$smallest_fold_change
  expect_near(tidy(plan_discovery(model, n = 12, fold_change = fold))$power, 0.8, 0.01)
})

test_that("with costs the cheapest design is chosen, and a budget is kept", {
  plan <- function(...) {
    model <- assay_model("primary cells")
    plan_discovery(model, target = c(power = 0.8), reads = c(2e6, 1e7, 5e7), ...)
  }
  each <- glance(plan())
  priced <- plan(costs = c(sample = 50, reads = 5), budget = 2000)
  expect_equal(glance(priced)$cost, min(each$n * (50 + 5 * each$reads / 1e6)))
  expect_lte(with(glance(priced), budget_n * (50 + 5 * budget_reads / 1e6)), 2000)
  expect_gt(nrow(ggplot2::layer_data(autoplot(priced))), 0)
  for (name in assay_model()$reference) {
    expect_match(text_of(plan_discovery(assay_model(name))), paste("one public study of", name))
  }
})

test_that("pairs are compared within subjects, and cells are summed", {
  withr::local_seed(1)
  subject <- rep(1:10, each = 2)
  after <- rep(c(FALSE, TRUE), 10)
  x <- 3 * matrix(rnorm(5000), 10)[subject, ] + rnorm(10000, sd = 0.5)
  x[after, 1:50] <- x[after, 1:50] + 1.5
  expect_near(tidy(plan_discovery(x, after, 10, subject = subject))$genes, 52, 6)

  donor <- rep(1:8, each = 30)
  cells <- matrix(rpois(240 * 200, rep(rlnorm(200), each = 240)), 240)
  power <- function(x, ...) tidy(quietly(plan_discovery(x, n = 8, fold_change = 1.5, ...)))$power
  expect_near(power(cells, subject = donor), power(rowsum(cells, donor)), 0.02)
  expect_true(all(diff(power(cells, subject = donor, cells = c(10, 30, 100))) > 0))
})

test_that("a design that cannot be planned is refused with its cause", {
  counts <- withr::with_seed(1, drawn_counts(6))
  group <- rep(c("a", "b"), each = 3)
  expect_refusal(plan_discovery(counts[1, , drop = FALSE]), "at least 2 samples")
  expect_refusal(plan_discovery(counts[3:4, ], group[3:4]), "too few replicates")
  expect_refusal(plan_discovery(counts, group, covariates = data.frame(day = group)), "confounded")
  three <- quietly(plan_discovery(
    counts,
    rep(c("a", "b", "c"), 2),
    30,
    c(power = 0.1),
    fold_change = 2
  ))
  expect_match(text_of(three), "groups of 10, 10 and 10")
  expect_refusal(plan_discovery(counts, fold_change = 1), "no change")
  expect_refusal(plan_discovery(assay_model("cell lines"), reads = 20), "20e6")
  expect_refusal(plan_discovery(log1p(counts), reads = 1e6), "needs read counts")
})
