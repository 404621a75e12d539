# Text in any locale. Outside UTF-8, R finds a word from read.csv() unequal to the same word marked
# as UTF-8, so each name and label is marked before it is compared with one from the core.

as_utf8 <- function(text) .Call(c_as_utf8, text)

with_utf8_names <- function(x) {
  if (!is.null(names(x))) names(x) <- as_utf8(names(x))
  x
}

# Whether some of the text is UTF-8 beyond ASCII with no mark to say so, as read.csv() gives it.
is_unmarked_utf8 <- function(text) {
  text <- text[grepl("[^\\x01-\\x7f]", text, perl = TRUE, useBytes = TRUE)]
  any(Encoding(text) == "unknown" & validUTF8(text))
}

unmarked <- function(text) if (length(text) > 0L) `Encoding<-`(text, "unknown") else text

is_c_locale <- function() Sys.getlocale("LC_CTYPE") %in% c("C", "POSIX")

# For file names and symbols. What the locale cannot spell stays in UTF-8, where enc2native() would
# write <U+00E4>.
as_native <- function(text) {
  marked <- which(Encoding(text) != "unknown")
  utf8 <- as_utf8(text[marked])
  native <- iconv(utf8, "UTF-8", "")
  native[is.na(native)] <- utf8[is.na(native)]
  text[marked] <- unmarked(native)
  text
}

# A message may quote a file's name, which is in the locale's encoding.
as_readable <- function(message) {
  if (validUTF8(message)) message else iconv(unmarked(message), "", "UTF-8", sub = "byte")
}
