#include "base/files.hpp"

#include <utility>

namespace odx {

bool file_begins_with(const char* path, std::string_view start) {
  if (!os::is_regular_file(path)) return false;
  const os::File file = os::open_to_read(path);
  std::string found(start.size(), '\0');
  return file && std::fread(found.data(), found.size(), 1, file.get()) == 1 && found == start;
}

InputFile::InputFile(std::string path) : path_(std::move(path)), file_(os::open_to_read(path_)) {
  os::require_io(file_ != nullptr, "open", path_);
}

size_t InputFile::read(char* bytes, size_t size) {
  const size_t got = std::fread(bytes, 1, size, file_.get());
  os::require_io(std::ferror(file_.get()) == 0, "read", path_);
  return got;
}

}  // namespace odx
