# How the benchmarks measure.

# The value of `run()`, and its median time over as many calls as fit in a second, or in three for
# the first three, since the first may pay for loading code.
timed <- function(run) {
  seconds <- double()
  gc()
  while (sum(seconds) < (if (length(seconds) < 3) 3 else 1) && length(seconds) < 25) {
    started <- Sys.time()
    value <- suppressMessages(run())
    seconds <- c(seconds, as.double(Sys.time() - started, units = "secs"))
  }
  list(value = value, seconds = stats::median(seconds))
}

# The seconds that `code` takes, and the most megabytes that it adds to the process. Only Linux can
# reset that mark.
cost <- function(code) {
  linux <- Sys.info()[["sysname"]] == "Linux"
  high_water <- function() {
    status <- if (linux) readLines("/proc/self/status") else "VmHWM"
    as.double(gsub("\\D", "", grep("^VmHWM", status, value = TRUE))) / 1024
  }
  gc()
  if (linux) {
    cat("5", file = "/proc/self/clear_refs")
  }
  before <- high_water()
  seconds <- system.time(code, gcFirst = FALSE)[["elapsed"]]
  data.frame(seconds = seconds, peak_mb = high_water() - before)
}

# A process that has run other jobs reuses their memory, which would hide this one's.
cost_afresh <- function(run, ...) {
  callr::r(
    function(cost, run, arguments) {
      library(omicsplan)
      cost(suppressMessages(do.call(run, arguments)))
    },
    list(cost, run, list(...)),
    show = TRUE
  )
}

# Replaces the rows of a stored table that were measured again, matching on its first two columns.
store_rows <- function(rows, name) {
  file <- file.path("inst", "extdata", paste0(name, ".csv"))
  table <- if (file.exists(file)) utils::read.csv(file) else rows
  place <- match(paste(rows[[1]], rows[[2]]), paste(table[[1]], table[[2]]))
  place[is.na(place)] <- nrow(table) + seq_len(sum(is.na(place)))
  table[place, ] <- lapply(rows, function(column) {
    if (is.double(column)) signif(column, 3) else column
  })
  utils::write.csv(table, file, row.names = FALSE)
}
