// Answers a verb for a table that stays with the host, a part at a time. The cursor decides which
// rows make a part; the host only goes through its table and asks about each row.
#include <algorithm>
#include <numeric>
#include <random>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "batch/batch.hpp"
#include "batch/comparison.hpp"
#include "capi/handles.hpp"

using namespace odx;
using namespace odx::capi;

struct odx_cursor {
  using Result = std::unique_ptr<odx_table>;
  // Parts start small, for a host that wants only the first lines, and grow until one holds this
  // many cells, in and out. So does a sample.
  static constexpr size_t first_part_rows = 64;
  static constexpr size_t most_part_cells = size_t{1} << 21U;

  const odx_model* model;
  odx_verb_fn verb;
  std::string options;
  Selection selection;
  odx_size_fn size;
  odx_scan_fn scan;  // null for the training rows
  void* user;

  std::string_view verb_name = name_of(verb);
  std::optional<std::vector<std::string>> changed{};
  std::optional<std::vector<size_t>> cuts{};  // the row counts after which no patient is unfinished
  size_t done = 0;                            // rows so far
  size_t part_rows = first_size();
  bool at_end = false;

  // Its address would not tell: on Windows a program may have that of a stub of its own. A call
  // with no model is refused at once, and leaves the name.
  static std::string_view name_of(odx_verb_fn verb) {
    odx_context context;
    odx_table* none = nullptr;
    verb(&context, nullptr, nullptr, nullptr, &none);
    return context.verb;
  }

  // Findings are ranked over the whole table.
  size_t first_size() const { return verb_name == "odx_cells" ? INT32_MAX : first_part_rows; }

  // Null at the end. A failure ends it too, so that no part is ever skipped.
  Result next(odx_context& context) {
    if (std::exchange(at_end, true)) return nullptr;
    if (scan == nullptr && selection.is_given()) return run(context, nullptr, nullptr);
    if (scan != nullptr && verb_name == "odx_check") return check_sample(context);
    if (selection.rows) fail(Fault::option, R"(give chosen "rows" to odx_cursor_answer)");
    if (selection.ids && model->value.schema.id) return answer(context, chosen_patients().get());
    return next_part(context);
  }

  Result next_part(odx_context& context) {
    if (verb_name != "odx_cells" && model->value.needs_whole_patients())
      part_rows = with_whole_patients(part_rows);
    const Result part =
        scan != nullptr ? read({part_rows, done == 0, 0, nullptr, nullptr}) : nullptr;
    const size_t rows =
        part ? part->value.rows : std::min(part_rows, model->value.rows.size() - done);
    // An empty table still goes to the verb once, to have its columns and the options checked.
    if (rows == 0 && (done > 0 || odx_table_column_count(part.get()) == 0)) return nullptr;
    TablePart training{Positions(part ? 0 : rows), {}};
    std::iota(training.training_rows.begin(), training.training_rows.end(), done);
    Result result = part ? answer(context, part.get()) : run(context, nullptr, &training);
    at_end = rows < part_rows;
    done += rows;
    const size_t cells = result->value.cells() + (part ? part->value.cells() : 0);
    const size_t cells_per_row = cells / std::max<size_t>(rows, 1) + 1;
    part_rows = std::max<size_t>(1, std::min(rows * 16, most_part_cells / cells_per_row));
    return result;
  }

  // The fewest rows from here, and no fewer than `rows`, that leave no patient unfinished. Parts
  // thus keep the table's order, and are small if the table is in the order of its patients.
  size_t with_whole_patients(size_t rows) {
    if (!cuts) cuts = find_cuts();
    const auto cut = std::lower_bound(cuts->begin(), cuts->end(), done + rows);
    return cut == cuts->end() ? rows : *cut - done;
  }

  std::vector<size_t> find_cuts() const {
    std::vector<size_t> found;
    size_t seen = 0;
    const auto add = [&](size_t patients_first_row) {
      while (!found.empty() && found.back() > patients_first_row) found.pop_back();
      found.push_back(++seen);
    };
    if (scan == nullptr) {
      for (const int32_t first : model->value.patients.by_row()) add(first < 0 ? seen : first);
      return found;
    }
    // Two ids with one hash only make a part larger. So does an id that the host cannot tell.
    std::unordered_map<size_t, size_t> first_rows;
    read_taken({SIZE_MAX, 1, 1, model->value.schema.id->c_str(), nullptr}, [&](const char* id) {
      const std::string_view key = id == nullptr ? "?" : id_key(id);
      add(key.empty()
              ? seen
              : first_rows.try_emplace(std::hash<std::string_view>()(key), seen).first->second);
      return false;
    });
    return found;
  }

  Result answer(odx_context& context, const odx_table* rows) {
    const TablePart part{{}, [this](const Context& call) { return changed_columns(call); }};
    return run(context, rows, scan != nullptr ? &part : nullptr);
  }

