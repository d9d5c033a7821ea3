# What a method loses at a site that it was not trained on.

# A row for each site that can be scored: its `mixed` accuracy when the training samples come from
# every site, and that when it is `left_out`. Both fits have as many samples.
site_accuracies <- function(model, method, name, specificity, threads) {
  sites <- model$sites
  subjects <- model_subjects(model)
  # Beyond ten, sites are left out several at a time.
  parts <- (as.integer(sites) - 1) %% 10
  firsts <- parts[!duplicated(subjects)]
  rows <- seq_along(parts)
  predict_by <- function(parts) predict_parts(model, rows, rows, parts, method, name, 1, threads)
  predicted <- list(
    mixed = predict_by(with_own_generator(1, sample(firsts))[subjects]),
    left_out = predict_by(parts)
  )
  y <- as.matrix(model$y)
  forecast <- forecast_of(model)
  score_site <- function(rows, site) {
    if (length(rows) < 10 || !is.null(forecast$lacks(y[rows, , drop = FALSE], subjects[rows]))) {
      return(NULL)
    }
    scores <- lapply(predicted, function(own) {
      split <- list(y = y[rows, , drop = FALSE], predicted = take_rows(own, rows))
      mean_scores(model, list(split), specificity)[[forecast$metrics[1]]]
    })
    new_table(site = site, samples = length(rows), !!!scores)
  }
  table <- vctrs::vec_rbind(
    !!!unname(Map(score_site, split(seq_along(sites), sites), levels(sites)))
  )
  if (nrow(table) == 0) {
    refuse(
      "No {.arg site} has the 10 samples, with 5 of each class or 5 events, that a score needs."
    )
  }
  table
}

read_sites <- function(site) {
  if (is.null(site)) {
    return(NULL)
  }
  if (any(is_blank(site))) {
    refuse("{.arg site} is missing for {sum(is_blank(site))} sample{?s}.")
  }
  sites <- droplevels(as_labels(site))
  if (nlevels(sites) < 2) {
    refuse("{.arg site} must have at least two different values.")
  }
  sites
}

site_mean <- function(sites, column) stats::weighted.mean(sites[[column]], sites$samples)

site_loss <- function(sites) {
  if (!is.null(sites)) site_mean(sites, "mixed") - site_mean(sites, "left_out")
}
