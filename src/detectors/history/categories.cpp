#include "detectors/history/categories.hpp"

#include <optional>
#include <utility>

#include "base/hash.hpp"
#include "base/quantiles.hpp"
#include "detectors/cells/column.hpp"
#include "detectors/history/patient_judge.hpp"

namespace odx {
namespace {

bool by_cells(const CategoryChange& a, const CategoryChange& b) {
  return std::less<>()(a.cells, b.cells);
}

// The counts of a patient's values, and the two commonest. Of equals, the lesser value leads.
class ValueTally {
 public:
  void add(double value) {
    ++total_;
    const Rank rank{++counts_[value], -value};
    if (value != commonest()) top_[1] = std::max(top_[1], std::min(top_[0], rank));
    top_[0] = std::max(top_[0], rank);
  }
  double total() const { return total_; }
  double count(double value) const { return counts_.at(value); }
  double commonest() const { return -top_[0].second; }
  double most_but(double value) const { return top_[value == commonest() ? 1 : 0].first; }
  double commonest_but(double value) const { return -top_[value == commonest() ? 1 : 0].second; }

 private:
  using Rank = std::pair<double, double>;
  std::map<double, double> counts_;
  std::array<Rank, 2> top_{Rank{0, missing_real}, Rank{0, missing_real}};
  double total_ = 0;
};

std::optional<SteadyColumn> fit_column(const Covariate& candidate,
                                       std::vector<CategoryJudge>& patients) {
  std::vector<std::vector<ValueCount>> counts;
  std::map<double, double> holders;
  for (CategoryJudge& patient : patients) {
    const std::vector<double> series = patient.series(candidate.position);
    if (series.empty()) continue;
    for (const ValueCount& own : counts.emplace_back(value_counts(series)))
      holders[own.value] += static_cast<double>(own.count) / static_cast<double>(series.size());
    if (!candidate.categorical && holders.size() > most_states) return std::nullopt;
  }
  if (holders.size() < 2) return std::nullopt;
  SteadyColumn column{candidate.position, {}, {}, {}};
  const double total = static_cast<double>(counts.size()) + 0.5;
  for (const auto& [value, count] : holders) {
    column.values.push_back(value);
    column.shares.push_back(count / total);
  }
  column.shares.push_back(0.5 / total);
  column.urn = Urn::fit(mapped(counts, [&](const auto& patient) {
    return mapped(patient, [&](const ValueCount& own) {
      return StateCount{static_cast<double>(own.count), column.share_of(own.value)};
    });
  }));
  // Past this, a value that ten visits lack is hardly less likely for that.
  constexpr double most_concentration = 10;
  if (column.urn.concentration > most_concentration) return std::nullopt;
  return column;
}

}  // namespace

double SteadyColumn::share_of(double value) const {
  const auto found = std::lower_bound(values.begin(), values.end(), value);
  return found != values.end() && *found == value ? shares[found - values.begin()] : shares.back();
}

void CategoryJudge::sort_rows() {
  if (moments_.size() == rows_.size()) return;
  using Key = std::pair<double, uint64_t>;
  auto keyed = mapped(rows_, [&](const PatientRow& row) {
    return std::pair(
        is_missing(row.time) ? Key{HUGE_VAL, hash_cells(row.cells, width_)} : Key{row.time, 0},
        row);
  });
  std::sort(keyed.begin(), keyed.end(), [](auto& a, auto& b) {
    return std::tie(a.first, a.second.is_stored) < std::tie(b.first, b.second.is_stored);
  });
  for (size_t i = 0; i < keyed.size(); ++i) {
    rows_[i] = keyed[i].second;
    moments_.push_back(i == 0 ? 0
                              : moments_.back() + (keyed[i].first == keyed[i - 1].first ? 0 : 1));
  }
}

void CategoryJudge::gather(uint32_t feature) {
  sort_rows();
  entries_.clear();
  for (size_t i = 0; i < rows_.size(); ++i) {
    const double value = rows_[i].cells[feature];
    const bool is_replaced = rows_[i].is_stored && !entries_.empty() &&
                             entries_.back().moment == moments_[i] &&
                             !entries_.back().row->is_stored;
    if (!is_missing(value) && !is_replaced)
      entries_.push_back({&rows_[i], moments_[i], value, false});
  }
  const auto key = [](const Entry& entry) { return std::pair(entry.moment, entry.value); };
  std::sort(entries_.begin(), entries_.end(), [&](auto& a, auto& b) { return key(a) < key(b); });
  for (size_t i = 1; i < entries_.size(); ++i)
    entries_[i].is_repeat = key(entries_[i]) == key(entries_[i - 1]);
}

std::vector<double> CategoryJudge::series(uint32_t feature) {
  gather(feature);
  return mapped(filtered(entries_, [](const Entry& entry) { return !entry.is_repeat; }),
                &Entry::value);
}

// Calls learn(entry) as each becomes known, and then use(entry, its doubt, the tally of those
// known, the ends of its moment's entries) if it has a history.
template <class Learn, class Use>
void CategoryJudge::walk(const SteadyColumn& column, const Learn& learn, const Use& use) {
  gather(column.feature);
  ValueTally tally;
  const auto add = [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      learn(entries_[i]);
      if (!entries_[i].is_repeat) tally.add(entries_[i].value);
    }
  };
  if (history_ == History::all) add(0, entries_.size());
  for (size_t begin = 0, end = 0; begin < entries_.size(); begin = end) {
    double simultaneous = 0;
    for (; end < entries_.size() && entries_[end].moment == entries_[begin].moment; ++end)
      simultaneous += entries_[end].is_repeat ? 0 : 1;
    if (history_ == History::past) add(begin, end);
    const double others = tally.total() - simultaneous;
    for (size_t i = begin; i < end && others > 0; ++i) {
      const Entry& entry = entries_[i];
      const double share = column.share_of(entry.value);
      const double chance = column.urn.chance({tally.count(entry.value) - 1, share}, others,
                                              tally.most_but(entry.value));
      use(entry, (1 / chance - 1) / (1 / share - 1), tally, begin, end);
    }
  }
}

