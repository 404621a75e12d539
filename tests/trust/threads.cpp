// Threads share a model and a table. The right answer is that of one thread alone.
#include <future>

#include "support/trials.hpp"

#include "support/cmocka.hpp"

namespace {

using namespace trust;

// The model is fresh, so that the threads also race for what it works out on first use.
void threads_sharing_a_model_get_the_bits_of_one_thread(void** /*state*/) {
  std::vector<std::string> expected;
  for_each_trial(rows_for_workers, 1, [&](const Trial& trial) {
    expected.push_back(trial.answer(loaded(trial.stored).get()));
  });
  size_t next = 0;
  for_each_trial(rows_for_workers, 2, [&](const Trial& trial) {
    const Owned<odx_model> model = loaded(trial.stored);
    const auto answer = [&] { return trial.answer(model.get()); };
    std::future<std::string> other = std::async(std::launch::async, answer);
    if (answer() != expected[next] || other.get() != expected[next]) {
      fail_msg("%s", trial.name.c_str());
    }
    ++next;
  });
  assert_true(next > verbs().size());
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(threads_sharing_a_model_get_the_bits_of_one_thread),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
