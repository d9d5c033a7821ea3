#' Learn a gene network
#'
#' The graphical lasso: with `S` the genes' correlation matrix, it maximises
#' `log det(O) - tr(S O) - rho * sum(abs(O[i, j]))` over precision matrices `O`. The diagonal is not
#' penalised. Among several values of `rho` it takes the one of least extended BIC.
#'
#' @details
#' `penalty = "scale_free"` then favours hubs, through a log penalty on each gene's total
#' connection. Each reweighting gives gene `i` the weight `1 / (1 + sum(abs(O[i, -i])))`, and refits
#' with the penalty on a pair multiplied by the mean of its two weights. With duplicated genes, or
#' more genes than samples, a log penalty has no optimum. So no weight falls under `0.001 / rho`,
#' and past that point the penalty is linear. Reweighting stops early once it gains nothing, or with
#' a message if the next fit does not converge. Where over 2,000 genes are connected, the
#' reweightings before the last stop once no covariance moves by 0.0002.
#'
#' The default grid starts just under the largest correlation and falls by 15% at each step, to
#' 0.01. The extended BIC can rise for many steps and then fall below its first minimum, so up to
#' 200 genes the whole grid is fitted. With more, it stops once a generous forecast, from the lassos
#' of a sample of genes, finds no lower value ahead, or at a fit with more than 60 edges for each
#' gene or 100,000 in all. A message says when the least value is at an end of the grid, or when
#' that limit cut the grid short. With few samples the criterion favours very sparse networks; give
#' one `rho`, or lower `gamma`, for a denser one.
#'
#' A fit has converged when its precision matrix, inverted afresh, meets every optimality condition
#' to 0.001. The memory needed is about 13 bytes for each pair of genes, taken both ways, or as
#' little as 4 if the network falls into small parts. A dense network, which reweighting can make
#' of a sparse one, can need twice as much, and is refused when the fit finds that it would pass the
#' limit.
#'
#' @inheritParams fit_penalized
#' @param rho One or more positive penalties, or `NULL` for a grid that adapts to the data.
#' @param penalty `"lasso"` or `"scale_free"`.
#' @param reweight The most reweightings for `"scale_free"`.
#' @param gamma The extended BIC's weight on the number of possible edges; 0 is the ordinary BIC.
#' @return A fit with the methods in [network_fit].
#' @examples
#' pilot <- example_pilot()
#' fit <- fit_network(pilot$x, penalty = "scale_free")
#' fit
#' tidy(fit)
#' @export
fit_network <- function(
  x,
  rho = NULL,
  penalty = c("lasso", "scale_free"),
  reweight = 5,
  gamma = 0.5,
  assay = NULL,
  threads = NULL,
  transform = "auto"
) {
  transform <- read_transform(transform)
  penalty <- check_choice(penalty, c("lasso", "scale_free"))
  reweight <- check_count(reweight, lower = 0, upper = 1000)
  table <- orient(read_table(x, "x", assay), "x", transform = transform)
  budget <- check_network_memory(sample_count(table), gene_count(table))
  measured <- measured_matrix(table, "x", transform, threads = threads)
  fits <- fit_networks(
    measured$values,
    gene_names(table),
    rho,
    if (penalty == "lasso") 0L else reweight,
    gamma,
    threads,
    budget
  )
  report_constant(gene_names(table), fits$lasso$constant)
  replace(fits[[penalty]], "measurement", list(measured$measurement))
}