  Result run(odx_context& context, const odx_table* rows, const TablePart* part) const {
    odx_table* result = nullptr;
    context.call.part = part;
    const odx_status status = verb(&context, model, rows, options.c_str(), &result);
    context.call.part = nullptr;
    if (status != ODX_OK) fail(static_cast<Fault>(status), context.error_text);
    return Result(result);
  }

  Result read(const odx_scan& asked) const {
    odx_table* handle = nullptr;
    const int code = scan(user, &asked, &handle);
    Result part(handle);
    if (code != 0 || !part) fail(Fault::io, "the cursor's scan function failed");
    return part;
  }

  template <class Takes>
  Result read_taken(const odx_scan& asked, Takes takes) const {
    struct Sieve : odx_scan {
      Takes& rule;
      mutable bool lacked_memory;  // no exception may pass through the host
    } sieve{asked, takes, false};
    sieve.takes = [](const odx_scan* self, const char* id) -> int {
      const auto& own = *static_cast<const Sieve*>(self);
      try {
        return own.rule(id);
      } catch (const std::bad_alloc&) {
        own.lacked_memory = true;
        return 0;
      }
    };
    Result taken = read(sieve);
    if (sieve.lacked_memory) throw std::bad_alloc();
    return taken;
  }

  // A row whose id the host cannot tell is taken: the verb makes the exact choice.
  Result chosen_patients() const {
    std::unordered_set<std::string_view> keys;
    for (const std::string& id : *selection.ids) keys.insert(id_key(id));
    return read_taken({SIZE_MAX, 1, 0, model->value.schema.id->c_str(), nullptr},
                      [&](const char* id) { return id == nullptr || keys.count(id_key(id)) != 0; });
  }

  // Knuth's selection sampling, with the number of rows in all. Every n-th row would not do: tables
  // often repeat in a pattern.
  std::pair<Result, size_t> sample() const {
    size_t count = 0;
    size_t columns = 0;
    if (size(user, &count, &columns) != 0) fail(Fault::io, "the cursor's size function failed");
    size_t wanted = std::min(count, most_part_cells / std::max<size_t>(columns, 1));
    auto takes = [&wanted, left = count, random = std::mt19937_64()](const char*) mutable {
      return left > 0 && random() % left-- < wanted && wanted-- > 0;
    };
    return {read_taken({wanted, 1, 1, nullptr, nullptr}, takes), count};
  }

  Result check_sample(odx_context& context) const {
    const auto [rows, count] = sample();
    Result result = run(context, rows.get(), nullptr);
    if (rows->value.rows < count) {
      context.call.notes.insert(
          context.call.notes.begin(),
          concat("judged on a random ", rows->value.rows, " of the ", count, " rows"));
    }
    return result;
  }

  // This is a fact about the whole table, so a row has the same note in any part and alone.
  const std::vector<std::string>& changed_columns(Context call) {
    if (changed) return *changed;
    return changed.emplace(changed_names(check_table(model->value, sample().first->value, call)));
  }
};

odx_status odx_cursor_new(odx_context* context, const odx_model* model, odx_verb_fn verb,
                          const char* options, odx_size_fn size, odx_scan_fn scan, void* user,
                          odx_cursor** cursor) {
  if (cursor != nullptr) *cursor = nullptr;
  return guarded(context, [&] {
    odx_cursor*& place = required(cursor, "cursor");
    if ((size == nullptr) != (scan == nullptr))
      fail(Fault::argument, "give both `size` and `scan`, or neither");
    const std::string json = options == nullptr ? "" : options;
    Options read = Options::parse(json, context->host);
    place = new odx_cursor{&required(model, "model"),
                           required(verb, "verb"),
                           json,
                           Selection::read(read),
                           size,
                           scan,
                           user};
  });
}

void odx_cursor_free(odx_cursor* cursor) { delete cursor; }

odx_status odx_cursor_next(odx_context* context, odx_cursor* cursor, odx_table** result) {
  if (result != nullptr) *result = nullptr;
  return guarded(context, [&] {
    odx_table*& place = required(result, "result");
    place = required(cursor, "cursor").next(*context).release();
  });
}

int odx_cursor_at_end(const odx_cursor* cursor) { return cursor == nullptr || cursor->at_end; }

void odx_cursor_rewind(odx_cursor* cursor) {
  if (cursor == nullptr) return;
  cursor->done = 0;
  cursor->cuts.reset();
  cursor->part_rows = cursor->first_size();
  cursor->at_end = false;
}

odx_status odx_cursor_answer(odx_context* context, odx_cursor* cursor, const odx_table* rows,
                             odx_table** result) {
  return produce(context, result, [&] {
    return std::move(required(cursor, "cursor").answer(*context, &required(rows, "rows"))->value);
  });
}
