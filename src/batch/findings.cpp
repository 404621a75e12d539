#include "batch/findings.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/limits.hpp"
#include "batch/history.hpp"
#include "batch/patients.hpp"
#include "detectors/cells/cell_view.hpp"

namespace odx {
namespace {

// With the values that are outside their limits put back, for the cell model to say what was meant.
Batch with_breaches(Batch batch) {
  if (batch.rows.breaches.empty()) return batch;
  Matrix values = *batch.rows.values;
  for (const Breach& breach : batch.rows.breaches)
    values[breach.row][breach.feature] = breach.value;
  batch.rows.values = std::make_shared<const Matrix>(std::move(values));
  return batch;
}

// Lists a row's breaches, and with `all` its ordinary cells, where the cell model has not.
void complete(const Schema& schema, const Rows& rows, uint32_t row, bool all,
              std::vector<CellFinding>& found) {
  const Positions listed = mapped(found, &CellFinding::feature);
  for (uint32_t j = 0; j < schema.features.size(); ++j) {
    const bool is_shown = all && !schema.features[j].is_watched && !is_missing(rows.cell(row, j));
    if ((is_shown || rows.is_breach(row, j)) && !contains(listed, j)) {
      found.push_back({row, j, FindingKind::none, rows.cell(row, j)});
    }
  }
  for (CellFinding& finding : found) {
    finding.row = row;
    if (!rows.is_breach(row, finding.feature)) continue;
    finding.kind = FindingKind::limit;
    finding.p_value = 0;
    if (schema.features[finding.feature].limits.exclude(finding.suggestion))
      finding.suggestion = missing_real;
  }
}

// Errors, then the rest of each pile of one value, then values that are only rare. So a pile takes
// one place at the top. Ordinary cells keep the order of the rows.
void put_surest_first(std::vector<CellFinding>& findings) {
  const auto sureness = [](const CellFinding& finding) {
    if (finding.kind == FindingKind::limit) return HUGE_VAL;
    return finding.kind == FindingKind::none || is_missing(finding.evidence) ? -HUGE_VAL
                                                                             : finding.evidence;
  };
  std::stable_sort(findings.begin(), findings.end(),
                   [&](auto& a, auto& b) { return sureness(a) > sureness(b); });
  std::array<std::vector<CellFinding>, 5> tiers;
  // For each column and value: how many findings have it, and how many of those are placed.
  std::map<std::pair<uint32_t, uint64_t>, std::pair<double, size_t>> piles;
  const auto pile_of = [&](const CellFinding& finding) -> auto& {
    return piles[{finding.feature, cell_bits(finding.value)}];
  };
  for (const CellFinding& finding : findings) {
    if (finding.kind != FindingKind::none) ++pile_of(finding).first;
  }
  for (const CellFinding& finding : findings) {
    if (finding.kind == FindingKind::none) {
      tiers.back().push_back(finding);
      continue;
    }
    auto& [size, placed] = pile_of(finding);
    const bool is_first = placed++ == 0 || size < fewest_patients;
    tiers[(finding.kind == FindingKind::extreme ? 2 : 0) + (is_first ? 0 : 1)].push_back(finding);
  }
  findings.clear();
  for (const auto& tier : tiers) findings.insert(findings.end(), tier.begin(), tier.end());
}

// It stands on the row's result, or on its first cell.
CellFinding duplicate_finding(const Schema& schema, const Rows& rows, uint32_t row) {
  CellFinding finding;
  finding.row = row;
  finding.kind = FindingKind::duplicate;
  if (schema.is_long()) {
    finding.feature = static_cast<uint32_t>(rows.tests[row]);
    finding.value = rows.results[row];
    finding.word = rows.words[row];
    return finding;
  }
  while (is_missing((*rows.values)[row][finding.feature])) ++finding.feature;
  finding.value = (*rows.values)[row][finding.feature];
  return finding;
}

// A cell has one finding, and that of an error goes before that of a repeat.
void add_duplicate(const CellFinding& duplicate, std::vector<CellFinding>& found) {
  const auto same = std::find_if(found.begin(), found.end(), [&](auto& finding) {
    return finding.feature == duplicate.feature;
  });
  if (same == found.end()) {
    found.push_back(duplicate);
  } else if (same->kind == FindingKind::none || same->kind == FindingKind::carried_forward) {
    same->kind = duplicate.kind;
  }
}

}  // namespace

FindingOptions FindingOptions::read(Options& options) {
  const auto keys = options.texts("reviewed").value_or(std::vector<std::string>());
  return {false, {keys.begin(), keys.end()}};
}

std::vector<CellFinding> find_cells(const Model& model, const Batch& batch,
                                    const FindingOptions& options, const Context& context) {
  if (options.all && !model.schema.is_long() &&
      batch.size() * model.schema.features.size() > limits::rows) {
    fail(Fault::limit, "the result would pass the limit of ", limits::rows,
         R"( rows; choose fewer "rows")");
  }
  std::map<uint32_t, std::vector<CellFinding>> by_row;
  std::vector<uint8_t> has_history(batch.size(), 0);
  std::mutex mutex;
  judge_by_history(model, batch, context, [&](size_t row, const RowInHistory& judged) {
    has_history[row] = 1;
    std::vector<CellFinding> found = judged.findings(options.all);
    if (found.empty()) return;
    const std::lock_guard<std::mutex> lock(mutex);
    by_row[static_cast<uint32_t>(row)] = std::move(found);
  });
  const std::vector<Verdict> verdicts = judge_alone(model, batch, context);
  const Positions chosen = positions_where(batch.size(), [&](uint32_t row) {
    return has_history[row] == 0 && !model.schema.is_long() &&
           (options.all || verdicts[row].outlier);
  });
  for (const uint32_t row : chosen) by_row.try_emplace(row);
  const auto diagnose_group = [&](const GroupQueries& part, const Context& own) {
    const CellView& cells = part.group->detector->cells(own);
    cells.judge_each(part.queries, own, [&](size_t i, CellJudge& judge) {
      const uint32_t row = chosen[part.rows[i]];
      std::vector<CellFinding>& found = by_row.at(row);
      Positions leading = mapped(batch.rows.breaches_of(row), &Breach::feature);
      if (verdicts[row].outlier && verdicts[row].feature >= 0) {
        leading.push_back(verdicts[row].feature);
        found = diagnose_row(judge, (*part.queries.values)[i],
                             cells.fold_of(part.queries.exclusions[i]), leading);
      }
      const Positions listed = mapped(found, &CellFinding::feature);
      for (uint32_t j = 0; options.all && j < model.schema.features.size(); ++j) {
        if (is_missing(judge.value(j)) || model.schema.features[j].is_watched ||
            contains(listed, j))
          continue;
        found.push_back(describe_cell(judge, j));
      }
    });
  };
  for_each_group(model, with_breaches(batch.take(chosen)), true, context, diagnose_group);

  for (const Breach& breach : batch.rows.breaches) by_row.try_emplace(breach.row);
  for (const CellFinding& breach : breached_lines(model.schema, batch.rows))
    by_row[breach.row] = {breach};
  for (const uint32_t row : duplicate_rows(model, batch, context)) {
    add_duplicate(duplicate_finding(model.schema, batch.rows, row), by_row[row]);
  }

  std::vector<CellFinding> findings;
  for (auto& [row, found] : by_row) {
    if (!model.schema.is_long()) complete(model.schema, batch.rows, row, options.all, found);
    for (CellFinding& finding : found) {
      finding.row = row;
      const bool is_reviewed =
          !options.reviewed.empty() &&
          options.reviewed.count(cell_key(model.schema, batch.rows, finding)) > 0;
      if (!is_reviewed) findings.push_back(finding);
    }
  }
  put_surest_first(findings);
  return findings;
}

}  // namespace odx
