#include "batch/assessment.hpp"

#include <algorithm>
#include <map>

namespace odx {
namespace {

const CalibratedDetector* detector_of(const Model& model, const Rows& rows, size_t row) {
  const int32_t group = group_of(rows, row);
  return group < 0 ? nullptr : model.groups[group].detector.get();
}

std::vector<GroupQueries> queries_by_group(const Model& model, const Batch& batch,
                                           bool leave_twin_out) {
  std::map<int32_t, Positions> members;
  for (uint32_t row = 0; row < batch.size(); ++row) {
    if (detector_of(model, batch.rows, row) != nullptr &&
        has_cells(model.schema, (*batch.rows.values)[row])) {
      members[group_of(batch.rows, row)].push_back(row);
    }
  }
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

}  // namespace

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

std::vector<Verdict> judge(const Model& model, const Batch& batch, const Context& context) {
  std::vector<Verdict> verdicts(batch.size());
  if (!batch.is_training) {
    assess_batch(
        model, batch, Detail::parts, context,
        [&](size_t row, const Finding&, const Verdict& verdict) { verdicts[row] = verdict; });
    return verdicts;
  }
  parallel_for(context, "scoring", batch.size(), 50'000, [&](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; ++row) {
      const CalibratedDetector* detector = detector_of(model, batch.rows, row);
      const int32_t place = model.place[batch.positions[row]];
      if (detector != nullptr && place >= 0) verdicts[row] = detector->training_verdict(place);
    }
  });
  return verdicts;
}

Explanations explain_rows(const Model& model, const Batch& batch, const Context& context) {
  const size_t width = model.schema.features.size();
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
  return found;
}

std::vector<Cutoffs> group_cutoffs(const Model& model, const Rows& rows, const Levels& levels,
                                   const Context& context) {
  std::vector<Cutoffs> cutoffs(model.groups.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    const CalibratedDetector* detector = detector_of(model, rows, row);
    if (detector == nullptr) continue;
    Cutoffs& own = cutoffs[group_of(rows, row)];
    if (own.rows() == 0) own = detector->cutoffs(levels, context);
  }
  return cutoffs;
}

}  // namespace odx
