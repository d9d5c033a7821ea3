data <- toy_screen(400)

quick_fit <- function(y = data$y, guides = data$guides, ..., iterations = 200, chains = 1) {
  fit_gsfa(y, guides, 3, iterations = iterations, chains = chains, seed = 1, ...)
}

test_that("both priors and all starts find the true effects", {
  for (prior in c("spike_slab", "mixture")) {
    for (start in c("rotated", "svd", "random")) {
      fit <- quick_fit(prior = prior, start = start, iterations = 2000)
      expect_gt(cor(tidy(fit)$effect, as.vector(data$effects)), 0.98)
    }
  }
  calls <- tidy(quick_fit())$lfsr < 0.05
  expect_gt(mean(calls[abs(data$effects) > 0.3]), 0.95)
  expect_lt(mean(data$effects[calls] == 0), 0.1)
})

test_that("running summaries equal those of the draws", {
  fit <- quick_fit(chains = 2, draws = TRUE, iterations = 400)
  expect_identical(dim(fit$draws), c(60L, 2L, 200L, 2L))
  expect_equal(fit$effect, apply(fit$draws, 1:2, mean), tolerance = 1e-5)
  expect_equal(fit$lfsr, apply(fit$draws, 1:2, function(t) min(mean(t >= 0), mean(t <= 0))))
  expect_true(glance(fit)$converged)
  spread <- apply(fit$draws, 1:2, sd) + 1e-3
  expect_lt(mean(abs(fit$lower - apply(fit$draws, 1:2, quantile, 0.025)) / spread), 0.3)
  expect_lt(mean(abs(fit$upper - apply(fit$draws, 1:2, quantile, 0.975)) / spread), 0.3)
  skip_if_not_installed("posterior")
  called <- which(fit$lfsr[, 1] < 0.05)
  expect_near(fit$rhat[called, 1], apply(fit$draws[called, 1, , ], 1, posterior::rhat_basic), 1e-3)
  expect_near(
    median(log(fit$ess[called, 1] / apply(fit$draws[called, 1, , ], 1, posterior::ess_basic))),
    0,
    0.4
  )
})

test_that("chains that disagree say so", {
  dense <- simulate_data(screen_model(genes = 100, effect = 1.5, density = 0.9), 1000, seed = 1)
  expect_warning(
    fit <- fit_gsfa(
      dense$y,
      dense$guides,
      10,
      start = "random",
      iterations = 20,
      chains = 4,
      seed = 1
    ),
    "chains disagree"
  )
  expect_false(glance(fit)$converged)
  expect_output(print(fit), "chains disagree")
})

test_that("chains agree only if another seed makes the same calls", {
  seeds <- function(effect) {
    model <- screen_model(genes = 100, factors = 4, effect = c(effect, effect))
    screen <- simulate_data(model, 400, seed = 1)
    fits <- lapply(1:6, function(seed) {
      suppressWarnings(fit_gsfa(screen$y, screen$guides, 4, chains = 4, seed = seed))
    })
    calls <- sapply(fits, function(fit) fit$lfsr < 0.05)
    list(
      seen = mean(stats::dist(t(calls), "binary")),
      stated = mean(sapply(fits, `[[`, "disagreeing")),
      agree = mean(sapply(fits, `[[`, "converged"))
    )
  }
  expect_equal(seeds(1), list(seen = 0, stated = 0, agree = 1), tolerance = 0.01)
  # The effect on a factor lies at the cutoff, so its genes come and go together.
  weak <- seeds(0.5)
  expect_gt(weak$seen, 0.15)
  expect_near(weak$stated, weak$seen, 0.1)
  expect_lt(weak$agree, 0.5)
})

test_that("chains are added until the calls settle, whatever the threads", {
  fit <- function(effect, ...) {
    model <- screen_model(genes = 100, factors = 4, effect = c(effect, effect))
    screen <- simulate_data(model, 400, seed = 1)
    suppressWarnings(fit_gsfa(screen$y, screen$guides, 4, seed = 1, ...))
  }
  expect_identical(glance(fit(1))$chains, 16L)
  weak <- fit(0.5, draws = TRUE, threads = 2)
  chains <- glance(weak)$chains
  expect_gt(chains, 16)
  expect_equal(weak$effect, apply(weak$draws, 1:2, mean), tolerance = 1e-5)
  expect_identical(tidy(weak), tidy(fit(0.5, chains = chains, iterations = 60, keep = 45)))
  plain <- fit(0.5, threads = 1)
  expect_identical(tidy(plain), tidy(weak))
  expect_identical(
    glance(fit(0.5, start = plain))[c("chains", "iterations")],
    new_table(chains = 16L, iterations = 360L)
  )
})

test_that("a continued chain equals one that never stopped, and does not grow", {
  first <- quick_fit(iterations = 600)
  continued <- fit_gsfa(data$y, data$guides, start = first, iterations = 1400, keep = 100)
  whole <- quick_fit(iterations = 2000, keep = 100)
  expect_identical(tidy(continued), tidy(whole))
  expect_identical(object.size(whole), object.size(quick_fit(iterations = 500)))
  expect_refusal(fit_gsfa(data$y^2, data$guides, start = first), "only be continued")
})

