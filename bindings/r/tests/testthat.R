library(testthat)
library(odx)

test_check("odx")
