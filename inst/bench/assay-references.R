# Summarises one public study for each reference of assay_model().
#
#   Rscript inst/bench/assay-references.R
#
# It needs OMICSPLAN_DATA, and writes inst/extdata/assay-references.csv and assay-bins.csv.

library(omicsplan)
plan <- asNamespace("omicsplan")

read_set <- function(...) readRDS(file.path(Sys.getenv("OMICSPLAN_DATA"), ...))
sets <- lapply(
  stats::setNames(nm = c("yeast", "geuvadis", "dendritic", "lung", "cortex")),
  function(name) {
    read_set("counts", paste0(name, ".rds"))
  }
)
olink <- read_set("cohorts", "covid_olink_na.rds")
infants <- read_set("cohorts", "infant_metabolites.rds")

# Genes are those that edgeR would keep for a test, and a set's `known` differences are taken out.
reference <- function(name, credit, x, rows, known = NULL, subject = NULL, sampled = 1) {
  x <- x[rows, ]
  is_bulk <- is.null(subject) && plan$table_kind(list(values = x, flipped = FALSE)) == "counts"
  kept <- if (is_bulk) {
    apply(x, 2, stats::median) >= 10
  } else {
    Matrix::colMeans(x != 0, na.rm = TRUE) > if (is.null(subject)) 0.9 else 0.05
  }
  pilot <- suppressMessages(plan$read_discovery_pilot(
    I(as.matrix(x[, kept])),
    NULL,
    NULL,
    known[rows],
    subject[rows],
    "auto",
    NULL,
    NULL
  ))
  evidence <- suppressMessages(plan$pilot_variances(
    pilot,
    plan$discovery_design(pilot, FALSE),
    NULL,
    plan$discovery_constants()
  ))
  about <- Filter(
    length,
    evidence[c(
      "genes",
      "reads",
      "cells",
      "cell_variance",
      "depth_spread",
      "prior_freedom",
      "scatter"
    )]
  )
  # Only a share of the study's genes may be at hand.
  about$genes <- round(about$genes / sampled)
  about$reads <- if (!is.null(about[["reads"]])) about$reads / sampled
  list(
    about = data.frame(
      reference = name,
      subjects = nrow(pilot$x),
      about,
      cv = plan$median_cv(evidence),
      credit = credit
    ),
    bins = data.frame(reference = name, evidence$bins)
  )
}

lung <- sets$lung
in_lung <- function(name, tissue) {
  rows <- lung$samples$tissue == tissue
  reference(
    name,
    "squamous lung cancer, TCGA; open access",
    lung$x,
    rows & !duplicated(paste(rows, lung$samples$patient)),
    sampled = 8000 / 35053
  )
}
references <- list(
  with(
    sets$yeast,
    reference(
      "clonal cultures",
      "yeast, Schurch et al. 2016; MIT licence",
      x,
      !samples$flagged,
      samples$strain
    )
  ),
  with(
    sets$geuvadis,
    reference(
      "cell lines",
      "lymphoblastoid lines, Lappalainen et al. 2013; MIT licence",
      x,
      TRUE,
      samples$sex
    )
  ),
  with(
    sets$dendritic,
    reference(
      "primary cells",
      "dendritic cells, Blischak et al. 2017; CC BY 4.0",
      x,
      samples$treatment == "noninf"
    )
  ),
  in_lung("human normal tissue", "normal"),
  in_lung("human tumour", "tumour"),
  with(
    sets$cortex,
    reference(
      "single nuclei",
      "astrocytes, Velmeshev et al. 2019; MIT licence",
      x,
      samples$type == "astrocyte",
      subject = samples$donor
    )
  ),
  with(
    olink,
    reference(
      "plasma proteins",
      "Olink, Zoodsma et al. 2022; MIT licence",
      x,
      !duplicated(groups),
      traits$condition
    )
  ),
  with(
    infants,
    reference(
      "metabolites",
      "infants, He et al. 2019; MIT licence",
      x / log(2),
      !duplicated(groups),
      factor(traits$age_months)
    )
  )
)
for (part in c("about", "bins")) {
  table <- vctrs::vec_rbind(!!!lapply(references, `[[`, part))
  table <- rapply(table, signif, "numeric", how = "replace", digits = 4)
  file <- c(about = "assay-references.csv", bins = "assay-bins.csv")[[part]]
  utils::write.csv(table, file.path("inst", "extdata", file), row.names = FALSE)
}
