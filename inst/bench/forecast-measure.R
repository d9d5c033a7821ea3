# Measures the learning curves of the public cohorts, and what pilots drawn from them show.
#
#   Rscript inst/bench/forecast-measure.R
#
# It needs OMICSPLAN_DATA, takes about 20 minutes, and writes the three tables in inst/extdata/ from
# which forecast-learn.R makes the forecast's constants.

library(omicsplan)
source("inst/bench/forecast-tasks.R")

metrics <- c("r2", "auc", "accuracy", "sensitivity", "concordance")
pilots <- for_tasks("pilots", pilot_cases)
studies <- for_tasks("studies", real_studies)
is_used <- vapply(pilots, function(own) own$source %in% c("real", "shuffled", "planted"), NA)

# A class trait is described by its classes' shares, and a survival trait by its share of events.
curve_rows <- function(task, studies) {
  by <- studies[c("n", "method")]
  # One wild fit must not stand for a size.
  values <- pmax(as.matrix(studies[intersect(metrics, names(studies))]), -1)
  spreads <- stats::aggregate(values, by, stats::sd, na.rm = TRUE)
  seen <- function(part) stats::median(vapply(task$pilots, \(pilot) pilot$evidence[[part]], 0))
  data.frame(
    task[c("cohort", "name", "source", "family", "subjects")],
    shares = paste(round(task$shares, 3), collapse = " "),
    lapply(c(genes = "genes", dimension = "dimension", information = "information"), seen),
    stats::aggregate(values, by, mean, na.rm = TRUE),
    study_sd = spreads[[if (task$family == "cox") "concordance" else "r2"]]
  )
}

pilot_rows <- function(task) {
  of_pilot <- function(pilot, number) {
    seen <- pilot$evidence
    data.frame(
      name = task$name,
      pilot = number,
      seen[c("subjects", "information", "genes", "dimension", "factor_rate", "p_value")],
      method = c("lasso", "ridge"),
      do.call(rbind, seen$scores$whole[c("lasso", "ridge")])[,
        intersect(metrics, names(seen$scores$whole$lasso)),
        drop = FALSE
      ]
    )
  }
  do.call(rbind, Map(of_pilot, task$pilots, seq_along(task$pilots)))
}

write_table <- function(parts, name) {
  table <- vctrs::vec_rbind(!!!unname(parts))
  table <- rapply(table, signif, "numeric", how = "replace", digits = 4)
  file <- file.path("inst", "extdata", paste0("forecast-", name, ".csv"))
  utils::write.csv(table, file, row.names = FALSE, na = "", quote = name == "cohorts")
}

index <- utils::read.csv(file.path(cohort_folder(), "INDEX.csv"))
write_table(list(index[c("name", "n", "p", "kind", "credit", "licence")]), "cohorts")
write_table(Map(curve_rows, pilots[is_used], studies[is_used]), "curves")
write_table(lapply(pilots[is_used], pilot_rows), "pilots")
