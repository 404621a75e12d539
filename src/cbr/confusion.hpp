// Confusion counts and rates, each class against the rest.
#pragma once

#include <vector>

#include "table/table.hpp"

namespace odx {

class Confusion {
 public:
  explicit Confusion(size_t classes) : classes_(classes) {}

  // `proposed` is missing_code for a declined row, which is a miss for its own class. `chances` has
  // one element a class.
  void add(size_t truth, int32_t proposed, const std::vector<double>& chances);
  // For the AUC: one score a class, the higher the likelier. A missing one is not ranked.
  void rank(size_t truth, const std::vector<double>& scores);
  size_t rows() const { return rows_; }
  // One line for each of the classes `shown`, which `names` names.
  Table table(Column names, const Array<int32_t>& shown) const;

 private:
  struct Counts {
    int64_t cases = 0;
    int64_t hits = 0;
    int64_t false_alarms = 0;
    int64_t declined = 0;
    double squares = 0;
    std::vector<double> own_scores;
    std::vector<double> other_scores;
  };
  std::vector<Counts> classes_;
  size_t rows_ = 0;
};

}  // namespace odx