test_that("guides may be a vector, labels or any matrix, in any order", {
  rownames(data$y) <- rownames(data$guides) <- paste0("cell", 1:400)
  expected <- tidy(quick_fit())
  for (guides in list(
    data$guides[400:1, ],
    data$guides == 1,
    as.data.frame(data$guides),
    Matrix::Matrix(data$guides, sparse = TRUE),
    t(data$guides)
  )) {
    expect_identical(tidy(suppressMessages(quick_fit(data$y, guides))), expected)
  }
  one <- tidy(quick_fit(data$y, data$guides[, 1]))
  expect_gt(cor(one$effect, data$effects[, 1]), 0.95)
  labels <- c("none", "a", "b", "a")[1 + data$guides %*% 1:2]
  expect_identical(
    tidy(quick_fit(guides = labels)),
    tidy(quick_fit(guides = sapply(c("a", "b", "none"), `==`, unname(labels))))
  )
  expect_identical(
    tidy(with_message(quick_fit(data$y, cbind(data$guides, unused = 0)), "no cell.*unused")),
    expected
  )
  expect_identical(
    glance(with_message(quick_fit(guides = replace(labels, 1:5, NA)), "Left out 5 cells"))$cells,
    395L
  )
  expect_refusal(quick_fit(guides = 7 * data$guides), "must hold 0 and 1")
})

test_that("a negative control's effect is subtracted from every guide's", {
  model <- screen_model(
    genes = 60,
    factors = 3,
    effect = rbind(a = c(1, 1, 0), safe = c(1, 0, 0)),
    exclusive = TRUE,
    guide_rate = 0.3
  )
  screen <- simulate_data(model, 1500, seed = 1)
  for (direct in c(FALSE, TRUE)) {
    fit <- quick_fit(screen$y, screen$guides, control = "safe", direct = direct)
    expect_identical(unique(tidy(fit)$guide), "a")
    expect_near(tidy(fit)$effect, screen$loadings[, 2], 0.25)
  }
  expect_refusal(quick_fit(control = "NT"), "names no guide.*NT")
})

test_that("each group has its own effects", {
  data <- toy_screen(3000)
  group <- rep(c("p", "q", "r"), 1000)
  y <- data$y - (group == "q") * tcrossprod(data$guides[, 1], data$effects[, 1])
  effects <- subset(tidy(quick_fit(y, data$guides, group = group)), guide == "guide1")
  slopes <- tapply(effects$effect * data$effects[, 1], effects$group, sum) /
    sum(data$effects[, 1]^2)
  expect_near(slopes, c(1, 0, 1), 0.3)
})

test_that("a fit in blocks has each group's effects at their size, and can be continued", {
  withr::local_seed(1)
  guides <- rep(c(paste0("g", 1:260), rep("none", 40)), 20)
  group <- rep(c("a", "b"), each = 3000)
  y <- outer(rnorm(6000), rnorm(30)) + matrix(rnorm(6000 * 30), 6000)
  y[guides == "g259" & group == "b", 3] <- y[guides == "g259" & group == "b", 3] + 5
  # Two chains are too few to agree on every call.
  fit_from <- function(start, threads) {
    suppressWarnings(fit_gsfa(
      y,
      guides,
      1,
      start = start,
      control = "none",
      group = group,
      chains = 2,
      seed = 1,
      threads = threads
    ))
  }
  fit <- fit_from("rotated", 1)
  expect_identical(fit$contrasts$group, rep(c("a", "b"), each = 260))
  best <- tidy(fit)[which.max(tidy(fit)$effect), ]
  expect_identical(c(best$guide, best$group, best$gene), c("g259", "b", "gene3"))
  expect_near(best$direct, 5, 1)
  expect_identical(fit_from("rotated", 2)$effect, fit$effect)
  expect_identical(glance(fit_from(fit, 2))$iterations, 1000L)
})

test_that("a guide does not borrow the effect of a companion in another block", {
  withr::local_seed(1)
  guides <- outer(rep(1:300, 30), 1:260, "==") + 0
  guides[which(guides[, 250] == 1)[1:20], 1] <- 1
  y <- outer(rnorm(9000), rnorm(20)) + matrix(rnorm(9000 * 20), 9000)
  y[, 3] <- y[, 3] + 4 * guides[, 1]
  fit <- fit_gsfa(y, guides, 1, seed = 1)
  expect_near(fit$effect[3, c(1, 250)], c(4, 0), 0.5)
  plot <- with_message(autoplot(fit, "effects"), "40 strongest of 260")
  expect_length(unique(plot$data$guide), 40)
  expect_true("guide1" %in% plot$data$guide)
})

