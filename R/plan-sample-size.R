#' How many samples do I need?
#'
#' Forecasts how well a trait will be predicted as a study grows, which method to use, and the
#' smallest size that reaches a target.
#'
#' @details
#' From a pilot, each method is cross-validated several times. Those scores, and how the genes go
#' with the trait and with each other, give a distribution for the accuracy at each size. Its form
#' was learnt from public cohorts, by setting small pilots beside what larger parts of the same
#' cohort reached; `vignette("performance")` scores it on cohorts that were left out. All methods
#' share that distribution, less what each falls short by in the pilot. The forecast is its median,
#' and the interval holds 80% of it. The splits are fixed, so neither `seed` nor the order of the
#' samples changes such a plan.
#'
#' The study is taken to have the pilot's population, measurements, and shares of cases or events.
#' With `covariates`, the distribution is for the share of what they leave. Of the methods, only the
#' lasso and ridge have been back-tested.
#'
#' From a model, studies of each size are simulated. The forecast is their mean, and the interval
#' holds 80% of them.
#'
#' The verdict is one of:
#' * `"reachable"`: the target is met within the sizes `n`, and the pilot shows a signal: its
#'   forecast is above those of 97% of pilots with a shuffled trait. A target that is met without
#'   the genes needs none.
#' * `"out of reach"`: its chance is under 2% at the largest size.
#' * `"uncertain"`: anything between. A small pilot often shows nothing where a study would predict
#'   well, so the plan gives the chance that more pilot samples would tell.
#'
#' A pilot is refused if it has identical samples, samples that look like undeclared repeats of one
#' subject, or a column that gives the trait away. `I(x)` overrules that. Repeats are known by
#' being alike and sharing their trait, so relatives who share it can be refused too; give their
#' family as `subject`.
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
#' | `gain` | With `covariates` | What the genes add to the trait's own metric |
#' | `share` | Any | The share of the best that any size attains, above chance |
#'
#' A trait's own metric is `r2`, `auc`, `accuracy` (many classes) or `concordance`. Cases are the
#' second class. From a pilot, `share` rests on a limit that no cohort is large enough to check.
#'
#' @param x A pilot's expression, with at least 20 subjects, in any of the forms in
#'   [omicsplan_inputs]; or a [regression_model()].
#' @param y The pilot's trait: numbers, classes, survival times, or the name of a column of `x`.
#' @param n The sizes to forecast, in subjects. The answer lies between the smallest and the
#'   largest. By default, 1 to 10 times the pilot's size, or 25 to 1,600 for a model.
#' @param target One named number, such as `c(r2 = 0.6)`; see Targets.
#' @param assurance The chance with which the target must be met, such as 0.8. By default it must
#'   be met by the forecast, which about half of studies then miss.
#' @param methods The methods to choose from, as in [run_study()]. Your own need a model.
#' @param replicates For a model, the number of studies simulated at each size.
#' @param specificity For two classes, the specificity at which `sensitivity`, `ppv` and `npv` hold.
#' @param prevalence For two classes, the share of cases where the test would be used. It gives
#'   `ppv` and `npv`, and changes nothing else.
#' @inheritParams fit_penalized
#' @return A plan with the methods in [plan_results].
#' @seealso [plan_discovery()], for finding the genes rather than predicting.
#' @examples
#' pilot <- example_pilot(samples = 80)
#' plan <- plan_sample_size(pilot$x, pilot$y, target = c(r2 = 0.6))
#' plan
#' tidy(plan)
#'
#' high <- pilot$y > median(pilot$y)
#' plan_sample_size(pilot$x, high, target = c(ppv = 0.4), prevalence = 0.1, assurance = 0.8)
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
  prevalence = NULL
) {
  methods <- read_methods(methods, screen = FALSE)
  is_model <- inherits(x, "omicsplan_model")
  if (is_model && (is_screen(x) || is_resampling(x) || length(c(y, covariates, subject)) > 0)) {
    refuse("Give a pilot and its trait, or a regression_model() alone.")
  }
  if (!is_model && any(vapply(methods, is.function, TRUE))) {
    refuse(c(
      "A plan from a pilot takes built-in methods only.",
      i = "Give your own with a {.fn regression_model}, or to {.fn run_study}."
    ))
  }
  source <- if (is_model) x else read_regression(x, y, assay, covariates, subject, transform)
  goal <- read_accuracy_goal(source, target, assurance, specificity, prevalence)
  plan <- if (is_model) {
    n <- read_sizes(n, 25 * 2^(0:6))
    plan_from_model(source, n, goal, methods, replicates, resolve_seed(seed), threads)
  } else {
    n <- read_sizes(n, count_subjects(source) * pilot_multiples)
    plan_from_pilot(source, n, goal, methods, threads)
  }
  new_sample_plan(plan, goal, n, trait_name(y, substitute(y)))
}

new_sample_plan <- function(plan, goal, n, trait_name, class = NULL) {
  version <- unname(getNamespaceVersion("omicsplan"))
  structure(
    c(plan, goal, list(n = n, trait_name = trait_name, version = version)),
    class = c(class, "omicsplan_sample_plan", "omicsplan_plan")
  )
}

# A column's name, from `"age"` or from `sheet$age`.
trait_name <- function(y, typed) {
  if (rlang::is_string(y)) {
    y
  } else if (rlang::is_call(typed, "$")) {
    as.character(typed[[3]])
  }
}

pilot_multiples <- c(1, 1.5, 2, 3, 4, 6, 8, 10)

read_accuracy_goal <- function(source, target, assurance, specificity, prevalence) {
  metrics <- forecast_of(source)$metrics
  two_classes <- "That needs two classes. Give a trait of 0 and 1 as y == 1."
  if (!is.null(prevalence) && !"sensitivity" %in% metrics) {
    refuse(c("{.arg prevalence} is given for {family_of(source)$label}.", i = two_classes))
  }
  offered <- c(
    metrics,
    "share",
    if (count_free(source) > 0) "gain",
    if (!is.null(prevalence)) c("ppv", "npv")
  )
  hints <- list(
    auc = two_classes,
    sensitivity = two_classes,
    accuracy = "That needs classes. Give those that are labelled with numbers as factor(y).",
    concordance = "That needs a trait from survival::Surv().",
    gain = "That needs a pilot with `covariates` that vary.",
    ppv = "That needs two classes, and a `prevalence`.",
    npv = "That needs two classes, and a `prevalence`."
  )
  ends <- c("lower", "upper")
  c(
    read_goal(target, assurance, offered, hints),
    list(
      specificity = check_number(specificity, 0, 1, open = ends),
      prevalence = if (!is.null(prevalence)) check_number(prevalence, 0, 1, open = ends)
    )
  )
}
