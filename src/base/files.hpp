// Files, for stored models. Every failure is a Fault::io that names the path and the cause.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace odx {

struct FileCloser {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

// False if `path` is no regular file that can be read.
bool file_begins_with(const char* path, std::string_view start);

class InputFile {
 public:
  explicit InputFile(std::string path);
  size_t size() const;
  size_t read(char* bytes, size_t size);

 private:
  std::string path_;
  File file_;
};

// Writes a draft beside the file that `path` leads to, and replaces that file only on commit. A
// model holds patient data, so a new file is for its owner alone. An old one keeps its owner,
// group, mode and ACL: where the draft cannot be given those, its bytes are copied into the old
// file.
class ReplacedFile {
 public:
  explicit ReplacedFile(const std::string& path);
  ReplacedFile(const ReplacedFile&) = delete;
  ReplacedFile& operator=(const ReplacedFile&) = delete;
  ~ReplacedFile();

  void write(const char* bytes, size_t size);
  void commit();

 private:
  void copy_into(int old);

  std::string path_;
  std::string draft_;  // empty if it is not to be deleted
  int descriptor_;
};

}  // namespace odx
