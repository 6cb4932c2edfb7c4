// The modules that hold our calls to optional libraries, so that the program starts without those.
#pragma once

#include <string>

namespace mcsim {

struct ModuleEntry {
  void* function = nullptr;
  std::string load_error;  ///< empty if there is a function, or no such module
};

/// It is sought from the program or library that holds this code: beside that in a build or a wheel, and in lib/mcsim
/// once installed. It is never unloaded.
/// `is_global` lets libraries that are loaded later see the symbols of those that it needs.
ModuleEntry load_module(const std::string& file, const char* function, bool is_global = false);

}  // namespace mcsim
