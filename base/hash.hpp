// The hash behind digests, checksums and the identity of a model. Stored files depend on it, so it never changes.
#pragma once

#include <string>
#include <string_view>

namespace mcsim {

/// FNV-1a with 128 bits (Fowler, Noll and Vo), as 32 hexadecimal digits. It guards against accidents, not against
/// forgery.
std::string hash_text(std::string_view bytes);

}  // namespace mcsim
