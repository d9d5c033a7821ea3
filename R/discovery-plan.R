#' How many replicates to find changed features?
#'
#' Plans a study of differential expression: how many subjects, reads and cells it takes to find the
#' genes, proteins or metabolites that go with a trait, at a false discovery rate. It works from a
#' pilot of two or more samples in a group, or with none.
#'
#' @details
#' **Variances** come from the pilot, or from an [assay_model()]. A pilot's are estimated by
#' empirical Bayes, as in limma (Smyth 2004). For read counts, the part that comes from counting
#' follows the depth and the fold change. Any other values are taken to be on the log2 scale, as
#' arrays, Olink's NPX and methylation's M-values are; divide natural logs by `log(2)` first.
#' Features that are constant in the pilot are left out. Give only the features that you will test,
#' since those with hardly any reads lower the power.
#'
#' **Effects** are stated, or are the pilot's own.
#' * With a `fold_change`, a share `changed` of the features, drawn at random, changes by that much,
#'   half of them each way. `power` is the share of those that are called. With more than two
#'   groups it is the last that changes, and for a continuous trait the change is for one standard
#'   deviation. If the pilot has groups, still give `y`, so that their difference is not taken for
#'   noise.
#' * With `y` and no `fold_change`, the distribution of the pilot's own effects is estimated, net of
#'   its noise. `power` is then among the features whose correlation with the trait is at least 0.1.
#'   No size is named unless the pilot shows a signal, by the test of [plan_sample_size()].
#' * With neither, the fold change is 2. But given one size `n` and a target `power`, it is the
#'   smallest that the size can find.
#'
#' **The test** is a linear model of each feature with a moderated variance, as in limma-voom, and
#' calls follow Benjamini and Hochberg (1995). For survival it is about a log-rank test. edgeR and
#' DESeq2 find about as much; `vignette("performance")` compares them on real data.
#'
#' **The design** is the pilot's, with its covariates and its shares of groups, unless `ratio` or
#' `paired` changes it. With `subject`, a trait that varies within subjects is paired. A subject's
#' samples of one condition are merged: counts, such as those of single cells, are summed, and other
#' values are averaged.
#'
#' The forecast is the median of what one study would find. Its 80% interval allows for the luck of
#' the pilot and of the study, and for features that move together. The verdicts and the checks on
#' the pilot are those of [plan_sample_size()]. `vignette("discovery")` is a worked example.
#'
#' @param x A pilot's expression, in any of the forms in [omicsplan_inputs]; or an [assay_model()].
#' @param y The pilot's trait, or the name of a column of `x`. Without it the pilot is one group,
#'   and the study compares two.
#' @param n The sizes to forecast, in subjects in all. By default, from the fewest that allow a test
#'   to 400, or for a pilot's own effects from its size to ten times that (and at least 100).
#' @param target `c(genes = )` for a number of features called, or `c(power = )`.
#' @param fdr The false discovery rate.
#' @param seed Changes nothing, as this plan draws no random numbers.
#' @param subject A label for each sample or cell, or the name of a column of `x`.
#' @param fold_change One or more fold changes, each of which is planned for separately.
#' @param changed The share of the features that have the `fold_change`.
#' @param ratio The subjects of the second group for each one of the first.
#' @param paired Whether every subject gives a sample of each condition. Only a paired pilot shows
#'   what pairing gains. Otherwise `TRUE` assumes that it gains nothing; give the correlation
#'   between a subject's samples, such as `0.5`, to assume more.
#' @param reads For counts, one or more depths: the reads of each sample, or of each cell, that fall
#'   in the features of `x`. By default, the pilot's.
#' @param cells For single cells, one or more numbers of cells for each subject and condition.
#' @param costs Any of the prices `c(subject = , sample = , cell = , reads = )`, the last for a
#'   million reads. The plan then finds the cheapest design that meets the target. If reads or cells
#'   have a price but were not given, it tries a quarter to twice the pilot's.
#' @param budget With `costs`, a sum for which to find the design that gives most.
#' @inheritParams plan_sample_size
#' @return A plan with the methods in [discovery_results].
#' @references
#' Smyth (2004). Linear models and empirical Bayes methods for assessing differential expression in
#' microarray experiments. *Statistical Applications in Genetics and Molecular Biology* 3, article
#' 3.
#' @examples
#' plan_discovery(assay_model("human tumour"), fold_change = 2, target = c(power = 0.8))
#'
#' # What can six against six find?
#' plan_discovery(assay_model("cell lines"), n = 12, target = c(power = 0.8))
#'
#' # The cheapest depth
#' plan <- plan_discovery(
#'   assay_model("primary cells"),
#'   fold_change = 1.5, target = c(power = 0.8), costs = c(sample = 80, reads = 4)
#' )
#' glance(plan)
#' autoplot(plan)
#'
#' # A pilot's own effects
#' pilot <- example_pilot(samples = 60)
#' tidy(plan_discovery(pilot$x, pilot$y, target = c(genes = 40)))
#' @export
plan_discovery <- function(
  x,
  y = NULL,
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
  fold_change = NULL,
  changed = 0.1,
  ratio = NULL,
  paired = NULL,
  reads = NULL,
  cells = NULL,
  costs = NULL,
  budget = NULL,
  features = "features"
) {
  code <- repeating_code("plan_discovery", c("x", "y", "subject"), "seed")
  goal <- read_goal(target, assurance, c("genes", "power"))
  goal$fdr <- check_number(fdr, 0, 0.5, open = "lower")
  goal$features <- read_features(features)
  goal[c("costs", "budget")] <- read_discovery_costs(costs, budget)
  design <- list(
    changed = check_number(changed, 0, 1, open = "lower"),
    ratio = if (!is.null(ratio)) check_number(ratio, 0.01, 100),
    paired = if (is.numeric(paired)) {
      check_number(paired, 0, 0.99)
    } else if (!is.null(paired)) {
      check_flag(paired)
    },
    fdr = goal$fdr,
    is_stated = !is.null(fold_change) || is.null(y)
  )
  model <- if (is_assay(x)) {
    if (any(lengths(list(y, covariates, subject)) > 0)) {
      refuse(
        "An {.fn assay_model} takes no trait, covariates or subjects. Give a {.arg fold_change}."
      )
    }
    assay_discovery(x, design)
  } else {
    pilot <- remembered(
      with_notes,
      read_discovery_pilot,
      x,
      y,
      assay,
      covariates,
      subject,
      transform,
      paired,
      threads
    )
    pilot_discovery(pilot, design, threads)
  }
  n <- discovery_sizes(n, model)
  scenarios <- read_scenarios(fold_change, reads, cells, model, goal, n, threads)
  plan <- forecast_discovery(model, scenarios, n, goal, threads)
  new_sample_plan(
    c(plan, model$about, code = code),
    goal,
    n,
    trait_name(y, substitute(y)),
    "omicsplan_discovery_plan"
  )
}

