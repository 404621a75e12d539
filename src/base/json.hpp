// For source files only: nlohmann/json is slow to compile.
#pragma once

#include <nlohmann/json.hpp>

namespace odx {

// The library's destructor allocates to take a filled container apart, and would end the process if
// that failed. So the core keeps every array and object in one of these, which empties it from the
// leaves up.
template <class Json>
struct Document {
  Json root = Json::object();

  Document() = default;
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): the iterators throw only when misused.
  ~Document() { dismantle(root); }

 private:
  static void dismantle(Json& value) {
    if (!value.is_structured()) return;
    for (Json& element : value) dismantle(element);
    value.clear();
  }
};

}  // namespace odx
