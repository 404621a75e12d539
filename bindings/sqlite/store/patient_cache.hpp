// What has been learned of one table's patients under one model, so that a scalar function on each
// of its rows reads the table once and judges each patient once.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "input/patient_index.hpp"

namespace odx_sql {

// A verb's results for some rows.
struct Results {
  Owned<odx_table> first;
  Owned<odx_table> second;  // of odx_assess
};

struct RowResults {
  std::shared_ptr<const Results> results;
  size_t row = 0;  // among those that they are about
};

using Judge = std::function<Results(const odx_table* rows)>;

// Equal while nothing has been written to a table's database. No counter of SQLite's tells of a
// rollback, so there is none within a transaction that has written.
using DataVersion = std::pair<unsigned, int64_t>;
std::optional<DataVersion> data_version(sqlite3* db, const Source& source);

class PatientCache {
 public:
  PatientCache(sqlite3* db, Core& core, const Source& source, const std::string& id)
      : version(data_version(db, source)), index(db, core, source, id) {}

  // For `row`, which was just read. `call` stands for the verb and its options.
  RowResults results(Core& core, SourceReader& reader, const Rows& row, const std::string& call,
                     const Judge& judge);

  const std::optional<DataVersion> version;
  PatientIndex index;

 private:
  struct Patient {
    std::vector<int64_t> rowids;
    std::vector<size_t> hashes;  // of each row's cells, which the calling statement may change
    std::shared_ptr<const Results> results;
  };

  std::map<std::pair<std::string, std::string>, Patient> patients_;  // by call and key
  size_t cells_ = 0;
};

// The caches that one run of a statement holds on to, by the model's stamp and the table's name.
using HeldCaches = std::map<std::pair<int64_t, SourceName>, std::shared_ptr<PatientCache>>;

}  // namespace odx_sql
