#ifdef __APPLE__
#include <fcntl.h>
#include <sys/acl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <type_traits>

#include "base/os/unix.hpp"

namespace odx::os {
namespace {

using Acl = std::unique_ptr<std::remove_pointer_t<acl_t>, int (*)(void*)>;

Acl acl_of(int file) { return {acl_get_fd_np(file, ACL_TYPE_EXTENDED), acl_free}; }

// After acl_of has given null: the file has no ACL, or its disk keeps none.
bool had_no_acl() { return errno == ENOENT || errno == ENOTSUP || errno == EOPNOTSUPP; }

bool set_acl(int file, const Acl& acl) {
  return acl && acl_set_fd_np(file, acl.get(), ACL_TYPE_EXTENDED) == 0;
}

}  // namespace

// Here an ACL grants its rights whatever the mode says.
bool drop_inherited_acl(int file) {
  const Acl inherited = acl_of(file);
  return inherited ? set_acl(file, {acl_init(0), acl_free}) : had_no_acl();
}

bool copy_acl(int old, int draft) {
  const Acl wanted = acl_of(old);
  return wanted ? set_acl(draft, wanted) : had_no_acl() && drop_inherited_acl(draft);
}

bool reserve_room(int file, off_t size) {
  struct stat status {};
  if (fstat(file, &status) != 0 || size <= status.st_size) return true;
  fstore_t room{F_ALLOCATEALL, F_PEOFPOSMODE, 0, size - status.st_size, 0};
  return fcntl(file, F_PREALLOCATE, &room) != -1 || (errno != ENOSPC && errno != EDQUOT);
}

// fsync stops at the drive's cache, but is all that a network share may offer.
bool sync_to_disk(int file) { return fcntl(file, F_FULLFSYNC) != -1 || fsync(file) == 0; }

}  // namespace odx::os
#endif
