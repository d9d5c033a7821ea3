#' Methods for a gene network
#'
#' @param x,object,fit A fit from [fit_network()].
#' @param what For `tidy()`: `"edges"`, `"degrees"`, `"path"` or `"reweighting"`. For `autoplot()`:
#'   `"graph"`, `"degrees"`, `"path"` or `"spectrum"`.
#' @param ... Must be empty.
#' @return
#' * `tidy(x, "edges")`: `from`, `to`, `partial_correlation` and `stability`, strongest first. The
#'   stability is missing if it was not measured.
#' * `tidy(x, "degrees")`: each `gene`, its `degree` (the number of its edges), its `module`, and
#'   its `stable_degree`, which counts only stable edges and is the one to rank hubs by. A
#'   module is a group of three or more genes that are joined more strongly to each other than to
#'   the rest. They are found by igraph's Louvain method, and numbered from the largest.
#' * `tidy(x, "path")`: each `rho` that was tried, with its `edges`, and its held-out `gain` or its
#'   `ebic` and `optimality`. Held-out rows are means over the folds' networks, and the chosen
#'   `rho` lies between two of them.
#' * `tidy(x, "reweighting")`: the log-penalised `objective` at each `step`, from 0.
#' * `glance()`: one row. `stable_edges` counts those with a stability of 0.9 or more, and
#'   `optimality` is the worst violation of an optimality condition.
#' * `precision()`: a sparse symmetric Matrix, on the correlation scale.
#' * `autoplot()`: a ggplot. The graph draws the stable edges, colours the modules and names the
#'   hubs, which are the genes with the most stable edges.
#' @name network_fit
#' @examples
#' fit <- fit_network(example_pilot()$x, seed = 1)
#' tidy(fit, "degrees")
#' autoplot(fit)
#' autoplot(fit, "path")
#' precision(fit)[1:5, 1:5]
NULL

#' @rdname network_fit
#' @export
precision <- function(fit) {
  check_class(fit, "omicsplan_network", "fit_network()")$precision
}

least_stability <- 0.9

# With the genes by their positions, since names may repeat.
numbered_edges <- function(precision, stability = NULL) {
  entries <- Matrix::mat2triplet(Matrix::triu(precision, 1))
  root <- sqrt(unname(Matrix::diag(precision)))
  edges <- new_table(
    from = entries$i,
    to = entries$j,
    partial_correlation = -entries$x / (root[entries$i] * root[entries$j])
  )
  edges$stability <- if (is.null(stability)) NA_real_ else stability[cbind(edges$from, edges$to)]
  edges[order(-abs(edges$partial_correlation)), ]
}

edge_table <- function(precision, stability = NULL) {
  edges <- numbered_edges(precision, stability)
  edges[c("from", "to")] <- lapply(edges[c("from", "to")], function(end) rownames(precision)[end])
  edges
}

edge_graph <- function(edges, genes) {
  igraph::make_graph(c(rbind(edges$from, edges$to)), genes, directed = FALSE)
}

gene_table <- function(fit) {
  edges <- numbered_edges(fit$precision, fit[["stability"]])
  genes <- degree_table(fit$precision)
  stable <- edges[which(edges$stability >= least_stability), ]
  genes$module <- gene_modules(edges, nrow(genes))
  genes$stable_degree <- tabulate(c(stable$from, stable$to), nrow(genes))
  genes$stable_degree[is.null(fit[["stability"]])] <- NA
  genes
}

gene_modules <- function(edges, genes) {
  weights <- abs(edges$partial_correlation) * pmax(edges$stability, 0.05, na.rm = TRUE)
  found <- with_own_generator(1, igraph::cluster_louvain(edge_graph(edges, genes), weights))
  sizes <- tabulate(found$membership)
  match(found$membership, utils::head(order(-sizes), sum(sizes >= 3)))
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
    edges = edge_table(x$precision, x[["stability"]]),
    path = new_table(!!!x$path),
    degrees = gene_table(x),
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
    nobs = x$samples,
    stable_edges = if (is.null(x[["stability"]])) {
      NA_integer_
    } else {
      sum(x$stability@x >= least_stability)
    }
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
    if (!is.null(x$path$gain)) {
      " (chosen on held-out samples)"
    } else if (length(x$path$rho) > 1) {
      paste0(" (least extended BIC of ", length(x$path$rho), ")")
    },
    ": ",
    counted(facts$edges, "edge"),
    if (facts$edges > 0) paste0(", at most ", commas(facts$max_degree), " at one gene")
  )
  if (facts$edges > 0 && !is.na(facts$stable_edges)) {
    say("Stable edges (a stability of 0.9 or more): ", commas(facts$stable_edges))
  }
  if (facts$edges == 0 && !is.null(x$path$gain)) {
    say(
      "No network explained them better than none. The genes are unrelated, or the samples too few."
    )
  }
  if (!is.null(x[["covariates"]])) {
    say("Adjusted for ", listed(x$covariates))
  }
  lapply(measurement_words(measurement_of(x)), say)
  if (!x$converged) {
    say("The fit did not converge.")
  }
  invisible(x)
}
