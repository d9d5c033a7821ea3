#' Learn a gene network
#'
#' Joins two genes by an edge when they are correlated even after all the other genes are allowed
#' for. A penalty, `rho`, sets how strong that partial correlation must be. By default the penalty
#' is chosen by how well the network explains samples that it has not seen, and each edge gets a
#' stability that says how far to trust it. The genes can be any features, such as proteins or
#' metabolites. `vignette("networks")` is a worked example.
#'
#' @details
#' The method is the graphical lasso: with `S` the genes' correlation matrix, it maximises
#' `log det(O) - tr(S O) - rho * sum(abs(O[i, j]))` over precision matrices `O`. The diagonal is not
#' penalised.
#'
#' **The default penalty.** The samples are cut into six folds. Networks are fitted without a fold,
#' at penalties that fall by 20% at each step, and scored by their log likelihood on that fold. The
#' *gain* is that score less the score of a network without edges, for each gene. The largest
#' penalty with 97.5% of the best gain is taken. If no gain is beyond chance, the network has no
#' edges. With over 500 genes, two of the folds are enough, and with over 2,000 the penalty is
#' chosen on a random 2,000 of them.
#'
#' **Stability.** The network that explains new samples best has many weak edges, and most of those
#' would not be found again. An edge's stability is the share of ten random splits of the samples in
#' which the networks of both halves have it, with the same sign. (A half's penalty is larger, by
#' the square root of two.)
#' Show and interpret the edges with a stability of 0.9
#' or more; `vignette("performance")` says how often they come back in other samples. Stability
#' treats the samples as independent, so it is too high when one subject gave several.
#'
#' **The extended BIC.** With several values of `rho`, or with a `gamma`, the penalty is the one of
#' least extended BIC, as in Okinaga et al. (2021). That rule gives very sparse networks from a few
#' hundred samples. Without `rho`, its grid starts just under the largest correlation and falls by
#' 15% at each step, to 0.01. With over 200 genes it stops once a generous forecast finds no lower
#' value ahead, or at a fit with more than 60 edges for each gene or 100,000 in all. A message says
#' when the least value is at an end of the grid, or when that limit cut the grid short.
#'
#' **Hubs.** `penalty = "scale_free"` favours hubs, through a log penalty on each gene's total
#' connection. Each reweighting gives gene `i` the weight `1 / (1 + sum(abs(O[i, -i])))`, and refits
#' with the penalty on a pair multiplied by the mean of its two weights. With duplicated genes, or
#' more genes than samples, a log penalty has no optimum. So no weight falls under `0.001 / rho`,
#' and past that point the penalty is linear. Reweighting stops early once it gains nothing, or with
#' a message if the next fit does not converge. Where over 2,000 genes are connected, the
#' reweightings before the last stop once no covariance moves by 0.0002.
#'
#' A fit has converged when its precision matrix, inverted afresh, meets every optimality condition
#' to 0.001. The memory needed is about 13 bytes for each pair of genes, taken both ways, or as
#' little as 4 if the network falls into small parts. A dense network, which reweighting can make
#' of a sparse one, can need twice as much, and is refused when the fit finds that it would pass the
#' limit.
#'
#' @inheritParams fit_penalized
#' @param rho One or more positive penalties, or `NULL` to choose one from the data.
#' @param penalty `"lasso"` or `"scale_free"`.
#' @param reweight The most reweightings for `"scale_free"`.
#' @param gamma The extended BIC's weight on the number of possible edges. It is 0.5 when several
#'   `rho` are given, and 0 is the ordinary BIC.
#' @param covariates Variables whose effect is removed from every gene first, such as batch, age or
#'   sex: a table with a row for each sample, a vector, or the names of columns of `x`.
#' @param stability Whether to measure each edge's stability. That takes several times as long as
#'   one fit, so by default it is measured only when neither `rho` nor `gamma` is given.
#' @return A fit with the methods in [network_fit].
#' @references Friedman, Hastie and Tibshirani (2008). Sparse inverse covariance estimation with the
#'   graphical lasso. *Biostatistics*.
#'
#'   Shah and Samworth (2013). Variable selection with error control: another look at stability
#'   selection. *Journal of the Royal Statistical Society B*.
#' @examples
#' fit <- fit_network(example_pilot()$x, seed = 1)
#' fit
#' subset(tidy(fit), stability >= 0.9)
#' autoplot(fit)
#' @export
fit_network <- function(
  x,
  rho = NULL,
  penalty = c("lasso", "scale_free"),
  reweight = 5,
  gamma = NULL,
  assay = NULL,
  threads = NULL,
  transform = "auto",
  covariates = NULL,
  seed = NULL,
  stability = is.null(rho) && is.null(gamma)
) {
  transform <- read_transform(transform)
  penalty <- check_choice(penalty, c("lasso", "scale_free"))
  reweight <- check_count(reweight, lower = 0, upper = 1000)
  settings <- network_settings(rho, reweight * (penalty != "lasso"), gamma, stability, seed)
  table <- orient(read_table(x, "x", assay, list(covariates)), "x", transform = transform)
  bytes <- max(
    network_bytes(sample_count(table), gene_count(table)),
    if (settings$by_held_out) resampling_bytes(gene_count(table), resolve_threads(threads))
  )
  budget <- check_network_memory(gene_count(table), bytes)
  measured <- measured_matrix(table, "x", transform, threads = threads)
  samples <- list(x = measured$values, used = rep(TRUE, sample_count(table)), table = table)
  check_samples(c(samples, measured["measurement"], list(genes = gene_names(table))), FALSE, "wild")
  if (!is.null(covariates)) {
    sheet <- read_sheet(covariates, table, "covariates")
    covariates <- typed_covariates(align(sheet, table, "covariates"))
    measured$values <- without_covariates(measured$values, covariates)
  }
  fit <- fit_networks(measured$values, gene_names(table), settings, threads, budget)[[penalty]]
  report_constant(gene_names(table), fit$constant)
  fit$samples <- sample_count(table)
  fit$covariates <- names(covariates)
  replace(fit, "measurement", list(measured$measurement))
}

