#include "verbs/retain_visits.hpp"

#include <array>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "verbs/as_exported.hpp"

namespace odx {
namespace {

// What comes of a visit that the new lines name.
enum Fate : uint8_t { retained, completed, corrected, repeated, disputed, differing, unconfirmed };
constexpr size_t fate_count = unconfirmed + 1;

class VisitIntake {
 public:
  // The first `stored` of the lines are the model's. `compared` is the lines as exported.
  VisitIntake(TrainingSet& set, const Rows& compared, size_t stored, bool corrects)
      : lines_(set.rows),
        compared_(compared),
        features_(used_features(set.schema)),
        stored_(stored),
        corrects_(corrects),
        is_kept_(lines_.size()),
        values_(*lines_.values),
        effect_from_(all_positions(lines_.size())) {
    std::fill_n(is_kept_.begin(), stored, true);
  }

  Fate take(const Positions& visit) {
    const auto split = std::lower_bound(visit.begin(), visit.end(), stored_);
    const Positions before(visit.begin(), split);
    const Positions now(split, visit.end());
    const std::set<int32_t> earlier = outcomes_of(before);
    std::set<int32_t> outcomes = outcomes_of(now);
    if (outcomes.empty()) outcomes = earlier;
    if (before.empty()) {
      if (outcomes.empty()) return unconfirmed;
      for (const uint32_t line : now) is_kept_[line] = true;
      return retained;
    }
    const std::set<Entry> had = entries_of(before);
    if (outcomes.size() > 1 || replaces_a_result(entries_of(now), had)) return differing;
    Positions late;
    std::vector<std::pair<uint32_t, uint32_t>> repeats;  // a stored line and the new one
    for (const uint32_t line : filtered(now, [&](uint32_t one) { return has_result(one); })) {
      if (had.count(entry(line)) == 0) {
        late.push_back(line);
        continue;
      }
      const auto twin = std::find_if(before.begin(), before.end(),
                                     [&](uint32_t old) { return agree(old, line); });
      if (twin == before.end()) return differing;
      repeats.emplace_back(*twin, line);
    }
    const bool is_disputed = earlier.size() == 1 && earlier != outcomes;
    if (is_disputed && !corrects_) return disputed;
    bool is_changed = earlier != outcomes;
    for (const auto& [old, line] : repeats) is_changed = fill_gaps(old, line) || is_changed;
    if (!is_changed && late.empty()) return repeated;
    if (late.empty()) ++changed_in_place_;
    for (const uint32_t line : late) {
      is_kept_[line] = true;
      if (!lines_.times.empty()) lines_.times[line] = lines_.times[before.front()];
    }
    // The stored lines stay where they are, so that they keep their numbers.
    const int32_t outcome = outcomes.empty() ? missing_code : *outcomes.begin();
    for (const uint32_t line : visit) lines_.outcome[line] = outcome;
    return is_disputed ? corrected : completed;
  }

  // Leaves the lines that are kept. Returns how many additions fitting again would lose.
  size_t finish() && {
    lines_.values = std::make_shared<const Matrix>(std::move(values_));
    if (lines_.effect) lines_.effect = lines_.effect->take(effect_from_, lines_.effect->name);
    lines_ =
        lines_.take(positions_where(is_kept_.size(), [&](size_t line) { return is_kept_[line]; }));
    return lines_.size() - stored_ + changed_in_place_;
  }

 private:
  using Entry = std::pair<int32_t, uint64_t>;  // a test and its result

  bool has_result(uint32_t line) const {
    return lines_.tests[line] >= 0 &&
           (lines_.words[line] >= 0 || !is_missing(lines_.results[line]));
  }

  Entry entry(uint32_t line) const {
    return {lines_.tests[line], mix(lines_.words[line], cell_bits(compared_.results[line]))};
  }

  std::set<Entry> entries_of(const Positions& some) const {
    std::set<Entry> entries;
    for (const uint32_t line : some) {
      if (has_result(line)) entries.insert(entry(line));
    }
    return entries;
  }

  std::set<int32_t> outcomes_of(const Positions& some) const {
    std::set<int32_t> outcomes;
    for (const uint32_t line : some) outcomes.insert(compared_.outcome[line]);
    outcomes.erase(missing_code);
    return outcomes;
  }

  // Whether a test has a new result in place of a stored one. It may mend that one, or belong to a
  // second visit of that day.
  static bool replaces_a_result(const std::set<Entry>& given, const std::set<Entry>& had) {
    std::set<int32_t> renewed;
    for (const Entry& one : given) {
      if (had.count(one) == 0) renewed.insert(one.first);
    }
    return any_of(had, [&](const Entry& stored) {
      return renewed.count(stored.first) != 0 && given.count(stored) == 0;
    });
  }

  bool has_effect(uint32_t line) const { return lines_.effect && !lines_.effect->is_null(line); }

