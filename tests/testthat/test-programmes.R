# A synthetic screen: guides a1 to a3 lower genes 1 to 15, b raises genes 16 to 30, and `own` lowers
# gene 60 alone.
planted <- cbind(rep(c(1, 0), c(15, 45)), rep(c(0, 1, 0), c(15, 15, 30)), rep(0:1, each = 30))

programme_screen <- function(labels, effects, seed = 1) {
  withr::local_seed(seed)
  scores <- matrix(stats::rnorm(3 * length(labels)), ncol = 3)
  acted <- labels %in% rownames(effects)
  scores[acted, 1:2] <- scores[acted, 1:2] + effects[labels[acted], ]
  y <- tcrossprod(scores, planted) + stats::rnorm(60 * length(labels))
  y[labels == "own", 60] <- y[labels == "own", 60] - 3
  `colnames<-`(y, paste0("g", 1:60))
}

quick_fit <- function(y, labels, ..., seed = 1) {
  suppressWarnings(quietly(fit_gsfa(
    y,
    labels,
    3,
    control = "control",
    chains = 4,
    iterations = 100,
    seed = seed,
    ...
  )))
}

truth_cosines <- function(programmes) {
  unname(diag(crossprod(programmes$loadings[paste0("g", 1:60), ], planted[, 1:2]))) / sqrt(15)
}

effects <- rbind(a1 = c(-2, 0), a2 = c(-1.5, 0), a3 = c(-1.5, 0), b = c(0, 1.5))
labels <- rep(c(rownames(effects), "own", "idle", "control", "control"), 150)
y <- programme_screen(labels, effects)
fit <- quick_fit(y, labels)
programmes <- gene_programmes(fit)

test_that("planted programmes are found with their guides, and a direct effect is none", {
  expect_equal(glance(programmes)$programmes, 2)
  expect_gt(min(truth_cosines(programmes)), 0.97)
  table <- tidy(programmes)
  expect_named(table, c("programme", "guide", "effect", "reproducibility"))
  expect_named(tidy(programmes, "genes"), c("programme", "gene", "loading"))
  strong <- table[abs(table$effect) > 1, ]
  expect_equal(strong$guide, rownames(effects))
  expect_equal(strong$programme, paste0("programme", c(1, 1, 1, 2)))
  expected <- c(-2, -1.5, -1.5, 1.5) * sqrt(15) / fit$gene_sd[c(1, 1, 1, 16)]
  expect_equal(strong$effect, unname(expected), tolerance = 0.15)
  expect_output(print(programmes), "Lowered by: a1, a., a.*Raised by: b")
})

test_that("a programme that every guide shares is not split", {
  kept <- labels %in% c("a1", "a2", "a3", "control")
  expect_equal(glance(gene_programmes(quick_fit(y[kept, ], labels[kept])))$programmes, 1)
})

test_that("the stated reproducibility is that of fits to halves, and falls with fewer cells", {
  stated <- vapply(
    c(1200, 240),
    function(cells) {
      whole <- gene_programmes(quick_fit(y[1:cells, ], labels[1:cells]))
      seen <- vapply(
        1:4,
        function(seed) {
          halves <- split(1:cells, withr::with_seed(seed, sample(cells)) %% 2)
          own <- lapply(halves, function(half) {
            candidate_programmes(quick_fit(y[half, ], labels[half]))$loadings[, 1]
          })
          abs(sum(own[[1]] * own[[2]]))
        },
        0
      )
      # With loadings as sparse as these, the approximation errs on the low side.
      expect_lte(whole$reproducibility[[1]], mean(seen))
      expect_gt(whole$reproducibility[[1]], mean(seen) - 0.15)
      whole$reproducibility[[1]]
    },
    0
  )
  expect_gt(stated[1], stated[2])
  expect_output(print(gene_programmes(fit, reproducibility = 1)), "No programme comes back")
})

test_that("shuffled guides give no programme, and every method says so", {
  shuffled <- withr::with_seed(1, sample(labels))
  none <- gene_programmes(quick_fit(y, shuffled), list(first = paste0("g", 1:10)))
  expect_equal(glance(none)$programmes, 0)
  for (what in c("guides", "genes", "programmes", "sets")) {
    expect_equal(nrow(tidy(none, what)), 0)
    expect_equal(names(tidy(none, what))[1], "programme")
  }
  expect_output(print(none), "No programme")
  expect_match(ggplot2::layer_data(autoplot(none))$label, "No programme")
})

test_that("groups share the programmes, and each has its own effects", {
  group <- rep(c("rested", "treated"), each = 600)
  acting <- ifelse(labels == "b" & group == "rested", "idle", labels)
  grouped <- gene_programmes(quick_fit(programme_screen(acting, effects), labels, group = group))
  expect_gt(min(truth_cosines(grouped)), 0.95)
  table <- tidy(grouped)
  strong <- table[table$programme == "programme2" & abs(table$effect) > 1, ]
  expect_equal(c(strong$guide, strong$group), c("b", "treated"))
  expect_output(print(grouped), "Raised by: b in treated")
})

