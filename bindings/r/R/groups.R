# The groups of a table from dplyr::group_by(). A data frame's are read without that package.

group_names <- function(data) {
  if (is_remote(data)) {
    return(as_utf8(dplyr::group_vars(data)))
  }
  if (inherits(data, "grouped_df")) as_utf8(setdiff(names(attr(data, "groups")), ".rows"))
}

# The groups become `by`, but for a column to which the call gives another part.
with_groups <- function(options, groups, formula) {
  if (length(groups) == 0L) {
    return(options)
  }
  if (is.null(options[["by"]])) {
    terms <- if (!is.null(formula)) unlist(lapply(read_formula(formula)$terms, all.vars))
    by <- setdiff(groups, c(unlist(options[c("id", "effect", "features")]), as_utf8(terms)))
    if (length(by) > 0L) {
      note("The table is grouped by ", quoted(by), ", so each group is judged apart.")
      options[["by"]] <- by
    }
  }
  unused <- setdiff(groups, unlist(options[["by"]]))
  if (length(unused) > 0L) {
    note(
      "The grouping by ", quoted(unused), " is not used, since the call gives `by` or gives ",
      "that column another part."
    )
  }
  options
}

# New rows are judged within the groups of the fit, however they are grouped themselves.
note_unused_groups <- function(newdata, about) {
  groups <- group_names(newdata)
  if (length(groups) > 0L && !all(groups %in% about$by)) {
    note(
      "The grouping by ", quoted(setdiff(groups, about$by)), " is not used, since the model was ",
      "not fitted by it. To judge each group apart, fit on a grouped table or with `by`."
    )
  }
}
