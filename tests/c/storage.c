/* Stored models: damage is refused by name. */
#include <string.h>

#include "support/support.h"

static odx_model* model_of_size(size_t rows) {
  return must_fit(table_of_reals(rows, 2, normal_cells(2 * rows)), "{\"method\": \"knn\"}");
}

static odx_status try_load(const char* bytes, size_t size) {
  odx_model* model = NULL;
  const odx_status status = odx_load(context, bytes, size, &model);
  odx_model_free(model);
  return status;
}

static char* copy_of(const odx_buffer* bytes) {
  return memcpy(scratch(odx_buffer_size(bytes), 1), odx_buffer_data(bytes), odx_buffer_size(bytes));
}

static void every_cut_and_every_changed_byte_is_refused(void** state) {
  (void)state;
  const odx_buffer* stored = saved(model_of_size(8));
  const size_t size = odx_buffer_size(stored);
  char* bytes = copy_of(stored);
  for (size_t at = 1; at < size; ++at) {
    assert_refused(try_load(bytes, at), ODX_ERROR_MODEL, "cut short");
    const char original = bytes[at];
    bytes[at] = (char)(original ^ (1 << at % 8));
    assert_refused(try_load(bytes, size), ODX_ERROR_MODEL, "damaged");
    bytes[at] = original;
  }
  assert_refused(try_load(bytes, size + 1), ODX_ERROR_MODEL, "damaged");
  assert_ok(try_load(bytes, size));
}

static void a_newer_version_and_other_files_are_named(void** state) {
  (void)state;
  const odx_buffer* stored = saved(model_of_size(8));
  char* bytes = copy_of(stored);
  const uint32_t version[] = {1000, ~1000U};
  memcpy(bytes + 8, version, sizeof version);
  assert_refused(try_load(bytes, odx_buffer_size(stored)), ODX_ERROR_VERSION, "version 1000");
  assert_refused(try_load("age,sex\n61,female\n", 18), ODX_ERROR_MODEL, "not an odx model");
  assert_refused(try_load(NULL, 0), ODX_ERROR_MODEL, "empty");
}

static int holds(const odx_buffer* bytes, const char* text) {
  const size_t length = strlen(text);
  for (size_t at = 0; at + length <= odx_buffer_size(bytes); ++at) {
    if (memcmp(odx_buffer_data(bytes) + at, text, length) == 0) return 1;
  }
  return 0;
}

static void a_model_holds_only_the_columns_that_it_uses(void** state) {
  (void)state;
  const odx_table* table = table_of_text(
      "patient,surname,ward,x\nP1,Quillfeather,Orchid,1\nP2,Marrowby,Orchid,2.5\nP3,Thistlewick,"
      "Orchid,4",
      ',');
  const odx_buffer* bytes = saved(must_fit(table, "{\"id\": \"patient\", \"features\": \"x\"}"));
  assert_true(holds(bytes, "P2"));
  assert_false(holds(bytes, "Marrowby") || holds(bytes, "Orchid"));
}

typedef struct stream {
  char* bytes;
  size_t size;
  size_t at;
} stream;

static int write_stream(void* user, const void* bytes, size_t size) {
  stream* to = user;
  if (to->at + size > to->size) return 1;
  memcpy(to->bytes + to->at, bytes, size);
  to->at += size;
  return 0;
}

static ptrdiff_t read_in_dribbles(void* user, void* bytes, size_t size) {
  stream* from = user;
  if (from->bytes == NULL) return -1;
  size = size < 1000 ? size : 1000;
  size = size < from->size - from->at ? size : from->size - from->at;
  memcpy(bytes, from->bytes + from->at, size);
  from->at += size;
  return (ptrdiff_t)size;
}

static void streams_carry_a_model_of_many_frames(void** state) {
  (void)state;
  const odx_model* model = model_of_size(30000);
  const size_t size = odx_buffer_size(saved(model));
  stream whole = {scratch(size, 1), size, 0};
  assert_ok(odx_save_stream(context, model, write_stream, &whole));
  whole.at = 0;
  odx_model* loaded = NULL;
  assert_ok(odx_load_stream(context, read_in_dribbles, &whole, &loaded));
  assert_same_tables(must(odx_score, keep_model(loaded), NULL, NULL),
                     must(odx_score, model, NULL, NULL));

  stream broken = {NULL, 0, 0};
  assert_refused(odx_save_stream(context, model, write_stream, &broken), ODX_ERROR_IO, "written");
  assert_refused(odx_load_stream(context, read_in_dribbles, &broken, &loaded), ODX_ERROR_IO,
                 "read");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(every_cut_and_every_changed_byte_is_refused),
      TEST(a_newer_version_and_other_files_are_named),
      TEST(a_model_holds_only_the_columns_that_it_uses),
      TEST(streams_carry_a_model_of_many_frames),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
