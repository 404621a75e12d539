// The files of assets/ and the plotly.js bundle, which embed.sh compiles in.
#pragma once

#include <initializer_list>
#include <string_view>

namespace odx::page::assets {

extern const std::string_view frame;
extern const std::string_view style;
extern const std::string_view script;
extern const std::initializer_list<std::string_view> plotly;  // in pieces
extern const std::string_view plotly_licence;
// Of the two scripts, as sources of a Content-Security-Policy.
extern const std::string_view script_hashes;

}  // namespace odx::page::assets
