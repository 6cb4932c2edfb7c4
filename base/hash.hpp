// Digests, checksums and the identity of a model use this hash. Stored files depend on it, so it never changes.
#pragma once

#include <string>
#include <string_view>

#include "base/sink.hpp"

namespace mcsim {

/// Returns the 128-bit FNV-1a hash (Fowler, Noll and Vo) as 32 hexadecimal digits. It guards against accidents, not
/// against forgery.
std::string hash_text(std::string_view bytes);
std::string hash_text(const TextSource& source);

}  // namespace mcsim
