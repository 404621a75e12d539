#include "verbs/retain_visits.hpp"

#include <array>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"

namespace odx {
namespace {

// What comes of a visit that the new lines name.
enum Fate : uint8_t { retained, completed, corrected, repeated, disputed, differing, unconfirmed };
constexpr size_t fate_count = unconfirmed + 1;

class VisitIntake {
 public:
  // The first `stored` of the lines are the model's.
  VisitIntake(TrainingSet& set, size_t stored, bool corrects)
      : lines_(set.rows),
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
    if (outcomes.empty()) return unconfirmed;
    if (before.empty()) {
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
    for (const uint32_t line : late) is_kept_[line] = true;
    // The stored lines stay where they are, so that they keep their numbers.
    for (const uint32_t line : visit) lines_.outcome[line] = *outcomes.begin();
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
    return {lines_.tests[line], mix(lines_.words[line], cell_bits(lines_.results[line]))};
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
    for (const uint32_t line : some) outcomes.insert(lines_.outcome[line]);
    outcomes.erase(missing_code);
    return outcomes;
  }

  // Such a result may mend the stored one, or belong to a second visit of that day.
  static bool replaces_a_result(const std::set<Entry>& given, const std::set<Entry>& had) {
    return any_of(had, [&](const Entry& stored) {
      const auto of_test = given.lower_bound({stored.first, 0});
      return of_test != given.end() && of_test->first == stored.first && given.count(stored) == 0;
    });
  }

  bool has_effect(uint32_t line) const { return lines_.effect && !lines_.effect->is_null(line); }

  // Whether two lines hold one result, and differ in no cell that both have.
  bool agree(uint32_t a, uint32_t b) const {
    if (entry(a) != entry(b)) return false;
    if (has_effect(a) && has_effect(b) && lines_.effect->text(a) != lines_.effect->text(b))
      return false;
    return all_of(features_, [&](uint32_t j) {
      const double first = lines_.cell(a, j);
      const double second = lines_.cell(b, j);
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

void note_fates(const std::array<size_t, fate_count>& counts, Context& context) {
  std::string note = concat("Retained ", counted(counts[retained], "visit"));
  const auto add = [&](Fate fate, const char* verb, const char* which) {
    if (counts.at(fate) > 0) note += concat("; ", verb, " ", counts.at(fate), which);
  };
  add(completed, "added late results or other missing cells to", "");
  add(corrected, "corrected the outcome of", "");
  add(repeated, "skipped", " already there");
  add(unconfirmed, "skipped", " with no outcome");
  context.note(note + ".");
  if (counts[disputed] > 0) {
    context.note(concat("Not retained: ", counted(counts[disputed], "visit"),
                        " that the case base has with another outcome. To take the new outcome, "
                        R"(set "correct" to true.)"));
  }
  if (counts[differing] > 0) {
    context.note(concat("Not retained: ", counted(counts[differing], "visit"),
                        " with the patient and time of a stored one, but with other values or "
                        "with two outcomes. To correct a stored value, or to tell two visits of "
                        "one day apart by their hour, fit again."));
  }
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
  const Visits visits(set.rows, Patients(set.rows.id));
  const PositionLists by_visit = PositionLists::by_key(visits.size(), visits.of_line);
  const size_t stored = model.rows.size();
  VisitIntake intake(set, stored, corrects);
  std::array<size_t, fate_count> counts{};
  for (size_t visit = 0; visit < visits.size(); ++visit) {
    const PositionLists::List lines = by_visit[visit];
    if (*std::prev(lines.end()) >= stored) ++counts.at(intake.take({lines.begin(), lines.end()}));
  }
  note_fates(counts, context);
  note_unseen_tests(model.schema, added, context);
  const size_t additions = std::move(intake).finish();
  Model grown = refit(model, std::move(set), context);
  grown.retained += additions;
  return grown;
}

}  // namespace odx
