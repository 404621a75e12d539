#include "batch/assessment.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "batch/history.hpp"

#include "base/limits.hpp"

namespace odx {
namespace {

std::vector<GroupQueries> queries_by_group(const Model& model, const Batch& batch,
                                           bool leave_twin_out) {
  std::map<int32_t, Positions> members;
  for (uint32_t row = 0; row < batch.size(); ++row) {
    if (detector_of(model, batch.rows, row) != nullptr &&
        has_cells(model.schema, (*batch.rows.values)[row])) {
      members[group_of(batch.rows, row)].push_back(row);
    }
  }
  if (members.empty()) return {};
  const Queries all = batch.queries(model, leave_twin_out);
  std::vector<GroupQueries> parts;
  for (auto& [group, rows] : members) {
    Queries queries{rows.size() == batch.size()
                        ? all.values
                        : std::make_shared<const Matrix>(all.values->take(rows)),
                    take(all.exclusions, rows)};
    for (Exclusion& exclusion : queries.exclusions) {
      if (exclusion.row >= 0) exclusion.row = model.place[exclusion.row];
    }
    parts.push_back({&model.groups[group], std::move(rows), std::move(queries)});
  }
  return parts;
}

// Calls use(row, finding, verdict), from any thread, for each row that a detector can look at.
template <class Use>
void assess_batch(const Model& model, const Batch& batch, Detail detail, const Context& context,
                  const Use& use) {
  for_each_group(model, batch, true, context, [&](const GroupQueries& part, const Context& own) {
    const CalibratedDetector& detector = *part.group->detector;
    detector.detector().assess(part.queries, detail, own, [&](size_t i, const Finding& finding) {
      use(part.rows[i], finding, detector.judge((*part.queries.values)[i], finding));
    });
  });
}

// An impossible value flags its row, whatever the detector made of the other cells. Each adds more
// to the score than all of those, and enough to pass the threshold. Returns what each adds.
double overrule(const CalibratedDetector* detector, const std::vector<Breach>& breaches,
                Verdict& verdict) {
  const double rest = verdict.is_judged() ? verdict.score : 0;
  const double threshold = detector != nullptr ? detector->threshold() : 0;
  const double each = rest + (std::isfinite(threshold) ? std::max(threshold, 1.0) : 1);
  verdict.score = rest + each * static_cast<double>(breaches.size());
  verdict.p_value = 0;
  verdict.outlier = true;
  verdict.feature = static_cast<int32_t>(breaches.front().feature);
  return each;
}

// Calls use(row, its breaches) for each row that has any.
template <class Use>
void for_each_breached_row(const Rows& rows, const Use& use) {
  for (size_t i = 0; i < rows.breaches.size();) {
    const std::vector<Breach> breaches = rows.breaches_of(rows.breaches[i].row);
    use(breaches.front().row, breaches);
    i += breaches.size();
  }
}

void explain_breaches(const Model& model, const Rows& rows, Explanations& found) {
  for_each_breached_row(rows, [&](size_t row, const std::vector<Breach>& breaches) {
    const CalibratedDetector* detector = detector_of(model, rows, row);
    double* contribution = found.contribution[row];
    std::replace_if(contribution, contribution + found.contribution.columns(), is_missing, 0);
    const double each = overrule(detector, breaches, found.verdicts[row]);
    for (const auto& [unused, j, value] : breaches) {
      contribution[j] += each;
      found.expected[row][j] = missing_real;
      if (detector == nullptr) continue;
      const FeatureScale& scale = detector->reference().scaling.features[j];
      found.deviation[row][j] =
          std::min(std::abs(value - scale.median) / scale.spread, limits::magnitude);
    }
  });
}

// A share of the rows to flag is a share of them all, with a history or without.
void flag_as_history_does(const Model& model, std::vector<Verdict>& verdicts) {
  if (!model.history || model.history->alpha) return;
  for (Verdict& verdict : verdicts) verdict.outlier = verdict.score >= model.history->threshold;
}

// Of a long table's line whose result is outside its limits. No other p-value is as small as its
// score says.
Verdict breach_verdict(const Rows& rows, size_t row) {
  Verdict verdict{-std::log(std::numeric_limits<double>::min()), 0, true};
  verdict.feature = rows.tests[row];
  return verdict;
}

void overrule_all(const Model& model, const Rows& rows, std::vector<Verdict>& verdicts) {
  for_each_breached_row(rows, [&](size_t row, const std::vector<Breach>& breaches) {
    overrule(detector_of(model, rows, row), breaches, verdicts[row]);
  });
  for (const CellFinding& breach : breached_lines(model.schema, rows))
    verdicts[breach.row] = breach_verdict(rows, breach.row);
}

// For a row that history flags. A value outside its limits speaks for itself.
void keep_leading(const Rows& rows, size_t row, const RowInHistory& judged, std::mutex& mutex,
                  LeadingFindings& leading) {
  if (!judged.verdict().outlier || !rows.breaches_of(row).empty()) return;
  CellFinding finding = judged.findings(false).front();
  finding.row = static_cast<uint32_t>(row);
  const std::lock_guard<std::mutex> lock(mutex);
  leading.emplace(row, std::move(finding));
}

void explain_by_history(const Model& model, const Batch& batch, const Context& context,
                        Explanations& found) {
  flag_as_history_does(model, found.verdicts);
  const size_t width = found.deviation.columns();
  if (model.history) found.by_history.resize(batch.size() * width);
  std::mutex mutex;
  judge_by_history(model, batch, context, [&](size_t row, const RowInHistory& judged) {
    found.verdicts[row] = judged.verdict_with_identity();
    for (size_t cell = 0; cell < judged.cells(); ++cell) {
      found.contribution[row][cell] = judged.contribution(cell);
      if (!judged.has_history(cell)) continue;
      const CellFinding finding = judged.expect(cell);
      found.deviation[row][cell] = judged.deviation(cell);
      found.by_history[row * width + cell] = 1;
      found.expected[row][cell] =
          finding.expected_word >= 0 ? finding.expected_word : finding.expected;
      found.support[row][cell] = finding.support;
    }
    keep_leading(batch.rows, row, judged, mutex, found.leading);
  });
  for (const CellFinding& breach : breached_lines(model.schema, batch.rows)) {
    found.verdicts[breach.row] = breach_verdict(batch.rows, breach.row);
    found.contribution[breach.row][0] = found.verdicts[breach.row].score;
    found.deviation[breach.row][0] = limits::magnitude;
    found.leading.emplace(breach.row, breach);
  }
}

Verdict stored_verdict(const Model& model, size_t row) {
  const CalibratedDetector* detector = detector_of(model, model.rows, row);
  const int32_t place = model.place[row];
  return detector != nullptr && place >= 0 ? detector->training_verdict(place) : Verdict();
}

}  // namespace

const CalibratedDetector* detector_of(const Model& model, const Rows& rows, size_t row) {
  const int32_t group = group_of(rows, row);
  return group < 0 ? nullptr : model.groups[group].detector.get();
}

void for_each_group(const Model& model, const Batch& batch, bool leave_twin_out,
                    const Context& context,
                    const std::function<void(const GroupQueries&, const Context&)>& use) {
  const std::vector<GroupQueries> parts = queries_by_group(model, batch, leave_twin_out);
  std::vector<size_t> cells;
  cells.reserve(parts.size());
  for (const GroupQueries& part : parts) {
    // A search may first have to index the group.
    cells.push_back((part.rows.size() + part.group->rows.size()) * model.schema.features.size());
  }
  for_each_job(context, "groups", cells,
               [&](size_t part, const Context& own) { use(parts[part], own); });
}

namespace {

std::vector<Verdict> detector_verdicts(const Model& model, const Batch& batch,
                                       const Context& context) {
  std::vector<Verdict> verdicts(batch.size());
  if (!batch.is_training) {
    assess_batch(
        model, batch, Detail::parts, context,
        [&](size_t row, const Finding&, const Verdict& verdict) { verdicts[row] = verdict; });
  } else {
    parallel_each(context, "scoring", batch.size(), 50'000, [&](size_t row, size_t) {
      verdicts[row] = stored_verdict(model, batch.positions[row]);
    });
  }
  flag_as_history_does(model, verdicts);
  return verdicts;
}

// Of training rows. Only the patients of those that are flagged are judged again, for the findings.
void recall_history(const Model& model, const Batch& batch, const Context& context,
                    std::vector<Verdict>& verdicts, LeadingFindings* leading) {
  parallel_each(context, "scoring", batch.size(), 50'000, [&](size_t row, size_t) {
    const auto recalled = recalled_verdict(model, batch.positions[row], leading != nullptr);
    if (recalled) verdicts[row] = *recalled;
  });
  if (leading == nullptr) return;
  const Positions flagged =
      positions_where(batch.size(), [&](uint32_t row) { return verdicts[row].outlier; });
  if (flagged.empty()) return;
  std::mutex mutex;
  judge_by_history(model, batch.take(flagged), context, [&](size_t i, const RowInHistory& judged) {
    keep_leading(batch.rows, flagged[i], judged, mutex, *leading);
  });
}

}  // namespace

