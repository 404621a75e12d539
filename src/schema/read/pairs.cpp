#include "schema/read/pairs.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/error.hpp"
#include "schema/infer/set_aside.hpp"
#include "schema/infer/shape.hpp"
#include "schema/read/headings.hpp"
#include "table/dates.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

constexpr std::array<Part, 2> both_parts = {Part::first, Part::second};

std::string part_name(std::string_view name, Part part) {
  return concat(name, part == Part::first ? " (1st number)" : " (2nd number)");
}

struct PairText {
  std::string_view first;
  std::string_view separator;
  std::string_view second;
  bool has_title = false;   // a word stands before them: BP 120/80
  bool has_suffix = false;  // letters are joined to the second: 38w4d
};

size_t next_digit(std::string_view text, size_t from) {
  return std::find_if(text.begin() + from, text.end(), is_digit) - text.begin();
}

size_t end_of_number(std::string_view text, size_t end) {
  const auto is_mark = [&](size_t at) {
    return (text[at] == '.' || text[at] == ',') && at + 1 < text.size() && is_digit(text[at + 1]);
  };
  while (end < text.size() && (is_digit(text[end]) || is_mark(end))) ++end;
  return end;
}

// Of trimmed text. Anything short may stand between the numbers, a word before them, and words or a
// remark in brackets after them.
std::optional<PairText> parse_pair(std::string_view text) {
  constexpr size_t longest_separator = 12;
  const auto has_letter = [](std::string_view part) {
    return std::any_of(part.begin(), part.end(), is_letter);
  };
  const std::string_view start = text.substr(0, next_digit(text, 0));
  const bool has_title = has_letter(start);
  if (has_title) {
    const size_t gap = start.find_last_of(" :=");
    if (gap > longest_separator || has_letter(start.substr(gap))) return std::nullopt;
    text.remove_prefix(gap + 1);
  }
  const size_t end = end_of_number(text, next_digit(text, 0));
  const size_t digit = next_digit(text, end);
  if (digit == text.size() || digit - end > longest_separator) return std::nullopt;
  std::string_view separator = text.substr(end, digit - end);
  // A sign belongs to the second number, unless it is all that parts the two.
  for (const std::string_view sign : {".", "-", "\u2212", "<", ">"}) {
    std::string_view rest = separator;
    if (drop_end(rest, sign) && !trimmed(rest).empty()) separator = rest;
  }
  const std::string_view tail = text.substr(end_of_number(text, digit));
  PairText pair{text.substr(0, end), separator, text.substr(end + separator.size()), has_title,
                !tail.empty() && is_letter(tail[0])};
  drop_start(pair.first, "(");
  // A third number stays, so that 12/03/2018 and 3x4x5 have no second one.
  if (next_digit(tail, 0) == tail.size() || starts_with(trimmed(tail), "(")) {
    pair.second.remove_suffix(tail.size());
  }
  return pair;
}

std::string_view part_text(std::string_view label, Part part) {
  if (means_missing(label)) return {};
  const bool is_first = part == Part::first;
  if (const auto pair = parse_pair(label)) return is_first ? pair->first : pair->second;
  if (parse_number(label).is_number() && label.find('/') == std::string_view::npos) {
    return is_first ? label : std::string_view();
  }
  // One of the two may be lacking, as in "120/", "120/palp" and "NA/80".
  const size_t slash = label.find('/');
  if (slash == std::string_view::npos) return label;
  return is_first ? label.substr(0, slash) : label.substr(slash + 1);
}

// Digits that are joined to a letter belong to a unit or a code: 25 kg/m2, 2024-W05.
bool is_in_a_word(std::string_view separator) {
  return is_letter(separator.back()) && lower(separator.back()) != 'x' &&
         !is_one_of(trimmed(separator), {"over", "by", "to", "of", "in", "ft"});
}

