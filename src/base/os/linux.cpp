#ifdef __linux__
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <string>

#include "base/os/unix.hpp"

namespace odx::os {
namespace {

// Empty if the file has none, and nothing if it cannot be read.
std::optional<std::string> attribute_of(int file, const char* name) {
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t size = fgetxattr(file, name, value.data(), value.size());
  if (size < 0 && errno != ENODATA && errno != ENOTSUP) return std::nullopt;
  return value.substr(0, size < 0 ? 0 : size);
}

}  // namespace

// The mode masks an inherited ACL.
bool drop_inherited_acl(int /*file*/) { return true; }

bool copy_acl(int old, int draft) {
  constexpr std::array names{"security.selinux", "system.posix_acl_access", "system.nfs4_acl"};
  return std::all_of(names.begin(), names.end(), [&](const char* name) {
    const std::optional<std::string> value = attribute_of(old, name);
    if (!value) return false;
    if (value == attribute_of(draft, name)) return true;
    return (value->empty() ? fremovexattr(draft, name)
                           : fsetxattr(draft, name, value->data(), value->size(), 0)) == 0;
  });
}

bool reserve_room(int file, off_t size) {
  return fallocate(file, FALLOC_FL_KEEP_SIZE, 0, size) == 0 || (errno != ENOSPC && errno != EDQUOT);
}

bool sync_to_disk(int file) { return fsync(file) == 0; }

}  // namespace odx::os
#endif
