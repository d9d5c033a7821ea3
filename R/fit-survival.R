# The chance of surviving to given times, from a Cox fit.

# A fit does not keep its samples, so it keeps their links at the two penalties that have a name.
baseline_of <- function(fit, data) {
  simplest <- linear_link(fit, path_coefficients(fit, "1se"), data$x) + (data[["offset"]] %||% 0)
  list(links = unname(cbind(fit$link, simplest)), weights = data[["weights"]])
}

baseline_link <- function(fit, lambda) {
  baseline <- fit[["baseline"]] %||%
    refuse("A fit saved by an earlier omicsplan has no baseline hazard. Fit it again.")
  named <- c("min", "1se")
  kept <- if (is.character(lambda)) {
    match(check_choice(lambda, named), named)
  } else {
    which(abs(fit$path$lambda[unlist(fit$path[named])] - lambda) <= 1e-9 * lambda)
  }
  if (length(kept) == 0) {
    refuse(c(
      "A fit keeps its baseline hazard only at the penalties {.val min} and {.val 1se}.",
      i = "For another, give {.fn fit_penalized} that one {.arg lambda}."
    ))
  }
  baseline$links[, kept[1]]
}

# Samples by times.
predict_survival <- function(fit, link, strata, times, lambda) {
  fitted <- baseline_link(fit, lambda)
  weights <- fit$baseline$weights %||% rep(1, length(fitted))
  times <- check_numbers(times %||% sort(unique(fit$y[fit$y[, 2] > 0, 1])), 0, arg = "times")
  link <- as.matrix(link)
  by_stratum <- function(strata, count) split(seq_len(count), strata %||% rep(1, count))
  training <- by_stratum(fit[["strata"]], length(fitted))
  wanted <- by_stratum(strata, nrow(link))
  chances <- matrix(0, nrow(link), length(times), dimnames = list(rownames(link), times))
  followed <- Inf
  for (stratum in which(lengths(wanted) > 0)) {
    own <- training[[stratum]]
    rows <- wanted[[stratum]]
    y <- fit$y[own, , drop = FALSE]
    chances[rows, ] <- family_of(fit)$survival(y, fitted[own], weights[own], link[rows, 1], times)
    followed <- min(followed, max(y[, 1]))
  }
  if (any(times > followed)) {
    inform(
      "Follow-up ends at {figure(followed)}{if (!is.null(strata)) ' in one stratum' else ''}. Past
       its end a curve stays level, which overstates survival."
    )
  }
  chances
}
