// odx_influence_report: the page for a result of odx_influence. src/report makes it.
#include "report/content/report.hpp"
#include "verbs/verb.hpp"

namespace odx {

extern const VerbOf<std::string, const Table&> influence_report_verb{
    {"odx_influence_report",
     {"rows", "id", "title", "top", "table_name", "date", "response", "features", "by", "threads"},
     {}},
    influence_report};

}  // namespace odx
