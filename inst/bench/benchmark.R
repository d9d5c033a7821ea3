# Times omicsplan beside whichever peers are installed, and prints ratios and accuracy.
#
#   Rscript inst/bench/benchmark.R [pattern]
#
# Run it from the package's root, on a quiet machine. A pattern keeps the jobs whose "job, input"
# matches it. Results also go to inst/extdata/benchmark.csv.

library(omicsplan)
for (file in c("workloads", "data", "timing", "jobs-regression", "jobs-network", "jobs-screen")) {
  source(file.path("inst", "bench", paste0(file, ".R")))
}

# A job has a function that builds its `data`. `ours(data, threads)` and each
# of `peers`, which are named by package, do the same work; but a slow peer does only `share` of it,
# and its time past `start_up(data)` is scaled. `accuracy(data, ours, peer)` compares us with the
# first peer.
measure <- function(job, input, data, ours, peers, accuracy, share = 1, start_up = NULL) {
  peers <- peers[vapply(names(peers), requireNamespace, TRUE, quietly = TRUE)]
  data <- if (length(peers) > 0) data()
  if (is.null(data)) {
    cat(job, ", ", input, ": skipped, for want of its peer or its data\n", sep = "")
    return(NULL)
  }
  all_threads <- timed(function() ours(data, NULL))
  one_thread <- timed(function() ours(data, 1))
  others <- lapply(peers, function(peer) timed(function() peer(data)))
  fixed <- if (is.null(start_up)) 0 else timed(function() start_up(data))$seconds
  seconds <- fixed + (vapply(others, `[[`, 0, "seconds") - fixed) / share
  row <- data.frame(
    job = job,
    input = input,
    peer = names(which.min(seconds)),
    peer_seconds = min(seconds),
    seconds = all_threads$seconds,
    ratio = min(seconds) / all_threads$seconds,
    one_thread_ratio = min(seconds) / one_thread$seconds,
    peak_mb = cost_afresh(ours, data, NULL)$peak_mb,
    accuracy = accuracy(data, all_threads$value, others[[1]]$value),
    peers = toString(paste(names(seconds), signif(seconds, 3), "s"))
  )
  store_rows(row, "benchmark")
  cat(sprintf("%s, %s: %.1fx (%s)\n", job, input, row$ratio, row$peers))
  row
}

pattern <- c(commandArgs(TRUE), ".")[1]
jobs <- c(regression_jobs(), network_jobs(), screen_jobs())
jobs <- Filter(function(job) grepl(pattern, paste0(job$job, ", ", job$input)), jobs)
results <- do.call(rbind, lapply(jobs, do.call, what = measure))
options(width = 200)
print(results[names(results) != "peers"], digits = 3, right = FALSE, row.names = FALSE)
