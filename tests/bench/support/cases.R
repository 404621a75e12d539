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

with_outcome <- function(table, outcome, left_out) {
  table <- table[setdiff(names(table), left_out)]
  table$y <- factor(outcome)
  table[!is.na(table$y), ]
}

is_past <- function(table, seed) {
  set.seed(seed)
  seq_len(nrow(table)) %in% sample(nrow(table), round(0.6 * nrow(table)))
}

# The peers take no gaps: a number gets the past cases' median, and a category a level of its own.
filled <- function(table, past) {
  table[] <- lapply(table, function(column) {
    if (!is.numeric(column)) {
      return(addNA(factor(column), ifany = TRUE))
    }
    middle <- median(column[past], na.rm = TRUE)
    replace(column, is.na(column), if (is.na(middle)) 0 else middle)
  })
  table
}