bool is_padded(std::string_view number) {
  return number.size() > 1 && number[0] == '0' && is_digit(number[1]);
}

// The cells of a training column that could be pairs, and the evidence that they are something
// else.
class PairEvidence {
 public:
  PairEvidence(const Labelled& labelled, const CellRules& rules) {
    for (size_t code = 0; code < labelled.size(); ++code) {
      const std::string_view label = labelled.label(code);
      if (labelled.count(code) > 0 && !rules.is_missing_label(label))
        add(label, labelled.count(code));
    }
  }

  bool shows_measurements(const NameHints& hints, bool is_declared) const {
    const size_t rows = firsts_.size();
    const bool prevails =
        2 * rows > observed_ || pairs_.size() > 20 || is_declared || (are_titres() && rows >= 5);
    if (pairs_.size() < 2 || !prevails || 2 * rows <= with_digits_) return false;
    const Numbers firsts(firsts_);
    const Numbers seconds(seconds_);
    if (are_times() || are_bands() || are_years(firsts) || are_years(seconds)) return false;
    if (is_declared) return true;
    if (are_labels()) return false;
    const Shape first(firsts_);
    const Shape second(seconds_);
    if (hints.measurement || (first.is_measured() && second.is_measured())) return true;
    if (2 * titled_ > rows) return false;  // as "Room 3-12" has
    if (!firsts.is_whole || !seconds.is_whole) return true;
    const bool is_named_otherwise =
        hints.identifier || hints.subject || hints.code || hints.date || hints.event;
    if (are_months_and_days(firsts, seconds) || are_months_and_days(seconds, firsts)) return false;
    if (is_serial(firsts, first) || is_serial(seconds, second)) return false;
    return !is_named_otherwise && !are_identifiers(first, second);
  }

  // The words that recur among titres, such as "neg". They are results, where "refused" among blood
  // pressures is a gap.
  std::vector<std::string> worded_results() const {
    std::vector<std::string> words;
    for (const auto& [word, rows] : words_) {
      if (rows > 1 && are_titres()) words.emplace_back(word);
    }
    return words;
  }

 private:
  void add(std::string_view label, size_t rows) {
    observed_ += rows;
    (next_digit(label, 0) < label.size() ? with_digits_ : words_[label]) += rows;
    const auto pair = parse_pair(label);
    if (!pair || (is_in_a_word(pair->separator) && !pair->has_suffix)) return;
    const double first = parse_number(pair->first).value();
    const double second = parse_number(pair->second).value();
    if (!std::isfinite(first) || !std::isfinite(second)) return;
    firsts_.insert(firsts_.end(), rows, first);
    seconds_.insert(seconds_.end(), rows, second);
    pairs_[{first, second}] += rows;
    if (!is_missing(time_of_day(label))) times_ += rows;
    const bool is_ratio = is_one_of(trimmed(pair->separator), {":", "/", "in"});
    if (is_ratio && first == 1 && !is_padded(pair->first) && !is_padded(pair->second))
      ratios_ += rows;
    if (pair->has_title) titled_ += rows;
    if (is_padded(pair->first) || is_padded(pair->second)) padded_ += rows;
    widths_[{pair->first.size(), pair->second.size()}] += rows;
  }

  bool is_nearly_all(size_t rows) const { return 10 * rows >= 9 * firsts_.size(); }

  bool are_titres() const { return is_nearly_all(ratios_); }

  // Measured numbers combine freely. Labels, such as the ranges 2-4 and 3-5 or the codes 8140/3 and
  // 8070/2, recur, and are few or have one second number to each first. Those that occur once have
  // no say. In 20/40 and 27/30, one number is the scale of the other.
  bool are_labels() const {
    std::set<double> firsts;
    std::set<double> seconds;
    size_t labels = 0;
    size_t covered = 0;
    for (const auto& [pair, rows] : pairs_) {
      if (rows == 1) continue;
      firsts.insert(pair.first);
      seconds.insert(pair.second);
      ++labels;
      covered += rows;
    }
    if (!is_nearly_all(covered) || covered < 4 * labels || firsts.size() == 1) return false;
    if (seconds.size() == 1 && *firsts.rbegin() <= *seconds.begin()) return false;
    return labels <= 6 || 2 * labels < 3 * firsts.size();
  }

