#include "models/read/module.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace mcsim {

ModuleEntry load_module(const std::string& file, const char* function, bool is_global) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  for (const std::filesystem::path& place : {folder / file, folder / "../lib/mcsim" / file}) {
    if (folder.empty() || !std::filesystem::exists(place, error)) continue;
    void* module = dlopen(place.c_str(), RTLD_NOW | (is_global ? RTLD_GLOBAL : RTLD_LOCAL));
    void* address = module != nullptr ? dlsym(module, function) : nullptr;
    return {address, address != nullptr ? "" : dlerror()};
  }
  return {};
}

}  // namespace mcsim
