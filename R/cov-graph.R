#' The covariance of a simulated gene network
#'
#' Describes features, such as genes, that are correlated through a network. The network can be
#' drawn at random or be your own. Two features are joined by an *edge* exactly when they are still
#' correlated after all the others are allowed for.
#'
#' The random networks are of four types:
#' * In a `"random"` network, pairs are joined at random (Erdos and Renyi).
#' * In a `"scale_free"` network, each new feature tends to join those that already have many edges,
#'   which creates hubs (Barabasi and Albert).
#' * In a `"small_world"` network, features lie on a ring and are joined to their near neighbours,
#'   and then some edges are moved at random (Watts and Strogatz).
#' * In a `"hub"` network, features fall into groups, and each is joined only to the first of its
#'   group.
#'
#' The features are normally distributed. Their precision matrix (the inverse of their covariance)
#' is `I - strength * A`. Here `A` is the adjacency matrix, with each entry divided by the square
#' roots of its two features' numbers of edges. Each feature is then scaled to a variance of 1.
#'
#' @param genes The number of features. Or your own network, as an igraph or a square adjacency
#'   matrix, which may have signed weights. The directions of edges are ignored, as are edges from a
#'   feature to itself.
#' @param type `"random"`, `"scale_free"`, `"small_world"` or `"hub"`.
#' @param degree The mean number of edges of a feature. Scale-free and small-world networks round it
#'   to an even number, and hub networks ignore it.
#' @param strength How strongly joined features depend on each other, from 0 (not at all) up to, but
#'   not including, 1.
#' @param rewire The share of a small-world network's edges that are moved.
#' @param hubs The number of hubs in a hub network. The default is one for every 20 features.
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
