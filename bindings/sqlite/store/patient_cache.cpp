#include "store/patient_cache.hpp"

namespace odx_sql {
namespace {

constexpr size_t most_cells = size_t{1} << 27U;

size_t hash_of(const Rows& rows, size_t row) {
  std::string text;
  for (const InputColumn& column : rows.columns) {
    column[row].append_to(text);
    text += column[row].kind == Cell::Kind::text ? '\1' : '\0';
  }
  return std::hash<std::string>()(text);
}

size_t cells_of(const Owned<odx_table>& table) {
  return odx_table_row_count(table.get()) * odx_table_column_count(table.get());
}

}  // namespace

std::optional<DataVersion> data_version(sqlite3* db, const Source& source) {
  const char* schema = source.name.schema.c_str();
  unsigned version = 0;
  if (sqlite3_txn_state(db, schema) == SQLITE_TXN_WRITE ||
      sqlite3_file_control(db, schema, SQLITE_FCNTL_DATA_VERSION, &version) != SQLITE_OK) {
    return std::nullopt;
  }
  return DataVersion(version, sqlite3_total_changes64(db));
}

RowResults PatientCache::results(Core& core, SourceReader& reader, const Rows& row,
                                 const std::string& call, const Judge& judge) {
  const std::pair<std::string, std::string> name(call, index.key_of(core, row, 0));
  const auto place_in = [&](const Patient& patient) -> size_t {
    return std::lower_bound(patient.rowids.begin(), patient.rowids.end(), row.keys[0]) -
           patient.rowids.begin();
  };
  if (const auto known = patients_.find(name); known != patients_.end()) {
    const Patient& patient = known->second;
    const size_t place = place_in(patient);
    if (place < patient.rowids.size() && patient.rowids[place] == row.keys[0] &&
        patient.hashes[place] == hash_of(row, 0)) {
      return {patient.results, place};
    }
  }
  Rows rows = index.whole_patients(core, reader, row);
  Patient patient{rows.keys, std::vector<size_t>(rows.size()), nullptr};
  for (size_t i = 0; i < rows.size(); ++i) patient.hashes[i] = hash_of(rows, i);
  patient.results = std::make_shared<const Results>(judge(rows.into_table(core).get()));
  RowResults found{patient.results, place_in(patient)};
  if (patient.rowids.size() == 1) return found;
  if (cells_ > most_cells) {
    patients_.clear();
    cells_ = 0;
  }
  cells_ += cells_of(patient.results->first) + cells_of(patient.results->second);
  patients_[name] = std::move(patient);
  return found;
}

}  // namespace odx_sql
