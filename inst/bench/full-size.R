# Runs the studies at full size, and writes the summaries that the vignettes draw.
#
#   Rscript inst/bench/full-size.R [part ...]
#
# Run it from the package's root. Checkpoints go to build/, so a stopped run resumes.

library(omicsplan)
source("inst/bench/workloads.R")
source("inst/bench/data.R")
source("inst/bench/timing.R")

# Enough of a study to draw its box plots again.
thin <- function(study, metrics) {
  kept <- study[
    !is.na(study[[metrics[1]]]),
    c("model", attr(study, "factors"), "n", "replicate", "method", metrics)
  ]
  kept[metrics] <- lapply(kept[metrics], signif, 3)
  structure(kept, curves = NULL)
}

checkpoint <- function(name) file.path("build", "checkpoints", name)

network_study <- function(name, pilot, rho) {
  models <- pilot_models(pilot$x, pilot$y, rho, seed = 1)
  print(models)
  study <- run_study(
    models,
    c(50, 100, 200, 300, 500, 1000),
    c("lasso", "pcr"),
    100,
    checkpoint(name),
    seed = 1
  )
  tables <- lapply(
    stats::setNames(nm = c("spectrum", "coefficients", "eigenvector")),
    tidy,
    x = models
  )
  tables$eigenvector$gene <- NULL
  tables$eigenvector$eigenvector <- signif(tables$eigenvector$eigenvector, 3)
  c(
    tables,
    list(
      networks = attr(models, "networks"),
      sigma = models$sample$sigma,
      summary = summary(study),
      differences = compare_methods(study, "rmse"),
      study = thin(study, c("rmse", "r2"))
    )
  )
}

screen_study <- function(name, ...) {
  study <- study_screen(..., checkpoint = checkpoint(name), seed = 1)
  study$any_call <- as.double(study$calls > 0)
  list(
    summary = summary(study),
    roc = tidy(study, "roc"),
    study = thin(study, c("effect_estimate", "factor_error"))
  )
}

# Runs the chunks of a vignette that need its data. A stored result would hide a warning, so none is
# allowed.
run_vignette <- function(name, made) {
  withr::local_options(warn = 2)
  lines <- readLines(file.path("vignettes", paste0(name, ".Rmd")))
  fences <- grep("^```", lines)
  starts <- grep("^```.*eval = has_data", lines)
  code <- lapply(starts, function(start) lines[(start + 1):(min(fences[fences > start]) - 1)])
  eval(parse(text = unlist(code)), made)
  made
}

# The cells are most of a fit, and the guide shows none of them.
real_screen <- function(name) {
  raw <- public_data("lowmoi_example_data", "sceptredata", "papalexi_lowmoi_example_data.rda")
  made <- run_vignette("crispr-screen", list2env(list(screen = raw)))
  made$fit$factors <- unname(made$fit$factors[, 0])
  made$fit[c("pilot", "shared")] <- list(NULL)
  made$fit$states <- list(made$fit$states[[1]]["iterations"])
  mget(c("programmes", "enriched", "check", "fit", "tests", "plan"), made)
}

parts <- list(
  "network-synthetic" = function(name) network_study(name, field_pilot(), rho = (3:7) / 10),
  "network-arabidopsis" = function(name) network_study(name, arabidopsis(), rho = NULL),
  "screen-rotated" = function(name) screen_study(name, replicates = 200),
  "screen-svd" = function(name) screen_study(name, start = "svd", replicates = 50),
  "screen-direct" = function(name) {
    screen_study(name, effect = 0.6, replicates = 200, methods = "gsfa", direct = TRUE)["summary"]
  },
  "screen-null" = function(name) {
    screen_study(name, effect = 0, replicates = 100, methods = c("gsfa", "welch"))
  },
  papalexi = real_screen,
  leukaemia = function(name) {
    made <- run_vignette("omicsplan", new.env())
    # Each gene's own estimates are most of that plan, and the guide only prints its paragraph.
    made$discovery$model$evidence$table <- NULL
    mget(c("plan", "discovery", "study", "fit"), made)
  },
  sparsity = function(name) {
    study <- study_sparsity(seed = 1)
    list(summary = summary(study), study = study)
  }
)

for (name in if (length(commandArgs(TRUE)) > 0) commandArgs(TRUE) else names(parts)) {
  spent <- cost(result <- parts[[name]](name))
  saveRDS(result, file.path("inst", "extdata", paste0(name, ".rds")), compress = "xz")
  print(cbind(name, spent))
}
