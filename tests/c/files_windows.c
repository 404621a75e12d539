/* Saving over a file on Windows: who may use it, other programs that hold it, and long paths. */
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
/* This needs the one above. */
#include <sddl.h>
#include <string.h>

#include "support/files.h"

/* In SDDL, where WD stands for everyone, AU for all who are logged on, and BU for all users. */
static const char* acl_of(const char* path) {
  enum { ROOM = 4096 };
  void* access = scratch(ROOM, 1);
  DWORD size = 0;
  char* text = NULL;
  assert_true(GetFileSecurityA(path, DACL_SECURITY_INFORMATION, access, ROOM, &size));
  assert_true(ConvertSecurityDescriptorToStringSecurityDescriptorA(
      access, SDDL_REVISION_1, DACL_SECURITY_INFORMATION, &text, NULL));
  const char* kept = format("%s", text);
  LocalFree(text);
  return kept;
}

static void set_acl(const char* path, const char* text) {
  void* access = NULL;
  assert_true(
      ConvertStringSecurityDescriptorToSecurityDescriptorA(text, SDDL_REVISION_1, &access, NULL));
  assert_true(SetFileSecurityA(path, DACL_SECURITY_INFORMATION, access));
  LocalFree(access);
}

static void a_new_file_is_for_its_owner_alone(void** state) {
  (void)state;
  const char* folder = enter_folder();
  set_acl(".", "D:P(A;OICI;FA;;;WD)");
  assert_ok(save_rows(8, "new.odx"));
  const char* acl = acl_of("new.odx");
  assert_contains(acl, "(A;");
  assert_false(strstr(acl, ";WD)") || strstr(acl, ";AU)") || strstr(acl, ";BU)"));
  assert_true(DeleteFileA("new.odx"));
  leave_folder(folder);
}

static void an_acl_is_kept(void** state) {
  (void)state;
  const char* folder = enter_folder();
  set_acl("labs.odx", format("%s(A;;FR;;;WD)", acl_of("labs.odx")));
  const char* before = acl_of("labs.odx");
  assert_contains(before, ";WD)");
  assert_ok(save_rows(8, "labs.odx"));
  assert_string_equal(acl_of("labs.odx"), before);
  assert_int_equal(rows_in_file("labs.odx"), 8);
  leave_folder(folder);
}

static void a_read_only_file_stays(void** state) {
  (void)state;
  const char* folder = enter_folder();
  assert_true(SetFileAttributesA("labs.odx", FILE_ATTRIBUTE_READONLY));
  assert_refused(save_rows(8, "labs.odx"), ODX_ERROR_IO, "labs.odx");
  assert_int_equal(rows_in_file("labs.odx"), 50);
  assert_true(SetFileAttributesA("labs.odx", FILE_ATTRIBUTE_NORMAL));
  leave_folder(folder);
}

static HANDLE held_open(DWORD shared) {
  HANDLE file = CreateFileA("labs.odx", GENERIC_READ, shared, NULL, OPEN_EXISTING, 0, NULL);
  assert_true(file != INVALID_HANDLE_VALUE);
  return file;
}

/* A file that is shared in every way stops the save only at its last step. */
static void a_file_that_stays_open_is_left_whole(void** state) {
  (void)state;
  const char* folder = enter_folder();
  const DWORD ways[] = {FILE_SHARE_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE};
  for (size_t i = 0; i < COUNT(ways); ++i) {
    HANDLE file = held_open(ways[i]);
    assert_refused(save_rows(8, "labs.odx"), ODX_ERROR_IO, "Windows error 32");
    assert_true(CloseHandle(file));
    assert_int_equal(rows_in_file("labs.odx"), 50);
  }
  leave_folder(folder);
}

static DWORD WINAPI close_soon(void* file) {
  Sleep(100);
  return CloseHandle(file);
}

static void a_save_waits_for_a_brief_reader(void** state) {
  (void)state;
  const char* folder = enter_folder();
  HANDLE reader = CreateThread(NULL, 0, close_soon, held_open(FILE_SHARE_READ), 0, NULL);
  assert_ok(save_rows(8, "labs.odx"));
  assert_true(WaitForSingleObject(reader, INFINITE) == WAIT_OBJECT_0 && CloseHandle(reader));
  assert_int_equal(rows_in_file("labs.odx"), 8);
  leave_folder(folder);
}

static void a_path_may_be_longer_than_260_characters(void** state) {
  (void)state;
  const char* folder = enter_folder();
  const char* name = format("%0*d", 255, 7);
  assert_ok(save_rows(9, name));
  assert_ok(save_rows(8, name));
  assert_int_equal(rows_in_file(name), 8);
  wchar_t path[1000] = L"\\\\?\\";
  const DWORD end = 4 + GetCurrentDirectoryW(500, path + 4);
  assert_true(MultiByteToWideChar(CP_UTF8, 0, format("\\%s", name), -1, path + end, 300));
  assert_true(DeleteFileW(path));
  leave_folder(folder);
}

static void a_device_and_a_name_in_the_code_page_are_refused(void** state) {
  (void)state;
  assert_refused(save_rows(8, "NUL"), ODX_ERROR_IO, "NUL");
  assert_refused(save_rows(8, "M\xe4rz.odx"), ODX_ERROR_IO, "not UTF-8");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_new_file_is_for_its_owner_alone),
      TEST(an_acl_is_kept),
      TEST(a_read_only_file_stays),
      TEST(a_file_that_stays_open_is_left_whole),
      TEST(a_save_waits_for_a_brief_reader),
      TEST(a_path_may_be_longer_than_260_characters),
      TEST(a_device_and_a_name_in_the_code_page_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
