#include "schema/infer/infer_column.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/double_pair.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/limits.hpp"
#include "base/quantiles.hpp"
#include "schema/infer/shape.hpp"
#include "schema/read/headings.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

// A value that over a quarter of the cells hold is one of the quartiles.
double tied_share(const std::vector<double>& values, const std::vector<double>& landmarks) {
  const std::array quartiles = {pair_of(landmarks[2]), pair_of(landmarks[3]),
                                pair_of(landmarks[4])};
  std::array<IntegerPair, 3> ties{};
  for_each_pair(values, missing_real, [&](DoublePair pair) {
#pragma GCC unroll 3
    for (size_t i = 0; i < ties.size(); ++i) ties[i] -= pair == quartiles[i];
  });
  int64_t most = 0;
  for (const IntegerPair& each : ties) most = std::max(most, each[0] + each[1]);
  return static_cast<double>(most) / static_cast<double>(values.size());
}

size_t observed_cells(const Column& column, const CellRules& rules) {
  size_t observed = 0;
  if (column.has_labels()) {
    const Labelled labelled(column);
    for (size_t code = 0; code < labelled.size(); ++code) {
      if (!rules.is_missing_label(labelled.label(code))) observed += labelled.count(code);
    }
  } else {
    for (size_t row = 0; row < column.size(); ++row) observed += column.is_null(row) ? 0 : 1;
  }
  return observed;
}

class ColumnInference {
 public:
  ColumnInference(const Column& column, const Request& request, const WholeTable& whole,
                  Source& source)
      : column_(column), request_(request), whole_(whole), source_(source) {}

  InferredColumn run() && {
    if (request_.missing) rules().set_missing_codes(*request_.missing);
    if (request_.decimal) {
      rules().point = *request_.decimal == '.' ? Mark::decimal : Mark::thousands;
      rules().comma = *request_.decimal == ',' ? Mark::decimal : Mark::thousands;
    }
    given_rules_ = rules();
    if (request_.role == Role::time || request_.role == Role::result) {
      infer_line_numbers();
    } else if (request_.role || request_.is_left_out) {
      infer_other();
    } else {
      hints_ = name_hints(bare_heading(source_.heading));
      infer_candidate();
      if (request_.limits.are_given()) keep_limits();
    }
    if (inferred_.reason != Reason::none) {
      source_.note = concat("set aside: ", reason_text(inferred_.reason));
      inferred_.cells = {};
    } else if (!is_utf8(source_.heading)) {
      fail_on_encoding("the name of the column " + in_quotes(source_.name));
    }
    return std::move(inferred_);
  }

 private:
  CellRules& rules() { return source_.rules; }
  void count_observed(size_t observed) {
    source_.missing = whole_.filled_rows - std::min(observed, whole_.filled_rows);
  }

  void read_as_dates(YearCells years) {
    rules().dates = DateOrder::unknown;
    rules().years = years;
    rules().has_days = true;
  }

  void infer_other() {
    source_.role = request_.role.value_or(Role::ignored);
    if (request_.is_left_out) inferred_.reason = Reason::not_named;
    if (source_.role != Role::outcome && source_.role != Role::by) {
      count_observed(observed_cells(column_, rules()));
      return;
    }
    Labelled labelled(column_);
    const LabelTally tally = tally_labels(labelled, rules());
    count_observed(tally.observed);
    if (tally.observed == 0 && source_.role == Role::by) fail_as_empty("by");
    keep_categories(std::move(labelled), tally);
  }

  // Only the rules for reading them are kept: a column of results holds many tests, whose figures
  // together mean nothing.
  void infer_line_numbers() {
    if (request_.role == Role::time) hints_ = name_hints(bare_heading(source_.heading));
    infer_candidate();
    inferred_ = {};
    source_.role = *request_.role;
  }

