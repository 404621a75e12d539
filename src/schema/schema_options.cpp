#include "base/error.hpp"
#include "schema/schema.hpp"

namespace odx {

SchemaOptions SchemaOptions::read_for_regression(Options& options) {
  SchemaOptions read;
  read.features = options.texts("features");
  if (read.features && read.features->empty()) {
    fail(Fault::option, "features must name at least one column");
  }
  // A named predictor enters a regression as it would in R's lm.
  read.finds_codes = !read.features;
  if (!options.is_off("id")) read.id = options.text("id");
  read.by = options.texts("by").value_or(std::vector<std::string>{});
  if (auto types = options.object("types")) {
    for (const std::string& name : types->keys()) {
      const auto type = types->choice(name, {"numeric", "categorical"});
      if (type) read.types[name] = *type == 0 ? Role::numeric : Role::categorical;
    }
  }
  if (auto missing = options.object("missing")) {
    for (const std::string& name : missing->keys()) {
      if (auto codes = missing->labels(name)) read.missing[name] = std::move(*codes);
    }
  }
  if (const auto mark = options.choice("decimal", {".", ","}))
    read.decimal = *mark == 0 ? '.' : ',';
  return read;
}

SchemaOptions SchemaOptions::read(Options& options) {
  SchemaOptions read = read_for_regression(options);
  read.finds_codes = true;
  read.outcome = options.text("outcome");
  read.effect = options.text("effect");
  read.infers_id = !options.has("id");
  read.infers_time = !options.has("time");
  read.infers_shape = !options.has("names_from") && !read.features;
  if (!options.is_off("time")) read.time = options.text("time");
  if (!options.is_off("names_from")) {
    read.names_from = options.texts("names_from").value_or(std::vector<std::string>{});
  } else if (options.has("values_from") || options.has("units_from")) {
    fail(Fault::option, "with names_from off, there is no use for values_from or units_from");
  }
  read.values_from = options.text("values_from");
  read.units_from = options.text("units_from");
  if (auto weights = options.object("weights")) {
    constexpr Interval weight_range{0, 1e12, "a number from 0 to 1e12"};
    for (const std::string& name : weights->keys()) {
      if (const auto weight = weights->number(name, weight_range)) read.weights[name] = *weight;
    }
  }
  if (auto entries = options.object("limits")) {
    for (const std::string& name : entries->keys())
      read.limits[name] = Limits::read(*entries, name);
  }
  return read;
}

}  // namespace odx
