# The terms of the learnt forecasts. `seen` holds a pilot's summaries, or for learning those of many
# pilots, beside `sizes`. `pilots` stands for its number of subjects.

# Growth runs from 0 at the pilot's size to 1 at an endless study, so no forecast runs away. `doubt`
# falls to 0 as the pilot grows, and leaves the forecast for its own size at its own score. So does
# the `room` above that score, as it runs out. `few` nears 1 when subjects far outnumber the genes,
# and there is little left to learn.
quantile_terms <- function(score, evidence, spread, growth, doubt, sizes, few, room = 1) {
  evidence <- room *
    (1 - few) *
    do.call(cbind, lapply(c(constant = 1, evidence), rep_len, length(growth)))
  named <- function(prefix, values) `colnames<-`(values, paste0(prefix, colnames(values)))
  list(
    location = cbind(
      constant = 1,
      score = score,
      small = 50 / sizes,
      growth = growth,
      named("doubt_", doubt * evidence),
      named("growth_", growth * evidence),
      named(
        "few_",
        few *
          cbind(constant = 1, score, doubt, growth, small = 50 / sizes, doubt_score = doubt * score)
      )
    ),
    scale = do.call(
      cbind,
      c(list(constant = 1, growth = growth, doubt = log(doubt), few = few), spread)
    )
  )
}

few_genes <- function(seen) 1 / (1 + 4 * seen$genes / seen$subjects)

growth_to <- function(sizes, pilots) 1 - sqrt(pilots / sizes)

# The scale on which a share's noise is about even.
angle <- function(share) asin(sqrt(pmin(pmax(share, 0), 1)))

# Of the share of genes called. `ahead` and `now` are the empirical Bayes shares at `sizes` and in
# the pilot. `noise` is the standard deviation of the genes' mean statistic if none has an effect.
discovery_terms <- function(seen, link, sizes, pilots = seen$subjects) {
  noise <- sqrt(2 / seen$columns * (1 / seen$dimension + 1 / seen$genes))
  quantile_terms(
    to_link(seen$ahead, link),
    list(
      score = to_link(seen$ahead, link),
      ahead = angle(seen$ahead),
      now = angle(seen$now),
      noise = noise,
      log_noise = log(noise),
      sparse = asinh(seen$sparse),
      heritability = seen$heritability
    ),
    list(ahead = angle(seen$ahead), curve = angle(seen$ahead)^2, noise = log(noise)),
    growth_to(sizes, pilots),
    rep_len(sqrt(50 / pilots), max(length(sizes), length(pilots))),
    sizes,
    few_genes(seen)
  )
}
