gain_on <- function(fit, x) {
  omega <- as.matrix(precision(fit))
  (determinant(omega)$modulus[1] - sum(cor(x) * omega)) / ncol(x) + 1
}

chain_genes <- function(samples, genes = 30, seed = 1) {
  simulate_data(regression_model(cov_ar1(genes, 0.6), numeric(genes)), samples, seed = seed)$x
}

test_that("the default network explains other patients nearly as well as the best penalty", {
  x <- leukaemia_genes(120)
  own <- x[c(TRUE, FALSE), ]
  other <- x[c(FALSE, TRUE), ]
  fit <- expect_silent(fit_network(own, seed = 1))
  best <- max(vapply(0.5 * 0.8^(0:12), \(rho) gain_on(fit_network(own, rho), other), 0))
  expect_gt(gain_on(fit, other), 0.9 * best)
  expect_lt(network_violation(fit, own), 1e-3)

  edges <- tidy(fit)
  again <- tidy(fit_network(other, seed = 1))
  back <- paste(edges$from, edges$to) %in% paste(again$from, again$to)
  expect_gt(mean(back[edges$stability >= 0.9]), 0.7)
  expect_lt(mean(back[edges$stability < 0.3]), 0.4)
  shuffled <- withr::with_seed(1, apply(own, 2, sample))
  expect_lt(glance(fit_network(shuffled, seed = 1))$edges, 30)
})

test_that("the held-out gain is that of new samples, and the stable edges are the true ones", {
  fit <- fit_network(chain_genes(600), seed = 1)
  # A chain's own precision gains -log(1 - 0.6^2) for each of its 29 links.
  expect_near(max(tidy(fit, "path")$gain), -log(1 - 0.36) * 29 / 30, 0.06)
  stable <- subset(tidy(fit), stability >= 0.9 & partial_correlation > 0.1)
  genes <- rownames(precision(fit))
  expect_identical(match(stable$to, genes) - match(stable$from, genes), rep(1L, 29))
  expect_identical(glance(fit)$stable_edges, sum(tidy(fit)$stability >= 0.9))
})

test_that("a seed fixes the default network, whatever the threads, and a given rho draws nothing", {
  x <- chain_genes(60)
  expect_identical(fit_network(x, seed = 3, threads = 1), fit_network(x, seed = 3, threads = 2))
  withr::local_seed(1)
  before <- .Random.seed
  expect_true(all(is.na(tidy(fit_network(x, 0.3))$stability)))
  expect_identical(.Random.seed, before)
  expect_false(anyNA(tidy(fit_network(x, 0.3, "scale_free", stability = TRUE))$stability))
})

test_that("covariates are removed as lm() removes them, and leave no network behind", {
  withr::local_seed(1)
  sheet <- data.frame(batch = rep(letters[1:15], 4), age = rnorm(60, 50, 10))
  shifts <- model.matrix(~ batch + scale(age), sheet) %*% matrix(rnorm(16 * 80, sd = 2), 16)
  x <- unname(shifts) + rnorm(60 * 80)
  expect_near(
    as.matrix(precision(fit_network(x, 0.2, covariates = sheet))),
    as.matrix(precision(fit_network(unname(residuals(lm(x ~ batch + age, sheet))), 0.2))),
    1e-3
  )
  expect_gt(glance(fit_network(x, seed = 1))$edges, 200)
  expect_lt(glance(fit_network(x, covariates = sheet, seed = 1))$edges, 20)
  sheet$age[3] <- NA
  expect_refusal(fit_network(x, covariates = sheet), "age.*missing")
})

test_that("modules are the groups of correlated genes, and the graph names a hub of each", {
  withr::local_seed(1)
  group <- rep(1:3, c(12, 8, 5))
  x <- cbind(matrix(rnorm(900), 300)[, group], 0) + rnorm(300 * 26, sd = 0.8)
  colnames(x) <- paste0("{g", 1:26, "}")
  fit <- fit_network(x, 0.25, seed = 1, stability = TRUE)
  expect_identical(tidy(fit, "degrees")$module, c(group, NA))
  named <- ggplot2::layer_data(autoplot(fit), 3)$label
  expect_setequal(group[match(named, colnames(x))], 1:3)
})

test_that("a wild sample, which would join every gene, is named", {
  x <- chain_genes(100)
  x[7, ] <- x[7, ] + 30
  with_message(fit_network(x, 0.3), "1 sample is far from all others.*7")
})
