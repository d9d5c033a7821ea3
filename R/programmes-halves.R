# What a fit keeps for gene_programmes(): its shared effects, and how they differ between halves of
# the cells.
#
# The shared effects are W b, for loadings W and guide effects b. To first order, two halves of the
# cells give W b + e and W b - e, where e = W db + dW b. Both db and dW are sums over cells, with a
# sign for each cell's half, so no half is fitted. inst/bench/programmes.R compares real fits.

# `shift` is each effect's part from the library's shift. Everything is in the genes' deviations.
keep_shared <- function(screen, fit, shift, job) {
  if (!fit$guided) {
    return(NULL)
  }
  deviations <- gene_deviations(fit)
  effects <- (fit$effect - fit$direct - (shift %||% 0)) / deviations
  loadings <- fit$loadings / deviations
  weighted <- loadings / pmax(fit$noise_variance / deviations^2, 1e-3)
  # The small penalty is for a factor that loads on no gene.
  inverse <- solve(crossprod(loadings, weighted) + diag(1e-3, ncol(loadings)))
  sides <- contrast_cells(screen, fit$contrasts)
  # Every fit has the same halves, so that its seed does not decide what comes back.
  dealt <- with_own_generator(
    1,
    list(
      signs = matrix(sample(c(-1L, 1L), 10 * screen$count, replace = TRUE), ncol = 10),
      sample = sort(sample.int(screen$count, min(screen$count, 10000)))
    )
  )
  own <- mean_gaps(fit$factors, sides$own, dealt$signs)
  reference <- mean_gaps(fit$factors, sides$reference, dealt$signs)
  list(
    effects = effects,
    on_factors = unname(inverse %*% crossprod(weighted, effects)),
    guide_gaps = lapply(seq_along(own), function(split) {
      gaps <- own[[split]] - reference[[split]][, sides$group, drop = FALSE]
      # A cell's posterior mean score is shrunk by (I + M)^-1 M, for M = W' Psi^-1 W.
      unname(gaps + inverse %*% gaps)
    }),
    loading_gaps = loading_gaps(screen$expression, fit, dealt, job)
  )
}

gene_deviations <- function(fit) ifelse(fit$gene_sd > 0, fit$gene_sd, Inf)

# The cells of each contrast, those of each group's reference, and each contrast's group.
contrast_cells <- function(screen, contrasts) {
  groups <- screen_groups(screen)
  group <- match(contrasts[["group"]] %||% rep(NA, nrow(contrasts)), levels(screen$group), 1L)
  own <- Matrix::mat2triplet(screen$guides[, contrasts$guide, drop = FALSE])
  kept <- groups[own$i] == group[own$j]
  reference <- reference_cells(screen)
  list(
    own = indicator_matrix(own$i[kept], own$j[kept], screen$count, contrasts$guide),
    reference = indicator_matrix(
      reference,
      groups[reference],
      screen$count,
      character(max(groups))
    ),
    group = group
  )
}

# For each split, half the difference between the halves' mean scores, as factors by sets of cells.
mean_gaps <- function(scores, sets, signs) {
  cells <- pmax(Matrix::colSums(sets), 1)
  means <- function(weights) as.matrix(Matrix::crossprod(weights, scores)) / cells
  whole <- means(sets)
  lapply(seq_len(ncol(signs)), function(split) {
    signed <- sets * signs[, split]
    t(means(signed) - whole * Matrix::colSums(signed) / cells)
  })
}

# For each split, half the difference between the halves' loadings: the regression of the residuals
# on the signed scores. That of a sample of the cells is scaled to all of them.
loading_gaps <- function(expression, fit, dealt, job) {
  cells <- dealt$sample
  share <- length(cells) / nrow(fit$factors)
  if (share < 1) {
    expression <- if (is.matrix(expression)) {
      expression[cells, , drop = FALSE]
    } else {
      keep_cells(expression, cells)
    }
  }
  centred <- function(values) t(t(values) - colMeans(values))
  scores <- centred(unname(fit$factors[cells, , drop = FALSE]))
  inverse <- solve(crossprod(scores) + diag(ncol(scores))) * sqrt(share)
  splits <- seq_len(ncol(dealt$signs))
  # Centring these takes out the genes' means.
  signed <- do.call(cbind, lapply(splits, function(k) centred(scores * dealt$signs[cells, k])))
  with_signed <- function(values) t(utils::head(cpp_basis_products(values, signed, job), -1))
  products <- (with_signed(expression) - fit$loadings %*% with_signed(scores)) /
    gene_deviations(fit)
  lapply(splits, function(split) {
    unname(products[, (split - 1) * ncol(scores) + seq_len(ncol(scores)), drop = FALSE] %*% inverse)
  })
}

# For the `columns` of the shared effects, each split's e.
half_errors <- function(fit, columns) {
  shared <- fit[["shared"]]
  loadings <- fit$loadings / gene_deviations(fit)
  signal <- colSums(shared$effects[, columns, drop = FALSE]^2)
  lapply(seq_along(shared$guide_gaps), function(split) {
    noise <- loadings %*% shared$guide_gaps[[split]][, columns, drop = FALSE]
    # The prior holds a guide without an effect near zero in either half.
    by_column(noise, signal / pmax(signal + colSums(noise^2), 1e-300)) +
      shared$loading_gaps[[split]] %*% shared$on_factors[, columns, drop = FALSE]
  })
}

# The length of each guide's shared effect, over its standard error from the halves.
standard_sizes <- function(fit) {
  shared <- fit[["shared"]]
  along <- crossprod(fit$loadings / gene_deviations(fit), shared$effects)
  squares <- lapply(shared$guide_gaps, function(gaps) colSums(gaps * along)^2)
  unname(colSums(shared$effects^2) / sqrt(pmax(Reduce(`+`, squares) / length(squares), 1e-300)))
}
