// What POSIX leaves open, for posix.cpp. linux.cpp, macos.cpp and other_unix.cpp each define it.
#pragma once

#include <sys/types.h>

namespace odx::os {

// Sees to it that the mode alone says who may use a file that was just made for its owner.
bool drop_inherited_acl(int file);

// Whether `draft` now has the ACL of `old`, and no other.
bool copy_acl(int old, int draft);

// False if the disk is known to have no room for `size` bytes. The file's content stays.
bool reserve_room(int file, off_t size);

// Whether the content is now on the disk.
bool sync_to_disk(int file);

}  // namespace odx::os