test_that("the published model, constant genes and guides in blocks give the same programmes", {
  published <- gene_programmes(quick_fit(y, labels, direct = FALSE))
  expect_gt(min(truth_cosines(published)), 0.95)
  constant <- gene_programmes(quick_fit(cbind(flat = 1, y), labels))
  expect_equal(rownames(constant$loadings), colnames(y))
  expect_gt(min(truth_cosines(constant)), 0.95)
  many <- c(labels, rep(paste0("idle", 1:260), 6))
  blocked <- quick_fit(programme_screen(many, effects), many)
  expect_true(blocked$blocked)
  found <- gene_programmes(blocked)
  expect_equal(dim(found$effects), c(266, 2))
  expect_gt(min(truth_cosines(found)), 0.95)
})

test_that("one odd cell makes no programme under the published model", {
  odd <- replace(labels, which(labels == "idle")[1:5], "small")
  y[match("small", odd), 31:60] <- 25
  published <- quick_fit(y, odd, direct = FALSE)
  expect_gte(sum(published$lfsr[, "small"] < 0.05), 5)
  expect_equal(glance(gene_programmes(published))$programmes, 2)
})

test_that("a fit that cannot give programmes is refused with the cause", {
  expect_error(gene_programmes(y), "fit_gsfa")
  expect_error(gene_programmes(quick_fit(y, labels, guided = FALSE)), "without guides")
  earlier <- fit
  earlier$shared <- NULL
  expect_error(gene_programmes(earlier), "earlier release")
  expect_gt(min(truth_cosines(gene_programmes(quick_fit(y, labels, start = earlier)))), 0.95)
  expect_error(tidy(programmes, "sets"), "gene_sets")
})

test_that("quartimax undoes a rotation of a simple structure", {
  turn <- qr.Q(qr(matrix(withr::with_seed(1, stats::rnorm(9)), 3)))
  simple <- diag(3)[c(1, 1, 1, 2, 3), ] * 5:1
  undone <- simple %*% turn %*% quartimax(simple %*% turn)
  expect_equal(sort(abs(undone)), sort(simple), tolerance = 1e-4)
})

test_that("gene sets are tested against the measured genes, as wilcox.test() does", {
  sets <- list(first = paste0("g", c(1:10, 10, 900:950)), mixed = paste0("g", c(2, 20, 40, 50)))
  table <- tidy(gene_programmes(fit, sets), "sets")
  for (row in seq_len(nrow(table))) {
    loadings <- programmes$loadings[, table$programme[row]]
    inside <- names(loadings) %in% sets[[table$set[row]]]
    peer <- stats::wilcox.test(loadings[inside], loadings[!inside], exact = FALSE)
    expect_equal(table$p_value[row], peer$p.value)
  }
  expect_equal(table$fdr, stats::p.adjust(table$p_value, "BH"))
  expect_equal(unname(unlist(table[1, c("set", "genes", "direction")])), c("first", 10, "positive"))
  long <- utils::stack(sets)
  expect_equal(tidy(gene_programmes(fit, long), "sets"), table)
  expect_equal(tidy(gene_programmes(fit, long[2:1]), "sets"), table)
})

test_that("gene sets that cannot be read or tested are named", {
  genes <- paste0("g", 1:5)
  expect_error(gene_programmes(fit, genes), "a name for each")
  expect_error(gene_programmes(fit, list(genes)), "a name for each")
  expect_error(gene_programmes(fit, list(a = genes, a = genes)), "more than one set")
  expect_error(gene_programmes(fit, list(a = paste0("ENSG", genes))), "name genes differently")
  expect_error(gene_programmes(fit, data.frame("a", 1:5)), "name genes differently")
  expect_error(gene_programmes(fit, data.frame("a", genes, 1)), "two columns")
  twice <- rep(genes, 2)
  expect_error(gene_programmes(fit, data.frame(a = twice, b = rev(twice))), "Either column")
  expect_message(few <- gene_programmes(fit, list(`{tiny}` = "g1")), "{tiny}", fixed = TRUE)
  expect_equal(nrow(tidy(few, "sets")), 0)
})

test_that("the figure has the guides beside each programme's leading genes", {
  drawn <- autoplot(programmes, count = 6)
  expect_equal(nlevels(ggplot2::layer_data(drawn)$PANEL), 2)
  names <- lapply(split(drawn$data$name, drawn$data$panel), unique)
  expect_setequal(names[[1]], c(rownames(effects), "own", "idle"))
  expect_equal((match(names[[2]], colnames(y)) - 1) %/% 15, rep(0:1, each = 3))
})

test_that("gene sets are read as people type them", {
  measured <- c("STAT1", "JAK2", "IRF1", "PSMB9", "SKI", "FN1", "SMAD6", "ACTB")
  expected <- list(ifn = 1:4, tgf = 5:7)
  forms <- list(
    list(ifn = "STAT1, JAK2,IRF1; Psmb9", tgf = measured[5:7]),
    data.frame(ifn = measured[1:4], tgf = c(measured[5:7], "")),
    tibble::tibble(name = c("ifn", "tgf"), genes = list(measured[1:4], measured[5:7]))
  )
  for (form in forms) {
    expect_identical(read_gene_sets(form, measured), expected)
  }
  regulons <- data.frame(set = rep(measured[1:4], each = 3), gene = measured[5:7])
  expect_named(read_gene_sets(regulons, measured), measured[1:4])
})