# A `model` has its `evidence` and `layout`, the `design` as it was asked for, and what is said
# `about` it. Pairing leaves the share `within` of the variance between subjects.
assay_discovery <- function(assay, design) {
  paired <- !is.null(design$paired) && !isFALSE(design$paired)
  layout <- study_layout(list(), design$ratio, paired)
  about <- list(
    assay = assay,
    genes = assay$genes,
    correlation = if (paired) stated_correlation(design)
  )
  c(
    design,
    list(evidence = assay, layout = layout, within = 1 - stated_correlation(design), about = about)
  )
}

stated_correlation <- function(design) if (is.numeric(design$paired)) design$paired else 0

pilot_discovery <- function(pilot, design, threads, constants = discovery_constants()) {
  paired <- if (is.null(design$paired)) pilot$pairs else !isFALSE(design$paired)
  shows_pairs <- paired && pilot$pairs
  refuse_design(pilot, design, paired && !shows_pairs)
  fitted <- discovery_design(pilot, shows_pairs)
  evidence <- remembered(pilot_variances, pilot, fitted, threads, constants)
  about <- if (pilot$has_trait) {
    describe_pilot(pilot, evidence$genes)
  } else {
    list(genes = evidence$genes, wild = pilot[["wild"]])
  }
  about[c("samples", "subjects")] <- list(
    pilot$samples,
    if (!is.null(pilot[["subjects"]])) count_subjects(pilot)
  )
  about$reading <- describe_reading(pilot)
  about$correlation <- if (paired && !shows_pairs) stated_correlation(design)
  model <- c(
    design,
    list(
      evidence = evidence,
      layout = study_layout(pilot_layout(pilot, fitted, shows_pairs), design$ratio, paired),
      within = 1 - (about[["correlation"]] %||% 0),
      subjects = count_subjects(pilot),
      about = about
    )
  )
  if (design$is_stated) {
    return(model)
  }
  # A paired pilot is tested in its pairs, whatever the study will be.
  tested <- if (pilot$pairs && !shows_pairs) discovery_design(pilot, TRUE) else fitted
  found <- summarise_association(remembered(associate_genes, pilot, threads, tested))
  with_own_effects(c(model, found[c("p_value", "test")]), found$dimension, constants)
}

