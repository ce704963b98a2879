library(testthat)
library(larsen)

test_check("larsen")
