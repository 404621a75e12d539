#include "statement.hpp"

#include <new>

namespace odx_sql {
namespace {

[[noreturn]] void throw_last_error(sqlite3* db) {
  throw Error(sqlite3_errmsg(db), sqlite3_errcode(db) & 0xFF);
}

// SQLite takes a null pointer for NULL, whatever the length.
const char* start_of(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

std::string_view bytes_of(sqlite3_value* value, const void* start) {
  const auto size = static_cast<size_t>(sqlite3_value_bytes(value));
  if (start == nullptr && size > 0) throw std::bad_alloc();
  return {static_cast<const char*>(start), size};
}

}  // namespace

int Statement::prepare(sqlite3* db, const std::string& sql) {
  sqlite3_stmt* handle = nullptr;
  const int code = sqlite3_prepare_v2(db, sql.c_str(), -1, &handle, nullptr);
  handle_.reset(handle);
  return code;
}

Statement::Statement(sqlite3* db, const std::string& sql) {
  if (prepare(db, sql) != SQLITE_OK) throw_last_error(db);
}

std::optional<Statement> Statement::attempt(sqlite3* db, const std::string& sql) {
  Statement statement;
  const int code = statement.prepare(db, sql);
  if (code == SQLITE_ERROR) return std::nullopt;
  if (code != SQLITE_OK) throw_last_error(db);
  return statement;
}

Statement& Statement::bind(int parameter, const Cell& cell) {
  sqlite3_stmt* handle = handle_.get();
  const char* bytes = start_of(cell.bytes);
  const size_t size = cell.bytes.size();
  int code = SQLITE_OK;
  switch (cell.kind) {
    case Cell::Kind::null:
      code = sqlite3_bind_null(handle, parameter);
      break;
    case Cell::Kind::real:
      code = sqlite3_bind_double(handle, parameter, cell.real);
      break;
    case Cell::Kind::text:
      code = sqlite3_bind_text64(handle, parameter, bytes, size, SQLITE_STATIC, SQLITE_UTF8);
      break;
    case Cell::Kind::blob:
      code = sqlite3_bind_blob64(handle, parameter, bytes, size, SQLITE_STATIC);
      break;
    default:
      code = sqlite3_bind_int64(handle, parameter, cell.integer);
  }
  if (code != SQLITE_OK) throw Error(sqlite3_errstr(code), code);
  return *this;
}

bool Statement::step() {
  const int code = sqlite3_step(handle_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) throw_last_error(sqlite3_db_handle(handle_.get()));
  return code == SQLITE_ROW;
}

// One call takes the connection's mutex where a call for the type and another for the value would
// take it twice. The statement that called the extension holds that mutex throughout.
Cell Statement::operator[](size_t column) const {
  return cell_of(sqlite3_column_value(handle_.get(), static_cast<int>(column)));
}

bool Statement::is_stale() const {
  return sqlite3_stmt_status(handle_.get(), SQLITE_STMTSTATUS_REPREPARE, 0) > 0;
}

bool Statement::still_holds() {
  const int code = sqlite3_step(handle_.get());
  reset();
  return code == SQLITE_DONE && !is_stale();
}

Cell cell_of(sqlite3_value* value) {
  switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
      return Cell::of_integer(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
      return Cell::of_real(sqlite3_value_double(value));
    case SQLITE_TEXT:
      return Cell::of_text(bytes_of(value, sqlite3_value_text(value)));
    case SQLITE_BLOB:
      return Cell::of_blob(bytes_of(value, sqlite3_value_blob(value)));
    default:
      return {};
  }
}

void set_result(sqlite3_context* context, const Cell& cell) {
  const char* bytes = start_of(cell.bytes);
  switch (cell.kind) {
    case Cell::Kind::null:
      sqlite3_result_null(context);
      break;
    case Cell::Kind::real:
      sqlite3_result_double(context, cell.real);
      break;
    case Cell::Kind::text:
      sqlite3_result_text64(context, bytes, cell.bytes.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
      break;
    case Cell::Kind::blob:
      sqlite3_result_blob64(context, bytes, cell.bytes.size(), SQLITE_TRANSIENT);
      break;
    default:
      sqlite3_result_int64(context, cell.integer);
  }
}

std::string identifier(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace odx_sql
