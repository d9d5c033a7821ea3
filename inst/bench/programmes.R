# Puts questions with known answers to the gene programmes of two real screens.
#
#   OMICSPLAN_DATA=folder Rscript inst/bench/programmes.R
#
# Run it from the package's root. It writes inst/extdata/programmes.csv, with a row for each
# programme, and programmes-null.csv, with a row for each screen.

library(omicsplan)
for (file in c("data", "screen-checks")) {
  source(file.path("inst", "bench", paste0(file, ".R")))
}

fit_cells <- function(screen, seed, cells = seq_len(nrow(screen$counts)), labels = cells) {
  y <- residuals_of(screen, cells = cells)
  suppressMessages(fit_gsfa(y, screen$guides[labels, ], control = screen$controls, seed = seed))
}

# The loadings of `other` that are most like each of `own`, or zeros if it has none.
partners <- function(own, other) {
  other <- cbind(other[match(rownames(own), rownames(other)), , drop = FALSE], 0)
  other[is.na(other)] <- 0
  other[, max.col(abs(crossprod(own, other)), "first"), drop = FALSE]
}

cosines <- function(first, second) abs(colSums(first * second))

# Half of the cells may be too few to report a programme. So the halves are compared on every
# direction that they find, and `reported_in_halves` is the share of them that report its like.
real_halves <- function(screen, loadings, splits) {
  count <- nrow(screen$counts)
  values <- replicate(splits, simplify = FALSE, {
    halves <- split(seq_len(count), sample(count) %% 2)
    fits <- lapply(halves, function(cells) fit_cells(screen, sample(1e6, 1), cells))
    found <- lapply(fits, function(fit) {
      directions <- omicsplan:::candidate_programmes(fit)$loadings
      partners(loadings, `rownames<-`(directions, rownames(fit$loadings)))
    })
    reported <- lapply(fits, function(fit) {
      cosines(loadings, partners(loadings, gene_programmes(fit)$loadings)) > 0.7
    })
    cbind(
      between_halves = cosines(found[[1]], found[[2]]),
      reported_in_halves = (reported[[1]] + reported[[2]]) / 2
    )
  })
  each <- do.call(cbind, lapply(values, function(own) own[, "between_halves"]))
  data.frame(
    Reduce(`+`, values) / splits,
    splits,
    least = apply(each, 1, min),
    most = apply(each, 1, max)
  )
}

check_programmes <- function(screen, splits) {
  set.seed(2027)
  fits <- lapply(101:103, fit_cells, screen = screen)
  found <- lapply(fits, gene_programmes)
  loadings <- found[[1]]$loadings
  # Each seed's programmes against each other seed's reported ones.
  least <- function(own) {
    do.call(pmin, lapply(found, function(other) cosines(own, partners(own, other$loadings))))
  }
  sets <- lapply(sample(5:50, 2000, replace = TRUE), sample, x = rownames(loadings))
  enriched <- tidy(gene_programmes(fits[[1]], stats::setNames(sets, seq_along(sets))), "sets")
  shuffled <- replicate(2, {
    fit <- fit_cells(screen, 1, labels = sample(nrow(screen$counts)))
    glance(gene_programmes(fit))$programmes
  })
  list(
    programmes = data.frame(
      tidy(found[[1]], "programmes")[c("programme", "guides", "reproducibility")],
      real_halves(screen, loadings, splits),
      across_seeds = least(loadings),
      row.names = NULL
    ),
    `programmes-null` = data.frame(
      programmes_by_seed = toString(vapply(found, function(own) ncol(own$loadings), 0L)),
      least_across_seeds = min(unlist(lapply(found, function(own) least(own$loadings)))),
      shuffles = length(shuffled),
      shuffled_programmes = sum(shuffled),
      random_set_tests = nrow(enriched),
      below_0.05 = mean(enriched$p_value < 0.05),
      below_0.01 = mean(enriched$p_value < 0.01),
      fdr_calls = sum(enriched$fdr < 0.05)
    )
  )
}

results <- Map(check_programmes, list(Papalexi = papalexi(), Gasperini = gasperini()), c(10, 3))
for (name in names(results[[1]])) {
  result <- over(names(results), "screen", function(screen) results[[screen]][[name]])
  print(result)
  utils::write.csv(
    rapply(result, signif, "numeric", how = "replace", digits = 3),
    file.path("inst", "extdata", paste0(name, ".csv")),
    row.names = FALSE
  )
}
