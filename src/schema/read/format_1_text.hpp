// How format 1 matched text. Its models hold keys and hashes that were made this way, and may tell
// apart labels that a new fit takes for one, so this must never change.
#pragma once

#include <string>
#include <string_view>

namespace odx {

std::string folded_in_format_1(std::string_view text);
// Of a cell, trimmed or not.
std::string key_in_format_1(std::string_view cell);

}  // namespace odx
