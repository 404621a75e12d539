// Names the columns of a training table, and finds them again in another.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "schema/schema.hpp"

namespace odx {

// Without blanks or a byte-order mark, also one that R has made into part of the name.
std::string_view bare_heading(std::string_view heading);

// Whether two names have the same letters and digits, as "Heart rate" and "heart.rate" have.
bool are_alike(std::string_view first, std::string_view second);

// One source a column, with only its names set.
std::vector<Source> name_sources(const Table& table);

// Says which of `names` the user may have meant by `wanted`, or else lists them.
std::string name_advice(std::string_view wanted, const std::vector<std::string>& names);

// `purpose` completes "which the model needs".
[[noreturn]] void fail_as_absent(const Table& table, const Source& source,
                                 std::string_view purpose);

// Quickest when asked for the columns in the order in which the table has them.
class ColumnFinder {
 public:
  explicit ColumnFinder(const Table& table) : table_(table) {}
  // Null if the table lacks it.
  const Column* find(const Source& source);

 private:
  const Table& table_;
  size_t next_ = 0;  // every column before it has been found, so none shares its heading
  std::unordered_map<std::string, std::vector<const Column*>> by_normal_heading_;
};

}  // namespace odx