std::vector<Verdict> judge_alone(const Model& model, const Batch& batch, const Context& context) {
  std::vector<Verdict> verdicts = detector_verdicts(model, batch, context);
  overrule_all(model, batch.rows, verdicts);
  return verdicts;
}

Tally training_tally(const Model& model) {
  if (model.history) return {model.history->judged, model.history->flagged};
  Tally tally;
  for (const Group& group : model.groups) {
    if (!group.detector) continue;
    tally.judged += group.detector->tally().judged;
    tally.flagged += group.detector->tally().flagged;
  }
  for_each_breached_row(model.rows, [&](size_t row, const std::vector<Breach>&) {
    const Verdict without = stored_verdict(model, row);
    tally.judged += without.is_judged() ? 0 : 1;
    tally.flagged += without.outlier ? 0 : 1;
  });
  return tally;
}

std::vector<Verdict> judge(const Model& model, const Batch& batch, const Context& context,
                           LeadingFindings* leading) {
  std::vector<Verdict> verdicts = detector_verdicts(model, batch, context);
  if (model.history && batch.is_training) {
    recall_history(model, batch, context, verdicts, leading);
  } else {
    std::mutex mutex;
    judge_by_history(model, batch, context, [&](size_t row, const RowInHistory& judged) {
      verdicts[row] = leading != nullptr ? judged.verdict_with_identity() : judged.verdict();
      if (leading != nullptr) keep_leading(batch.rows, row, judged, mutex, *leading);
    });
  }
  overrule_all(model, batch.rows, verdicts);
  return verdicts;
}

