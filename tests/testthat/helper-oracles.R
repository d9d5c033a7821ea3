# Checks written from the mathematics alone, in double precision.

standardise <- function(x) {
  centred <- sweep(x, 2, colMeans(x))
  sweep(centred, 2, sqrt(colMeans(centred^2)), "/")
}

# The worst violation of the elastic net's optimality conditions, as a share of lambda.
penalized_violation <- function(fit, x, y) {
  chosen <- glance(fit)
  beta <- coef(fit)[-1] * sqrt(colMeans(sweep(x, 2, colMeans(x))^2))
  link <- drop(coef(fit)[1] + x %*% coef(fit)[-1])
  residual <- y - if (is.logical(y)) plogis(link) else link
  pull <- drop(crossprod(standardise(x), residual)) /
    nrow(x) -
    chosen$lambda * (1 - chosen$alpha) * beta
  bound <- chosen$lambda * chosen$alpha
  max(abs(mean(residual)), ifelse(beta == 0, abs(pull) - bound, abs(pull - bound * sign(beta)))) /
    chosen$lambda
}

ridge_closed_form <- function(x, y, lambda) {
  parts <- svd(standardise(x))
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
  rlang::inject(fitter(..., !!!settings))
}
