// The columns of a few values in which a patient tends to keep theirs, such as sex or a diagnosis.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <vector>

#include "base/context.hpp"
#include "base/ranges.hpp"
#include "detectors/history/line.hpp"
#include "detectors/history/urn.hpp"

namespace odx {

struct SteadyColumn {
  uint32_t feature = 0;
  Urn urn;
  std::vector<double> values;  // ascending
  std::vector<double> shares;  // of the patients: for each value, and then for any other

  double share_of(double value) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.feature, self.urn, self.values, self.shares);
    archive.require(self.shares.size() == self.values.size() + 1 &&
                    all_of(self.shares, [](double share) { return share > 0 && share < 1; }));
  }
};

// One row of a patient. Rows of one time are not each other's history, nor equal rows with no time.
struct PatientRow {
  const double* cells;
  double time;
  int32_t group;
  bool is_stored;  // it is the model's, and gives way to the table's own of that time
};

// A cell that the patient's other rows make less likely than it is among all patients.
struct CategoryChange {
  const double* cells;
  uint32_t feature;
  double doubt;     // how many times they raise the odds against it
  double expected;  // the patient's commonest other value
  // The patient's nearest other values before and after; the value is missing if there is none.
  std::array<Line, 2> beside;
};

// Goes through one patient's rows. It is scratch space for one worker.
class CategoryJudge {
 public:
  // The rows have `width` cells.
  CategoryJudge(const std::vector<SteadyColumn>& columns, size_t width, History history)
      : columns_(columns), width_(width), history_(history) {}

  void judge(std::vector<PatientRow> rows);
  // Those of one row, in the order of the features.
  std::vector<CategoryChange> changes_of(const double* cells) const;
  // For each row whose value in this column the patient's other rows make likelier: the doubt,
  // which is under 1, and the geometric mean of `ratio_of` the rows that have that value.
  struct Repeat {
    double doubt;
    double ratio;
  };
  using Repeats = std::map<const double*, Repeat>;
  Repeats repeats(const SteadyColumn& column,
                  const std::function<double(const PatientRow&)>& ratio_of);
  // How many other times of the patient's are this row's history; 0 if there are no columns.
  uint32_t depth(const double* cells);
  // A wrong sex must not make the visit's height look wrong. So the lines of a row with a suspect
  // category get a copy of it, in `store`, that has the patient's usual value.
  void mend_covariates(std::vector<Line>& lines, std::deque<std::vector<double>>& store) const;

  // For a fit: one column's values, each once for each time at which the patient had it.
  std::vector<double> series(uint32_t feature);

 private:
  struct Entry {
    const PatientRow* row;
    uint32_t moment;
    double value;
    bool is_repeat;  // of the entry before
  };
  void sort_rows();
  void gather(uint32_t feature);
  template <class Learn, class Use>
  void walk(const SteadyColumn& column, const Learn& learn, const Use& use);
  void find_changes(const SteadyColumn& column);

  const std::vector<SteadyColumn>& columns_;
  size_t width_;
  History history_;
  std::vector<PatientRow> rows_;
  Positions moments_;  // of the rows, counted from 0; empty until those are sorted
  std::map<const double*, uint32_t> moment_of_cells_;  // once asked for
  std::vector<Entry> entries_;
  std::vector<CategoryChange> changes_;
  std::vector<CategoryChange> mends_;  // each `expected` takes its cell's place
};

// Those of the `candidates` that are steady in these patients. Numbers count if they are few.
std::vector<SteadyColumn> fit_steady_columns(const std::vector<Covariate>& candidates,
                                             const std::vector<std::vector<PatientRow>>& patients,
                                             size_t width, const Context& context);

}  // namespace odx
