// Any progress step may cancel. The right answer is that of the same call left to finish.
#include <thread>

#include "heap/heap.hpp"
#include "support/trials.hpp"

#include "support/cmocka.hpp"

namespace {

using namespace trust;

struct Watcher {
  size_t cancel_at = SIZE_MAX;
  size_t steps = 0;
  bool was_called_properly = true;
  std::thread::id caller = std::this_thread::get_id();
};

int watch(void* user, const char* stage, double done) {
  Watcher& watcher = *static_cast<Watcher*>(user);
  watcher.was_called_properly &= std::this_thread::get_id() == watcher.caller && stage != nullptr &&
                                 *stage != '\0' && done >= 0 && done <= 1;
  return watcher.steps++ == watcher.cancel_at;
}

// Returns the number of steps that the call reported.
size_t cancel_at(size_t step, const Trial& trial, const std::string& expected) {
  const Owned<odx_model> model = loaded(trial.stored);
  const Owned<odx_context> context(odx_context_new());
  Watcher watcher{step};
  odx_context_set_progress(context.get(), watch, &watcher);
  Outputs outputs;
  const odx_status status = trial.call(context.get(), model.get(), outputs);

  assert_true(watcher.was_called_properly);
  // With threads the number of steps varies, so the chosen one may never come.
  const bool stopped_at_once = status == ODX_CANCELLED && watcher.steps == step + 1;
  const bool is_right = watcher.steps > step ? stopped_at_once && outputs.empty() &&
                                                   trial.answer(model.get()) == expected
                                             : status == ODX_OK && outputs.bits() == expected;
  if (!is_right) fail_msg("%s, step %zu: %s", trial.name.c_str(), step, odx_status_name(status));
  return watcher.steps;
}

void cancel_in_turn(int threads, size_t steps_a_call) {
  size_t cancels = 0;
  for_each_trial(rows_for_workers, threads, [&](const Trial& trial) {
    const std::string expected = trial.answer(loaded(trial.stored).get());
    for (const size_t step : fault_steps(cancel_at(SIZE_MAX, trial, expected), steps_a_call)) {
      const int64_t held = heap::bytes_held();
      cancels += cancel_at(step, trial, expected) > step;
      if (heap::bytes_held() != held) fail_msg("%s, step %zu: leak", trial.name.c_str(), step);
    }
  });
  print_message("%zu cancels survived\n", cancels);
  assert_true(cancels > 0);
}

void a_cancel_stops_the_call_and_spoils_nothing(void** /*state*/) { cancel_in_turn(1, 2); }

void a_cancel_stops_the_worker_threads_too(void** /*state*/) { cancel_in_turn(3, 1); }

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(a_cancel_stops_the_call_and_spoils_nothing),
      cmocka_unit_test(a_cancel_stops_the_worker_threads_too),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
