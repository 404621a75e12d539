// odx_report: one page about some rows. src/report makes it.
#include "report/content/report.hpp"
#include "verbs/verb.hpp"

namespace odx {

extern const VerbOf<std::string, const Model&, const Table*> report_verb{
    {"odx_report",
     {"rows", "id", "title", "top", "columns", cutoffs_option, "labels", "context", "reviewed",
      "table_name", "model_name", "date", Option("precedents", "false"), "keys", "threads"},
     {}},
    report};

}  // namespace odx
