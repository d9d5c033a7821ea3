# Learning the forecasts' constants from cases, by quantile regression.

plan <- asNamespace("omicsplan")

# The share of the weight that each source of traits has. Real traits are the prior. Planted ones
# add the strong and sparse signals that the cohorts lack, and shuffled ones the traits with none,
# and panels the pilots of few genes.
source_mix <- c(real = 0.68, planted = 0.18, shuffled = 0.045, panel = 0.095)

# A row for each pilot and size, with what the pilot showed and what was really reached.
learning_rows <- function(cases, overfit) {
  rows_of <- function(pilot, case) {
    evidence <- pilot$evidence
    n <- evidence$subjects * c(0.6, 1, 2, 4, 6, 8, 14)
    n <- n[n >= min(case$truth$n) & n <= max(case$truth$n)]
    truth <- function(method) {
      own <- case$truth[case$truth$method == method, ]
      own$strength <- plan$forecast_of(pilot$trait)$strength(own, 1 + overfit / own$n)
      truth_at(own, "strength", n)
    }
    seen <- plan$with_called_shares(evidence, pilot$effects, n, 0.05)
    plan$new_table(
      !!!case[c("cohort", "name", "source")],
      !!!seen[!names(seen) %in% c("scores", "strengths")],
      n = n,
      true_lasso = truth("lasso"),
      true_ridge = truth("ridge"),
      true_called = truth_at(case$discoveries, "genes", n)
    )
  }
  rows <- lapply(cases, function(case) lapply(case$pilots, rows_of, case))
  vctrs::vec_rbind(!!!do.call(c, rows))
}

# A cohort with many traits counts for more, but not in proportion. So do the sizes that are
# planned.
row_weights <- function(rows) {
  traits <- stats::ave(
    match(rows$name, rows$name),
    rows$cohort,
    rows$source,
    FUN = vctrs::vec_unique_count
  )
  weights <- (1 + (rows$n >= 4 * rows$subjects)) / sqrt(traits)
  source_mix[rows$source] * weights / stats::ave(weights, rows$source, FUN = sum)
}

# Minimises a smoothed pinball loss of the outcome, with a faint ridge. Without a `link` the outcome
# is linear in the terms. The terms are whitened, which the optimiser needs.
fit_quantiles <- function(terms, outcome, weights, levels, link = NULL, ridge = 1e-5) {
  weights <- weights / sum(weights)
  roots <- lapply(terms, function(x) chol(crossprod(x * sqrt(weights)) + diag(1e-4, ncol(x))))
  inverses <- lapply(roots, function(root) backsolve(root, diag(nrow(root))))
  white <- Map(`%*%`, terms, inverses)
  parts <- rep(c("location", "scale", "offsets"), c(vapply(terms, ncol, 0), length(levels)))
  tilt <- rep(levels - 0.5, each = length(outcome))
  last <- new.env()
  loss <- function(values) {
    own <- split(values, parts)
    spread <- exp(drop(white$scale %*% own$scale))
    links <- drop(white$location %*% own$location) + outer(spread, own$offsets)
    fitted <- if (is.null(link)) links else plan$from_link(links, link)
    slope <- if (is.null(link)) 1 else (1 - fitted) * link[["knee"]] * stats::plogis(links)
    size <- sqrt((outcome - fitted)^2 + 1e-5)
    pull <- -weights * ((outcome - fitted) / size / 2 + tilt) * slope
    plain <- Map(`%*%`, inverses, own[names(terms)])
    shrink <- Map(function(inverse, own) 2 * ridge * crossprod(inverse, own), inverses, plain)
    last$gradient <- c(
      crossprod(white$location, rowSums(pull)) + shrink$location,
      crossprod(white$scale, spread * drop(pull %*% own$offsets)) + shrink$scale,
      # One level alone needs no offset.
      crossprod(pull, spread) * (length(levels) > 1)
    )
    sum(weights * (size / 2 + tilt * (outcome - fitted))) + ridge * sum(unlist(plain)^2)
  }
  unit <- if (is.null(link)) 0:1 else plan$to_link(c(0.2, 0.3), link)
  centre <- unit[1] * roots$location[, 1]
  start <- c(centre, numeric(ncol(terms$scale)), stats::qnorm(levels) * diff(unit))
  best <- stats::optim(
    start,
    loss,
    function(values) last$gradient,
    method = "L-BFGS-B",
    control = list(maxit = 100, factr = 1e9, lmm = 20)
  )
  own <- split(best$par, parts)
  named <- function(part) {
    stats::setNames(drop(inverses[[part]] %*% own[[part]]), colnames(terms[[part]]))
  }
  list(
    location = named("location"),
    scale = named("scale"),
    offsets = stats::setNames(own$offsets, levels)
  )
}

