#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <optional>
#include <system_error>
#include <utility>

#include "base/error.hpp"

namespace odx {
namespace {

void require_io(bool succeeded, const char* action, const std::string& path) {
  if (succeeded) return;
  const std::string cause = std::generic_category().message(errno);
  fail(Fault::io, "cannot ", action, " ", in_quotes(path), ": ", cause);
}

// With its last slash; empty for a bare name.
std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

// The file that opening `path` would write, which need not exist yet.
std::string file_to_write(std::string path) {
  std::array<char, PATH_MAX> target{};
  for (;;) {
    // This also refuses a loop of links, and a link that the system forbids following.
    struct stat status {};
    const bool exists = stat(path.c_str(), &status) == 0;
    require_io(exists || errno == ENOENT, "write", path);
    if (exists && !S_ISREG(status.st_mode)) {
      fail(Fault::io, "cannot write ", in_quotes(path), ": not a file");
    }
    const ssize_t size = readlink(path.c_str(), target.data(), target.size());
    if (size <= 0) return path;
    path = (target[0] == '/' ? "" : folder_of(path)) + std::string(target.data(), size);
  }
}

bool write_all(int file, const char* bytes, size_t size) {
  while (size > 0) {
    const ssize_t written = write(file, bytes, size);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    bytes += written;
    size -= written;
  }
  return true;
}

#ifdef __linux__

// Empty if the file has none, and nothing if it cannot be read.
std::optional<std::string> attribute_of(int file, const char* name) {
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t size = fgetxattr(file, name, value.data(), value.size());
  if (size < 0 && errno != ENODATA && errno != ENOTSUP) return std::nullopt;
  return value.substr(0, size < 0 ? 0 : size);
}

// Whether `draft` now has the owner, group, ACL and mode of `old`. An ACL that the draft inherited
// from its folder must go before the mode is set, which would bring it into force.
bool copy_access(int old, int draft) {
  struct stat wanted {};
  if (fstat(old, &wanted) != 0 || fchown(draft, wanted.st_uid, wanted.st_gid) != 0) return false;
  for (const char* name : {"security.selinux", "system.posix_acl_access", "system.nfs4_acl"}) {
    const std::optional<std::string> value = attribute_of(old, name);
    if (!value) return false;
    if (value == attribute_of(draft, name)) continue;
    const int status = value->empty() ? fremovexattr(draft, name)
                                      : fsetxattr(draft, name, value->data(), value->size(), 0);
    if (status != 0) return false;
  }
  // Setting a mode can rewrite an NFSv4 ACL, so one that is right already is left alone.
  struct stat found {};
  return fstat(draft, &found) == 0 &&
         (found.st_mode == wanted.st_mode || fchmod(draft, wanted.st_mode & 0777U) == 0);
}

// False if the disk is known to have no room for `size` bytes. The file's content stays.
bool reserve_room(int file, off_t size) {
  return fallocate(file, FALLOC_FL_KEEP_SIZE, 0, size) == 0 || (errno != ENOSPC && errno != EDQUOT);
}

#else

// Other systems keep ACLs in ways of their own, which only writing in place is sure to respect.
bool copy_access(int /*old*/, int /*draft*/) { return false; }
bool reserve_room(int /*file*/, off_t /*size*/) { return true; }

#endif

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
    : path_(file_to_write(path)),
      draft_(folder_of(path_) + "odx-draft-XXXXXX"),
      descriptor_(mkostemp(draft_.data(), O_CLOEXEC)) {
  require_io(descriptor_ >= 0, "write", path_);
}

ReplacedFile::~ReplacedFile() {
  close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void ReplacedFile::write(const char* bytes, size_t size) {
  require_io(write_all(descriptor_, bytes, size), "write", path_);
}

void ReplacedFile::commit() {
  // Opening the old file, which this mode does not cut, also proves the right to change it.
  const File old(std::fopen(path_.c_str(), "r+be"));
  require_io(old || errno == ENOENT, "write", path_);
  const bool can_rename = !old || copy_access(fileno(old.get()), descriptor_);
  require_io(fsync(descriptor_) == 0, "write", path_);
  if (can_rename && std::rename(draft_.c_str(), path_.c_str()) == 0) return draft_.clear();
  // A file that is mounted on its own, as into a container, cannot be renamed over either.
  require_io(old && (!can_rename || errno == EBUSY), "write", path_);
  copy_into(fileno(old.get()));
}

void ReplacedFile::copy_into(int old) {
  const off_t size = lseek(descriptor_, 0, SEEK_END);
  require_io(size >= 0 && reserve_room(old, size), "write", path_);
  std::string block(size_t{1} << 20U, '\0');
  bool is_sound = true;
  for (off_t done = 0; is_sound && done < size;) {
    const ssize_t got = pread(descriptor_, block.data(), block.size(), done);
    is_sound = got > 0 && write_all(old, block.data(), got);
    done += got;
  }
  if (is_sound && ftruncate(old, size) == 0 && fsync(old) == 0) return;
  const std::string cause = std::generic_category().message(errno);
  fail(Fault::io, "cannot write ", in_quotes(path_), ": ", cause, "; the new model is whole in ",
       in_quotes(std::exchange(draft_, "")));
}

}  // namespace odx
