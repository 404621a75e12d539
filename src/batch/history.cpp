#include "batch/history.hpp"

#include <unordered_set>

#include "base/distributions.hpp"
#include "base/hash.hpp"
#include "batch/patients.hpp"
#include "explain/history_quote.hpp"

namespace odx {
namespace {

constexpr uint32_t stored_row = UINT32_MAX;

// The same for lines that are simultaneous.
uint64_t hash_of_moment(const Line& line) {
  if (!is_missing(line.time)) return mix(line.test, cell_bits(line.time));
  return mix(mix(mix(line.test, line.visit), line.word), cell_bits(line.value));
}

// Where the table has a result, the model's own of that time is a copy, or has been corrected.
void add_stored_lines(const Model& model, uint32_t patient, std::vector<Line>& lines) {
  std::unordered_set<uint64_t> given;
  for (const Line& line : lines) given.insert(hash_of_moment(line));
  const auto count = static_cast<ptrdiff_t>(lines.size());
  for (const uint32_t row : model.patient_rows().of(patient))
    add_lines(model, model.rows, row, stored_row, lines);
  const auto is_given = [&](const Line& line) { return given.count(hash_of_moment(line)) > 0; };
  lines.erase(std::remove_if(lines.begin() + count, lines.end(), is_given), lines.end());
}

// One worker's way through patients.
class HistoryWorker {
 public:
  using Use = std::function<void(size_t, const RowInHistory&)>;
  HistoryWorker(const Model& model, bool is_training, const Use& use)
      : model_(model),
        is_training_(is_training),
        use_(use),
        record_{
            model, PatientJudge(model.history->model.tests(), model.history->model.history()), {}},
        rows_(model, *model.history) {}

  void judge(const BatchPatient& patient) {
    std::vector<Line>& lines = record_.lines;
    lines.clear();
    for (const uint32_t row : patient.rows) add_lines(model_, patient.table, row, row, lines);
    if (patient.stored >= 0 && model_.history->model.history() != History::none)
      add_stored_lines(model_, patient.stored, lines);
    judge_categories(patient);
    sort_into_series(lines);
    record_.judge.judge(lines.data(), lines.size());
    by_row_.clear();
    for (uint32_t i = 0; i < lines.size(); ++i) {
      const bool is_ours = model_.schema.is_long() ? !is_missing(record_.judge.ratio(i))
                                                   : record_.judge.depth(i) > 0;
      if (is_ours) by_row_.emplace_back(lines[i].row, i);
    }
    std::sort(by_row_.begin(), by_row_.end());
    for (const auto& [row, place] : patient.asked) {
      own_.clear();
      auto found = std::lower_bound(by_row_.begin(), by_row_.end(), std::pair(row, uint32_t{0}));
      for (; found != by_row_.end() && found->first == row; ++found) own_.push_back(found->second);
      const uint32_t depth = own_.empty() ? depth_of_categories(patient, row) : 0;
      if (own_.empty() && depth == 0) continue;
      const Exclusion exclusion =
          is_training_ ? Exclusion{model_.place[row], -1} : Exclusion{-1, patient.stored};
      use_(place, RowInHistory(record_, own_, {&rows_, &patient.table, row, exclusion, depth}));
    }
  }

 private:
  void judge_categories(const BatchPatient& patient) {
    if (model_.history->categories.empty()) return;
    std::vector<PatientRow> rows;
    add_rows(patient.table, patient.rows, false, rows);
    if (patient.stored >= 0)
      add_rows(model_.rows, model_.patient_rows().of(patient.stored), true, rows);
    rows_.begin_patient(std::move(rows));
    mended_rows_.clear();
    rows_.categories().mend_covariates(record_.lines, mended_rows_);
  }

  uint32_t depth_of_categories(const BatchPatient& patient, uint32_t row) {
    if (model_.schema.is_long() || !has_enough_cells(model_, patient.table, row)) return 0;
    return rows_.categories().depth((*patient.table.values)[row]);
  }

