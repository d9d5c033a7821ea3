# Which guide counts are signal, and which are stray molecules. A mixture is fitted by EM to the
# distinct rows of a guide, a count and a cell's exposure to stray molecules, which are few.

# For each of the nonzero `entries` of the cells by the guides `names`.
is_signal <- function(entries, cells, names) {
  count <- entries$x
  if (min(count) == max(count)) {
    return(rep(TRUE, length(count)))
  }
  seen <- unique(entries$j)
  guide <- match(entries$j, seen)
  chance <- as.double(count > first_cutoffs(guide, count, cells)[guide])
  if (all(chance == 1)) {
    return(chance == 1)
  }
  if (all(chance == 0)) {
    refuse_no_signal()
  }
  least <- min(count)
  mixture <- list(least = least, size = 1, slopes = c(0, 0), stray = rep(least / 2, max(guide)))
  for (round in 1:3) {
    tally <- tally_counts(entries$i, guide, count, chance, cells)
    mixture <- fit_guide_mixture(tally, mixture)
    chance <- signal_chance(tally$rows, mixture)[tally$row]
  }
  if (all(exp(mixture$centre) < 2 * mixture$stray)) {
    refuse_no_signal()
  }
  drowned <- seen[mixture$stray > pmax(exp(mixture$common) / 8, least)]
  if (length(drowned) > 0) {
    inform(
      "{length(drowned)} guide{?s} ha{?s/ve} so many stray molecules that some of {?its/their} cells
       will be missed: {some(names[drowned])}."
    )
  }
  # Each part has a long tail on the other's side, which is no evidence.
  stray <- stray_means(tally$rows, mixture)[tally$row]
  count > stray & (chance > 0.8 | count > pmax(exp(mixture$centre[guide]), 10 * stray))
}

refuse_no_signal <- function() {
  refuse(c(
    "No count stands out from its guide's counts in the other cells.",
    i = "Either stray molecules drown the guides, or every cell has every guide."
  ))
}

# The signal starts as the counts that hold nearly all of the molecules, and lie well above the
# guide's usual count. In case most cells do have the guide, its lowest tenth also sets a limit.
first_cutoffs <- function(guide, count, cells) {
  least <- min(count)
  fences <- vapply(
    split(count, guide),
    function(own) {
      ranks <- pmax(ceiling(c(0.1, 0.5) * cells) - (cells - length(own)), 0)
      usual <- c(least - 1, sort(own))[ranks + 1] + 1
      min(usual[2]^3 / usual[1]^2, 8 * usual[1]) - 1
    },
    0
  )
  # Where small counts were zeroed, stray ones are left only if the counts fall from the least.
  lowest <- tabulate(floor(log(count / least, 1.5)) + 1, 2)
  pmax(
    unname(fences),
    if (least <= 2 || lowest[1] > lowest[2]) exp(sum(count * log(count)) / sum(count)) / 8 else 0,
    if (least > 2 && lowest[1] > 2 * lowest[2]) 2 * least else 1
  )
}

# The distinct `rows` with their numbers of `cells`, the `row` of each entry, and the guides'
# `zeros` likewise. A count's exposure is the log ratio of its cell's stray molecules to those of
# the mean cell, over the other guides, in steps of a fifth. A few molecules say little about a
# cell, so both have 100 added.
tally_counts <- function(cell, guide, count, chance, cells) {
  sums <- function(values, by, size) {
    as.vector(Matrix::sparseMatrix(by, rep(1L, length(by)), x = values, dims = c(size, 1)))
  }
  guides <- max(guide)
  # A cell that seems to have most of many guides more likely has much background.
  chance <- chance * (sums(chance, cell, cells) <= max(guides / 2, 10))[cell]
  stray <- (1 - chance) * count
  usual <- sums(stray, guide, guides) / pmax(cells - sums(chance, guide, guides), 1)
  found <- sums(stray, cell, cells)
  expected <- sum(usual) - sums(chance * usual[guide], cell, cells)
  exposure <- function(found, expected) round(5 * log((found + 100) / (expected + 100))) / 5
  rows <- new_table(
    guide = guide,
    count = count,
    exposure = exposure(found[cell] - stray, expected[cell] - (1 - chance) * usual[guide])
  )
  row <- as.integer(vctrs::vec_group_id(rows))
  rows <- as.list(rows[!duplicated(row), ])
  rows$cells <- tabulate(row)
  rows$chance <- sums(chance, row, max(row)) / rows$cells

  of_cells <- exposure(found, expected)
  steps <- unique(of_cells)
  step <- match(of_cells, steps)
  zeros <- list(
    guide = rep(seq_len(guides), length(steps)),
    exposure = rep(steps, each = guides),
    cells = rep(tabulate(step), each = guides) -
      tabulate(guide + guides * (step[cell] - 1), guides * length(steps))
  )
  list(rows = rows, row = row, zeros = lapply(zeros, `[`, zeros$cells > 0), cells = cells)
}

