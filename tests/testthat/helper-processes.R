# Other R processes can load only an installed package.
skip_without_processes <- function() {
  testthat::skip_on_cran()
  testthat::skip_if_not_installed("callr")
  testthat::skip_if_not(
    dir.exists(system.file("Meta", package = "omicsplan")),
    "omicsplan is not installed"
  )
}

wait_for <- function(condition, seconds = 60) {
  deadline <- Sys.time() + seconds
  while (!condition() && Sys.time() < deadline) {
    Sys.sleep(0.01)
  }
  condition()
}
