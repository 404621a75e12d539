#ifndef _WIN32
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "base/os/os.hpp"
#include "base/os/unix.hpp"

namespace odx::os {
namespace {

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

// Whether `draft` now has the owner, group, ACL and mode of `old`. An ACL that the draft inherited
// from its folder must go before the mode is set, which would bring it into force.
bool copy_access(int old, int draft) {
  struct stat wanted {};
  if (fstat(old, &wanted) != 0 || fchown(draft, wanted.st_uid, wanted.st_gid) != 0) return false;
  if (!copy_acl(old, draft)) return false;
  // Setting a mode can rewrite an NFSv4 ACL, so one that is right already is left alone.
  struct stat found {};
  return fstat(draft, &found) == 0 &&
         (found.st_mode == wanted.st_mode || fchmod(draft, wanted.st_mode & 0777U) == 0);
}

// Where the draft cannot be given the old file's owner, group, mode and ACL, its bytes are copied
// into the old file.
class PosixDraft final : public Draft {
 public:
  explicit PosixDraft(const std::string& path)
      : path_(file_to_write(path)),
        draft_(folder_of(path_) + "odx-draft-XXXXXX"),
        descriptor_(mkostemp(draft_.data(), O_CLOEXEC)) {
    require_io(descriptor_ >= 0, "write", path_);
  }

  ~PosixDraft() override {
    close(descriptor_);
    if (!draft_.empty()) unlink(draft_.c_str());
  }

  void make_private() const { require_io(drop_inherited_acl(descriptor_), "write", path_); }

  void write(const char* bytes, size_t size) override {
    require_io(write_all(descriptor_, bytes, size), "write", path_);
  }

  void commit() override;

 private:
  void copy_into(int old);

  std::string path_;
  std::string draft_;  // empty if it is not to be deleted
  int descriptor_;
};

void PosixDraft::commit() {
  // Opening the old file, which this mode does not cut, also proves the right to change it.
  const File old(std::fopen(path_.c_str(), "r+be"));
  require_io(old || errno == ENOENT, "write", path_);
  const bool can_rename = !old || copy_access(fileno(old.get()), descriptor_);
  require_io(sync_to_disk(descriptor_), "write", path_);
  if (can_rename && std::rename(draft_.c_str(), path_.c_str()) == 0) return draft_.clear();
  // A file that is mounted on its own, as into a container, cannot be renamed over either.
  require_io(old && (!can_rename || errno == EBUSY), "write", path_);
  copy_into(fileno(old.get()));
}

void PosixDraft::copy_into(int old) {
  const off_t size = lseek(descriptor_, 0, SEEK_END);
  require_io(size >= 0 && reserve_room(old, size), "write", path_);
  std::string block(size_t{1} << 20U, '\0');
  bool is_sound = true;
  for (off_t done = 0; is_sound && done < size;) {
    const ssize_t got = pread(descriptor_, block.data(), block.size(), done);
    is_sound = got > 0 && write_all(old, block.data(), got);
    done += got;
  }
  if (is_sound && ftruncate(old, size) == 0 && sync_to_disk(old)) return;
  const std::string cause = std::generic_category().message(errno);
  fail(Fault::io, "cannot write ", in_quotes(path_), ": ", cause, "; the new model is whole in ",
       in_quotes(std::exchange(draft_, "")));
}

}  // namespace

std::optional<std::tm> local_time(std::time_t time) {
  std::tm local{};
  return localtime_r(&time, &local) == nullptr ? std::nullopt : std::optional(local);
}

void require_io(bool succeeded, const char* action, const std::string& path) {
  if (succeeded) return;
  const std::string cause = std::generic_category().message(errno);
  fail(Fault::io, "cannot ", action, " ", in_quotes(path), ": ", cause);
}

bool is_regular_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

File open_to_read(const std::string& path) { return File(std::fopen(path.c_str(), "rb")); }

size_t size_of(std::FILE* file) {
  struct stat status {};
  return fstat(fileno(file), &status) == 0 ? status.st_size : 0;
}

std::unique_ptr<Draft> draft_of(const std::string& path) {
  auto draft = std::make_unique<PosixDraft>(path);
  draft->make_private();
  return draft;
}

}  // namespace odx::os
#endif
