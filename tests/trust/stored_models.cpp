// Stored models that are damaged, forged, or written by a later release.
#include <cstring>

#include "support/patients.hpp"
#include "support/payload.hpp"

#include "support/cmocka.hpp"

namespace {

using namespace trust;

void expect_refusal(const std::string& stored, odx_status expected, const std::string& words) {
  const Owned<odx_context> context(odx_context_new());
  Outputs out;
  const odx_status status = odx_load(context.get(), stored.data(), stored.size(), &out.model);
  const char* message = odx_context_error(context.get());
  if (status != expected || !std::strstr(message, words.c_str())) {
    fail_msg("%s error, without \"%s\": %s", odx_status_name(status), words.c_str(), message);
  }
}

template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}
std::string text_of(const std::string& text) { return bytes_of(text.size()) + text; }
std::string heading(const std::string& name, uint32_t version) {
  return text_of(name) + bytes_of(version);
}
uint32_t version_of(const std::string& name) { return name == "fit" || name == "history" ? 2 : 1; }
std::string heading(const std::string& name) { return heading(name, version_of(name)); }

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  const size_t at = text.find(old);
  assert_true(at != std::string::npos);
  return text.replace(at, old.size(), with);
}

std::string case_base_payload(const std::string& options = R"({"outcome": "diagnosis"})") {
  return payload_of(stored_bytes(fitted(patients(30, 1).get(), options).get()));
}

const char* const section_names[] = {"fit",  "schema",  "rows",  "detectors",
                                     "auto", "history", "cases", "distance"};

void the_lengths_lead_from_section_to_section(void** /*state*/) {
  const std::string payload = case_base_payload();
  size_t at = 1;
  for (const char* name : {"fit", "schema", "rows", "detectors", "history", "cases"}) {
    const std::string expected = heading(name);
    assert_true(payload.compare(at, expected.size(), expected) == 0);
    uint64_t length = 0;
    std::memcpy(&length, &payload[at + expected.size()], sizeof length);
    at += expected.size() + sizeof length + length;
  }
  assert_int_equal(at, payload.size());
}

void a_newer_section_is_refused_with_both_versions(void** /*state*/) {
  const std::string payload = case_base_payload();
  for (const std::string name : section_names) {
    expect_refusal(framed(replaced(payload, heading(name), heading(name, 7))), ODX_ERROR_VERSION,
                   name + "\" has the newer version 7, and this odx reads up to version " +
                       std::to_string(version_of(name)));
  }
}

void an_unknown_section_is_refused_by_name(void** /*state*/) {
  const std::string payload = case_base_payload();
  const std::string unknown = heading("genome", 1) + text_of("ACGT");
  expect_refusal(framed(payload + unknown), ODX_ERROR_VERSION, "section \"genome\"");
  for (const char* name : section_names) {
    expect_refusal(framed(replaced(payload, heading(name), unknown + heading(name))),
                   ODX_ERROR_VERSION, "section \"genome\"");
  }
}

void a_section_of_another_length_than_it_says_is_damage(void** /*state*/) {
  const std::string payload = case_base_payload();
  for (const char* name : section_names) {
    std::string forged = payload;
    forged[payload.find(heading(name)) + heading(name).size()] ^= 1;
    expect_refusal(framed(forged), ODX_ERROR_MODEL, "damaged");
  }
}

std::string description_after_a_retain(const std::string& stored) {
  const Owned<odx_context> context(odx_context_new());
  Outputs out;
  assert_int_equal(odx_cbr_retain(context.get(), loaded(stored).get(), patients(5, 2).get(),
                                  nullptr, &out.model),
                   ODX_OK);
  assert_int_equal(odx_describe(context.get(), out.model, &out.buffer), ODX_OK);
  return odx_buffer_data(out.buffer);
}

// As if a release with other defaults had stored the model.
void a_retain_uses_the_stored_defaults(void** /*state*/) {
  const std::string payload = replaced(case_base_payload(), R"("alpha":0.01)", R"("alpha":0.07)");
  const std::string about = description_after_a_retain(
      framed(replaced(payload, R"("method":"auto")", R"("method":"knn" )")));
  assert_non_null(std::strstr(about.c_str(), R"("alpha":0.07)"));
  assert_non_null(std::strstr(about.c_str(), R"("method":"knn")"));
}

void format_1_gets_its_own_defaults_written_in(void** /*state*/) {
  const std::vector<std::string> models = format_1_models();
  const char* const usual_k[] = {"24}", "5}", "20}", "5}"};  // auto, knn, lof, db
  for (size_t i = 0; i < std::size(usual_k); ++i) {
    const std::string again = payload_of(stored_bytes(loaded(models[i]).get()));
    assert_true(again.find(std::string(R"("usual_k":)") + usual_k[i]) != std::string::npos);
    assert_true(again.find(R"("alpha":0.01,"classifier":"distance")") != std::string::npos);
  }
}

void format_1_that_is_cut_or_changed_is_refused(void** /*state*/) {
  for (const std::string& stored : format_1_models()) {
    const std::string payload = payload_of(stored);
    assert_true(stored_bytes(loaded(framed(payload)).get()) == stored_bytes(loaded(stored).get()));
    expect_refusal(stored + '\0', ODX_ERROR_MODEL, "damaged");
    expect_refusal(framed(payload + '\0'), ODX_ERROR_MODEL, "damaged");
    for (size_t at = 1; at < stored.size(); at += 7) {
      expect_refusal(stored.substr(0, at), ODX_ERROR_MODEL, "cut short");
      std::string changed = stored;
      changed[at] = static_cast<char>(changed[at] ^ (1 << at % 8));
      expect_refusal(changed, ODX_ERROR_MODEL, "damaged");
      if (at < payload.size())
        expect_refusal(framed(payload.substr(0, at)), ODX_ERROR_MODEL, "damaged");
    }
  }
}

void format_1_with_a_forged_name_or_option_is_refused(void** /*state*/) {
  const std::vector<std::string> models = format_1_models();
  const auto forged = [&](size_t model, const std::string& old, const std::string& with) {
    expect_refusal(framed(replaced(payload_of(models[model]), old, with)), ODX_ERROR_MODEL,
                   "damaged");
  };
  forged(1, text_of("knn"), text_of("svm"));
  forged(1, "\"method\"", "\"mexhod\"");
  forged(7, text_of("bayes"), text_of("tree"));
  forged(7, "\"outcome\"", "\"outcome'");
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(the_lengths_lead_from_section_to_section),
      cmocka_unit_test(a_newer_section_is_refused_with_both_versions),
      cmocka_unit_test(an_unknown_section_is_refused_by_name),
      cmocka_unit_test(a_section_of_another_length_than_it_says_is_damage),
      cmocka_unit_test(a_retain_uses_the_stored_defaults),
      cmocka_unit_test(format_1_gets_its_own_defaults_written_in),
      cmocka_unit_test(format_1_that_is_cut_or_changed_is_refused),
      cmocka_unit_test(format_1_with_a_forged_name_or_option_is_refused),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
