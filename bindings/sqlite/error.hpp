// The exception that carries a failure to the edge of the extension.
#pragma once

#include <sqlite3.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace odx_sql {

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, int code = SQLITE_ERROR)
      : std::runtime_error(message), code_(code) {}
  // A result code of SQLite.
  int code() const { return code_; }

 private:
  int code_;
};

// Whether `work` ended well. A refusal of its input is swallowed; an interrupt or a fault is not.
template <class Work>
bool unless_refused(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.code() != SQLITE_ERROR && error.code() != SQLITE_TOOBIG) throw;
    return false;
  }
}

// A user's text in a message: quoted, and cut short between two characters if it is long.
inline std::string mention(std::string_view text) {
  size_t size = 80;
  if (text.size() <= size) return "'" + std::string(text) + "'";
  while (size > 0 && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U) --size;
  return "'" + std::string(text.substr(0, size)) + "...'";
}

}  // namespace odx_sql
