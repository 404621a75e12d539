#include "payload.hpp"

#include <fstream>
#include <iterator>

#include "base/hash.hpp"
#include "format/archive.hpp"

namespace trust {
namespace {

template <class Number>
void append(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

std::string payload_of(std::string_view stored) {
  const auto source = [&](char* bytes, size_t size) {
    const size_t copied = stored.copy(bytes, size);
    stored.remove_prefix(copied);
    return copied;
  };
  odx::FrameReader frames(source, stored.size());
  std::string payload(1, static_cast<char>(frames.version()));
  for (char byte = 0; !frames.is_at_end(); payload += byte) frames.bytes(&byte, 1);
  return payload;
}

std::string framed(std::string_view payload) {
  const uint32_t version = payload.empty() ? 0 : static_cast<uint8_t>(payload.front());
  payload.remove_prefix(payload.empty() ? 0 : 1);
  std::string stored = "\x89ODX\r\n\x1a\n";
  append(stored, version);
  append(stored, ~version);
  uint64_t checksum = version;
  for (bool is_last = false; !is_last;) {
    const std::string_view frame = payload.substr(0, 4096);
    payload.remove_prefix(frame.size());
    checksum = odx::hash_bytes(frame.data(), frame.size(), checksum);
    append(stored, static_cast<uint32_t>(frame.size()));
    append(stored.append(frame), checksum);
    is_last = frame.empty();
  }
  return stored;
}

std::vector<std::string> format_1_models() {
  std::vector<std::string> models;
  for (const std::string kind :
       {"auto", "knn", "lof", "db", "gmm", "subgroups", "distance", "bayes", "regression"}) {
    std::ifstream file(ODX_STORED_MODELS "/format-1/" + kind + ".odx", std::ios::binary);
    models.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  return models;
}

}  // namespace trust
