// Text cells: the first byte picks the kind of model, and the rest is a table with tabs between its
// cells. It is fitted, and it is also scored as new rows.
#include "support/fuzzing.hpp"

namespace trust {

std::vector<std::string> seeds() {
  std::vector<std::string> inputs = {
      "\x0c\xef\xbb\xbf"
      "dose\tcount\tcode\twhen\tname\t\tdose\n"
      "4,7\t1,234.5\t007\t31/01/2024\tAnna Berg\t1e3\t12%\n"
      " 5,1 \t<0.5\t010\t2024-02-29 10:30\tBo Ek\t-0\t3 mg\n"
      "N/A\t>=90\t007\t1 Mar 2024\t\xc3\x85sa Lind\t+.5\t?\n"
      "6\t999\t012\tNULL\tBerg, A.\tInf\t\xe2\x88\x92"
      "1\n",
  };
  for (size_t kind = 0; kind <= model_kinds().size(); ++kind) {
    const std::string options = kind < model_kinds().size() ? model_kinds()[kind] : "{}";
    inputs.push_back(static_cast<char>(kind) + text_for_kind(options, seed_rows, 2));
  }
  // With no options, the fit finds the patient, the time and the tests itself.
  inputs.push_back(static_cast<char>(model_kinds().size()) + records_text(108, 2));
  return inputs;
}

void try_input(std::string_view input) {
  static const Owned<odx_model> cases = fitted(patients(seed_rows, 1).get(), model_kinds()[0]);
  if (input.empty()) return;
  const size_t kind = static_cast<unsigned char>(input[0]) % (model_kinds().size() + 1);
  const std::string options = kind < model_kinds().size() ? model_kinds()[kind] : "{}";
  const Owned<odx_table> table = table_of_text(input.substr(1));

  Outputs fit;
  call_soundly(verb_named("fit"), {nullptr, nullptr, table.get(), options.c_str()}, fit);
  // Whatever was fitted must load again.
  const Owned<odx_model> model = fit.model ? loaded(stored_bytes(fit.model)) : nullptr;
  for (const odx_model* judge : {model.get(), cases.get()}) {
    for (const char* verb : {"assess", "cells", "check", "classify", "cbr_explain"}) {
      Outputs outputs;
      call_soundly(verb_named(verb), {nullptr, judge, table.get()}, outputs);
    }
  }
}

}  // namespace trust
