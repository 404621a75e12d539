#include "schema/value_limits.hpp"

#include "base/error.hpp"
#include "table/dates.hpp"
#include "table/numbers.hpp"

namespace odx {

Limits Limits::read(Options& entries, const std::string& column) {
  const std::string subject = concat("the limits of ", in_quotes(column));
  const auto ends = entries.ends(column);
  Limits read;
  bool has_number = false;
  const auto read_end = [&](const std::optional<std::string>& text, double& end) {
    if (!text) return;
    end = plain_number(*text);
    if (std::isfinite(end)) {
      has_number = true;
      return;
    }
    const DateText date = parse_date(*text);
    if (!date.is_date() || date.is_ambiguous() || date.has_short_year || date.is_month) {
      fail(Fault::option, subject, " must be numbers, or dates written as 2024-01-31, not ",
           in_quotes(*text));
    }
    end = date.value();
    read.are_dates = true;
  };
  read_end(ends.first, read.low);
  read_end(ends.second, read.high);
  if (has_number && read.are_dates) fail(Fault::option, subject, " mix a number and a date");
  if (read.low > read.high) {
    fail(Fault::option, subject, " are ", *ends.first, " and ", *ends.second,
         "; give the lower one first");
  }
  return read;
}

std::string Limits::breach_text() const {
  const auto text = [&](double end) { return are_dates ? date_text(end) : exact_text(end); };
  if (std::isinf(high)) return "below its limit of " + text(low);
  if (std::isinf(low)) return "above its limit of " + text(high);
  return concat("outside its limits of ", text(low), " to ", text(high));
}

}  // namespace odx
