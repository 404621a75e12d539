// A whole model to bytes and back, as docs/dev/format.md describes.
#pragma once

#include "format/archive.hpp"
#include "model/model.hpp"

namespace odx {

// `context` may cancel the work on what the fit had left for later.
void save(const Model& model, const Writer::Sink& sink, const Context& context);
// Of any format. `known_size` is as in FrameReader.
Model load(const FrameReader::Source& source, size_t known_size, Context& context);
// For `load`, once it has seen the version.
Model load_format_1(FrameReader& frames, Context& context);

}  // namespace odx
