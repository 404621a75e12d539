// What a stored model holds inside its checksummed frames, for tests that forge it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace trust {

// A byte for the format's version, and then the body.
std::string payload_of(std::string_view stored);
// A stored model whose checksums are right, whatever the payload.
std::string framed(std::string_view payload);

// The files of tests/conformance/stored/format-1: a small model of each kind.
std::vector<std::string> format_1_models();

}  // namespace trust
