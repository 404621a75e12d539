// Finds the rows of a patient in a table, by the core's rule for ids, which no SQL index knows.
#pragma once

#include <unordered_map>

#include "input/source.hpp"

namespace odx_sql {

class PatientIndex {
 public:
  // Takes one pass over the column `id`. A table without it has no patients.
  PatientIndex(sqlite3* db, Core& core, const Source& source, std::string id);

  // As Cell::id_key gives it; empty for a row with no id.
  const std::string& key_of(Core& core, const Rows& rows, size_t row);
  // The rows of the patients of `known`, those rows included, as they are now and in rowid order.
  Rows whole_patients(Core& core, SourceReader& reader, const Rows& known);

 private:
  const std::string& key_of(Core& core, const Cell& cell);

  std::string id_;
  std::unordered_map<std::string, std::string> keys_;             // by the cell's text
  std::unordered_map<std::string, std::vector<int64_t>> rowids_;  // by key, ascending
};

}  // namespace odx_sql
