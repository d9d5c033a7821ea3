# Draws the README's pictures, from its own R code and from the web page.
library(omicsplan)
source(file.path("tests", "testthat", "helper-page.R"))

figure_path <- function(name) normalizePath(file.path("man", "figures", name), mustWork = FALSE)
paths <- vapply(c("discovery.png", "plan.png", "validation.png", "page.png"), figure_path, "")

readme <- paste(readLines("README.md"), collapse = "\n")
chunks <- regmatches(readme, gregexpr("(?s)```r\n\\K.*?(?=```)", readme, perl = TRUE))[[1]]
results <- withr::with_tempdir(lapply(parse(text = chunks[-1]), eval, globalenv()))
plots <- Filter(function(result) inherits(result, "ggplot"), results)
invisible(Map(ggplot2::ggsave, paths[1:3], plots, width = 6.5, height = 4, dpi = 110))

local({
  page <- local_page()
  wait_until(function() page_run(page, "$('#figure img').length == 1"))
  writeBin(jsonlite::base64_dec(page$tab$Page$captureScreenshot()$data), paths[4])
})