Explanations explain_rows(const Model& model, const Batch& batch, const Context& context) {
  const size_t width = model.schema.is_long() ? 1 : model.schema.features.size();
  const auto blank = [&] { return Matrix(batch.size(), width, missing_real); };
  Explanations found{std::vector<Verdict>(batch.size()), blank(), blank(), blank(), blank()};
  assess_batch(model, batch, Detail::expectations, context,
               [&](size_t row, const Finding& finding, const Verdict& verdict) {
                 if (!verdict.is_judged()) return;
                 found.verdicts[row] = verdict;
                 std::copy_n(finding.contribution, width, found.contribution[row]);
                 std::copy_n(finding.deviation, width, found.deviation[row]);
                 std::copy_n(finding.expected, width, found.expected[row]);
                 std::copy_n(finding.support, width, found.support[row]);
               });
  explain_by_history(model, batch, context, found);
  explain_breaches(model, batch.rows, found);
  return found;
}

CellCutoffs::CellCutoffs(const Model& model, const Rows& rows, const Explanations& explanations,
                         const Levels& levels, const Context& context)
    : rows_(rows),
      explanations_(explanations),
      normal_(normal_cutoffs(levels)),
      by_group_(model.groups.size()) {
  for (size_t row = 0; row < rows.size(); ++row) {
    const CalibratedDetector* detector = detector_of(model, rows, row);
    if (detector == nullptr) continue;
    Cutoffs& own = by_group_[group_of(rows, row)];
    if (own.rows() == 0) own = detector->cutoffs(levels, context);
  }
}

const double* CellCutoffs::of(size_t row, size_t feature) const {
  static constexpr Levels none{missing_real, missing_real};
  const std::vector<uint8_t>& by_history = explanations_.by_history;
  if (!by_history.empty() && by_history[row * explanations_.deviation.columns() + feature] != 0)
    return normal_.data();
  const int32_t group = group_of(rows_, row);
  return group >= 0 && by_group_[group].rows() > 0 ? by_group_[group][feature] : none.data();
}

}  // namespace odx
