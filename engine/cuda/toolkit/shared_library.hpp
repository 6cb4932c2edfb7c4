// NVRTC and the driver are loaded when they are needed, so that mcsim starts where there is neither.
#pragma once

#include <dlfcn.h>

#include <string>
#include <type_traits>

#include "engine/worker.hpp"

namespace mcsim::cuda {

template <class Function>
Function* find_function(void* library, const char* name) {
  void* address = library == nullptr ? nullptr : dlsym(library, name);
  if (address == nullptr) throw BackendError(std::string("the installed CUDA libraries lack ") + name);
  return reinterpret_cast<Function*>(address);
}

}  // namespace mcsim::cuda

// Declares a member with the name and the type of a function from `library`. The second macro sees the name after
// cuda.h has given it its version suffix.
#define MCSIM_IMPORT(name) MCSIM_IMPORT_EXACTLY(name)
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration
#define MCSIM_IMPORT_EXACTLY(name) \
  std::add_pointer_t<decltype(::name)> name = find_function<decltype(::name)>(library, #name)
// NOLINTEND(bugprone-macro-parentheses)
