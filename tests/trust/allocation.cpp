// Running out of memory is an error code. It leaks nothing, and spoils neither model nor context.
// The right answer is that of the same call with no fault.
#include "heap/heap.hpp"
#include "support/patients.hpp"
#include "support/trials.hpp"

#include "support/cmocka.hpp"

namespace {

using namespace trust;

// On a model that no call has used, so that what it works out on first use is under test too.
heap::Usage call_under(const heap::Plan& plan, const Trial& trial, const std::string& expected) {
  const Owned<odx_model> model = loaded(trial.stored);
  const Owned<odx_context> context(odx_context_new());
  Outputs outputs;
  heap::start(plan);
  const odx_status status = trial.call(context.get(), model.get(), outputs);
  const heap::Usage usage = heap::stop();

  const bool succeeded = status == ODX_OK && outputs.bits() == expected;
  const bool refused = status == ODX_ERROR_MEMORY && usage.failures > 0 && outputs.empty() &&
                       *odx_context_error(context.get()) != '\0';
  if (!succeeded && !refused) {
    fail_msg("%s, allocation %zu: %s error: %s", trial.name.c_str(), plan.first_failure,
             odx_status_name(status), odx_context_error(context.get()));
  }
  if (refused && !plan.keep_failing && trial.answer(model.get()) != expected) {
    fail_msg("%s, allocation %zu: the model is spoilt", trial.name.c_str(), plan.first_failure);
  }
  return usage;
}

// An old libc++ loses a vector's storage when an element throws in the vector's constructor.
#if defined(_LIBCPP_VERSION) && _LIBCPP_VERSION < 160000
constexpr bool library_leaks = true;
#else
constexpr bool library_leaks = false;
#endif

void fail_in_turn(heap::Plan plan, size_t rows, int threads, size_t steps_a_call) {
  // Workers allocate in no fixed order, and their tables are too large for every turn to be tried.
  const size_t most_in_full = plan.workers_only ? 500 : SIZE_MAX;
  size_t faults = 0;
  for_each_trial(rows, threads, [&](const Trial& trial) {
    const std::string expected = trial.answer(loaded(trial.stored).get());
    plan.first_failure = SIZE_MAX;
    const size_t allocations = call_under(plan, trial, expected).allocations;
    for (const size_t step : fault_steps(allocations, steps_a_call, most_in_full)) {
      plan.first_failure = step;
      const int64_t held = heap::bytes_held();
      faults += call_under(plan, trial, expected).failures > 0;
      if (heap::bytes_held() != held && !library_leaks)
        fail_msg("%s, allocation %zu: leak", trial.name.c_str(), step);
    }
  });
  print_message("%zu faults survived\n", faults);
  assert_true(faults > 0);
}

void one_failed_allocation_is_an_error_code(void** /*state*/) { fail_in_turn({}, 30, 1, 8); }

void memory_that_stays_exhausted_is_an_error_code(void** /*state*/) {
  heap::Plan plan;
  plan.keep_failing = true;
  fail_in_turn(plan, 30, 1, 8);
}

void a_worker_thread_hands_its_failure_to_the_caller(void** /*state*/) {
  heap::Plan plan;
  plan.workers_only = true;
  plan.keep_failing = true;
  fail_in_turn(plan, rows_for_workers, 3, 1);
}

odx_status build_table(odx_context* context, odx_table** table) {
  const double reals[] = {1, 2};
  const int64_t integers[] = {1, 2};
  const int32_t codes[] = {1, 0};
  const char* const texts[] = {"a text too long to be stored in place", "b"};
  odx_status status = odx_table_new(context, 2, table);
  if (status == ODX_OK) status = odx_table_add_reals(context, *table, "a", reals);
  if (status == ODX_OK) status = odx_table_add_dates(context, *table, "b", reals);
  if (status == ODX_OK) status = odx_table_add_integers(context, *table, "c", integers);
  if (status == ODX_OK) status = odx_table_add_booleans(context, *table, "d", codes);
  if (status == ODX_OK) status = odx_table_add_text(context, *table, "e", texts);
  if (status == ODX_OK) status = odx_table_set_keys(context, *table, integers);
  if (status != ODX_OK) return status;
  return odx_table_add_coded(context, *table, "f", ODX_TYPE_CATEGORY, codes, texts, 2);
}

void building_a_table_survives_each_failed_allocation(void** /*state*/) {
  heap::Plan plan;
  bool failed = true;
  for (plan.first_failure = 0; failed; ++plan.first_failure) {
    const int64_t held = heap::bytes_held();
    odx_table* table = nullptr;
    heap::start(plan);
    odx_context* context = odx_context_new();
    const odx_status status = context ? build_table(context, &table) : ODX_ERROR_MEMORY;
    failed = heap::stop().failures > 0;
    assert_int_equal(status, failed ? ODX_ERROR_MEMORY : ODX_OK);
    odx_table_free(table);
    odx_context_free(context);
    assert_int_equal(heap::bytes_held(), held);
  }
  assert_true(plan.first_failure > 7);
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(building_a_table_survives_each_failed_allocation),
      cmocka_unit_test(one_failed_allocation_is_an_error_code),
      cmocka_unit_test(memory_that_stays_exhausted_is_an_error_code),
      cmocka_unit_test(a_worker_thread_hands_its_failure_to_the_caller),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
