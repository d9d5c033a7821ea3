# Two hubs that most genes follow, which the solver for large hubs takes.
hub_genes <- function(genes = 700, samples = 300) {
  withr::with_seed(1, {
    hubs <- matrix(rnorm(2 * samples), samples)
    cbind(
      hubs,
      hubs[, rep_len(1:2, genes)] *
        rep(runif(genes, 0.5, 1), each = samples) +
        rnorm(samples * genes)
    )
  })
}

reweighted_penalty <- function(fit) {
  omega <- as.matrix(precision(fit))
  weights <- pmax(1 / (rowSums(abs(omega)) - diag(omega) + 1), 1e-3 / fit$rho)
  fit$rho * outer(weights, weights, "+") / 2
}

test_that("fits are symmetric, positive definite and optimal", {
  cases <- expand.grid(
    n = c(15, 200),
    p = c(2, 40, 150),
    correlation = c(0.2, 0.95),
    rho = c(0.05, 0.4)
  )
  for (i in seq_len(nrow(cases))) {
    x <- toy_regression(cases$n[i], cases$p[i], correlation = cases$correlation[i], seed = i)$x
    fit <- fit_network(x, cases$rho[i])
    expect_s4_class(precision(fit), "dsCMatrix")
    violation <- network_violation(fit, x)
    expect_lt(violation, 1e-3)
    expect_near(glance(fit)$optimality, violation, 2e-5)
  }
})

test_that("two genes match the closed form", {
  x <- toy_regression(100, 5)$x[, 1:2]
  x[, 2] <- x[, 2] + x[, 1]
  shrunk <- cor(x)[1, 2] - 0.2
  fit <- fit_network(x, 0.2)
  expect_near(as.matrix(precision(fit)), solve(matrix(c(1, shrunk, shrunk, 1), 2)), 1e-4)
  expect_near(tidy(fit)$partial_correlation, shrunk, 1e-4)
})

test_that("a fit matches glassoFast", {
  skip_if_not_installed("glassoFast")
  x <- toy_regression(60, 120, correlation = 0.6)$x
  peer <- glassoFast::glassoFast(cor(x), 0.3 * (1 - diag(120)), thr = 1e-8)
  expect_near(as.matrix(precision(fit_network(x, 0.3))), peer$wi, 1e-3)
})

test_that("each reweighting solves its weighted problem, with hubs or without", {
  for (x in list(toy_regression(60, 80, correlation = 0.6)$x, hub_genes())) {
    before <- fit_network(x, 0.35)
    expect_lt(network_violation(before, x), 1e-3)
    for (steps in 1:2) {
      after <- fit_network(x, 0.35, "scale_free", reweight = steps)
      expect_lt(network_violation(after, x, reweighted_penalty(before)), 1e-3)
      before <- after
    }
  }
  expect_gt(glance(after)$max_degree, 300)
})

test_that("twin genes, few samples and smooth curves get the last reweighting that converges", {
  for (seed in 1:4) {
    x <- toy_regression(60, 20, seed = seed)$x
    curves <- withr::with_seed(seed, apply(apply(matrix(rnorm(60 * 30), 30), 2, cumsum), 2, cumsum))
    inputs <- list(cbind(x, a = x[, 1], b = -x[, 2], c = x[, 1]), x[1:6, ], t(curves))
    for (input in inputs) {
      fit_after <- function(steps) quietly(fit_network(input, 0.05, "scale_free", reweight = steps))
      fit <- expect_no_warning(fit_after(10))
      steps <- length(fit$objectives) - 1
      expect_gt(steps, 0)
      expect_lt(network_violation(fit, input, reweighted_penalty(fit_after(steps - 1))), 1.1e-3)
    }
  }
  with_message(fit_network(t(curves), 0.01, "scale_free"), "after [0-4] of 5 reweightings")
})

test_that("a box too narrow for single precision gives a network that owns up to its error", {
  for (seed in 1:12) {
    x <- toy_regression(10, 20 + seed, seed = seed)$x
    fit <- suppressWarnings(quietly(fit_network(x, 2e-4, "scale_free")))
    expect_identical(glance(fit)$converged, glance(fit)$optimality <= 1e-3)
    expect_equal(glance(fit)$optimality, network_violation(fit, x), tolerance = 0.2)
  }
})

