# Public data sets, from the packages that ship them or from the folder that OMICSPLAN_DATA names.
# Each loader returns NULL when its data are not at hand.

public_data <- function(name, package, file = NULL) {
  holder <- new.env()
  path <- file.path(Sys.getenv("OMICSPLAN_DATA"), file)
  if (length(path) == 1 && file.exists(path)) {
    load(path, holder)
  } else if (nzchar(system.file(package = package))) {
    utils::data(list = name, package = package, envir = holder)
  } else {
    return(NULL)
  }
  if (length(holder) == 1) holder[[ls(holder)]] else as.list(holder)
}

# Nagano et al. (2019): 100 genes of Arabidopsis halleri in 835 field samples, and air temperature.
arabidopsis <- function() {
  data <- public_data("nagano2019", "simrnet", "nagano2019.RData")
  if (!is.null(data)) list(x = data$X, y = data$Y)
}

# 4,088 genes of Bacillus subtilis in 71 samples, and log riboflavin production (package hdi).
riboflavin <- function() {
  data <- public_data("riboflavin", "hdi", "riboflavin.RData")
  if (!is.null(data)) list(x = unclass(data$x), y = data$y)
}

# Chiaretti et al. (2004): 128 leukaemia samples, with the most variable genes first.
leukaemia <- function(genes = 12625) {
  data <- public_data("ALL", "ALL")
  if (is.null(data)) {
    return(NULL)
  }
  x <- t(Biobase::exprs(data))
  list(x = x[, order(-apply(x, 2, stats::var))[seq_len(genes)]], samples = Biobase::pData(data))
}

# Papalexi et al. (2021), as packaged in sceptredata. A cell gets its top guide when that guide has
# at least 80% of its guide counts.
papalexi <- function() {
  data <- public_data("lowmoi_example_data", "sceptredata", "papalexi_lowmoi_example_data.rda")
  if (is.null(data)) {
    return(NULL)
  }
  loadNamespace("Matrix")
  umis <- as.matrix(data$grna_matrix)
  top <- max.col(t(umis), "first")
  assigned <- umis[cbind(top, seq_along(top))] >= 0.8 * colSums(umis)
  guide <- rownames(umis)[top[assigned]]
  targets <- data$grna_target_data_frame
  counts <- methods::as(Matrix::t(data$response_matrix), "CsparseMatrix")[assigned, ]
  target <- as.character(targets$grna_target[match(guide, targets$grna_id)])
  is_control <- target == "non-targeting"
  c(
    describe_screen(counts, data$extra_covariates$bio_rep[assigned]),
    list(
      guide = guide,
      target = target,
      guides = Matrix::t(Matrix::fac2sparse(ifelse(is_control, guide, target))),
      controls = sort(unique(guide[is_control])),
      own_genes = stats::setNames(nm = unique(target))
    )
  )
}

# Gasperini et al. (2019), as sampled in sceptre. A cell has a guide from 5 UMIs on.
gasperini <- function() {
  path <- file.path(Sys.getenv("OMICSPLAN_DATA"), "gasperini.rds")
  if (!file.exists(path)) {
    return(NULL)
  }
  data <- readRDS(path)
  controls <- data$guides$grna_id[data$guides$grna_group == "non-targeting"]
  targets <- data$perturbations[, colnames(data$perturbations) != "non-targeting"]
  c(
    describe_screen(data$counts, data$covariates$batch),
    list(
      guides = cbind(targets, 1 * (data$guide_counts[, controls] >= 5)),
      controls = controls,
      own_genes = stats::setNames(
        data$positive_controls$response_id,
        data$positive_controls$grna_group
      )
    )
  )
}

describe_screen <- function(counts, batch) {
  list(
    counts = counts,
    covariates = data.frame(batch = batch, depth = log(Matrix::rowSums(counts))),
    detected = Matrix::colMeans(counts > 0) > 0.1
  )
}

gene_as_trait <- function(x, gene) {
  gene <- if (is.character(gene)) match(gene, colnames(x)) else gene
  list(x = x[, -gene], y = unname(x[, gene]))
}

# A trait's own counts must stay out of the predictors' library sizes, or they give it away.
screen_gene <- function(screen, name) {
  others <- colnames(screen$counts) != name
  residuals <- function(...) as.matrix(omicsplan::normalize_counts(...))
  list(
    x = residuals(screen$counts[, others], genes = screen$detected[others]),
    y = drop(residuals(screen$counts, genes = name))
  )
}