  void infer_candidate() {
    const bool is_typed_number = !column_.has_labels() && column_.type != ColumnType::boolean;
    if (request_.type == Role::categorical) return infer_labels(Labelled(column_), false);
    if (is_typed_number) {
      if (column_.type == ColumnType::date) read_as_dates(YearCells::text);
      inferred_.cells = Cells::of_numbers(column_, rules());
      return infer_numbers();
    }
    Labelled labelled(column_);
    const TextProfile profile(labelled, rules());
    const TextKind kind = profile.kind();
    const bool is_factor = column_.type == ColumnType::category;
    if (is_declared_numeric() || (kind == TextKind::numbers && !is_factor) ||
        kind == TextKind::dates || kind == TextKind::times ||
        hides_measurements(labelled, profile)) {
      rules().is_flag = kind == TextKind::words;
      std::vector<Cell> cells = profile.read(rules(), request_.decimal);
      count_remarks(labelled, cells);
      inferred_.cells = Cells(std::move(labelled), std::move(cells));
      return infer_numbers();
    }
    const bool is_mixture = kind == TextKind::mixture && !is_factor && !hints_.code;
    if (is_mixture && request_.is_named) {
      fail(Fault::data, in_quotes(source_.name), " is a mix of numbers and text; say in types ",
           "whether it is numeric, which makes the text missing, or categorical");
    }
    inferred_.is_factor_of_numbers = kind == TextKind::numbers && labelled.size() > 20 &&
                                     !hints_.identifier && !hints_.subject && !hints_.code;
    infer_labels(std::move(labelled), is_mixture);
  }

  bool is_part() const { return source_.rules.part != Part::whole; }
  bool is_declared_numeric() const { return request_.type == Role::numeric || is_part(); }

  // Leading zeros and R's factors suggest labels, but one stray word makes a factor of any column.
  bool hides_measurements(const Labelled& labelled, const TextProfile& profile) const {
    const bool is_padded = profile.kind() == TextKind::codes;
    if (!is_padded && profile.kind() != TextKind::numbers) return false;
    if (!is_padded && (request_.is_named || reason_of_labels(tally_labels(labelled, source_.rules),
                                                             hints_) == Reason::none)) {
      return false;
    }
    CellRules trial = source_.rules;
    const Numbers numbers(
        Cells(Labelled(column_), profile.read(trial, request_.decimal)).observed());
    return !numbers.values.empty() && (!numbers.is_whole || Shape(numbers.values).is_measured());
  }

  // Reads the column again, as labels, if its numbers are codes.
  bool infer_as_codes(const Numbers& numbers) {
    if (is_declared_numeric() || !request_.finds_codes || !are_category_codes(numbers, hints_))
      return false;
    inferred_ = {};
    rules() = given_rules_;
    infer_labels(Labelled(column_), false);
    inferred_.is_coded = inferred_.reason == Reason::none;
    return true;
  }

  // Whether the column stays. `content` tells what it holds, and is asked only if that matters.
  template <class Content>
  bool is_kept(size_t observed, bool is_numeric, bool is_constant, const Content& content) {
    count_observed(observed);
    if (request_.is_named) {
      if (observed == 0) fail_as_empty("features");
      return true;
    }
    Reason& reason = inferred_.reason;
    reason = sparse_reason(observed, whole_.filled_rows, is_numeric);
    // The 1 of a titre stays too, so that a new row with another number there is flagged.
    if (is_part()) return reason == Reason::none;
    if (reason == Reason::none && !request_.type) reason = content();
    if (reason == Reason::none && is_constant) reason = Reason::constant;
    return reason == Reason::none;
  }

  // Values outside the limits have no say in the role, nor in what is usual.
  Numbers possible_numbers(const Cells& cells) {
    std::vector<double> values = cells.observed();
    const Limits& given = request_.limits;
    if (!given.are_given() || given.are_dates != (rules().dates != DateOrder::none))
      return Numbers(std::move(values));
    const size_t count = values.size();
    values = filtered(std::move(values), [&](double value) { return !given.exclude(value); });
    inferred_.breaches = count - values.size();
    if (values.empty() && count > 0) {
      fail(Fault::option, "every value of ", in_quotes(source_.name), " is ", given.breach_text(),
           "; give limits in the column's own unit");
    }
    return Numbers(std::move(values));
  }

  void keep_limits() {
    const std::string opening = concat("limits names ", in_quotes(source_.name), ", which ");
    if (inferred_.reason != Reason::none && !inferred_.watchable) {
      fail(Fault::option, opening, "is set aside (", reason_text(inferred_.reason),
           "); name it in features to use it");
    }
    if (inferred_.feature.categorical) {
      fail(Fault::option, opening,
           "is categorical; if it holds measurements, make it numeric in types");
    }
    if (inferred_.feature.is_date != request_.limits.are_dates) {
      fail(Fault::option, opening,
           inferred_.feature.is_date ? "holds dates; write its limits as 2024-01-31"
                                     : "holds numbers, but its limits are dates");
    }
    inferred_.feature.limits = request_.limits;
  }

