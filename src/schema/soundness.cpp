// Checks a stored schema and its rows, so that later code can index by them freely.
#include <algorithm>

#include "base/limits.hpp"
#include "schema/schema.hpp"

namespace odx {
namespace {

bool is_code(double value, size_t labels) {
  return value >= 0 && value < static_cast<double>(labels) &&
         static_cast<double>(static_cast<int64_t>(value)) == value;
}

template <class Codes>
bool are_codes(const Codes& codes, size_t rows, size_t labels) {
  return codes.size() == rows && all_of(codes, [labels](int32_t code) {
           return code == missing_code || is_code(code, labels);
         });
}

bool is_sound_feature(const Feature& feature, const Source& source) {
  if (!(feature.weight >= 0 && feature.weight <= limits::magnitude)) return false;
  if (feature.categorical != (source.role == Role::categorical)) return false;
  const size_t labels = feature.categories.labels.size();
  if (feature.categorical)
    return feature.counts.size() == labels && is_code(feature.typical, labels);
  const auto is_finite = [](double value) { return std::abs(value) <= limits::magnitude; };
  return feature.landmarks.size() == landmark_shares.size() + 1 &&
         all_of(feature.landmarks, is_finite) && is_finite(feature.low) &&
         is_finite(feature.typical) && is_finite(feature.high);
}

// The features are the numeric and categorical sources, in order, and each other role has its one.
bool has_sound_sources(const Schema& schema) {
  size_t j = 0;
  for (size_t i = 0; i < schema.sources.size(); ++i) {
    const Source& source = schema.sources[i];
    if (source.missing > schema.filled_rows) return false;
    if (source.role > Role::categorical) continue;
    if (j == schema.features.size() || schema.features[j].source != i) return false;
    if (!is_sound_feature(schema.features[j++], source)) return false;
  }
  const auto has = [&](Role role, bool wanted) {
    return count_if(schema.sources, [role](const Source& source) { return source.role == role; }) ==
           (wanted ? 1 : 0);
  };
  const size_t times =
      count_if(schema.sources, [&](const Source& source) { return source.name == schema.time; });
  return (j > 0 || schema.is_long()) && times == (schema.time ? 1 : 0) &&
         has(Role::result, schema.is_long()) && j == schema.features.size() &&
         has(Role::id, schema.id.has_value()) && has(Role::outcome, schema.outcome.has_value()) &&
         has(Role::effect, schema.effect.has_value());
}

bool has_sound_groups(const Schema& schema) {
  const auto has_source = [&](const Grouping& by) { return by.source < schema.sources.size(); };
  return schema.groupings.size() == schema.by.size() &&
         schema.group_codes.size() == schema.groups.size() &&
         (!schema.by.empty() || schema.groups.empty()) &&
         std::is_sorted(schema.group_codes.begin(), schema.group_codes.end()) &&
         all_of(schema.groupings, has_source);
}

bool has_sound_values(const Schema& schema, const Matrix& values) {
  const double* cells = values.data();
  bool too_large = false;
  for (size_t i = 0; i < values.rows() * values.columns(); ++i) {
    too_large |= std::abs(cells[i]) > limits::magnitude;
  }
  const Positions categorical =
      positions_where(values.columns(), [&](uint32_t j) { return schema.features[j].categorical; });
  for (size_t row = 0; row < values.rows() && !categorical.empty(); ++row) {
    for (const uint32_t j : categorical) {
      const double value = values[row][j];
      if (!is_missing(value) && !is_code(value, schema.features[j].counts.size())) return false;
    }
  }
  return !too_large;
}

bool has_sound_lines(const Schema& schema, const Rows& rows) {
  const auto are_numbers = [&](const Array<double>& values, bool wanted) {
    return values.size() == (wanted ? rows.size() : 0) &&
           !any_of(values, [](double value) { return std::abs(value) > limits::magnitude; });
  };
  if (!are_numbers(rows.times, schema.time.has_value())) return false;
  if (!are_numbers(rows.results, schema.is_long())) return false;
  if (!schema.is_long()) return rows.tests.empty() && rows.words.empty();
  return schema.by.empty() && are_codes(rows.tests, rows.size(), schema.long_form->tests.size()) &&
         are_codes(rows.words, rows.size(), schema.long_form->words.size());
}

bool has_sound_breaches(const Schema& schema, const Rows& rows) {
  const auto precedes = [](const Breach& a, const Breach& b) { return a.row < b.row; };
  return std::is_sorted(rows.breaches.begin(), rows.breaches.end(), precedes) &&
         all_of(rows.breaches, [&](const Breach& breach) {
           return breach.row < rows.size() && breach.feature < schema.features.size() &&
                  !schema.features[breach.feature].categorical &&
                  std::abs(breach.value) <= limits::magnitude;
         });
}

}  // namespace

bool are_sound(const Schema& schema, const Rows& rows) {
  if (!has_sound_sources(schema) || !has_sound_groups(schema)) return false;
  const size_t count = rows.size();
  const size_t width = schema.features.size();
  const auto fits = [count](const std::optional<Column>& column, bool wanted) {
    return column ? wanted && column->size() == count : !wanted;
  };
  return rows.values->columns() == width && rows.unseen.size() == width &&
         all_of(rows.unseen, [](const auto& labels) { return labels.empty(); }) &&
         rows.unseen_outcomes.empty() && fits(rows.id, schema.id.has_value()) &&
         fits(rows.effect, schema.effect.has_value()) &&
         (!rows.notes || (fits(rows.notes, true) && rows.notes->has_labels())) &&
         (rows.keys.empty() || rows.keys.size() == count) &&
         are_codes(rows.group, schema.by.empty() ? 0 : count, schema.groups.size()) &&
         are_codes(rows.outcome, schema.outcome ? count : 0, schema.outcomes.labels.size()) &&
         has_sound_lines(schema, rows) && has_sound_values(schema, *rows.values) &&
         has_sound_breaches(schema, rows);
}

}  // namespace odx
