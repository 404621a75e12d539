# The compiled code calls these two: the first about ten times a second, the second at the end of
# a call that drew a bar.

progress_line <- function(text) message("\r", formatC(text, width = -70L), "\r", appendLF = FALSE)

draw_progress <- function(stage, done, seconds) {
  has_console <- interactive() || isatty(stderr())
  if (seconds < getOption("odx.progress_after", if (has_console) 2 else Inf)) {
    return(FALSE)
  }
  bar <- formatC(strrep("=", round(30 * done)), width = -30L)
  progress_line(sprintf("[%s] %3.0f%% %.30s", bar, 100 * done, stage))
  TRUE
}

clear_progress <- function() progress_line("")