  const Model& model_;
  bool is_training_;
  const Use& use_;
  RowInHistory::Record record_;
  RowJudge rows_;
  std::deque<std::vector<double>> mended_rows_;
  std::vector<std::pair<uint32_t, uint32_t>> by_row_;
  Positions own_;
};

// The nearest line of the same test on one side of `i`, but for suspects; null if there is none.
const Line* neighbour(const RowInHistory::Record& record, size_t i, size_t step) {
  const std::vector<Line>& lines = record.lines;
  for (size_t at = i + step; at < lines.size() && lines[at].test == lines[i].test; at += step) {
    const bool is_alike = record.judge.is_predicted(at) == record.judge.is_predicted(i);
    if (is_alike && !are_simultaneous(lines[at], lines[i]) &&
        record.judge.ratio(at) < suspect_ratio)
      return &lines[at];
  }
  return nullptr;
}

const CategoryVerdict* verdict_in(const std::vector<CategoryVerdict>& verdicts, size_t cell) {
  const auto found = std::find_if(verdicts.begin(), verdicts.end(),
                                  [&](const CategoryVerdict& one) { return one.feature == cell; });
  return found == verdicts.end() ? nullptr : &*found;
}

Verdict verdict_of(const PatientHistory& history, double score, int32_t feature) {
  return {score, std::exp(-score), score >= history.threshold, false, feature};
}

Verdict with_identity(const PatientHistory& history, Verdict verdict, double mismatch) {
  verdict.p_same_patient = history.model.p_same_patient(mismatch);
  // About one tube in a thousand is mislabelled, as one value is wrong.
  verdict.is_misfiled = mismatch > -std::log(error_rate) && verdict.p_same_patient < 0.01;
  return verdict;
}

}  // namespace

RowInHistory::RowInHistory(const Record& record, const Positions& own, WideRow wide)
    : record_(record), own_(own), wide_(wide) {
  const Schema& schema = record.model.schema;
  const PatientHistory& history = *record.model.history;
  const PatientJudge& judge = record.judge;
  if (schema.is_long()) {
    ratios_ = {judge.ratio(own[0])};
    verdict_.score = history.model.surprise(ratios_[0], judge.depth(own[0]));
  } else {
    ratios_.assign(schema.features.size(), missing_real);
    uint32_t depth = wide.depth;
    for (const uint32_t i : own) {
      ratios_[feature_of(schema, record.lines[i])] = judge.ratio(i);
      depth = std::max(depth, judge.depth(i));
    }
    evidence_ = wide.judge->judge(*wide.table, wide.position, wide.exclusion, ratios_);
    verdict_.score = history.rows.surprise(evidence_.mean_ratio, depth);
  }
  for (uint32_t cell = 0; cell < ratios_.size(); ++cell) {
    if (is_missing(ratios_[cell])) continue;
    total_ += ratios_[cell];
    if (!(ratios_[leading_] >= ratios_[cell])) leading_ = cell;
  }
  const uint32_t feature = schema.is_long() ? record.lines[own[0]].test : leading_;
  verdict_ = verdict_of(history, verdict_.score, static_cast<int32_t>(feature));
}

Verdict RowInHistory::verdict_with_identity() const {
  return with_identity(*record_.model.history, verdict_, mismatch());
}

int64_t RowInHistory::line_of(size_t cell) const {
  if (record_.model.schema.is_long()) return own_[0];
  // They are in the order of the tests.
  const auto feature = [&](uint32_t i) {
    return feature_of(record_.model.schema, record_.lines[i]);
  };
  const auto found =
      std::partition_point(own_.begin(), own_.end(), [&](uint32_t i) { return feature(i) < cell; });
  if (found == own_.end() || feature(*found) != cell) return -1;
  // What only the cell model suspects, it explains.
  const double ratio = record_.judge.ratio(*found);
  return ratio < suspect_ratio && ratios_[cell] >= suspect_ratio ? -1 : int64_t{*found};
}

const CategoryVerdict* RowInHistory::change_of(size_t cell) const {
  return verdict_in(evidence_.changes, cell);
}

const CategoryVerdict* RowInHistory::category_of(size_t cell) const {
  if (evidence_.cells == nullptr || change_of(cell) != nullptr) return change_of(cell);
  if (!borne_out_) borne_out_ = wide_.judge->borne_out(wide_.cells(), evidence_, ratios_);
  return verdict_in(*borne_out_, cell);
}

double RowInHistory::contribution(size_t cell) const {
  return is_missing(ratios_[cell]) ? 0 : verdict_.score * (ratios_[cell] / total_);
}

// As a normal score, so that it means the same for every test.
double RowInHistory::deviation(size_t cell) const {
  const CategoryVerdict* category = category_of(cell);
  const double tail =
      category != nullptr ? category->chance / 2 : record_.judge.tail(line_of(cell));
  return tail >= 0.5 ? 0 : normal_tail_inverse(std::max(tail, 1e-300));
}

CellFinding RowInHistory::expect(size_t cell) const {
  if (const CategoryVerdict* category = category_of(cell)) {
    CellFinding finding{0, category->feature, FindingKind::none, wide_.cells()[cell]};
    finding.expected = category->expected;
    std::tie(finding.low, finding.high) = category->interval;
    finding.p_value = category->chance;
    finding.evidence = std::log(ratios_[cell]);
    finding.support = category->support;
    return finding;
  }
  const auto i = static_cast<size_t>(line_of(cell));
  const PatientJudge& judge = record_.judge;
  const Line& line = record_.lines[i];
  const HistoryModel& model = record_.model.history->model;
  const TestModel& test = model.tests()[line.test];
  CellFinding finding;
  finding.feature = feature_of(record_.model.schema, line);
  finding.value = line.value;
  finding.word = line.word;
  finding.p_value = std::exp(-model.surprise(judge.ratio(i), judge.depth(i)));
  finding.evidence = std::log(judge.ratio(i));
  finding.support = test.patients - 1;
  if (!judge.is_predicted(i)) {
    finding.expected_word = judge.expected_word(i);
    return finding;
  }
  finding.expected = test.numbers->scale.value_at(judge.prediction(i).quantile(0.5));
  return finding;
}

CellFinding RowInHistory::describe(size_t cell) const {
  CellFinding finding = expect(cell);
  const auto i = static_cast<size_t>(line_of(cell));
  if (category_of(cell) != nullptr || !record_.judge.is_predicted(i)) return finding;
  const TestModel& test = record_.model.history->model.tests()[record_.lines[i].test];
  const Prediction prediction = record_.judge.prediction(i);
  finding.low = test.numbers->scale.value_at(prediction.quantile(0.025));
  finding.high = test.numbers->scale.value_at(prediction.quantile(0.975));
  return finding;
}

CellFinding RowInHistory::diagnose_change(const CategoryVerdict& change) const {
  const Rows& table = *wide_.table;
  CellFinding finding = expect(change.feature);
  finding.kind = FindingKind::conflict;
  finding.history =
      history_quote(record_.model.schema, table,
                    table.times.empty() ? missing_real : table.times[wide_.position], change);
  return finding;
}

CellFinding RowInHistory::diagnose_cell(size_t cell) const {
  if (const CategoryVerdict* change = change_of(cell)) return diagnose_change(*change);
  const auto i = static_cast<size_t>(line_of(cell));
  const PatientJudge& judge = record_.judge;
  const Schema& schema = record_.model.schema;
  const HistoryModel& model = record_.model.history->model;
  const Line& line = record_.lines[i];
  CellFinding finding = describe(cell);
  if (judge.is_carried_forward(i)) {
    finding.kind = FindingKind::carried_forward;
    const Line* source = &line;
    while (are_simultaneous(*source, line)) --source;
    finding.history = copy_quote(schema, line, *source);
    return finding;
  }
  if (judge.depth(i) > 0) {
    const Line* after = model.history() == History::all ? neighbour(record_, i, 1) : nullptr;
    finding.history = history_quote(schema, line, neighbour(record_, i, SIZE_MAX), after);
  }
  if (!judge.is_predicted(i)) {
    finding.kind =
        judge.depth(i) > 0 && finding.evidence > 0 ? FindingKind::conflict : FindingKind::extreme;
    return finding;
  }
  int64_t other = judge.swapped_with(i);
  if (other >= 0) {
    finding.kind = FindingKind::swapped;
    finding.suggestion = record_.lines[other].value;
  } else {
    const TestModel& test = model.tests()[line.test];
    name_number(finding, test.numbers->scale, judge.prediction(i),
                line.value >= test.low && line.value <= test.high);
    if (finding.kind != FindingKind::extreme) other = judge.witness(i);
  }
  if (other >= 0) {
    finding.partner = static_cast<int32_t>(feature_of(schema, record_.lines[other]));
    finding.partner_value = record_.lines[other].value;
  }
  return finding;
}

std::vector<CellFinding> RowInHistory::errors() const {
  Positions wrong = positions_where(
      cells(), [&](uint32_t cell) { return cell == leading_ || ratios_[cell] > 1 / error_rate; });
  std::stable_sort(wrong.begin(), wrong.end(),
                   [&](uint32_t a, uint32_t b) { return ratios_[a] > ratios_[b]; });
  std::vector<CellFinding> found;
  const auto add = [&](const CellFinding& finding) {
    if (!contains(mapped(found, &CellFinding::feature), finding.feature)) found.push_back(finding);
  };
  for (const uint32_t cell : wrong) {
    if (can_diagnose(cell)) {
      add(diagnose_cell(cell));
      continue;
    }
    for (const CellFinding& finding :
         diagnose_row(*evidence_.cells, wide_.cells(), evidence_.fold, {cell})) {
      if (!can_diagnose(finding.feature)) add(finding);
    }
  }
  return found;
}

std::vector<CellFinding> RowInHistory::findings(bool all) const {
  std::vector<CellFinding> found;
  if (verdict_.outlier) found = errors();
  const Positions listed = mapped(found, &CellFinding::feature);
  for (uint32_t cell = 0; cell < cells(); ++cell) {
    if (record_.model.schema.is_long() ? !listed.empty() : contains(listed, cell)) continue;
    const int64_t i = line_of(cell);
    if (i >= 0 && record_.judge.is_carried_forward(i)) {
      found.push_back(diagnose_cell(cell));
    } else if (all && has_history(cell)) {
      found.push_back(describe(cell));
    } else if (all && !is_missing(wide_.cells()[cell]) &&
               !record_.model.schema.features[cell].is_watched) {
      found.push_back(describe_cell(*evidence_.cells, cell));
    }
  }
  return found;
}

std::vector<CellFinding> breached_lines(const Schema& schema, const Rows& rows) {
  std::vector<CellFinding> found;
  if (!schema.is_long() || schema.long_form->limits.empty()) return found;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    if (!schema.long_form->excludes(rows.tests[row], rows.results[row])) continue;
    found.push_back(
        {row, static_cast<uint32_t>(rows.tests[row]), FindingKind::limit, rows.results[row]});
  }
  return found;
}

