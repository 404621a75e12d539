#include "cbr/precedents.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace odx {
namespace {

// A smaller class cannot tell its outliers from its variety.
constexpr size_t fewest_cases_screened = 10;

Positions outliers_of_class(const Precedents& precedents, const Positions& members,
                            const DetectorOptions& detection, const Cases& cases,
                            const Context& context) {
  if (members.size() < fewest_cases_screened) return {};
  ReferenceRows reference = precedents.reference().take(members);
  reference.scaling =
      Scaling::fit(cases.schema.features, *reference.values, detection.scale, context);
  std::unique_ptr<const CalibratedDetector> detector;
  try {
    detector = CalibratedDetector::fit(std::move(reference), detection, context);
  } catch (const Error& error) {
    // A class that is too small for the detector's options is kept whole.
    if (error.fault() != Fault::data && error.fault() != Fault::option) throw;
    return {};
  }
  Positions outliers = take(members, positions_where(members.size(), [&](uint32_t i) {
                              return detector->training_verdict(i).outlier;
                            }));
  if (2 * outliers.size() >= members.size()) outliers.clear();
  return outliers;
}

}  // namespace

Precedents::Precedents(const Cases& cases, Positions rows, Scaling scaling)
    : rows_(std::move(rows)),
      case_of_(cases.rows.size(), -1),
      class_sizes_(cases.schema.outcomes.labels.size()),
      named_order_(used_features(cases.schema)) {
  reference_ = {cases.rows.values, cases.patients, std::move(scaling)};
  if (size() < cases.rows.size()) reference_ = reference_.take(rows_);
  classes_.reserve(size());
  for (size_t i = 0; i < size(); ++i) {
    case_of_[rows_[i]] = static_cast<int32_t>(i);
    classes_.push_back(cases.rows.outcome[rows_[i]]);
    ++class_sizes_[classes_.back()];
  }

  const std::vector<Feature>& features = cases.schema.features;
  for (const Feature& feature : features) {
    category_counts_.push_back(feature.categorical ? feature.categories.labels.size() : 0);
  }
  std::sort(named_order_.begin(), named_order_.end(),
            [&](uint32_t a, uint32_t b) { return features[a].name < features[b].name; });

  if (reference_.patients.empty()) return;
  by_patient_ = PositionLists::by_key(cases.rows.size(), reference_.patients);
}

std::vector<double> Precedents::having(size_t feature) const {
  std::vector<double> counts(class_count());
  for (size_t i = 0; i < size(); ++i)
    counts[classes_[i]] += is_missing(values()[i][feature]) ? 0 : 1;
  return counts;
}

std::vector<Positions> Precedents::cases_by_class() const {
  std::vector<Positions> members(class_count());
  for (uint32_t i = 0; i < size(); ++i) members[classes_[i]].push_back(i);
  return members;
}

Positions Precedents::rare_classes() const {
  const size_t largest = *std::max_element(class_sizes_.begin(), class_sizes_.end());
  return positions_where(class_count(), [&](uint32_t c) {
    return class_sizes_[c] >= fewest_of_a_class && 4 * class_sizes_[c] < largest;
  });
}

Queries Precedents::among_cases(const Queries& queries) const {
  Queries local = queries;
  for (Exclusion& exclusion : local.exclusions) {
    if (exclusion.row >= 0) exclusion.row = case_of_[exclusion.row];
  }
  return local;
}

void Precedents::excluded(const Exclusion& exclusion, Positions& cases) const {
  cases.clear();
  if (visits(exclusion.patient) > 0) {
    cases.assign(by_patient_[exclusion.patient].begin(), by_patient_[exclusion.patient].end());
  } else if (exclusion.row >= 0) {
    cases.push_back(exclusion.row);
  }
}

size_t Precedents::visits(int32_t patient) const {
  return patient < 0 || reference_.patients.empty() ? 0 : by_patient_[patient].size();
}

Queries without(size_t feature, Queries queries) {
  Matrix values = *queries.values;
  for (size_t i = 0; i < values.rows(); ++i) values[i][feature] = missing_real;
  queries.values = std::make_shared<const Matrix>(std::move(values));
  return queries;
}

Positions labelled_rows(const Cases& cases, Context& context) {
  const Matrix& values = *cases.rows.values;
  const Positions used = used_features(cases.schema);
  Positions rows;
  size_t unlabelled = 0;
  size_t empty = 0;
  for (uint32_t row = 0; row < values.rows(); ++row) {
    const bool is_empty = all_of(used, [&](uint32_t j) { return is_missing(values[row][j]); });
    if (cases.rows.outcome[row] == missing_code) {
      unlabelled += is_empty ? 0 : 1;
    } else if (is_empty) {
      ++empty;
    } else {
      rows.push_back(row);
    }
  }
  const std::string outcome = in_quotes(cases.schema.outcome.value_or(""));
  if (rows.empty()) {
    fail(Fault::data, "a case base needs rows that have both features and a value of ", outcome,
         ", and there are none");
  }
  if (unlabelled > 0) {
    context.note(concat("Never used as precedents: ", counted(unlabelled, "row"),
                        " with no value of ", outcome, "."));
  }
  if (empty > 0) {
    context.note(concat("Never used as precedents: ", counted(empty, "row"),
                        " with an outcome but no value in any feature."));
  }
  return rows;
}

Positions without_outliers(const Cases& cases, const Precedents& precedents,
                           const DetectorOptions& detection, Context& context) {
  std::vector<bool> dropped(precedents.size());
  for (const Positions& members : precedents.cases_by_class()) {
    for (const uint32_t i : outliers_of_class(precedents, members, detection, cases, context)) {
      dropped[i] = true;
    }
  }
  Positions kept = take(precedents.rows(),
                        positions_where(dropped.size(), [&](uint32_t i) { return !dropped[i]; }));
  context.note(concat("drop_outliers set apart ", counted(precedents.size() - kept.size(), "case"),
                      " as unusual for their own outcome."));
  return kept;
}

}  // namespace odx
