#' Tables and plots from a GSFA fit
#'
#' These functions work on a guided sparse factor analysis (GSFA) from [fit_gsfa()], whose help page
#' defines the terms.
#'
#' @param x,object A fit from [fit_gsfa()].
#' @param what Which table or plot to give; see Value.
#' @param count How many genes a plot shows. It picks those with the strongest evidence or loadings.
#'   A plot shows at most the 40 strongest guides.
#' @param ... Must be empty.
#' @return `tidy()` gives one of these tibbles, with a `group` column if the fit has groups:
#' * `"effects"` has a row for each `guide` and `gene`. It gives the total `effect` (a posterior
#'   mean), its local false sign rate `lfsr`, the `lower` and `upper` ends of its 95% credible
#'   interval, and the part of it that is `direct`. The interval treats the nonzero draws as normal.
#'   Judge a gene by its total effect, because a direct effect may only be cancelling that of a
#'   factor which the gene does not follow.
#' * `"guides"` gives the `effect` of each `guide` on each `factor`, and `pip`, the posterior
#'   probability that it is not zero. A fit with `guided = FALSE` has the `p_value` of Welch's
#'   t-test instead of `pip`.
#' * `"loadings"` gives the `loading` and `pip` of each `gene` on each `factor`. It also gives the
#'   factor's `stability`, which is the mean cosine similarity between its loadings and those of the
#'   matching factor in each other chain. Interpret only the factors whose stability is above 0.9.
#' * `"factors"` gives the posterior mean `score` of each `cell` on each `factor`.
#' * `"diagnostics"` gives two measures of convergence for each `guide` and `gene`: the split `rhat`
#'   and the effective sample size `ess`. Both are `NA` for an effect that was zero in every draw.
#' * `"traces"` gives the `value` of each monitored `quantity` by `chain` and `iteration`, for at
#'   most 500 iterations.
#'
#' `glance()` gives a one-row summary. `autoplot()` gives a ggplot of `"guides"`, `"effects"`,
#' `"loadings"` or `"traces"`.
#' @name gsfa_fit
#' @examples
#' model <- screen_model(genes = 100, factors = 4, effect = c(1, 0.6))
#' screen <- simulate_data(model, 400, seed = 1)
#' fit <- fit_gsfa(screen$y, screen$guides, factors = 4, chains = 2, seed = 1)
#' glance(fit)
#' tidy(fit, "guides")
#' autoplot(fit, "effects")
NULL

#' @rdname gsfa_fit
#' @export
tidy.omicsplan_gsfa <- function(x, what = "effects", ...) {
  check_no_dots(...)
  by_contrast <- function(matrices, label) {
    table <- long_table(matrices, label, "guide")
    new_table(
      guide = table$guide,
      group = rep(x$contrasts[["group"]], each = nrow(matrices[[1]])),
      !!!table[-1]
    )
  }
  switch(
    check_choice(what, c("effects", "guides", "loadings", "factors", "diagnostics", "traces")),
    effects = by_contrast(x[intersect(effect_tables, names(x))], "gene"),
    diagnostics = by_contrast(x[diagnostic_tables], "gene"),
    guides = {
      parts <- list(effect = x$guide_effects, pip = x$guide_inclusion, p_value = x$guide_p_values)
      by_contrast(lapply(Filter(Negate(is.null), parts), t), "factor")
    },
    loadings = new_table(
      !!!long_table(list(loading = x$loadings, pip = x$inclusion), "gene", "factor"),
      stability = rep(x$stability, each = nrow(x$loadings))
    ),
    factors = long_table(list(score = x$factors), "cell", "factor"),
    traces = vctrs::vec_rbind(
      !!!lapply(seq_along(x$traces), function(chain) {
        trace <- x$traces[[chain]]
        quantities <- c(
          "noise variance",
          "size of guide effects",
          paste("density of", colnames(x$loadings))
        )
        table <- new_table(
          chain = chain,
          iteration = rep(as.integer(trace[, 1]), length(quantities)),
          quantity = rep(quantities, each = nrow(trace)),
          value = as.vector(trace[, -1])
        )
        # The chains of a fit in blocks have no guides.
        table[table$quantity != quantities[2] | !isTRUE(x[["blocked"]]), ]
      })
    )
  )
}

#' @rdname gsfa_fit
#' @export
glance.omicsplan_gsfa <- function(x, ...) {
  check_no_dots(...)
  called <- which(x$lfsr < 0.05)
  new_table(
    cells = nrow(x$factors),
    genes = nrow(x$loadings),
    guides = length(unique(x$contrasts$guide)),
    factors = ncol(x$loadings),
    chains = x$settings$chains,
    iterations = x$states[[1]]$iterations,
    calls = length(called),
    max_rhat = if (length(called) > 0) max(x$rhat[called]) else NA_real_,
    min_ess = if (length(called) > 0) min(x$ess[called]) else NA_real_,
    converged = x$converged
  )
}

#' @export
print.omicsplan_gsfa <- function(x, ...) {
  facts <- glance(x)
  say(
    if (x$guided) "Guided" else "Unguided",
    " sparse factor analysis of ",
    commas(facts$cells),
    " cells and ",
    commas(facts$genes),
    " genes, with ",
    facts$factors,
    " factors"
  )
  say(
    facts$chains,
    " chain(s) of ",
    commas(facts$iterations),
    " iterations, keeping the last ",
    commas(x$settings$keep)
  )
  if (x$guided) {
    calls <- sort(tapply(colSums(x$lfsr < 0.05), x$contrasts$guide, sum), decreasing = TRUE)
    calls <- utils::head(calls[calls > 0], 6)
    say(
      commas(facts$calls),
      " effects of ",
      commas(facts$guides),
      " guide(s) have an LFSR below 0.05",
      if (length(calls) > 0) {
        paste0("; the most are of ", toString(paste0(names(calls), " (", calls, ")")))
      }
    )
  }
  if (length(x$too_few) > 0) {
    say("Too few cells to judge: ", some(x$too_few, 10))
  }
  if (has_stability(x)) {
    say(sum(x$stability > 0.9), " of the ", facts$factors, " factors are stable across chains")
  }
  say(
    if (is.na(x$converged)) {
      "Use two or more chains to judge convergence."
    } else if (x$converged) {
      "The chains agree."
    } else {
      disagreement(x)
    }
  )
  invisible(x)
}
