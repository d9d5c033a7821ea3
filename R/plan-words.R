# A plan's numbers and names, as words.

counted <- function(count, noun) paste0(commas(count), " ", noun, if (count != 1) "s")

listed <- function(words) {
  last <- length(words)
  if (last < 2) words else paste(toString(words[-last]), "and", words[last])
}

percent <- function(share) paste0(round(100 * share), "%")

# What the user typed is not rounded.
stated_percent <- function(share) paste0(format(100 * unname(share), scientific = FALSE), "%")

# A forecast's chance is itself known only roughly.
chance_words <- function(chance) {
  if (chance < 0.05) {
    "under 5%"
  } else if (chance > 0.95) {
    "over 95%"
  } else {
    paste("about", percent(round(20 * chance) / 20))
  }
}

p_value_words <- function(p_value) paste("p =", format(signif(p_value, 2), scientific = FALSE))

read_features <- function(features) {
  if (!rlang::is_string(features) || is_blank(features)) {
    refuse("{.arg features} must be one word in the plural, such as {.val proteins}.")
  }
  clean_text(features)
}

# Plans that were saved before the word could be chosen spoke of genes.
feature_word <- function(plan) plan[["features"]] %||% "genes"

feature_count <- function(plan, count = plan$genes) {
  if (count == 1) "one feature" else paste(commas(count), feature_word(plan))
}

size_unit <- function(plan) {
  model <- plan[["model"]]
  has_subjects <- !is.null(plan[["subjects"]]) ||
    isTRUE(model$layout$paired) ||
    !is.null(model$evidence[["cells"]])
  if (has_subjects) "subjects" else "samples"
}

# How often a pilot's subjects were sampled, which a study is taken to match.
repeat_words <- function(plan) {
  if (isTRUE(plan[["samples"]] > 1.1 * plan[["subjects"]])) {
    paste0(" and as often (", format(round(plan$samples / plan$subjects, 1)), " samples each)")
  }
}

# Two groups that a study only compares need not be cases and controls.
has_equal_groups <- function(plan) {
  shares <- plan[["model"]]$layout$shares
  length(shares) == 2 && shares[1] == shares[2]
}

size_and_counts <- function(plan, size) {
  counts <- subject_counts(plan, size)
  groups <- plan[["model"]]$layout$shares
  parts <- if (length(counts) > 1 && all(counts == size)) {
    "each sampled in both conditions"
  } else if (has_equal_groups(plan) && size %% 2 == 0) {
    paste(commas(size / 2), "in each group")
  } else if (sum(counts) > size) {
    paste(commas(counts), "among the", names(counts))
  } else if (length(groups) > 2 && !plan$model$layout$paired) {
    paste("groups of", listed(commas(diff(round(size * cumsum(c(0, groups)))))))
  } else {
    paste(commas(counts), names(counts))
  }
  paste0(
    commas(size),
    " ",
    size_unit(plan),
    if (length(parts) > 0) paste0(" (", listed(parts), ")")
  )
}

method_words <- function(method) {
  words <- c(
    lasso = "the lasso",
    ridge = "ridge regression",
    elastic_net = "the elastic net",
    relaxed_lasso = "the relaxed lasso",
    adaptive_lasso = "the adaptive lasso",
    component_lasso = "the component lasso",
    pcr = "principal component regression",
    penalized = "penalised regression",
    gsfa = "GSFA",
    permutation = "the permutation test",
    welch = "Welch's test"
  )
  if (method %in% names(words)) words[[method]] else paste("the method", some(method))
}

# A value with no more digits than an interval of this `width` supports.
metric_value <- function(metric, value, width = abs(value) / 5) {
  places <- -floor(log10(max(width / 5, abs(value) / 1e4, 1e-300)))
  # Rounding must not promise perfection.
  is_short_of_one <- value > 0.99 && value < 1
  switch(
    metric_table[[metric]]$shown,
    number = format(round(value, places), big.mark = ",", nsmall = min(max(places, 0), 10)),
    count = commas(round(value, min(places, 0))),
    decimal = sprintf("%.2f", round(if (is_short_of_one) 0.99 else value, 2) + 0),
    percent = percent(if (is_short_of_one) 0.99 else value)
  )
}

stated_value <- function(metric, value) {
  value <- signif(unname(value), 4)
  if (metric_table[[metric]]$shown == "percent") {
    stated_percent(value)
  } else {
    format(value, big.mark = ",", scientific = FALSE, nsmall = 2 * (value < 1))
  }
}

# `value` is text.
metric_words <- function(plan, metric, value) {
  switch(
    metric,
    share = paste(value, "of the best attainable accuracy"),
    genes = paste(value, if (value == "1") "discovery" else "discoveries"),
    gain = paste(
      "a gain of",
      value,
      "in",
      metric_noun(own_metric(plan)),
      "over the covariates alone"
    ),
    paste0(
      metric_table[[metric]]$words,
      " of ",
      value,
      if (metric %in% c("sensitivity", "ppv", "npv")) {
        paste(" at", stated_percent(plan$specificity), "specificity")
      },
      if (metric %in% c("ppv", "npv")) paste(" and", stated_percent(plan$prevalence), "prevalence")
    )
  )
}

stated_metric <- function(plan, value = plan$target) {
  metric_words(plan, names(value), stated_value(names(value), value))
}

package_version_text <- function() unname(getNamespaceVersion("omicsplan"))

credit_sentence <- function(plan) {
  paste(
    c(
      "The plan was made with the R package omicsplan",
      plan[["version"]],
      "(omicsplan maintainers, 2027)."
    ),
    collapse = " "
  )
}
