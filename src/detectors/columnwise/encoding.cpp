#include "detectors/columnwise/encoding.hpp"

#include <algorithm>

namespace odx {
namespace {

constexpr size_t most_named_categories = 32;
// Two categories then lie 2 apart, as they do in a distance.
constexpr double category_height = 1.4142135623730951;

}  // namespace

Encoding::Encoding(const ReferenceRows& reference, const Margins& margins,
                   const Positions& features)
    : reference_(reference), margins_(margins), columns_(reference.width()) {
  for (const uint32_t j : features) {
    const FeatureScale& scale = reference.scaling.features[j];
    Column& column = columns_[j];
    column.first = static_cast<uint32_t>(width());
    column.inputs = 1;
    column.median = scale.median;
    column.per_spread = 1 / std::max(scale.spread, std::numeric_limits<double>::min());
    if (scale.categorical) choose_categories(j, column);
    feature_of_input_.insert(feature_of_input_.end(), column.inputs, j);
  }
}

void Encoding::choose_categories(size_t feature, Column& column) const {
  const std::vector<Margins::Category>& categories = margins_.categories(feature);
  Positions order = positions_where(
      categories.size(), [&](uint32_t i) { return categories[i].only_patient == no_patient; });
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
    return categories[a].rows != categories[b].rows ? categories[a].rows > categories[b].rows
                                                    : a < b;
  });
  const auto named = static_cast<uint32_t>(std::min(order.size(), most_named_categories));
  const double rows = sum_of(mapped(categories, &Margins::Category::rows));
  column.inputs = std::max(named, 1U);
  column.input_of_category.assign(categories.size() + 1, column.inputs);
  column.shares.assign(column.inputs, 0);
  for (uint32_t rank = 0; rank < named; ++rank) {
    column.input_of_category[order[rank]] = rank;
    column.shares[rank] = categories[order[rank]].rows / rows;
    column.codes.push_back(categories[order[rank]].code);
  }
}

// Calls use(an input's position, its value) for each input of a category.
template <class Use>
void Encoding::each_input(size_t feature, double code, const Use& use) const {
  const Column& column = columns_[feature];
  const size_t own = column.input_of_category[margins_.find_category(feature, code)];
  for (size_t i = 0; i < column.inputs; ++i)
    use(column.first + i, category_height * ((i == own ? 1 : 0) - column.shares[i]));
}

void Encoding::encode(const double* values, float* inputs) const {
  const double end = furthest;
  for (size_t j = 0; j < columns_.size(); ++j) {
    const Column& column = columns_[j];
    if (is_missing(values[j]) || column.inputs == 0) {
      std::fill_n(inputs + column.first, column.inputs, 0);
    } else if (column.shares.empty()) {
      const double spreads = (values[j] - column.median) * column.per_spread;
      inputs[column.first] = static_cast<float>(std::min(std::max(spreads, -end), end));
    } else {
      each_input(j, values[j], [&](size_t i, double to) { inputs[i] = static_cast<float>(to); });
    }
  }
}

void Encoding::refill(const double* values, const float* outputs, float* inputs) const {
  for (size_t i = 0; i < width(); ++i) {
    if (is_missing(values[feature_of_input_[i]]))
      inputs[i] = std::clamp(outputs[i], -furthest, furthest);
  }
}

void Encoding::compare(const double* values, const float* outputs, int64_t patient,
                       double* errors) const {
  for (size_t j = 0; j < columns_.size(); ++j) {
    const Column& column = columns_[j];
    double error = 0 * values[j];
    if (column.shares.empty()) {
      if (column.inputs > 0)
        error = std::abs((values[j] - column.median) * column.per_spread - outputs[column.first]);
    } else if (!is_missing(error)) {
      each_input(j, values[j],
                 [&](size_t i, double to) { error += (to - outputs[i]) * (to - outputs[i]); });
      error = std::sqrt(error) + furthest * margins_.strangeness(j, values[j], patient);
    }
    errors[j] = std::abs(error);
  }
}

double Encoding::decode(size_t feature, const float* outputs) const {
  const Column& column = columns_[feature];
  const double typical = margins_.typical()[feature];
  if (column.inputs == 0 || is_missing(typical)) return typical;
  outputs += column.first;
  if (column.shares.empty()) {
    const double spread = reference_.scaling.features[feature].spread;
    return margins_.within_range(feature, column.median + spread * outputs[0]);
  }
  if (column.codes.empty()) return typical;
  const auto chance = [&](size_t i) { return outputs[i] / category_height + column.shares[i]; };
  size_t likeliest = 0;
  for (size_t i = 1; i < column.codes.size(); ++i) {
    if (chance(i) > chance(likeliest)) likeliest = i;
  }
  return column.codes[likeliest];
}

}  // namespace odx
