#include "connection.hpp"

#include "store/store.hpp"

namespace odx_sql {
namespace {

constexpr int deepest_call = 16;
constexpr size_t most_readers = 64;
constexpr size_t most_model_bytes = size_t{1} << 30U;

}  // namespace

void Connection::enter() {
  if (depth_ == deepest_call) {
    throw Error("calls of odx are nested too deeply; does a view read itself through odx?");
  }
  ++depth_;
}

void Connection::leave() {
  if (--depth_ == 0 && !is_anchored_) drop_statements();
}

// When a statement ends with one of these codes, SQLite rolls back the caller's whole transaction.
// Our own write has been undone already, and theirs should stand.
int Connection::harmless(int code) const {
  const bool rolls_back = code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_NOMEM;
  return rolls_back && sqlite3_get_autocommit(db_) == 0 ? SQLITE_ERROR : code;
}

void Connection::set_anchored(bool is_anchored) {
  is_anchored_ = is_anchored;
  if (depth_ == 0 && !is_anchored_) drop_statements();
}

void Connection::drop_statements() {
  poll_.reset();
  rowid_guard_.drop_statements();
  stamp_query_.reset();
  readers_.clear();
  patients_.clear();
}

Core Connection::core() {
  return Core([this] { poll(); });
}

// Any statement fails once the connection is interrupted; sqlite3_is_interrupted needs 3.41.
void Connection::poll() {
  if (!poll_) poll_.emplace(db_, "SELECT 1");
  const OnExit reset([&] { poll_->reset(); });
  poll_->step();
}

std::optional<int64_t> Connection::stamp_of(std::string_view name) {
  // Preparing a query of odx_models connects it.
  if (!is_anchored_) Statement::attempt(db_, "SELECT 1 FROM main.odx_models");
  if (!stamp_query_) stamp_query_ = prepare_stamp_query(db_);
  if (!stamp_query_) return std::nullopt;
  if (stamp_query_->is_running()) throw Error("odx_store must be a table, not a view");

  std::optional<int64_t> stamp;
  // The store is gone if it was dropped, or its making was rolled back.
  unless_refused([&] {
    const OnExit reset([&] { stamp_query_->reset(); });
    if (stamp_query_->bind(1, Cell::of_text(name)).step()) stamp = (*stamp_query_)[0].integer;
  });
  // A new table in main may hide an attached one, whose own statements would not notice.
  if (stamp_query_->is_stale()) {
    stamp_query_.reset();
    readers_.clear();
    patients_.clear();
  }
  return stamp;
}

// The stamp is read at every call: no counter of SQLite's tells of a rollback.
std::shared_ptr<LoadedModel> Connection::model(std::string_view name) {
  const std::optional<int64_t> stamp = stamp_of(name);
  const auto known = models_.find(name);
  if (known != models_.end() && known->second->stamp == stamp) return known->second;
  forget(name);
  Core loader = core();
  auto model = load(db_, loader, name);
  remember(name, model);
  return model;
}

void Connection::remember(std::string_view name, std::shared_ptr<LoadedModel> model) {
  forget(name);
  size_t bytes = 0;
  for (const auto& other : models_) bytes += other.second->bytes;
  if (bytes > most_model_bytes) models_.clear();
  models_.emplace(name, std::move(model));
}

void Connection::forget(std::string_view name) {
  if (const auto known = models_.find(name); known != models_.end()) models_.erase(known);
}

std::unique_ptr<SourceReader> Connection::open_reader(const LoadedModel& model,
                                                      const RowAddress& address) {
  if (address.table) {
    return std::make_unique<SourceReader>(db_, Source::resolve(db_, *address.table), model.inputs);
  }
  const char* advice = "; name a table, as in odx_explain(model, 'patients', rowid)";
  if (!model.source) {
    throw Error(std::string("this model was not fitted on a table of this database") + advice);
  }
  auto source = Source::find(db_, *model.source);
  if (!source) {
    throw Error("this model was fitted on " + mention(model.source->shown()) +
                ", which is no longer there" + advice);
  }
  return std::make_unique<SourceReader>(db_, std::move(*source), model.inputs);
}

std::pair<Rows, std::shared_ptr<SourceReader>> Connection::read_row(const LoadedModel& model,
                                                                    const RowAddress& address) {
  std::pair<Rows, std::shared_ptr<SourceReader>> row;
  const auto read = [&](const std::shared_ptr<SourceReader>& reader) {
    row = {reader->empty_rows(), reader};
    reader->add_named_row(address.rowid, row.first);
  };
  const std::pair<int64_t, std::optional<std::string>> key(model.stamp, address.table);
  // Taken out while it is in use, and put back only after a success. Otherwise the table may have
  // been altered or replaced; a fresh reader will tell.
  auto kept = readers_.extract(key);
  if (kept && unless_refused([&] { read(kept.mapped()); }) && !kept.mapped()->is_stale()) {
    readers_.insert(std::move(kept));
    return row;
  }
  if (kept) patients_.clear();
  std::shared_ptr<SourceReader> reader = open_reader(model, address);
  read(reader);
  if (readers_.size() >= most_readers) readers_.clear();
  readers_.emplace(key, std::move(reader));
  return row;
}

PatientCache& Connection::patients(Core& core, const LoadedModel& model, const Source& source,
                                   HeldCaches& held) {
  const std::pair key(model.stamp, source.name);
  if (const auto own = held.find(key); own != held.end()) return *own->second;
  // A database may be detached, and another take its name and reach its version.
  const bool is_fixed = source.name.schema == "main" || source.name.schema == "temp";
  const std::optional<DataVersion> version = is_fixed ? data_version(db_, source) : std::nullopt;
  const auto kept = patients_.find(key);
  if (version && kept != patients_.end() && kept->second->version == version) {
    return *held.emplace(key, kept->second).first->second;
  }
  auto cache = std::make_shared<PatientCache>(db_, core, source, *model.id);
  if (version) patients_ = {{key, cache}};
  return *held.emplace(key, std::move(cache)).first->second;
}

}  // namespace odx_sql
