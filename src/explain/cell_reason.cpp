#include "explain/cell_reason.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"

namespace odx {
namespace {

class CellSentence {
 public:
  CellSentence(const Schema& schema, const Rows& rows, const CellFinding& finding,
               const CalibratedDetector* detector, const Wording& wording)
      : schema_(schema), rows_(rows), finding_(finding), detector_(detector), wording_(wording) {}

  std::string text() const {
    if (finding_.kind == FindingKind::duplicate)
      return schema_.is_long() ? cell() + ", as in an earlier line of this patient and time"
                               : "this row repeats an earlier one of the same patient";
    if (finding_.kind == FindingKind::carried_forward) {
      return concat(cell(), ", ", finding_.history, ", which chance would hardly repeat");
    }
    if (finding_.history.empty()) return verdict();
    if (finding_.kind != FindingKind::conflict || finding_.partner >= 0 ||
        !is_missing(finding_.suggestion)) {
      return concat(verdict(), "; ", finding_.history);
    }
    const std::string value = expected();
    return concat(cell(), "; ", finding_.history,
                  value.empty() ? "" : concat(" (expected ", value, ")"));
  }

 private:
  // "potassium is 47 mEq/L"
  std::string cell() const {
    const std::string start = concat(name(finding_.feature), " is ");
    if (!schema_.is_long()) return start + shown(finding_.value);
    if (finding_.word >= 0)
      return start + label_of(schema_.long_form->words, rows_.unseen_words, finding_.word).name;
    return concat(start, shown(finding_.value),
                  after(" ", schema_.long_form->tests[finding_.feature].unit));
  }
  std::string verdict() const {
    const std::string cell = this->cell();
    switch (finding_.kind) {
      case FindingKind::swapped:
        return concat(cell, " and ", name(finding_.partner), " is ", partner_value(),
                      "; each would fit in the other's place");
      case FindingKind::date_order:
        return concat(cell, ", before ", partner(), ", which it follows in nearly every other row");
      case FindingKind::limit:
        return concat(cell, ", ",
                      (schema_.is_long() ? schema_.long_form->limits[finding_.feature]
                                         : schema_.features[finding_.feature].limits)
                          .breach_text(),
                      is_missing(finding_.suggestion)
                          ? ""
                          : concat("; ", shown(finding_.suggestion), " would fit"));
      case FindingKind::code:
        return concat(cell, ", which looks like a code for a missing value", after("; ", range()));
      case FindingKind::extreme:
        return cell + extreme();
      default:
        break;
    }
    if (is_missing(finding_.suggestion)) {
      const std::string conflict = suggests();
      return conflict.empty() ? cell + after("; ", range()) : concat(cell, ", but ", conflict);
    }
    return concat(cell, "; ", shown(finding_.suggestion), " would fit",
                  finding_.kind == FindingKind::unit ? ", in another unit" : "",
                  finding_.partner < 0 ? "" : after(", as ", suggests()));
  }

  static std::string after(const char* joint, const std::string& text) {
    return text.empty() ? "" : joint + text;
  }
  const std::string& name(size_t j) const {
    if (!wording_.names.empty()) return wording_.names[j];
    return schema_.is_long() ? schema_.long_form->tests[j].name : schema_.features[j].name;
  }
  std::string shown(double value) const {
    if (schema_.is_long()) return rounded_text(value, 7);
    return value_text(schema_, rows_, finding_.feature, value);
  }
  std::string partner_value() const {
    if (schema_.is_long()) return rounded_text(finding_.partner_value, 7);

    return value_text(schema_, rows_, finding_.partner, rows_.cell(finding_.row, finding_.partner));
  }
  // "hgb 15.6"
  std::string partner() const {
    if (!schema_.is_long() && is_missing(rows_.cell(finding_.row, finding_.partner)))
      return "the lack of " + name(finding_.partner);
    return concat(name(finding_.partner), " ", partner_value());
  }
  std::string range() const {
    return detector_ == nullptr
               ? ""
               : range_text(schema_, rows_, finding_.feature, *detector_, wording_);
  }
  std::string expected() const {
    if (finding_.expected_word >= 0 && finding_.expected_word != finding_.word)
      return schema_.long_form->words[finding_.expected_word].name;
    if (is_missing(finding_.expected) ||
        (wording_.discreet && finding_.support < fewest_patients_shown))
      return "";
    const std::string text =
        schema_.is_long()
            ? text_within(finding_.expected, 4 * (finding_.high - finding_.low))
            : expected_text(schema_, rows_, finding_.feature, finding_.expected, detector_);
    return text == shown(finding_.value) ? "" : text;
  }
  // "hgb 15.6 suggests 46"
  std::string suggests() const {
    const std::string value = expected();
    if (value.empty()) return "";
    if (finding_.partner >= 0) return concat(partner(), " suggests ", value);
    if (schema_.is_long()) return "the other results suggest " + value;
    return concat("the other ", used_features(schema_).size() > 1 ? "values" : "rows", " suggest ",
                  value);
  }
  std::string extreme() const {
    if (!schema_.is_long() && schema_.features[finding_.feature].is_date && finding_.partner >= 0) {
      return concat(", an unusual time after ", partner());
    }
    if (finding_.partner >= 0) return concat(", which is rare, but goes with ", partner());
    const std::string usual = range();
    return ", which is rare" + (usual.empty() ? after("; ", suggests()) : "; " + usual);
  }

