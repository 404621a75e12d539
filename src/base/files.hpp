// Files, for stored models. Every failure is a Fault::io that names the path and the cause.
#pragma once

#include <string>

#include "base/os/os.hpp"

namespace odx {

// False if `path` is no regular file that can be read.
bool file_begins_with(const char* path, std::string_view start);

class InputFile {
 public:
  explicit InputFile(std::string path);
  size_t size() const { return os::size_of(file_.get()); }
  size_t read(char* bytes, size_t size);

 private:
  std::string path_;
  os::File file_;
};

}  // namespace odx
