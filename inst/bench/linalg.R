# Times the core's linear algebra beside Eigen and Spectra, on one thread and with R's own flags.
#
#   Rscript inst/bench/linalg.R
#
# Run it from the root of a checkout that has been installed, whose object files it links. It needs
# RSpectra, and writes inst/extdata/linalg.csv.

library(omicsplan)
source(file.path("inst", "bench", "workloads.R"))

parts <- c("linalg/*.o", "network/strips.o", "*.o")
objects <- Sys.glob(file.path(getwd(), "src", "core", parts))
Sys.setenv(
  PKG_CPPFLAGS = paste0(
    "-w -DEIGEN_MAX_ALIGN_BYTES=64 -DEIGEN_MAX_STATIC_ALIGN_BYTES=16 -I",
    file.path(getwd(), "src")
  ),
  PKG_LIBS = paste(objects, collapse = " ")
)
Rcpp::sourceCpp(file.path("inst", "bench", "linalg.cpp"))

x <- scale(field_pilot(4000)$x)
network <- methods::as(precision(fit_network(x[, 1:2000], 0.3)), "generalMatrix")
times <- do.call(rbind, time_linalg(x, scale(factor_screen(4000, 6000)$y), network))
table <- data.frame(job = rownames(times), seconds = times[, 1], library_seconds = times[, 2])
table[-1] <- signif(table[-1], 3)
print(table, row.names = FALSE)
utils::write.csv(table, file.path("inst", "extdata", "linalg.csv"), row.names = FALSE)
