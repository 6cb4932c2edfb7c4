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

/// Packs the point without its estimates, and with the counts that its entry leaves out. No stored file holds this.
std::string packed_head(const SweptPoint& point);
/// If `whole` is not empty, it is what packed() gave, and the point has its estimates.
SweptPoint unpack_head(std::string_view head, std::string_view whole);
/// Gives a point with only the counts of this head.
SweptPoint unpack_counts(std::string_view head);

/// Returns the digest of whatever `walk` shows to the form.
std::string digest_of_fields(const std::function<void(Form&)>& walk);

}  // namespace mcsim
