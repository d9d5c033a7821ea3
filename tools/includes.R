# The compiler flags for R's headers and those of the packages that we link to.
linked <- c("BH", "Rcpp", "RcppEigen", "RcppParallel")
folders <- c(
  R.home("include"),
  vapply(linked, function(name) system.file("include", package = name), "")
)
cat(paste("-isystem", folders[nzchar(folders)]))
