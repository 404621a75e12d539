// odx_check: the columns in which a new batch differs from the training rows.
#include "base/error.hpp"
#include "batch/comparison.hpp"
#include "verbs/verb.hpp"

namespace odx {

extern const RowsVerb check_verb;

namespace {

Table check(const Model& model, const Table* table, Options& options, Context& context) {
  options.finish();
  if (table == nullptr) {
    fail(Fault::argument, "odx_check needs a batch of new rows to compare with the training rows");
  }
  std::vector<BatchProblem> problems = check_table(model, *table, context);
  // No problems would pass an extract that has failed.
  if (table->rows == 0) problems.push_back({"", "empty", "the table has no rows"});
  Result result(check_verb, {problems.size(), {}, {}}, context);
  result.add(Column::of_texts("name", mapped(problems, &BatchProblem::name)));
  result.add(Column::of_texts("problem", mapped(problems, &BatchProblem::problem)));
  result.add(Column::of_texts("detail", mapped(problems, &BatchProblem::detail)));
  result.add(Column::of_texts("group", mapped(problems, &BatchProblem::group)));
  return result.finish();
}

}  // namespace

extern const RowsVerb check_verb{
    {"odx_check",
     {"threads"},
     {as_text("name"), as_text("problem"), as_text("detail"), as_text("group")}},
    check};

}  // namespace odx