network_settings <- function(rho, reweight, gamma, stability = FALSE, seed = NULL) {
  by_held_out <- is.null(rho) && is.null(gamma)
  list(
    rhos = if (is.null(rho)) {
      double()
    } else {
      sort(unique(check_numbers(rho, 1e-4, 1e4)), decreasing = TRUE)
    },
    reweightings = reweight,
    gamma = if (is.null(gamma)) 0.5 else check_number(gamma, 0),
    by_held_out = by_held_out,
    splits = 10 * check_flag(stability),
    seed = if (by_held_out || stability) resolve_seed(seed) else 0
  )
}

# Rows with the residuals' correlations, one fewer for each term. Residuals themselves are not
# independent, so a held-out one would share its noise with those that the network was fitted to.
without_covariates <- function(x, covariates) {
  lacking <- vapply(covariates, function(column) any(is_blank(column)), NA)
  if (any(lacking)) {
    refuse(
      "Covariate {some(names(covariates)[lacking])} is missing for some samples. Leave those out."
    )
  }
  terms <- encode_covariates(covariates, describe_covariates(covariates))
  design <- qr(cbind(1, scale(terms, scale = FALSE)))
  if (design$rank > nrow(x) - 2) {
    refuse("The covariates have {design$rank - 1} terms, too many for {nrow(x)} samples.")
  }
  x <- as.matrix(x)
  contrasts <- qr.qty(design, x)[-seq_len(design$rank), , drop = FALSE]
  contrasts[, colSums(contrasts^2) < 1e-20 * colSums(x^2)] <- 0
  qr.qy(qr(rep(1, nrow(contrasts) + 1)), rbind(0, contrasts))
}

# `bytes` may be those of a larger task, of which the network is part.
check_network_memory <- function(genes, bytes) {
  check_memory(
    bytes,
    paste("A network of", commas(genes), "genes"),
    "Keep only the most variable genes, or use a larger rho."
  )
}

