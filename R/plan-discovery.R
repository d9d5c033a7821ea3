#' How many samples to find the genes?
#'
#' Forecasts how many genes a study will find to be associated with a trait, at a false discovery
#' rate, and the smallest size that reaches a target.
#'
#' @details
#' Each gene is taken to be tested by a linear model, which for two classes is a t-test, for more an
#' analysis of variance, and for survival about a log-rank test. Calls follow Benjamini and
#' Hochberg (1995). With `subject`, each subject counts as one sample.
#'
#' The pilot's own effects are too large, since they include its noise. So their distribution is
#' estimated by empirical Bayes, and gives the calls at each size. Correlated genes share their
#' noise, which makes that estimate far less sure than their number suggests. The forecast and its
#' 80% interval therefore come from how such estimates fared on public cohorts; see
#' `vignette("performance")`.
#'
#' The verdicts, the test for a signal and the checks on the pilot are those of
#' [plan_sample_size()].
#'
#' @param x A pilot's expression, with at least 20 subjects, in any of the forms in
#'   [omicsplan_inputs].
#' @param n The sizes to forecast, in subjects. By default, 1 to 10 times the pilot's size.
#' @param target `c(genes = )` for a number of genes called, or `c(power = )` for a share of the
#'   genes whose correlation with the trait is at least 0.1.
#' @param fdr The false discovery rate.
#' @param seed Changes nothing, as this plan draws no random numbers.
#' @inheritParams plan_sample_size
#' @return A plan with the methods in [plan_results].
#' @examples
#' pilot <- example_pilot(samples = 60)
#' plan <- plan_discovery(pilot$x, pilot$y, target = c(genes = 40))
#' plan
#' tidy(plan)
#' autoplot(plan)
#' @export
plan_discovery <- function(
  x,
  y,
  n = NULL,
  target = NULL,
  fdr = 0.05,
  assurance = NULL,
  covariates = NULL,
  subject = NULL,
  transform = "auto",
  assay = NULL,
  seed = NULL,
  threads = NULL,
  features = "features"
) {
  goal <- read_goal(target, assurance, c("genes", "power"))
  goal$fdr <- check_number(fdr, 0, 0.5, open = "lower")
  goal$features <- read_features(features)
  pilot <- checked_pilot(read_regression(x, y, assay, covariates, subject, transform))
  n <- read_sizes(n, pilot_sizes(count_subjects(pilot)))
  found <- associate_genes(pilot, threads)
  evidence <- c(summarise_association(found), subjects = count_subjects(pilot))
  plan <- c(
    forecast_discovery(evidence, fit_effects(found), n, goal, learnt_constants()$discovery),
    describe_pilot(pilot, evidence$genes)
  )
  new_sample_plan(plan, goal, n, trait_name(y, substitute(y)), "omicsplan_discovery_plan")
}

forecast_discovery <- function(evidence, effects, n, goal, learnt) {
  sizes <- with_sizes_between(n)
  sure <- sure_calls(effects, evidence$genes, sizes - evidence$subjects, goal$fdr)
  shares <- pmax(
    discovery_draws(evidence, effects, sizes, goal$fdr, learnt),
    rep(sure / evidence$genes, each = draw_count)
  )
  draws <- list(
    genes = round(evidence$genes * shares),
    power = power_at_share(effects, shares, goal$fdr)
  )
  forecasts <- forecast_table(list(test = draws), sizes, goal, "median", "genes")
  seen <- with_called_shares(evidence, effects, max(n), goal$fdr)
  spread_from <- function(pilots) {
    learnt_spread(discovery_terms(seen, learnt$link, max(n), pilots), learnt)
  }
  noise <- stats::plogis(learnt$faint - association_factor(evidence))
  c(list(forecasts = forecasts), answer_from_pilot(forecasts, goal, evidence, spread_from, noise))
}

with_called_shares <- function(evidence, effects, sizes, fdr) {
  shares <- called_share(effects, c(0, sizes - evidence$subjects), fdr)
  c(evidence, list(now = shares[1], ahead = shares[-1], columns = effects$columns))
}

discovery_draws <- function(evidence, effects, sizes, fdr, learnt) {
  terms_at <- function(sizes) {
    discovery_terms(with_called_shares(evidence, effects, sizes, fdr), learnt$link, sizes)
  }
  learnt_draws(terms_at, learnt, evidence$subjects, sizes)
}

# The log Bayes factor of any association. The forecast itself is a poor test, since noise that many
# genes share can look like many small effects.
association_factor <- function(evidence) log_mean_exp(c(evidence$dense, evidence$sparse))

#' @rdname plan_results
#' @export
tidy.omicsplan_discovery_plan <- function(x, ...) {
  table <- NextMethod()
  table[names(table) != "method"]
}