stray_means <- function(rows, mixture) {
  mixture$stray[rows$guide] * exp(mixture$slopes[1 + (rows$exposure > 0)] * rows$exposure)
}

fit_guide_mixture <- function(tally, mixture) {
  rows <- tally$rows
  total <- function(values) c(rowsum(rows$cells * values, rows$guide))
  logs <- log(rows$count)
  for (step in 1:15) {
    held <- total(rows$chance)
    # Five cells' worth of the screen's own centre keeps a rare guide's from sinking into its
    # background.
    mixture$common <- sum(total(rows$chance * logs)) / sum(held)
    mixture$centre <- (total(rows$chance * logs) + 5 * mixture$common) / (held + 5)
    squares <- sum(total(rows$chance * (logs - mixture$centre[rows$guide])^2))
    mixture$spread <- max(sqrt(squares / sum(held)), 0.1)
    mixture$share <- (held + 0.5) / (tally$cells + 1)
    mixture$stray <- fit_stray_levels(rows, tally$zeros, mixture)
    if (step %% 5 == 3) {
      mixture[c("size", "slopes")] <- fit_stray_shape(rows, tally$zeros, mixture)
    }
    # The background first settles on the counts that it was given.
    if (step > 4) {
      rows$chance <- signal_chance(rows, mixture)
    }
  }
  mixture
}

# A Newton step in each guide's log level, so that it expects as many stray molecules as were found
# in counts of `least` or more.
fit_stray_levels <- function(rows, zeros, mixture) {
  weights <- rows$cells * (1 - rows$chance)
  guide <- c(rows$guide, zeros$guide)
  means <- c(stray_means(rows, mixture), stray_means(zeros, mixture))
  expected <- function(means) {
    size <- mixture$size
    seen <- stats::pnbinom(mixture$least - 2, size + 1, size / (size + means), lower.tail = FALSE)
    log(c(rowsum(c(weights, zeros$cells) * means * seen, guide)) + 1e-300)
  }
  now <- expected(means)
  power <- if (mixture$least > 1) pmax(10 * (expected(means * exp(0.1)) - now), 1) else 1
  found <- log(c(rowsum(weights * rows$count, rows$guide)) + 0.5)
  mixture$stray * exp(pmin((found - now) / power, 4))
}

# The background's size, and its slopes on low and on high exposures. A zero is any count below
# `least`. All guides share these, so 200 of them are enough.
fit_stray_shape <- function(rows, zeros, mixture) {
  some_guides <- spread_over(length(mixture$stray), 200)
  rows <- lapply(rows, `[`, rows$guide %in% some_guides & rows$chance < 0.999)
  zeros <- lapply(zeros, `[`, zeros$guide %in% some_guides)
  misfit <- function(size, slopes) {
    mixture$slopes <- slopes
    below <- stats::pnbinom(mixture$least - 1, size, mu = stray_means(zeros, mixture), log.p = TRUE)
    density <- stats::dnbinom(rows$count, size, mu = stray_means(rows, mixture), log = TRUE)
    -sum(zeros$cells * below, rows$cells * (1 - rows$chance) * density)
  }
  best <- function(misfit, range) stats::optimize(misfit, range, tol = 0.01)$minimum
  low <- best(function(low) misfit(mixture$size, c(low, mixture$slopes[2])), c(0, 1.5))
  slopes <- c(low, best(function(high) misfit(mixture$size, c(low, high)), c(0, 1.5)))
  list(exp(best(function(log_size) misfit(exp(log_size), slopes), c(-2, 5))), slopes)
}

signal_chance <- function(rows, mixture) {
  signal <- stats::dlnorm(rows$count, mixture$centre[rows$guide], mixture$spread, log = TRUE)
  stray <- stats::dnbinom(rows$count, mixture$size, mu = stray_means(rows, mixture), log = TRUE)
  stats::plogis(stats::qlogis(mixture$share[rows$guide]) + signal - stray)
}
