// Our calls to optional libraries are in modules that are loaded on demand, so that the program starts without them.
#pragma once

#include <string>

namespace mcsim {

struct ModuleEntry {
  void* function = nullptr;
  std::string load_error;  ///< It is empty if the function was found, or if there is no such module.
};

/// Loads a module for good, and finds a function in it. The module is sought beside the program or library that holds
/// this code, as in a build or a wheel, and in lib/mcsim, as in an installation. With `is_global`, libraries that are
/// loaded later see the symbols of the libraries that the module needs.
ModuleEntry load_module(const std::string& file, const char* function, bool is_global = false);

}  // namespace mcsim
