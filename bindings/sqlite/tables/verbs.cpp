#include "tables/verbs.hpp"

#include <algorithm>
#include <map>

namespace odx_sql {
namespace {

odx_status call_columns(odx_context* context, const odx_model* model, const odx_table* /*rows*/,
                        const char* options, odx_table** result) {
  return odx_columns(context, model, options, result);
}

odx_status call_influence(odx_context* context, const odx_model* /*model*/, const odx_table* rows,
                          const char* options, odx_table** result) {
  return odx_influence(context, rows, options, result);
}

// A column with no type holds the user's own values, whatever their type.
std::vector<Verb> with_columns(std::vector<Verb> verbs) {
  const std::map<std::string_view, const char*> sql_types{{"", ""},
                                                          {"real", " REAL"},
                                                          {"integer", " INTEGER"},
                                                          {"boolean", " INTEGER"},
                                                          {"text", " TEXT"}};
  const auto declared = Core().make<odx_table>(odx_verbs);
  const auto text = [table = declared.get()](const char* column, size_t line) -> std::string {
    const char* cell = odx_table_text(table, odx_table_find(table, column), line);
    return cell == nullptr ? "" : cell;
  };
  for (Verb& verb : verbs) {
    for (size_t line = 0; line < odx_table_row_count(declared.get()); ++line) {
      if (text("verb", line) != verb.core_name || text("part", line) != "column") continue;
      if (text("presence", line) == "on_request") continue;
      verb.columns.push_back(text("name", line) + sql_types.at(text("type", line)));
    }
    // SQL has nowhere else to show the notes of a call that sums a table up.
    const bool has_note = std::count(verb.columns.begin(), verb.columns.end(), "note TEXT") > 0;
    if (verb.reading != Reading::by_row && !has_note) verb.columns.emplace_back("note TEXT");
  }
  return verbs;
}

}  // namespace

const std::vector<Verb>& verbs() {
  static const std::vector<Verb> all = with_columns({
      {"odx_scores", "odx_score", odx_score, Reading::by_row},
      {"odx_explanations", "odx_explain", odx_explain, Reading::by_row},
      {"odx_cells", "odx_cells", odx_cells, Reading::by_row},
      {"odx_neighbours", "odx_neighbours", odx_neighbours, Reading::by_row},
      {"odx_columns", "odx_columns", call_columns, Reading::nothing},
      {"odx_check", "odx_check", odx_check, Reading::sample},
      {"odx_cbr_classes", "odx_cbr_classify", odx_cbr_classify, Reading::by_row},
      {"odx_cbr_explanations", "odx_cbr_explain", odx_cbr_explain, Reading::by_row},
      {"odx_cbr_competence", "odx_cbr_competence", odx_cbr_competence, Reading::queries},
      {"odx_influence", "odx_influence", call_influence, Reading::alone},
      {"odx_evaluate", "odx_evaluate", odx_evaluate, Reading::whole},
  });
  return all;
}

}  // namespace odx_sql
