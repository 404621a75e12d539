#include "model/patient_history.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "detectors/cells/cell_view.hpp"
#include "model/row_judge.hpp"

namespace odx {
namespace {

size_t test_count(const Model& model) {
  if (model.schema.is_long()) return model.schema.long_form->tests.size();
  return model.groups.size() * model.schema.features.size();
}

// The first row of each patient. A row with no id is a patient of its own.
Positions first_rows(const Model& model) {
  return positions_where(model.rows.size(), [&](uint32_t row) {
    const int32_t patient = model.patients.of_row(row);
    return patient < 0 || static_cast<uint32_t>(patient) == row;
  });
}

// By column: whether it is the same throughout nearly every visit of a long table. One that is not,
// such as a flag for abnormal, is about the line, and may give its result away.
std::vector<bool> constant_within_visits(const Model& model, const Positions& firsts) {
  const Matrix& values = *model.rows.values;
  std::vector<size_t> changes(values.columns(), 0);
  size_t pairs = 0;
  std::vector<std::pair<uint64_t, uint32_t>> rows;
  for (size_t k = 0; k < firsts.size() && values.columns() > 0; ++k) {
    rows.clear();
    for (const uint32_t row : model.patient_rows().of(firsts[k])) {
      rows.emplace_back(model.rows.times.empty() ? 0 : cell_bits(model.rows.times[row]), row);
    }
    std::sort(rows.begin(), rows.end());
    for (size_t begin = 0, end = 1; begin < rows.size(); begin = end++) {
      while (end < rows.size() && rows[end].first == rows[begin].first) ++end;
      pairs += end - begin > 1 ? 1 : 0;
      for (size_t j = 0; j < values.columns(); ++j) {
        const auto differs = [&](auto& entry) {
          return cell_bits(values[entry.second][j]) != cell_bits(values[rows[begin].second][j]);
        };
        changes[j] += std::any_of(&rows[begin], &rows[begin] + (end - begin), differs) ? 1 : 0;
      }
    }
  }
  return mapped(changes, [&](size_t count) { return 20 * count <= pairs; });
}

// A wide table's numbers are tests in their own right.
std::vector<Covariate> choose_covariates(const Model& model, const Positions& firsts) {
  const std::vector<Feature>& features = model.schema.features;
  const std::vector<bool> is_usable = model.schema.is_long()
                                          ? constant_within_visits(model, firsts)
                                          : mapped(features, &Feature::categorical);
  std::vector<Covariate> covariates;
  for (uint32_t j = 0; j < features.size(); ++j) {
    if (is_usable[j] && features[j].weight > 0) covariates.push_back({j, features[j].categorical});
  }
  return covariates;
}

uint64_t patient_hash(const Model& model, uint32_t row) {
  if (const auto key = model.rows.id ? id_key(*model.rows.id, row) : std::nullopt) {
    return hash_bytes(key->data(), key->size());
  }
  const Matrix& values = *model.rows.values;
  const uint64_t cells = hash_cells(values[row], values.columns());
  const uint64_t when = mix(cells, model.rows.times.empty() ? 0 : cell_bits(model.rows.times[row]));
  if (!model.schema.is_long()) return when;
  return mix(mix(mix(when, model.rows.tests[row]), model.rows.words[row]),
             cell_bits(model.rows.results[row]));
}

// With fewer patients who come again, or few such rows, there is no telling how values change.
bool has_repeat_visits(const Model& model, const Positions& firsts) {
  return model.rows.size() - firsts.size() >= fewest_results &&
         count_if(firsts, [&](uint32_t row) { return model.patient_rows().of(row).size() > 1; }) >=
             2;
}

// The first rows of some patients who come again, in the order of their hashes. They are enough to
// show that a category changes at fewer than one visit in a thousand.
Positions repeating_patients(const Model& model, const Positions& firsts,
                             const std::vector<uint64_t>& hashes) {
  constexpr size_t enough_patients = 100;
  constexpr size_t enough_rows = 10'000;
  const auto size = [&](uint32_t k) { return model.patient_rows().of(firsts[k]).size(); };
  Positions order = positions_where(firsts.size(), [&](uint32_t k) { return size(k) > 1; });
  std::stable_sort(order.begin(), order.end(),
                   [&](uint32_t a, uint32_t b) { return hashes[a] < hashes[b]; });
  size_t taken = 0;
  for (size_t rows = 0; taken < order.size() && (taken < enough_patients || rows < enough_rows);)
    rows += size(order[taken++]);
  order.resize(taken);
  return take(firsts, order);
}

// In a long table they only keep a wrong covariate from misleading.
std::vector<SteadyColumn> fit_categories(const Model& model, std::vector<Covariate> candidates,
                                         const Positions& sample, const Context& context) {
  const std::vector<Feature>& features = model.schema.features;
  for (uint32_t j = 0; j < features.size() && !model.schema.is_long(); ++j) {
    const Feature& feature = features[j];
    if (!feature.categorical && !feature.is_date && !feature.is_watched && feature.weight > 0 &&
        feature.name != model.schema.time)
      candidates.push_back({j, false});
  }
  if (candidates.empty()) return {};
  const auto patients =
      mapped(sample, [&](uint32_t first) { return rows_of_patient(model, first); });
  // A measurement that changes at all, as an age does, is left to the history of numbers.
  const auto has_states = [&](const SteadyColumn& column) {
    return model.schema.is_long() || column.urn.is_trait ||
           any_of(all_positions(model.groups.size()), [&](uint32_t group) {
             const CellView* view = cell_view(model, static_cast<int32_t>(group));
             return view != nullptr && view->model().columns[column.feature].states() > 1;
           });
  };
  return filtered(fit_steady_columns(candidates, patients, features.size(), context), has_states);
}

}  // namespace

void add_lines(const Model& model, const Rows& rows, uint32_t row, uint32_t tag,
               std::vector<Line>& lines) {
  const double* cells = (*rows.values)[row];
  Line line{
      rows.times.empty() ? missing_real : rows.times[row], missing_real, 0, cells, 0, -1, tag};
  if (model.schema.is_long()) {
    line.value = rows.results[row];
    line.word = rows.words[row];
    line.test = static_cast<uint32_t>(rows.tests[row]);
    if (model.schema.long_form->excludes(rows.tests[row], line.value)) return;
    if (line.test < test_count(model) && (line.word >= 0 || !is_missing(line.value)))
      lines.push_back(line);
    return;
  }
  const int32_t group = group_of(rows, row);
  const CellView* view = cell_view(model, group);
  if (view == nullptr) return;
  const size_t first = lines.size();
  const size_t width = model.schema.features.size();
  uint64_t visit = 0;
  for (size_t j = 0; j < width; ++j) {
    const ColumnModel& column = view->model().columns[j];
    const Feature& feature = model.schema.features[j];
    if (!column.is_measured || feature.is_date || feature.weight == 0 ||
        feature.name == model.schema.time || column.state_of(cells[j]) != column.values.size())
      continue;
    line.value = cells[j];
    line.test = static_cast<uint32_t>(group * width + j);
    lines.push_back(line);
    visit += mix(cell_bits(line.value), 0);
  }
  for (size_t i = first; i < lines.size(); ++i) lines[i].visit = visit;
}

uint32_t feature_of(const Schema& schema, const Line& line) {
  return schema.is_long() ? line.test : line.test % static_cast<uint32_t>(schema.features.size());
}

void add_rows(const Rows& rows, PositionLists::List chosen, bool is_stored,
              std::vector<PatientRow>& patient) {
  for (const uint32_t row : chosen) {
    patient.push_back({(*rows.values)[row], rows.times.empty() ? missing_real : rows.times[row],
                       group_of(rows, row), is_stored});
  }
}

std::vector<PatientRow> rows_of_patient(const Model& model, uint32_t first) {
  std::vector<PatientRow> rows;
  add_rows(model.rows, model.patient_rows().of(first), false, rows);
  return rows;
}

std::optional<PatientHistory> PatientHistory::fit(const Model& model, const FitOptions& options,
                                                  const Context& context) {
  const Schema& schema = model.schema;
  if (options.history == History::past && (!schema.id || !schema.time)) {
    fail(Fault::option, R"(history = "past" needs an "id" and a "time", to tell what came before)");
  }
  if (!schema.is_long() && (!schema.id || options.history == History::none)) return std::nullopt;
  const Positions firsts = first_rows(model);
  if (!schema.is_long() && !has_repeat_visits(model, firsts)) return std::nullopt;
  const History kind = schema.id ? options.history : History::none;
  PatientRecords records{test_count(model), choose_covariates(model, firsts),
                         mapped(firsts, [&](uint32_t row) { return patient_hash(model, row); }),
                         !schema.is_long(), nullptr};
  PatientHistory history;
  const Positions repeating = repeating_patients(model, firsts, records.patients);
  if (kind != History::none)
    history.categories = fit_categories(model, records.covariates, repeating, context);
  CategoryJudge categories(history.categories, schema.features.size(), kind);
  std::deque<std::vector<double>> mended_rows;
  records.read = [&](size_t patient, std::vector<Line>& lines) {
    for (const uint32_t row : model.patient_rows().of(firsts[patient]))
      add_lines(model, model.rows, row, row, lines);
    categories.judge(rows_of_patient(model, firsts[patient]));
    categories.mend_covariates(lines, mended_rows);
  };
  std::vector<HeldOutScore> held_out;
  history.model = HistoryModel::fit(records, kind, context, held_out);
  if (schema.is_long()) return history;
  const auto has_numbers = [](const TestModel& test) { return test.numbers.has_value(); };
  if (history.categories.empty() && !any_of(history.model.tests(), has_numbers))
    return std::nullopt;
  history.rows = DepthCalibration(row_scores(model, history, std::move(held_out), repeating));
  return history;
}

bool PatientHistory::suits(const Model& owner) const {
  const auto is_known = [&](int32_t word) {
    return word == -1 || (owner.schema.is_long() &&
                          static_cast<size_t>(word) < owner.schema.long_form->words.size());
  };
  const size_t count = owner.rows.size();
  const auto is_feature = [&](auto j) {
    return static_cast<size_t>(j) < owner.schema.features.size();
  };
  return training.scores.size() == count && training.mismatches.size() == count &&
         training.leading.size() == (owner.schema.is_long() ? 0 : count) &&
         all_of(training.leading, is_feature) &&
         all_of(mapped(categories, &SteadyColumn::feature), is_feature) &&
         model.suits(test_count(owner), owner.schema.features.size()) &&
         all_of(model.tests(), [&](const TestModel& test) { return all_of(test.words, is_known); });
}

}  // namespace odx
