// NULL in place of any pointer is an argument error, or is ignored. The contract is that of odx.h.
#include <tuple>

#include "support/patients.hpp"

#include "support/cmocka.hpp"

namespace {

using namespace trust;

// An argument that may be NULL.
template <class Value>
struct MayBeNull {
  Value value;
  operator Value() const { return value; }
};
template <class Value>
MayBeNull(Value) -> MayBeNull<Value>;

template <size_t position, class Function, class Arguments>
void expect_refusal_of_null_at(Function function, odx_context* context, Arguments arguments) {
  if constexpr (std::is_pointer_v<std::tuple_element_t<position, Arguments>>) {
    std::get<position>(arguments) = nullptr;
    const odx_status status = std::apply(function, std::tuple_cat(std::tuple(context), arguments));
    assert_int_equal(status, ODX_ERROR_ARGUMENT);
    assert_string_not_equal(odx_context_error(context), "");
  }
}

template <class Function, class Arguments, size_t... positions>
void expect_refusals(Function function, const Arguments& arguments,
                     std::index_sequence<positions...> /*positions*/) {
  const Owned<odx_context> context(odx_context_new());
  (expect_refusal_of_null_at<positions>(function, context.get(), arguments), ...);
}

// Puts NULL in place of the context, and then of each plain pointer in turn.
template <class Function, class... Arguments>
void refuses_each_null(Function function, Arguments... arguments) {
  assert_int_equal(function(nullptr, arguments...), ODX_ERROR_ARGUMENT);
  expect_refusals(function, std::tuple(arguments...), std::index_sequence_for<Arguments...>());
}

void table_functions_refuse_null(void** /*state*/) {
  const Owned<odx_table> table = table_of_text("age\n61\n");
  const double real = 1;
  const int64_t integer = 1;
  const int32_t code = 0;
  const char* const text = "a";
  Outputs out;
  refuses_each_null(odx_table_new, 1, &out.table);
  refuses_each_null(odx_table_add_reals, table.get(), text, &real);
  refuses_each_null(odx_table_add_dates, table.get(), text, &real);
  refuses_each_null(odx_table_add_integers, table.get(), text, &integer);
  refuses_each_null(odx_table_add_booleans, table.get(), text, &code);
  refuses_each_null(odx_table_add_text, table.get(), text, &text);
  refuses_each_null(odx_table_add_mixed, table.get(), text, &real, &text);
  refuses_each_null(odx_table_add_coded, table.get(), text, ODX_TYPE_TEXT, &code, &text, 1);
  refuses_each_null(odx_table_set_keys, table.get(), &integer);
  assert_true(out.empty());
  assert_int_equal(odx_table_column_count(table.get()), 1);
}

void verbs_refuse_null(void** /*state*/) {
  const Owned<odx_table> table = patients(30, 1);
  const Owned<odx_model> model = fitted(table.get(), model_kinds()[0]);
  const MayBeNull rows{table.get()};
  const MayBeNull options{"{}"};
  Outputs out;
  for (const auto verb : {odx_score, odx_explain, odx_cells, odx_neighbours, odx_identify,
                          odx_cbr_classify, odx_cbr_explain, odx_cbr_competence, odx_evaluate}) {
    refuses_each_null(verb, model.get(), rows, options, &out.table);
  }
  refuses_each_null(odx_fit, table.get(), options, &out.model);
  refuses_each_null(odx_id_key, "7", &out.buffer);
  refuses_each_null(odx_verbs, &out.table);
  refuses_each_null(odx_describe, model.get(), &out.buffer);
  refuses_each_null(odx_columns, model.get(), options, &out.table);
  refuses_each_null(odx_check, model.get(), rows, options, &out.table);
  refuses_each_null(odx_assess, model.get(), rows, options, &out.table, &out.second_table);
  refuses_each_null(odx_report, model.get(), rows, options, &out.buffer);
  refuses_each_null(odx_cbr_retain, model.get(), table.get(), options, &out.model);
  refuses_each_null(odx_cbr_prune, model.get(), options, &out.model);
  refuses_each_null(odx_influence, table.get(), options, &out.table);
  refuses_each_null(odx_influence_report, table.get(), options, &out.buffer);
  assert_true(out.empty());
}

void cursors_refuse_null(void** /*state*/) {
  const Owned<odx_table> table = patients(30, 1);
  const Owned<odx_model> model = fitted(table.get(), "{}");
  const Owned<odx_context> context(odx_context_new());
  const odx_size_fn size = [](void*, size_t*, size_t*) { return 1; };
  const odx_scan_fn scan = [](void*, const odx_scan*, odx_table**) { return 1; };
  odx_cursor* cursor = nullptr;
  refuses_each_null(odx_cursor_new, model.get(), odx_score, MayBeNull{"{}"}, size, scan,
                    MayBeNull<void*>{nullptr}, &cursor);
  assert_null(cursor);
  assert_true(odx_cursor_at_end(cursor));
  odx_cursor_rewind(cursor);
  odx_cursor_free(cursor);
  assert_int_equal(
      odx_cursor_new(context.get(), model.get(), odx_score, nullptr, size, scan, nullptr, &cursor),
      ODX_OK);
  Outputs out;
  refuses_each_null(odx_cursor_next, cursor, &out.table);
  refuses_each_null(odx_cursor_answer, cursor, table.get(), &out.table);
  assert_true(out.empty());
  odx_cursor_free(cursor);
}

void saving_and_loading_refuse_null(void** /*state*/) {
  const Owned<odx_model> model = fitted(patients(30, 1).get(), "{}");
  const std::string stored = stored_bytes(model.get());
  const odx_write_fn write = [](void*, const void*, size_t) { return 0; };
  const odx_read_fn read = [](void*, void*, size_t) { return ptrdiff_t{0}; };
  const MayBeNull<void*> user{nullptr};
  const char* const path = "no such folder/model.odx";
  Outputs out;
  refuses_each_null(odx_save, model.get(), &out.buffer);
  refuses_each_null(odx_load, stored.data(), stored.size(), &out.model);
  refuses_each_null(odx_save_stream, model.get(), write, user);
  refuses_each_null(odx_load_stream, read, user, &out.model);
  refuses_each_null(odx_save_file, model.get(), path);
  refuses_each_null(odx_load_file, path, &out.model);
  assert_true(out.empty());
}

void getters_give_nothing_for_null(void** /*state*/) {
  assert_int_equal(odx_table_row_count(nullptr), 0);
  assert_int_equal(odx_table_column_count(nullptr), 0);
  assert_int_equal(odx_table_find(nullptr, "age"), 0);
  assert_int_equal(odx_table_find(table_of_text("age\n61\n").get(), nullptr), 1);
  assert_int_equal(odx_table_type(nullptr, 0), ODX_TYPE_NONE);
  assert_int_equal(odx_table_label_count(nullptr, 0), 0);
  assert_null(odx_table_name(nullptr, 0));
  assert_null(odx_table_reals(nullptr, 0));
  assert_null(odx_table_integers(nullptr, 0));
  assert_null(odx_table_codes(nullptr, 0));
  assert_null(odx_table_label(nullptr, 0, 0));
  assert_null(odx_table_text(nullptr, 0, 0));
  assert_null(odx_buffer_data(nullptr));
  assert_int_equal(odx_buffer_size(nullptr), 0);
}

void a_null_context_is_ignored_and_still_has_an_error_text(void** /*state*/) {
  odx_context_set_progress(nullptr, nullptr, nullptr);
  odx_context_set_first_row(nullptr, 1);
  odx_context_set_verb_name(nullptr, nullptr);
  odx_context_set_spelling(nullptr, nullptr, nullptr);
  odx_context_free(nullptr);
  assert_non_null(odx_context_error(nullptr));
  assert_int_equal(odx_context_note_count(nullptr), 0);
  assert_null(odx_context_note(nullptr, 0));
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(table_functions_refuse_null),
      cmocka_unit_test(verbs_refuse_null),
      cmocka_unit_test(cursors_refuse_null),
      cmocka_unit_test(saving_and_loading_refuse_null),
      cmocka_unit_test(getters_give_nothing_for_null),
      cmocka_unit_test(a_null_context_is_ignored_and_still_has_an_error_text),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
