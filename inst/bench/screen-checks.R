# Questions with known answers, put to real screens. Each function takes a screen from data.R, and
# gives a table with a row for each case and method.

residuals_of <- function(screen, counts = screen$counts, cells = seq_len(nrow(counts))) {
  normalize_counts(counts[cells, ], screen$covariates$batch[cells])
}

# Each method's `guide`, `gene`, `effect`, and whether the pair is `called` at 0.05.
screen_methods <- list(
  GSFA = function(y, guides, control, seed = 1, ...) {
    fit <- tidy(fit_gsfa(y, guides, control = control, seed = seed, ...))
    transform(fit, called = fit$lfsr < 0.05)
  },
  permutation = function(y, guides, control, ...) {
    tests <- test_genes(y, guides, control, ...)
    transform(tests, called = tests$fdr < 0.05)
  }
)

score_methods <- function(y, guides, control, score, methods = screen_methods) {
  rows <- lapply(methods, function(method) score(suppressMessages(method(y, guides, control))))
  data.frame(method = names(methods), do.call(rbind, rows), row.names = NULL)
}

over <- function(values, name, run) {
  rows <- lapply(values, function(value) {
    data.frame(stats::setNames(list(value), name), run(value))
  })
  do.call(rbind, rows)
}

# Real cells dealt at random to made-up guides and 2,000 controls.
deal_cells <- function(screen, guides, each) {
  labels <- c(rep(paste0("made", seq_len(guides)), each), rep("control", 2000))
  list(cells = sample(nrow(screen$counts), length(labels)), labels = labels)
}

# Keeps each count with the chance that `rates` gives for its cell's label and its gene.
thin_counts <- function(counts, labels, rates) {
  entries <- Matrix::mat2triplet(counts)
  rate <- rates[cbind(match(labels, rownames(rates))[entries$i], entries$j)]
  counts@x <- as.double(stats::rbinom(length(rate), counts@x, replace(rate, is.na(rate), 1)))
  Matrix::drop0(counts)
}

shuffled_labels <- function(screen, methods = screen_methods) {
  over(c(5, 25, 100, 500), "cells", function(each) {
    dealt <- deal_cells(screen, min(100, 14000 / each), each)
    score <- function(calls) {
      data.frame(
        guides = length(unique(calls$guide)),
        with_a_call = length(unique(calls$guide[calls$called]))
      )
    }
    score_methods(
      residuals_of(screen, cells = dealt$cells),
      dealt$labels,
      "control",
      score,
      methods
    )
  })
}

# A third of the control guides at a time are tested as targets. `spread` is the standard deviation
# of a log fold change of its own that each control guide is first given on each gene.
held_out_controls <- function(screen, spreads = c(0, 0.1, 0.2), methods = screen_methods) {
  controls <- screen$controls
  own <- screen$guides[, controls]
  labels <- ifelse(Matrix::rowSums(own) > 0, controls[max.col(own, "first")], "others")
  thirds <- split(controls, seq_along(controls) %% 3)
  over(spreads, "spread", function(spread) {
    changes <- matrix(stats::rnorm(length(controls) * ncol(screen$counts)), length(controls))
    rates <- pmin(exp(spread * (rbind(changes, 0) - 2.5)), 1)
    rownames(rates) <- c(controls, "others")
    y <- residuals_of(screen, thin_counts(screen$counts, labels, rates))
    tables <- lapply(thirds, function(held) {
      score <- function(calls) {
        data.frame(
          pairs = sum(calls$guide %in% held),
          calls = sum(calls$called[calls$guide %in% held])
        )
      }
      score_methods(y, screen$guides, setdiff(controls, held), score, methods)
    })
    stats::aggregate(cbind(pairs, calls) ~ method, do.call(rbind, tables), sum)
  })
}

