#' @section Options:
#' * `omicsplan.threads`: the default number of threads. Without it, all the cores that
#'   [parallelly::availableCores()] reports.
#' * `omicsplan.progress`: whether long work shows a progress bar. Without it, only in an
#'   interactive session, and never while knitting.
#' * `omicsplan.memory`: the most memory, in gigabytes, that one call may plan to use. It takes
#'   the place of the machine's memory, but lifts none of the other limits below.
#' * `omicsplan.kernels`: `"baseline"`, `"avx2"` or `"avx512"`, to use narrower vector instructions
#'   than the processor has. Results are identical on any number of threads, but differ by rounding
#'   between instruction sets, so set this on a cluster of mixed x86 processors. Arm and x86, or two
#'   compilers or systems, differ by rounding whatever it is set to. Windows has no `"avx512"`.
#'
#' @section Limits:
#' Each call estimates its memory first, and refuses a job that would not fit beside what R already
#' uses. The limit is the least of the machine's memory, a container's or other control group's, a
#' Slurm job's, and on Linux `ulimit -v` and `ulimit -d`. A study's workers on this machine have
#' equal shares of all but the last two. Networks and penalised fits check again as
#' they learn how dense the answer is. These refusals, and allocations that fail all the same, are
#' errors of class `omicsplan_memory_error`, with the fields `bytes` (the need, or `NA` if it is not
#' known) and `limit`. See `vignette("performance")` for how close the estimates are.
#'
#' Expression values
#' must be finite and at most `1e100` in size. A sparse matrix can hold up to 2^31 - 1 nonzero
#' values, which is the Matrix package's limit.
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

# A table that a script in inst/bench wrote. It is read once.
stored_table <- function(file) {
  if (is.null(the$tables[[file]])) {
    path <- system.file("extdata", file, package = "omicsplan", mustWork = TRUE)
    the$tables[[file]] <- utils::read.csv(path)
  }
  the$tables[[file]]
}

stored_constants <- function(file) {
  table <- stored_table(file)
  as.list(stats::setNames(table$value, table$constant))
}
