#include "base/module.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace mcsim {
namespace {

/// Returns the folder of the program or shared library that holds this code, or an empty path if it cannot be found.
std::filesystem::path find_own_folder() noexcept {
  Dl_info symbol;
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&find_own_folder), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const bool is_library = object != nullptr && object->l_name[0] != '\0';  // The loader has no name for the program.
  std::error_code error;
  return std::filesystem::canonical(is_library ? object->l_name : "/proc/self/exe", error).parent_path();
}

const std::filesystem::path& own_folder() noexcept {
  static const std::filesystem::path folder = find_own_folder();
  return folder;
}

// The folder is found at load time, since a library's name may be relative to a working folder that the program later
// leaves.
[[maybe_unused]] const bool kHasOwnFolder = !own_folder().empty();

}  // namespace

ModuleEntry load_module(const std::string& file, const char* function, bool is_global) {
  if (own_folder().empty()) return {};
  for (const char* folder : {".", "mcsim", "../lib/mcsim"}) {
    const std::filesystem::path place = (own_folder() / folder / file).lexically_normal();
    std::error_code error;
    if (!std::filesystem::exists(place, error)) continue;
    void* module = dlopen(place.c_str(), RTLD_NOW | (is_global ? RTLD_GLOBAL : RTLD_LOCAL));
    void* address = module != nullptr ? dlsym(module, function) : nullptr;
    return {address, address != nullptr ? "" : dlerror()};
  }
  return {};
}

}  // namespace mcsim
