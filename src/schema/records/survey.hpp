// How the columns of a training table group its rows, and how those groups lie in one another.
// Nothing here depends on the order of the rows.
#pragma once

#include <map>

#include "schema/infer/infer_column.hpp"
#include "schema/records/record_names.hpp"

namespace odx {

// The rows, in groups.
struct Partition {
  std::vector<int32_t> codes;  // by row; missing_code for a row that is in none
  size_t groups = 0;
  size_t rows = 0;  // that are in a group

  // The rows that are not the first of their group.
  size_t repeats() const { return rows - groups; }
  // Each group, parted by `other`. The rows that `other` lacks make a part of their own.
  Partition by(const Partition& other) const;
  // How many more groups `other` makes of these, among the rows that it has.
  size_t splits_by(const Partition& other) const;
  // Whether nearly every group has one value of `other`: a few rows are always misfiled.
  bool determines(const Partition& other) const { return 10 * splits_by(other) <= groups; }
};

// Each column as it was inferred alone.
struct Findings {
  const WholeTable& whole;
  const std::vector<Request>& requests;
  const std::vector<InferredColumn>& columns;
  const std::vector<Source>& sources;
};

class Survey {
 public:
  explicit Survey(const Findings& findings);

  size_t width() const { return names_.size(); }
  const RecordName& name(size_t i) const { return names_[i]; }
  const Source& source(size_t i) const { return sources_[i]; }
  const Request& request(size_t i) const { return findings_.requests[i]; }
  Reason reason(size_t i) const { return reasons_[i]; }
  const Column& column(size_t i);
  // Whether the options leave its role open.
  bool is_open(size_t i) const;
  // The columns that the options give this role.
  Positions given(Role role) const;
  std::vector<std::string> names(const Positions& columns) const;

  const Partition& partition(size_t i);
  // With NaN for a cell that is none. Dates are days.
  const std::vector<double>& numbers(size_t i);
  // Whether every cell is free of doubt, as 01/02/2024 may not be.
  bool is_readable(size_t i);
  // The share of the distinct labels that pass; a number counts as its text.
  double share_of_labels(size_t i, bool (*passes)(std::string_view));

  // In a large table, goes on with the rows of only some of these patients.
  void sample_patients(size_t id);

 private:
  const Findings& findings_;
  std::vector<RecordName> names_;
  std::vector<Source> sources_;
  std::vector<Reason> reasons_;
  std::optional<Positions> sample_;
  std::map<size_t, Column> sampled_;
  std::map<size_t, Partition> partitions_;
  std::map<size_t, std::pair<std::vector<double>, bool>> numbers_;
};

}  // namespace odx
