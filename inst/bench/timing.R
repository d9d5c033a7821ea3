# How the benchmarks measure.

is_installed <- function(package) nzchar(system.file(package = package))

# The value of `run()`, and its median time over as many calls as fit in a second.
timed <- function(run) {
  seconds <- double()
  gc()
  while (sum(seconds) < 1 && length(seconds) < 25) {
    started <- Sys.time()
    value <- suppressMessages(run())
    seconds <- c(seconds, as.double(Sys.time() - started, units = "secs"))
  }
  list(value = value, seconds = stats::median(seconds))
}

# The most memory, in megabytes, that `code` adds to the process. Only Linux can reset that mark.
peak_memory <- function(code) {
  if (Sys.info()[["sysname"]] != "Linux") {
    force(code)
    return(NA_real_)
  }
  high_water <- function() {
    as.double(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
  }
  gc()
  cat("5", file = "/proc/self/clear_refs")
  before <- high_water()
  force(code)
  high_water() - before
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
