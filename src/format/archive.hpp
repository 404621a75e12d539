// The container of stored models, which docs/dev/format.md describes. A stored type lists its
// members once, for both directions, and checks there whatever later code will rely on:
//
//   template <class Self, class Archive>
//   static void fields(Self& self, Archive& archive) {
//     archive(self.k, self.weights);
//     archive.require(self.k > 0);
//   }
//
// Members may be numbers, bools, enums, strings, vectors, optionals, shared pointers (never null)
// and such types. An enum is read unchecked: require its range. A member that a later version of
// its section added goes under `if (archive.has_version(2))`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/ranges.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == sizeof(uint64_t),
              "odx needs a little-endian 64-bit machine");

namespace odx {

constexpr uint32_t format_version = 2;

// A part of a model. Methods and classifiers, which have the same two members, name theirs too.
struct Section {
  const char* name;
  uint32_t version;
};

// Refuses the model as damaged unless `holds`.
void require_intact(bool holds);

template <class T>
constexpr bool is_stored_as_bytes =
    !std::is_same_v<T, bool> && (std::is_arithmetic_v<T> || std::is_enum_v<T>);

class Writer {
 public:
  using Sink = std::function<void(const char* bytes, size_t size)>;
  explicit Writer(Sink sink);

  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  // `write` is called twice, first only to measure, so that no section is ever held in memory.
  void section(Section section, const std::function<void(Writer&)>& write);
  void require(bool /*holds*/) const {}
  static bool has_version(uint32_t /*least*/) { return true; }
  void bytes(const void* data, size_t size);
  void finish();

 private:
  Writer() = default;  // only counts

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      bytes(&value, sizeof value);
    } else {
      T::fields(value, *this);
    }
  }
  void put(const std::string& text) {
    put(text.size());
    bytes(text.data(), text.size());
  }
  template <class T, class Allocator>
  void put(const std::vector<T, Allocator>& values) {
    put(values.size());
    if constexpr (is_stored_as_bytes<T>) {
      bytes(values.data(), values.size() * sizeof(T));
    } else {
      for (const T& value : values) put(value);
    }
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class T>
  void put(const std::shared_ptr<T>& value) {
    put(*value);
  }
  void flush();

  Sink sink_;
  std::string frame_;
  uint64_t checksum_ = format_version;
  size_t written_ = 0;
};

// The body of a model of any version, each frame checked before a byte of it is handed on.
class FrameReader {
 public:
  // Fills up to `size` bytes and returns how many; 0 at the end.
  using Source = std::function<size_t(char* bytes, size_t size)>;
  // `known_size` is how many bytes the source is known to hold, or 0.
  FrameReader(Source source, size_t known_size);

  uint32_t version() const { return version_; }
  size_t position() const { return position_; }
  // How many bytes may be set aside for data that has not arrived.
  size_t trusted_size() const { return trusted_size_; }
  void bytes(void* data, size_t size);
  bool is_at_end();

 private:
  size_t pull(void* data, size_t size);
  void pull_all(void* data, size_t size);
  void next_frame();

  Source source_;
  size_t trusted_size_;
  std::string frame_;
  size_t used_ = 0;
  size_t position_ = 0;
  uint32_t version_ = 0;
  uint64_t checksum_ = 0;
};

// `Layout::read(value, reader)` reads an enum or a record.
template <class Layout>
class ValueReader {
 public:
  explicit ValueReader(FrameReader& frames) : frames_(frames) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }
  void require(bool holds) const { require_intact(holds); }
  bool has_version(uint32_t least) const { return section_version_ >= least; }

 protected:
  FrameReader& frames_;
  uint32_t section_version_ = 1;

 private:
  template <class T>
  void get(T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      frames_.bytes(&value, sizeof value);
    } else {
      Layout::read(value, *this);
    }
  }
  void get(bool& value) {
    uint8_t byte = 0;
    get(byte);
    require(byte <= 1);
    value = byte == 1;
  }
  void get(std::string& text) { get_run(text); }
  template <class T, class Allocator>
  void get(std::vector<T, Allocator>& values) {
    if constexpr (is_stored_as_bytes<T>) {
      get_run(values);
    } else {
      size_t count = 0;
      get(count);
      values.clear();
      while (values.size() < count) get(values.emplace_back());
    }
  }
  template <class T>
  void get(std::optional<T>& value) {
    bool present = false;
    get(present);
    value.reset();
    if (present) {
      T read{};
      get(read);
      value = std::move(read);
    }
  }
  template <class T>
  void get(std::shared_ptr<const T>& value) {
    auto read = std::make_shared<T>();
    get(*read);
    value = std::move(read);
  }
  // Grows only as far as the bytes that are really there, whatever length is claimed.
  template <class Run>
  void get_run(Run& run) {
    constexpr size_t width = sizeof(typename Run::value_type);
    size_t count = 0;
    get(count);
    run.clear();
    while (run.size() < count) {
      const size_t have = run.size();
      const size_t more = std::min(count - have, std::max(have, frames_.trusted_size() / width));
      run.resize(have + more);
      frames_.bytes(run.data() + have, more * width);
    }
  }
};

struct PresentLayout {
  template <class T>
  static void read(T& value, ValueReader<PresentLayout>& reader) {
    if constexpr (std::is_enum_v<T>) {
      std::underlying_type_t<T> number = 0;
      reader(number);
      value = static_cast<T>(number);
    } else {
      T::fields(value, reader);
    }
  }
};

class Reader : public ValueReader<PresentLayout> {
 public:
  using ValueReader::ValueReader;

  // The next section must be one of `known`, in no later version. `read` gets its position among
  // them.
  void section(const std::vector<Section>& known, const std::function<void(size_t)>& read);
};

template <class Kind>
std::vector<Section> sections_of(const std::vector<const Kind*>& kinds) {
  return mapped(kinds, [](const Kind* kind) { return Section{kind->name, kind->version}; });
}

}  // namespace odx
