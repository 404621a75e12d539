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
  VisitIntake(Rows& lines, size_t stored, bool corrects)
      : lines_(lines), stored_(stored), corrects_(corrects), is_kept_(lines.size()) {
    std::fill_n(is_kept_.begin(), stored, true);
  }

  Fate take(const Positions& visit) {
    const auto split = std::lower_bound(visit.begin(), visit.end(), stored_);
    const Positions before(visit.begin(), split);
    const Positions now(split, visit.end());
    const std::set<int32_t> outcomes = outcomes_of(now);
    if (outcomes.empty()) return unconfirmed;
    if (before.empty()) {
      for (const uint32_t line : now) is_kept_[line] = true;
      return retained;
    }
    const std::set<Entry> had = entries_of(before);
    if (outcomes.size() > 1 || replaces_a_result(entries_of(now), had)) return differing;
    const std::set<int32_t> earlier = outcomes_of(before);
    const bool is_disputed = earlier.size() == 1 && earlier != outcomes;
    if (is_disputed && !corrects_) return disputed;
    const Positions late = filtered(
        now, [&](uint32_t line) { return has_result(line) && had.count(entry(line)) == 0; });
    if (earlier == outcomes && late.empty()) return repeated;
    for (const uint32_t line : late) is_kept_[line] = true;
    // The stored lines stay where they are, so that they keep their numbers.
    for (const uint32_t line : visit) lines_.outcome[line] = *outcomes.begin();
    return is_disputed ? corrected : completed;
  }

  Positions kept() const {
    return positions_where(is_kept_.size(), [&](size_t line) { return is_kept_[line]; });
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

  Rows& lines_;
  size_t stored_;
  bool corrects_;
  std::vector<bool> is_kept_;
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
  add(completed, "added late results or the outcome to", "");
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
                        " with the patient and time of a stored one, but with other results or "
                        "with two outcomes. To correct a stored result, or to tell two visits of "
                        "one day apart by their hour, fit again."));
  }
}

}  // namespace

Model retain_visits(const Model& model, const Table& table, const Rows& added, bool corrects,
                    Context& context) {
  require_visits(model, table, added, context);
  TrainingSet set = extended(model.schema, model.rows, added);
  const Visits visits(set.rows, Patients(set.rows.id));
  const PositionLists by_visit = PositionLists::by_key(visits.size(), visits.of_line);
  const size_t stored = model.rows.size();
  VisitIntake intake(set.rows, stored, corrects);
  std::array<size_t, fate_count> counts{};
  for (size_t visit = 0; visit < visits.size(); ++visit) {
    const PositionLists::List lines = by_visit[visit];
    if (*std::prev(lines.end()) >= stored) ++counts.at(intake.take({lines.begin(), lines.end()}));
  }
  note_fates(counts, context);
  set.rows = set.rows.take(intake.kept());
  const size_t new_lines = set.rows.size() - stored;
  Model grown = refit(model, std::move(set), context);
  grown.retained += new_lines;
  return grown;
}

}  // namespace odx
