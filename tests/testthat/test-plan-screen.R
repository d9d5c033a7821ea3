test_that("a test's planned power is the t-test's, and on weak loadings GSFA needs fewer cells", {
  loadings <- cbind(rep(c(0.4, 0), each = 30), rep(c(0, 1), each = 30))
  model <- screen_model(loadings = loadings, effect = 0.5, guide_rate = 0.5, exclusive = TRUE)
  plan <- plan_screen(model, cells = c(160, 320, 640), replicates = 20, seed = 1)
  test <- subset(tidy(plan), method == "permutation" & cells == 640)
  # Benjamini-Hochberg's threshold is 0.05 times the share of genes that are called.
  expect_near(
    test$power,
    power.t.test(640, 0.2, sqrt(1.16), sig.level = 0.05 * test$power / 2)$power,
    0.1
  )
  expect_lt(max(tidy(plan)$fdr), 0.1)
  expect_lt(glance(plan)$cells[1], glance(plan)$cells[2])
  expect_match(text_of(plan), paste("GSFA needs", glance(plan)$cells[1], "cells for each guide"))
  expect_equal(
    sort(ggplot2::layer_data(autoplot(plan), 3)$y),
    sort(c(tidy(plan)$power, tidy(plan)$fdr))
  )
})

test_that("a plan from a pilot's fit is near the plan from its truth", {
  loadings <- toy_screen()$loadings
  model <- screen_model(
    loadings = loadings,
    effect = c(0.8, 0.6),
    guide_rate = 1 / 3,
    exclusive = TRUE
  )
  pilot <- simulate_data(model, 1500, seed = 1)
  plans <- lapply(
    list(model, fit_gsfa(pilot$y, pilot$guides, 3, seed = 1)),
    plan_screen,
    cells = c(40, 200),
    seed = 1
  )
  expect_near(tidy(plans[[2]])$power, tidy(plans[[1]])$power, 0.2)
  null <- fit_gsfa(pilot$y, rep(0:1, 750), 3, iterations = 200, seed = 1)
  expect_refusal(plan_screen(null), "too weak")
})

counted <- withr::with_seed(1, {
  labels <- rep(c("gene1", "gene2", "nt"), each = 500)
  folds <- rbind(gene1 = c(0.7, 1, 1.3, rep(1, 37)), gene2 = c(1, 0.7, rep(1, 38)), nt = 1)
  counts <- matrix(rpois(1500 * 40, 4 * folds[labels, ]), 1500)
  fit_gsfa(normalize_counts(counts), labels, 2, control = "nt", chains = 4, seed = 1)
})

test_that("a pilot's effects are planted in its cells at their size, and thinned with depth", {
  for (depth in c(1, 0.25)) {
    drawn <- draw_screen(pilot_screen_model(counted, depth), 9000, 1, new_job())
    tests <- test_genes(drawn$y, drawn$guides, drawn$control)
    expect_near(tests$effect, sqrt(depth) * c(counted$effect), 0.1)
    expect_near(mean(drawn$y$source$sizes), depth * 160, 2)
  }
  expect_refusal(plan_screen(counted, depth = 2), "only be thinned")
})

test_that("the cheapest mix follows the costs, and a budget buys what it can", {
  plan <- function(...) plan_screen(counted, c(25, 100, 400, 1000), replicates = 4, seed = 1, ...)
  dear_cells <- plan(costs = c(cell = 10, sequencing = 1), budget = 3300)
  best <- glance(dear_cells)
  expect_identical(best$depth, c(1, 1))
  expect_equal(best$cost, best$cells * 3 * 11)
  expect_identical(best$budget_cells, c(100, 100))
  expect_equal(best$budget_power, subset(tidy(dear_cells), cells == 100 & depth == 1)$power)
  expect_match(text_of(dear_cells), "cells for each target.*cheapest mix.*budget of 3,300")
  by_depth <- glance(plan(depth = c(0.25, 1)))
  expect_near(log(by_depth$cells[1:2] / by_depth$cells[3:4]), log(c(4, 4)), 0.7)
  expect_refusal(plan(budget = 10), "needs `costs`")
  expect_refusal(plan(costs = c(cell = 1, read = 2)), "sequencing")
})

test_that("a screen plan saved by the first release still prints, plots and gives its answer", {
  saved <- readRDS(test_path("fixtures", "screen-plan-1.rds"))
  expect_identical(glance(saved$plan)[1:3], saved$glance, ignore_attr = TRUE)
  expect_identical(tidy(saved$plan), saved$tidy)
  expect_identical(text_of(saved$plan), saved$text)
  expect_identical(nrow(ggplot2::layer_data(autoplot(saved$plan), 3)), 2L * nrow(saved$tidy))
})

test_that("a pilot's computed power for the test is that of simulated screens", {
  shared <- simulate_data(screen_model(genes = 60, factors = 3, effect = c(1, 0.8)), 1500, seed = 1)
  overlapping <- fit_gsfa(shared$y, shared$guides, 3, seed = 1)
  for (model in list(
    pilot_screen_model(counted, 1),
    pilot_screen_model(counted, 0.4),
    pilot_screen_model(overlapping, 1)
  )) {
    wanted <- model$real != 0 & model$sizes >= 0.1
    simulated <- simulate_power(model, c(200, 500), "permutation", \(data) wanted, 60, 1, 1)
    expect_near(compute_test_power(model, c(200, 500), wanted)$power, simulated$power, 0.08)
  }
})

test_that("screens are added only where the power is unsure, as it is with few effects", {
  simulate <- function(model, totals, replicates = NULL) {
    simulate_power(model, totals, "permutation", \(data) data$effects != 0, replicates, 1, 1)
  }
  many <- screen_model(loadings = matrix(1, 200), effect = 1)
  powers <- simulate(many, c(60, 3000))
  expect_identical(powers$screens, c(12L, 3L))
  expect_identical(powers[1, ], simulate(many, 60, 12))
  expect_identical(simulate(pilot_screen_model(counted, 1), 6000)$screens, 12L)
})
