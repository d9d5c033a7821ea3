# A plan and the network study, both on a synthetic pilot.
library(omicsplan)

save_plot <- function(name, plot, width) {
  dir.create("demo-output", showWarnings = FALSE)
  file <- file.path("demo-output", paste0(name, ".png"))
  ggplot2::ggsave(file, plot, width = width, height = 4, dpi = 120)
  cat("Saved", file, "\n")
}

cat("\nHow many samples? The pilot here is synthetic.\n\n")
pilot <- example_pilot(samples = 100, genes = 200)
plan <- plan_sample_size(pilot$x, pilot$y, target = c(r2 = 0.65))
print(plan)
save_plot("plan", autoplot(plan), 7)

cat("\nThe network study: the lasso against PCR, under three gene networks.\n\n")
study <- study_network(seed = 1)
for (metric in c("rmse", "r2")) {
  save_plot(metric, autoplot(study, metric = metric), 9)
}
