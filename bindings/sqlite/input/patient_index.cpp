#include "input/patient_index.hpp"

#include <set>

namespace odx_sql {

PatientIndex::PatientIndex(sqlite3* db, Core& core, const Source& source, std::string id)
    : id_(std::move(id)) {
  source.require_rowids();
  SourceReader reader(db, source, {id_});
  const Rows layout = reader.empty_rows();
  const InputColumn* ids = layout.find(id_);
  while (ids != nullptr && reader.next()) {
    const std::string& key = key_of(core, reader.cell(ids - layout.columns.data()));
    if (!key.empty()) rowids_[key].push_back(reader.rowid());
  }
}

const std::string& PatientIndex::key_of(Core& core, const Cell& cell) {
  std::string text;
  cell.append_to(text);
  const auto known = keys_.find(text);
  if (known != keys_.end()) return known->second;
  return keys_.emplace(std::move(text), cell.id_key(core)).first->second;
}

const std::string& PatientIndex::key_of(Core& core, const Rows& rows, size_t row) {
  const InputColumn* ids = rows.find(id_);
  return key_of(core, ids != nullptr ? (*ids)[row] : Cell());
}

Rows PatientIndex::whole_patients(Core& core, SourceReader& reader, const Rows& known) {
  std::vector<int64_t> wanted = known.keys;
  std::set<std::string> patients;
  for (size_t row = 0; row < known.size(); ++row) {
    const std::string& key = key_of(core, known, row);
    if (key.empty()) continue;
    std::vector<int64_t>& own = rowids_[key];
    // The statement that asks may have written this row since the pass.
    const auto place = std::lower_bound(own.begin(), own.end(), known.keys[row]);
    if (place == own.end() || *place != known.keys[row]) own.insert(place, known.keys[row]);
    if (patients.insert(key).second) wanted.insert(wanted.end(), own.begin(), own.end());
  }
  std::sort(wanted.begin(), wanted.end());
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  Rows rows = reader.empty_rows(wanted.size());
  for (const int64_t rowid : wanted) reader.add_row(rowid, rows);
  return rows;
}

}  // namespace odx_sql
