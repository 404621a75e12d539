#include "model/patient_history.hpp"

#include <map>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "detectors/cells/cell_view.hpp"
#include "detectors/history/patient_judge.hpp"
#include "model/model.hpp"

namespace odx {
namespace {

const CellView* cells_of(const Model& model, int32_t group) {
  if (group < 0 || !model.groups[group].detector) return nullptr;
  return model.groups[group].detector->detector().cells();
}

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

std::vector<HeldOutScore> row_scores(const Model& model, std::vector<HeldOutScore> lines) {
  lines = filtered(std::move(lines), [](auto& line) { return line.depth > 0; });
  std::stable_sort(lines.begin(), lines.end(), [](auto& a, auto& b) {
    return std::pair(a.patient, a.row) < std::pair(b.patient, b.row);
  });
  const size_t width = model.schema.features.size();
  std::vector<HeldOutScore> rows;
  std::map<int32_t, CellJudge> judges;
  std::vector<double> ratios;
  for (size_t i = 0; i < lines.size();) {
    HeldOutScore& score = rows.emplace_back(lines[i]);
    ratios.assign(width, missing_real);
    for (; i < lines.size() && lines[i].row == score.row; ++i) {
      ratios[lines[i].test % width] = lines[i].ratio;
      score.depth = std::max(score.depth, lines[i].depth);
    }
    const int32_t group = group_of(model.rows, score.row);
    const CellView& cells = *cells_of(model, group);
    score.ratio = complete_ratios(judges.try_emplace(group, cells.model()).first->second,
                                  (*model.rows.values)[score.row],
                                  cells.fold_of({model.place[score.row], -1}), ratios);
  }
  return rows;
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
  const CellView* view = cells_of(model, group);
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

double complete_ratios(CellJudge& judge, const double* row, size_t fold,
                       std::vector<double>& ratios) {
  judge.judge(row, fold);
  // Of two cells that disagree, history knows better which is wrong.
  double blamed = suspect_ratio;
  for (const double ratio : ratios) blamed = ratio > blamed ? ratio : blamed;
  for (uint32_t j = 0; j < ratios.size(); ++j) {
    if (is_missing(row[j])) continue;
    if (is_missing(ratios[j])) {
      ratios[j] = judge.ratio(j);
    } else if (blamed == suspect_ratio || blamed == ratios[j]) {
      const double lasting = lasting_ratio(judge.ratio(j));
      if (lasting >= suspect_ratio) ratios[j] = std::max(ratios[j], lasting);
    }
  }
  double sum = 0;
  double count = 0;
  for (const double ratio : ratios) {
    sum += is_missing(ratio) ? 0 : ratio;
    count += is_missing(ratio) ? 0 : 1;
  }
  return sum / count;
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
  const PatientRecords records{
      test_count(model), choose_covariates(model, firsts),
      mapped(firsts, [&](uint32_t row) { return patient_hash(model, row); }), !schema.is_long(),
      [&](size_t patient, std::vector<Line>& lines) {
        for (const uint32_t row : model.patient_rows().of(firsts[patient]))
          add_lines(model, model.rows, row, row, lines);
      }};
  std::vector<HeldOutScore> held_out;
  PatientHistory history;
  history.model =
      HistoryModel::fit(records, schema.id ? options.history : History::none, context, held_out);
  if (schema.is_long()) return history;
  if (!any_of(history.model.tests(),
              [](const TestModel& test) { return test.numbers.has_value(); }))
    return std::nullopt;
  history.rows = DepthCalibration(row_scores(model, std::move(held_out)));
  return history;
}

bool PatientHistory::suits(const Model& owner) const {
  const auto is_known = [&](int32_t word) {
    return word == -1 || (owner.schema.is_long() &&
                          static_cast<size_t>(word) < owner.schema.long_form->words.size());
  };
  const size_t count = owner.rows.size();
  const auto is_feature = [&](int32_t j) {
    return static_cast<size_t>(j) < owner.schema.features.size();
  };
  return training.scores.size() == count && training.mismatches.size() == count &&
         training.leading.size() == (owner.schema.is_long() ? 0 : count) &&
         all_of(training.leading, is_feature) &&
         model.suits(test_count(owner), owner.schema.features.size()) &&
         all_of(model.tests(), [&](const TestModel& test) { return all_of(test.words, is_known); });
}

}  // namespace odx
