testthat::source_test_helpers("../../bindings/r/tests/testthat", env = environment())