  // The titres 1:16 and 1:32 could be times, but no clock stays at one.
  bool are_times() const { return is_nearly_all(times_) && 4 * ratios_ < 3 * firsts_.size(); }

  // Ranges that do not overlap, such as 25-34 and 35-44, are the labels of categories.
  bool are_bands() const {
    double reached = -HUGE_VAL;
    for (const auto& [pair, rows] : pairs_) {
      if (pair.first < reached || pair.second < pair.first) return false;
      reached = pair.second;
    }
    return ratios_ < firsts_.size();
  }

  static bool are_years(const Numbers& numbers) {
    return numbers.is_whole && numbers.least >= 1900 && numbers.greatest <= 2100;
  }

  static bool are_months_and_days(const Numbers& months, const Numbers& days) {
    return months.least == 1 && months.greatest == 12 && days.least == 1 && days.greatest >= 28 &&
           days.greatest <= 31;
  }

  static bool is_serial(const Numbers& numbers, const Shape& shape) {
    return is_counter(numbers) ||
           (numbers.least >= 1000 && shape.is_numbering() && !shape.is_rounded());
  }

  // By a fixed form, as in 01-0042 and 701-1015, or by never repeating where chance would have
  // them.
  bool are_identifiers(const Shape& first, const Shape& second) const {
    if (20 * padded_ >= firsts_.size()) return true;
    for (const auto& [width, rows] : widths_) {
      const bool is_rounded = first.is_rounded() || second.is_rounded();
      if (width.first + width.second >= 7 && is_nearly_all(rows) && !is_rounded) return true;
    }
    const auto rows = static_cast<double>(firsts_.size());
    const double expected_repeats = rows * rows / 2 * first.tie_chance() * second.tie_chance();
    return pairs_.size() == firsts_.size() && expected_repeats >= 10;
  }

  std::vector<double> firsts_;
  std::vector<double> seconds_;
  // These count rows.
  std::map<std::pair<double, double>, size_t> pairs_;
  std::map<std::pair<size_t, size_t>, size_t> widths_;
  std::map<std::string_view, size_t> words_;
  size_t observed_ = 0;
  size_t with_digits_ = 0;
  size_t times_ = 0;
  size_t ratios_ = 0;
  size_t padded_ = 0;
  size_t titled_ = 0;
};

// Spares the closer look to nearly every column of numbers, dates, ids or words.
bool has_any_pair(const Column& column) {
  return any_of(all_positions(column.labels.size()), [&](uint32_t code) {
    const auto pair = parse_pair(column.labels[code]);
    return pair && !parse_pair(pair->second);
  });
}

// If it does, `words` gets its worded results.
bool holds_pairs(const Column& column, const std::string& name, const SchemaOptions& options,
                 std::vector<std::string>& words) {
  if (!column.has_labels()) return false;
  const auto is_it = [&](const std::string& given) { return bare_heading(given) == name; };
  for (const auto& role : {options.id, options.outcome, options.effect, options.time,
                           options.values_from, options.units_from}) {
    if (role && is_it(*role)) return false;
  }
  if (any_of(options.by, is_it) || any_of(options.names_from, is_it) ||
      any_of(options.unsplit, is_it))
    return false;
  if (!has_any_pair(column)) return false;
  bool is_declared = false;
  for (const auto& [given, type] : options.types) {
    if (is_it(given) && type == Role::categorical) return false;
    is_declared = is_declared || is_it(given);
  }
  CellRules rules;
  for (const auto& [given, codes] : options.missing) {
    if (is_it(given)) rules.set_missing_codes(codes);
  }
  const Labelled labelled(column);
  const TextKind kind = TextProfile(labelled, rules).kind();
  if (kind == TextKind::numbers || kind == TextKind::dates) return false;
  const PairEvidence evidence(labelled, rules);
  words = evidence.worded_results();
  // A regression would lose each row that has a word, for lack of the second number.
  if (!words.empty() && !options.finds_codes && !is_declared) return false;
  return evidence.shows_measurements(name_hints(bare_heading(column.name)), is_declared);
}

