#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace mcsim {

/// Stops just past the limit, so that a huge file or an endless pipe is refused quickly. Throws InputError.
std::string read_bytes(const std::filesystem::path& file, std::size_t limit);

}  // namespace mcsim
