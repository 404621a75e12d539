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

# Calls `work` with a function of the stage and the share that is done.
with_progress <- function(work) {
  started <- proc.time()[["elapsed"]]
  is_drawn <- FALSE
  on.exit(if (is_drawn) clear_progress())
  work(function(stage, done) {
    is_drawn <<- draw_progress(stage, min(done, 1), proc.time()[["elapsed"]] - started) || is_drawn
  })
}

clear_progress <- function() progress_line("")
