// A rare label can name a patient as surely as an id does.
#include <set>

#include "model/report.hpp"

namespace odx {
namespace {

template <class Has>
bool is_crowd(const Model& model, const Has& has) {
  std::set<int64_t> patients;
  for (size_t row = 0; row < model.rows.size(); ++row) {
    if (!has(row)) continue;
    const int32_t owner = model.owners.of_row(row);
    patients.insert(owner < 0 ? static_cast<int64_t>(row) : owner);
    if (static_cast<double>(patients.size()) >= fewest_patients_shown) return true;
  }
  return false;
}

}  // namespace

bool Crowds::has_category(size_t feature, double code) {
  const auto [answer, is_new] = known_.try_emplace({feature, code});
  if (is_new) {
    const Matrix& values = *model_.rows.values;
    answer->second = is_crowd(model_, [&](size_t row) { return values[row][feature] == code; });
  }
  return answer->second;
}

bool Crowds::has_outcome(size_t code) {
  const auto [answer, is_new] = known_.try_emplace({SIZE_MAX, static_cast<double>(code)});
  if (is_new) {
    answer->second = is_crowd(
        model_, [&](size_t row) { return model_.rows.outcome[row] == static_cast<int32_t>(code); });
  }
  return answer->second;
}

void withhold_rare_categories(const Model& model, const Rows& rows, Explanations& explanations) {
  Crowds crowds(model);
  for (size_t feature = 0; feature < model.schema.features.size(); ++feature) {
    if (!model.schema.features[feature].categorical) continue;
    for (size_t row = 0; row < rows.size(); ++row) {
      const double expected = explanations.expected[row][feature];
      if (!is_missing(expected) && !crowds.has_category(feature, expected)) {
        explanations.support[row][feature] = 0;
      }
    }
  }
}

}  // namespace odx
