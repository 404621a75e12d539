#include "checks/fit_notes.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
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

std::string code_list(const Sentinels& sentinels, std::string_view separator) {
  std::vector<std::string> codes;
  for (const double code : sentinels.codes) codes.push_back(exact_text(code));
  return joined_by(codes, separator);
}

std::string own_note(const InferredColumn& inferred, const Source& source) {
  std::vector<std::string> pieces;
  if (source.role > Role::categorical) pieces.emplace_back("named in the options");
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
  if (inferred.stray_cells > 0) {
    pieces.push_back(counted(inferred.stray_cells, "stray word") + " read as missing");
  }
  if (inferred.sentinels.count > 0) {
    pieces.push_back(code_list(inferred.sentinels, " or ") + " may mean missing");
  }
  if (inferred.two_sizes) pieces.emplace_back("may be in two units");
  return joined_by(pieces, "; ");
}

void note_two_sizes(const std::vector<InferredColumn>& inferred_columns, Schema& schema,
                    Context& context) {
  std::vector<std::string> pieces;
  for (size_t i = 0; i < inferred_columns.size(); ++i) {
    const std::optional<TwoSizes>& sizes = inferred_columns[i].two_sizes;
    if (!sizes) continue;
    pieces.push_back(concat(in_quotes(schema.sources[i].name), " has ",
                            counted(sizes->count, "value"), " about ",
                            rounded_text(sizes->factor, 2), " times the others"));
  }
  if (pieces.empty()) return;
  note_openly(concat(first_few(pieces), ", with a wide gap between. If they are in other units, ",
                     "convert them: so many alike may not be flagged."),
              schema, context);
}

void note_sentinels(const std::vector<InferredColumn>& inferred_columns, Schema& schema,
                    Context& context) {
  std::vector<std::string> piles;
  std::vector<std::string> entries;
  for (size_t i = 0; i < inferred_columns.size(); ++i) {
    const Sentinels& sentinels = inferred_columns[i].sentinels;
    if (sentinels.count == 0) continue;
    const Source& source = schema.sources[i];
    piles.push_back(concat(in_quotes(source.name), " has ", counted(sentinels.count, "value"),
                           " of ", code_list(sentinels, " or ")));
    Sentinels all = sentinels;
    const std::vector<double>& given = source.rules.missing_numbers;
    all.codes.insert(all.codes.begin(), given.begin(), given.end());
    entries.push_back(concat(json_string(source.name), ": [", code_list(all, ", "), "]"));
  }
  if (piles.empty()) return;
  note_openly(concat(first_few(piles), ", apart from the other values. If they mean \"not ",
                     "measured\", fit with the option missing = {", joined_by(entries, ", "), "}."),
              schema, context);
}

void note_text_among_numbers(const std::vector<InferredColumn>& inferred_columns, Schema& schema,
                             Context& context) {
  std::vector<std::string> limited;
  std::vector<std::string> counts;
  std::vector<std::string> quotes;
  for (size_t i = 0; i < inferred_columns.size(); ++i) {
    const InferredColumn& inferred = inferred_columns[i];
    if (inferred.reason != Reason::none) continue;
    const std::string place = " in " + in_quotes(schema.sources[i].name);
    if (inferred.limit_cells > 0) limited.push_back(counted(inferred.limit_cells, "cell") + place);
    if (inferred.stray_cells == 0) continue;
    counts.push_back(counted(inferred.stray_cells, "cell") + place);
    quotes.push_back(concat(counts.back(), " (", joined_by(inferred.stray_words, ", "), ")"));
  }
  if (!limited.empty()) {
    note_openly(concat(limits_note, ": ", first_few(limited), "."), schema, context);
  }
  if (counts.empty()) return;
  constexpr std::string_view opening = "Text among numbers counts as missing: ";
  context.note(concat(opening, first_few(quotes), "."));
  schema.discreet_notes.push_back(concat(opening, first_few(counts), "."));
}

