// odx_describe: a JSON object that tells about a model.
#include "base/error.hpp"
#include "base/json.hpp"
#include "batch/assessment.hpp"
#include "verbs/verb.hpp"

namespace odx {
namespace {

std::string describe(const Model& model, Options& options, Context& /*context*/) {
  const CalibratedDetector* detector = nullptr;
  const auto [judged, flagged] = training_tally(model);
  for (const Group& group : model.groups) {
    if (group.detector) detector = group.detector.get();
  }

  Document<nlohmann::ordered_json> about;
  auto& json = about.root;
  // Growing would copy the members, and destroy the old ones outside the Document.
  constexpr size_t most_members = 32;
  json.get_ref<nlohmann::ordered_json::object_t&>().reserve(most_members);
  const auto set_or_null = [&](const char* key, const auto& value) {
    json[key] = nullptr;
    if (value) json[key] = *value;
  };
  json["method"] = detector != nullptr ? detector->method() : "auto";
  json["rows"] = model.rows.size();
  set_or_null("sampled_from", model.sampled_from);
  json["flagged"] = flagged;
  json["not_judged"] = model.rows.size() - judged;
  set_or_null("alpha", detector != nullptr ? detector->alpha() : std::nullopt);
  if (model.history) set_or_null("alpha", model.history->alpha);
  json["features"] = nlohmann::ordered_json::array();
  for (const uint32_t j : used_features(model.schema)) {
    json["features"].push_back(model.schema.features[j].name);
  }
  json["inputs"] = input_columns(model.schema);
  set_or_null("id", model.schema.id);
  set_or_null("time", model.schema.time);
  json["time_is_date"] = model.schema.time_is_date;
  json["time_is_day"] = model.schema.span.has_whole_days;
  json["whole_patients"] = model.needs_whole_patients();
  constexpr std::array histories{"all", "past", "none"};
  json["history"] = histories[static_cast<size_t>(model.history ? model.history->model.history()
                                                                : History::none)];
  json["tests"] = nlohmann::ordered_json::array();
  if (model.schema.is_long()) json["tests"] = mapped(model.schema.long_form->tests, &Label::name);
  json["by"] = model.schema.by;
  set_or_null("outcome", model.schema.outcome);
  set_or_null("effect", model.schema.effect);
  json["classifier"] = nullptr;
  const auto& cases = model.of_visits ? model.of_visits->case_base : model.case_base;
  if (cases) json["classifier"] = cases->classifier_name();
  json["numeric_outcome"] = (model.of_visits ? *model.of_visits : model).estimator != nullptr;
  json["retained"] = model.retained;
  json["notes"] = nlohmann::ordered_json::array();
  for (const std::string& note : model.notes) json["notes"].push_back(options.host().note(note));
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

extern const VerbOf<std::string, const Model&> describe_verb{{"odx_describe", {}, {}}, describe};

}  // namespace odx
