#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace mcsim {

/// Reads a file, but stops just past `limit` bytes, so that the caller can quickly refuse a huge file or an endless
/// pipe. Throws InputError.
std::string read_bytes(const std::filesystem::path& file, std::size_t limit);

}  // namespace mcsim
