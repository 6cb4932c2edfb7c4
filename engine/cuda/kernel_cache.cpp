#include "engine/cuda/kernel_cache.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

namespace mcsim::cuda {
namespace {

constexpr std::size_t kChecksumSize = 16;

std::string hash_text(const std::string& text) { return fmt::format("{:016x}", std::hash<std::string>{}(text)); }

/// It covers the key too, so a file under the wrong name is refused like a damaged one.
std::string checksum(const std::string& key, const std::string& code) { return hash_text(code + key); }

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
  std::ostringstream content;
  content << std::ifstream(file_of(key), std::ios::binary).rdbuf();
  const std::string_view stored = content.view();
  if (stored.size() < kChecksumSize) return {};
  std::string code(stored.substr(kChecksumSize));
  if (!stored.starts_with(checksum(key, code))) return {};
  return code;
}

void KernelCache::store(const std::string& key, const std::string& code) const {
  if (folder_.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  // Other processes may be reading or writing the same entry.
  const std::string draft = fmt::format("{}.{:08x}", file_of(key), std::random_device{}());
  std::ofstream file(draft, std::ios::binary);
  file << checksum(key, code) << code;
  file.close();
  if (file) std::filesystem::rename(draft, file_of(key), ignored);
  std::filesystem::remove(draft, ignored);
}

}  // namespace mcsim::cuda
