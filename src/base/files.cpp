#include "base/files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <system_error>

#include "base/error.hpp"

namespace odx {
namespace {

void require_io(bool succeeded, const char* action, const std::string& path) {
  if (succeeded) return;
  const std::string cause = std::generic_category().message(errno);
  fail(Fault::io, "cannot ", action, " ", in_quotes(path), ": ", cause);
}

// So that saving through a link replaces the file, and not the link.
std::string behind_links(const std::string& path) {
  std::array<char, PATH_MAX> target{};
  return realpath(path.c_str(), target.data()) != nullptr ? target.data() : path;
}

}  // namespace

bool file_begins_with(const char* path, std::string_view start) {
  struct stat status {};
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
  const File file(std::fopen(path, "rb"));
  std::string found(start.size(), '\0');
  return file && std::fread(found.data(), found.size(), 1, file.get()) == 1 && found == start;
}

InputFile::InputFile(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rb")) {
  require_io(file_ != nullptr, "open", path_);
}

size_t InputFile::size() const {
  struct stat status {};
  return fstat(fileno(file_.get()), &status) == 0 ? status.st_size : 0;
}

size_t InputFile::read(char* bytes, size_t size) {
  const size_t got = std::fread(bytes, 1, size, file_.get());
  require_io(std::ferror(file_.get()) == 0, "read", path_);
  return got;
}

ReplacedFile::ReplacedFile(const std::string& path)
    : path_(behind_links(path)), draft_(path_ + ".XXXXXX"), descriptor_(mkstemp(draft_.data())) {
  require_io(descriptor_ >= 0, "write", path_);
}

ReplacedFile::~ReplacedFile() {
  close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void ReplacedFile::write(const char* bytes, size_t size) {
  while (size > 0) {
    const ssize_t written = ::write(descriptor_, bytes, size);
    if (written < 0 && errno == EINTR) continue;
    require_io(written > 0, "write", path_);
    bytes += written;
    size -= written;
  }
}

void ReplacedFile::commit() {
  if (struct stat old{}; stat(path_.c_str(), &old) == 0) {
    if (!S_ISREG(old.st_mode)) fail(Fault::io, "cannot write ", in_quotes(path_), ": not a file");
    require_io(access(path_.c_str(), W_OK) == 0, "write", path_);
    // The group's rights carry over only if the group does.
    const bool same_group = fchown(descriptor_, -1, old.st_gid) == 0;
    fchmod(descriptor_, old.st_mode & (same_group ? 0777U : 0700U));
  }
  require_io(fsync(descriptor_) == 0, "write", path_);
  require_io(std::rename(draft_.c_str(), path_.c_str()) == 0, "write", path_);
  draft_.clear();
}

}  // namespace odx
