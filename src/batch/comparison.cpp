#include "batch/comparison.hpp"

#include <unordered_map>

#include "base/columns.hpp"
#include "base/error.hpp"
#include "base/quantiles.hpp"
#include "batch/unmatched.hpp"
#include "schema/infer/infer_column.hpp"
#include "schema/read/headings.hpp"

namespace odx {
namespace {

constexpr size_t least_batch = 5;
// A sick patient can be further out than any correlation in training suggests.
constexpr double least_correlation = 0.1;

// One number for each row of a table.
struct Strand {
  const double* first;
  size_t stride;

  double operator[](size_t row) const { return first[row * stride]; }
  std::vector<double> observed(const Positions& rows) const {
    return filtered(mapped(rows, [&](size_t row) { return (*this)[row]; }),
                    std::not_fn(is_missing));
  }
};

// Some rows of the training table or of the batch.
struct Side {
  Positions rows;
  double patient_rows = 1;

  Side(Positions chosen, const Patients& patients) : rows(std::move(chosen)) {
    if (patients.by_row().empty() || rows.empty()) return;
    std::unordered_map<int32_t, double> counts;
    double pairs = 0;
    for (const uint32_t row : rows) {
      if (patients.of_row(row) >= 0) pairs += 2 * counts[patients.of_row(row)]++;
    }
    patient_rows += pairs / static_cast<double>(rows.size());
  }
};

// Between two values of one patient, by their places among the landmarks. With too few pairs to
// tell, it is taken for 1.
double intraclass_correlation(const Feature& feature, Strand values, const Positions& rows,
                              const Patients& patients) {
  struct Sums {
    double count = 0;
    double sum = 0;
  };
  std::unordered_map<int32_t, Sums> earlier;
  Sums all;
  double squares = 0;
  Sums pairs;  // with the sum of the products
  double pair_sum = 0;
  for (const uint32_t row : rows) {
    if (is_missing(values[row]) || patients.of_row(row) < 0) continue;
    const auto place = static_cast<double>(count_below(feature.landmarks, values[row]));
    Sums& own = earlier[patients.of_row(row)];
    pairs = {pairs.count + own.count, pairs.sum + place * own.sum};
    pair_sum += own.sum + own.count * place;
    own = {own.count + 1, own.sum + place};
    all = {all.count + 1, all.sum + place};
    squares += place * place;
  }
  constexpr size_t fewest_patients = 20;
  const size_t repeating = count_if(earlier, [](const auto& own) { return own.second.count > 1; });
  const double mean = all.sum / all.count;
  const double variance = squares / all.count - mean * mean;
  if (repeating < fewest_patients || !(variance > 0)) return 1;
  const double covariance = (pairs.sum - mean * pair_sum) / pairs.count + mean * mean;
  return std::clamp(covariance / variance, 0.0, 1.0);
}

// Blank rows are left out, unless there is nothing else.
Positions rows_to_check(const Rows& batch) {
  const Matrix& values = *batch.values;
  const Positions filled = positions_where(batch.size(), [&](size_t row) {
    return (!batch.tests.empty() && batch.tests[row] >= 0) ||
           !std::all_of(values[row], values[row] + values.columns(), is_missing);
  });
  return filled.empty() ? all_positions(batch.size()) : filled;
}

class BatchCheck {
 public:
  // The batch has the model's features at `features`.
  BatchCheck(const Model& model, const Rows& batch, Positions features, const Context& context)
      : model_(model),
        batch_(batch),
        features_(std::move(features)),
        context_(context),
        patients_(batch.id),
        comparisons_(used_features(model.schema).size()) {}

  std::vector<BatchProblem> run() && {
    const Side batch(rows_to_check(batch_), patients_);
    if (batch.rows.size() < least_batch) return {};
    keep(unmatched_ids(model_, patients_));
    if (model_.needs_whole_patients()) check_history(batch);
    if (model_.schema.is_long()) check_tests();
    if (batch_.group.empty()) {
      check_columns(batch);
    } else {
      check_groups();
    }
    mention_breaches();
    return std::move(problems_);
  }