# `bytes` may be those of a larger task, of which the network is part.
check_network_memory <- function(samples, genes, bytes = network_bytes(samples, genes)) {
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

# The plain and the reweighted fit, which share their path.
fit_networks <- function(x, genes, rho, reweight, gamma, threads, budget) {
  if (nrow(x) < 3) {
    refuse("A network needs at least 3 samples, and {.arg x} has {nrow(x)}.")
  }
  grid <- if (is.null(rho)) {
    double()
  } else {
    sort(unique(check_numbers(rho, 1e-4, 1e4)), decreasing = TRUE)
  }
  core <- cpp_fit_network(
    x,
    grid,
    reweight,
    check_number(gamma, 0),
    new_job(threads, "Learning the network", budget = budget)
  )
  if (!is.finite(core$reweighted$optimality)) {
    refuse(
      "No positive definite network was found at {.arg rho} {figure(core$plain$rho)}. Use a larger
       one."
    )
  }
  core$path$edges <- as.integer(core$path$edges)
  report_grid_end(core$path, core$too_dense)
  if (core$cut_short) {
    inform(c(
      "Kept the network after {length(core$objectives) - 1} of {reweight} reweightings, as some
       genes are too nearly collinear for the next to converge.",
      i = "A larger {.arg rho} allows more."
    ))
  }
  fits <- list(
    lasso = new_network(core, core$plain, "lasso", genes, nrow(x), core$objectives[1]),
    scale_free = new_network(core, core$reweighted, "scale_free", genes, nrow(x), core$objectives)
  )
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

new_network <- function(core, network, penalty, genes, samples, objectives) {
  diagonal <- seq_along(genes)
  precision <- Matrix::sparseMatrix(
    i = c(pmin(network$from, network$to) + 1, diagonal),
    j = c(pmax(network$from, network$to) + 1, diagonal),
    x = c(network$value, network$diagonal),
    symmetric = TRUE,
    dimnames = list(genes, genes)
  )
  structure(
    list(
      precision = precision,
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

#' Methods for a gene network
#'
#' @param x,object,fit A fit from [fit_network()].
#' @param what `"edges"`, `"path"`, `"degrees"` or `"reweighting"`. For `autoplot()`, `"degrees"`,
#'   `"path"` or `"spectrum"`.
#' @param ... Must be empty.
#' @return
#' * `precision()`: a sparse symmetric Matrix, on the correlation scale.
#' * `tidy()`: for `"edges"`, `from`, `to` and `partial_correlation`, strongest first. For `"path"`,
#'   `rho`, `edges`, `ebic` and `optimality` of each plain fit. For `"degrees"`, `gene` and
#'   `degree`. For `"reweighting"`, the log-penalised `objective` at each `step`, from 0.
#' * `glance()`: one row, with `optimality` the worst violation of an optimality condition.
#' * `autoplot()`: a ggplot.
#' @name network_fit
#' @examples
#' fit <- fit_network(example_pilot()$x)
#' precision(fit)[1:5, 1:5]
#' tidy(fit, "path")
#' autoplot(fit, "path")
NULL

#' @rdname network_fit
#' @export
precision <- function(fit) {
  check_class(fit, "omicsplan_network", "fit_network()")$precision
}

edge_table <- function(precision) {
  entries <- Matrix::mat2triplet(Matrix::triu(precision, 1))
  root <- sqrt(Matrix::diag(precision))
  partial <- -entries$x / (root[entries$i] * root[entries$j])
  genes <- rownames(precision)
  new_table(from = genes[entries$i], to = genes[entries$j], partial_correlation = partial)[
    order(-abs(partial)),
  ]
}

degree_table <- function(precision) {
  new_table(gene = rownames(precision), degree = as.integer(Matrix::colSums(precision != 0)) - 1L)
}

#' @rdname network_fit
#' @export
tidy.omicsplan_network <- function(x, what = "edges", ...) {
  check_no_dots(...)
  switch(
    check_choice(what, c("edges", "path", "degrees", "reweighting")),
    edges = edge_table(x$precision),
    path = new_table(!!!x$path),
    degrees = degree_table(x$precision),
    reweighting = new_table(step = seq_along(x$objectives) - 1L, objective = x$objectives)
  )
}

#' @rdname network_fit
#' @export
glance.omicsplan_network <- function(x, ...) {
  check_no_dots(...)
  degrees <- degree_table(x$precision)$degree
  new_table(
    penalty = x$penalty,
    rho = x$rho,
    genes = length(degrees),
    edges = sum(degrees) %/% 2L,
    max_degree = max(degrees),
    reweightings = length(x$objectives) - 1L,
    converged = x$converged,
    optimality = x$optimality,
    nobs = x$samples
  )
}

#' @export
print.omicsplan_network <- function(x, ...) {
  facts <- glance(x)
  say(
    if (x$penalty == "lasso") "Graphical lasso" else "Scale-free graphical lasso",
    " of ",
    commas(facts$genes),
    " genes from ",
    commas(x$samples),
    " samples"
  )
  say(
    "rho ",
    figure(x$rho),
    if (length(x$path$rho) > 1) paste0(" (least extended BIC of ", length(x$path$rho), ")"),
    ": ",
    commas(facts$edges),
    " edges, at most ",
    commas(facts$max_degree),
    " at one gene"
  )
  lapply(measurement_words(measurement_of(x)), say)
  if (!x$converged) {
    say("The fit did not converge.")
  }
  invisible(x)
}