  void infer_numbers() {
    Numbers numbers = possible_numbers(inferred_.cells);
    const bool is_dated = rules().dates != DateOrder::none;
    if (!is_dated && !rules().is_time && infer_as_codes(numbers)) return;
    // Cells that cannot be read yet are not missing, and must not make the column look empty.
    const size_t observed = numbers.values.size() + unreadable_cells_;
    const bool is_constant = numbers.least == numbers.greatest && unreadable_cells_ == 0;
    if (observed == 0 && request_.role == Role::result && inferred_.stray_cells > 0) return;
    if (observed == 0 && request_.role) {
      fail(Fault::data, request_.role == Role::time ? "time" : "values_from", " names ",
           in_quotes(source_.name), ", which holds no number or date");
    }
    if (observed == 0 && inferred_.stray_cells > 0) {
      fail(Fault::data, "types makes ", in_quotes(source_.name), " numeric, but it holds no ",
           "number, only text such as ", inferred_.stray_words[0]);
    }
    if (!is_kept(observed, true, is_constant, [&] {
          if (is_dated || rules().is_time) return Reason::date;
          if (unreadable_cells_ == 0) return reason_of_numbers(numbers, hints_);
          return hints_.identifier || hints_.patient ? Reason::identifier : Reason::none;
        })) {
      if (is_dated) count_observed(observed_cells(column_, rules()));
      if (inferred_.reason == Reason::constant) source_.constant = cell_bits(numbers.least);
      if (request_.may_be_watched) offer_to_watch(numbers);
      return;
    }
    if (unreadable_cells_ > 0 || std::max(-numbers.least, numbers.greatest) > limits::magnitude) {
      inferred_.cells.require_readable(source_.name, whole_.table, whole_.context);
    }
    if (find_days(numbers)) numbers = possible_numbers(inferred_.cells);
    keep_numbers(numbers);
  }

  // Reads the column again, as dates, if its numbers are days.
  bool find_days(const Numbers& numbers) {
    const bool are_times = request_.role == Role::time && are_recent_timestamps(numbers);
    if (rules().dates != DateOrder::none || is_part() ||
        !(are_times || holds_days(numbers, hints_)))
      return false;
    read_as_dates(is_yyyymmdd(numbers) ? YearCells::reals : YearCells::none);
    inferred_.cells = Cells::of_numbers(column_, rules());
    return true;
  }

  void offer_to_watch(const Numbers& given) {
    if (unreadable_cells_ > 0 || !is_utf8(source_.heading)) return;
    if (inferred_.reason == Reason::date) find_days(given);
    const bool is_dated = inferred_.reason == Reason::date && rules().has_days;
    if (!is_dated && (!source_.constant || rules().dates != DateOrder::none)) return;
    auto values = std::make_unique<const Column>(inferred_.cells.watched_values(is_dated));
    Numbers numbers = possible_numbers(Cells::of_numbers(*values, CellRules()));
    if (numbers.values.empty()) return;
    inferred_.watchable = std::move(values);
    describe_numbers(numbers);
  }

  void describe_numbers(Numbers& numbers) {
    Feature& feature = inferred_.feature;
    // A word that was stray in training must stay so, or that row would read otherwise when new.
    if (inferred_.stray_cells == 0 && numbers.is_whole && numbers.least >= 0 &&
        numbers.greatest <= 1) {
      rules().is_flag = true;
    }
    feature.is_date = rules().dates != DateOrder::none;
    set_landmarks(numbers.values, feature);
    if (feature.is_date) {
      inferred_.has_short_years = rules().first_year != unknown_first_year;
      if (!inferred_.has_short_years)
        rules().first_year = first_year_around(feature.low, feature.high);
    }
  }

  void keep_numbers(Numbers& numbers) {
    source_.role = Role::numeric;
    describe_numbers(numbers);
    const Feature& feature = inferred_.feature;
    if (feature.is_date) return;
    inferred_.two_sizes = find_two_sizes(numbers.values, feature.landmarks);
    // An empty list of codes says that the column has none.
    if (request_.missing && request_.missing->empty()) return;
    inferred_.sentinels = find_sentinels(numbers, feature.high);
  }

