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
  effects <- fit_effects(associate_genes(read_regression(pilot$x, pilot$y), 1))
  called <- calls_of(planted_genes(400, 5000, 3))
  expect_near(called_share(effects, 320, 0.05), mean(called), 0.02)
  power <- mean(called[abs(pilot$effects) > 0.1])
  expect_near(power_at_share(effects, mean(called), 0.05), power, 0.12)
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
  expect_identical(
    glance(plan_discovery(pilot$x, pilot$y, target = c(genes = 990)))$verdict,
    "out of reach"
  )
  expect_identical(
    glance(plan_discovery(pilot$x, rev(pilot$y), target = c(genes = 100)))$n,
    NA_integer_
  )
  strong <- pilot$y + pilot$x[, 996:1000] / 2
  expect_identical(
    glance(plan_discovery(strong, pilot$y, target = c(genes = 5)))$verdict,
    "reachable"
  )
  expect_refusal(plan_discovery(pilot$x, pilot$y, target = c(r2 = 0.5)), "genes.*power")
})
