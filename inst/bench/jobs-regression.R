# Benchmark jobs for penalised regression, PCR and the sparsity study.

regression_inputs <- list(
  "90 x 1,500" = function() module_regression(90, 1500, 10),
  "120 x 1,000" = function() module_regression(120, 1000, 10),
  "300 x 17,205" = function() module_regression(300, 17205, 20, 0.3),
  "1,000 x 17,205" = function() module_regression(1000, 17205, 50, 0.3),
  "5,000 x 500" = function() module_regression(5000, 500, 50, 0.3),
  riboflavin = function() {
    data <- riboflavin()
    if (!is.null(data)) c(data, list(folds = rep_len(1:10, length(data$y))))
  }
)

two_classes <- function(data) {
  data$y <- data$y > stats::median(data$y)
  data
}

cv_error_ratio <- function(data, ours, peer) {
  sprintf("CV error %.3f of the peer's", glance(ours)$cv_error / min(peer$cvm))
}

penalized_job <- function(input, job, alpha, prepare = identity) {
  family <- function(data) if (is.logical(data$y)) "binomial" else "gaussian"
  peers <- list(
    glmnet = function(data) {
      glmnet::cv.glmnet(data$x, data$y, family = family(data), alpha = alpha, foldid = data$folds)
    },
    adelie = function(data) {
      response <- adelie::glm.gaussian(data$y)
      adelie::cv.grpnet(data$x, response, alpha = alpha, foldid = data$folds, n_threads = 2)
    },
    biglasso = function(data) {
      x <- bigmemory::as.big.matrix(data$x, shared = FALSE)
      penalty <- if (alpha < 1) "enet" else "lasso"
      biglasso::cv.biglasso(
        x,
        data$y,
        penalty = penalty,
        alpha = alpha,
        cv.ind = data$folds,
        ncores = 1
      )
    }
  )
  list(
    job = job,
    input = input,
    data = function() {
      data <- regression_inputs[[input]]()
      if (!is.null(data)) prepare(data)
    },
    ours = function(data, threads) {
      fit_penalized(data$x, data$y, alpha, folds = data$folds, threads = threads)
    },
    peers = if (job %in% c("Lasso", "Elastic net")) peers else peers["glmnet"],
    accuracy = cv_error_ratio
  )
}

pcr_job <- function(input) {
  list(
    job = "PCR",
    input = input,
    data = regression_inputs[[input]],
    ours = function(data, threads) {
      fit_pcr(data$x, data$y, folds = data$folds, pca = "once", threads = threads)
    },
    peers = list(glmnet = function(data) {
      components <- stats::prcomp(data$x, scale. = TRUE)
      count <- which(cumsum(components$sdev^2) >= 0.9 * ncol(data$x))[1]
      glmnet::cv.glmnet(components$x[, seq_len(count)], data$y, foldid = data$folds)
    }),
    accuracy = cv_error_ratio
  )
}

# The loop that one would write by hand: a row for each fit.
sparsity_loop <- function(replicates) {
  set.seed(1)
  alphas <- list(ridge = 0, lasso = 1, elastic_net = c(0.1, 0.25, 0.5, 0.75, 0.9))
  one_replicate <- function(model, nonzero) {
    beta <- beta_pattern(1000, nonzero, size = sqrt(2.5 / nonzero))
    x <- matrix(stats::rnorm(320 * 1000), 320)
    y <- drop(x %*% beta) + stats::rnorm(320)
    folds <- sample(rep_len(1:10, 120))
    mse <- vapply(
      alphas,
      function(tried) {
        fits <- lapply(tried, function(alpha) {
          glmnet::cv.glmnet(x[1:120, ], y[1:120], alpha = alpha, foldid = folds)
        })
        best <- fits[[which.min(vapply(fits, function(fit) min(fit$cvm), 0))]]
        mean((y[-(1:120)] - stats::predict(best, x[-(1:120), ], s = "lambda.min"))^2)
      },
      0
    )
    data.frame(model = model, method = names(mse), mse = mse)
  }
  do.call(rbind, Map(one_replicate, rep(c("sparse", "dense"), replicates), c(10, 400)))
}

# The largest gap between two studies' means, in Monte Carlo standard errors.
largest_gap <- function(ours, peer, metric, by) {
  cells <- function(table) split(table[[metric]], do.call(paste, table[by]))
  gaps <- mapply(
    function(own, other) {
      (mean(own) - mean(other)) / (stats::sd(own) * sqrt(1 / length(own) + 1 / length(other)))
    },
    cells(ours),
    cells(peer)
  )
  sprintf("%d mean errors within %.1f standard errors", length(gaps), max(abs(gaps)))
}

regression_jobs <- function() {
  inputs <- names(regression_inputs)
  sparsity <- list(
    job = "Sparsity study",
    input = "50 replicates",
    data = function() 50,
    ours = function(data, threads) study_sparsity(data, seed = 1, threads = threads),
    peers = list(glmnet = sparsity_loop),
    accuracy = function(data, ours, peer) largest_gap(ours, peer, "mse", c("model", "method"))
  )
  c(
    lapply(inputs, penalized_job, "Lasso", 1),
    lapply(inputs, penalized_job, "Elastic net", 0.5),
    lapply(inputs, penalized_job, "Ridge", 0),
    lapply(inputs, penalized_job, "Logistic lasso", 1, two_classes),
    lapply(inputs[3:4], pcr_job),
    list(sparsity)
  )
}