void note_doubtful_types(const std::vector<InferredColumn>& inferred_columns, Schema& schema,
                         Context& context) {
  std::vector<std::string> factors;
  std::vector<std::string> mixtures;
  std::vector<std::string> coded;
  for (size_t i = 0; i < inferred_columns.size(); ++i) {
    if (inferred_columns[i].is_factor_of_numbers) factors.push_back(schema.sources[i].name);
    if (inferred_columns[i].is_coded) coded.push_back(schema.sources[i].name);
    if (inferred_columns[i].reason == Reason::mixture) mixtures.push_back(schema.sources[i].name);
  }
  if (!factors.empty()) {
    note_openly(
        concat("A factor is categorical, though its labels are numbers: ", quoted_list(factors),
               ". If they are measurements, make them numeric in types."),
        schema, context);
  }
  if (!coded.empty()) {
    note_openly(concat("Numbers are read as the codes of categories in ", quoted_list(coded),
                       ". If they are measurements, make them numeric in types."),
                schema, context);
  }
  if (!mixtures.empty()) {
    note_openly(
        concat("Too much of ", quoted_list(mixtures), " is text, or in other units, to pass ",
               "over. Correct it, or say in types whether it is numeric or categorical."),
        schema, context);
  }
}

// Two words that differ only in full stops and in what parts them, as "follow-up" and "followup."
// do, in quotes; "" if there are none. A sign at the end, as in "HER2-", is a real difference.
std::string near_twins(const Categories& categories) {
  std::map<std::string, const std::string*> seen;
  for (const std::string& label : categories.labels) {
    if (label.size() < 4 || std::any_of(label.begin(), label.end(), is_digit)) continue;
    std::string key = category_key(label);
    const auto is_filler = [](char c) { return c == ' ' || c == '.' || c == '_' || c == '-'; };
    const bool is_signed = key.back() == '-';
    key.erase(std::remove_if(key.begin(), key.end(), is_filler), key.end());
    const auto [place, is_new] = seen.emplace(is_signed ? key + '-' : key, &label);
    if (!is_new) return concat(quoted_cell(*place->second), " and ", quoted_cell(label));
  }
  return "";
}

void note_near_twins(const std::vector<InferredColumn>& inferred_columns, Schema& schema,
                     Context& context) {
  std::vector<std::string> names;
  std::vector<std::string> quotes;
  for (size_t i = 0; i < inferred_columns.size(); ++i) {
    const std::string twins = near_twins(inferred_columns[i].feature.categories);
    if (twins.empty()) continue;
    names.push_back(schema.sources[i].name);
    quotes.push_back(concat(twins, " in ", in_quotes(names.back())));
  }
  if (names.empty()) return;
  constexpr std::string_view opening = "Labels that differ only in punctuation are kept apart";
  context.note(concat(opening, ": ", first_few(quotes), "."));
  schema.discreet_notes.push_back(concat(opening, " in ", quoted_list(names), "."));
}

void note_stray_labels(const std::vector<InferredColumn>& inferred_columns, Schema& schema,
                       Context& context) {
  std::vector<std::string> names;
  std::vector<std::string> quotes;
  for (size_t i = 0; i < inferred_columns.size(); ++i) {
    const std::vector<std::string> strays = stray_labels(inferred_columns[i].feature);
    if (strays.empty()) continue;
    names.push_back(schema.sources[i].name);
    quotes.push_back(concat(joined_by(strays, ", "), " in ", in_quotes(names.back())));
  }
  if (names.empty()) return;
  constexpr std::string_view opening =
      "Rare labels look like short or misspelt forms of common ones";
  constexpr std::string_view advice = ". They are kept apart; correct them if they mean the same.";
  context.note(concat(opening, ": ", first_few(quotes), advice));
  schema.discreet_notes.push_back(concat(opening, " in ", quoted_list(names), advice));
}

}  // namespace

void note_openly(const std::string& text, Schema& schema, Context& context) {
  schema.discreet_notes.push_back(text);
  context.note(text);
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
  for (size_t i = 0; i < inferred_columns.size(); ++i) {
    Source& source = schema.sources[i];
    if (inferred_columns[i].reason == Reason::none)
      source.note = own_note(inferred_columns[i], source);
  }
  if (const std::string list = set_aside_list(inferred_columns, schema); !list.empty()) {
    note_openly(concat("Set aside: ", list, ". To use a column, name it in features."), schema,
                context);
  }
  note_text_among_numbers(inferred_columns, schema, context);
  note_doubtful_types(inferred_columns, schema, context);
  note_near_twins(inferred_columns, schema, context);
  note_stray_labels(inferred_columns, schema, context);
  note_two_sizes(inferred_columns, schema, context);
  note_sentinels(inferred_columns, schema, context);
}

}  // namespace odx
