# The memory that a study needs.

check_study_size <- function(models, plan, threads) {
  n <- max(plan$n)
  bytes <- vapply(
    models,
    function(model) {
      check_sample_size(model, n, spare = 2)
      if (is_screen(model)) {
        return(2 * screen_bytes(model, n))
      }
      genes <- length(model_genes(model))
      fits <- vapply(
        plan$methods,
        function(method) {
          if (is.function(method)) {
            20 * as.double(plan$test_rows) * genes
          } else {
            regression_bytes(n, genes, plan$folds, method)
          }
        },
        0
      )
      12 * as.double(n) * genes + max(fits) + 512 * as.double(plan$test_rows)
    },
    0
  )
  check_memory(
    threads * max(bytes),
    paste("A study of", commas(n), "samples on", threads, "thread(s)"),
    "Use smaller sizes, fewer genes or fewer threads."
  )
}