  const Schema& schema_;
  const Rows& rows_;
  const CellFinding& finding_;
  const CalibratedDetector* detector_;
  const Wording& wording_;
};

uint64_t hash_text(std::string_view text, uint64_t seed) {
  return hash_bytes(text.data(), text.size(), seed);
}

uint64_t hash_cell(const Schema& schema, const Rows& rows, size_t j, double value) {
  const uint64_t column = hash_text(schema.features[j].name, 0);
  if (!schema.features[j].categorical) return mix(column, cell_bits(value));
  const CellRules& rules = schema.sources[schema.features[j].source].rules;
  return hash_text(rules.key_of(category_label(schema, rows, j, static_cast<size_t>(value))),
                   column);
}

// A number with no unit has the key that it would have in the table's wide form.
uint64_t hash_line(const Schema& schema, const Rows& rows, const CellFinding& finding) {
  const Label& test = label_of(schema.long_form->tests, rows.unseen_tests, finding.feature);
  const uint64_t column = hash_text(test.name + test.unit, 0);
  if (finding.word < 0) return mix(column, cell_bits(finding.value));
  return hash_text(label_of(schema.long_form->words, rows.unseen_words, finding.word).key, column);
}

// With no digit or vowel, no program takes a key for a number, a date or a word.
std::string key_text(uint64_t hash) {
  constexpr std::string_view letters = "bcdfghjkmnpqrstv";
  std::string key(14, ' ');
  for (char& letter : key) {
    letter = letters[hash % letters.size()];
    hash /= letters.size();
  }
  return key;
}

}  // namespace

std::string cell_reason(const Schema& schema, const Rows& rows, const CellFinding& finding,
                        const CalibratedDetector* detector, const Wording& wording) {
  return CellSentence(schema, rows, finding, detector, wording).text();
}

std::string cell_key(const Schema& schema, const Rows& rows, const CellFinding& finding) {
  uint64_t patient = 0;
  if (const auto id = rows.id ? id_key(*rows.id, finding.row) : std::nullopt) {
    patient = hash_text(*id, 1);
  } else {
    for (size_t j = 0; j < schema.features.size(); ++j) {
      const double value = rows.cell(finding.row, j);
      if (!is_missing(value) && !schema.features[j].is_watched)
        patient += hash_cell(schema, rows, j, value);
    }
  }
  if (!rows.times.empty()) patient = mix(patient, cell_bits(rows.times[finding.row]));
  uint64_t hash =
      mix(patient, schema.is_long() ? hash_line(schema, rows, finding)
                                    : hash_cell(schema, rows, finding.feature, finding.value));

  // The repeat of a row is reviewed apart from what may be wrong with the row itself.
  if (finding.kind == FindingKind::duplicate) hash = mix(hash, 1);
  return key_text(hash);
}

std::string row_key(const Schema& schema, const Rows& rows, size_t row) {
  const auto id = rows.id ? id_key(*rows.id, row) : std::nullopt;
  uint64_t hash = hash_text(id.value_or(""), 2);
  for (size_t j = 0; j < schema.features.size(); ++j) {
    const double value = rows.cell(row, j);
    if (!is_missing(value) && !schema.features[j].is_watched)
      hash += hash_cell(schema, rows, j, value);
  }
  if (!rows.times.empty()) hash = mix(hash, cell_bits(rows.times[row]));
  if (schema.is_long() && rows.tests[row] >= 0) {
    CellFinding line{0, static_cast<uint32_t>(rows.tests[row]), FindingKind::none,
                     rows.results[row]};
    line.word = rows.words[row];
    hash = mix(hash, hash_line(schema, rows, line));
  }
  return key_text(hash);
}

}  // namespace odx
