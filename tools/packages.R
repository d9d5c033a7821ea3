# Rscript tools/packages.R list|install|parsnip run|test|develop|cross
# Lists the missing R packages by their Debian names, or installs them, or parsnip, into .library.

action <- commandArgs(TRUE)[1]
level <- commandArgs(TRUE)[2]

# The least version of each package in some fields of DESCRIPTION.
required <- function(fields) {
  entries <- trimws(unlist(strsplit(read.dcf("DESCRIPTION", fields), ",")))
  versions <- ifelse(grepl(">=", entries), sub(".*>= *(.*)\\)", "\\1", entries), "0")
  stats::setNames(versions, sub(" .*", "", entries))
}

wanted <- required(c("Imports", "LinkingTo"))
if (level %in% c("test", "develop")) {
  wanted <- c(wanted, required("Suggests"))
}
if (level == "develop") {
  wanted <- c(wanted, lintr = "3.0.0", roxygen2 = "7.0.0")
}

is_present <- function(name, version) {
  nzchar(system.file(package = name)) && utils::packageVersion(name) >= version
}
missing <- unique(names(wanted)[!mapply(is_present, names(wanted), wanted)])

# These take long to build from source, and the tests that need them are skipped without them.
bioconductor <- c(
  "ALL",
  "Biobase",
  "BiocGenerics",
  "DelayedArray",
  "DESeq2",
  "edgeR",
  "limma",
  "phyloseq",
  "S4Vectors",
  "SingleCellExperiment",
  "SummarizedExperiment"
)
optional <- c(bioconductor, "parsnip", "rsample", "tune", "workflows")

install <- function(packages, library) {
  if (getOption("repos")[["CRAN"]] == "@CRAN@") {
    utils::chooseCRANmirror(ind = 1)
  }
  dir.create(library, showWarnings = FALSE)
  utils::install.packages(packages, lib = library, Ncpus = parallel::detectCores())
}

if (action == "list") {
  cat(sprintf("r-%s-%s", ifelse(missing %in% bioconductor, "bioc", "cran"), tolower(missing)))
} else if (action == "parsnip") {
  if ("parsnip" %in% missing && !dir.exists(".library/parsnip-lib/parsnip")) {
    install("parsnip", ".library/parsnip-lib")
  }
} else if (length(setdiff(missing, optional)) > 0) {
  install(setdiff(missing, optional), ".library")
}
