#include "cbr/precedents.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"

namespace odx {
namespace {

// A smaller class cannot tell its outliers from its variety.
constexpr size_t fewest_cases_screened = 10;

Positions outliers_of_class(const Precedents& precedents, const Positions& members,
                            const ScreenOptions& screening, const Cases& cases,
                            const Context& context) {
  if (members.size() < fewest_cases_screened) return {};
  Population population = precedents.population().take(members);
  population.scaling =
      Scaling::fit(cases.schema.features, *population.values, screening.scale, context);
  std::unique_ptr<const Screen> screen;
  try {
    screen = Screen::fit(std::move(population), screening, context);
  } catch (const Error& error) {
    // A class that is too small for the detector's options is kept whole.
    if (error.fault() != Fault::data && error.fault() != Fault::option) throw;
    return {};
  }
  Positions outliers;
  for (size_t i = 0; i < members.size(); ++i) {
    if (screen->training_verdict(i).outlier) outliers.push_back(members[i]);
  }
  if (2 * outliers.size() >= members.size()) outliers.clear();
  return outliers;
}

}  // namespace

Precedents::Precedents(const Cases& cases, Positions rows, Scaling scaling)
    : rows_(std::move(rows)),
      case_of_(cases.rows.size(), -1),
      class_sizes_(cases.schema.outcomes.labels.size()),
      named_order_(all_positions(cases.schema.features.size())) {
  population_ = {cases.rows.values, cases.owners, std::move(scaling)};
  if (size() < cases.rows.size()) population_ = population_.take(rows_);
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

  if (population_.owners.empty()) return;
  owner_start_.assign(cases.rows.size() + 2, 0);
  for (const int32_t owner : population_.owners) {
    if (owner >= 0) ++owner_start_[owner + 2];
  }
  std::partial_sum(owner_start_.begin(), owner_start_.end(), owner_start_.begin());
  owned_.resize(owner_start_.back());
  for (uint32_t i = 0; i < size(); ++i) {
    if (population_.owner(i) >= 0) owned_[owner_start_[population_.owner(i) + 1]++] = i;
  }
}

std::vector<Positions> Precedents::cases_by_class() const {
  std::vector<Positions> members(class_count());
  for (uint32_t i = 0; i < size(); ++i) members[classes_[i]].push_back(i);
  return members;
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
  if (visits(exclusion.owner) > 0) {
    cases.assign(owned_.begin() + owner_start_[exclusion.owner],
                 owned_.begin() + owner_start_[exclusion.owner + 1]);
  } else if (exclusion.row >= 0) {
    cases.push_back(exclusion.row);
  }
}

size_t Precedents::visits(int32_t owner) const {
  if (owner < 0 || owned_.empty()) return 0;
  return owner_start_[owner + 1] - owner_start_[owner];
}

Positions labelled_rows(const Cases& cases, Context& context) {
  const Matrix& values = *cases.rows.values;
  Positions rows;
  size_t unlabelled = 0;
  size_t empty = 0;
  for (uint32_t row = 0; row < values.rows(); ++row) {
    const bool is_empty = std::all_of(values[row], values[row] + values.columns(), is_missing);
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
                           const ScreenOptions& screening, Context& context) {
  std::vector<bool> dropped(precedents.size());
  for (const Positions& members : precedents.cases_by_class()) {
    for (const uint32_t i : outliers_of_class(precedents, members, screening, cases, context)) {
      dropped[i] = true;
    }
  }
  Positions kept;
  for (size_t i = 0; i < precedents.size(); ++i) {
    if (!dropped[i]) kept.push_back(precedents.rows()[i]);
  }
  context.note(concat("drop_outliers set apart ", counted(precedents.size() - kept.size(), "case"),
                      " as unusual for their own outcome."));
  return kept;
}

}  // namespace odx
