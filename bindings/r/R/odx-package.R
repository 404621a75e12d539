#' Explainable outlier detection and case-based reasoning
#'
#' odx finds the unusual rows of a table, says why each is unusual, and proposes an outcome for a
#' new case from similar past ones, or declines to. Start with [odx_fit()] or `vignette("odx")`.
#'
#' @section Notes and errors:
#' What odx decided for you, such as setting a column aside, comes as a message of class `odx_note`.
#' [suppressMessages()] silences the notes, and [summary()] of a model shows them again.
#'
#' Every error has the class `odx_error`, and one of these:
#'
#' | Class | Cause |
#' | --- | --- |
#' | `odx_error_argument` | An argument is not a model, a table or a file name |
#' | `odx_error_option` | An unknown option, or a bad value |
#' | `odx_error_data` | The table cannot be used as it is |
#' | `odx_error_model` | The stored model is absent or damaged |
#' | `odx_error_version` | The model was stored by a newer release |
#' | `odx_error_limit` | The table or an option is past a limit |
#' | `odx_error_memory` | Out of memory |
#' | `odx_error_io` | A file or a database could not be read or written |
#' | `odx_error_internal` | A fault in odx |
#'
#' @section Long work:
#' Ctrl-C stops any call. At a console, a call shows a progress bar once it has taken two seconds.
#' `options(odx.progress_after = )` sets that delay in seconds, for scripts too; `Inf` means never.
#'
#' @useDynLib odx, .registration = TRUE, .fixes = "c_"
#' @importFrom Rcpp sourceCpp
#' @keywords internal
"_PACKAGE"