# Twenty guides of 300 cells each keep 30% of one gene, or 70% of a gene and the 19 that are most
# correlated with it, or both. Genes are drawn from those with a mean count above a half.
planted_effects <- function(screen, methods = screen_methods) {
  expressed <- which(Matrix::colMeans(screen$counts) > 0.5)
  correlations <- stats::cor(as.matrix(residuals_of(screen))[, expressed])
  over(c("one gene", "module", "both"), "planted", function(planted) {
    dealt <- deal_cells(screen, 20, 300)
    rates <- matrix(1, 20, ncol(screen$counts))
    dimnames(rates) <- list(paste0("made", 1:20), colnames(screen$counts))
    for (guide in 1:20) {
      module <- expressed[order(-correlations[, sample(length(expressed), 1)])[1:20]]
      rates[guide, module] <- if (planted == "one gene") 1 else 0.7
      if (planted != "module") rates[guide, sample(expressed, 1)] <- 0.3
    }
    counts <- thin_counts(screen$counts[dealt$cells, ], dealt$labels, rates)
    score <- function(calls) {
      true <- rates[cbind(calls$guide, calls$gene)] < 1
      data.frame(
        effects = sum(true),
        found = sum(calls$called & true),
        false = sum(calls$called & !true),
        mean_fdp = mean(
          tapply(calls$called & !true, calls$guide, sum) /
            pmax(tapply(calls$called, calls$guide, sum), 1)
        )
      )
    }
    y <- normalize_counts(counts, screen$covariates$batch[dealt$cells])
    score_methods(y, dealt$labels, "control", score, methods)
  })
}

# Twenty guides of 300 cells each keep 30% of one gene. The test's list is filtered as a whole.
pooled_calls <- function(screen) {
  dealt <- deal_cells(screen, 20, 300)
  rates <- matrix(1, 20, ncol(screen$counts))
  dimnames(rates) <- list(paste0("made", 1:20), colnames(screen$counts))
  rates[cbind(1:20, sample(which(Matrix::colMeans(screen$counts) > 0.5), 20, TRUE))] <- 0.3
  counts <- thin_counts(screen$counts[dealt$cells, ], dealt$labels, rates)
  y <- normalize_counts(counts, screen$covariates$batch[dealt$cells])
  calls <- suppressMessages(screen_methods$permutation(y, dealt$labels, "control"))
  true <- rates[cbind(calls$guide, calls$gene)] < 1
  data.frame(effects = 20, found = sum(calls$called & true), false = sum(calls$called & !true))
}

plain_differences <- function(y, screen, cells = seq_len(nrow(y))) {
  suppressMessages(test_genes(y, screen$guides[cells, ], screen$controls, test = "welch"))
}

# Each target's effect on its own gene, and all the calls on the real labels.
own_genes <- function(screen, methods = screen_methods) {
  y <- residuals_of(screen)
  plain <- plain_differences(y, screen)
  own <- (screen$own_genes[plain$guide] == plain$gene) %in% TRUE
  score <- function(calls) {
    data.frame(
      targets = sum(own),
      found = sum((calls$called & calls$effect < 0)[own]),
      of_plain = stats::median(calls$effect[own] / plain$effect[own]),
      all_calls = sum(calls$called)
    )
  }
  score_methods(y, screen$guides, screen$controls, score, methods)
}

# The squared error of effects from half of the cells against the other half's plain differences, in
# units of that half's noise and beyond it, for the genes detected in over a tenth of the cells.
split_halves <- function(screen, methods = screen_methods) {
  y <- normalize_counts(screen$counts, screen$covariates, genes = screen$detected)
  first <- sample(nrow(y), nrow(y) / 2)
  values <- as.matrix(y)
  second <- plain_differences(values[-first, ], screen, -first)
  cells <- Matrix::colSums(screen$guides[-first, ])
  noises <- apply(values, 2, stats::var)[second$gene] *
    (1 / cells[second$guide] + 1 / sum(cells[screen$controls]))
  score <- function(calls) {
    data.frame(excess_error = mean((calls$effect - second$effect)^2 / noises) - 1)
  }
  labels <- max.col(screen$guides, "first")
  labels <- replace(colnames(screen$guides)[labels], -first, NA)
  score_methods(y, labels, screen$controls, score, methods)
}

