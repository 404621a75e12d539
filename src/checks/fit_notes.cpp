#include "checks/fit_notes.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/quantiles.hpp"
#include "checks/marking_gaps.hpp"
#include "checks/stray_labels.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

constexpr size_t most_columns_in_a_note = 8;

std::string joined_by(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) text.append(text.empty() ? "" : separator).append(piece);
  return text;
}

std::string first_few(std::vector<std::string> pieces) {
  if (pieces.size() > most_columns_in_a_note) {
    const size_t more = pieces.size() - most_columns_in_a_note;
    pieces.resize(most_columns_in_a_note);
    pieces.push_back("and in " + counted(more, "more column"));
  }
  return joined_by(pieces, "; ");
}

std::string code_list(const std::vector<double>& codes, std::string_view separator) {
  return joined_by(mapped(codes, exact_text), separator);
}

std::string own_note(const InferredColumn& inferred, const Source& source) {
  std::vector<std::string> pieces;
  if (source.role > Role::categorical) {
    const char* found = source.role == Role::id ? "an identifier" : "inferred";
    pieces.emplace_back(inferred.has_inferred_role ? found : "named in the options");
  }
  if (const size_t count = inferred.feature.counts.size(); count > 0) {
    pieces.push_back(concat(count, count == 1 ? " category" : " categories"));
  } else if (source.rules.is_time) {
    pieces.emplace_back("times of day, read as hours");
  } else if (source.role == Role::numeric) {
    pieces.emplace_back(inferred.feature.is_date ? "dates, read as days since 1970" : "numbers");
  }
  if (inferred.is_coded) pieces.emplace_back("numeric codes");
  if (source.rules.part != Part::whole) pieces.emplace_back("from cells that hold two");
  if (source.rules.comma == Mark::decimal && source.role == Role::numeric) {
    pieces.emplace_back("decimal commas");
  }
  if (!source.rules.unit.empty()) pieces.emplace_back("read without their unit");
  if (inferred.partial_dates > 0) pieces.push_back(counted(inferred.partial_dates, "partial date"));
  if (inferred.has_short_years) {
    const int first = source.rules.first_year;
    pieces.push_back(concat("two-digit years read as ", first, " to ", first + 99));
  }
  if (inferred.limit_cells > 0)
    pieces.push_back(counted(inferred.limit_cells, "value") + " at a limit");
  if (inferred.breaches > 0)
    pieces.push_back(counted(inferred.breaches, "value") + " outside its limits");
  if (inferred.stray_cells > 0) {
    pieces.push_back(counted(inferred.stray_cells, "stray word") + " read as missing");
  }
  if (inferred.sentinels.count > 0) {
    pieces.push_back(code_list(inferred.sentinels.codes, " or ") + " may mean missing");
  }
  if (inferred.two_sizes) pieces.emplace_back("may be in two units");
  return joined_by(pieces, "; ");
}

// Two words that differ only in full stops and in what parts them, as "follow-up" and "followup."
// do, in quotes; "" if there are none. A sign at the end, as in "HER2-", is a real difference.
std::string near_twins(const Feature& feature) {
  std::map<std::string, const std::string*> seen;
  for (const std::string& label : feature.categories.labels) {
    if (label.size() < 4 || any_of(label, is_digit)) continue;
    std::string key = category_key(label);
    const auto is_filler = [](char c) { return c == ' ' || c == '.' || c == '_' || c == '-'; };
    const bool is_signed = key.back() == '-';
    key.erase(std::remove_if(key.begin(), key.end(), is_filler), key.end());
    const auto [place, is_new] = seen.emplace(is_signed ? key + '-' : key, &label);
    if (!is_new) return concat(quoted_cell(*place->second), " and ", quoted_cell(label));
  }
  return "";
}

// Writes the notes that gather one kind of finding over all the columns.
struct ColumnNotes {
  const std::vector<InferredColumn>& columns;
  Schema& schema;
  Context& context;

  // What `say` gives for each column, where that is not empty.
  template <class Say>
  std::vector<std::string> gather(const Say& say) const {
    std::vector<std::string> pieces;
    for (size_t i = 0; i < columns.size(); ++i) {
      std::string piece = say(columns[i], schema.sources[i]);
      if (!piece.empty()) pieces.push_back(std::move(piece));
    }
    return pieces;
  }

  template <class Test>
  void name_columns(const char* opening, const Test& test, const char* advice) const {
    const auto names = gather([&](const InferredColumn& column, const Source& source) {
      return std::invoke(test, column) ? source.name : "";
    });
    if (!names.empty()) note_openly(concat(opening, quoted_list(names), advice), schema, context);
  }

