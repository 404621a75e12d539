/* Saving over a file changes its content, and nothing about who may use it. */
/* NOLINTNEXTLINE: the C library looks for this name. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "support/files.h"

enum { OWNER = 4001, COLLEAGUE = 4002, TEAM = 4003 };

static const char* const acl_name = "system.posix_acl_access";

/* As Linux stores user::rw-, user:4002:r--, group::---, mask::r--, other::---. */
static const struct {
  uint32_t version;
  struct {
    uint16_t tag, rights;
    uint32_t id;
  } entries[5];
} colleague_reads = {2, {{1, 6, ~0U}, {2, 4, COLLEAGUE}, {4, 0, ~0U}, {16, 4, ~0U}, {32, 0, ~0U}}};

static struct stat status_of(const char* path) {
  struct stat status;
  assert_int_equal(lstat(path, &status), 0);
  return status;
}

static void set_acl_or_skip(const char* path, const char* name, const char* folder) {
  if (setxattr(path, name, &colleague_reads, sizeof colleague_reads, 0) == 0) return;
  leave_folder(folder);
  skip();
}

static void give_away_or_skip(const char* folder) {
  if (chown("labs.odx", OWNER, TEAM) == 0) return;
  leave_folder(folder);
  skip();
}

static void assert_replaced_and_owned_as_before(unsigned mode) {
  const struct stat status = status_of("labs.odx");
  assert_int_equal(status.st_uid, OWNER);
  assert_int_equal(status.st_gid, TEAM);
  assert_int_equal(status.st_mode & 0777U, mode);
  assert_int_equal(rows_in_file("labs.odx"), 8);
}

static void a_new_file_is_for_its_owner_alone(void** state) {
  (void)state;
  const char* folder = enter_folder();
  assert_int_equal(status_of("labs.odx").st_mode & 0777U, 0600);
  leave_folder(folder);
}

static void a_full_disk_leaves_the_old_file_and_nothing_else(void** state) {
  (void)state;
  const char* folder = enter_folder();
  struct rlimit usual;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const struct rlimit full_disk = {10000, usual.rlim_max};
  assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &full_disk), 0);
  const odx_status result = save_rows(2000, "labs.odx");
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
  assert_refused(result, ODX_ERROR_IO, "labs.odx");
  assert_int_equal(rows_in_file("labs.odx"), 50);
  leave_folder(folder);
}

static void an_acl_is_kept(void** state) {
  (void)state;
  const char* folder = enter_folder();
  set_acl_or_skip("labs.odx", acl_name, folder);
  const ino_t old = status_of("labs.odx").st_ino;
  assert_ok(save_rows(8, "labs.odx"));
  char found[100];
  assert_int_equal(getxattr("labs.odx", acl_name, found, sizeof found), sizeof colleague_reads);
  assert_memory_equal(found, &colleague_reads, sizeof colleague_reads);
  assert_int_not_equal(status_of("labs.odx").st_ino, old); /* so it was atomic */
  leave_folder(folder);
}

static void a_folders_default_acl_is_not_gained(void** state) {
  (void)state;
  const char* folder = enter_folder();
  assert_int_equal(chmod("labs.odx", 0640), 0);
  set_acl_or_skip(".", "system.posix_acl_default", folder);
  assert_ok(save_rows(8, "labs.odx"));
  assert_true(getxattr("labs.odx", acl_name, NULL, 0) < 0 && errno == ENODATA);
  assert_int_equal(status_of("labs.odx").st_mode & 0777U, 0640);
  leave_folder(folder);
}

static void root_leaves_a_file_with_its_owner(void** state) {
  (void)state;
  const char* folder = enter_folder();
  give_away_or_skip(folder);
  assert_ok(save_rows(8, "labs.odx"));
  assert_replaced_and_owned_as_before(0600);
  leave_folder(folder);
}

static odx_status save_as_colleague(unsigned mode) {
  assert_int_equal(chmod(".", 0777) | chmod("labs.odx", mode), 0);
  const gid_t group = getegid();
  assert_int_equal(setegid(TEAM), 0);
  assert_int_equal(seteuid(COLLEAGUE), 0);
  const odx_status status = save_rows(8, "labs.odx");
  assert_int_equal(seteuid(getuid()), 0);
  assert_int_equal(setegid(group), 0);
  return status;
}

static void a_colleague_needs_the_right_to_write_and_leaves_the_owner(void** state) {
  (void)state;
  const char* folder = enter_folder();
  give_away_or_skip(folder);
  assert_refused(save_as_colleague(0640), ODX_ERROR_IO, "Permission denied");
  assert_int_equal(rows_in_file("labs.odx"), 50);
  const off_t size = status_of("labs.odx").st_size;
  assert_ok(save_as_colleague(0660));
  assert_replaced_and_owned_as_before(0660);
  assert_true(status_of("labs.odx").st_size < size);
  leave_folder(folder);
}

static void links_are_followed_also_to_a_file_that_is_not_there_yet(void** state) {
  (void)state;
  const char* folder = enter_folder();
  assert_int_equal(unlink("labs.odx") | mkdir("in", 0700), 0);
  assert_int_equal(symlink("in/next", "first") | symlink("../labs.odx", "in/next"), 0);
  for (size_t rows = 8; rows < 10; ++rows) {
    assert_ok(save_rows(rows, "first"));
    assert_true(S_ISLNK(status_of("first").st_mode) && S_ISLNK(status_of("in/next").st_mode));
    assert_int_equal(rows_in_file("labs.odx"), rows);
  }
  assert_int_equal(symlink("loop", "loop"), 0);
  assert_refused(save_rows(8, "loop"), ODX_ERROR_IO, "loop");
  assert_refused(save_rows(8, "in"), ODX_ERROR_IO, "not a file");
  assert_int_equal(unlink("loop") | unlink("first") | unlink("in/next"), 0);
  assert_int_equal(rmdir("in"), 0);
  leave_folder(folder);
}

static void the_longest_name_is_taken(void** state) {
  (void)state;
  const char* folder = enter_folder();
  const char* name = format("%0*d", (int)pathconf(".", _PC_NAME_MAX), 7);
  assert_ok(save_rows(9, name));
  assert_ok(save_rows(8, name));
  assert_int_equal(rows_in_file(name), 8);
  assert_int_equal(unlink(name), 0);
  leave_folder(folder);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_new_file_is_for_its_owner_alone),
      TEST(a_full_disk_leaves_the_old_file_and_nothing_else),
      TEST(an_acl_is_kept),
      TEST(a_folders_default_acl_is_not_gained),
      TEST(root_leaves_a_file_with_its_owner),
      TEST(a_colleague_needs_the_right_to_write_and_leaves_the_owner),
      TEST(links_are_followed_also_to_a_file_that_is_not_there_yet),
      TEST(the_longest_name_is_taken),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
