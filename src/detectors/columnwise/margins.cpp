#include "detectors/columnwise/margins.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/limits.hpp"
#include "base/quantiles.hpp"

namespace odx {
namespace {

Positions weighted_features(const Scaling& scaling) {
  return positions_where(scaling.features.size(),
                         [&](uint32_t j) { return scaling.features[j].weight > 0; });
}

}  // namespace

Margins::Margins(const ReferenceRows& reference, const Context& context)
    : reference_(reference),
      columns_(reference.width()),
      typical_(mapped(reference.scaling.features, &FeatureScale::median)) {
  find_ends(context);
  const Positions categorical = positions_where(
      reference.width(), [&](uint32_t j) { return reference.scaling.features[j].categorical; });
  parallel_each(context, "counting", categorical.size(), 1 + 50'000 / reference.size(),
                [&](size_t i, size_t) { count_categories(categorical[i]); });
  for (size_t j = 0; j < columns_.size(); ++j) {
    if (columns_[j].high.count == 0) typical_[j] = missing_real;
  }
}

void Margins::End::add(double value, int64_t of, size_t wanted) {
  size_t at = std::find(patients.begin(), patients.begin() + count, of) - patients.begin();
  if (at < count && value <= values[at]) return;
  if (at == count) {
    count = std::min(count + 1, wanted);
    at = count - 1;
  }
  for (; at > 0 && values[at - 1] < value; --at) {
    values[at] = values[at - 1];
    patients[at] = patients[at - 1];
  }
  values[at] = value;
  patients[at] = of;
  if (count == wanted) innermost = values[count - 1];
}

// The last value before a leap, beyond which lie errors and not the column's tail.
double Margins::sound_end(size_t feature, int64_t own, double side) const {
  constexpr double leap = 5;  // times as far; a slipped decimal point is ten times at the least
  const End& end = side > 0 ? columns_[feature].high : columns_[feature].low;
  const bool has_own = std::count(end.patients.begin(), end.patients.begin() + end.count, own) > 0;
  double sound = -side * HUGE_VAL;
  // The last place is for when `own` has one of the others.
  for (size_t at = has_own ? end.count : std::min(end.count, wanted_ends() - 1); at-- > 0;) {
    if (end.patients[at] == own) continue;
    if (times_past(feature, side * end.values[at], sound, side) > leap) break;
    sound = side * end.values[at];
  }
  return sound;
}

// At most one value in a hundred is taken to be wild.
size_t Margins::wanted_ends() const { return std::min(End::most, 2 + reference_.size() / 100); }

void Margins::find_ends(const Context& context) {
  constexpr size_t columns_a_pass = 64;
  parallel_for(context, "ranges", columns_.size(), columns_a_pass,
               [&](size_t begin, size_t end, size_t) {
                 for (size_t row = 0; row < reference_.size(); ++row) {
                   const double* values = (*reference_.values)[row];
                   for (size_t j = begin; j < end; ++j) {
                     Column& column = columns_[j];
                     const double value = values[j];
                     if (value > column.high.innermost)
                       column.high.add(value, reference_.unit(row), wanted_ends());
                     if (-value > column.low.innermost)
                       column.low.add(-value, reference_.unit(row), wanted_ends());
                   }
                 }
               });
}

void Margins::count_categories(size_t feature) {
  Column& column = columns_[feature];
  double most = 0;
  for (const ValueCount& counted : value_counts(reference_.values->observed(feature))) {
    const auto rows = static_cast<double>(counted.count);
    column.codes.push_back(counted.value);
    column.categories.push_back({counted.value, rows});
    if (rows > most) typical_[feature] = counted.value;
    column.commonest_rows = most = std::max(most, rows);
  }
  std::vector<uint8_t> is_met(column.codes.size(), 0);
  for (size_t row = 0; row < reference_.size(); ++row) {
    const double code = (*reference_.values)[row][feature];
    if (is_missing(code)) continue;
    const size_t place = count_below(column.codes, code);
    int64_t& patient = column.categories[place].only_patient;
    const bool is_first = std::exchange(is_met[place], 1) == 0;
    patient = is_first || patient == reference_.unit(row) ? reference_.unit(row) : no_patient;
  }
  column.lone_categories = static_cast<double>(count_if(
      column.categories, [](const Category& one) { return one.only_patient != no_patient; }));
}

int64_t Margins::patient_of(const Exclusion& exclusion) const {
  if (exclusion.row >= 0) return reference_.unit(exclusion.row);
  return exclusion.patient >= 0 ? exclusion.patient : no_patient;
}

double Margins::times_past(size_t feature, double value, double end, double side) const {
  const double excess = side * (value - end);
  if (!std::isfinite(end) || excess <= 0) return 1;
  // A column that ends at its median, as counts do at 0, has only its spread to go by.
  const FeatureScale& scale = reference_.scaling.features[feature];
  const double reach = std::max(std::abs(end - scale.median), scale.spread);
  return 1 + std::min(excess / reach, limits::magnitude);
}

size_t Margins::find_category(size_t feature, double code) const {
  const std::vector<double>& codes = columns_[feature].codes;
  const size_t place = count_below(codes, code);
  return place < codes.size() && codes[place] == code ? place : codes.size();
}

double Margins::rarity(size_t feature, double rows) const {
  return std::log(columns_[feature].commonest_rows / std::max(rows, 0.5));
}

double Margins::strangeness(size_t feature, double code, int64_t own) const {
  const Column& column = columns_[feature];
  const size_t place = find_category(feature, code);
  const bool is_unseen = place == column.categories.size() ||
                         (own != no_patient && column.categories[place].only_patient == own);
  return is_unseen ? 1 / std::max(1.0, column.lone_categories) : 0;
}

const std::vector<double>& Margins::support() const {
  return support_.get([&] {
    const auto size = static_cast<uint32_t>(reference_.size());
    PatientRows rows(size);
    for (uint32_t row = 0; row < size; ++row) rows[row] = {reference_.unit(row), row};
    if (!reference_.patients.empty()) std::sort(rows.begin(), rows.end());
    const bool is_complete = reference_.values->is_complete();
    std::vector<double> others(columns_.size());
    for (size_t j = 0; j < others.size(); ++j) {
      others[j] = j > 0 && is_complete ? others[0] : reference_.patients_with(j, rows) - 1;
    }
    return others;
  });
}

Positions order_by_values(const ReferenceRows& reference, const Positions& sample) {
  const std::vector<FeatureScale>& scales = reference.scaling.features;
  const auto key = [&](uint32_t row, uint32_t j) {
    const double value = (*reference.values)[row][j];
    return is_missing(value) ? -HUGE_VALF : in_spreads(value, scales[j]);
  };
  Positions order = weighted_features(reference.scaling);
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
    for (const uint32_t row : sample) {
      if (key(row, a) != key(row, b)) return key(row, a) < key(row, b);
    }
    return std::tie(scales[a].weight, scales[a].categorical, a) <
           std::tie(scales[b].weight, scales[b].categorical, b);
  });
  return order;
}

bool are_weighted_features(Positions features, const Scaling& scaling) {
  std::sort(features.begin(), features.end());
  return !features.empty() && features == weighted_features(scaling);
}

}  // namespace odx