// An entry for one of the two numbers goes before one for the whole column.
template <class Value, class OfPart>
void rename_entries(std::map<std::string, Value>& entries, const std::string& name,
                    const OfPart& of_part) {
  const auto whole = std::find_if(entries.begin(), entries.end(), [&](const auto& entry) {
    return bare_heading(entry.first) == name;
  });
  if (whole == entries.end()) return;
  for (const Part part : both_parts)
    entries.emplace(part_name(name, part), of_part(whole->second, part));
  entries.erase(whole);
}

void name_both_parts(SchemaOptions& options, const std::string& name) {
  if (options.features) {
    std::vector<std::string> features;
    for (const std::string& given : *options.features) {
      const bool is_whole = bare_heading(given) == name;
      features.push_back(is_whole ? part_name(name, Part::first) : given);
      if (is_whole) features.push_back(part_name(name, Part::second));
    }
    options.features = std::move(features);
  }
  const auto same = [](auto value, Part /*part*/) { return value; };
  rename_entries(options.types, name, same);
  rename_entries(options.weights, name, same);
  rename_entries(options.missing, name, [](std::vector<std::string> codes, Part part) {
    for (std::string& code : codes) {
      if (!parse_number(code).is_number()) code = std::string(part_text(trimmed(code), part));
    }
    return codes;
  });
}

}  // namespace

Column part_of_pairs(const Column& column, Part part) {
  if (!column.has_labels()) {
    return part == Part::first ? column : column.nulls(column.size(), column.name);
  }
  Column result = Column::of_codes(column.name, column.codes, {});
  for (size_t code = 0; code < column.labels.size(); ++code) {
    result.labels.add(part_text(trimmed(column.labels[code]), part));
  }
  return result;
}

std::optional<Table> with_pairs_split(const Table& table, std::vector<Source>& sources,
                                      SchemaOptions& options) {
  std::vector<bool> is_paired(sources.size());
  std::vector<std::vector<std::string>> words(sources.size());
  for (size_t i = 0; i < sources.size(); ++i) {
    is_paired[i] = holds_pairs(table.columns[i], sources[i].name, options, words[i]);
  }
  if (!contains(is_paired, true)) return std::nullopt;
  Table split{table.rows, {}, table.keys};
  std::vector<Source> split_sources;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!is_paired[i]) {
      split.add(table.columns[i]);
      split_sources.push_back(sources[i]);
      continue;
    }
    name_both_parts(options, sources[i].name);
    for (const Part part : both_parts) {
      split.add(part_of_pairs(table.columns[i], part));
      Source& source = split_sources.emplace_back(sources[i]);
      source.name = part_name(source.name, part);
      source.rules.part = part;
      // The words are kept as categories beside the 1, so the second number need not remark on
      // them.
      if (part == Part::second) source.rules.set_missing_codes(words[i]);
      if (part == Part::first && !words[i].empty()) options.types[source.name] = Role::categorical;
    }
  }
  sources = std::move(split_sources);
  return split;
}

Positions features_named(const Schema& schema, std::string_view name) {
  name = bare_heading(name);
  return positions_where(schema.features.size(), [&](uint32_t j) {
    const Feature& feature = schema.features[j];
    const Part part = schema.sources[feature.source].rules.part;
    return feature.name == name || (part != Part::whole && feature.name == part_name(name, part));
  });
}

}  // namespace odx
