#' How many samples do I need?
#'
#' Forecasts how well a trait will be predicted as a study grows, which method to use, and the
#' smallest size that reaches a target.
#'
#' @details
#' You can plan from a pilot, from a [known_accuracy()], from both, or from a [regression_model()].
#'
#' **The learning curve.** Accuracy is measured as the share of the trait's variation that
#' predictions explain. With `n` subjects it is taken to be `A * k / (1 + k)`, where `k` grows with
#' `n`, `A` is the most that any size could reach, and `k` is 1 at the size that gives half of that
#' (after Daetwyler et al. 2008). The curves that were measured on public cohorts give a prior for
#' those two unknowns. The pilot's cross-validated scores, and any known accuracy, update it by
#' Bayes' rule. The larger the pilot, the nearer the forecast at its own size is to its own score.
#' `vignette("methods")` has the formulas, and `vignette("performance")` scores the forecast on
#' cohorts that it was not learnt from.
#'
#' The forecast is the median of what one study of each size would reach, and the interval holds 80%
#' of that. The splits are fixed, so neither `seed` nor the order of the samples changes the plan.
#' The study is taken to have the pilot's population, measurements, and shares of cases or events.
#'
#' From a model, studies of each size are simulated. The forecast is their mean, and the interval
#' holds 80% of them.
#'
#' **The signal.** A permutation test asks whether the pilot's features go with its trait at all,
#' beyond any covariates and sites. The trait is shuffled 999 times among subjects, or within them
#' if it is paired. The pilot shows a signal if the p-value is at most 0.05. If it does not, the 80%
#' interval is moved down so that it includes what pure noise would give.
#'
#' **The verdict** is one of:
#' * `"reachable"`: the target is met within the sizes `n`, and the pilot shows a signal. No signal
#'   is needed if an accuracy is known, or if the covariates alone meet the target.
#' * `"out of reach"`: its chance is under 2% at the largest size.
#' * `"uncertain"`: anything between. A small pilot often shows nothing where a study would predict
#'   well, so the plan gives the chance that more pilot samples would tell.
#'
#' **Checks.** A pilot goes through every check of [check_data()]. Up to three samples that are far
#' from all others are named and left out. A pilot is refused if it has identical samples, samples
#' that look like undeclared repeats of one subject, or a column that gives the trait away.
#'
#' @section Targets:
#' | Name | Traits | Meaning, on new samples |
#' |---|---|---|
#' | `r2`, `rmse` | Numbers, two classes | For classes, those of the predicted probabilities |
#' | `auc` | Two classes | The area under the ROC curve |
#' | `sensitivity` | Two classes | The share of cases found at `specificity` |
#' | `ppv`, `npv` | Two classes | Predictive values at `specificity` and `prevalence` |
#' | `accuracy` | Classes | The share classified correctly |
#' | `concordance` | Survival | Harrell's C |
#' | `gain` | With `covariates` | What the features add to the trait's own metric |
#' | `share` | Any | The share of the best that any size attains, above chance |
#'
#' A trait's own metric is `r2`, `auc`, `accuracy` (many classes) or `concordance`. Cases are the
#' second class. Sensitivity and the predictive values follow the shape of the pilot's own ROC
#' curve, as far as its size shows that, so they depend on which class is the case. Except from a
#' model, `share` rests on a limit that no cohort is large enough to check.
#'
#' @param x A pilot's expression, with at least 20 subjects, in any of the forms in
#'   [omicsplan_inputs]; or a [known_accuracy()]; or a [regression_model()].
#' @param y The pilot's trait: numbers, classes, survival times, or the name of a column of `x`.
#' @param n The sizes to forecast, in subjects. The answer lies between the smallest and the
#'   largest. By default they are 1 to 10 times the pilot's size, a sixteenth to 8 times that of a
#'   known accuracy (25 to 6,400 if it has none), or 25 to 1,600 for a model.
#' @param target One named number, such as `c(r2 = 0.6)`; see Targets.
#' @param assurance The chance that your one study meets the target, such as 0.8. By default the
#'   forecast must meet it, and about half of studies then fall short.
#' @param methods The methods to choose from, as in [run_study()]. Your own is a `function(x,
#'   y)` that returns a function that predicts new rows: means, the chance of the second class, a
#'   matrix of chances for many classes, or risks for survival. It gets standardised features with
#'   no missing values, and two classes as `TRUE` and `FALSE`. On a pilot it is fitted 22 to 88
#'   times.
#' @param replicates For a model, the number of studies simulated at each size.
#' @param specificity For two classes, the specificity at which `sensitivity`, `ppv` and `npv` hold.
#' @param prevalence For two classes, the share of cases where the test would be used. It gives
#'   `ppv` and `npv`, and changes nothing else.
#' @param known A [known_accuracy()] to use beside the pilot, for the same trait, measurements and
#'   covariates. If the pilot contradicts it, the plan follows the pilot and says so.
#' @param site The hospital, batch or study of each sample, or the name of a column of `x`. The plan
#'   then also says how much accuracy is lost at a site that the model was not trained on. Its sizes
#'   stay those for new samples from the same sites.
#' @param features What was measured, as a plural word for the paragraph, such as `"proteins"`.
#' @inheritParams fit_penalized
#' @return A plan with the methods in [plan_results].
#' @references
#' Daetwyler, Villanueva and Woolliams (2008). Accuracy of predicting the genetic risk of disease
#' using a genome-wide approach. *PLoS ONE* 3, e3395.
#' @seealso [plan_validation()], for the cohort that will test the model, and [plan_discovery()],
#'   for finding the features rather than predicting.
#' @examples
#' pilot <- example_pilot(samples = 80)
#' plan <- plan_sample_size(pilot$x, pilot$y, target = c(r2 = 0.6))
#' plan
#' tidy(plan)
#'
#' high <- pilot$y > median(pilot$y)
#' plan_sample_size(pilot$x, high, target = c(ppv = 0.4), prevalence = 0.1, assurance = 0.8)
#'
#' # Your own method: the mean trait of the ten nearest samples
#' nearest <- function(x, y) {
#'   function(new) apply(new, 1, function(row) mean(y[order(colSums((t(x) - row)^2))[1:10]]))
#' }
#' plan_sample_size(pilot$x, pilot$y, n = 200, methods = list("ridge", nearest = nearest))
#'
#' # No pilot
#' plan_sample_size(known_accuracy(auc = 0.85, n = 400, cases = 0.3), target = c(auc = 0.8))
#'
#' model <- regression_model(cov_ar1(100), beta_pattern(100, 10), snr = 2)
#' plan_sample_size(model, n = c(50, 200), target = c(r2 = 0.5), replicates = 30, seed = 1)
#' @export
plan_sample_size <- function(
  x,
  y = NULL,
  n = NULL,
  target = NULL,
  assurance = NULL,
  methods = c("lasso", "ridge"),
  replicates = 100,
  assay = NULL,
  seed = NULL,
  threads = NULL,
  transform = "auto",
  covariates = NULL,
  subject = NULL,
  specificity = 0.9,
  prevalence = NULL,
  known = NULL,
  site = NULL,
  features = "features"
) {
  is_model <- inherits(x, "omicsplan_model")
  if (is_model) {
    seed <- resolve_seed(seed)
  }
  code <- repeating_code("plan_sample_size", c("x", "y", "subject", "site"), if (!is_model) "seed")
  is_pilot <- !is_model && !is_known(x)
  if (!is_pilot) {
    check_stands_alone(x, list(y, covariates, subject, known, site), !missing(methods))
  }
  methods <- read_methods(methods, screen = FALSE)
  source <- if (is_pilot) {
    remembered(
      with_notes,
      read_regression,
      x,
      y,
      assay,
      covariates,
      subject,
      transform,
      site = site
    )
  } else {
    x
  }
  goal <- read_accuracy_goal(source, target, assurance, specificity, prevalence)
  goal$features <- read_features(features)
  plan <- if (is_pilot) {
    n <- read_sizes(n, pilot_sizes(count_subjects(source)))
    plan_from_pilot(source, read_known(known, source), n, goal, methods, threads)
  } else if (is_known(x)) {
    n <- read_sizes(n, known_sizes(x))
    plan_from_known(x, n, goal)
  } else {
    n <- read_sizes(n, 25 * 2^(0:6))
    plan_from_model(source, n, goal, methods, replicates, seed, threads)
  }
  new_sample_plan(c(plan, code = code), goal, n, trait_name(y, substitute(y)))
}

