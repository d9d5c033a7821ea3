#' @section Where to start:
#' * [plan_discovery()] gives the number of samples that it takes to find differentially expressed
#'   genes or other features. See `vignette("discovery")`.
#' * [plan_sample_size()] gives the number that it takes to build a predictor, and
#'   [plan_validation()] the number that it takes to test one. See `vignette("omicsplan")`.
#' * [plan_screen()] gives the number of cells for a CRISPR screen. See `vignette("crispr-screen")`.
#' * [omicsplan_inputs] describes the forms that your data can take.
#'
#' @section Options:
#' Set these with [options()].
#' * `omicsplan.threads` is the default number of threads. If it is not set, all the cores that
#'   [parallelly::availableCores()] reports are used. Results are identical on any number of
#'   threads.
#' * `omicsplan.progress` says whether long computations show a progress bar. If it is not set, they
#'   show one only in an interactive session, and never while a document is being knitted.
#' * `omicsplan.memory` is the most memory, in gigabytes, that one call may use. It takes the place
#'   of the computer's own memory, but does not lift the other limits below.
#' * `omicsplan.kernels` chooses the processor's instruction set: `"baseline"`, `"avx2"` or
#'   `"avx512"` (which is not available on Windows). By default the fastest is used. Results differ
#'   by rounding between instruction sets, so on a cluster of mixed x86 processors, choose one that
#'   they all have. Whatever you choose, results still differ by rounding between Arm and x86, and
#'   between compilers or operating systems.
#'
#' @section Limits:
#' Each call first estimates the memory that it needs, and stops if that would not fit beside what R
#' already uses. The limit is the smallest of the computer's memory, that of a container (such as
#' Docker) or other control group, that of a Slurm job, and on Linux `ulimit -v` and `ulimit -d`. If
#' a study has several workers on this computer, they get equal shares of each limit except the two
#' from `ulimit`. Networks and penalised regressions check again while they run, as they learn how
#' many edges or coefficients the answer has. `vignette("performance")` shows how close the
#' estimates are.
#'
#' Running out of memory, whether it was foreseen or not, gives an error of class
#' `omicsplan_memory_error`. It has the fields `bytes` (the memory needed, or `NA` if that is not
#' known) and `limit`.
#'
#' Measurements must be finite, and at most `1e100` in absolute value. A sparse matrix can hold up
#' to 2^31 - 1 nonzero values, which is the limit of the Matrix package.
#' @keywords internal
#' @useDynLib omicsplan, .registration = TRUE
#' @importFrom parallel clusterEvalQ
#' @importFrom Rcpp sourceCpp
#' @importFrom RcppParallel RcppParallelLibs
#' @importFrom rlang .data %||% :=
#' @importFrom stats coef predict
"_PACKAGE"

#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' @importFrom ggplot2 autoplot
#' @export
ggplot2::autoplot

# What the package remembers between calls.
the <- new.env(parent = emptyenv())

# A tibble from equally long columns, without the cost of tibble()'s evaluation rules.
new_table <- function(...) {
  columns <- Filter(Negate(is.null), rlang::list2(...))
  tibble::new_tibble(do.call(vctrs::vec_recycle_common, lapply(columns, unname)))
}

package_file <- function(...) system.file(..., package = "omicsplan", mustWork = TRUE)

# A table that a script in inst/bench wrote. It is read once.
stored_table <- function(file) {
  if (is.null(the$tables[[file]])) {
    the$tables[[file]] <- utils::read.csv(package_file("extdata", file))
  }
  the$tables[[file]]
}

stored_constants <- function(file) {
  table <- stored_table(file)
  as.list(stats::setNames(table$value, table$constant))
}
