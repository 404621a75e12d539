// Input past a limit of docs/limits.md is refused under a cap on memory. The program also has a
// cap on processor time, far above what a refusal takes and far below what the work would.
#include "base/limits.hpp"

#include <sys/resource.h>

#include <cstring>

#include "heap/heap.hpp"
#include "support/patients.hpp"
#include "support/payload.hpp"

#include "support/cmocka.hpp"

namespace {

using namespace trust;
namespace limits = odx::limits;

constexpr size_t mebibyte = size_t{1} << 20U;

// `call` must give ODX_ERROR_LIMIT within `cap` bytes, with a message that states `limit`.
template <class Call>
void expect_refusal(size_t limit, size_t cap, const Call& call) {
  const Owned<odx_context> context(odx_context_new());
  heap::Plan plan;
  plan.cap = cap;
  heap::start(plan);
  const odx_status status = call(context.get());
  heap::stop();
  const char* message = odx_context_error(context.get());
  if (status != ODX_ERROR_LIMIT || !std::strstr(message, std::to_string(limit).c_str())) {
    fail_msg("%s error: %s", odx_status_name(status), message);
  }
}

void expect_fit_refused(size_t limit, const odx_table* table, const std::string& options,
                        size_t cap = mebibyte) {
  Outputs out;
  expect_refusal(limit, cap, [&](odx_context* context) {
    return odx_fit(context, table, options.c_str(), &out.model);
  });
}

void expect_options_refused(size_t limit, const std::string& options) {
  expect_fit_refused(limit, patients(30, 1).get(), options);
}

void too_many_rows_are_refused(void** /*state*/) {
  Outputs out;
  for (const size_t rows : {limits::rows + 1, SIZE_MAX}) {
    expect_refusal(limits::rows, mebibyte,
                   [&](odx_context* context) { return odx_table_new(context, rows, &out.table); });
  }
}

void too_many_columns_are_refused(void** /*state*/) {
  const Owned<odx_table> table = table_of_text("a\n1\n");
  const double cell = 1;
  expect_refusal(limits::columns, 32 * mebibyte, [&](odx_context* context) {
    odx_status status = ODX_OK;
    while (status == ODX_OK) status = odx_table_add_reals(context, table.get(), "a", &cell);
    return status;
  });
  assert_int_equal(odx_table_column_count(table.get()), limits::columns);
}

void too_many_categories_are_refused(void** /*state*/) {
  std::string text = "code\n";
  for (size_t row = 0; row <= limits::categories; ++row) text += "c" + std::to_string(row) + "\n";
  expect_fit_refused(limits::categories, table_of_text(text).get(),
                     R"({"features": "code", "types": {"code": "categorical"}})", 64 * mebibyte);
}

void too_large_a_k_is_refused(void** /*state*/) {
  for (const size_t k : {limits::k + 1, size_t{1} << 32U, size_t{1} << 62U}) {
    expect_options_refused(limits::k, R"({"method": "knn", "k": )" + std::to_string(k) + "}");
  }
}

void too_many_threads_are_refused(void** /*state*/) {
  expect_options_refused(limits::threads, with_threads("{}", limits::threads + 1));
}

void options_that_are_too_long_are_refused_unread(void** /*state*/) {
  expect_options_refused(limits::option_bytes,
                         R"({"id": ")" + std::string(limits::option_bytes, 'a') + "\"}");
}

void options_that_nest_too_deep_are_refused(void** /*state*/) {
  expect_options_refused(limits::option_depth, R"({"features": )" + std::string(1000000, '['));
}

odx_status load_under_a_cap(const std::string& stored) {
  const Owned<odx_context> context(odx_context_new());
  Outputs out;
  heap::Plan plan;
  plan.cap = 4 * mebibyte;
  heap::start(plan);
  const odx_status status = odx_load(context.get(), stored.data(), stored.size(), &out.model);
  assert_int_equal(heap::stop().failures, 0);
  return status;
}

// Whatever could be a length or a count is made huge in turn, under a right checksum.
void a_forged_length_allocates_nothing_large(void** /*state*/) {
  size_t refusals = 0;
  std::vector<std::string> models = format_1_models();
  for (const std::string& kind : model_kinds()) {
    models.push_back(stored_bytes(fitted(table_for_kind(kind, 30, 1).get(), kind).get()));
  }
  for (const std::string& stored : models) {
    const std::string payload = payload_of(stored);
    assert_int_equal(load_under_a_cap(framed(payload)), ODX_OK);
    for (size_t at = 1; at + sizeof(uint64_t) <= payload.size(); ++at) {
      uint64_t length = 0;
      std::memcpy(&length, &payload[at], sizeof length);
      if (length == 0 || length > payload.size() || payload[at] == 0) continue;
      std::string forged = payload;
      length += uint64_t{1} << (at % 2 == 0 ? 30U : 61U);
      std::memcpy(&forged[at], &length, sizeof length);
      const odx_status status = load_under_a_cap(framed(forged));
      assert_true(status == ODX_OK || status == ODX_ERROR_MODEL || status == ODX_ERROR_VERSION);
      refusals += status == ODX_ERROR_MODEL;
    }
  }
  print_message("%zu forged lengths refused\n", refusals);
  assert_true(refusals > 100);
}

}  // namespace

int main() {
  const rlimit processor_seconds{120, 120};
  if (setrlimit(RLIMIT_CPU, &processor_seconds) != 0) return 1;
  const CMUnitTest tests[] = {
      cmocka_unit_test(too_many_rows_are_refused),
      cmocka_unit_test(too_many_columns_are_refused),
      cmocka_unit_test(too_many_categories_are_refused),
      cmocka_unit_test(too_large_a_k_is_refused),
      cmocka_unit_test(too_many_threads_are_refused),
      cmocka_unit_test(options_that_are_too_long_are_refused_unread),
      cmocka_unit_test(options_that_nest_too_deep_are_refused),
      cmocka_unit_test(a_forged_length_allocates_nothing_large),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
