# Checks written from the mathematics alone, in double precision.

standardise <- function(x) {
  centred <- sweep(x, 2, colMeans(x))
  sweep(centred, 2, sqrt(colMeans(centred^2)), "/")
}

# Minus the derivative of each sample's loss in its links.
link_residuals <- function(family, y, link, weights) {
  if (family == "cox") {
    return(residuals(survival::coxph(y ~ offset(link[, 1]), weights = weights)))
  }
  switch(
    family,
    gaussian = y - link,
    binomial = y - plogis(link),
    poisson = y - exp(link),
    multinomial = outer(y, levels(y), "==") - exp(link) / rowSums(exp(link))
  )
}

# The worst violation of the elastic net's optimality conditions, as a share of lambda.
penalized_violation <- function(fit, x, y, weights = rep(1, nrow(x)), factors = 1) {
  chosen <- glance(fit)
  share <- weights / sum(weights)
  centre <- function(values) sweep(values, 2, colSums(share * values))
  spread <- function(values) sqrt(colSums(share * centre(values)^2))
  coefficients <- as.matrix(coef(fit))
  link <- (if (fit$family == "cox") x else cbind(1, x)) %*% coefficients
  beta <- utils::tail(coefficients, ncol(x)) * spread(x)
  residual <- share * as.matrix(link_residuals(fit$family, y, link, weights))
  penalty <- chosen$lambda * factors / mean(factors)
  ridge <- penalty * (1 - chosen$alpha) / if (fit$family == "gaussian") spread(cbind(y)) else 1
  pull <- crossprod(centre(x), residual) / spread(x) - ridge * beta
  bound <- penalty * chosen$alpha
  max(
    abs(colSums(residual)),
    ifelse(beta == 0, abs(pull) - bound, abs(pull - bound * sign(beta)))
  ) /
    chosen$lambda
}

ridge_closed_form <- function(x, y, lambda) {
  parts <- svd(standardise(x))
  lambda <- lambda / sqrt(mean((y - mean(y))^2))
  beta <- drop(
    parts$v %*% (parts$d / (parts$d^2 + nrow(x) * lambda) * crossprod(parts$u, y - mean(y)))
  )
  beta <- beta / sqrt(colMeans(sweep(x, 2, colMeans(x))^2))
  unname(c(mean(y) - sum(beta * colMeans(x)), beta))
}

network_violation <- function(fit, x, penalty = fit$rho) {
  omega <- as.matrix(precision(fit))
  gap <- chol2inv(chol(omega)) - cor(x)
  off <- ifelse(omega == 0, abs(gap) - penalty, abs(gap - penalty * sign(omega)))
  diag(off) <- abs(diag(gap))
  max(off)
}

# glmnet, converged far beyond its default. Its later versions take these settings in `control`.
tight_glmnet <- function(fitter, ...) {
  settings <- list(thresh = 1e-13, maxit = 1e7)
  if ("control" %in% names(formals(glmnet::glmnet))) {
    settings <- list(control = settings)
  }
  if ("cox.ties" %in% names(formals(glmnet::glmnet))) {
    settings$cox.ties <- "efron"
  }
  rlang::inject(fitter(..., !!!settings))
}