  // The discreet note names the columns, but quotes none of the labels that `find` gives.
  void quote_labels(const char* opening, std::string (*find)(const Feature&),
                    const char* advice) const {
    std::vector<std::string> names;
    const auto quotes = gather([&](const InferredColumn& column, const Source& source) {
      const std::string labels = find(column.feature);
      if (!labels.empty()) names.push_back(source.name);
      return labels.empty() ? "" : concat(labels, " in ", in_quotes(source.name));
    });
    if (names.empty()) return;
    context.note(concat(opening, ": ", first_few(quotes), advice));
    schema.discreet_notes.push_back(concat(opening, " in ", quoted_list(names), advice));
  }

  std::string count_cells(size_t InferredColumn::*cells, bool with_words) const {
    return first_few(gather([&](const InferredColumn& column, const Source& source) {
      if (column.reason != Reason::none || column.*cells == 0) return std::string();
      return concat(counted(column.*cells, "cell"), " in ", in_quotes(source.name),
                    with_words ? concat(" (", joined_by(column.stray_words, ", "), ")") : "");
    }));
  }

  void note_text_among_numbers() const {
    const std::string limited = count_cells(&InferredColumn::limit_cells, false);
    if (!limited.empty()) note_openly(concat(limits_note, ": ", limited, "."), schema, context);
    const std::string strays = count_cells(&InferredColumn::stray_cells, false);
    if (strays.empty()) return;
    constexpr std::string_view opening = "Text among numbers counts as missing: ";
    context.note(concat(opening, count_cells(&InferredColumn::stray_cells, true), "."));
    schema.discreet_notes.push_back(concat(opening, strays, "."));
  }

  void note_breaches() const {
    const auto pieces = gather([](const InferredColumn& column, const Source& source) {
      if (column.breaches == 0) return std::string();
      return concat(counted(column.breaches, "cell"), " in ", in_quotes(source.name));
    });
    if (pieces.empty()) return;
    note_openly(concat("Values outside their limits are flagged, and teach the model nothing: ",
                       first_few(pieces), "."),
                schema, context);
  }

  void note_two_sizes() const {
    const auto pieces = gather([](const InferredColumn& column, const Source& source) {
      if (!column.two_sizes) return std::string();
      return concat(in_quotes(source.name), " has ", counted(column.two_sizes->count, "value"),
                    " about ", rounded_text(column.two_sizes->factor, 2), " times the others");
    });
    if (pieces.empty()) return;
    note_openly(concat(first_few(pieces), ", with a wide gap between. If they are in other units, ",
                       "convert them: so many alike may not be flagged."),
                schema, context);
  }

  void note_sentinels() const {
    std::vector<std::string> entries;
    const auto piles = gather([&](const InferredColumn& column, const Source& source) {
      const auto& [codes, count] = column.sentinels;
      if (count == 0) return std::string();
      std::vector<double> all = source.rules.missing_numbers;
      all.insert(all.end(), codes.begin(), codes.end());
      entries.push_back(concat(json_string(source.name), ": [", code_list(all, ", "), "]"));
      return concat(in_quotes(source.name), " has ", counted(count, "value"), " of ",
                    code_list(codes, " or "));
    });
    if (piles.empty()) return;
    note_openly(
        concat(first_few(piles), ", apart from the other values. If they mean \"not ",
               "measured\", fit with the option missing = {", joined_by(entries, ", "), "}."),
        schema, context);
  }
};

}  // namespace

void note_openly(const std::string& text, Schema& schema, Context& context) {
  schema.discreet_notes.push_back(text);
  context.note(text);
}

void note_marking_constants(const Table& table, const Rows& rows, const Schema& schema,
                            Context& context) {
  if (!schema.outcome || schema.is_long()) return;
  std::vector<std::string> names;
  for (size_t i = 0; i < schema.sources.size(); ++i) {
    const Source& source = schema.sources[i];
    if (!source.constant || source.missing == 0) continue;
    const Column& column = table.columns[i];
    std::vector<double> having(schema.outcomes.labels.size());
    std::vector<double> sizes(having.size());
    for (size_t row = 0; row < rows.outcome.size(); ++row) {
      if (rows.outcome[row] == missing_code) continue;
      ++sizes[rows.outcome[row]];
      const bool lacks = column.is_null(row) || source.rules.is_missing_label(column.text(row));
      having[rows.outcome[row]] += lacks ? 0 : 1;
    }
    if (gaps_mark_a_class(having, sizes)) names.push_back(source.name);
  }
  if (names.empty()) return;
  context.note(concat("The outcome ", in_quotes(*schema.outcome),
                      " is given away by which cases have a value of ", quoted_list(names),
                      ". Such a column is set aside as constant. If it is known before the outcome "
                      "is, fill its blanks with a value such as \"no\", and it will be used."));
}