void judge_by_history(const Model& model, const Batch& batch, const Context& context,
                      const std::function<void(size_t, const RowInHistory&)>& use) {
  if (!model.history) return;
  for_each_patient(model, batch, context, [&]() -> PatientUser {
    const auto worker = std::make_shared<HistoryWorker>(model, batch.is_training, use);
    return [worker](const BatchPatient& patient) { worker->judge(patient); };
  });
}

TrainingVerdicts judge_training_rows(const Model& model, const Context& context) {
  const size_t count = model.rows.size();
  TrainingVerdicts kept{Array<double>(count, missing_real), Array<double>(count, missing_real),
                        Array<int32_t>(model.schema.is_long() ? 0 : count, 0)};
  const Batch batch{true, all_positions(count), model.rows};
  judge_by_history(model, batch, context, [&](size_t row, const RowInHistory& judged) {
    kept.scores[row] = judged.verdict().score;
    kept.mismatches[row] = judged.mismatch();
    if (!kept.leading.empty()) kept.leading[row] = judged.verdict().feature;
  });
  return kept;
}

std::optional<Verdict> recalled_verdict(const Model& model, size_t row, bool is_whole) {
  const PatientHistory& history = *model.history;
  const TrainingVerdicts& kept = history.training;
  if (is_missing(kept.scores[row])) return std::nullopt;
  const int32_t feature = model.schema.is_long() ? model.rows.tests[row] : kept.leading[row];
  const Verdict verdict = verdict_of(history, kept.scores[row], feature);
  return is_whole ? with_identity(history, verdict, kept.mismatches[row]) : verdict;
}

}  // namespace odx
