#include "model/row_judge.hpp"

#include <set>

#include "detectors/cells/cell_view.hpp"
#include "detectors/history/patient_judge.hpp"

namespace odx {
namespace {

// How many times a doubt lowers a chance, by multiplying the odds against it.
double factor_of(double chance, double doubt) {
  return std::min(chance, 1.0) + std::max(1 - chance, 0.0) * doubt;
}

// Missing if the urn has no say. A code that the cell model takes for a measurement has only its
// share among patients.
double chance_in_row(const CellJudge& cells, const SteadyColumn& column) {
  const uint32_t j = column.feature;
  if (is_missing(cells.ratio(j))) return missing_real;
  if (!cells.has_prediction(j)) return cells.chance(j);
  return column.urn.is_trait ? column.share_of(cells.value(j)) : missing_real;
}

CategoryVerdict verdict_on(const CellJudge& cells, const SteadyColumn& column,
                           const CategoryChange& change, double chance) {
  const double expected = change.expected;
  auto [low, high] = cells.interval(column.feature);
  if (!is_missing(low)) {
    low = column.urn.is_trait ? expected : std::min(low, expected);
    high = column.urn.is_trait ? expected : std::max(high, expected);
  }
  return {change, chance, cells.support(column.feature), {low, high}};
}

// The cell model's ratios go in the places that are missing, and in those where history vouches for
// what it takes for a lasting error.
double complete_ratios(const CellJudge& cells, const double* row, std::vector<double>& ratios) {
  // Of two cells that disagree, history knows better which is wrong.
  double blamed = suspect_ratio;
  for (const double ratio : ratios) blamed = ratio > blamed ? ratio : blamed;
  double sum = 0;
  double count = 0;
  for (uint32_t j = 0; j < ratios.size(); ++j) {
    if (is_missing(row[j])) continue;
    if (is_missing(ratios[j])) {
      ratios[j] = cells.ratio(j);
    } else if (cells.has_prediction(j) && (blamed == suspect_ratio || blamed == ratios[j])) {
      const double lasting = lasting_ratio(cells.ratio(j));
      if (lasting >= suspect_ratio) ratios[j] = std::max(ratios[j], lasting);
    }
    sum += is_missing(ratios[j]) ? 0 : ratios[j];
    count += is_missing(ratios[j]) ? 0 : 1;
  }
  return sum / count;
}

bool has_numbers(const Model& model, uint32_t row) {
  std::vector<Line> lines;
  add_lines(model, model.rows, row, row, lines);
  return !lines.empty();
}

}  // namespace

const CellView* cell_view(const Model& model, int32_t group) {
  if (group < 0 || !model.groups[group].detector) return nullptr;
  return model.groups[group].detector->detector().cells();
}

bool has_enough_cells(const Model& model, const Rows& rows, uint32_t row) {
  const int32_t group = group_of(rows, row);
  const double* values = (*rows.values)[row];
  return cell_view(model, group) != nullptr && has_cells(model.schema, values) &&
         !model.groups[group].detector->is_thin(values);
}

RowJudge::RowJudge(const Model& model, const PatientHistory& history)
    : model_(model),
      columns_(history.categories),
      categories_(columns_, model.schema.features.size(), history.model.history()) {}

void RowJudge::begin_patient(std::vector<PatientRow> rows) {
  categories_.judge(std::move(rows));
  group_ = -1;
  doubts_.clear();
}

void RowJudge::weigh_changes(const double* row, RowEvidence& evidence,
                             std::vector<double>& ratios) const {
  const CellJudge& cells = *evidence.cells;
  for (const CategoryChange& change : categories_.changes_of(row)) {
    const uint32_t j = change.feature;
    const SteadyColumn& column = *std::find_if(columns_.begin(), columns_.end(),
                                               [j](auto& one) { return one.feature == j; });
    const double alone = chance_in_row(cells, column);
    // The history of numbers can also say what was meant.
    if (is_missing(alone) || ratios[j] >= suspect_ratio) continue;
    const double factor = factor_of(alone, change.doubt);
    const double ratio = (cells.has_prediction(j) ? stray_share : cells.ratio(j)) * factor;
    if (ratio < ratios[j]) continue;
    ratios[j] = std::min(ratio, 1e250);
    if (factor > std::max(cells.ratio(j), 1.0) && alone / factor < 0.5)
      evidence.changes.push_back(verdict_on(cells, column, change, alone / factor));
  }
}

double RowJudge::ratio_in(const PatientRow& other, uint32_t feature, const RowEvidence& evidence) {
  if (other.group != group_) return missing_real;
  const auto [known, is_new] = known_ratios_.try_emplace(other.cells);
  if (is_new) {
    evidence.cells->judge(other.cells, evidence.fold);
    known->second = mapped(all_positions(model_.schema.features.size()),
                           [&](uint32_t j) { return evidence.cells->ratio(j); });
  }
  return known->second[feature];
}

// A category that the patient keeps is hardly wrong at this visit alone. It may have been entered
// wrongly once and copied to each, but then the other rows speak against it too. They are asked
// only about a ratio over 1, and so lower none below that.
void RowJudge::weigh_repeats(const double* row, const RowEvidence& evidence,
                             std::vector<double>& ratios) {
  CellJudge& cells = *evidence.cells;
  for (const SteadyColumn& column : columns_) {
    const uint32_t j = column.feature;
    const double alone = cells.ratio(j);
    if (!(alone > 1) || cells.has_prediction(j) || !is_missing(ratios[j])) continue;
    const auto [known, is_new] = known_repeats_.try_emplace(j);
    if (is_new) {
      known->second = categories_.repeats(
          column, [&](const PatientRow& other) { return ratio_in(other, j, evidence); });
      cells.judge(row, evidence.fold);
    }
    const auto repeat = known->second.find(row);
    if (repeat == known->second.end()) continue;
    const double at_this_visit = alone * factor_of(cells.chance(j), repeat->second.doubt);
    ratios[j] = std::min(alone, std::max({at_this_visit, repeat->second.ratio, 1.0}));
  }
}

std::vector<CategoryVerdict> RowJudge::borne_out(const double* row, const RowEvidence& evidence,
                                                 const std::vector<double>& ratios) {
  for (size_t k = doubts_.size(); k < columns_.size(); ++k)
    doubts_.push_back(categories_.repeats(columns_[k], [](const PatientRow&) { return 1.0; }));
  std::vector<CategoryVerdict> verdicts;
  for (size_t k = 0; k < columns_.size(); ++k) {
    const uint32_t j = columns_[k].feature;
    const auto repeat = doubts_[k].find(row);
    if (repeat == doubts_[k].end() || !(ratios[j] <= 1)) continue;
    const double doubt = repeat->second.doubt;
    const double alone = chance_in_row(*evidence.cells, columns_[k]);
    if (alone / factor_of(alone, doubt) > 0.5)
      verdicts.push_back(verdict_on(*evidence.cells, columns_[k], {row, j, doubt, row[j], {}}, 1));
  }
  return verdicts;
}

RowEvidence RowJudge::judge(const Rows& rows, uint32_t row, Exclusion exclusion,
                            std::vector<double>& ratios) {
  if (const int32_t group = group_of(rows, row); group != group_) {
    group_ = group;
    known_ratios_.clear();
    known_repeats_.clear();
  }
  const CellView& view = *cell_view(model_, group_);
  const double* values = (*rows.values)[row];
  RowEvidence evidence;
  evidence.cells = &judges_.try_emplace(group_, view.model()).first->second;
  evidence.fold = view.fold_of(exclusion);
  evidence.cells->judge(values, evidence.fold);
  weigh_changes(values, evidence, ratios);
  weigh_repeats(values, evidence, ratios);
  evidence.mean_ratio = complete_ratios(*evidence.cells, values, ratios);
  return evidence;
}

std::vector<HeldOutScore> row_scores(const Model& model, const PatientHistory& history,
                                     std::vector<HeldOutScore> lines, const Positions& others) {
  std::stable_sort(lines.begin(), lines.end(), [](auto& a, auto& b) {
    return std::pair(a.patient, a.row) < std::pair(b.patient, b.row);
  });
  const size_t width = model.schema.features.size();
  RowJudge judge(model, history);
  std::vector<HeldOutScore> scores;
  std::vector<double> ratios;
  std::set<uint32_t> done;
  auto next = lines.begin();
  const auto add_patient = [&](uint32_t first) {
    done.insert(first);
    judge.begin_patient(rows_of_patient(model, first));
    for (const uint32_t row : model.patient_rows().of(first)) {
      const auto begin = next;
      uint32_t depth = 0;
      ratios.assign(width, missing_real);
      for (; next != lines.end() && next->row == row; ++next) {
        if (next->depth > 0) ratios[next->test % width] = next->ratio;
        depth = std::max(depth, next->depth);
      }
      // Numbers that have no scores were left out of the sample.
      if (depth == 0 && (next != begin || !has_numbers(model, row)) &&
          has_enough_cells(model, model.rows, row))
        depth = judge.categories().depth((*model.rows.values)[row]);
      if (depth == 0) continue;
      const RowEvidence evidence = judge.judge(model.rows, row, {model.place[row], -1}, ratios);
      scores.push_back({evidence.mean_ratio, depth, first, row, 0});
    }
  };
  while (next != lines.end()) add_patient(model.patient_rows().first(next->row));
  for (const uint32_t first : others) {
    if (done.count(first) == 0) add_patient(first);
  }
  return scores;
}

}  // namespace odx
