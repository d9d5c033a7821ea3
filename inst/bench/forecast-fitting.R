# The forecast's constants, from the tables of curves and pilots. Nothing here is random.

plan <- asNamespace("omicsplan")

read_table <- function(name) {
  utils::read.csv(file.path("inst", "extdata", paste0("forecast-", name, ".csv")))
}

# The two breast cohorts are of the same tumours, so they count as one.
cohort_of <- function(name) sub("^brca_.*", "brca", sub(" .*", "", name))

# A trait with the classes' shares of a curve's row.
trait_like <- function(row) {
  shares <- as.numeric(strsplit(row$shares, " ")[[1]])
  if (row$family == "multinomial") {
    factor(rep(seq_along(shares), round(1000 * shares)))
  } else {
    plan$forecast_of(row)$typical(shares[length(shares)])
  }
}

# Adds the `strength` of each row, whose model was fitted to `n` subjects. For each metric that has
# a shape, it adds the progress that was observed and that which the strength implies.
with_strengths <- function(rows, curves, overfit) {
  of_task <- function(rows) {
    task <- curves[match(rows$name[1], curves$name), ]
    forecast <- plan$forecast_of(task)
    y <- trait_like(task)
    given <- replace(plan$exactly(), "overfit", list(1 + overfit / rows$n))
    rows$strength <- forecast$strength(rows, y, given$overfit)
    implied <- forecast$at_strength(rows$strength, y, given)
    chance <- forecast$at_strength(0, y, plan$exactly())
    for (name in forecast$shaped) {
      progress <- function(values) plan$observed_progress(values, chance[[name]], rows$subjects)
      rows[paste0(c("observed_", "implied_", "noise_"), name)] <- c(
        list(progress(rows[[name]])$value),
        progress(implied[[name]])
      )
    }
    rows
  }
  vctrs::vec_rbind(!!!unname(lapply(split(rows, rows$name), of_task)))
}

# A column of a curve, at any sizes within it.
truth_at <- function(curve, column, sizes) {
  stats::approx(log(curve$n), curve[[column]], log(sizes), rule = 2)$y
}

# A trait of pure noise has no strength, so all that its R-squared lacks of 0 is the cost of tuning.
# Sizes that leave few subjects to test on would add their noise.
learn_overfit <- function(curves) {
  noise <- curves[
    curves$source == "shuffled" & !is.na(curves$r2) & curves$n <= curves$subjects / 2,
  ]
  list(
    overfit = mean(-noise$r2 * noise$n),
    overfit_spread = sqrt(log1p(stats::median(noise$study_sd / noise$r2)^2))
  )
}

learn_study_noise <- function(curves, constants) {
  rows <- curves[
    curves$family == "gaussian" & curves$strength > 0.1 & curves$n <= curves$subjects / 2,
  ]
  from_tuning <- constants$overfit * sqrt(expm1(constants$overfit_spread^2)) / rows$n
  # The slope of the strength on Fisher's scale is 2 sqrt(s) (1 - s).
  left <- (rows$study_sd / (1 - rows$strength))^2 - from_tuning^2
  list(study_noise = sqrt(stats::median(left * rows$n / (4 * rows$strength))))
}

# Ridge at n over the square of its pace does as well as the lasso at n.
learn_pace <- function(curves) {
  pairs <- lapply(split(curves, curves$name), function(task) split(task, task$method))
  misfit <- function(pace) {
    gaps <- lapply(pairs, function(pair) {
      lasso <- pair$lasso[pair$lasso$n >= 60, ]
      lasso$strength - truth_at(pair$ridge, "strength", lasso$n / pace^2)
    })
    mean(abs(unlist(gaps)))
  }
  list(ridge_pace = stats::optimize(misfit, c(1, 1.7), tol = 1e-3)$minimum)
}

# Maximises the likelihood of the measured curves, each averaged over the candidates that the prior
# allows. A measured strength is taken to be off by about 0.025, and by less near 0 and 1.
learn_prior <- function(curves) {
  means <- stats::aggregate(strength ~ name + n + genes + dimension, curves, mean)
  tasks <- split(means, means$name)
  seen <- do.call(rbind, lapply(tasks, utils::head, 1))
  candidates <- plan$candidate_curves(2000)
  at_slope <- function(slope) {
    likelihoods <- t(vapply(
      tasks,
      function(task) {
        strengths <- plan$curve_strengths(candidates, task$n, task$genes, list(slope = slope))
        scale <- 0.025 * (0.35 + 2 * sqrt(pmax(task$strength, 0)) * (1 - task$strength))
        exp(colSums(plan$log_student(strengths, task$strength, scale)))
      },
      candidates$log_odds
    ))
    minimise(
      c(
        limit_centre = -0.7,
        limit_redundancy = 0.5,
        limit_scale = 1,
        half_centre = 4.5,
        half_limit = -0.7,
        half_scale = 1
      ),
      function(own) -sum(log(rowSums(plan$prior_weights(candidates, seen, own) * likelihoods))),
      positive = c("limit_scale", "half_scale")
    )
  }
  slopes <- seq(0.9, 1.5, by = 0.1)
  fits <- lapply(slopes, at_slope)
  best <- which.min(vapply(fits, attr, 0, "loss"))
  c(slope = slopes[best], fits[[best]])
}

