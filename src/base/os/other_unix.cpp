#if !defined(__linux__) && !defined(__APPLE__) && !defined(_WIN32)
#include <unistd.h>

#include "base/os/unix.hpp"

namespace odx::os {

bool drop_inherited_acl(int /*file*/) { return true; }

// Each keeps ACLs in a way of its own, which only writing in place is sure to respect.
bool copy_acl(int /*old*/, int /*draft*/) { return false; }

bool reserve_room(int /*file*/, off_t /*size*/) { return true; }

bool sync_to_disk(int file) { return fsync(file) == 0; }

}  // namespace odx::os
#endif
