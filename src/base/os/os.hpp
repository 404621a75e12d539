// What differs between operating systems. windows.cpp and posix.cpp each define all of it. A path
// is UTF-8 on Windows, and elsewhere the bytes that the system knows the file by.
#pragma once

#include <cstdio>
#include <ctime>
#include <memory>
#include <optional>
#include <string>

namespace odx::os {

std::optional<std::tm> local_time(std::time_t time);

// Unless `succeeded`, a Fault::io that names the path, and the cause of the system's last failure.
void require_io(bool succeeded, const char* action, const std::string& path);

struct FileCloser {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

bool is_regular_file(const std::string& path);
// Null on failure.
File open_to_read(const std::string& path);
// 0 if it is not known.
size_t size_of(std::FILE* file);

// A new file beside the one that a path leads to, which takes that one's place on commit, and is
// otherwise deleted. A model holds patient data, so a new file is for its owner alone, and an old
// one stays open to the same people. The caller must have the right to write the old one.
class Draft {
 public:
  Draft() = default;
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  virtual ~Draft() = default;

  virtual void write(const char* bytes, size_t size) = 0;
  virtual void commit() = 0;
};

std::unique_ptr<Draft> draft_of(const std::string& path);

}  // namespace odx::os
