# From a plan's evidence and design to draws of what one study would find.

discovery_constants <- function() stored_constants("discovery-constants.csv")

# The `layout` of the pilot, or of two equal groups, with the user's `ratio` and pairing.
study_layout <- function(layout, ratio, paired) {
  if (is.null(layout[["columns"]])) {
    layout <- utils::modifyList(
      list(shares = c(0.5, 0.5), columns = 1, terms = 0, kept = 1),
      layout
    )
  }
  groups <- length(layout$shares)
  if (!is.null(ratio)) {
    if (groups != 2 || paired) {
      refuse("{.arg ratio} is for two groups that are not paired.")
    }
    layout$shares <- c(1, ratio) / (1 + ratio)
  }
  if (groups > 0) {
    layout$shares[] <- if (paired) 1 / groups else layout$shares
    layout$samples <- if (paired) groups else 1
    layout$information <- layout$samples * layout$shares[groups] * (1 - layout$shares[groups])
  }
  layout$paired <- paired
  # Sizes come in whole sets of the groups, if those are small.
  sets <- outer(1:12, if (paired || groups == 0) 1 else layout$shares)
  layout$step <- c(which(rowSums(abs(sets - round(sets))) < 1e-6), 1)[1]
  layout
}

residual_freedom <- function(layout, n) {
  n * (layout$samples - layout$paired) - (!layout$paired) - layout$terms - layout$columns
}

# The least size that leaves a test, and two subjects in each group.
least_size <- function(layout) {
  sizes <- layout$step * 1:1000
  smallest_group <- sizes * min(if (!layout$paired) layout$shares, 1)
  sizes[residual_freedom(layout, sizes) >= 2 & smallest_group > 2 - 1e-6][1]
}

# Rows for the core, from a table of `n`, `luck` and a scenario's `fold_change`, `reads` and
# `cells`.
core_studies <- function(studies, model) {
  evidence <- model$evidence
  layout <- model$layout
  relative <- function(name) if (is.null(studies[[name]])) 1 else studies[[name]] / evidence[[name]]
  freedom <- pmax(residual_freedom(layout, studies$n), 1)
  new_table(
    information = studies$n *
      layout$information *
      layout$kept *
      (freedom + 1) /
      (freedom + 1 + layout$terms),
    freedom = freedom,
    columns = layout$columns,
    genes = evidence$genes,
    fdr = model$fdr,
    log_fold = abs(log2(studies[["fold_change"]] %||% 1.5)),
    changed = model$changed,
    second_share = utils::tail(c(0.5, layout$shares), 1),
    luck = studies$luck * model$within * (evidence[["typical"]] %||% 1),
    cell_variances = (1 / relative("cells") - 1) *
      (evidence[["cell_variance"]] %||% 0) /
      (evidence[["cells"]] %||% 1),
    is_counted = as.double(!is.null(evidence[["reads"]])),
    log_depth = log2(relative("reads") * relative("cells")),
    depth_spread = evidence[["depth_spread"]] %||% 0
  )
}

# The expected share of `genes` that are called, and the `power`, for each row of `studies`.
stated_calls <- function(studies, model, threads) {
  bins <- model$evidence$bins
  calls <- cpp_stated_calls(
    bins,
    model$evidence$prior_freedom,
    core_studies(studies, model),
    new_job(threads)
  )
  list(genes = calls$share, power = c(crossprod(rep(bins$weight / 2, each = 2), calls$power)))
}

# Luck is followed at these normal scores, and is taken as straight between them.
luck_scores <- c(-2.5, -1.1, 0, 1.1, 2.5)

# Draws by sizes on the angular scale, from shares at each of `luck_scores` and size.
between_scores <- function(shares, scores) {
  angles <- matrix(asin(sqrt(pmin(pmax(shares, 0), 1))), length(luck_scores))
  place <- stats::approx(luck_scores, seq_along(luck_scores), scores, rule = 2)$y
  angles[floor(place), , drop = FALSE] *
    (1 - place %% 1) +
    angles[ceiling(place), , drop = FALSE] * (place %% 1)
}

# The rows of a `scenario` at each of the `sizes` and `luck_scores`. The pilot's luck and the
# study's own both act as a multiple of the variance between subjects.
lucky_studies <- function(scenario, sizes, model) {
  n <- rep(sizes, each = length(luck_scores))
  own <- model$evidence$scatter^2 / (n * model$layout$samples)
  new_table(!!!scenario, n = n, luck = exp(luck_scores * sqrt(model$evidence$doubt^2 + own)))
}

# Which features happen to change, and to be called, adds a binomial scatter among `counts` of them.
as_draws <- function(angles, counts, genes) {
  shares <- Map(
    function(angle, count) {
      # A share of none, or of all, has no scatter.
      scatter <- pmin(0.5 / sqrt(count), angle / 2, (pi / 2 - angle) / 2)
      sin(pmin(pmax(angle + scatter * independent_normals(5), 0), pi / 2))^2
    },
    lapply(angles, function(angle) pmin(pmax(angle, 0), pi / 2)),
    counts
  )
  list(genes = genes * shares$genes, power = shares$power)
}

stated_draws <- function(scenario, sizes, model, threads) {
  calls <- stated_calls(lucky_studies(scenario, sizes, model), model, threads)
  angles <- lapply(calls, between_scores, stats::qnorm(stats::ppoints(draw_count)))
  genes <- model$evidence$genes
  as_draws(angles, c(genes, genes * model$changed), genes)
}

# The smallest fold change that has this `power` at each of the `sizes`, or NA if none up to 64 has.
smallest_fold_change <- function(scenario, sizes, model, power, assurance, threads) {
  logs <- 6 * 1.3^(-20:0)
  at_size <- function(n) {
    studies <- lucky_studies(scenario, n, model)
    luck <- exp(stats::approx(luck_scores, log(studies$luck), stats::qnorm(assurance %||% 0.5))$y)
    studies <- studies[rep(1, length(logs)), ]
    studies[c("fold_change", "luck")] <- list(2^logs, luck)
    powers <- stated_calls(studies, model, threads)$power
    after <- which(powers >= power)[1]
    if (is.na(after) || after == 1) {
      return(2^logs[after])
    }
    2^exp(stats::approx(powers[after - 1:0], log(logs[after - 1:0]), power)$y)
  }
  vapply(sizes, at_size, 0)
}
