screen <- toy_screen(300)

by_t_test <- function(own, other) {
  tests <- apply(screen$y, 2, function(gene) t.test(gene[own], gene[other]))
  p_value <- vapply(tests, `[[`, 0, "p.value")
  new_table(
    effect = vapply(tests, function(test) -diff(test$estimate), 0),
    p_value = p_value,
    fdr = p.adjust(p_value, "BH")
  )
}

test_that("tests match t.test() and p.adjust()", {
  has <- screen$guides == 1
  tests <- test_genes(screen$y, screen$guides)
  expect_named(tests, c("guide", "gene", "effect", "p_value", "fdr"))
  expect_equal(tests[tests$guide == "guide2", 3:5], by_t_test(has[, 2], !has[, 2]))
  tests <- test_genes(screen$y, screen$guides, control = "guide2")
  expect_equal(tests[3:5], by_t_test(has[, 1], has[, 2] & !has[, 1]))
})

test_that("several controls are pooled, and a lone cell is not tested", {
  labels <- c("lone", rep(c("a", "nt1", "nt2"), length.out = 299))
  tests <- with_message(test_genes(screen$y, labels, c("nt1", "nt2")), "Too few cells.*lone")
  expect_equal(tests[tests$guide == "a", 3:5], by_t_test(labels == "a", startsWith(labels, "nt")))
  expect_identical(unique(tests$p_value[tests$guide == "lone"]), 1)
})