test_that("an unguided fit regresses its factors on the guides", {
  fit <- quick_fit(guided = FALSE)
  expect_identical(tidy(fit, "factors"), tidy(quick_fit(guides = NULL), "factors"))
  expect_equal(
    subset(tidy(fit, "guides"), guide == "guide1")$effect,
    unname(coef(lm(fit$factors ~ data$guides[, 1]))[2, ])
  )
  expect_identical(nrow(tidy(quick_fit(guides = NULL))), 0L)
})

test_that("raw counts are never fitted as they are", {
  counts <- toy_screen(counts = TRUE)
  expected <- tidy(quick_fit(normalize_counts(counts$y), counts$guides))
  expect_identical(tidy(with_message(quick_fit(counts$y, counts$guides), "raw counts")), expected)
  expect_identical(
    tidy(with_message(quick_fit(as.matrix(counts$y), counts$guides), "raw counts")),
    expected
  )
})

test_that("the number of factors is suggested, and limited by the rank", {
  scree <- choose_factors(data$y, 10)
  expect_near(scree$eigenvalue, eigen(cor(data$y))$values[1:10], 1e-3)
  expect_identical(
    glance(with_message(fit_gsfa(data$y, iterations = 4, seed = 1), "Using 3 factors"))$factors,
    3L
  )
  expect_refusal(fit_gsfa(data$y[1:5, ], NULL, 5), "at most 4")
  expect_refusal(fit_gsfa(data$y[, c(1, 2, 1, 2)], NULL, 3), "at most 2")
})

test_that("an effect on one gene is found on that gene alone, at its size", {
  y <- data$y
  lone <- rep(c(1, 0, 0, 0), 100)
  gene <- which.max(rowSums(data$loadings^2))
  y[, gene] <- y[, gene] - 2 * lone
  effects <- subset(tidy(quick_fit(y, cbind(data$guides, lone))), guide == "lone")
  expect_identical(which(effects$lfsr < 0.05), unname(gene))
  expect_near(unlist(effects[gene, c("effect", "direct")]), c(-2, -2), 0.35)
  expect_true(effects$lower[gene] < -2 && effects$upper[gene] > -2)
})

test_that("intervals cover the true effects", {
  covered <- vapply(
    1:6,
    function(seed) {
      screen <- toy_screen(600, seed = seed)
      effects <- tidy(quick_fit(screen$y, screen$guides, chains = 4))
      mean((effects$lower <= screen$effects & screen$effects <= effects$upper)[screen$effects != 0])
    },
    0
  )
  expect_gt(mean(covered), 0.85)
})

test_that("a guide with too few cells is named, and never called", {
  few <- seq_len(400) <= 4
  fit <- with_message(quick_fit(data$y + 5 * few, cbind(data$guides, few)), "Too few cells.*few")
  expect_identical(unique(fit$lfsr[, "few"]), 1)
  expect_output(print(fit), "Too few cells to judge: .few")
})

test_that("true factors are stable across chains, and spare ones are not", {
  fit <- fit_gsfa(data$y, data$guides, 6, chains = 4, seed = 1)
  true <- apply(abs(cor(fit$loadings, data$loadings)), 1, max) > 0.9
  expect_identical(sum(true), 3L)
  expect_identical(fit$stability > 0.9, true)
  expect_identical(unique(tidy(fit, "loadings")$stability), unname(fit$stability))
})

test_that("too few factors give a warning", {
  expect_warning(
    fit_gsfa(data$y, data$guides, 1, chains = 1, seed = 1),
    "is 1, but the data show 3"
  )
})

test_that("the Papalexi screen shows the interferon pathway, and little where nothing acts", {
  raw <- real_data("papalexi_lowmoi_example_data.rda")
  umis <- as.matrix(raw$grna_matrix)
  top <- max.col(t(umis), "first")
  assigned <- umis[cbind(top, seq_along(top))] >= 0.8 * colSums(umis)
  guide <- ifelse(assigned, rownames(umis)[top], NA)
  target <- as.character(with(raw$grna_target_data_frame, grna_target[match(guide, grna_id)]))
  residuals <- with_message(
    normalize_counts(raw$response_matrix, raw$extra_covariates, genes = 160),
    "genes in rows"
  )
  calls <- function(labels, ...) {
    tidy(suppressMessages(fit_gsfa(residuals, labels, 20, chains = 8, seed = 1, ...)))
  }

  pathway <- subset(
    calls(target, control = "non-targeting"),
    gene == "PSMB9" & guide %in% c("IFNGR1", "IFNGR2", "JAK2", "STAT1")
  )
  expect_identical(pathway$effect < 0 & pathway$lfsr < 0.05, rep(TRUE, 4))
  controls <- subset(
    calls(ifelse(target == "non-targeting", guide, target)),
    startsWith(guide, "NTg")
  )
  expect_lt(mean(controls$lfsr < 0.05), 0.01)
  expect_lt(
    mean(calls(withr::with_seed(1, sample(target)), control = "non-targeting")$lfsr < 0.05),
    0.01
  )
})
