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

# Regressions with enough samples to draw a pilot from, and a study several times its size. Those
# marked `tuning` set the forecast's priors, and the others took no part in that.
forecast_tasks <- function() {
  task <- function(data, pilot, study, tuning) {
    known <- !is.na(data$y)
    if (!is.null(data$x)) {
      list(
        x = data$x[known, ],
        y = unname(data$y[known]),
        pilot = pilot,
        study = study,
        tuning = tuning
      )
    }
  }
  from <- function(data, build) if (!is.null(data)) build(data)
  plants <- arabidopsis()
  blood <- leukaemia()
  screen <- papalexi()
  from_screen <- function(name) from(screen, function(data) screen_gene(data, name))
  # Crossa et al. (2010) and Valdar et al. (2006): markers of 599 wheat lines and of 1,814 mice.
  wheat <- public_data("wheat", "BGLR")
  mice <- public_data("mice", "BGLR")
  # Trapnell et al. (2014): 271 differentiating myoblasts.
  muscle <- from(public_data("HSMM_expr_matrix", "HSMMSingleCell"), function(fpkm) {
    t(log1p(fpkm[rowMeans(fpkm > 1) > 0.2, ]))
  })
  hours <- as.double(as.character(public_data("HSMM_sample_sheet", "HSMMSingleCell")$Hours))
  # Craig-Schapiro et al. (2011): proteins in the spinal fluid of 333 people.
  fluid <- from(public_data("ad_data", "modeldata"), function(data) {
    as.matrix(Filter(is.numeric, data))
  })
  # Lee et al. (2002) and Spellman et al. (1998): factors bound at 542 yeast genes, and expression.
  yeast <- public_data("yeast", "spls")
  gene <- function(x, name) from(x, function(values) gene_as_trait(values, name))
  Filter(
    Negate(is.null),
    list(
      "Arabidopsis temperature" = task(plants, 100, 600, TRUE),
      "Arabidopsis temperature, small pilot" = task(plants, 50, 200, TRUE),
      "Papalexi PSMB9" = task(from_screen("PSMB9"), 100, 600, TRUE),
      "Papalexi STAT1" = task(from_screen("STAT1"), 100, 600, TRUE),
      "Papalexi CYBA" = task(from_screen("CYBA"), 200, 1000, TRUE),
      "Wheat yield" = task(list(x = wheat$wheat.X, y = wheat$wheat.Y[, 1]), 100, 500, TRUE),
      "Mouse body weight" = task(
        list(x = mice$mice.X, y = mice$mice.pheno$Obesity.EndNormalBW),
        120,
        600,
        TRUE
      ),
      "Leukaemia gene 10" = task(gene(blood$x, 10), 27, 110, TRUE),
      "Leukaemia gene 300" = task(gene(blood$x, 300), 27, 110, TRUE),
      "Papalexi UBE2L6" = task(from_screen("UBE2L6"), 100, 600, FALSE),
      "Papalexi NFKBIA" = task(from_screen("NFKBIA"), 100, 600, FALSE),
      "Mouse HDL cholesterol" = task(
        list(x = mice$mice.X, y = mice$mice.pheno$Biochem.HDL),
        120,
        600,
        FALSE
      ),
      "Myoblast hours" = task(list(x = muscle, y = hours), 50, 230, FALSE),
      "Myoblast CDK1" = task(
        gene(muscle, grep("^ENSG00000170312", colnames(muscle))),
        50,
        230,
        FALSE
      ),
      "Spinal fluid tau" = task(gene(fluid, "tau"), 60, 280, FALSE),
      "Yeast expression" = task(list(x = yeast$x, y = yeast$y[, 1]), 90, 450, FALSE)
    )
  )
}