  // Whether two lines hold one result, and differ in no cell that both have.
  bool agree(uint32_t a, uint32_t b) const {
    if (entry(a) != entry(b)) return false;
    if (has_effect(a) && has_effect(b) && lines_.effect->text(a) != lines_.effect->text(b))
      return false;
    return all_of(features_, [&](uint32_t j) {
      const double first = compared_.cell(a, j);
      const double second = compared_.cell(b, j);
      return is_missing(first) || is_missing(second) || first == second;
    });
  }

  bool fill_gaps(uint32_t old, uint32_t line) {
    bool is_filled = !has_effect(old) && has_effect(line);
    if (is_filled) effect_from_[old] = line;
    for (const uint32_t j : features_) {
      if (!is_missing(lines_.cell(old, j)) || is_missing(values_[line][j])) continue;
      values_[old][j] = values_[line][j];
      is_filled = true;
    }
    return is_filled;
  }

  Rows& lines_;
  const Rows& compared_;
  Positions features_;
  size_t stored_;
  bool corrects_;
  std::vector<bool> is_kept_;
  Matrix values_;
  Positions effect_from_;
  size_t changed_in_place_ = 0;
};

void require_visits(const Model& model, const Table& table, const Rows& added, Context& context) {
  if (!added.id) {
    fail(Fault::data, "the new lines lack the id column ", in_quotes(*model.schema.id),
         ", which tells their visits");
  }
  for (size_t line = 0; line < added.size(); ++line) {
    const bool has_time = added.times.empty() || !is_missing(added.times[line]);
    if (added.outcome[line] == missing_code || (has_time && id_key(*added.id, line))) continue;
    fail(Fault::data, table.row_name(line, context.first_row), " has no ",
         in_quotes(has_time ? *model.schema.id : *model.schema.time),
         ", which tells its visit; fill it in, or leave that line out");
  }
}

// `fates` has, for each fate, the first line of each such visit in `table`.
void note_fates(const std::array<Positions, fate_count>& fates, const Table& table, bool has_time,
                Context& context) {
  std::string note = concat("Retained ", counted(fates[retained].size(), "visit"));
  const auto add = [&](Fate fate, const char* verb, const char* which) {
    if (!fates.at(fate).empty()) note += concat("; ", verb, " ", fates.at(fate).size(), which);
  };
  add(completed, "added late results or other missing cells to", "");
  add(corrected, "corrected the outcome of", "");
  add(repeated, "skipped", " already there");
  add(unconfirmed, "skipped", " with no outcome");
  context.note(note + ".");
  const auto note_left_out = [&](Fate fate, const char* which, const char* advice) {
    const Positions& lines = fates.at(fate);
    if (lines.empty()) return;
    const uint32_t first = *std::min_element(lines.begin(), lines.end());
    context.note(concat("Not retained: ", counted(lines.size(), "visit"), which, ", first at ",
                        table.row_name(first, context.first_row), ". ", advice));
  };
  note_left_out(disputed, " that the case base has with another outcome",
                R"(To take the new outcome, set "correct" to true.)");
  if (!has_time) {
    note_left_out(differing, " of a stored patient, with other values or with two outcomes",
                  "The model has no time to tell visits apart: fit again with one.");
    return;
  }
  note_left_out(differing,
                " with the patient and time of a stored one, but with other values or with two "
                "outcomes",
                "To correct a stored value, or to tell two visits of one day apart by their hour, "
                "fit again.");
}

void note_unseen_tests(const Schema& schema, const Rows& added, Context& context) {
  const auto known = static_cast<int32_t>(schema.long_form->tests.size());
  const size_t lines = count_if(added.tests, [&](int32_t test) { return test >= known; });
  if (lines == 0) return;
  context.note(concat("Not used: the results of ", counted(lines, "line"),
                      " whose test or unit the fit did not have. To use them, fit again."));
}

}  // namespace

Model retain_visits(const Model& model, const Table& table, const Rows& added, bool corrects,
                    Context& context) {
  require_visits(model, table, added, context);
  TrainingSet set = extended(model.schema, model.rows, added);
  const Rows compared = as_exported(model, set);
  const Visits visits(compared, Patients(compared.id));
  const PositionLists by_visit = PositionLists::by_key(visits.size(), visits.of_line);
  const size_t stored = model.rows.size();
  VisitIntake intake(set, compared, stored, corrects);
  std::array<Positions, fate_count> fates;
  for (size_t visit = 0; visit < visits.size(); ++visit) {
    const PositionLists::List lines = by_visit[visit];
    const auto* first_new = std::lower_bound(lines.begin(), lines.end(), stored);
    if (first_new == lines.end()) continue;
    fates.at(intake.take({lines.begin(), lines.end()})).push_back(*first_new - stored);
  }
  note_fates(fates, table, model.schema.time.has_value(), context);
  note_unseen_tests(model.schema, added, context);
  const size_t additions = std::move(intake).finish();
  Model grown = refit(model, std::move(set), context);
  grown.retained += additions;
  return grown;
}

}  // namespace odx