# The link under which half of the cohorts best forecast the other half's medians and 80% intervals.
choose_link <- function(rows, terms_of, outcome) {
  # Nearly all that shuffled traits fall short of zero lies above the floor.
  noise <- rows[rows$source == "shuffled" & rows$n >= 100, ]
  floor <- -stats::quantile((noise$true_lasso + noise$true_ridge) / 2, 0.02, names = FALSE)
  links <- Map(c, floor = floor, knee = c(0.05, 0.1, 0.2))
  levels <- c(0.1, 0.5, 0.9)
  weights <- rows$weight
  odd <- match(rows$cohort, unique(rows$cohort)) %% 2 == 1
  loss <- function(link, used) {
    terms <- terms_of(rows, link, rows$n)
    fit <- fit_quantiles(lapply(terms, `[`, used, TRUE), outcome[used], weights[used], levels, link)
    links <- drop(terms$location %*% fit$location) +
      outer(plan$learnt_spread(terms, fit), fit$offsets)
    misses <- outcome - plan$from_link(links, link)
    sum((weights * misses * (rep(levels, each = nrow(rows)) - (misses < 0)))[!used, ])
  }
  links[[which.min(vapply(links, function(link) loss(link, odd) + loss(link, !odd), 0))]]
}

fit_levels <- function(rows, terms, outcome, link) {
  fit <- fit_quantiles(terms, outcome, rows$weight, plan$learnt_levels, link)
  c(fit, list(link = link))
}

fit_lead <- function(rows) {
  terms <- list(
    location = plan$lead_terms(rows, rows$n, rows$lasso, TRUE),
    scale = cbind(constant = rep(1, nrow(rows)))
  )
  fit_quantiles(terms, rows$true_lasso - rows$true_ridge, rows$weight, 0.5)$location
}

learn_accuracy <- function(rows, cases) {
  link <- choose_link(rows, plan$accuracy_terms, (rows$true_lasso + rows$true_ridge) / 2)
  lead <- fit_lead(rows)
  leads <- drop(plan$lead_terms(rows, rows$n, rows$lasso, TRUE) %*% lead)
  terms <- plan$accuracy_terms(rows, link, rows$n)
  winner <- ifelse(leads > 0, rows$true_lasso, rows$true_ridge)
  learnt <- c(fit_levels(rows, terms, winner, link), list(lead = lead))
  right <- sign(leads) == sign(rows$true_lasso - rows$true_ridge)
  real <- rows$source == "real" & rows$n >= 2 * rows$subjects
  c(
    learnt,
    list(
      level = smallest_sure_gap(abs(leads[real]), right[real]),
      faint = noise_ceiling(cases, function(pilot) plan$later_strength(pilot$evidence, learnt))
    )
  )
}

# The forecast gap from which the method that is ahead really wins four times in five.
smallest_sure_gap <- function(gaps, right) {
  odds <- stats::coef(stats::glm(right ~ 0 + sqrt(gaps), stats::binomial))
  unname(stats::qlogis(0.8) / odds)^2
}

# Tuning adds this over n to the squared error, as a share. The AUC shows it, by not suffering.
fit_overfit <- function(cases) {
  truths <- lapply(cases, function(case) {
    if (!is.null(case$truth$auc) && length(case$pilots) > 0) {
      cases <- mean(unlist(lapply(case$pilots, function(pilot) pilot$trait$y)))
      cbind(case$truth[case$truth$n >= 50, ], cases = cases)
    }
  })
  error <- function(cost) {
    errors <- lapply(Filter(length, truths), function(truth) {
      strength <- plan$forecast_defaults$strength(truth, 1 + cost / truth$n)
      stats::pnorm(plan$class_gap(strength, truth$cases[1]) / sqrt(2)) - truth$auc
    })
    mean(abs(unlist(errors)))
  }
  stats::optimize(error, c(0, 20), tol = 0.05)$minimum
}

# What the median of some draws stays under for 97% of the pilots with a shuffled trait.
noise_ceiling <- function(cases, draws_of) {
  shuffled <- Filter(function(case) case$source == "shuffled", cases)
  pilots <- do.call(c, lapply(shuffled, `[[`, "pilots"))
  centres <- vapply(pilots, function(pilot) stats::median(draws_of(pilot)), 0)
  stats::quantile(centres, 0.97, names = FALSE)
}

learn_discovery <- function(rows, cases) {
  # A share of a few genes is so coarse that its errors would drown the rest.
  rows$weight <- rows$weight / ifelse(rows$source == "panel", 5, 1)
  link <- choose_link(rows, plan$discovery_terms, rows$true_called)
  learnt <- fit_levels(rows, plan$discovery_terms(rows, link, rows$n), rows$true_called, link)
  c(learnt, faint = noise_ceiling(cases, function(pilot) plan$association_factor(pilot$evidence)))
}

learn <- function(cases) {
  overfit <- fit_overfit(cases)
  rows <- learning_rows(cases, overfit)
  rows$weight <- row_weights(rows)
  list(
    accuracy = c(learn_accuracy(rows, cases), overfit = overfit),
    discovery = learn_discovery(rows, cases)
  )
}