void note_sentinels_of_tests(const Rows& rows, Schema& schema, Context& context) {
  const std::vector<Label>& tests = schema.long_form->tests;
  std::vector<std::vector<double>> results(tests.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    if (rows.tests[row] >= 0 && !is_missing(rows.results[row]))
      results[rows.tests[row]].push_back(rows.results[row]);
  }
  std::vector<std::string> piles;
  for (size_t test = 0; test < tests.size(); ++test) {
    if (results[test].empty()) continue;
    const double high = quantile(results[test], 0.975);
    const Sentinels found = find_sentinels(Numbers(std::move(results[test])), high);
    if (found.count == 0) continue;
    piles.push_back(concat(in_quotes(tests[test].name), " has ", counted(found.count, "value"),
                           " of ", code_list(found.codes, " or ")));
  }
  if (piles.empty()) return;
  note_openly(concat(first_few(piles), ", apart from the other values. If they mean \"not ",
                     "measured\", make those results missing."),
              schema, context);
}

std::string set_aside_list(const std::vector<InferredColumn>& inferred_columns,
                           const Schema& schema) {
  std::map<Reason, std::vector<std::string>> names;
  for (size_t i = 0; i < inferred_columns.size(); ++i) {
    const Reason reason = inferred_columns[i].reason;
    if (reason == Reason::none || reason == Reason::not_named) continue;
    names[reason].push_back(schema.sources[i].name);
  }
  std::vector<std::string> pieces;
  for (const auto& [reason, columns] : names) {
    std::string words = reason_text(reason);
    if (columns.size() > 1 && reason == Reason::identifier) words = "identifiers";
    if (columns.size() > 1 && reason == Reason::counter) words = "counters";
    pieces.push_back(concat(quoted_list(columns), " (", words, ")"));
  }
  return joined_by(pieces, "; ");
}

void note_columns(const std::vector<InferredColumn>& inferred_columns, Schema& schema,
                  Context& context) {
  std::vector<std::string> unchecked;
  for (size_t i = 0; i < inferred_columns.size(); ++i) {
    Source& source = schema.sources[i];
    if (inferred_columns[i].reason != Reason::none) continue;
    source.note = own_note(inferred_columns[i], source);
    if (!schema.is_long() || source.role > Role::categorical) continue;
    source.note +=
        concat(source.note.empty() ? "" : "; ", "only informs the visit, and is not checked");
    unchecked.push_back(source.name);
  }
  if (!unchecked.empty()) {
    note_openly(concat("Not checked, and used only to inform the visit: ", quoted_list(unchecked),
                       ". To check such columns, fit them as a table with one row a visit."),
                schema, context);
  }
  if (const std::string list = set_aside_list(inferred_columns, schema); !list.empty()) {
    // Giving `features` would turn the long shape off.
    const char* option = schema.is_long() ? "types" : "features";
    note_openly(concat("Set aside: ", list, ". To use a column, name it in ", option, "."), schema,
                context);
  }
  const ColumnNotes notes{inferred_columns, schema, context};
  notes.note_text_among_numbers();
  notes.note_breaches();
  const char* make_numeric = ". If they are measurements, make them numeric in types.";
  notes.name_columns("A factor is categorical, though its labels are numbers: ",
                     &InferredColumn::is_factor_of_numbers, make_numeric);
  notes.name_columns("Numbers are read as the codes of categories in ", &InferredColumn::is_coded,
                     make_numeric);
  const auto is_mixture = [](const InferredColumn& each) { return each.reason == Reason::mixture; };
  notes.name_columns("Too much of ", is_mixture,
                     " is text, or in other units, to pass over. Correct it, or say in types "
                     "whether it is numeric or categorical.");
  notes.quote_labels("Labels that differ only in punctuation are kept apart", near_twins, ".");
  const auto strays = [](const Feature& feature) { return joined_by(stray_labels(feature), ", "); };
  notes.quote_labels("Rare labels look like short or misspelt forms of common ones", strays,
                     ". They are kept apart; correct them if they mean the same.");
  notes.note_two_sizes();
  notes.note_sentinels();
}

}  // namespace odx
