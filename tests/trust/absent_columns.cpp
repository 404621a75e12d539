// New rows that lack any one column get an answer, or an error that blames the table.
#include <sstream>

#include "support/patients.hpp"

#include "support/cmocka.hpp"

namespace {

using namespace trust;

// The column gets another name, or with `is_blank` loses its cells.
Owned<odx_table> without_column(const std::string& text, size_t column, bool is_blank) {
  std::istringstream lines(text);
  std::string changed;
  for (std::string line; std::getline(lines, line); changed.back() = '\n') {
    const bool is_heading = changed.empty();
    std::istringstream cells(line);
    size_t at = 0;
    for (std::string cell; std::getline(cells, cell, '\t'); ++at)
      changed += (at == column && is_heading != is_blank ? "NA" : cell) + '\t';
  }
  return table_of_text(changed);
}

// Returns how many of the verbs answered.
size_t ask_each_verb(const std::string& kind, const odx_model* model, const odx_table* rows) {
  size_t answers = 0;
  for (const Verb& verb : verbs()) {
    const bool takes_rows = verb.reads == Reads::model_and_any_rows || verb.name == "check";
    if (!takes_rows || (verb.needs_outcome && verb.name != "classify")) continue;
    if (verb.needs_outcome && kind.find("outcome") == std::string::npos) continue;
    const Owned<odx_context> context(odx_context_new());
    Outputs outputs;
    const odx_status status =
        verb.call({context.get(), model, rows, verb.options.c_str(), nullptr}, outputs);
    if (status != ODX_OK && status != ODX_ERROR_DATA)
      fail_msg("%s on %s: %s", verb.name.c_str(), kind.c_str(), odx_context_error(context.get()));
    answers += status == ODX_OK ? 1 : 0;
  }
  return answers;
}

void any_column_may_be_absent_or_blank(void** /*state*/) {
  for (size_t k = 0; k < first_detector_only_kind; ++k) {
    const std::string& kind = model_kinds()[k];
    const Owned<odx_table> training = table_for_kind(kind, 30, 1);
    const Owned<odx_model> model = fitted(training.get(), kind);
    const std::string text = text_for_kind(kind, 30, 2);
    size_t answers = 0;
    for (size_t column = 0; column < odx_table_column_count(training.get()); ++column) {
      for (const bool is_blank : {false, true})
        answers += ask_each_verb(kind, model.get(), without_column(text, column, is_blank).get());
    }
    assert_true(answers > 0);
  }
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {cmocka_unit_test(any_column_may_be_absent_or_blank)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
