pilot <- toy_regression(25, 40)$x

covariances <- c(
  list(
    cov_independent(40),
    cov_ar1(40, -0.7),
    cov_blocks(40, 7, 0.6),
    cov_matrix(4 * cor(pilot)),
    cov_sample(pilot),
    cov_sample(pilot[, 1:10]),
    cov_network(fit_network(pilot, 0.2))
  ),
  lapply(c("random", "scale_free", "small_world", "hub"), cov_graph, genes = 40, seed = 1)
)

test_that("dense forms match their definitions", {
  dense <- lapply(covariances, function(covariance) unname(as.matrix(covariance)))
  block <- (0:39) %/% 7
  expect_equal(dense[[1]], diag(40))
  expect_equal(dense[[2]], (-0.7)^abs(outer(1:40, 1:40, "-")))
  expect_equal(dense[[3]], 0.6 * outer(block, block, "==") + 0.4 * diag(40))
  expect_near(dense[[4]], 4 * cor(pilot), 1e-6)
  expect_near(dense[[5]], cor(pilot) + 1e-5 * diag(40), 1e-12)
  expect_near(dense[[6]], cor(pilot[, 1:10]) + 1e-5 * diag(10), 1e-12)
  expect_near(dense[[7]], solve(as.matrix(precision(fit_network(pilot, 0.2)))), 1e-10)
  for (graph in dense[8:11]) {
    expect_equal(diag(graph), rep(1, 40))
  }
})

test_that("simulated data have the stated covariance, signal and noise", {
  for (covariance in covariances) {
    sigma <- as.matrix(covariance)
    beta <- beta_pattern(ncol(sigma), 6, placement = "first", signs = "positive")
    model <- regression_model(covariance, beta, snr = 2, intercept = 3)
    expect_equal(model$sigma^2, drop(beta %*% sigma %*% beta) / 2)
    data <- simulate_data(model, 20000, seed = 1)
    expect_near(cov(data$x) / sigma[1, 1], sigma / sigma[1, 1], 0.045)
    expect_equal(sd(data$y - data$x %*% beta), model$sigma, tolerance = 0.02)
    expect_near(mean(data$y), 3, 4 * sd(data$y) / sqrt(20000))
    expect_true(all(check_design(model, seed = 1)$passed))
  }
})

test_that("a network with a sparse head and a dense core is drawn and inverted exactly", {
  graph <- cov_graph(900, "random", degree = 6, seed = 1)
  sigma <- solve(as.matrix(graph$precision)) * outer(graph$scale, graph$scale)
  expect_near(as.matrix(graph), sigma, 1e-10)
  expect_near(diag(sigma), rep(1, 900), 1e-10)
  expect_near(cpp_covariance_times(graph, diag(900)[, 1:5], new_job()), sigma[, 1:5], 1e-5)
})

test_that("spectra match eigen(), with repeated eigenvalues too", {
  for (covariance in c(
    covariances,
    list(cov_blocks(600, 20), cov_graph(600, "scale_free", seed = 1))
  )) {
    exact <- eigen(as.matrix(covariance), symmetric = TRUE, only.values = TRUE)$values
    expect_near(tidy(covariance, count = 8)$eigenvalue / exact[1:8], rep(1, 8), 0.005)
  }
})

test_that("a matrix that is no covariance is refused", {
  expect_refusal(
    cov_matrix(matrix(c(1, 0.9, -0.9, 0.9, 1, 0.9, -0.9, 0.9, 1), 3)),
    "not positive semidefinite"
  )
  expect_refusal(cov_matrix(diag(c(1, -1))), "not positive semidefinite")
  expect_refusal(cov_matrix(matrix(c(1, 0.2, 0.5, 1), 2)), "symmetric")
  expect_refusal(cov_matrix(pilot), "square")
})

test_that("graphs have the shapes that their names promise", {
  graphs <- lapply(
    stats::setNames(nm = c("random", "scale_free", "small_world", "hub")),
    function(type) {
      igraph::graph_from_data_frame(
        tidy(cov_graph(1000, type, degree = 6, seed = 1), "edges"),
        directed = FALSE
      )
    }
  )
  degrees <- lapply(graphs, igraph::degree)
  expect_near(vapply(degrees[1:3], mean, 0), rep(6, 3), 0.2)
  expect_lt(max(degrees$random), 20)
  # With three edges for each new gene, a share of 12 / (k (k + 1)) has degree k or more.
  tail <- c(6, 12, 24)
  expect_near(
    log(colMeans(outer(degrees$scale_free, tail, ">=")) * tail * (tail + 1) / 12),
    rep(0, 3),
    0.3
  )
  expect_gt(igraph::transitivity(graphs$small_world), 20 * igraph::transitivity(graphs$random))
  expect_lt(igraph::mean_distance(graphs$small_world), 2 * igraph::mean_distance(graphs$random))
  expect_identical(as.vector(table(degrees$hub)), c(950L, 50L))
})

test_that("the user's graph gives exactly its conditional dependences", {
  adjacency <- matrix(0, 4, 4, dimnames = list(letters[1:4], letters[1:4]))
  adjacency[cbind(c(1, 2), c(2, 3))] <- 1
  sigma <- as.matrix(cov_graph(adjacency + t(adjacency)))
  expect_equal(abs(solve(sigma)) > 1e-9, adjacency + t(adjacency) + diag(4) > 0)
  expect_equal(as.matrix(cov_graph(t(adjacency))), sigma)
  expect_equal(as.matrix(cov_graph(igraph::graph_from_adjacency_matrix(adjacency))), sigma)
})

test_that("eigenvectors are right and orthonormal, even where eigenvalues repeat", {
  rank_three <- cov_sample(toy_regression(4, 60)$x)
  for (covariance in list(cov_independent(70), cov_blocks(120, 10), cov_ar1(90), rank_three)) {
    sigma <- as.matrix(covariance)
    pairs <- omicsplan:::spectrum(covariance, nrow(sigma))
    expect_near(pairs$values, eigen(sigma)$values, 1e-4)
    expect_near(crossprod(pairs$vectors), diag(nrow(sigma)), 1e-4)
    expect_near(sigma %*% pairs$vectors, pairs$vectors %*% diag(pairs$values), 1e-4)
  }
})
