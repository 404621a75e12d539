// Each column's role, frozen at fit, and the reading of any table by those roles.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/context.hpp"
#include "base/matrix.hpp"
#include "base/options.hpp"
#include "schema/long_form.hpp"
#include "schema/read/cells.hpp"
#include "schema/value_limits.hpp"
#include "table/table.hpp"

namespace odx {

// The order matters: it is stored, and code takes the first two for the features.
enum class Role : uint8_t {
  numeric,
  categorical,
  id,
  outcome,
  effect,
  by,
  ignored,
  time,
  test,
  result,
  unit
};

// The options of a fit that concern columns.
struct SchemaOptions {
  std::optional<std::vector<std::string>> features;
  std::optional<std::string> id;
  std::optional<std::string> outcome;
  std::optional<std::string> effect;
  std::vector<std::string> by;
  std::optional<std::string> time;
  // For a table with one line for each result.
  std::vector<std::string> names_from;
  std::optional<std::string> values_from;
  std::optional<std::string> units_from;
  std::map<std::string, Role> types;
  std::map<std::string, double> weights;
  std::map<std::string, std::vector<std::string>> missing;
  std::map<std::string, Limits> limits;
  std::optional<char> decimal;       // the mark, for numbers such as 1,234 that do not tell
  bool finds_codes = true;           // whether numbers may be taken for the codes of categories
  bool watches = false;              // whether any column may be watched: see Feature
  std::vector<std::string> unsplit;  // columns that are not read as pairs
  // Whether `id`, `time` and `names_from` are inferred where they are not given.
  bool infers_id = false;
  bool infers_time = false;
  bool infers_shape = false;
  bool time_is_feature = false;  // as an age is in a wide table
  bool uses_history = false;     // otherwise a wide table has no use for a time

  // What `types` says of the outcome.
  std::optional<Role> outcome_type() const;

  static SchemaOptions read(Options& options);
  // Only those that a regression has a use for.
  static SchemaOptions read_for_regression(Options& options);
};

// One column of the training table, whatever its role. A column of pairs makes two.
struct Source {
  std::string name;         // unique
  std::string heading;      // as the table has it
  uint32_t occurrence = 0;  // how many earlier columns have that heading
  Role role = Role::ignored;
  std::string note;    // the reason for the role; it quotes no cell
  size_t missing = 0;  // cells, outside blank rows
  CellRules rules;
  std::optional<uint64_t> constant;  // if set aside as constant, a hash of its one value

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.name, self.heading, self.occurrence, self.role, self.note, self.missing,
            self.rules, self.constant);
    archive.require(self.role <= Role::unit);
  }
};

// Where a numeric feature's training values are marked, for later batches to be held against.
constexpr std::array<double, 7> landmark_shares = {0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975};

// A column that the detectors see.
struct Feature {
  std::string name;  // unique
  bool categorical = false;
  bool is_date = false;  // its values are days since 1970
  // To the user it is set aside. It has no weight, and a new table may lack it. The cell model
  // looks at it for a departure from a constant or a date out of order, and its limits apply.
  bool is_watched = false;
  double weight = 1;
  Limits limits;
  Categories categories;
  // The 2.5%, 50% and 97.5% quantiles of a numeric feature; `typical` is the commonest code of a
  // categorical one.
  double low = missing_real;
  double typical = missing_real;
  double high = missing_real;
  uint32_t source = 0;            // into Schema::sources
  std::vector<double> landmarks;  // if numeric: the quantiles at landmark_shares, then the largest
  std::vector<size_t> counts;     // if categorical: the training rows of each label
  double mean_size = 0;           // if numeric: see magnitudes.hpp
  double tied_share = 0;          // if numeric: of the values, at the commonest quartile

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.name, self.categorical, self.is_date, self.weight, self.categories, self.low,
            self.typical, self.high, self.source, self.landmarks, self.counts, self.mean_size,
            self.tied_share, self.is_watched, self.limits);
    archive.require(!self.is_watched || (self.weight == 0 && !self.categorical));
    archive.require(self.mean_size >= 0 && self.tied_share >= 0 && self.tied_share <= 1);
  }
};

