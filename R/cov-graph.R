#' The covariance of a simulated gene network
#'
#' Draws a graph, or takes yours, and makes the Gaussian distribution whose conditional dependences
#' are exactly its edges. The precision matrix is `I - strength * A`, with `A` the adjacency matrix
#' divided by the roots of its two genes' degrees, and each gene is then scaled to unit variance.
#'
#' * `"random"`: pairs are joined at random (Erdos and Renyi).
#' * `"scale_free"`: each new gene joins earlier ones in proportion to their degrees (Barabasi and
#'   Albert).
#' * `"small_world"`: a ring of near neighbours, some of whose edges are moved (Watts and Strogatz).
#' * `"hub"`: groups of genes, each joined only to its first.
#'
#' @param genes The number of genes; or your own network, as a square adjacency matrix, which may
#'   have signed weights, or as an igraph. Directions and loops are ignored.
#' @param type `"random"`, `"scale_free"`, `"small_world"` or `"hub"`.
#' @param degree The mean number of edges at a gene. Scale-free and small-world graphs round it to
#'   an even number, and hub graphs ignore it.
#' @param strength From 0 (independence) up to, but not including, 1.
#' @param rewire The share of a small world's edges that are moved.
#' @param hubs The number of hubs in a hub graph; by default one for each 20 genes.
#' @inheritParams fit_penalized
#' @return A covariance for [regression_model()], with the methods in [covariance_methods].
#' @examples
#' network <- cov_graph(500, "small_world", seed = 1)
#' network
#' tidy(network, "edges")
#'
#' chain <- matrix(c(0, 1, 0, 1, 0, 1, 0, 1, 0), 3)
#' as.matrix(cov_graph(chain))
#' @export
cov_graph <- function(
  genes = 1000,
  type = "random",
  degree = 4,
  strength = 0.9,
  rewire = 0.1,
  hubs = NULL,
  seed = NULL
) {
  strength <- check_number(strength, 0, 0.9999)
  if (is.numeric(genes) && length(genes) == 1) {
    type <- check_choice(type, c("random", "scale_free", "small_world", "hub"))
    genes <- check_count(genes, lower = 2, upper = 1e5)
    degree <- min(check_number(degree, 0, 1000, open = "lower"), genes - 1)
    rewire <- check_number(rewire, 0, 1)
    hubs <- check_count(hubs %||% ceiling(genes / 20), upper = genes)
    edges <- with_own_generator(resolve_seed(seed), draw_edges(type, genes, degree, rewire, hubs))
    adjacency <- Matrix::sparseMatrix(edges[, 1], edges[, 2], dims = c(genes, genes)) * 1
    label <- paste("a", sub("_", "-", type), "network")
  } else {
    adjacency <- read_adjacency(genes)
    label <- "a given network"
  }
  names <- unique_names(colnames(adjacency), ncol(adjacency), "gene")
  covariance <- precision_covariance(label, names, graph_precision(adjacency, strength))
  size <- covariance_size(covariance)
  check_memory(
    # The variances come from the inverse of the core.
    size$bytes + 8 * size$core^2,
    paste("A network of", commas(length(names)), "genes"),
    "Use fewer genes or edges."
  )
  covariance$scale <- 1 / sqrt(cpp_variances(covariance, new_job()))
  covariance
}

read_adjacency <- function(graph) {
  if (inherits(graph, "igraph")) {
    ends <- igraph::as_edgelist(graph, names = FALSE)
    names <- igraph::vertex_attr(graph, "name")
    graph <- Matrix::sparseMatrix(
      ends[, 1],
      ends[, 2],
      x = igraph::edge_attr(graph, "weight") %||% rep(1, nrow(ends)),
      dims = rep(igraph::vcount(graph), 2),
      dimnames = list(names, names),
      use.last.ij = TRUE
    )
  }
  values <- sample_matrix(read_table(graph, "genes"), "genes")
  if (nrow(values) != ncol(values)) {
    refuse("An adjacency matrix must be square, not {nrow(values)} by {ncol(values)}.")
  }
  as_sparse(values)
}

# Dividing by the roots of the degrees bounds the eigenvalues by 1, however large the hubs.
graph_precision <- function(adjacency, strength) {
  upper <- Matrix::triu(adjacency, 1)
  lower <- Matrix::t(Matrix::tril(adjacency, -1))
  weights <- upper + lower - lower * (upper != 0)
  weights <- weights + Matrix::t(weights)
  inverse_root <- Matrix::Diagonal(x = 1 / sqrt(pmax(Matrix::colSums(abs(weights)), 1e-300)))
  as_sparse(Matrix::Diagonal(ncol(weights)) - strength * inverse_root %*% weights %*% inverse_root)
}

# Two columns of genes. Repeats and loops may occur, and are dropped later.
draw_edges <- function(type, genes, degree, rewire, hubs) {
  each <- max(1, round(degree / 2))
  switch(
    type,
    random = matrix(
      sample.int(genes, 2 * max(1, round(genes * degree / 2)), replace = TRUE),
      ncol = 2
    ),
    scale_free = attach_preferentially(genes, each),
    small_world = {
      from <- rep(seq_len(genes), each)
      to <- (from + rep(seq_len(each), each = genes) - 1) %% genes + 1
      moved <- stats::runif(length(to)) < rewire
      to[moved] <- sample.int(genes, sum(moved), replace = TRUE)
      cbind(from, to)
    },
    hub = {
      group <- floor((seq_len(genes) - 1) * hubs / genes)
      cbind(match(group, group), seq_len(genes))
    }
  )
}

# Picking an end of a random earlier edge is picking a gene in proportion to its degree.
attach_preferentially <- function(genes, each) {
  ends <- matrix(1L, 2, each * (genes - 1))
  for (gene in seq_len(genes)[-1]) {
    earlier <- each * (gene - 2)
    targets <- ends[sample.int(max(1, 2 * earlier), each, replace = TRUE)]
    ends[, earlier + seq_len(each)] <- rbind(gene, targets)
  }
  t(ends)
}
