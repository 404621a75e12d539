#include "files.h"

#include <sys/stat.h>
#include <unistd.h>

odx_status save_rows(size_t rows, const char* path) {
  const odx_table* table = table_of_reals(rows, 2, normal_cells(2 * rows));
  return odx_save_file(context, must_fit(table, "{\"method\": \"knn\"}"), path);
}

size_t rows_in_file(const char* path) {
  odx_model* model = NULL;
  assert_ok(odx_load_file(context, path, &model));
  return odx_table_row_count(must(odx_score, keep_model(model), NULL, NULL));
}

const char* enter_folder(void) {
  const char* folder = format("files-%ld", (long)getpid());
#ifdef _WIN32
  assert_int_equal(mkdir(folder), 0);
#else
  assert_int_equal(mkdir(folder, 0700), 0);
#endif
  assert_int_equal(chdir(folder), 0);
  assert_ok(save_rows(50, "labs.odx"));
  return folder;
}

void leave_folder(const char* folder) {
  assert_int_equal(unlink("labs.odx"), 0);
  assert_int_equal(chdir(".."), 0);
  assert_int_equal(rmdir(folder), 0);
}
