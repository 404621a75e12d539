# The core knows numbers, dates and text. So that an id or an outcome comes back as it went in, a
# model keeps an empty vector of that column's type.

# Only these attributes are kept: any other could carry the user's data along.
type_attributes <- c("class", "levels", "tzone", "units", "labels")

type_of <- function(column) {
  if (inherits(column, "POSIXlt")) column <- as.POSIXct(column)
  type <- vector(typeof(column), 0L)
  if (!isS4(column)) {
    attributes(type) <- attributes(column)[intersect(names(attributes(column)), type_attributes)]
  }
  if (is.factor(type)) attr(type, "levels") <- unique(as_utf8(levels(type)))
  text <- if (is.factor(column)) levels(column) else column
  if (is.character(text) && is_unmarked_utf8(text)) attr(type, "unmarked") <- TRUE
  type
}

# The types of the columns that come back in results, and of the durations, for their units.
column_types <- function(columns, about) {
  durations <- names(columns)[vapply(columns, inherits, NA, "difftime")]
  wanted <- c(about$id, about$time, about$outcome, about$effect, intersect(durations, about$inputs))
  columns <- columns[intersect(wanted, names(columns))]
  # The unused levels of an id are other patients.
  if (!is.null(about$id) && is.factor(columns[[about$id]])) {
    columns[[about$id]] <- droplevels(columns[[about$id]])
  }
  # A timestamp that came as a number goes back as a date and time, and not as a count of days.
  time <- if (isTRUE(about$time_is_date)) columns[[about$time]]
  if (is.numeric(time) && any(time > 1e8, na.rm = TRUE)) columns[[about$time]] <- .POSIXct(0, "UTC")
  lapply(columns, type_of)
}

# `values` in the type of `type`, unless one of them would be lost, as a new label could be.
as_type <- function(values, type) {
  if (!is.null(attr(type, "unmarked"))) {
    return(as_read(as_type(values, `attr<-`(type, "unmarked", NULL))))
  }
  if (is.null(type) || identical(class(values), class(type))) {
    if (inherits(values, "integer64")) need_package("bit64", "showing ids of 64 bits")
    return(values)
  }
  typed <- suppressWarnings(convert_to(values, type))
  if (anyNA(typed) && any(is.na(typed) & !is.na(values))) values else typed
}

# In the C locale, a label equals one that read.csv() gave only if it is unmarked too.
as_read <- function(labels) {
  if (!is_c_locale()) {
    return(labels)
  }
  if (is.factor(labels)) `attr<-`(labels, "levels", unmarked(levels(labels))) else unmarked(labels)
}

convert_to <- function(values, type) {
  if (is.factor(type)) {
    return(as_levels_of(as.character(values), type))
  }
  if (inherits(type, "integer64")) {
    need_package("bit64", "showing ids of 64 bits")
    return(bit64::as.integer64(values))
  }
  if (inherits(type, c("Date", "POSIXct"))) values <- as_days(values)
  # Rounding undoes the error of going through days.
  if (inherits(type, "POSIXct")) values <- round(values * seconds_a_day, 5L)
  if (is.integer(type) && any(as.numeric(values) %% 1 != 0, na.rm = TRUE)) {
    return(as.numeric(values))
  }
  `attributes<-`(as.vector(values, typeof(type)), attributes(type))
}

as_days <- function(values) {
  if (!is.character(values)) {
    return(as.numeric(values))
  }
  with_time <- ifelse(nchar(values) > 10L, chartr("T", " ", values), paste(values, "00:00:00"))
  as.numeric(as.POSIXct(with_time, tz = "UTC", format = "%Y-%m-%d %H:%M:%OS")) / seconds_a_day
}

# The core drops the blanks around a label, and retained cases may have brought new labels.
as_levels_of <- function(labels, type) {
  levels <- as_utf8(levels(type))
  codes <- match(labels, levels)
  strays <- which(is.na(codes) & !is.na(labels))
  if (length(strays) > 0L) {
    levels <- c(levels, setdiff(labels[strays], trimws(levels)))
    codes[strays] <- match(labels[strays], trimws(levels))
  }
  structure(codes, levels = levels, class = class(type))
}

# Which of the model's columns each column of a result is taken from.
result_sources <- c(
  id = "id", neighbour_id = "id", outcome = "outcome", class = "outcome", best = "outcome",
  runner_up = "outcome", effect = "effect"
)

# A time that was given as text comes back as a date, with its time of day if it has one.
as_time <- function(values, type) {
  if (inherits(type, c("Date", "POSIXct", "difftime"))) {
    return(as_type(values, type))
  }
  has_hours <- inherits(values, "Date") && any(unclass(values) %% 1 != 0, na.rm = TRUE)
  if (has_hours) as_type(values, .POSIXct(double(), "UTC")) else values
}

# `new_ids` is the id column of the new rows, if there is one.
with_own_types <- function(result, about, types, new_ids = NULL) {
  frame_class <- class(result)
  result <- unclass(result)
  sources <- result_sources[names(result_sources) %in% names(result)]
  # An estimate of a count is no count.
  if (isTRUE(about$numeric_outcome)) sources <- sources[names(sources) != "best"]
  for (name in names(sources)) {
    source <- about[[sources[[name]]]]
    if (name == "id" && !is.null(new_ids)) {
      result$id <- unname(new_ids[result$row])
    } else if (!is.null(source)) {
      result[[name]] <- as_type(result[[name]], types[[source]])
    }
  }
  if (!is.null(result[["time"]])) result$time <- as_time(result$time, types[[about$time]])
  class(result) <- frame_class
  result
}
