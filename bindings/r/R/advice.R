# The core writes options in JSON, as C and SQL take them. These put the few places where a message
# does so into R, ready to paste. Each is anchored to the core's own words, so that a column's name
# or a cell elsewhere in the message stays as it is.

json_text <- '"(?:[^"\\\\]|\\\\.)*"'

in_r_syntax <- function(text) {
  entry <- paste0(json_text, ": \\[[^]]*\\]")
  codes <- paste0("option missing = \\K\\{(?:", entry, "(?:, )?)+\\}(?=\\.$)")
  text <- rewrite(text, codes, function(object) {
    paste0("list(", toString(vapply(matches(object, entry), r_entry, "")), ")")
  })
  by_name <- '^the option .* given by name, as in \\K\\{"name": value\\}'
  text <- rewrite(text, by_name, function(example) "list(name = value)")
  array <- paste0("^the option .* must be .*, not \\K\\[(?:", json_text, '|[^]["{])*\\]$')
  rewrite(text, array, r_vector)
}

matches <- function(text, pattern) regmatches(text, gregexpr(pattern, text, perl = TRUE))[[1L]]

rewrite <- function(text, pattern, replacement) {
  found <- regexpr(pattern, text, perl = TRUE)
  if (found > 0L) regmatches(text, found) <- replacement(regmatches(text, found))
  text
}

r_entry <- function(entry) {
  key <- matches(entry, json_text)[[1L]]
  paste(r_name(key), "=", r_vector(substring(entry, nchar(key) + 3L)))
}

# A JSON string is also an R string, which may stand for a name that has escapes.
r_name <- function(key) {
  name <- substr(key, 2L, nchar(key) - 1L)
  if (grepl("[\\\\`]", name)) {
    return(key)
  }
  if (name == make.names(name)) name else paste0("`", name, "`")
}

r_vector <- function(array) {
  values <- matches(array, paste0(json_text, '|[^][", ]+'))
  values <- sub("^(true|false)$", "\\U\\1", sub("^(-?\\d+)\\.0$", "\\1", values), perl = TRUE)
  if (length(values) == 1L) values else paste0("c(", toString(values), ")")
}
