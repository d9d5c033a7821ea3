# The published start, from svd() and least squares. `signs` orient the singular vectors.
published_start <- function(y, design, signs) {
  factors <- length(signs)
  y <- scale(y) * sqrt(nrow(y) / (nrow(y) - 1))
  parts <- svd(y, factors, factors)
  z <- parts$u %*% diag(signs * sqrt(parts$d[seq_len(factors)]))
  z <- z / sqrt(mean(z^2))
  largest <- function(values, count) values * (rank(-abs(values)) <= count)
  loadings <- largest(unname(t(qr.solve(z, y))), 0.8 * ncol(y) * factors - 1)
  beta <- t(apply(design == 1, 2, function(cells) colMeans(z[cells, ])))
  list(
    beta = largest(unname(beta), length(beta) / 2 - 1),
    guide_density = rep(0.2, ncol(design)),
    guide_variance = rep(1, ncol(design)),
    loadings = loadings,
    included = (loadings != 0) * 1,
    loading_density = rep(0.2, factors),
    loading_variance = rep(1, factors),
    spike_ratio = rep(0.25, factors),
    noise_variance = rep(1, ncol(y)),
    iterations = 0L
  )
}

test_that("a chain from the SVD start equals one from that start worked out in R", {
  data <- withr::with_seed(1, {
    guides <- cbind(a = rbinom(120, 1, 0.3), b = rbinom(120, 1, 0.3))
    z <- guides %*% diag(c(1.5, -1)) + rnorm(240)
    list(guides = guides, y = tcrossprod(z, matrix(rnorm(40), 20)) + rnorm(2400))
  })
  screen <- read_screen(data$y, data$guides)
  for (prior in c("spike_slab", "mixture")) {
    for (route in 2:3) {
      method <- study_method(
        "gsfa",
        factors = 2,
        prior = prior,
        start = "svd",
        iterations = 4,
        direct = FALSE
      )
      problem <- gsfa_problem(screen, 1, method, new_job())
      problem$route <- route
      last_state <- function(resumed) {
        problem$resumed <- resumed
        cpp_fit_gsfa(list(problem), new_job())[[1]]$chains[[1]]$state
      }
      state <- last_state(list())
      signs <- sign(colSums(state$loadings * svd(scale(data$y), 2, 2)$v))
      start <- published_start(data$y, cbind(data$guides, 1), signs)
      expect_equal(last_state(list(modifyList(state, start))), state, tolerance = 1e-3)
    }
  }
})