 private:
  Strand trained(size_t j) const {
    return {model_.rows.values->data() + features_[j], model_.rows.values->columns()};
  }
  Strand given(size_t j) const { return {batch_.values->data() + j, features_.size()}; }

  // Most columns pass even as if a patient's values were all but independent.
  std::optional<BatchProblem> compare(Comparison comparison, Strand training,
                                      const Positions& rows) const {
    std::optional<BatchProblem> problem = check_feature(comparison);
    const bool repeats = comparison.training.patient_rows > 1 || comparison.batch.patient_rows > 1;
    if (!problem || !repeats || comparison.feature.categorical) return problem;
    comparison.correlation +=
        (1 - least_correlation) *
        intraclass_correlation(comparison.feature, training, rows, model_.patients);
    return check_feature(comparison);
  }

  // Against some of the training rows, for which no feature has been described.
  std::optional<BatchProblem> compare_part(const Feature& whole, Strand training,
                                           const Side& before, Strand batch,
                                           const Side& now) const {
    std::vector<double> known = training.observed(before.rows);
    if (whole.is_watched || known.size() < least_batch) return std::nullopt;
    Feature feature;
    feature.name = whole.name;
    feature.categorical = whole.categorical;
    feature.is_date = whole.is_date;
    if (whole.categorical) {
      std::vector<size_t>& counts = feature.counts;
      counts.resize(whole.counts.size());
      for (const double code : known) ++counts[static_cast<size_t>(code)];
      feature.typical =
          static_cast<double>(std::max_element(counts.begin(), counts.end()) - counts.begin());
    } else {
      set_landmarks(known, feature);
    }
    const std::vector<double> values = batch.observed(now.rows);
    return compare({feature,
                    {before.rows.size(), known.size(), before.patient_rows},
                    values,
                    {now.rows.size(), values.size(), now.patient_rows},
                    comparisons_,
                    least_correlation},
                   training, before.rows);
  }

  void check_columns(const Side& now) {
    if (features_.empty()) return;
    const Schema& schema = model_.schema;
    const Side before(all_positions(model_.patients.by_row().size()), model_.patients);
    std::vector<std::optional<BatchProblem>> found(features_.size());
    for_each_column(
        *batch_.values, "checking", context_, [&](size_t j, std::vector<double>& values) {
          const Feature& feature = schema.features[features_[j]];
          if (feature.is_watched) return;
          const size_t observed = schema.filled_rows - schema.sources[feature.source].missing;
          found[j] = compare({feature,
                              {schema.filled_rows, observed, before.patient_rows},
                              values,
                              {now.rows.size(), values.size(), now.patient_rows},
                              comparisons_,
                              least_correlation},
                             trained(j), before.rows);
        });
    keep(found);
  }

  // Without these a row is still judged, but far less sharply.
  void check_history(const Side& now) {
    if (model_.history->model.history() == History::none) return;
    const auto check = [&](const std::string& name, const auto& had, const auto& has) {
      const std::vector<double> values(count_if(now.rows, has), 0);
      if (values.size() == now.rows.size()) return;
      const Side before(all_positions(model_.rows.size()), model_.patients);
      const size_t known = count_if(before.rows, had);
      Feature named;
      named.name = name;
      named.categorical = true;
      named.counts = {known};
      named.typical = 0;
      std::optional<BatchProblem> problem =
          check_feature({named,
                         {before.rows.size(), known, before.patient_rows},
                         values,
                         {now.rows.size(), values.size(), now.patient_rows},
                         comparisons_ + 2,
                         1});
      if (!problem) return;
      problem->detail += "; such rows have less of a history to be compared with";
      problems_.push_back(std::move(*problem));
    };
    check(
        *model_.schema.id, [&](uint32_t row) { return model_.patients.of_row(row) >= 0; },
        [&](uint32_t row) { return patients_.of_row(row) >= 0; });
    if (!model_.schema.time) return;
    check(
        *model_.schema.time, [&](uint32_t row) { return !is_missing(model_.rows.times[row]); },
        [&](uint32_t row) { return !is_missing(batch_.times[row]); });
    if (features_.size() == model_.schema.features.size()) keep(unmatched_times(model_, batch_));
  }

