# Rscript scripts/lint.R FILE...: fails if lintr finds anything.
lints <- lapply(commandArgs(trailingOnly = TRUE), lintr::lint)
for (found in Filter(length, lints)) print(found)
quit(status = as.integer(sum(lengths(lints)) > 0))
