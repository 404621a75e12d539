#include <unordered_map>

#include "base/error.hpp"
#include "schema/infer/infer_column.hpp"
#include "schema/read/headings.hpp"
#include "table/unicode.hpp"

namespace odx {
namespace {

const char* option_of_role(Role role) {
  if (role == Role::id) return "id";
  if (role == Role::outcome) return "outcome";
  if (role == Role::time) return "time";
  if (role == Role::test) return "names_from";
  if (role == Role::result) return "values_from";
  if (role == Role::unit) return "units_from";
  return role == Role::effect ? "effect" : "by";
}

class RequestList {
 public:
  explicit RequestList(const std::vector<Source>& sources)
      : sources_(sources), requests_(sources.size()) {
    for (size_t i = 0; i < sources.size(); ++i) positions_.emplace(sources[i].name, i);
  }

  Request& of(std::string_view option, const std::string& name) {
    const auto found = positions_.find(bare_heading(name));
    if (found != positions_.end()) return requests_[found->second];
    const std::string normal = normalised(bare_heading(name));
    for (size_t i = 0; i < sources_.size(); ++i) {
      if (normalised(sources_[i].name) == normal) return requests_[i];
    }
    fail(Fault::option, option, " names ", in_quotes(name),
         ", which is not a column of the table; ",
         name_advice(name, mapped(sources_, &Source::name)));
  }

  // For an option that only a feature can take.
  Request& of_feature(std::string_view option, const std::string& name) {
    Request& request = of(option, name);
    if (request.role) fail_as_taken(option, name, *request.role);
    if (request.is_left_out) {
      fail(Fault::option, option, " names ", in_quotes(name),
           ", which is not among the features; add it there, or take it out of ", option);
    }
    return request;
  }

  void assign(Role role, const std::string& name) {
    Request& request = of(option_of_role(role), name);
    const bool groups_by_outcome =
        role == Role::by && request.role == Role::outcome && !request.is_grouping;
    if (request.role && !groups_by_outcome)
      fail_as_taken(option_of_role(role), name, *request.role);
    request.role = request.role.value_or(role);
    request.is_grouping = role == Role::by;
  }

  std::vector<Request>& all() { return requests_; }

 private:
  [[noreturn]] static void fail_as_taken(std::string_view option, const std::string& name,
                                         Role role) {
    fail(Fault::option, option, " names ", in_quotes(name), ", which is already the ",
         option_of_role(role), " column; take it out of one of them");
  }

  const std::vector<Source>& sources_;
  std::vector<Request> requests_;
  std::unordered_map<std::string_view, size_t> positions_;
};

bool is_read_as_labels(const Request& request) {
  return request.role == Role::outcome || request.role == Role::by;
}

// A time or a result is read as a named numeric feature would be.
void assign_lines(const SchemaOptions& options, RequestList& list) {
  if (options.values_from && !options.by.empty()) {
    fail(Fault::option, R"("names_from" cannot go with "by": each test is judged apart already)");
  }
  for (const std::string& name : options.names_from) list.assign(Role::test, name);
  if (options.units_from) list.assign(Role::unit, *options.units_from);
  for (const auto& [role, name] :
       {std::pair(Role::time, options.time), {Role::result, options.values_from}}) {
    if (!name || (role == Role::time && options.time_is_feature)) continue;
    list.assign(role, *name);
    Request& request = list.of(option_of_role(role), *name);
    request.is_named = true;
    request.type = Role::numeric;
  }
}

}  // namespace

std::optional<Role> SchemaOptions::outcome_type() const {
  for (const auto& [name, type] : types) {
    if (outcome && normalised(bare_heading(name)) == normalised(bare_heading(*outcome)))
      return type;
  }
  return std::nullopt;
}

std::vector<Request> column_requests(const SchemaOptions& options,
                                     const std::vector<Source>& sources) {
  RequestList list(sources);
  if (options.id) list.assign(Role::id, *options.id);
  if (options.outcome) list.assign(Role::outcome, *options.outcome);
  if (options.effect) list.assign(Role::effect, *options.effect);
  for (const std::string& name : options.by) list.assign(Role::by, name);
  assign_lines(options, list);
  if (options.features) {
    for (const std::string& name : *options.features) {
      list.of_feature("features", name).is_named = true;
    }
  }
  for (Request& request : list.all()) {
    request.is_left_out = options.features && !request.is_named && !request.role;
    request.decimal = options.decimal;
    request.finds_codes = options.finds_codes;
    request.may_be_watched = options.watches;
  }
  for (const auto& [name, type] : options.types) {
    if (list.of("types", name).role == Role::outcome) continue;
    if (type == Role::categorical && is_read_as_labels(list.of("types", name))) continue;
    list.of_feature("types", name).type = type;
  }
  for (const auto& [name, weight] : options.weights)
    list.of_feature("weights", name).weight = weight;
  for (const auto& [name, codes] : options.missing) {
    Request& request = list.of("missing", name);
    (is_read_as_labels(request) || request.role > Role::ignored ? request
                                                                : list.of_feature("missing", name))
        .missing = codes;
  }
  for (const auto& [name, given] : options.limits) {
    if (options.values_from) break;  // They name tests.
    Request& request = list.of_feature("limits", name);
    request.limits = given;
    request.may_be_watched = request.may_be_watched || given.are_given();
  }
  return std::move(list.all());
}

}  // namespace odx
