# A fit's coefficients along its path, and the links that they give.

# The first release stored no terms beside its coefficients.
fit_genes <- function(fit) {
  utils::head(fit$terms %||% names(fit$coefficients)[-1], length(fit$gene_sd))
}

# The intercepts and then the terms, with a column for each link.
solution_matrix <- function(path, position, terms) {
  solution <- path$solutions[[position]]
  links <- length(solution$intercepts)
  values <- matrix(0, terms, links)
  values[solution$which] <- solution$values
  own <- if (length(path$basis) > 0) path$coordinates[, (position - 1) * links + seq_len(links)]
  if (any(own != 0)) {
    values <- unpack_basis(path$basis, terms) %*% own
  }
  rbind(solution$intercepts, values)
}

# The core gives the basis of a ridge or component fit's coefficients in single precision.
unpack_basis <- function(basis, terms) {
  if (!is.raw(basis)) {
    return(basis)
  }
  matrix(readBin(basis, "double", length(basis) / 4, size = 4, endian = "little"), terms)
}

check_path <- function(fit) {
  fit[["path"]] %||%
    refuse("A fit saved by omicsplan 0.1.0 has only its chosen lambda. Fit it again.")
}

# As coef() gives them: a named vector, or for many classes a matrix.
path_coefficients <- function(fit, lambda) {
  path <- check_path(fit)
  at <- function(position) solution_matrix(path, position, length(fit$terms))
  values <- if (is.character(lambda)) {
    at(path[[check_choice(lambda, c("min", "1se"))]])
  } else {
    place <- path_position(path, check_number(lambda, 0), length(fit$terms), fit$unpenalised)
    at(floor(place)) * (1 - place %% 1) + at(ceiling(place)) * (place %% 1)
  }
  name_coefficients(
    fit,
    values,
    free = identical(lambda, 0) || (is.character(lambda) && path$lambda[path[[lambda]]] == 0)
  )
}

# A lasso's coefficients are straight in lambda between the points where a gene enters or leaves.
path_position <- function(path, lambda, terms, unpenalised) {
  lambdas <- path$lambda
  exact <- which(abs(lambdas - lambda) <= 1e-9 * lambda)
  first <- solution_matrix(path, 1, terms)
  # Above a first point that has no penalised gene, nothing changes.
  empty <- sum(first[-1, ] != 0) <= length(unpenalised) * ncol(first)
  if (length(exact) > 0 || (lambda > lambdas[1] && empty)) {
    return(c(exact, 1)[1])
  }
  if (lambda > lambdas[1] || lambda < min(lambdas)) {
    refuse(c(
      "{.arg lambda} is {figure(lambda)}, and the path runs from {figure(lambdas[1])} to
       {figure(min(lambdas))}.",
      i = "Fit again with {.code whole_path = TRUE}, or give it to {.fn fit_penalized} in
           {.arg lambda}."
    ))
  }
  stats::approx(lambdas, seq_along(lambdas), lambda)$y
}

# What is unpenalised, or all if the fit is `free`, can move together in every class, so it is made
# to sum to zero.
name_coefficients <- function(fit, values, free = FALSE) {
  dimnames(values) <- list(c("(Intercept)", fit$terms), if (ncol(values) > 1) fit$classes)
  if (ncol(values) > 1) {
    rows <- if (free) TRUE else c(1, 1 + fit$unpenalised)
    values[rows, ] <- values[rows, , drop = FALSE] - rowMeans(values[rows, , drop = FALSE])
  }
  drop_link(if (family_of(fit)$has_intercept) values else values[-1, , drop = FALSE])
}

slopes_of <- function(fit, coefficients) {
  coefficients <- as.matrix(coefficients)
  if (family_of(fit)$has_intercept) coefficients[-1, , drop = FALSE] else coefficients
}

# Samples by links.
linear_link <- function(fit, coefficients, x) {
  slopes <- slopes_of(fit, coefficients)
  used <- which(rowSums(slopes != 0) > 0)
  link <- if (length(used) >= ncol(x) / 4) as.matrix(x %*% slopes)
  if (is.null(link) || anyNA(link)) {
    filled <- fill_missing(x[, used, drop = FALSE], fit$means[used])
    link <- as.matrix(filled %*% slopes[used, , drop = FALSE])
  }
  dimnames(link) <- list(rownames(x), NULL)
  if (family_of(fit)$has_intercept) {
    link + rep(unname(as.matrix(coefficients)[1, ]), each = nrow(link))
  } else {
    link
  }
}

fill_missing <- function(x, means) {
  at <- which(is.na(stored_numbers(x)))
  if (is.matrix(x)) {
    x[at] <- means[(at - 1) %/% nrow(x) + 1]
  } else {
    x@x[at] <- means[findInterval(at - 1, x@p)]
  }
  x
}

coefficient_table <- function(coefficients, ...) {
  coefficients <- as.matrix(coefficients)
  new_table(
    ...,
    class = rep(colnames(coefficients), each = nrow(coefficients)),
    term = rep(rownames(coefficients), ncol(coefficients)),
    estimate = c(coefficients)
  )
}

# Every term that is not zero somewhere on the path, at every lambda.
path_table <- function(fit) {
  lambdas <- check_path(fit)$lambda
  fit$path$basis <- unpack_basis(fit$path$basis, length(fit$terms))
  shape <- coefficient_table(fit$coefficients)
  estimates <- vapply(
    lambdas,
    function(lambda) unname(c(path_coefficients(fit, lambda))),
    shape$estimate
  )
  estimates <- matrix(estimates, nrow(shape))
  shown <- which(rowSums(estimates != 0) > 0)
  table <- new_table(
    lambda = rep(lambdas, each = length(shown)),
    !!!shape[rep(shown, length(lambdas)), ]
  )
  table$estimate <- c(estimates[shown, ])
  table
}
