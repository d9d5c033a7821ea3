# How the public cohorts are read: their library sizes beside DESeq2's, and the checks' false
# alarms.
#
#   Rscript inst/bench/inputs.R
#
# It needs OMICSPLAN_DATA and DESeq2, and writes inst/extdata/inputs-*.csv.

library(omicsplan)
source("inst/bench/forecast-tasks.R")

store <- function(table, name) {
  print(table, row.names = FALSE)
  utils::write.csv(table, paste0("inst/extdata/inputs-", name, ".csv"), row.names = FALSE)
}
cohorts <- read_cohorts()
files <- Sys.glob(file.path(Sys.getenv("OMICSPLAN_DATA"), "counts", "*.rds"))
counted <- c(
  lapply(stats::setNames(files, sub(".rds", "", basename(files))), readRDS),
  cohorts[endsWith(names(cohorts), "mirna")]
)

# The median sample's distance from DESeq2's size factor, as a share. Single nuclei are summed
# by donor, as DESeq2 needs genes with no zero.
size_row <- function(set, name) {
  x <- as.matrix(set$x)
  if (!is.null(set$samples$donor) && mean(x == 0) > 0.6) {
    x <- rowsum(x, set$samples$donor)
  }
  sizes <- DESeq2::estimateSizeFactorsForMatrix(t(x))
  off <- function(x) {
    ours <- tidy(check_data(I(x)), "samples")$size_factor
    round(stats::median(abs(ours / sizes * exp(mean(log(sizes))) - 1)), 4)
  }
  decimals <- withr::with_seed(1, x * stats::runif(length(x), 0.95, 1.05))
  data.frame(set = name, whole = off(x), decimals = off(decimals))
}
store(do.call(rbind, Map(size_row, counted, names(counted))), "sizes")

# Clean pilots have one sample of each subject, and enough cases or events to plan from.
pilot_rows <- function(name) {
  withr::local_seed(1)
  cohort <- cohorts[[name]]
  traits <- traits_of(cohort)
  is_repeated <- any(grepl("REPEATED", cohort$note))
  kind <- if (grepl("mirna|baxter|yatsunenko|gevers", name)) "counts" else "none"
  of_pilot <- function(number) {
    y <- traits[[1 + number %% length(traits)]]
    rows <- sample(which(!is.na(y)))
    if (is_repeated) {
      rows <- rows[!duplicated(cohort$groups[rows])]
    }
    task <- list(x = cohort$x[rows, ], y = y[rows])
    rows <- draw_pilot(task, min(length(rows), sample(c(20, 30, 40, 60, 100, 150), 1))) %||%
      seq_along(rows)
    checked <- tryCatch(check_data(task$x[rows, ], task$y[rows]), omicsplan_error = \(e) NULL)
    found <- checked$checks$check[checked$checks$status == "found"]
    data.frame(
      cohort = name,
      pilots = 1,
      refused = is.null(checked) || any(found != "wild"),
      wild = "wild" %in% found,
      wrong_kind = !is.null(checked) && checked$measurement$kind != kind
    )
  }
  do.call(rbind, lapply(seq_len(77), of_pilot))
}
pilots <- do.call(rbind, parallel::mclapply(names(cohorts), pilot_rows))
store(stats::aggregate(. ~ cohort, pilots, sum), "pilots")
