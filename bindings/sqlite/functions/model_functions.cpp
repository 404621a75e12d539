// The scalar functions that make, copy and remove stored models.
#include "functions/scalars.hpp"
#include "input/input.hpp"
#include "store/store.hpp"

namespace odx_sql {
namespace {

// A name to which a model is to be written. Made before the work, so that a refusal comes early.
class Destination {
 public:
  // Takes the option `replace` out of `options`.
  Destination(Connection& connection, std::string_view name, JsonObject& options)
      : connection_(connection), name_(name), replace_(options.flag("replace")) {
    options.remove("replace");
    if (name.empty()) throw Error("the model's name must not be empty");
    require_writable(connection.db());
    present();
  }
  // For a model that builds on the stored one, which must then still be there.
  Destination(Connection& connection, std::string_view name, const LoadedModel& base)
      : connection_(connection), name_(name), replace_(true), base_stamp_(base.stamp) {
    require_writable(connection.db());
  }

  bool may_replace() const { return replace_; }

  // Gives the model's summary as the result, with these notes, or else those of its fit.
  void write(Owned<odx_model> handle, std::optional<SourceName> source,
             const std::optional<std::vector<std::string>>& notes, sqlite3_context* result) const {
    Core core = connection_.core();
    sqlite3* db = connection_.db();
    auto model = std::make_shared<LoadedModel>(core, std::move(handle), std::move(source));
    const std::string summary = summary_of(*model, notes);
    const Entry earlier = present();
    if (base_stamp_ && earlier.stamp != base_stamp_) refuse_lost_update(name_);
    publish(db, core, name_, *model, earlier);
    connection_.remember(name_, std::move(model));
    set_json_result(result, summary);
  }

 private:
  Entry present() const {
    Entry entry = Entry::read(connection_.db(), name_);
    if (!entry.stamp || replace_) return entry;
    const int64_t retained =
        Header::parse(entry.header, name_).summary.integer("retained").value_or(0);
    if (retained == 0) return entry;
    throw Error("the model " + mention(name_) + " holds " + std::to_string(retained) +
                (retained == 1 ? " retained case" : " retained cases") +
                R"(, which would be lost; use another name, or add the option "replace": true)");
  }

  std::string summary_of(const LoadedModel& model,
                         const std::optional<std::vector<std::string>>& notes) const {
    JsonObject summary = model.summary;
    const std::string source = model.source ? json_of(model.source->shown()) : "null";
    summary.members.insert(summary.members.begin(),
                           {{"model", json_of(name_)}, {"source", source}});
    if (notes) summary.set("notes", json_of(*notes));
    return summary.remove("inputs").dump();
  }

  Connection& connection_;
  std::string name_;
  bool replace_;
  std::optional<int64_t> base_stamp_;
};

}  // namespace

void fit_model(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  JsonObject options = arguments.options(2);
  const Destination destination(connection, arguments.model_name(0), options);
  Input input(connection.db(), arguments.text(1, "the table's name"), {});
  Core core = connection.core();
  auto model =
      core.make<odx_model>(odx_fit, input.all().into_table(core).get(), options.dump().c_str());

  std::vector<std::string> notes = core.notes();
  const Source* source = input.source();
  if (source != nullptr && source->hides_rowid()) {
    notes.push_back(
        "The table has a column named rowid. The `row` of a result is SQLite's own rowid, which "
        "is " +
        source->rowid + " in a query of this table.");
  }
  destination.write(std::move(model),
                    source != nullptr ? std::optional(source->name) : std::nullopt, notes, result);
}

void retain_cases(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  const std::string_view name = arguments.model_name(0);
  const auto base = connection.model(name);
  const Destination destination(connection, name, *base);
  JsonObject options = arguments.options(2);
  Input input(connection.db(), arguments.text(1, "the table's name"), base->inputs);
  Rows cases = options.has("rows") ? input.chosen(options) : input.all();
  options.remove("rows");
  Core core = connection.core();
  auto model = core.make<odx_model>(odx_cbr_retain, base->get(), cases.into_table(core).get(),
                                    options.dump().c_str());
  destination.write(std::move(model), base->source, core.notes(), result);
}

void prune_cases(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  const std::string_view name = arguments.model_name(0);
  const std::string_view new_name = arguments.text(1, "the new model's name");
  JsonObject options = arguments.options(2);
  const auto base = connection.model(name);
  const Destination destination(connection, new_name, options);
  if (new_name == name && !destination.may_replace()) {
    throw Error(
        "odx_cbr_prune writes to a new name, so that the full case base is kept; give one other "
        "than " +
        mention(name));
  }
  Core core = connection.core();
  auto model = core.make<odx_model>(odx_cbr_prune, base->get(), options.dump().c_str());
  destination.write(std::move(model), base->source, core.notes(), result);
}

void import_model(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  JsonObject options = arguments.options(2);
  const Destination destination(connection, arguments.model_name(0), options);
  std::optional<SourceName> source;
  if (const auto table = options.text("source"))
    source = Source::resolve(connection.db(), *table).name;
  if (!options.remove("source").members.empty()) {
    throw Error(mention(options.members[0].first) +
                " is not an option of odx_import, which takes replace and source");
  }
  const Cell bytes = arguments[1];
  if (bytes.kind != Cell::Kind::blob) {
    throw Error(bytes.is_null()
                    ? "the model's bytes are NULL; readfile() gives that for a missing file"
                    : "the model's bytes must be a BLOB, as odx_export and readfile() give");
  }
  Core core = connection.core();
  auto model = core.make<odx_model>(odx_load, bytes.bytes.data(), bytes.bytes.size());
  destination.write(std::move(model), std::move(source), std::nullopt, result);
}

// Through the loaded model, so that a damaged one is never handed on.
void export_model(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  const auto model = connection.model(arguments.model_name(0));
  const auto bytes = connection.core().make<odx_buffer>(odx_save, model->get());
  set_result(result, Cell::of_blob(text_of(bytes)));
}

void drop_model(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  const std::string_view name = arguments.model_name(0);
  set_result(result, Cell::of_boolean(drop(connection.db(), name)));
  connection.forget(name);
}

}  // namespace odx_sql