refuse_design <- function(pilot, design, adds_pairs) {
  if (adds_pairs && pilot$has_trait && is.null(pilot[["classes"]])) {
    refuse("{.arg paired} needs groups, or a pilot whose trait varies within each {.arg subject}.")
  }
  if (design$is_stated && ncol(pilot$y) > 1) {
    refuse("A survival trait has no {.arg fold_change}. Without one, the pilot's effects are used.")
  }
}

discovery_sizes <- function(n, model) {
  least <- least_size(model$layout)
  if (!is.null(n)) {
    return(sort(unique(check_counts(n, lower = least - model$layout$step + 1))))
  }
  sizes <- if (model$is_stated) {
    c(least, 6, 8, 12, 16, 24, 36, 48, 72, 100, 200, 400)
  } else {
    c(pilot_sizes(model$subjects), if (model$subjects < 10) 100)
  }
  step <- if (model$is_stated || model$subjects < 20) model$layout$step else 1
  sort(unique(as.integer(pmax(step * round(sizes / step), least))))
}

# A row for each fold change, depth and number of cells, with only the columns that apply.
read_scenarios <- function(fold_change, reads, cells, model, goal, n, threads) {
  evidence <- model$evidence
  if (!is.null(cells) && is.null(evidence[["cells"]])) {
    refuse(
      "{.arg cells} needs the counts of single cells and their {.arg subject}, or the reference
       {.val single nuclei}."
    )
  }
  tried <- function(usual, price) {
    if (isTRUE(goal$costs[price] > 0)) signif(usual * 2^(-2:1), 2) else usual
  }
  columns <- list(
    cells = if (!is.null(cells)) {
      check_counts(cells)
    } else if (!is.null(evidence[["cells"]])) {
      pmax(round(tried(evidence$cells, "cell")), 1)
    },
    reads = if (!is.null(reads)) {
      read_reads(reads, evidence)
    } else {
      evidence[["planned_reads"]] %||%
        if (!is.null(evidence[["reads"]])) tried(evidence$reads, "reads")
    },
    fold_change = if (model$is_stated) check_numbers(fold_change %||% 2, 0, 1000, open = "lower")
  )
  if (any(columns$fold_change == 1)) {
    refuse("A {.arg fold_change} of 1 is no change. For a log2 fold change of 1, give 2.")
  }
  columns <- lapply(Filter(length, columns), unique)
  if (prod(lengths(columns)) > 500) {
    refuse(
      "That is {commas(prod(lengths(columns)))} mixes of fold change, reads and cells, and a plan
       takes 500."
    )
  }
  scenarios <- if (length(columns) == 0) {
    tibble::new_tibble(list(), nrow = 1L)
  } else {
    new_table(!!!rev(expand.grid(columns, KEEP.OUT.ATTRS = FALSE)))
  }
  if (
    model$is_stated &&
      is.null(fold_change) &&
      length(n) == 1 &&
      identical(names(goal$target), "power")
  ) {
    found <- vapply(
      vctrs::vec_chop(scenarios),
      smallest_fold_change,
      0,
      n,
      model,
      goal$target,
      goal$assurance,
      threads
    )
    scenarios$fold_change <- ifelse(is.na(found), 2, rounded_fold(found))
    attr(scenarios, "solved") <- !anyNA(found)
  }
  scenarios
}

# Up, with room for the interpolation.
rounded_fold <- function(fold) {
  ifelse(fold < 2, ceiling(20 * fold + 0.1) / 20, ceiling(10 * fold + 0.1) / 10)
}

read_reads <- function(reads, evidence, single = FALSE) {
  if (is.null(evidence[["reads"]])) {
    refuse("{.arg reads} needs read counts, and these values are not.")
  }
  reads <- check_numbers(reads, 0, 1e11, open = "lower", size = if (single) 1)
  if (any(reads < evidence$reads / 1e4)) {
    refuse(
      "{.arg reads} is {commas(min(reads))} for each sample. For {min(reads)} million, give
       {min(reads)}e6."
    )
  }
  reads
}