check_stands_alone <- function(x, of_pilot, has_methods) {
  if (is_screen(x) || is_resampling(x) || any(lengths(of_pilot) > 0)) {
    refuse(c(
      "Give a pilot and its trait, a {.fn regression_model} alone, or a {.fn known_accuracy}
       alone.",
      i = "Beside a pilot, a known accuracy goes in {.arg known}."
    ))
  }
  if (is_known(x) && has_methods) {
    refuse("A known accuracy cannot tell {.arg methods} apart. That needs a pilot or a model.")
  }
}

read_known <- function(known, pilot) {
  if (is.null(known)) {
    return(NULL)
  }
  check_class(known, "omicsplan_known", "known_accuracy()")
  if (known$family != pilot$family) {
    refuse(
      "{.arg known} is for {family_of(known)$label}, and the pilot has {family_of(pilot)$label}."
    )
  }
  known
}

new_sample_plan <- function(plan, goal, n, trait_name, class = NULL) {
  structure(
    c(plan, goal, list(n = n, trait_name = trait_name, version = package_version_text())),
    class = c(class, "omicsplan_sample_plan", "omicsplan_plan")
  )
}

# A column's name, from `"age"`, from `sheet$age`, or from a sheet of ids and the trait.
trait_name <- function(y, typed) {
  if (rlang::is_string(y)) {
    y
  } else if (rlang::is_call(typed, "$")) {
    as.character(typed[[3]])
  } else if (is.data.frame(y) && ncol(y) == 2) {
    names(y)[if (anyDuplicated(y[[1]]) > 0) 1 else 2]
  }
}

pilot_sizes <- function(subjects) subjects * c(1, 1.5, 2, 3, 4, 6, 8, 10)

known_sizes <- function(known) {
  sizes <- if (is.finite(known$n)) known$n * 2^(-4:3) else 25 * 2^(0:8)
  unique(pmax(rounded_size(sizes), 20))
}

read_accuracy_goal <- function(source, target, assurance, specificity, prevalence) {
  # An error in the trait's units needs its spread.
  metrics <- setdiff(forecast_of(source)$metrics, if (is_known(source)) "rmse")
  if (!is.null(prevalence) && !"sensitivity" %in% metrics) {
    refuse(c(
      "{.arg prevalence} is given for {family_of(source)$label}.",
      i = metric_table$auc$needs
    ))
  }
  offered <- c(
    metrics,
    "share",
    if (count_free(source) > 0) "gain",
    if (!is.null(prevalence)) c("ppv", "npv")
  )
  ends <- c("lower", "upper")
  c(
    read_goal(target, assurance, offered),
    list(
      specificity = check_number(specificity, 0, 1, open = ends),
      prevalence = if (!is.null(prevalence)) check_number(prevalence, 0, 1, open = ends)
    )
  )
}
