#include "format/stored_model.hpp"

namespace odx {
namespace {

constexpr Section fit_section{"fit", 2};
constexpr Section schema_section{"schema", 1};
constexpr Section rows_section{"rows", 1};
constexpr Section detectors_section{"detectors", 1};
constexpr Section history_section{"history", 2};
constexpr Section cases_section{"cases", 1};
constexpr Section estimates_section{"estimates", 1};

void load_detectors(Reader& reader, Model& model) {
  bool any_detector = false;
  for (Group& group : model.groups) {
    bool has_detector = false;
    reader(has_detector);
    if (!has_detector) continue;
    group.detector =
        CalibratedDetector::load(reader, reference_rows_of(model, group), model.schema.features);
    any_detector = true;
  }
  reader.require(any_detector != model.schema.is_long());
}

void save_sections(const Model& model, Writer& writer, const Context& context) {
  writer.section(fit_section, [&](Writer& to) {
    to(model.options, model.notes, model.retained, model.sampled_from);
  });
  writer.section(schema_section, [&](Writer& to) { to(model.schema); });
  writer.section(rows_section, [&](Writer& to) { to(model.rows); });
  writer.section(detectors_section, [&](Writer& to) {
    for (const Group& group : model.groups) {
      to(group.detector != nullptr);
      if (group.detector) group.detector->save(to, context);
    }
  });
  writer.section(history_section, [&](Writer& to) { to(model.history); });
  if (model.estimator) {
    writer.section(estimates_section, [&](Writer& to) { model.estimator->save(to); });
  } else if (model.case_base) {
    writer.section(cases_section, [&](Writer& to) { model.case_base->save(to); });
  }
  if (model.of_visits) save_sections(*model.of_visits, writer, context);
}

Model load_sections(Reader& reader, bool is_outermost) {
  Model model;
  reader.section({fit_section}, [&](size_t) {
    reader(model.options, model.notes, model.retained);
    if (reader.has_version(2)) reader(model.sampled_from);
  });
  reader.section({schema_section}, [&](size_t) { reader(model.schema); });
  reader.section({rows_section}, [&](size_t) { reader(model.rows); });
  reader.require(are_sound(model.schema, model.rows));
  arrange(model);
  reader.section({detectors_section}, [&](size_t) { load_detectors(reader, model); });
  reader.section({history_section}, [&](size_t) { reader(model.history); });
  reader.require(model.history ? model.history->suits(model) : !model.schema.is_long());
  if (model.schema.outcome && model.schema.is_long()) {
    reader.require(is_outermost);
    model.of_visits = std::make_shared<const Model>(load_sections(reader, false));
    reader.require(model.of_visits->case_base &&
                   model.of_visits->rows.size() == model.visits.size());
  } else if (model.schema.outcome) {
    reader.section({cases_section, estimates_section}, [&](size_t kind) {
      if (kind == 1) model.estimator = Estimator::load(reader, model.cases());
      model.case_base =
          kind == 1 ? model.estimator->case_base() : CaseBase::load(reader, model.cases());
    });
  }
  return model;
}

}  // namespace

void save(const Model& model, const Writer::Sink& sink, const Context& context) {
  Writer writer(sink);
  // Saving has no option for its threads.
  save_sections(model, writer, {{}, context.on_progress, context.first_row, 1});
  writer.finish();
}

Model load(const FrameReader::Source& source, size_t known_size, Context& context) {
  FrameReader frames(source, known_size);
  if (frames.version() == 1) return load_format_1(frames, context);
  Reader reader(frames);
  Model model = load_sections(reader, true);
  if (!frames.is_at_end()) reader.section({}, nullptr);  // refuses it by name
  return model;
}

}  // namespace odx
