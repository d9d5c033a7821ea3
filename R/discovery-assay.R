#' What an assay's data are like, without a pilot
#'
#' Gives the means and variances that [plan_discovery()] needs, from a named reference or from a
#' coefficient of variation that you state. With no argument it lists the references.
#'
#' Each reference summarises one public study, so yours may vary more or less. The plan's interval
#' allows for a standard deviation between subjects that is up to about 1.4 times larger or smaller.
#' A pilot of even three samples of your own is better evidence.
#'
#' @param reference The name of a reference, such as `"human tumour"`.
#' @param cv The coefficient of variation between subjects, apart from counting: the standard
#'   deviation over the mean. Alone, it holds for every feature. With a `reference`, it replaces
#'   that of the median feature.
#' @param genes The number of features that will be tested. By default, the reference's, or 15,000.
#' @param reads The reads of each sample that fall in those features, or for single nuclei of each
#'   cell. By default, the reference's, in proportion to `genes`.
#'   With only a `cv`, reads are shared among the features as in
#'   `"human normal tissue"`; without `reads`, there is no counting noise.
#' @return A model for [plan_discovery()]. With no argument, a tibble of the references, with the
#'   `cv` of each one's median feature and its `credit`.
#' @examples
#' assay_model()
#' assay_model("human tumour", reads = 2e7)
#' plan_discovery(assay_model(cv = 0.4, reads = 2e7), fold_change = 2, target = c(power = 0.8))
#' @export
assay_model <- function(reference = NULL, cv = NULL, genes = NULL, reads = NULL) {
  code <- repeating_code("assay_model")
  references <- tibble::as_tibble(stored_table("assay-references.csv"))
  if (is.null(reference) && is.null(cv)) {
    if (!is.null(genes) || !is.null(reads)) {
      refuse("Give a {.arg reference} or a {.arg cv}. {.run assay_model()} lists the references.")
    }
    return(references[c("reference", "subjects", "genes", "reads", "cells", "cv", "credit")])
  }
  name <- check_choice(
    reference %||% "human normal tissue",
    references$reference,
    arg = "reference"
  )
  about <- Filter(Negate(is.na), as.list(references[references$reference == name, ]))
  bins <- stored_table("assay-bins.csv")
  bins <- as.list(bins[bins$reference == name, -1])
  model <- c(about, list(bins = bins, doubt = 2 * log(1.4) / stats::qnorm(0.9), stated_cv = cv))
  if (is.null(reference)) {
    model[c("reference", "credit", "subjects", "depth_spread")] <- NULL
    model[c("doubt", "scatter", "prior_freedom")] <- list(0, 0, 1000)
    if (is.null(reads)) model$reads <- NULL
  }
  genes <- check_count(genes %||% if (is.null(reference)) 15000 else model$genes, upper = 1e7)
  if (!is.null(model[["reads"]])) {
    # The bins' levels hold at the same reads for each feature.
    model$reads <- model$reads * genes / model$genes
  } else if (!is.null(reads)) {
    refuse("The reference {.val {name}} is not of counts, so it has no {.arg reads}.")
  }
  model$genes <- genes
  model$code <- code
  model$planned_reads <- if (!is.null(reads)) read_reads(reads, model, single = TRUE)
  structure(
    if (is.null(cv)) model else with_cv(model, check_number(cv, 0, 5, open = "lower")),
    class = "omicsplan_assay"
  )
}

log2_variance <- function(cv) log1p(cv^2) / log(2)^2

# Counting adds its own variance, and hides part of that between subjects.
with_cv <- function(model, cv) {
  bins <- model$bins
  counting <- bin_counting(model)
  rescaled <- function(whole) {
    shown <- if (is.null(model[["reference"]])) {
      log2_variance(cv) * counting$slope^2
    } else {
      pmax(whole - counting$variance, 0) * log2_variance(cv) / log2_variance(model$cv)
    }
    shown + counting$variance
  }
  model$bins[c("variance", "trend")] <- lapply(bins[c("variance", "trend")], rescaled)
  replace(model, "cv", cv)
}

# The `variance` that counting gives each bin, and the `slope` with which the rest shows.
bin_counting <- function(evidence) {
  if (is.null(evidence[["reads"]])) {
    return(list(variance = 0 * evidence$bins$level, slope = 1))
  }
  cpp_log_counts(evidence$bins$level, evidence[["depth_spread"]] %||% 0)
}

# The coefficient of variation between subjects, of the median feature that is well counted.
median_cv <- function(evidence) {
  bins <- evidence$bins
  counting <- bin_counting(evidence)
  between <- pmax(bins$variance - counting$variance, 0) / counting$slope^2
  weights <- (bins$weight * (counting$variance <= max(0.2, min(counting$variance))))[order(between)]
  sqrt(expm1(log(2)^2 * sort(between)[cumsum(weights) >= sum(weights) / 2][1]))
}

is_assay <- function(x) inherits(x, "omicsplan_assay")

assay_words <- function(assay) {
  if (is.null(assay[["reference"]])) {
    return(paste("a stated coefficient of variation of", assay$cv, "between subjects"))
  }
  paste0(
    "one public study of ",
    assay$reference,
    " (",
    assay$subjects,
    " subjects; ",
    sub(";.*", "", assay$credit),
    "), ",
    if (is.null(assay[["stated_cv"]])) "whose median feature has" else "scaled to",
    " a coefficient of variation of ",
    signif(assay$cv, 2)
  )
}

#' @export
print.omicsplan_assay <- function(x, ...) {
  reads <- x[["planned_reads"]] %||% x[["reads"]]
  say(
    commas(x$genes),
    " features",
    if (!is.null(reads)) paste(" with", depth_words(reads, x[["cells"]])),
    ". Variances come from ",
    assay_words(x),
    "."
  )
  invisible(x)
}
