# Rscript inst/bench/networks.R
# Scores the default network of half of each cohort on the other half, and writes networks.csv.

library(omicsplan)
source(file.path("inst", "bench", "data.R"))
source(file.path("inst", "bench", "timing.R"))

folder <- file.path(Sys.getenv("OMICSPLAN_DATA"), "cohorts")
index <- read.csv(file.path(folder, "INDEX.csv"))
chosen <- index$kind %in%
  c("expression", "proteomics", "metabolomics") |
  index$name == "gut_atlas1006"

# One sample of each subject, so that the halves are independent. A gap becomes its gene's mean.
cohort_values <- function(name) {
  cohort <- readRDS(file.path(folder, paste0(name, ".rds")))
  x <- cohort$x
  if (grepl("REPEATED", index$note[index$name == name])) {
    x <- x[!duplicated(cohort$groups), ]
  }
  x <- scale(x)
  x[is.na(x)] <- 0
  x[, colSums(x != 0) > 0]
}

held_out_gain <- function(fit, x) {
  omega <- as.matrix(precision(fit))
  s <- suppressWarnings(cor(x))
  diag(s) <- 1
  (determinant(omega)$modulus[1] - sum(s * omega, na.rm = TRUE)) / ncol(x) + 1
}

score <- function(name, x) {
  set.seed(2027)
  half <- sample(nrow(x), nrow(x) %/% 2)
  network <- function(x, ...) suppressMessages(fit_network(I(x), ..., transform = "none", seed = 1))
  fit <- network(x[half, ])
  gains <- vapply(
    fit$rho * 0.85^(-2:4),
    \(rho) held_out_gain(network(x[half, ], rho), x[-half, ]),
    0
  )
  edges <- tidy(fit)
  other <- tidy(network(x[-half, ], stability = FALSE))
  signed <- function(edges) paste(edges$from, edges$to, edges$partial_correlation > 0)
  back <- signed(edges) %in% signed(other)
  row <- data.frame(
    cohort = name,
    samples = length(half),
    genes = ncol(x),
    rho = fit$rho,
    edges = nrow(edges),
    gain = held_out_gain(fit, x[-half, ]),
    best_gain = max(gains),
    best_rho = fit$rho * 0.85^(which.max(gains) - 3),
    shuffled_edges = glance(network(apply(x[half, ], 2, sample), stability = FALSE))$edges,
    stable_edges = sum(edges$stability >= 0.9),
    stable_back = mean(back[edges$stability >= 0.9]),
    all_back = mean(back)
  )
  print(row, digits = 3)
  row
}

rows <- lapply(index$name[chosen], function(name) score(name, cohort_values(name)))
rows <- c(rows, list(score("leukaemia", leukaemia(2000)$x), score("arabidopsis", arabidopsis()$x)))
store_rows(do.call(rbind, rows), "networks")
