// The JSON rows that SQL functions take. Rows that parse are then scored.
#include "input/json_rows.hpp"

#include "error.hpp"
#include "support/fuzzing.hpp"

namespace trust {

std::vector<std::string> seeds() {
  return {
      R"({"age": 61, "sex": "male", "hgb": 13.2, "hct": "40,1", "potassium": 47})",
      R"([{"patient": 9007199254740993, "age": true, "sex": "f\u00e9", "hgb": -1e300},
          {"patient": "P1", "age": null, "hct": 18446744073709551615, "potassium": "<3"}])",
      R"({"age": [1, {"a": 2}], "age": "\ud83d\ude00\u0000"})",
  };
}

void try_input(std::string_view input) {
  static const Owned<odx_model> model = fitted(patients(seed_rows, 1).get(), model_kinds()[0]);
  try {
    odx_sql::Core core;
    const odx_sql::Wanted wanted{"patient", "age", "sex", "hgb"};
    const auto table =
        odx_sql::parse_json_rows(input, input.size() % 2 == 0 ? wanted : odx_sql::Wanted())
            .into_table(core);
    Outputs outputs;
    call_soundly(verb_named("assess"), {nullptr, model.get(), table.get()}, outputs);
  } catch (const odx_sql::Error&) {  // A refusal is a right answer.
  }
}

}  // namespace trust
