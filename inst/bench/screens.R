# Puts the questions of screen-checks.R to two real screens, under default settings.
#
#   OMICSPLAN_DATA=folder Rscript inst/bench/screens.R [part ...]
#
# Run it from the package's root. Each part goes to inst/extdata/screens-<part>.csv.

library(omicsplan)
for (file in c("data", "screen-checks")) {
  source(file.path("inst", "bench", paste0(file, ".R")))
}

screens <- list(Papalexi = papalexi(), Gasperini = gasperini())
methods <- c(screen_methods, published_methods)
on_both <- function(check, ...) over(names(screens), "screen", \(name) check(screens[[name]], ...))
repeated <- function(times, run) over(seq_len(times), "draw", \(draw) run())

parts <- list(
  shuffled = \() on_both(shuffled_labels, methods),
  controls = \() on_both(held_out_controls),
  planted = \() repeated(3, \() on_both(planted_effects, methods)),
  pooled = \() {
    lists <- repeated(100, \() on_both(pooled_calls))
    stats::aggregate(cbind(effects, found, false) ~ screen, lists, sum)
  },
  own = \() on_both(own_genes, methods),
  halves = \() repeated(5, \() split_halves(screens$Papalexi, methods)),
  seeds = \() on_both(two_seeds),
  power = \() repeated(3, \() planned_power(screens$Papalexi)),
  sceptre = \() beside_sceptre(screens$Papalexi)
)

for (name in if (length(commandArgs(TRUE)) > 0) commandArgs(TRUE) else names(parts)) {
  set.seed(2027)
  result <- parts[[name]]()
  print(result)
  path <- file.path("inst", "extdata", paste0("screens-", name, ".csv"))
  utils::write.csv(
    rapply(result, signif, "numeric", how = "replace", digits = 4),
    path,
    row.names = FALSE
  )
}
