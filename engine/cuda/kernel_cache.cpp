#include "engine/cuda/kernel_cache.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <limits>

#include "base/diagnostic.hpp"
#include "base/file_bytes.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"

namespace mcsim::cuda {
namespace {

/// An entry is this checksum and then the code. The checksum covers the file's name, which is the hash of the key, so
/// an entry under the wrong name is refused like a damaged one.
std::string checksum(const std::filesystem::path& file, const std::string& code) {
  return hash_text(file.filename().string() + code);
}

}  // namespace

std::string KernelCache::default_folder() {
  for (const auto& [variable, below] :
       {std::pair{"MCSIM_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/mcsim"}, {"HOME", "/.cache/mcsim"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return std::string(value) + below;
  }
  return {};
}

std::string KernelCache::file_of(const std::string& key) const { return folder_ + "/" + hash_text(key) + ".kernel"; }

std::optional<std::string> KernelCache::find(const std::string& key) const {
  if (folder_.empty()) return {};
  constexpr std::size_t kChecksumSize = 32;
  const std::string file = file_of(key);
  try {
    const std::string entry = read_bytes(file, std::numeric_limits<std::size_t>::max());
    std::string code = entry.substr(std::min(entry.size(), kChecksumSize));
    if (entry.starts_with(checksum(file, code))) return code;
  } catch (const InputError&) {  // There is no entry, or it cannot be read.
  }
  return {};
}

void KernelCache::store(const std::string& key, const std::string& code) const {
  if (folder_.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  const std::string file = file_of(key);
  try {
    write_file(file, checksum(file, code) + code);  // It is atomic, so other processes may use the same entry.
  } catch (const WriteError&) {                     // The next run compiles the kernel again.
  }
}

}  // namespace mcsim::cuda