  void check_tests() {
    const std::vector<Label>& tests = model_.schema.long_form->tests;
    const size_t all = tests.size() + batch_.unseen_tests.size();
    const PositionLists before = PositionLists::by_key(tests.size(), model_.rows.tests);
    const PositionLists now = PositionLists::by_key(all, batch_.tests);
    const Positions common =
        positions_where(all, [&](size_t test) { return now[test].size() >= least_batch; });
    comparisons_ += common.size();
    std::vector<std::optional<BatchProblem>> found(common.size());
    parallel_each(context_, "checking", common.size(), 4, [&](size_t i, size_t) {
      const uint32_t test = common[i];
      if (test >= tests.size()) {
        found[i] = new_unit(batch_.unseen_tests[test - tests.size()], now[test].size());
        return;
      }
      Feature named;
      named.name = tests[test].name;
      found[i] = compare_part(named, {model_.rows.results.data(), 1},
                              {{before[test].begin(), before[test].end()}, model_.patients},
                              {batch_.results.data(), 1},
                              {{now[test].begin(), now[test].end()}, patients_});
    });
    keep(found);
    note_new_tests(now);
  }

  bool is_known_by_name(const Label& test) const {
    return any_of(model_.schema.long_form->tests,
                  [&](const Label& known) { return are_alike(known.name, test.name); });
  }

  std::optional<BatchProblem> new_unit(const Label& test, size_t lines) const {
    if (!is_known_by_name(test)) return std::nullopt;
    return BatchProblem{test.name, "units",
                        concat(counted(lines, "line"),
                               " have a unit that it never had in training, "
                               "and are not judged")};
  }

  // A patient with a rare illness brings a few; many mean that the tests were named anew.
  void note_new_tests(const PositionLists& now) {
    const Schema& schema = model_.schema;
    size_t lines = 0;
    for (size_t i = 0; i < batch_.unseen_tests.size(); ++i) {
      const size_t count = now[schema.long_form->tests.size() + i].size();
      if (count < least_batch || !is_known_by_name(batch_.unseen_tests[i])) lines += count;
    }
    if (lines < least_batch || 20 * lines < batch_.size()) return;
    const auto tests = std::find_if(schema.sources.begin(), schema.sources.end(),
                                    [](const Source& source) { return source.role == Role::test; });
    const double share = static_cast<double>(lines) / static_cast<double>(batch_.size());
    problems_.push_back({tests->name, "categories",
                         concat(rounded_text(100 * share, 2),
                                "% of its values are tests that the model has not seen")});
  }

  // A change to many small groups shows only in all of them together. They are held against
  // training rows in the same mix, since a batch may have only some of the groups.
  void check_groups() {
    const std::vector<Group>& groups = model_.groups;
    const PositionLists now = PositionLists::by_key(groups.size(), batch_.group);
    const Positions common = positions_where(groups.size(), [&](size_t group) {
      return now[group].size() >= least_batch && groups[group].detector;
    });
    const size_t width = features_.size();
    comparisons_ *= common.size() + 1;
    std::vector<std::optional<BatchProblem>> found(width * (common.size() + 1));
    const auto compare_all = [&](size_t slot, const Side& before, const Side& batch, auto skips) {
      for (size_t j = 0; j < width; ++j) {
        if (skips(j)) continue;
        found[slot * width + j] =
            compare_part(model_.schema.features[features_[j]], trained(j), before, given(j), batch);
      }
    };
    parallel_each(context_, "checking", common.size(), 1, [&](size_t i, size_t) {
      const PositionLists::List rows = now[common[i]];
      compare_all(i, {groups[common[i]].rows, model_.patients},
                  {{rows.begin(), rows.end()}, patients_}, [](size_t) { return false; });
    });
    std::vector<bool> is_named(width);
    for (size_t at = 0; at < width * common.size(); ++at) {
      if (!found[at]) continue;
      found[at]->group = model_.schema.groups[common[at / width]];
      is_named[at % width] = true;
    }
    const auto [before, batch] = same_mix(now);
    if (batch.size() >= least_batch) {
      compare_all(common.size(), {before, model_.patients}, {batch, patients_},
                  [&](size_t j) { return is_named[j]; });
    }
    keep(found);
  }

