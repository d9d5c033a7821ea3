# Synthetic inputs for the benchmarks and the full-size studies.

# A synthetic stand-in for the 835 x 17,205 Arabidopsis field transcriptome,
# of which only 100 genes are public. As in those
# genes, the first component holds about a tenth of the variance and one or
# two pairs in a thousand have |r| > 0.5.
field_pilot <- function(genes = 17205, samples = 835, seed = 1) {
  set.seed(seed)
  season <- 2 * pi * runif(samples)
  weather <- rnorm(samples)
  drivers <- scale(cbind(cos(season), sin(season), weather, matrix(rnorm(samples * 40), samples)))
  loadings <- matrix(0, genes, ncol(drivers))
  loadings[, 1:3] <- rt(genes * 3, df = 5) * rep(c(0.33, 0.19, 0.12), each = genes)
  module <- 3 + sample(40, genes, replace = TRUE, prob = 1 / (1:40))
  loadings[cbind(seq_len(genes), module)] <- 0.27 * rt(genes, df = 4)
  x <- 5 + 1.5 * (tcrossprod(drivers, loadings) + matrix(rnorm(samples * genes), samples))
  dimnames(x) <- list(paste0("sample", seq_len(samples)), paste0("gene", seq_len(genes)))
  list(x = x, y = 16 + 8 * drivers[, 1] + 2.5 * drivers[, 3] + rnorm(samples, sd = 1.5))
}

# A regression with `nonzero` equal effects, on genes that fall into 20
# modules with within-module correlation `correlation`.
module_regression <- function(n, p, nonzero, correlation = 0, seed = 1) {
  set.seed(seed)
  modules <- matrix(rnorm(n * 20), n)[, sample(20, p, replace = TRUE)]
  x <- sqrt(1 - correlation) * matrix(rnorm(n * p), n) + sqrt(correlation) * modules
  beta <- c(sqrt(2.5 / nonzero) * sample(c(-1, 1), nonzero, replace = TRUE), numeric(p - nonzero))
  list(x = x, y = drop(x %*% beta + rnorm(n)), beta = beta, folds = sample(rep_len(1:10, n)))
}

# A screen from the GSFA model in which guide m shifts factor m by effect[m].
factor_screen <- function(
  cells = 400,
  genes = 500,
  factors = 10,
  effect = 0.6,
  density = 0.2,
  guide_rate = 0.2,
  seed = 1
) {
  set.seed(seed)
  targeted <- seq_along(effect)
  guides <- matrix(
    rbinom(cells * length(effect), 1, guide_rate),
    cells,
    dimnames = list(NULL, paste0("guide", targeted))
  )
  z <- matrix(rnorm(cells * factors), cells)
  z[, targeted] <- z[, targeted] + guides * rep(effect, each = cells)
  w <- matrix(rnorm(genes * factors, sd = sqrt(0.5)) * rbinom(genes * factors, 1, density), genes)
  y <- tcrossprod(z, w) + matrix(rnorm(cells * genes), cells)
  colnames(y) <- paste0("gene", seq_len(genes))
  list(y = y, guides = guides, z = z, w = w)
}
