/* Model files, on any system. */
#include "support/files.h"

#include <stdio.h>
#include <sys/stat.h>

static void a_save_replaces_the_old_model(void** state) {
  (void)state;
  const char* folder = enter_folder();
  assert_ok(save_rows(2000, "labs.odx"));
  assert_int_equal(rows_in_file("labs.odx"), 2000);
  assert_ok(save_rows(8, "./labs.odx"));
  assert_int_equal(rows_in_file("labs.odx"), 8);
  leave_folder(folder);
}

static void a_name_may_be_in_any_script(void** state) {
  (void)state;
  const char* folder = enter_folder();
  const char* name = "Größe 検査 🩸.odx";
  assert_ok(save_rows(9, name));
  assert_ok(save_rows(8, name));
  assert_int_equal(rows_in_file(name), 8);
#ifdef _WIN32
  assert_int_equal(_wremove(L"Gr\u00f6\u00dfe \u691c\u67fb \U0001FA78.odx"), 0);
#else
  assert_int_equal(remove(name), 0);
#endif
  leave_folder(folder);
}

static void a_path_that_leads_to_no_file_is_named(void** state) {
  (void)state;
  const char* folder = enter_folder();
  odx_model* none = NULL;
  assert_refused(odx_load_file(context, "März.odx", &none), ODX_ERROR_IO, "open \"März.odx\": ");
  assert_refused(save_rows(8, "März/labs.odx"), ODX_ERROR_IO, "write \"März/labs.odx\": ");
  assert_refused(save_rows(8, "."), ODX_ERROR_IO, "not a file");
  assert_refused(save_rows(8, ""), ODX_ERROR_IO, "cannot write");
  leave_folder(folder);
}

static void a_save_does_not_replace_a_database(void** state) {
  (void)state;
  const char* folder = enter_folder();
  FILE* file = fopen("labs.odx", "wb");
  assert_non_null(file);
  assert_true(fputs("SQLite format 3", file) >= 0);
  assert_int_equal(fclose(file), 0);
  assert_refused(save_rows(8, "labs.odx"), ODX_ERROR_IO, "is a SQLite database");
  struct stat after;
  assert_int_equal(stat("labs.odx", &after), 0);
  assert_int_equal(after.st_size, 15);
  leave_folder(folder);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_save_replaces_the_old_model),
      TEST(a_name_may_be_in_any_script),
      TEST(a_path_that_leads_to_no_file_is_named),
      TEST(a_save_does_not_replace_a_database),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
