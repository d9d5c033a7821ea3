# Times the planning functions on a small and a large real input.
#
#   Rscript inst/bench/waits.R
#
# It needs OMICSPLAN_DATA, and writes inst/extdata/waits.csv.

library(omicsplan)
for (file in c("data", "timing")) {
  source(file.path("inst", "bench", paste0(file, ".R")))
}
shared <- function(...) readRDS(file.path(Sys.getenv("OMICSPLAN_DATA"), ...))

wait <- function(job, input, run) {
  result <- timed(run)
  cat(job, input, signif(result$seconds, 2), "\n")
  store_rows(data.frame(job = job, input = input, seconds = signif(result$seconds, 2)), "waits")
  invisible(result$value)
}

sized <- function(name, x) {
  paste0(name, ", ", paste(format(dim(x), big.mark = ",", trim = TRUE), collapse = " x "))
}

lung <- shared("counts", "lung.rds")
cortex <- shared("counts", "cortex.rds")
salmon <- shared("cohorts", "salmon.rds")
cells <- shared("counts", "dendritic.rds")
pilots <- list(
  "Dendritic cells" = list(x = cells$x[1:8, ], y = cells$samples$treatment[1:8]),
  Lung = list(x = lung$x, y = lung$samples[[1]])
)
for (name in names(pilots)) {
  x <- pilots[[name]]$x
  y <- pilots[[name]]$y
  wait("check_data()", sized(name, x), function() check_data(x, y))
  wait("plan_discovery(), own effects", sized(name, x), function() plan_discovery(x, y))
  plan <- wait("plan_discovery(), five depths", sized(name, x), function() {
    plan_discovery(
      x,
      y,
      n = 8 * 1:10,
      ratio = 1,
      target = c(power = 0.8),
      fold_change = 2,
      reads = 5e6 * 1:5
    )
  })
}
wait("plan_discovery(), single cells", sized("Cortex", cortex$x), function() {
  plan_discovery(cortex$x, subject = cortex$samples$donor, cells = c(100, 300))
})
wait("plan_discovery(), five depths", "A reference of 20,770 genes", function() {
  plan_discovery(assay_model("human tumour"), n = 6 * 1:10, reads = 5e6 * 1:5)
})
wait("write_report()", "The lung plan", function() write_report(plan, tempfile(fileext = ".html")))

wait("plan_sample_size()", "A known accuracy", function() {
  plan_sample_size(known_accuracy(auc = 0.85, n = 400), target = c(auc = 0.8))
})
pilots <- list(Riboflavin = riboflavin(), Salmon = list(x = salmon$x, y = salmon$traits[[1]]))
for (name in names(pilots)) {
  x <- pilots[[name]]$x
  plan <- wait("plan_sample_size()", sized(name, x), function() {
    plan_sample_size(x, pilots[[name]]$y, target = c(r2 = 0.6))
  })
  wait("plan_validation()", sized(name, x), function() plan_validation(plan, assurance = 0.8))
}

for (genes in c(100, 1000)) {
  x <- leukaemia(genes)$x
  network <- wait("fit_network()", sized("Leukaemia", x), function() fit_network(x, seed = 1))
  wait("Drawing a network", sized("Leukaemia", x), function() {
    ggplot2::ggplotGrob(autoplot(network))
  })
}
