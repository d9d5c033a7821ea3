# The memory that a study needs. Each thread works on a replicate of its own.

# `threads` are those of each of the `workers` on this machine.
check_study_size <- function(models, plan, threads, workers = the$workers %||% 1) {
  n <- as.double(max(plan$n))
  bytes <- vapply(
    models,
    function(model) {
      check_sample_size(model, n, spare = 2)
      (if (is_screen(model)) screen_study_bytes else regression_study_bytes)(
        model,
        n,
        plan,
        threads
      )
    },
    0
  )
  check_memory(
    max(bytes),
    paste("A study of", commas(n), "samples on", threads, "thread(s)"),
    paste0("Use smaller sizes, fewer genes or fewer ", if (workers > 1) "workers." else "threads."),
    workers
  )
}

regression_study_bytes <- function(model, n, plan, threads) {
  population <- population_size(model)
  genes <- population$genes
  method_bytes <- function(method) {
    if (is.function(method)) {
      # These run one at a time, but R frees a replicate's data only after it has drawn the next.
      return(sample_bytes(population, n + plan$test_rows) + 8 * (2 * n + plan$test_rows) * genes)
    }
    fit <- regression_bytes(regression_shape(model, n, genes), plan$folds, method, 1)
    replicate <- 4 * n * genes + max(4 * n * population$latent, fit) + 512 * plan$test_rows
    population$bytes + busy_threads(threads) * replicate
  }
  max(vapply(plan$methods, method_bytes, 0))
}

screen_study_bytes <- function(model, n, plan, threads) {
  genes <- length(model$genes)
  guides <- nrow(model$effects)
  method_bytes <- function(method) {
    if (is.function(method)) {
      0
    } else if (method$name %in% names(gene_tests)) {
      gene_test_bytes(n, genes, guides, threads)
    } else {
      busy_threads(threads) *
        gsfa_bytes(n, genes, guides, method$factors %||% ncol(model$effects), 1)
    }
  }
  # Two thirds of what drawing a screen takes is kept.
  threads * screen_bytes(model, n) * 2 / 3 + max(vapply(plan$methods, method_bytes, 0))
}
