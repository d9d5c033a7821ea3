# Seeded inputs of odd shapes and scales. Each must give a finite result or one of our own errors.
# `make sanitize` runs many more of them under AddressSanitizer and UBSan.

odd_matrix <- function() {
  n <- sample(c(1:5, 15:17, 33, 70, 260), 1)
  p <- sample(c(1:4, 8, 15:17, 49, 65, 200), 1)
  x <- matrix(
    switch(
      sample(5, 1),
      rnorm(n * p),
      rpois(n * p, 0.2),
      rt(n * p, 1),
      rnorm(n) + 1e-4 * rnorm(n * p),
      rbinom(n * p, 1, 0.5)
    ),
    n
  )
  if (runif(1) < 0.3) {
    x[, sample(p, 1)] <- x[, 1]
  }
  if (runif(1) < 0.3) {
    x[, sample(p, 1)] <- 7
  }
  if (runif(1) < 0.2) {
    x[sample(n, 1), ] <- x[1, ]
  }
  if (runif(1) < 0.3) {
    x <- x * rep(10^sample(c(-200, -8, 0, 8, 90), p, TRUE), each = n) + sample(c(0, 1e6), 1)
  }
  if (runif(1) < 0.05) {
    x[sample(n * p, 1)] <- sample(c(NA, Inf, 1e300), 1)
  }
  if (runif(1) < 0.2) Matrix::Matrix(x, sparse = TRUE, doDiag = FALSE) else x
}

odd_trait <- function(x) {
  n <- nrow(x)
  switch(
    sample(6, 1),
    rnorm(n),
    x[, 1],
    rank(x[, 1]) + rnorm(n),
    runif(n) < 0.2,
    x[, 1] > median(x[, 1]),
    rt(n, 1) * 10^sample(c(-30, 30), 1)
  )
}

pick <- function(...) sample(list(...), 1)[[1]]

odd_calls <- list(
  function(x) {
    fit <- fit_penalized(
      x,
      odd_trait(x),
      pick(0, 0.01, 0.5, 1),
      pick(NULL, NULL, 0, c(1, 1e-3)),
      pick(2, 10),
      pick("plain", "plain", "relaxed", "adaptive", "components")
    )
    c(coef(fit), predict(fit))
  },
  function(x) {
    n <- nrow(x)
    family <- pick("multinomial", "cox", "poisson")
    y <- switch(
      family,
      multinomial = sample(letters[1:3], n, TRUE, c(6, 3, 1)),
      cox = survival::Surv(pick(rexp(n), rpois(n, 2), rank(x[, 1])), runif(n) < 0.6),
      poisson = rpois(n, pick(0.3, 1000))
    )
    fit <- pick(fit_penalized, fit_pcr)(
      x,
      y,
      pick(0.5, 1),
      folds = 3,
      covariates = pick(NULL, rnorm(n)),
      subject = pick(NULL, sample(n, n, TRUE)),
      weights = pick(NULL, rpois(n, 2)),
      family = family
    )
    c(coef(fit), predict(fit, type = "link"))
  },
  function(x) {
    coef(fit_pcr(x, odd_trait(x), pick(0.1, 0.9, 1), pick(2, 10), pick("once", "per_fold")))
  },
  function(x) {
    fit <- fit_network(x, pick(NULL, 0.05, 0.5, 2), pick("lasso", "scale_free"), 2)
    chol(as.matrix(precision(fit)))
  },
  function(x) {
    guides <- pick(NULL, runif(nrow(x)) < 0.3, sample(letters[1:3], nrow(x), TRUE))
    fit <- fit_gsfa(
      x,
      guides,
      pick(NULL, 1, 3),
      pick("spike_slab", "mixture"),
      pick("rotated", "svd", "random"),
      8,
      group = pick(NULL, NULL, sample(2, nrow(x), TRUE)),
      chains = pick(1, 2)
    )
    c(fit$effect, fit$lfsr, fit$factors, fit$loadings)
  },
  function(x) unlist(test_genes(x, sample(c("a", "b", "c"), nrow(x), TRUE), pick(NULL, "a"))[3:5]),
  function(x) {
    as.matrix(normalize_counts(
      x,
      pick(NULL, rnorm(nrow(x))),
      pick(NULL, 2),
      pick("deviance", "pearson")
    ))
  },
  function(x) {
    study <- study_network(
      x,
      odd_trait(x),
      0.4,
      pick(3, 17),
      1,
      list("lasso", "pcr", "ridge"),
      1,
      test_rows = 33
    )
    unlist(study[is.na(study$error), intersect(c("mse", "brier"), names(study))])
  },
  function(x) {
    covariance <- pick(
      cov_ar1(ncol(x), 0.99),
      cov_blocks(ncol(x), 3, 1),
      cov_graph(ncol(x) + 1, pick("random", "scale_free", "small_world", "hub"))
    )
    model <- regression_model(
      covariance,
      rnorm(length(covariance$genes)),
      measurement_error = pick(0, 1)
    )
    c(simulate_data(model, nrow(x))$x, tidy(covariance)$eigenvalue)
  }
)

test_that("odd inputs give a finite result or one of our own errors", {
  first <- as.integer(Sys.getenv("OMICSPLAN_FIRST_INPUT", "1"))
  seeds <- first - 1 + seq_len(as.integer(Sys.getenv("OMICSPLAN_RANDOM_INPUTS", "160")))
  outcomes <- vapply(
    seeds,
    function(seed) {
      withr::local_seed(seed)
      withr::local_options(
        omicsplan.kernels = sample(cpp_supported_kernels(), 1),
        omicsplan.threads = sample(2, 1)
      )
      call <- odd_calls[[seed %% length(odd_calls) + 1]]
      tryCatch(
        if (
          all(is.finite(suppressWarnings(
            quietly(call(odd_matrix())),
            classes = "omicsplan_warning"
          )))
        ) {
          "finite"
        } else {
          "not finite"
        },
        omicsplan_error = function(failure) "refused",
        error = conditionMessage,
        warning = conditionMessage
      )
    },
    ""
  )
  expect_identical(paste(seeds, outcomes)[!outcomes %in% c("finite", "refused")], character())
  expect_gt(mean(outcomes == "finite"), 0.5)
})
