// odx_cbr_retain: a case base that also holds some confirmed cases.
#include <map>
#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/quantiles.hpp"
#include "batch/cases.hpp"
#include "batch/changes.hpp"
#include "batch/unmatched.hpp"
#include "verbs/as_exported.hpp"
#include "verbs/retain_visits.hpp"
#include "verbs/verb.hpp"

namespace odx {
namespace {

// The stored rows, and after them the added ones.
struct Ledger {
  Rows rows;
  size_t stored;
  Patients patients;
  Positions features;
  Positions cases;                               // the rows that have an outcome and some values
  std::map<uint32_t, uint32_t> fuller_versions;  // from a stored row to an added one

  Ledger(const Model& model, const Rows& added)
      : rows(as_exported(model, extended(model.schema, model.rows, added))),
        stored(model.rows.size()),
        patients(rows.id),
        features(used_features(model.schema)) {
    for (uint32_t row = 0; row < rows.size(); ++row) {
      if (rows.outcome[row] != missing_code && has_cells(model.schema, (*rows.values)[row])) {
        cases.push_back(row);
      }
    }
    if (all_of(added.times, is_missing)) rows.times.clear();
    if (!rows.times.empty()) equate_versions();
  }

  // Two rows of one patient and time are one case if either has only some of the other's cells.
  void equate_versions() {
    const Visits visits(rows, patients);
    const PositionLists by_visit = PositionLists::by_key(visits.size(), visits.of_line);
    Matrix values = *rows.values;
    const auto lacks_cells_of = [&](size_t row, size_t fuller) {
      return !agree_in(values[row], values[fuller], features) && all_of(features, [&](uint32_t j) {
        return is_missing(values[row][j]) || values[row][j] == values[fuller][j];
      });
    };
    const auto for_each_pair = [&](const auto& use) {
      for (const uint32_t row : cases) {
        if (row < stored || is_missing(rows.times[row])) continue;
        for (const uint32_t old : by_visit[visits.of_line[row]]) {
          if (old < stored) use(old, row);
        }
      }
    };
    for_each_pair([&](uint32_t old, uint32_t row) {
      if (!lacks_cells_of(old, row)) return;
      std::copy_n(values[row], values.columns(), values[old]);
      fuller_versions[old] = row;
    });
    for_each_pair([&](uint32_t old, uint32_t row) {
      if (rows.outcome[old] == rows.outcome[row] && lacks_cells_of(row, old))
        std::copy_n(values[old], values.columns(), values[row]);
    });
    rows.values = std::make_shared<const Matrix>(std::move(values));
  }

