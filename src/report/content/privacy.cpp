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

bool Crowds::has_word(size_t test, int32_t word) {
  return is_crowd({Question::word, test, static_cast<size_t>(word)}, [&](size_t row) {
    return model_.rows.tests[row] == static_cast<int32_t>(test) && model_.rows.words[row] == word;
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

CellFinding showable(const ReportRequest& request, CellFinding finding, Crowds& crowds) {
  const Schema& schema = request.model.schema;
  bool is_rare = false;
  if (finding.expected_word >= 0) {
    is_rare = !crowds.has_word(finding.feature, finding.expected_word);
  } else if (!schema.is_long() && schema.features[finding.feature].categorical) {
    is_rare =
        !is_missing(finding.expected) && !crowds.has_category(finding.feature, finding.expected);
  }
  if (request.withholds(is_rare ? 0 : finding.support)) {
    finding.expected = missing_real;
    finding.expected_word = -1;
  }
  if (finding.partner >= 0 && !request.shows(finding.partner)) {
    finding.partner = -1;
    // These two cannot be told without the other cell.
    if (finding.kind == FindingKind::swapped || finding.kind == FindingKind::date_order) {
      finding.kind = FindingKind::conflict;
      finding.suggestion = missing_real;
    }
  }
  return finding;
}

Wording wording_for(const ReportRequest& request, const Rows& rows, size_t row, int64_t feature,
                    Crowds& crowds) {
  Wording wording = request.wording;
  wording.ranges =
      !wording.discreet || (detector_of(request.model, rows, row) != nullptr && feature >= 0 &&
                            crowds.has_range(group_of(rows, row), feature));
  return wording;
}

}  // namespace odx
