library(testthat)
library(omicsplan)

test_check("omicsplan")