  // For each case, the first that has its id, time and features, and with `by_outcome` its outcome.
  Positions firsts(bool by_outcome) const {
    const Matrix& values = *rows.values;
    const auto outcome = [&](size_t row) { return by_outcome ? rows.outcome[row] : 0; };
    const auto time = [&](size_t row) {
      return rows.times.empty() ? 0 : cell_bits(rows.times[row]);
    };
    RowSlots slots(rows.size());
    Positions first = all_positions(rows.size());
    for (const uint32_t row : cases) {
      const uint64_t hash =
          mix(mix(hash_features(values[row], features), outcome(row)), patients.of_row(row));
      first[row] = slots.find_or_add(mix(hash, time(row)), row, [&](int32_t other) {
        return outcome(other) == outcome(row) && patients.of_row(other) == patients.of_row(row) &&
               time(other) == time(row) && agree_in(values[other], values[row], features);
      });
    }
    return first;
  }
};

// By row of the ledger: the last added case that differs from it only in its outcome, or -1.
std::vector<int32_t> find_corrections(const Ledger& ledger) {
  const Positions first = ledger.firsts(false);
  std::vector<int32_t> latest(first.size(), -1);
  for (const uint32_t row : ledger.cases) {
    if (row < ledger.stored || ledger.patients.of_row(row) < 0) continue;
    latest[first[row]] = static_cast<int32_t>(row);
  }
  std::vector<int32_t> corrections(first.size(), -1);
  for (const uint32_t row : ledger.cases) {
    const int32_t last = latest[first[row]];
    if (last >= 0 && ledger.rows.outcome[last] != ledger.rows.outcome[row]) corrections[row] = last;
  }
  return corrections;
}

struct Intake {
  Positions fresh;  // among the added rows
  Positions order;  // of the new model's rows, among the stored ones and then the fresh ones
};

// An added case is fresh if it repeats no stored one in id, features and outcome. Those with an id
// must not repeat each other either; without one, equal rows may be different patients.
Intake plan_intake(const Ledger& ledger, bool corrects, Context& context) {
  const size_t stored = ledger.stored;
  const Positions first = ledger.firsts(true);
  const std::vector<int32_t> corrections = find_corrections(ledger);
  std::map<uint32_t, uint32_t> completions;  // from an outdated row to its entry in `order`
  Intake intake;
  std::map<uint32_t, uint32_t> unplaced;  // from a fresh row of the ledger to its entry in `order`
  size_t unusable = first.size() - stored;
  size_t repeated = 0;
  size_t conflicts = 0;
  for (const uint32_t row : ledger.cases) {
    conflicts += corrections[row] >= 0 ? 1 : 0;
    if (row < stored) continue;
    --unusable;
    if (corrects && corrections[row] >= 0) continue;
    const auto fuller = ledger.fuller_versions.find(first[row]);
    if (fuller != ledger.fuller_versions.end() && fuller->second == row) {
      completions[first[row]] = stored + intake.fresh.size();
      intake.fresh.push_back(row - stored);
      continue;
    }
    if (first[row] < stored || (first[row] != row && ledger.patients.of_row(row) >= 0)) {
      ++repeated;
      continue;
    }
    unplaced[row] = stored + intake.fresh.size();
    intake.fresh.push_back(row - stored);
  }
  // A correction takes the old case's place, so that the other rows keep their numbers.
  for (uint32_t row = 0; row < stored; ++row) {
    if (const auto fuller = completions.find(row); fuller != completions.end()) {
      intake.order.push_back(fuller->second);
    } else if (!corrects || corrections[row] < 0) {
      intake.order.push_back(row);
    } else if (const auto heir = unplaced.extract(first[corrections[row]])) {
      intake.order.push_back(heir.mapped());
    }
  }
  for (const auto& entry : unplaced) intake.order.push_back(entry.second);

  std::string note = concat("Retained ", counted(intake.fresh.size() - completions.size(), "case"));
  if (!completions.empty()) note += concat("; added late results to ", completions.size());
  if (repeated > 0) note += concat("; skipped ", repeated, " already there");
  if (unusable > 0) note += concat("; skipped ", unusable, " with no outcome or no values");
  context.note(note + ".");
  if (conflicts > 0) {
    context.note(
        concat(corrects ? "Replaced " : "Also kept ", counted(conflicts, "earlier case"),
               " with the same id and features but another outcome.",
               corrects ? "" : R"( To keep only the new outcome, set "correct" to true.)"));
  }
  return intake;
}

void require_keys(const Schema& schema, const Rows& added) {
  if (!added.id) {
    fail(Fault::option, R"("correct" finds a case by its id: fit with the option "id", and give )",
         "the new cases that column");
  }
  if (!added.times.empty() && all_of(added.times, is_missing)) {
    fail(Fault::data, R"("correct" finds a case by its time too, but the new cases have no )",
         in_quotes(*schema.time));
  }
}

// Or the stored cases would be taken for new ones, and be stored twice.
void require_matched(const Model& model, const Rows& added) {
  std::optional<BatchProblem> problem = unmatched_ids(model, Patients(added.id));
  if (!problem) problem = unmatched_times(model, added);
  if (!problem) return;
  fail(Fault::data, "nothing was retained, because of ", in_quotes(problem->name), ": ",
       problem->detail);
}

Model retain_rows(const Model& model, const Rows& added, bool corrects, Context& context) {
  if (corrects) require_keys(model.schema, added);
  const auto [fresh, order] = plan_intake(Ledger(model, added), corrects, context);
  const size_t nameless =
      count_if(fresh, [&](uint32_t row) { return !added.id || !id_key(*added.id, row); });
  if (model.schema.id && nameless > 0) {
    context.note(concat("Retained with no ", in_quotes(*model.schema.id), ": ",
                        counted(nameless, "case"),
                        ". Such a case can be its own patient's precedent."));
  }
  TrainingSet set = extended(model.schema, model.rows, added.take(fresh));
  if (!std::is_sorted(order.begin(), order.end()) || order.size() != set.rows.size())
    set.rows = set.rows.take(order);
  Model grown = refit(model, std::move(set), context);
  grown.retained += fresh.size();
  return grown;
}

void note_new_classes(const Model& before, const Model& after, Context& context) {
  const std::vector<std::string> fresh = filtered(
      after.schema.outcomes.labels,
      [&](const std::string& label) { return !contains(before.schema.outcomes.labels, label); });
  if (!fresh.empty()) context.note(concat("New outcomes: ", quoted_list(fresh), "."));
}

// Of five cases like the stored ones, three lie beyond one end of the middle 95% once in 3,000.
void note_shifted_outcomes(const Model& before, const Model& after, Context& context) {
  constexpr size_t fewest = 5;
  const std::vector<double> all = after.estimator->measurement().read(after.schema, after.rows);
  std::vector<double> stored;
  std::vector<double> added;
  for (size_t row = 0; row < all.size(); ++row) {
    if (!is_missing(all[row])) (row < before.rows.size() ? stored : added).push_back(all[row]);
  }
  if (added.size() < fewest || stored.empty()) return;
  const double median = quantile(added, 0.5);
  const std::vector<double> ends = quantiles(stored, {0.025, 0.975});
  if (median >= ends.front() && median <= ends.back()) return;
  context.note(concat("Check ", in_quotes(*after.schema.outcome),
                      ": its median in the new cases is ", rounded_text(median, 3),
                      ", but 95% of the stored ones lie between ", rounded_text(ends.front(), 3),
                      " and ", rounded_text(ends.back(), 3),
                      ". If its unit has changed, convert it, and retain into the earlier model."));
}

Model retain(const Model& model, const Table& table, Options& options, Context& context) {
  const Model& before = model.of_visits ? *model.of_visits : model;
  case_base_of(before, options.verb());
  const bool corrects = options.flag("correct");
  options.finish();
  const Rows added = CheckedBatch::read(model, &table, {}, {true, true}, context).batch.rows;
  require_matched(model, added);
  Model grown = model.of_visits ? retain_visits(model, table, added, corrects, context)
                                : retain_rows(model, added, corrects, context);
  const Model& after = grown.of_visits ? *grown.of_visits : grown;
  if (corrects && after.estimator &&
      after.estimator->measurement().codes() != before.estimator->measurement().codes()) {
    fail(Fault::data, "nothing was retained: ", after.estimator->measurement().codes().back(),
         " in ", in_quotes(*after.schema.outcome),
         R"( looks like a code for missing, which "correct" would put in place of real outcomes; )",
         "make those outcomes missing");
  }
  (after.estimator ? note_shifted_outcomes : note_new_classes)(before, after, context);
  return grown;
}

}  // namespace

extern const VerbOf<Model, const Model&, const Table&> retain_verb{
    {"odx_cbr_retain", {Option("correct", "false"), "threads"}, {}}, retain};

}  // namespace odx
