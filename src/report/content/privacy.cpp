// A rare label, or a value at the edge of a column, can name a patient as surely as an id does.
#include <set>

#include "report/content/report.hpp"

namespace odx {

template <class Has>
bool Crowds::is_crowd(const Key& key, const Has& has) {
  const auto [answer, is_new] = known_.try_emplace(key, false);
  std::set<int64_t> crowd;
  for (size_t row = 0; is_new && !answer->second && row < model_.rows.size(); ++row) {
    if (!has(row)) continue;
    const int32_t patient = model_.patients.of_row(row);
    crowd.insert(patient < 0 ? static_cast<int64_t>(row) : patient);
    answer->second = static_cast<double>(crowd.size()) >= fewest_patients_shown;
  }
  return answer->second;
}

bool Crowds::has_category(size_t feature, double code) {
  return is_crowd({Question::category, feature, static_cast<size_t>(code)},
                  [&](size_t row) { return (*model_.rows.values)[row][feature] == code; });
}

bool Crowds::has_outcome(size_t code) {
  return is_crowd({Question::outcome, 0, code}, [&](size_t row) {
    return model_.rows.outcome[row] == static_cast<int32_t>(code);
  });
}

bool Crowds::has_range(size_t group, size_t feature) {
  const UsualRange range = model_.groups[group].detector->usual_range(feature);
  const auto value = [&](size_t row) {
    const bool is_member = group_of(model_.rows, row) == static_cast<int32_t>(group);
    return is_member ? (*model_.rows.values)[row][feature] : missing_real;
  };
  return is_crowd({Question::low, feature, group},
                  [&](size_t row) { return value(row) <= range.low; }) &&
         is_crowd({Question::high, feature, group},
                  [&](size_t row) { return value(row) >= range.high; });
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