# The list of constants, named as `start`, with the least `loss`.
minimise <- function(start, loss, positive = names(start)) {
  as_constants <- function(values) as.list(replace(values, positive, exp(values[positive])))
  best <- stats::optim(
    replace(start, positive, log(start[positive])),
    function(values) loss(as_constants(values)),
    method = "L-BFGS-B",
    control = list(factr = 1e11, maxit = 40)
  )
  structure(as_constants(best$par), loss = best$value)
}

# Twice the error plus a fifth of the 80% interval's score: the pinball loss of three quantiles.
# It is smoothed, for the optimiser.
quantile_loss <- function(truth, centre, spread, lowest = 0.1) {
  levels <- cbind(0.5, lowest + 0 * truth, lowest + 0.8)
  misses <- truth - plan$from_fisher(pmax(centre + spread * stats::qnorm(levels), 0))
  100 * mean(sqrt(misses^2 + 1e-4) / 2 + (levels - 0.5) * misses)
}

# How a pilot is weighed, chosen so that the pilots forecast their own cohorts' curves best at two,
# four and six times their size. Each forecast is taken as normal on Fisher's scale, with its own
# mean absolute deviation.
learn_pilots <- function(pilots, curves, constants) {
  methods <- split(pilots, pilots$method)
  seen <- replace(methods$lasso, c("lasso", "ridge"), lapply(methods, `[[`, "strength"))
  candidates <- plan$candidate_curves(300)
  prior <- plan$prior_weights(candidates, seen, constants)
  at_pilot <- plan$curve_strengths(candidates, 0.9 * seen$subjects, seen$genes, constants)
  by_task <- split(curves, ~ name + method, sep = " ")
  largest <- tapply(curves$n, curves$name, max)[seen$name]
  ahead <- function(growth, method) {
    n <- pmin(growth * seen$subjects, largest)
    pace <- constants$ridge_pace^(if (method == "ridge") 1 else -1)
    fisher <- plan$to_fisher(plan$curve_strengths(candidates, pace * n, seen$genes, constants))
    truth <- unlist(Map(truth_at, by_task[paste(seen$name, method)], "strength", n))
    list(fisher = fisher, truth = truth)
  }
  studies <- lapply(stats::setNames(nm = names(methods)), \(method) {
    lapply(c(2, 4, 6), ahead, method)
  })
  lowest <- ifelse(seen$p_value <= plan$signal_level, 0.1, plan$lowest_without_signal)
  loss <- function(own) {
    own <- c(own, constants)
    losses <- lapply(names(methods), function(method) {
      estimate <- plan$method_evidence(study_method(method), seen[[method]], seen, own)$estimate
      weights <- plan$pilot_weights(prior, at_pilot, estimate, seen, own)
      lapply(studies[[method]], function(study) {
        centre <- rowSums(weights * study$fisher)
        quantile_loss(
          study$truth,
          centre,
          sqrt(pi / 2) * rowSums(weights * abs(study$fisher - centre)),
          lowest
        )
      })
    })
    mean(unlist(losses))
  }
  minimise(
    c(
      factor_scale = 2.5,
      factor_weight = 0.7,
      optimism = 1,
      pilot_noise = 1,
      lead_noise = 1.5,
      curve_noise = 0.05
    ),
    loss
  )
}

# How far real traits' shapes are from normal, and how noisily a pilot shows that.
learn_shapes <- function(curves, pilots) {
  of_metric <- function(name) {
    part <- function(rows, kind) rows[[paste0(kind, "_", name)]]
    gaps <- function(rows) part(rows, "observed") - part(rows, "implied")
    curves <- curves[which(part(curves, "implied") > 0.1 & curves$n >= 40), ]
    pilots <- pilots[which(part(pilots, "implied") > 0.1), ]
    values <- list(
      sqrt(mean((gaps(curves) / part(curves, "implied"))^2)),
      sqrt(mean((gaps(pilots) / part(pilots, "noise"))^2))
    )
    stats::setNames(values, paste0(c("shape_", "shape_noise_"), name))
  }
  do.call(c, lapply(plan$binomial_family$forecast$shaped, of_metric))
}

# From all but the cohorts that are `left_out`.
learn <- function(left_out = character()) {
  curves <- read_table("curves")
  curves <- curves[!cohort_of(curves$name) %in% left_out, ]
  constants <- learn_overfit(curves)
  curves <- with_strengths(curves[curves$source != "shuffled", ], curves, constants$overfit)
  real <- curves[curves$source == "real", ]
  pilots <- read_table("pilots")
  pilots <- pilots[pilots$name %in% curves$name, ]
  pilots <- with_strengths(cbind(pilots, n = 0.9 * pilots$subjects), curves, constants$overfit)
  constants <- c(constants, learn_study_noise(real, constants), learn_pace(real), learn_prior(real))
  # Few real traits rest on a handful of features, so the planted ones show how to weigh those.
  constants <- c(constants, learn_pilots(pilots, curves, constants))
  constants <- c(constants, learn_shapes(real, pilots))
  counts <- list(traits = length(unique(real$name)), cohorts = length(unique(cohort_of(real$name))))
  c(lapply(constants, signif, 3), counts)
}