// A table as a schema reads it: one row for each of the table's, in order.
struct Rows {
  // One column a feature, in the user's units; a category is its code. A label that the schema has
  // not seen has a code past the known ones, which indexes `unseen` once their number is taken off.
  std::shared_ptr<const Matrix> values;
  std::vector<std::vector<std::string>> unseen;  // by feature
  std::vector<Breach> breaches;  // by row, then feature; each is missing in `values`
  std::optional<Column> id;      // as given, if the table has it
  std::vector<int32_t> group;  // with `by`: into Schema::groups, missing_code if unseen or missing
  Array<int32_t> outcome;      // if read: into Schema::outcomes, then `unseen_outcomes`
  std::vector<std::string> unseen_outcomes;
  std::optional<Column> effect;
  std::optional<Column> notes;  // text, if any row has one
  std::vector<int64_t> keys;    // may be empty
  Array<double> times;          // if the schema has a time
  // In a long table, each line's codes among the schema's labels and then the unseen ones. A result
  // is a number or a word, or else missing.
  Array<int32_t> tests;
  Array<double> results;
  Array<int32_t> words;
  std::vector<Label> unseen_tests;
  std::vector<Label> unseen_words;

  size_t size() const { return values->rows(); }
  Rows take(const Positions& rows) const;
  std::vector<Breach> breaches_of(size_t row) const;
  // The value as it was given, even if it is outside its limits.
  double cell(size_t row, size_t feature) const;
  bool is_breach(size_t row, size_t feature) const {
    return is_missing((*values)[row][feature]) && !is_missing(cell(row, feature));
  }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.values, self.unseen, self.breaches, self.id, self.group, self.outcome,
            self.unseen_outcomes, self.effect, self.notes, self.keys, self.times, self.tests,
            self.results, self.words);
  }
};

// What a verb needs of a new table, beyond its features and, if it is there, its id.
struct Needs {
  bool group = true;     // the `by` columns
  bool outcome = false;  // the outcome column, and the effect column if it is there
};

// One of the `by` columns.
struct Grouping {
  uint32_t source = 0;
  Categories categories;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.source, self.categories);
  }
};

struct Schema {
  std::vector<Feature> features;
  std::optional<std::string> id;
  std::optional<std::string> outcome;
  std::optional<std::string> effect;
  std::vector<std::string> by;
  std::optional<std::string> time;  // a source with that role, or a numeric feature
  bool time_is_date = false;        // its values are days since 1970
  // Of those dates. It follows from a model's rows, and is not stored.
  struct Span {
    double first = HUGE_VAL;
    double last = -HUGE_VAL;
    bool has_whole_days = false;  // and no time of day
  } span;
  // With it, the features are the other columns, and may be none.
  std::optional<LongForm> long_form;
  Categories outcomes;
  std::vector<std::string> groups;  // a label for each subgroup, if there is `by`
  // The notes of the fit, with no cell's text in them: for pages that are handed on.
  std::vector<std::string> discreet_notes;

  std::vector<Source> sources;  // in the table's order
  size_t filled_rows = 0;       // of the training table: those that are not blank
  std::vector<Grouping> groupings;
  std::vector<std::vector<int32_t>> group_codes;  // each group's code in each grouping, ascending

  bool is_long() const { return long_form.has_value(); }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.features, self.id, self.outcome, self.effect, self.by, self.outcomes, self.groups,
            self.discreet_notes, self.sources, self.filled_rows, self.groupings, self.group_codes,
            self.time, self.time_is_date, self.long_form);
  }
};

struct TrainingSet {
  Schema schema;
  Rows rows;
};

// Decides the roles, with notes. Rows that are blank throughout affect no decision.
TrainingSet read_training_table(const Table& table, const SchemaOptions& options, Context& context);

// A row's result never depends on the other rows of `table`.
Rows read_new_table(const Schema& schema, const Table& table, Needs needs, Context& context);

// `added` after `rows`. Unseen categories and outcomes become known; codes keep their
// meaning.
TrainingSet extended(const Schema& schema, const Rows& rows, const Rows& added);

// Whether stored rows agree with a stored schema in every size and code, with no unseen label.
bool are_sound(const Schema& schema, const Rows& rows);

// The columns, as the user's table names them, that the schema reads from a table that has them.
std::vector<std::string> input_columns(const Schema& schema);

// The features that are not watched.
Positions used_features(const Schema& schema);

// The label of a category code of `rows`, seen or unseen.
const std::string& category_label(const Schema& schema, const Rows& rows, size_t feature,
                                  size_t code);

// The text by which two ids match, or nothing for a missing id.
std::optional<std::string> id_key(const Column& id, size_t row);
// The same for an id as text; empty if it is missing.
std::string_view id_key(std::string_view id);

}  // namespace odx