# In single precision: the correlations, first beside the standardised data, and then beside a
# connected block's own correlations, its estimate of the covariance and a batch of its lassos.
network_bytes <- function(samples, genes) {
  4 * as.double(genes) * (genes + max(samples, 2.2 * genes))
}

# Fits to parts of the samples run side by side on up to 2,000 genes. The two that are scored on
# held-out samples also hold a dense Cholesky factor.
resampling_bytes <- function(genes, threads) {
  max(2.4 * min(threads, 2), min(threads, 10)) * network_bytes(0, min(genes, 2000))
}

# The plain and the reweighted fit, which share their path.
fit_networks <- function(x, genes, settings, threads, budget) {
  if (nrow(x) < 3) {
    refuse("A network needs at least 3 samples, and {.arg x} has {nrow(x)}.")
  }
  core <- cpp_fit_network(x, settings, new_job(threads, "Learning the network", budget = budget))
  if (!is.finite(core$reweighted$optimality)) {
    refuse(
      "No positive definite network was found at {.arg rho} {figure(core$plain$rho)}. Use a larger
       one."
    )
  }
  core$path$edges <- as.integer(core$path$edges)
  report_grid_end(core$path, core$too_dense)
  if (settings$by_held_out) {
    core$path <- replace(core$held_out, "edges", list(as.integer(round(core$held_out$edges))))
  }
  if (core$cut_short) {
    inform(c(
      "Kept the network after {length(core$objectives) - 1} of {settings$reweightings}
       reweightings, as some genes are too nearly collinear for the next to converge.",
      i = "A larger {.arg rho} allows more."
    ))
  }
  fits <- list(
    lasso = new_network(core, core$plain, "lasso", genes, nrow(x), core$objectives[1]),
    scale_free = new_network(core, core$reweighted, "scale_free", genes, nrow(x), core$objectives)
  )
  measured <- if (settings$reweightings > 0) "scale_free" else names(fits)
  for (penalty in measured[settings$splits > 0]) {
    fits[[penalty]]$stability <- edge_matrix(core$reweighted, core$stability, 0, genes)
  }
  worst <- max(fits$lasso$optimality, fits$scale_free$optimality)
  if (!fits$lasso$converged || !fits$scale_free$converged) {
    warn_unconverged(
      "The network",
      paste("Its optimality conditions hold to", figure(worst), "only. Try a larger rho.")
    )
  }
  fits
}

report_grid_end <- function(path, too_dense) {
  best <- which.min(path$ebic)
  last <- length(path$rho)
  if (too_dense && (best < last || last == 1)) {
    # The criterion may yet fall, so the sparse end would be the wrong way to point.
    inform(
      "The grid stops at {.arg rho} {figure(path$rho[last])}, where {commas(path$edges[last])} edges
       make fits slow. The extended BIC may be lower at a smaller {.arg rho}."
    )
  } else if (last > 1 && best %in% c(1, last) && path$edges[best] > 0) {
    inform(
      "The extended BIC is least at the {if (best == 1) 'sparse' else 'dense'} end of the grid, at
       {.arg rho} {figure(path$rho[best])} with {commas(path$edges[best])} edges."
    )
  }
}

# A symmetric Matrix with `values` at a network's edges.
edge_matrix <- function(network, values, diagonal, genes) {
  Matrix::sparseMatrix(
    i = c(pmin(network$from, network$to) + 1, seq_along(genes)),
    j = c(pmax(network$from, network$to) + 1, seq_along(genes)),
    x = c(values, rep_len(diagonal, length(genes))),
    symmetric = TRUE,
    dimnames = list(genes, genes)
  )
}

new_network <- function(core, network, penalty, genes, samples, objectives) {
  structure(
    list(
      precision = edge_matrix(network, network$value, network$diagonal, genes),
      rho = network$rho,
      penalty = penalty,
      path = core$path,
      objectives = objectives,
      samples = samples,
      constant = core$gene_sd == 0,
      optimality = network$optimality,
      converged = network$converged
    ),
    class = "omicsplan_network"
  )
}
