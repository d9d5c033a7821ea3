# New screens made of a pilot's own cells, with its effects planted in them.

# What a fit keeps for that: the guides, and some cells on which none of them acts. Pearson
# residuals are kept as their counts, with the rest of each cell's library as one more gene.
# `allowed` is from allowances().
keep_pilot <- function(screen, fit, allowed) {
  if (!fit$guided || !is.null(screen$group)) {
    return(NULL)
  }
  targets <- target_guides(screen)
  quiet <- which(as.vector(targets %*% (colSums(fit$lfsr < 0.05) > 0)) == 0)
  source <- screen$expression
  counted <- is.list(source) && source$type == "pearson"
  most <- if (counted) 4000 else max(500, min(4000, 4e6 %/% length(screen$genes)))
  cells <- quiet[spread_over(max(length(quiet), 1), most)[length(quiet) > 0]]
  pilot <- list(
    guides = cbind(targets, screen$control_guides),
    control = colnames(screen$control_guides),
    by_target = screen$by_target || any(colnames(targets) %in% screen$genes)
  )
  if (!is.null(allowed)) {
    pilot[c("shift", "between")] <- allowed[c("shift", "between")]
    pilot$weights <- c(screen$weights[colnames(targets)], rep(1, length(pilot$control)))
  }
  if (is.matrix(source)) {
    return(c(pilot, list(values = unname(source[cells, , drop = FALSE]))))
  }
  source <- keep_cells(source, cells)
  if (!counted) {
    return(c(pilot, list(values = if (length(cells) > 0) cpp_dense_expression(source, new_job()))))
  }
  lines <- if (source$genes_in_rows) source[c("genes", "cells")] else source[c("cells", "genes")]
  counts <- source$matrix[lines[[1]], lines[[2]], drop = FALSE]
  counts <- if (source$genes_in_rows) Matrix::t(counts) else counts
  rest <- pmax(source$sizes - Matrix::rowSums(counts), 0)
  c(
    pilot,
    list(values = `dimnames<-`(cbind(counts, rest), list(NULL, NULL)), covariates = source$basis)
  )
}

# `depth` is the share of the pilot's counts that is kept.
pilot_screen_model <- function(fit, depth) {
  pilot <- check_pilot(fit)
  if (depth != 1 && (is.matrix(pilot$values) || depth > 1)) {
    refuse(c(
      "A pilot's {.arg depth} can only be thinned, to at most 1, and only as counts.",
      i = "Fit the pilot from counts, or from {.fn normalize_counts} with Pearson residuals."
    ))
  }
  # The library's shift is left out, since planting the other effects brings it about.
  planted <- fit$effect - (pilot$shift %||% 0)
  rate <- Matrix::colMeans(pilot$guides)[colnames(planted)]
  structure(
    list(
      genes = rownames(planted),
      effects = fit$guide_effects,
      planted = planted,
      real = planted * (fit$lfsr < 0.5),
      sizes = abs(fit$effect) * (fit$lfsr < 0.05) / pmax(fit$gene_sd, 1e-300),
      guide_rate = unname(rate),
      exclusive = FALSE,
      mean_counts = if (isS4(pilot$values)) depth * Matrix::colMeans(pilot$values) else double(),
      depth = depth,
      pilot = pilot
    ),
    class = c("omicsplan_pilot_screen", "omicsplan_screen_model", "omicsplan_model")
  )
}

check_pilot <- function(fit) {
  if (!fit$guided || !is.null(fit$contrasts[["group"]])) {
    refuse("A plan needs a guided fit without groups.")
  }
  if (!any(fit$lfsr < 0.05)) {
    refuse(c(
      "The pilot shows no effect of any guide, so it is too weak to plan from.",
      i = "State your assumptions with {.fn screen_model}."
    ))
  }
  if (NROW(fit$pilot$values) < 50) {
    refuse(c(
      "A plan needs at least 50 of the pilot's cells on which no guide acts, and the fit has
       {NROW(fit$pilot$values)}.",
      i = "Fit the pilot again with its control cells. Fits saved by omicsplan 0.1.0 kept no cells."
    ))
  }
  fit$pilot
}

# Guides and cells are drawn apart, each with replacement, so the planted effects are the only ones.
draw_pilot_screen <- function(model, cells, seed, job) {
  pilot <- model$pilot
  with_own_generator(seed, {
    guides <- pilot$guides[sample.int(nrow(pilot$guides), cells, TRUE), , drop = FALSE]
    rows <- sample.int(nrow(pilot$values), cells, TRUE)
    effects <- cbind(model$planted, matrix(0, nrow(model$planted), length(pilot$control)))
    if (any(pilot$between > 0)) {
      drift <- sqrt(outer(pilot$between, pilot$weights))
      effects <- effects + stats::rnorm(length(drift)) * drift
    }
    y <- if (is.matrix(pilot$values)) {
      values <- pilot$values[rows, , drop = FALSE] + as.matrix(Matrix::tcrossprod(guides, effects))
      structure(values, dimnames = list(NULL, model$genes))
    } else {
      counts <- plant_in_counts(pilot$values, rows, guides, effects, model$depth, seed, job)
      pilot_residuals(counts, pilot$covariates[rows, , drop = FALSE], model$genes, job)
    }
  })
  list(y = y, guides = guides, control = pilot$control, effects = model$real, sizes = model$sizes)
}

# A fold change f moves a Pearson residual's mean by (f - 1) times the root of the expected count.
residual_roots <- function(counts) {
  shares <- gene_shares(counts)
  roots <- sqrt(shares / pmax(1 - shares, 1e-12)) * mean(sqrt(Matrix::rowSums(counts)))
  ifelse(roots > 0, roots, Inf)
}

gene_shares <- function(counts) Matrix::colSums(counts) / sum(counts@x)

# The result is genes by cells.
plant_in_counts <- function(pilot, rows, guides, effects, depth, seed, job) {
  planting <- list(
    pilot = Matrix::t(pilot),
    sources = rows,
    guides = Matrix::t(guides),
    folds = 1 + rbind(effects, 0) / residual_roots(pilot),
    shares = gene_shares(pilot),
    depth = depth
  )
  slots <- cpp_plant_counts(planting, seed, job)
  methods::new(
    "dgCMatrix",
    p = slots$p,
    i = slots$i,
    x = slots$x,
    Dim = c(ncol(pilot), nrow(guides))
  )
}

pilot_residuals <- function(counts, covariates, genes, job) {
  rownames(counts) <- make.unique(c(genes, "rest"))
  table <- list(values = counts, flipped = TRUE, loose = FALSE)
  quietly(new_residuals(
    table,
    if (ncol(covariates) > 1) I(covariates[, -1, drop = FALSE]),
    genes,
    "pearson",
    job$threads
  ))
}
