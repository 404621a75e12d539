// odx_check: the columns in which a new batch differs from the training rows.
#include "base/error.hpp"
#include "checks/batch_check.hpp"
#include "verbs/verb.hpp"

namespace odx {

extern const RowsVerb check_verb;

namespace {

Table check(const Model& model, const Table* table, Options& options, Context& context) {
  options.finish();
  require_wide(model, "odx_check");
  if (table == nullptr) {
    fail(Fault::argument, "odx_check needs a batch of new rows to compare with the training rows");
  }
  return Result(check_verb, check_table(model.schema, *table, context), context).finish();
}

}  // namespace

extern const RowsVerb check_verb{
    {"odx_check", {"threads"}, {as_text("name"), as_text("problem"), as_text("detail")}}, check};

}  // namespace odx
