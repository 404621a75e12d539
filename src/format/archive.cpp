#include "format/archive.hpp"

#include <array>
#include <cstring>
#include <string_view>
#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"

namespace odx {
namespace {

// The high byte and the line endings show a file that was handled as text.
constexpr std::string_view model_signature("\x89ODX\r\n\x1a\n", 8);
constexpr uint32_t largest_frame = 256 * 1024;

template <class Number>
void sink_number(const Writer::Sink& sink, Number number) {
  sink(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

void require_intact(bool holds) {
  if (!holds) fail(Fault::model, "the model is damaged; restore it from a copy or fit it again");
}

Writer::Writer(Sink sink) : sink_(std::move(sink)) {
  sink_(model_signature.data(), model_signature.size());
  // The complement tells a newer version from a damaged one.
  sink_number(sink_, format_version);
  sink_number(sink_, ~format_version);
}

void Writer::section(Section section, const std::function<void(Writer&)>& write) {
  Writer counter;
  if (sink_) write(counter);
  (*this)(std::string(section.name), section.version, counter.written_);
  write(*this);
}

void Writer::bytes(const void* data, size_t size) {
  written_ += size;
  if (!sink_) return;
  const auto* next = static_cast<const char*>(data);
  while (size > 0) {
    const size_t part = std::min(size, largest_frame - frame_.size());
    frame_.append(next, part);
    next += part;
    size -= part;
    if (frame_.size() == largest_frame) flush();
  }
}

void Writer::flush() {
  checksum_ = hash_bytes(frame_.data(), frame_.size(), checksum_);
  sink_number(sink_, static_cast<uint32_t>(frame_.size()));
  if (!frame_.empty()) sink_(frame_.data(), frame_.size());
  sink_number(sink_, checksum_);
  frame_.clear();
}

void Writer::finish() {
  if (!frame_.empty()) flush();
  flush();
}

FrameReader::FrameReader(Source source, size_t known_size)
    : source_(std::move(source)), trusted_size_(std::max<size_t>(known_size, largest_frame)) {
  std::array<char, model_signature.size()> signature{};
  const size_t got = pull(signature.data(), signature.size());
  if (got == 0) fail(Fault::model, "this is not an odx model: it is empty");
  if (model_signature.substr(0, got) != std::string_view(signature.data(), got)) {
    fail(Fault::model, "this is not an odx model, or its first bytes are damaged");
  }
  std::array<uint32_t, 2> version{};
  pull_all(version.data(), sizeof version);
  require_intact(version[0] == ~version[1] && version[0] > 0);
  if (version[0] > format_version) {
    fail(Fault::version, "the model has the newer format version ", version[0],
         ", and this odx reads up to version ", format_version, "; upgrade odx");
  }
  checksum_ = version_ = version[0];
}

size_t FrameReader::pull(void* data, size_t size) {
  size_t got = 0;
  while (got < size) {
    const size_t part = source_(static_cast<char*>(data) + got, size - got);
    if (part == 0) break;
    got += part;
  }
  return got;
}

void FrameReader::pull_all(void* data, size_t size) {
  if (pull(data, size) < size) {
    fail(Fault::model, "the model is cut short or damaged; restore it from a copy or fit it again");
  }
}

void FrameReader::next_frame() {
  uint32_t size = 0;
  pull_all(&size, sizeof size);
  require_intact(size <= largest_frame);
  frame_.resize(size);
  pull_all(frame_.data(), size);
  uint64_t stored = 0;
  pull_all(&stored, sizeof stored);
  checksum_ = hash_bytes(frame_.data(), size, checksum_);
  if (stored != checksum_) {
    fail(Fault::model, "the model is damaged: its checksum does not match; ",
         "restore it from a copy or fit it again");
  }
  used_ = 0;
}

void FrameReader::bytes(void* data, size_t size) {
  position_ += size;
  auto* next = static_cast<char*>(data);
  while (size > 0) {
    require_intact(!is_at_end());
    const size_t part = std::min(size, frame_.size() - used_);
    std::memcpy(next, frame_.data() + used_, part);
    used_ += part;
    next += part;
    size -= part;
  }
}

bool FrameReader::is_at_end() {
  if (used_ == frame_.size()) next_frame();
  char extra = 0;
  require_intact(!frame_.empty() || pull(&extra, 1) == 0);
  return frame_.empty();
}

// What a later release adds may change results, so nothing unknown is passed over.
void Reader::section(const std::vector<Section>& known, const std::function<void(size_t)>& read) {
  std::string name;
  uint32_t version = 0;
  size_t length = 0;
  (*this)(name, version, length);
  constexpr size_t longest_name = 32;
  require(!name.empty() && name.size() <= longest_name && version > 0 &&
          name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos);
  const auto found = std::find_if(known.begin(), known.end(),
                                  [&](const Section& section) { return name == section.name; });
  if (found == known.end()) {
    fail(Fault::version, "the model has a section ", in_quotes(name),
         " that this odx does not expect; upgrade odx");
  }
  if (version > found->version) {
    fail(Fault::version, "the model's section ", in_quotes(name), " has the newer version ",
         version, ", and this odx reads up to version ", found->version, "; upgrade odx");
  }
  const size_t start = frames_.position();
  const uint32_t outer_version = std::exchange(section_version_, version);
  read(found - known.begin());
  section_version_ = outer_version;
  require(frames_.position() - start == length);
}

}  // namespace odx
