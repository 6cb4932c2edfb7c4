// A result as compact bytes, which take no formatting to write and no parsing to read. Checkpoints, shards and messages
// hold a sweep's points in this form, and the digest is a hash of it. docs/studies.md gives the notation.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "engine/result/form.hpp"
#include "engine/result/sweep_result.hpp"

namespace mcsim {

/// Packs what the point's entry in a result file holds.
std::string packed(const SweptPoint& point);
/// Fills a new point. Throws std::runtime_error for bytes that packed() did not write.
void unpack_point(std::string_view bytes, SweptPoint& point);

/// Returns the digest of whatever `walk` shows to the form.
std::string digest_of_fields(const std::function<void(Form&)>& walk);

}  // namespace mcsim