  // So many training rows of each group for each of its rows in the batch, evenly spaced.
  std::pair<Positions, Positions> same_mix(const PositionLists& now) const {
    constexpr size_t enough_rows = 5'000;
    const size_t times =
        std::min(enough_rows, model_.rows.size()) / std::max<size_t>(now.all().size(), 1) + 1;
    std::pair<Positions, Positions> mix;
    for (size_t group = 0; group < model_.groups.size(); ++group) {
      const Positions& rows = model_.groups[group].rows;
      if (rows.empty()) continue;
      const size_t wanted = times * now[group].size();
      for (size_t i = 0; i < wanted; ++i) mix.first.push_back(rows[i * rows.size() / wanted]);
      mix.second.insert(mix.second.end(), now[group].begin(), now[group].end());
    }
    return mix;
  }

  void mention_breaches() {
    std::unordered_map<std::string_view, size_t> counts;
    for (const Breach& breach : batch_.breaches) {
      ++counts[model_.schema.features[features_[breach.feature]].name];
    }
    for (BatchProblem& problem : problems_) {
      if (counts.count(problem.name) == 0 || !problem.group.empty()) continue;
      problem.detail += concat(" (counting as missing ", counted(counts[problem.name], "value"),
                               " outside its limits)");
    }
  }

  void keep(std::optional<BatchProblem> problem) {
    if (problem) problems_.push_back(std::move(*problem));
  }

  void keep(std::vector<std::optional<BatchProblem>>& found) {
    for (std::optional<BatchProblem>& problem : found) keep(std::move(problem));
  }

  const Model& model_;
  const Rows& batch_;
  Positions features_;
  const Context& context_;
  Patients patients_;
  size_t comparisons_;
  std::vector<BatchProblem> problems_;
};

}  // namespace

std::vector<BatchProblem> check_batch(const Model& model, const Rows& batch, Context& context) {
  if (batch.size() < least_batch) return {};
  return BatchCheck(model, batch, all_positions(model.schema.features.size()), context).run();
}

std::vector<BatchProblem> check_table(const Model& model, const Table& batch, Context& context) {
  // The schema without the columns that the batch lacks.
  Schema present = model.schema;
  std::vector<BatchProblem> problems;
  ColumnFinder finder(batch);
  bool has_groups = true;
  bool has_results = true;
  std::vector<bool> is_optional(present.sources.size());
  for (const Feature& feature : present.features) is_optional[feature.source] = feature.is_watched;
  for (Source& source : present.sources) {
    if (is_optional[&source - present.sources.data()]) continue;
    const bool is_of_results = source.role >= (present.is_long() ? Role::time : Role::test);
    const bool is_grouping = contains(present.by, source.name);
    if (source.role > Role::categorical && !is_of_results && !is_grouping) continue;
    if (finder.find(source) != nullptr) continue;
    if (source.role != Role::outcome)
      problems.push_back({source.name, "missing", "the table has no such column"});
    has_groups = has_groups && !is_grouping;
    has_results = has_results && !is_of_results;
    source.role = Role::ignored;
  }
  if (!has_results) return problems;
  Positions features = positions_where(present.features.size(), [&](size_t j) {
    return present.sources[present.features[j].source].role != Role::ignored;
  });
  present.features = take(present.features, features);
  const Rows rows = read_new_table(present, batch, {has_groups, false}, context);
  for (BatchProblem& problem : BatchCheck(model, rows, std::move(features), context).run()) {
    problems.push_back(std::move(problem));
  }
  return problems;
}

std::vector<std::string> changed_names(const std::vector<BatchProblem>& problems) {
  std::vector<std::string> names;
  for (const BatchProblem& problem : problems) {
    if (!contains(names, problem.name)) names.push_back(problem.name);
  }
  return names;
}

}  // namespace odx
