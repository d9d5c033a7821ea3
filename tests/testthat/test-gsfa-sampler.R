# A joint-distribution test (Geweke 2004). If parameters come from the prior and data from them,
# then a sampler that targets the posterior leaves their joint distribution as it was. So any
# function of the two has the same mean before and after some iterations.

test_priors <- list(
  guide_density = c(3, 3),
  guide_variance = c(5, 4),
  loading_density = c(3, 3),
  loading_variance = c(5, 4),
  spike_ratio = c(5, 0.8),
  noise_variance = c(5, 4)
)

draw_from_prior <- function(terms, genes, factors, mixture) {
  share <- function(count, prior) rbeta(count, prior[1], prior[2])
  variance <- function(count, prior) prior[2] / rgamma(count, prior[1])
  state <- list(
    guide_density = share(terms, test_priors$guide_density),
    guide_variance = variance(terms, test_priors$guide_variance),
    loading_density = share(factors, test_priors$loading_density),
    loading_variance = variance(factors, test_priors$loading_variance),
    spike_ratio = variance(factors, test_priors$spike_ratio),
    noise_variance = variance(genes, test_priors$noise_variance),
    iterations = 0L
  )
  count <- terms * factors
  state$beta <- matrix(
    rbinom(count, 1, state$guide_density) * rnorm(count, sd = sqrt(state$guide_variance)),
    terms
  )
  by_factor <- function(values) matrix(values, genes, factors, byrow = TRUE)
  state$included <- matrix(runif(genes * factors) < by_factor(state$loading_density), genes) * 1
  ratio <- state$included + (1 - state$included) * mixture * by_factor(state$spike_ratio)
  state$loadings <- rnorm(genes * factors) * sqrt(ratio * by_factor(state$loading_variance))
  state
}

joint_statistics <- function(state, design, y) {
  covariance <- tcrossprod(state$loadings) + diag(state$noise_variance)
  residual <- y - design %*% tcrossprod(state$beta, state$loadings)
  c(
    determinant(covariance)$modulus,
    sum(solve(covariance) * crossprod(residual)),
    mean(state$beta^2),
    mean(state$beta != 0),
    mean(state$loadings^2),
    mean(state$included),
    mean(log(state$noise_variance)),
    mean(state$guide_density),
    mean(log(state$guide_variance)),
    mean(state$loading_density),
    mean(log(state$loading_variance)),
    mean(log(state$spike_ratio)),
    mean(state$loading_density * colMeans(state$included)),
    atan(sum(y * (y - residual)) / 20)
  )
}

geweke_scores <- function(prior, route, priors = test_priors, draws = 2500) {
  cells <- 14
  design <- cbind(rep(0:1, 7), rep(c(1, 0, 0), length.out = cells), 1)
  problem <- c(
    gsfa_settings(2, prior, "svd", iterations = 6, keep = 2, priors = priors),
    list(
      at_once = 1,
      design = as_sparse(design),
      terms = 1,
      controls = 0,
      standardise = FALSE,
      route = route
    )
  )
  problems <- withr::with_seed(
    route,
    lapply(seq_len(draws), function(seed) {
      state <- draw_from_prior(3, 4, 2, prior == "mixture")
      z <- design %*% state$beta + rnorm(2 * cells)
      y <- tcrossprod(z, state$loadings) +
        rnorm(4 * cells) * rep(sqrt(state$noise_variance), each = cells)
      c(problem, list(expression = y, resumed = list(state), seed = seed))
    })
  )
  changes <- mapply(
    function(fit, problem) {
      joint_statistics(fit$chains[[1]]$state, design, problem$expression) -
        joint_statistics(problem$resumed[[1]], design, problem$expression)
    },
    cpp_fit_gsfa(problems, new_job()),
    problems
  )
  rowMeans(changes) / (apply(changes, 1, sd) / sqrt(draws) + 1e-12)
}

test_that("the sampler keeps the joint distribution, for both priors and both routes", {
  for (prior in c("spike_slab", "mixture")) {
    for (route in 2:3) {
      expect_lt(max(abs(geweke_scores(prior, route))), 3.7)
    }
  }
})

test_that("that test notices a sampler with a slightly wrong prior", {
  wrong <- modifyList(test_priors, list(noise_variance = c(5, 4.4)))
  expect_gt(max(abs(geweke_scores("spike_slab", 3, wrong))), 5)
})