two_seeds <- function(screen, ...) {
  y <- residuals_of(screen)
  fits <- lapply(1:2, function(seed) {
    suppressMessages(fit_gsfa(y, screen$guides, control = screen$controls, seed = seed, ...))
  })
  calls <- lapply(fits, function(fit) fit$lfsr < 0.05)
  unit <- lapply(fits, function(fit) scale(fit$loadings / pmax(fit$gene_sd, 1e-12), center = FALSE))
  returns <- apply(abs(crossprod(unit[[1]], unit[[2]])) / (ncol(y) - 1), 1, max) > 0.9
  stable <- fits[[1]]$stability > 0.9
  data.frame(
    shared = sum(calls[[1]] & calls[[2]]) / sum(calls[[1]] | calls[[2]]),
    factors = length(stable),
    stable = sum(stable),
    stable_return = sum(returns & stable),
    others_return = sum(returns & !stable)
  )
}

# Plans from a pilot of a third of the cells, beside the share of the same effects that is called in
# subsamples of the other cells, thinned to the same depth.
planned_power <- function(screen, cells = c(50, 100, 200), depths = c(0.5, 1)) {
  pilot <- sample(nrow(screen$counts), nrow(screen$counts) / 3)
  fit <- suppressMessages(fit_gsfa(
    residuals_of(screen, cells = pilot),
    screen$guides[pilot, ],
    control = screen$controls,
    seed = 1
  ))
  plan <- tidy(plan_screen(fit, cells, depth = depths, seed = 1))
  effects <- tidy(fit)
  wanted <- effects[effects$lfsr < 0.05 & abs(effects$effect) >= 0.1 * fit$gene_sd[effects$gene], ]
  found <- function(calls) {
    data.frame(
      seen = mean(
        paste(wanted$guide, wanted$gene) %in% paste(calls$guide, calls$gene)[calls$called]
      )
    )
  }
  plan$seen <- NA_real_
  for (row in which(plan$method == "gsfa")) {
    seen <- replicate(4, {
      rows <- sample(seq_len(nrow(screen$counts))[-pilot], plan$total_cells[row])
      counts <- screen$counts[rows, ]
      counts@x <- as.double(stats::rbinom(length(counts@x), counts@x, plan$depth[row]))
      y <- suppressMessages(normalize_counts(counts, screen$covariates$batch[rows]))
      suppressWarnings(score_methods(y, screen$guides[rows, ], screen$controls, found)$seen)
    })
    plan$seen[row + 0:1] <- rowMeans(seen)
  }
  data.frame(plan[c("cells", "depth", "method", "power", "seen", "fdr")], effects = nrow(wanted))
}

# As the screen study and the GSFA package have them.
published_methods <- list(
  "published GSFA" = function(...) screen_methods$GSFA(..., chains = 1, direct = FALSE),
  Welch = function(...) screen_methods$permutation(..., test = "welch")
)

# The calls among the pairs that sceptre tests, with its defaults, at an FDR of 0.05 over all of
# them.
beside_sceptre <- function(screen) {
  raw <- public_data("lowmoi_example_data", "sceptredata", "papalexi_lowmoi_example_data.rda")
  peer <- sceptre::import_data(
    raw$response_matrix,
    raw$grna_matrix,
    raw$grna_target_data_frame,
    "low",
    extra_covariates = raw$extra_covariates
  )
  peer <- sceptre::set_analysis_parameters(peer, sceptre::construct_trans_pairs(peer))
  peer <- sceptre::run_qc(sceptre::assign_grnas(peer))
  seconds <- function(code) system.time(code)[["user.self"]]
  peer_seconds <- seconds(peer <- sceptre::run_discovery_analysis(peer, print_progress = FALSE))
  pairs <- as.data.frame(sceptre::get_result(peer, "run_discovery_analysis"))
  pairs <- pairs[pairs$pass_qc, ]
  y <- residuals_of(screen)
  test_seconds <- seconds(tests <- test_genes(y, screen$guides, screen$controls))
  fit_seconds <- seconds(fit <- screen_methods$GSFA(y, screen$guides, screen$controls))
  shared <- paste(tests$guide, tests$gene) %in% paste(pairs$grna_target, pairs$response_id)
  calls <- function(p_value) sum(stats::p.adjust(p_value, "BH") < 0.05)
  data.frame(
    method = c("sceptre", "permutation", "GSFA"),
    pairs = c(nrow(pairs), sum(shared), sum(shared)),
    calls = c(calls(pairs$p_value), calls(tests$p_value[shared]), sum(fit$called[shared])),
    cpu_seconds = c(peer_seconds, test_seconds, fit_seconds)
  )
}