test_that("genes that are sorted by module give the same network", {
  x <- leukaemia_genes(2100)
  sorted <- hclust(as.dist(1 - abs(cor(x))), "average")$order
  fits <- lapply(list(x[, sorted], x), fit_network, 0.3)
  expect_true(glance(fits[[1]])$converged)
  expect_lt(max(abs(precision(fits[[1]]) - precision(fits[[2]])[sorted, sorted])), 0.002)
})

test_that("a large network's last reweighting is optimal, though those before it are rough", {
  x <- leukaemia_genes(2300)
  fits <- lapply(1:2, function(steps) fit_network(x, 0.45, "scale_free", reweight = steps))
  expect_lt(network_violation(fits[[2]], x, reweighted_penalty(fits[[1]])), 1e-3)
  objectives <- lapply(fits, function(fit) tidy(fit, "reweighting")$objective)
  expect_near(objectives[[2]][1:2], objectives[[1]], 0.01)
})

test_that("1,000 leukaemia genes converge, and each reweighting improves the objective", {
  x <- leukaemia_genes(1000)
  objective <- function(fit) {
    omega <- as.matrix(precision(fit))
    2 *
      sum(log(diag(chol(omega)))) -
      sum(cor(x) * omega) -
      0.5 * sum(log(rowSums(abs(omega)) - diag(omega) + 1))
  }
  fits <- lapply(0:5, function(steps) fit_network(x, 0.5, "scale_free", reweight = steps))
  expect_lt(network_violation(fits[[1]], x), 1e-3)
  expect_lt(network_violation(fits[[6]], x, reweighted_penalty(fits[[5]])), 1e-3)
  objectives <- vapply(fits, objective, 0)
  expect_true(all(diff(objectives) > 0))
  expect_near(tidy(fits[[6]], "reweighting")$objective, objectives, 0.01)
})

test_that("rho is chosen by the extended BIC", {
  x <- simulate_data(regression_model(cov_ar1(30, 0.6), numeric(30)), 400, seed = 1)$x
  fit <- expect_silent(fit_network(x, gamma = 0.5))
  path <- tidy(fit, "path")
  omega <- as.matrix(precision(fit))
  edges <- nrow(tidy(fit))
  ebic <- -400 *
    (determinant(omega)$modulus[1] - sum(cor(x) * omega)) +
    edges * (log(400) + 2 * log(30))
  expect_equal(min(path$ebic), ebic, tolerance = 1e-6)
  expect_identical(fit$rho, path$rho[which.min(path$ebic)])
  expect_true(all(omega[cbind(1:29, 2:30)] < 0))
  with_message(fit_network(x, c(0.5, 0.4)), "dense end of the grid")
})

test_that("the grid finds the least extended BIC, past an earlier minimum", {
  # glassoFast gives the same value at this rho.
  fit <- expect_silent(fit_network(leukaemia_genes(80), gamma = 0.5))
  expect_gt(fit$path$ebic[2], fit$path$ebic[1])
  expect_identical(glance(fit)$edges, 663L)
  expect_near(min(fit$path$ebic), 9195, 1)
})

test_that("a large network's grid stops early, but not before its least extended BIC", {
  # Edges within the groups cost more than they gain until they are shrunken less.
  x <- withr::with_seed(1, {
    matrix(rnorm(100 * 12), 100)[, rep(1:12, each = 20)] + 0.5 * rnorm(100 * 240)
  })
  fit <- expect_silent(fit_network(x, gamma = 0.5))
  whole <- fit_network(x, fit$path$rho[1] * 0.85^(0:19))
  expect_true(all(whole$path$ebic[2:3] > whole$path$ebic[1]))
  expect_gt(which.min(whole$path$ebic), 3)
  expect_equal(fit$rho, whole$rho)
  expect_lt(length(fit$path$rho), 20)
})

test_that("the message names the end of the grid, or says that density cut it short", {
  walks <- withr::with_seed(1, t(apply(matrix(rnorm(300 * 40), 300), 1, cumsum)))
  with_message(fit_network(walks, c(0.3, 0.2)), "dense end of the grid")
  with_message(fit_network(walks, c(0.95, 0.5), gamma = 50), "sparse end of the grid")
  alike <- withr::with_seed(1, rnorm(50) + matrix(rnorm(50 * 210, sd = 0.02), 50))
  with_message(fit_network(alike, gamma = 0.5), "may be lower at a smaller")
})
