// Compiled kernels on disk. Whatever goes wrong with it costs only a compilation.
#pragma once

#include <optional>
#include <string>
#include <utility>

namespace mcsim::cuda {

class KernelCache {
 public:
  /// $MCSIM_CACHE_DIR, else $XDG_CACHE_HOME/mcsim, else ~/.cache/mcsim; empty if none of these is set.
  static std::string default_folder();

  /// With an empty name it keeps nothing.
  explicit KernelCache(std::string folder = default_folder()) : folder_(std::move(folder)) {}

  /// `key` is everything that determines the code.
  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, const std::string& code) const;

 private:
  std::string file_of(const std::string& key) const;

  std::string folder_;
};

}  // namespace mcsim::cuda
