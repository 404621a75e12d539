// Every entry point that does real work, behind one signature, so that a test can put them all
// through the same trial. A new verb or kind of model joins every trial by joining these lists.
#pragma once

#include <odx/odx.h>

#include <memory>
#include <string>
#include <vector>

namespace trust {

struct Release {
  void operator()(odx_context* context) const { odx_context_free(context); }
  void operator()(odx_table* table) const { odx_table_free(table); }
  void operator()(odx_model* model) const { odx_model_free(model); }
  void operator()(odx_buffer* buffer) const { odx_buffer_free(buffer); }
};
template <class Handle>
using Owned = std::unique_ptr<Handle, Release>;

struct Inputs {
  odx_context* context = nullptr;
  const odx_model* model = nullptr;
  const odx_table* rows = nullptr;
  const char* options = nullptr;
  const std::string* stored = nullptr;  // the model's bytes
};

struct Outputs {
  odx_table* table = nullptr;
  odx_table* second_table = nullptr;
  odx_buffer* buffer = nullptr;
  odx_model* model = nullptr;

  Outputs() = default;
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();
  bool empty() const { return !table && !second_table && !buffer && !model; }
  // Equal for two calls exactly when they gave the same bits.
  std::string bits() const;
};

enum class Reads { table, model, model_and_rows, model_and_any_rows, bytes };

struct Verb {
  std::string name;
  Reads reads;
  bool needs_outcome;
  std::string options;  // for the tables of patients.hpp; empty if it has no `threads` either
  odx_status (*call)(const Inputs&, Outputs&);
};
const std::vector<Verb>& verbs();
const Verb& verb_named(const std::string& name);

// Options of odx_fit that between them use every detector, classifier and shape of table.
const std::vector<std::string>& model_kinds();
// From here on a kind has nothing but its method that an earlier one lacks.
constexpr size_t first_detector_only_kind = 8;

// These two throw on failure.
Owned<odx_model> fitted(const odx_table* table, const std::string& options);
Owned<odx_model> loaded(const std::string& stored);
std::string stored_bytes(const odx_model* model);

// `options` with the option `threads` added.
std::string with_threads(const std::string& options, int threads);

}  // namespace trust