test_that("the cross-product route agrees with the direct one", {
  data <- toy_screen(300)
  screen <- read_screen(data$y, data$guides)
  fits <- lapply(2:3, function(route) {
    settings <- gsfa_settings(3, "spike_slab", "rotated", 4500, 4000)
    problem <- gsfa_problem(screen, route, settings, new_job())
    problem$route <- route
    new_gsfa(cpp_fit_gsfa(list(problem), new_job())[[1]], screen, problem, new_job())
  })
  expect_near(fits[[1]]$effect, fits[[2]]$effect, 0.03)
  expect_lt(mean(abs(fits[[1]]$lfsr - fits[[2]]$lfsr)), 0.015)
  fitted <- lapply(fits, function(fit) tcrossprod(fit$factors, fit$loadings))
  expect_gt(cor(as.vector(fitted[[1]]), as.vector(fitted[[2]])), 0.999)
})

# The same with direct effects. The terms are two overlapping targets, a control and the constant.
direct_test <- list(
  design = cbind(rep(0:1, 7), rep(c(1, 0, 0), length.out = 14), seq_len(14) > 10, 1),
  sizes = c(0, 0.3, 1.5),
  weights = c(3, 1, 2),
  nuisance = list(
    roles = c(1, 1, 2, 3),
    groups = rep(1, 4),
    guide_weights = rep(1, 4),
    means = cbind(c(0.5, 0, 0, -1), 0, 0, 0),
    variances = cbind(c(0.2, 0, 0.5, 0), 0.1, 0.3, rep(100, 4)),
    drift_variances = c(0.3, 0, 0.5, 0)
  )
)

draw_direct_from_prior <- function(mixture) {
  nuisance <- direct_test$nuisance
  state <- draw_from_prior(4, 4, 2, mixture)
  state$beta[3:4, ] <- 0
  state$drift <- matrix(rnorm(8) * sqrt(nuisance$drift_variances), 4)
  gammas <- matrix(rgamma(12, direct_test$weights), 3)
  state$size_weights <- proportions(gammas, 2)
  sizes <- apply(state$size_weights, 2, function(weights) sample(3, 4, TRUE, weights))
  sizes[, 3:4] <- 1
  offsets <- nuisance$means + rnorm(16) * sqrt(direct_test$sizes[sizes]^2 + nuisance$variances)
  c(state, list(sizes = as.raw(sizes - 1), offsets = writeBin(c(offsets), raw(), size = 4)))
}

offsets_of <- function(state) matrix(readBin(state$offsets, "double", 16, size = 4), 4)

direct_statistics <- function(state, y) {
  offsets <- offsets_of(state)
  sizes <- matrix(as.integer(state$sizes), 4)[, 1:2]
  own <- state
  own$beta <- state$beta + state$drift
  c(
    joint_statistics(own, direct_test$design, y - tcrossprod(direct_test$design, offsets)),
    mean(state$beta != 0),
    rowMeans(state$drift^2),
    colMeans(offsets^2),
    mean(sizes == 0),
    mean(offsets[, 1:2]^2 * (sizes == 2)),
    mean(state$size_weights[3, 1:2] * colMeans(sizes == 2)),
    mean(offsets[, 1:2] * tcrossprod(state$loadings, state$beta[1:2, ]))
  )
}

direct_scores <- function(prior, route, weights = direct_test$weights, draws = 2500) {
  design <- direct_test$design
  problem <- c(
    gsfa_settings(2, prior, "svd", iterations = 6, keep = 2, priors = test_priors),
    list(design = as_sparse(design), terms = 1, controls = 0, standardise = FALSE, route = route),
    list(at_once = 1, nuisance = direct_test$nuisance)
  )
  problem$priors[c("direct_sizes", "direct_weights")] <- list(direct_test$sizes, weights)
  problems <- withr::with_seed(
    route,
    lapply(seq_len(draws), function(seed) {
      state <- draw_direct_from_prior(prior == "mixture")
      z <- design %*% (state$beta + state$drift) + rnorm(28)
      y <- tcrossprod(z, state$loadings) +
        tcrossprod(design, offsets_of(state)) +
        rnorm(56) * rep(sqrt(state$noise_variance), each = 14)
      c(problem, list(expression = y, resumed = list(state), seed = seed))
    })
  )
  changes <- mapply(
    function(fit, problem) {
      direct_statistics(fit$chains[[1]]$state, problem$expression) -
        direct_statistics(problem$resumed[[1]], problem$expression)
    },
    cpp_fit_gsfa(problems, new_job()),
    problems
  )
  rowMeans(changes) / (apply(changes, 1, sd) / sqrt(draws) + 1e-12)
}

test_that("the sampler of direct effects keeps the joint distribution, unless its prior is wrong", {
  for (prior in c("spike_slab", "mixture")) {
    for (route in 2:3) {
      expect_lt(max(abs(direct_scores(prior, route))), 3.7)
    }
  }
  expect_gt(max(abs(direct_scores("spike_slab", 3, c(4, 1, 2)))), 5)
})