  void infer_labels(Labelled labelled, bool is_mixture) {
    const LabelTally tally = tally_labels(labelled, rules());
    if (!is_kept(tally.observed, false, tally.categories.size() == 1, [&] {
          const bool is_named_so = hints_.identifier || hints_.subject || hints_.remarks;
          const Reason reason = reason_of_labels(tally, hints_);
          return is_mixture && (!is_named_so || reason == Reason::none) ? Reason::mixture : reason;
        })) {
      if (inferred_.reason == Reason::constant) {
        source_.constant = constant_hash(tally.categories[0].label, rules());
      }
      return;
    }
    source_.role = Role::categorical;
    keep_categories(std::move(labelled), tally);
    Feature& feature = inferred_.feature;
    feature.categorical = true;
    feature.typical = static_cast<double>(
        std::max_element(feature.counts.begin(), feature.counts.end()) - feature.counts.begin());
  }

  void keep_categories(Labelled labelled, const LabelTally& tally) {
    // An outcome may be a measurement. The case base limits its classes.
    if (tally.categories.size() > limits::categories && source_.role != Role::outcome) {
      fail(Fault::limit, in_quotes(source_.name), " has ", tally.categories.size(),
           " categories, past the limit of ", limits::categories, "; group them or leave it out");
    }
    Feature& feature = inferred_.feature;
    feature.categories.type = column_.type;
    inferred_.cells =
        freeze_categories(std::move(labelled), tally, feature.categories, feature.counts);
    if (inferred_.cells.has_surprises()) {
      inferred_.cells.require_readable(source_.name, whole_.table, whole_.context);
    }
  }

  void count_remarks(const Labelled& labelled, const std::vector<Cell>& cells) {
    constexpr size_t most_quoted = 3;
    std::map<std::string_view, size_t> strays;
    for (size_t code = 0; code < cells.size(); ++code) {
      const size_t rows = labelled.count(code);
      if (cells[code].remark == Remark::limit) inferred_.limit_cells += rows;
      if (cells[code].remark == Remark::partial_date) inferred_.partial_dates += rows;
      if (cells[code].remark > Remark::unseen) unreadable_cells_ += rows;
      if (cells[code].remark != Remark::stray) continue;
      inferred_.stray_cells += rows;
      strays[labelled.label(code)] += rows;
    }
    while (!strays.empty() && inferred_.stray_words.size() < most_quoted) {
      const auto commonest = std::max_element(strays.begin(), strays.end(),
                                              [](auto& a, auto& b) { return a.second < b.second; });
      inferred_.stray_words.push_back(quoted_cell(commonest->first));
      strays.erase(commonest);
    }
  }

  [[noreturn]] void fail_as_empty(const char* option) const {
    fail(Fault::data, option, " names ", in_quotes(source_.name),
         ", which has no values; take it out");
  }

  const Column& column_;
  const Request& request_;
  const WholeTable& whole_;
  Source& source_;
  CellRules given_rules_;  // by the options, before any cell was read
  NameHints hints_;
  InferredColumn inferred_;
  size_t unreadable_cells_ = 0;
};

}  // namespace

void set_landmarks(std::vector<double>& values, Feature& feature) {
  feature.landmarks = quantiles(values, {landmark_shares.begin(), landmark_shares.end()});
  feature.low = feature.landmarks.front();
  feature.typical = feature.landmarks[landmark_shares.size() / 2];
  feature.high = feature.landmarks.back();
  feature.landmarks.push_back(least_and_greatest(values).second);
  feature.mean_size = mean_size(values, feature.landmarks);
  feature.tied_share = tied_share(values, feature.landmarks);
}

InferredColumn infer_column(const Column& column, const Request& request, const WholeTable& whole,
                            Source& source) {
  return ColumnInference(column, request, whole, source).run();
}

uint64_t constant_hash(std::string_view label, const CellRules& rules) {
  if (const int32_t truth = truth_of(label); truth >= 0) return cell_bits(truth);
  if (const NumberText number = parse_number(label); number.is_number() && number.unit.empty()) {
    return cell_bits(number.value());
  }
  const std::string key = rules.key_of(label);
  return hash_bytes(key.data(), key.size());
}

}  // namespace odx
