# What the benchmarks of case-based reasoning share.
print_markdown <- function(title, table, digits = 3L) {
  is_real <- vapply(table, is.double, logical(1L))
  table[is_real] <- lapply(table[is_real], formatC, format = "f", digits = digits)
  lines <- c(
    paste(names(table), collapse = " | "),
    paste(rep("---", ncol(table)), collapse = " | "),
    do.call(paste, c(table, sep = " | "))
  )
  writeLines(c(paste("###", title), "", paste("|", lines, "|"), ""))
}
