// A model is refitted under the defaults of its own fit, whatever they are today.
#include "model/fit_options.hpp"

#include "../trust/support/cmocka.hpp"

namespace {

using namespace odx;

FitOptions read_fit(Options options) {
  options.declare("odx_fit", declared_fit_options);
  return FitOptions::read(options);
}

void a_fit_resolves_the_defaults_that_it_read(void** /*state*/) {
  const std::string resolved = read_fit(Options::parse(R"({"method": "knn"})")).json;
  assert_string_equal(resolved.c_str(),
                      R"({"defaults":{"aggregate":"mean","alpha":0.01,"metric":"euclidean",)"
                      R"("scale":"robust","usual_k":5},"method":"knn"})");
  assert_true(read_fit(Options::restore(resolved)).json == resolved);
}

void a_stored_default_holds_but_does_not_count_as_given(void** /*state*/) {
  const FitOptions read = read_fit(Options::restore(
      R"({"outcome": "y", "defaults": {"method": "lof", "alpha": 0.2, "scale": "none"}})"));
  assert_string_equal(read.detection.method->name, "lof");
  assert_true(read.detection.alpha == 0.2);
  assert_true(read.detection.scale == ScaleKind::none);
  assert_true(read.cases && !read.cases->has_scale);
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(a_fit_resolves_the_defaults_that_it_read),
      cmocka_unit_test(a_stored_default_holds_but_does_not_count_as_given),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
