library(omicsplan)

study <- study_network(seed = 1)
print(summary(study, c("rmse", "r2")), n = Inf)

dir.create("demo-output", showWarnings = FALSE)
for (metric in c("rmse", "r2")) {
  file <- file.path("demo-output", paste0(metric, ".png"))
  ggplot2::ggsave(file, autoplot(study, metric = metric), width = 9, height = 4, dpi = 120)
  cat("Saved", file, "\n")
}
