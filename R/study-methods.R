#' Configure a built-in method
#'
#' To use a built-in method with its default settings, give its name in the `methods` of
#' [run_study()]. To change a setting, give the result of `study_method()` instead.
#'
#' | Name | Settings, and their defaults |
#' |---|---|
#' | `"ridge"`, `"lasso"` | `lambda`, as in [fit_penalized()] |
#' | `"elastic_net"` | `alpha = c(0.1, 0.25, 0.5, 0.75, 0.9)`, cross-validated; `lambda` |
#' | `"relaxed_lasso"`, `"adaptive_lasso"`, `"component_lasso"` | `alpha = 1`; `lambda` |
#' | `"pcr"` | `variance = 0.9`; `pca = "once"`, as in [fit_pcr()] |
#' | `"gsfa"`, `"gsfa_unguided"` | `factors` (the model's); `iterations = 500`; `keep = 200` |
#' | `"permutation"`, `"welch"` | none; the tests of [test_genes()] |
#'
#' [fit_penalized()] describes the first six methods, and `"pcr"` is principal component regression.
#' The last four are for CRISPR screens. The two that use guided sparse factor analysis (GSFA) also
#' take the settings `prior`, `start`, `priors`, `direct` and `chains` (by default 1), as in
#' [fit_gsfa()].
#'
#' @param name The method's name.
#' @param ... Its settings, by name.
#' @return A method for [run_study()]. The name that you give it in the list of methods becomes its
#'   label in the results.
#' @examples
#' model <- regression_model(cov_ar1(100, 0.8), beta_pattern(100, 10), snr = 3)
#' methods <- list("lasso", half = study_method("elastic_net", alpha = 0.5))
#' summary(run_study(model, n = 60, methods, replicates = 5, seed = 1))
#' @export
study_method <- function(name, ...) {
  name <- check_choice(name, names(built_in_methods), arg = "methods")
  configure <- built_in_methods[[name]]
  unknown <- setdiff(rlang::names2(list(...)), names(formals(configure)))
  if (length(unknown) > 0) {
    refuse("Method {.val {name}} has no setting {.val {unknown}}.")
  }
  structure(c(list(name = name), configure(...)), class = "omicsplan_method")
}

lasso_variant <- function(variant) {
  force(variant)
  function(alpha = 1, lambda = NULL) penalized_settings(alpha, lambda, variant)
}

gsfa_variant <- function(guided) {
  force(guided)
  function(
    factors = NULL,
    prior = "spike_slab",
    start = "rotated",
    iterations = 500,
    keep = min(200, iterations %/% 2),
    priors = list(),
    chains = 1,
    direct = guided
  ) {
    gsfa_settings(factors, prior, start, iterations, keep, chains, priors, guided, direct = direct)
  }
}

built_in_methods <- list(
  ridge = function(lambda = NULL) penalized_settings(0, lambda),
  lasso = function(lambda = NULL) penalized_settings(1, lambda),
  elastic_net = function(alpha = c(0.1, 0.25, 0.5, 0.75, 0.9), lambda = NULL) {
    penalized_settings(alpha, lambda)
  },
  relaxed_lasso = lasso_variant("relaxed"),
  adaptive_lasso = lasso_variant("adaptive"),
  component_lasso = lasso_variant("components"),
  pcr = function(variance = 0.9, pca = "once") pcr_settings(variance, pca),
  gsfa = gsfa_variant(TRUE),
  gsfa_unguided = gsfa_variant(FALSE),
  permutation = function() list(),
  welch = function() list()
)

#' @export
print.omicsplan_method <- function(x, ...) {
  settings <- Filter(function(value) is.atomic(value) && length(value) > 0, unclass(x)[-1])
  say(
    "Study method ",
    some(x$name),
    paste0(
      "; ",
      names(settings),
      " ",
      vapply(settings, toString, ""),
      collapse = "",
      recycle0 = TRUE
    )
  )
  invisible(x)
}

# A named list whose elements are configured methods or the user's functions.
read_methods <- function(methods, screen) {
  methods <- methods %||% if (screen) c("gsfa", "permutation") else c("lasso", "ridge")
  if (is.function(methods)) {
    methods <- list(custom = methods)
  }
  if (inherits(methods, "omicsplan_method")) {
    methods <- list(methods)
  }
  if (length(methods) == 0) {
    refuse("{.arg methods} is empty.")
  }
  labels <- rlang::names2(methods)
  methods <- lapply(methods, function(method) {
    if (is.function(method) || inherits(method, "omicsplan_method")) {
      method
    } else {
      study_method(method)
    }
  })
  for (position in seq_along(methods)) {
    method <- methods[[position]]
    if (is.function(method)) {
      next
    }
    if (is.null(method$variant) != screen) {
      refuse(
        "Method {.val {method$name}} is not for {if (screen) 'screen' else 'regression'} models."
      )
    }
    if (labels[position] == "") labels[position] <- method$name
  }
  check_labels(stats::setNames(methods, labels), "methods")
}

check_labels <- function(items, arg) {
  if (!rlang::is_named(items) || anyDuplicated(names(items)) > 0) {
    refuse(
      "Each of {.arg {arg}} needs a name of its own, as in {.code list(first = ..., second = ...)}."
    )
  }
  items
}

# Calls the user's function with the first two of `offered`, and any others that it names.
call_user <- function(fun, offered) {
  wanted <- names(formals(args(fun)))
  if (length(wanted) > 0 && all(wanted %in% names(offered))) {
    return(rlang::exec(fun, !!!offered[wanted]))
  }
  others <- offered[-(1:2)]
  first <- offered[[1]]
  second <- offered[[2]]
  rlang::inject(fun(first, second, !!!others[names(others) %in% wanted]))
}
