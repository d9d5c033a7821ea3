#' Tables and plots of gene programmes
#'
#' These functions work on the result of [gene_programmes()], whose help page defines the terms.
#'
#' @param x,object The result of [gene_programmes()].
#' @param what Which table to give; see Value.
#' @param count How many leading genes the plot shows, over all programmes together. It shows at
#'   most as many guides, and at most the ten strongest programmes.
#' @param ... Must be empty.
#' @return `tidy()` gives one of these tibbles:
#' * `"guides"` gives the `effect` of each `guide` on each `programme`, in each `group` if the fit
#'   has groups, and the programme's `reproducibility`. Multiplying an effect by a gene's loading
#'   gives how far the guide moves that gene through the programme, in standard deviations of the
#'   gene.
#' * `"genes"` gives the `loading` of each `gene` on each `programme`, for the genes that vary. A
#'   programme's squared loadings sum to 1, and its sign is chosen so that its leading genes are
#'   mostly positive.
#' * `"programmes"` has a row for each `programme`. It gives its `reproducibility`, its `share` of
#'   the sum of the squared shared effects, and its leading `guides` and `genes` as text.
#' * `"sets"` has a row for each `programme` and gene `set`. It gives the number of the set's
#'   `genes` that were measured, the `direction` in which their loadings differ from those of other
#'   genes, the `p_value`, the false discovery rate `fdr` over the whole table, and the set's three
#'   `leading` genes.
#'
#' `glance()` gives a one-row summary. `autoplot()` gives a ggplot of the guides' effects on the
#' programmes, beside the loadings of the leading genes.
#' @name programme_results
#' @examples
#' model <- screen_model(genes = 100, factors = 4, effect = c(1.5, 1))
#' screen <- simulate_data(model, 1000, seed = 1)
#' programmes <- gene_programmes(fit_gsfa(screen$y, screen$guides, factors = 4, seed = 1))
#' tidy(programmes)
#' tidy(programmes, "programmes")
#' glance(programmes)
NULL

#' @rdname programme_results
#' @export
tidy.omicsplan_programmes <- function(x, what = "guides", ...) {
  check_no_dots(...)
  programmes <- as.character(colnames(x$loadings))
  switch(
    check_choice(what, c("guides", "genes", "programmes", "sets")),
    guides = new_table(
      programme = rep(programmes, each = nrow(x$effects)),
      !!!lapply(x$contrasts, rep, length(programmes)),
      effect = as.vector(x$effects),
      reproducibility = rep(x$reproducibility, each = nrow(x$effects))
    ),
    genes = long_table(list(loading = x$loadings), "gene", "programme"),
    programmes = new_table(
      programme = programmes,
      reproducibility = x$reproducibility,
      share = x$share,
      guides = vapply(programmes, function(name) toString(names(leading_guides(x, name))), ""),
      genes = vapply(programmes, function(name) toString(names(leading_genes(x, name))), "")
    ),
    sets = x$sets %||%
      refuse("There are no sets, as {.fn gene_programmes} had no {.arg gene_sets}.")
  )
}

contrast_labels <- function(contrasts) do.call(paste, c(unname(contrasts), sep = " in "))

strongest_first <- function(values, count) values[utils::head(order(-abs(values)), count)]

# The guides with clear effects that move a programme at least a third as far as the first of them.
leading_guides <- function(x, programme) {
  effects <- stats::setNames(x$effects[, programme], contrast_labels(x$contrasts))[x$acting]
  strongest_first(effects[abs(effects) >= max(abs(effects)) / 3], 8)
}

leading_genes <- function(x, programme) strongest_first(x$loadings[, programme], 8)

#' @rdname programme_results
#' @export
glance.omicsplan_programmes <- function(x, ...) {
  check_no_dots(...)
  new_table(
    programmes = ncol(x$loadings),
    guides = length(unique(x$contrasts$guide)),
    genes = nrow(x$loadings),
    share = sum(x$share),
    min_reproducibility = if (ncol(x$loadings) > 0) min(x$reproducibility) else NA_real_
  )
}

no_programme <- function(x) {
  if (any(x$acting)) {
    paste0("No programme comes back in other cells with a reproducibility of ", x$least, ".")
  } else {
    "No programme: no guide clearly changes five or more genes through the factors."
  }
}

#' @export
print.omicsplan_programmes <- function(x, ...) {
  facts <- glance(x)
  if (facts$programmes == 0) {
    say(no_programme(x))
    return(invisible(x))
  }
  say(
    cli::pluralize("{facts$programmes} gene programme{?s}"),
    ", with ",
    percent(facts$share),
    " of the guides' shared effects on ",
    commas(facts$genes),
    " genes"
  )
  listed <- function(label, items) {
    if (length(items) > 0) say(label, ": ", toString(items))
  }
  for (name in colnames(x$loadings)) {
    guides <- leading_guides(x, name)
    genes <- leading_genes(x, name)
    say("")
    say(name, sprintf(" (reproducibility %.2f)", x$reproducibility[[name]]))
    listed("Lowered by", names(guides)[guides < 0])
    listed("Raised by", names(guides)[guides > 0])
    listed("Genes", names(genes)[genes > 0])
    listed("Genes that go the other way", names(genes)[genes < 0])
    enriched <- x$sets[x$sets$programme == name & x$sets$fdr < 0.05, ]
    sets <- function(direction) utils::head(enriched$set[enriched$direction == direction], 5)
    listed("Gene sets (FDR under 0.05) that follow it", sets("positive"))
    listed("Gene sets (FDR under 0.05) that go the other way", sets("negative"))
  }
  invisible(x)
}