void CategoryJudge::find_changes(const SteadyColumn& column) {
  // For each entry, the ends of its run of one value.
  std::vector<std::pair<size_t, size_t>> runs;
  const auto beside = [&](const Entry& entry, size_t i, bool is_after) {
    for (size_t begin = runs.size(), end = begin; begin < entries_.size(); begin = end) {
      while (end < entries_.size() && entries_[end].value == entries_[begin].value) ++end;
      runs.resize(end, {begin, end});
    }
    if (i < entries_.size() && entries_[i].value == entry.value)
      i = is_after ? runs[i].second : runs[i].first - 1;
    const bool is_known = i < entries_.size() && (!is_after || history_ == History::all);
    return is_known ? Line{entries_[i].row->time, entries_[i].value} : Line{};
  };
  const auto keep = [&](const Entry& entry, double doubt, const ValueTally& tally, size_t begin,
                        size_t end) {
    if (!(doubt > 1)) return;
    changes_.push_back({entry.row->cells, column.feature, doubt, tally.commonest_but(entry.value),
                        std::array{beside(entry, begin - 1, false), beside(entry, end, true)}});
    // Of two visits that disagree, both must come to the same value.
    if (doubt > suspect_ratio && tally.commonest() != entry.value)
      mends_.push_back(changes_.back());
  };
  walk(
      column, [](const Entry&) {}, keep);
}

CategoryJudge::Repeats CategoryJudge::repeats(
    const SteadyColumn& column, const std::function<double(const PatientRow&)>& ratio_of) {
  std::map<double, std::pair<double, double>> sums;  // by value: of the logs, and of 1
  const auto learn = [&](const Entry& entry) {
    const double ratio = ratio_of(*entry.row);
    if (is_missing(ratio)) return;
    sums[entry.value].first += std::log(ratio);
    ++sums[entry.value].second;
  };
  Repeats found;
  walk(column, learn, [&](const Entry& entry, double doubt, const ValueTally&, size_t, size_t) {
    const auto [logs, count] = sums[entry.value];
    if (doubt < 1 && count > 0) found[entry.row->cells] = {doubt, std::exp(logs / count)};
  });
  return found;
}

void CategoryJudge::judge(std::vector<PatientRow> rows) {
  rows_ = std::move(rows);
  moments_.clear();
  moment_of_cells_.clear();
  changes_.clear();
  mends_.clear();
  for (const SteadyColumn& column : columns_) {
    double seen = missing_real;
    const bool varies = any_of(rows_, [&](const PatientRow& row) {
      const double value = row.cells[column.feature];
      return !is_missing(value) && std::abs(value - std::exchange(seen, value)) > 0;
    });
    if (varies) find_changes(column);
  }
  std::stable_sort(changes_.begin(), changes_.end(), by_cells);
  std::stable_sort(mends_.begin(), mends_.end(), by_cells);
}

std::vector<CategoryChange> CategoryJudge::changes_of(const double* cells) const {
  const auto [first, last] = std::equal_range(changes_.begin(), changes_.end(),
                                              CategoryChange{cells, 0, 0, 0, {}}, by_cells);
  return {first, last};
}

uint32_t CategoryJudge::depth(const double* cells) {
  if (columns_.empty()) return 0;
  sort_rows();
  if (history_ == History::all) return moments_.back();
  if (moment_of_cells_.empty()) {
    for (size_t i = 0; i < rows_.size(); ++i) moment_of_cells_.emplace(rows_[i].cells, moments_[i]);
  }
  return moment_of_cells_.at(cells);
}

void CategoryJudge::mend_covariates(std::vector<Line>& lines,
                                    std::deque<std::vector<double>>& store) const {
  if (mends_.empty()) return;
  std::map<const double*, const double*> copies;
  for (const CategoryChange& mend : mends_) {
    if (copies.count(mend.cells) == 0)
      copies[mend.cells] = store.emplace_back(mend.cells, mend.cells + width_).data();
    store.back()[mend.feature] = mend.expected;
  }
  for (Line& line : lines) {
    const auto copy = copies.find(line.covariates);
    if (copy != copies.end()) line.covariates = copy->second;
  }
}

std::vector<SteadyColumn> fit_steady_columns(const std::vector<Covariate>& candidates,
                                             const std::vector<std::vector<PatientRow>>& patients,
                                             size_t width, const Context& context) {
  std::vector<SteadyColumn> columns;
  const std::vector<SteadyColumn> none;
  std::vector<CategoryJudge> judges(patients.size(), {none, width, History::all});
  for (size_t k = 0; k < patients.size(); ++k) judges[k].judge(patients[k]);
  for (size_t k = 0; k < candidates.size(); ++k) {
    if (k % 16 == 0)
      context.progress("history", static_cast<double>(k) / static_cast<double>(candidates.size()));
    if (auto column = fit_column(candidates[k], judges)) columns.push_back(std::move(*column));
  }
  return columns;
}

}  // namespace odx
