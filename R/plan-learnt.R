# The constants of a discovery plan, which were learnt from public cohorts.
#
# A learnt model gives the quantiles of an outcome, on the scale of its link, as
#   location terms %*% location + exp(scale terms %*% scale) * offsets.

learnt_levels <- c(0.025, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.975)

# A share approaches 1 slowly, and bends at a `knee` towards a `floor` just under 0, where the
# traits with no signal pile up.
from_link <- function(values, link) {
  -expm1(link[["floor"]] + link[["knee"]] * stats::plogis(-values, log.p = TRUE))
}

to_link <- function(shares, link) {
  above <- pmax(link[["floor"]] - log1p(-pmin(shares, 0.999)), link[["floor"]] / 4)
  log(expm1(above / link[["knee"]]))
}

learnt_constants <- function() {
  if (is.null(the$learnt)) {
    file <- system.file("extdata", "forecast-learnt.csv", package = "omicsplan", mustWork = TRUE)
    the$learnt <- as_learnt(utils::read.csv(file))
  }
  the$learnt
}

# From a table of `model`, `part`, `term` and `value`.
as_learnt <- function(table) {
  lapply(split(table, table$model), function(rows) {
    split(stats::setNames(rows$value, rows$term), rows$part)
  })
}

learnt_spread <- function(terms, model) exp(drop(terms$scale %*% model$scale))

# The median, on the link.
learnt_centre <- function(terms, model) {
  middle <- learnt_spread(terms, model) * model$offsets[["0.5"]]
  drop(terms$location %*% model$location) + middle
}

# Draws by `sizes`, for a pilot of `subjects`. `terms_at(sizes)` gives the terms, and any `shift`.
# No draw falls as the size grows, which is seen to on a fixed ladder of sizes so that `sizes`
# cannot matter.
learnt_draws <- function(terms_at, model, subjects, sizes) {
  rungs <- seq(-3, 10, by = 0.25)
  terms <- terms_at(subjects * 2^rungs)
  offsets <- stats::spline(
    stats::qnorm(learnt_levels),
    model$offsets,
    xout = stats::qnorm(stats::ppoints(draw_count)),
    method = "natural"
  )$y
  ladder <- outer(sort(offsets), learnt_spread(terms, model)) +
    rep(drop(terms$location %*% model$location) + (terms$shift %||% 0), each = draw_count)
  own <- match(0, rungs)
  for (rung in own:(length(rungs) - 1)) {
    ladder[, rung + 1] <- pmax(ladder[, rung + 1], ladder[, rung])
  }
  for (rung in own:2) {
    ladder[, rung - 1] <- pmin(ladder[, rung - 1], ladder[, rung])
  }
  place <- stats::approx(rungs, seq_along(rungs), log2(sizes / subjects), rule = 2)$y
  part <- rep(place %% 1, each = draw_count)
  at <- function(rungs) ladder[, rungs, drop = FALSE]
  from_link(at(floor(place)) * (1 - part) + at(ceiling(place)) * part, model$link)
}
