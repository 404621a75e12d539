# Signals an error of class odx_error_<kind>. The kinds are those of odx_status_name.
abort <- function(kind, ...) {
  stop(errorCondition(paste0(...), class = c(paste0("odx_error_", kind), "odx_error")))
}

note <- function(...) {
  condition <- simpleMessage(paste0(..., "\n"))
  class(condition) <- c("odx_note", class(condition))
  message(condition)
}

# The value of a reply from the compiled code, once its notes and any error have been signalled.
relay <- function(reply) {
  for (text in reply[[2L]]) note(text)
  if (!is.null(reply[[3L]])) abort(reply[[3L]], as_readable(reply[[4L]]))
  reply[[1L]]
}

# The value of `code`, and the texts of its notes, which are not shown.
holding_notes <- function(code) {
  notes <- character()
  value <- withCallingHandlers(code, odx_note = function(condition) {
    notes <<- union(notes, sub("\n$", "", conditionMessage(condition)))
    invokeRestart("muffleMessage")
  })
  list(value = value, notes = notes)
}

need_package <- function(package, purpose) {
  if (!requireNamespace(package, quietly = TRUE)) {
    abort("argument", purpose, " needs the package ", package, ": install it and try again")
  }
}

quoted <- function(names) toString(dQuote(as_utf8(names), q = FALSE))

is_string <- function(x) is.character(x) && length(x) == 1L && !is.na(x) && nzchar(x)

`%||%` <- function(x, fallback) if (is.null(x)) fallback else x
