#include "schema/read/categories.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_map>

#include "schema/read/format_1_text.hpp"
#include "table/dates.hpp"
#include "table/numbers.hpp"
#include "table/text.hpp"

namespace odx {

struct Categories::Lookup {
  std::unordered_map<std::string, int32_t> by_key;
  std::unordered_map<std::string, int32_t> by_spelling;
  std::unordered_map<std::string, int32_t> by_format_1_key;
  std::unordered_map<std::string, int32_t> by_turkish_key;
  bool has_dotless_keys = false;
  std::unordered_map<double, int32_t> by_value;  // missing_code where two labels share a value
  std::array<int32_t, 2> by_truth = {missing_code, missing_code};
  bool is_all_truths = true;
};

namespace {

// Case tells apart short symbols: the genotypes Aa and AA, the units µM and µm. Two letters are a
// word if they differ, and one has an accent or is of a script that symbols are not written in.
// The initials of yes, no and the sexes are typed in either case.
bool is_word(std::string_view label) {
  if (is_all_ascii(label) || !is_utf8(label)) {
    return count_if(label, is_letter) >= 3 || is_one_of(label, {"no", "y", "n", "m", "f"});
  }
  const std::string text = folded(label);
  std::u32string letters;
  bool has_accent_or_other_script = false;
  for (std::string_view rest = text; !rest.empty() && letters.size() < 3;) {
    const char32_t code = drop_character(rest);
    if (is_letter_character(code)) letters += code;
    const bool is_accent = code >= 0x300 && code < 0x370;
    const bool is_greek = code >= 0x370 && code < 0x400;
    has_accent_or_other_script |=
        is_accent || (is_letter_character(code) && code > 'z' && !is_greek);
  }
  return letters.size() == 3 ||
         (letters.size() == 2 && letters[0] != letters[1] && has_accent_or_other_script);
}

// Greek is written in capitals without its accent.
std::string without_tonos(std::string text) {
  for (size_t at = 0; (at = text.find("\u0301", at)) != std::string::npos;) {
    const bool follows_greek = at >= 2 && (text[at - 2] == '\xCE' || text[at - 2] == '\xCF');
    if (follows_greek) text.erase(at, 2);
    if (!follows_greek) ++at;
  }
  return text;
}

std::string key_of_normal(std::string_view label) {
  if (is_word(label) && !is_genotype(label)) return without_tonos(folded(label));
  const size_t last = label.find_last_not_of('0');
  const bool has_zero_fraction = last != std::string_view::npos && last > 0 && label[last] == '.' &&
                                 !is_missing(plain_number(label));
  return std::string(has_zero_fraction ? label.substr(0, last) : label);
}

// NaN for a word, and for digits too many for a double to tell apart.
double label_value(std::string_view label) {
  const double value = plain_number(label);
  return std::abs(value) < 1e15 ? value : missing_real;
}

int32_t digit_truth(std::string_view label) {
  const double value = plain_number(label);
  return value == 0 || value == 1 ? static_cast<int32_t>(value) : missing_code;
}

// Reads each label with `read`, which gives `absent` for one that does not suit.
template <class Value, class Read>
std::optional<Array<Value>> cells_of_labels(const std::vector<std::string>& labels,
                                            const Array<int32_t>& codes, Value absent,
                                            const Read& read) {
  std::vector<Value> values;
  for (const std::string& label : labels) {
    values.push_back(read(label));
    if (values.back() == absent || is_missing(static_cast<double>(values.back()))) return {};
  }
  Array<Value> cells(codes.size());
  std::transform(codes.begin(), codes.end(), cells.begin(),
                 [&](int32_t code) { return code < 0 ? absent : values[code]; });
  return cells;
}

int64_t integer_of_label(const std::string& label) {
  int64_t value = missing_integer;
  const char* end = label.data() + label.size();
  return std::from_chars(label.data(), end, value).ptr == end ? value : missing_integer;
}

int32_t code_at(const std::unordered_map<std::string, int32_t>& codes, const std::string& key) {
  const auto found = codes.find(key);
  return found == codes.end() ? missing_code : found->second;
}

double days_of_label(std::string_view label) { return parse_date(label).value(); }

}  // namespace

std::string category_key(std::string_view label) {
  return is_all_ascii(label) ? key_of_normal(label) : key_of_normal(normalised(label));
}

bool is_genotype(std::string_view label) {
  size_t pairs = 0;
  for (size_t at = 0; at < label.size(); ++at) {
    if (!is_letter(label[at]) || at > 2 * pairs + 1) return false;
    if (at + 1 == label.size() || lower(label[at]) != lower(label[at + 1])) continue;
    ++pairs;
    ++at;
  }
  return pairs >= 2 && label.size() <= 2 * pairs + 1;
}

bool has_odd_case(std::string_view label) {
  const auto is_capital = [&](size_t at) { return lower(label[at]) != label[at]; };
  for (size_t at = 1; at < label.size(); ++at) {
    if (!is_letter(label[at - 1]) || !is_letter(label[at]) || is_capital(at - 1) == is_capital(at))
      continue;
    if (is_capital(at) || (at >= 2 && is_letter(label[at - 2]))) return true;
  }
  return false;
}

bool is_short_word(std::string_view label) {
  return label.size() == 2 && is_letter(label[0]) && is_letter(label[1]) &&
         lower(label[0]) != lower(label[1]) && !has_odd_case(label);
}

std::string turkish_key(std::string_view label) {
  if (label.find('I') == std::string_view::npos) return {};
  const std::string normal = normalised(label);
  return is_word(normal) ? folded_as_turkish(normal) : std::string();
}

bool has_dotless_i(std::string_view text) { return text.find("\u0131") != std::string_view::npos; }

int32_t truth_of(std::string_view label) {
  if (is_one_of(label, {"true", "t"})) return 1;
  return is_one_of(label, {"false", "f"}) ? 0 : missing_code;
}

bool label_precedes(std::string_view a, std::string_view b) {
  const double x = plain_number(a);
  const double y = plain_number(b);
  if (is_missing(x) != is_missing(y)) return is_missing(y);
  // A letter keeps its own case, or the grade F would follow G.
  const auto key = [](std::string_view label) {
    return label.size() == 1 ? std::string(label) : category_key(label);
  };
  return x < y || (!(x > y) && key(a) < key(b));
}

Column Categories::column(std::string name, const Array<int32_t>& codes) const {
  Column result;
  if (type == ColumnType::boolean) {
    if (auto cells = cells_of_labels(labels, codes, missing_code, truth_of)) {
      return Column::of_booleans(std::move(name), std::move(*cells));
    }
  } else if (type == ColumnType::integer) {
    if (auto cells = cells_of_labels(labels, codes, missing_integer, integer_of_label)) {
      return Column::of_integers(std::move(name), std::move(*cells));
    }
  } else if (type == ColumnType::real || type == ColumnType::date) {
    const auto read = type == ColumnType::real ? plain_number : days_of_label;
    if (auto cells = cells_of_labels(labels, codes, missing_real, read)) {
      result = Column::of_reals(std::move(name), std::move(*cells));
      result.type = type;
      return result;
    }
  }
  result = Column::of_codes(std::move(name), codes, Strings(labels));
  result.type = type == ColumnType::category ? type : ColumnType::text;
  return result;
}

void Categories::index() {
  auto built = std::make_shared<Lookup>();
  std::array<size_t, 2> truths = {0, 0};
  for (size_t i = 0; i < labels.size(); ++i) {
    const auto code = static_cast<int32_t>(i);
    const auto keyed = built->by_key.emplace(category_key(trimmed(labels[i])), code).first;
    built->has_dotless_keys = built->has_dotless_keys || has_dotless_i(keyed->first);
    // Labels that share a key were told apart by their case, so only their own spelling finds them.
    if (!is_format_1 && keyed->second != code &&
        (keyed->second < 0 ||
         !has_dotless_i(turkish_key(labels[i]) + turkish_key(labels[keyed->second])) ||
         has_odd_case(labels[i]) || has_odd_case(labels[keyed->second]))) {
      if (keyed->second >= 0) built->by_spelling.emplace(labels[keyed->second], keyed->second);
      built->by_spelling.emplace(labels[i], code);
      keyed->second = missing_code;
    }
    if (folds_short_words && is_short_word(labels[i]))
      built->by_key.emplace(folded(labels[i]), code);
    if (is_format_1) built->by_format_1_key.emplace(key_in_format_1(labels[i]), code);
    if (std::string key = turkish_key(labels[i]); !key.empty()) {
      built->by_turkish_key.emplace(std::move(key), code);
    }
    if (const double value = label_value(labels[i]); !is_missing(value)) {
      const auto [place, is_new] = built->by_value.emplace(value, code);
      if (!is_new) place->second = missing_code;
    }
    const int32_t truth = std::max(truth_of(labels[i]), digit_truth(labels[i]));
    built->is_all_truths = built->is_all_truths && truth >= 0;
    if (truth >= 0) built->by_truth[truth] = ++truths[truth] == 1 ? code : missing_code;
  }
  lookup = std::move(built);
}

int32_t Categories::find(std::string_view cell) const {
  if (!lookup) return missing_code;
  const std::string_view label = trimmed(cell);
  int32_t found = is_format_1 ? code_at(lookup->by_format_1_key, key_in_format_1(cell))
                              : code_at(lookup->by_spelling, std::string(label));
  if (found < 0 && lookup->has_dotless_keys) {
    const std::string key = turkish_key(label);
    if (!key.empty()) found = code_at(lookup->by_key, key);
  }
  if (found >= 0) return found;
  const std::string key = category_key(label);
  found = code_at(lookup->by_key, key);
  if (found < 0) found = code_at(lookup->by_turkish_key, key);
  if (found < 0 && folds_short_words && is_short_word(label))
    found = code_at(lookup->by_key, folded(label));
  if (found >= 0) return found;
  const auto valued = lookup->by_value.find(label_value(label));
  if (valued != lookup->by_value.end()) return valued->second;
  const int32_t truth = std::max(truth_of(label), digit_truth(label));
  if (truth < 0) return missing_code;
  const int32_t code = lookup->by_truth[truth];
  // R reads a column that holds only F, for female, as FALSE. A 0 is not that F.
  const bool was_letter = code >= 0 && is_one_of(label, {"true", "false"}) &&
                          (labels[code] == "T" || labels[code] == "F");
  return lookup->is_all_truths || was_letter ? code : missing_code;
}

}  // namespace odx
