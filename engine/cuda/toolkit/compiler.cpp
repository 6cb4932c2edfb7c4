#include "engine/cuda/toolkit/compiler.hpp"

#include <fmt/core.h>
#include <nvrtc.h>

#include <cstdlib>
#include <memory>
#include <thread>
#include <vector>

#include "engine/cuda/plan.hpp"
#include "engine/cuda/toolkit/runtime.hpp"
#include "engine/cuda/toolkit/shared_library.hpp"

namespace mcsim::cuda {
namespace {

/// Each ends in a slash, but for the first, which stands for the loader's own search path.
std::vector<std::string> nvrtc_folders() {
  std::vector<std::string> folders = {"", MCSIM_CUDA_LIBRARY_DIR "/"};
  for (const char* variable : {"CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"}) {
    const char* root = std::getenv(variable);
    if (root == nullptr || *root == '\0') continue;
    folders.insert(folders.end(), {fmt::format("{}/lib64/", root), fmt::format("{}/lib/", root)});
  }
  folders.insert(folders.end(), {"/usr/local/cuda/lib64/", "/opt/cuda/lib64/"});
  return folders;
}

/// NVRTC asks for its builtins by name alone, which off the search path works only if they are loaded already.
void load_builtins(void* library, const std::string& folder) {
  int major = 0;
  int minor = 0;
  find_function<decltype(::nvrtcVersion)>(library, "nvrtcVersion")(&major, &minor);
  dlopen(fmt::format("{}libnvrtc-builtins.so.{}.{}", folder, major, minor).c_str(), RTLD_LAZY);
}

void* open_nvrtc() {
  // The release that this was built with comes first: the driver must support that one anyway.
  for (const int major : {MCSIM_CUDA_MAJOR, 13, 12}) {
    for (const std::string& folder : nvrtc_folders()) {
      void* library = dlopen(fmt::format("{}libnvrtc.so.{}", folder, major).c_str(), RTLD_LAZY);
      if (library == nullptr) continue;
      load_builtins(library, folder);
      return library;
    }
  }
  throw BackendError(
      "the CUDA toolkit's libnvrtc was not found; install it, set CUDA_HOME to the toolkit, or add the library's "
      "folder to LD_LIBRARY_PATH");
}

struct Nvrtc {
  void* library = open_nvrtc();
  MCSIM_IMPORT(nvrtcVersion);
  MCSIM_IMPORT(nvrtcGetErrorString);
  MCSIM_IMPORT(nvrtcGetNumSupportedArchs);
  MCSIM_IMPORT(nvrtcGetSupportedArchs);
  MCSIM_IMPORT(nvrtcCreateProgram);
  MCSIM_IMPORT(nvrtcDestroyProgram);
  MCSIM_IMPORT(nvrtcCompileProgram);
  MCSIM_IMPORT(nvrtcGetProgramLogSize);
  MCSIM_IMPORT(nvrtcGetProgramLog);
  MCSIM_IMPORT(nvrtcGetPTXSize);
  MCSIM_IMPORT(nvrtcGetPTX);
  MCSIM_IMPORT(nvrtcGetCUBINSize);
  MCSIM_IMPORT(nvrtcGetCUBIN);
};

const Nvrtc& nvrtc() {
  static const Nvrtc functions;
  return functions;
}

void check_nvrtc(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) throw BackendError(fmt::format("NVRTC failed: {}", nvrtc().nvrtcGetErrorString(result)));
}

/// The newest one that NVRTC knows and the card can run.
int nearest_architecture(int architecture) {
  int count = 0;
  check_nvrtc(nvrtc().nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  check_nvrtc(nvrtc().nvrtcGetSupportedArchs(known.data()));
  int nearest = 0;
  for (const int candidate : known) nearest = candidate <= architecture ? std::max(nearest, candidate) : nearest;
  if (nearest > 0) return nearest;
  throw BackendError(fmt::format("this CUDA toolkit no longer supports cards of compute capability {}.{}",
                                 architecture / 10, architecture % 10));
}

class Compilation {
 public:
  Compilation(const std::string& source, int architecture) : source_(source) {
    const int nearest = nearest_architecture(architecture);
    is_native_ = nearest == architecture;
    options_ = {fmt::format("--gpu-architecture={}_{}", is_native_ ? "sm" : "compute", nearest), "--std=c++20",
                "--fmad=false", "--device-as-default-execution-space"};
  }

  /// All that NVRTC receives, and its version.
  std::string key() const {
    int major = 0;
    int minor = 0;
    check_nvrtc(nvrtc().nvrtcVersion(&major, &minor));
    std::string key = fmt::format("NVRTC {}.{}\n", major, minor);
    for (const std::string& option : options_) key += option + '\n';
    for (const Header& header : embedded_headers()) key += fmt::format("{}\n{}\n", header.name, header.text);
    return key + source_;
  }

  void run() {
    std::vector<const char*> names, texts, options;
    for (const Header& header : embedded_headers()) {
      names.push_back(header.name);
      texts.push_back(header.text);
    }
    for (const std::string& option : options_) options.push_back(option.c_str());
    nvrtcProgram program = nullptr;
    check_nvrtc(nvrtc().nvrtcCreateProgram(&program, source_.c_str(), "model.cu", static_cast<int>(names.size()),
                                           texts.data(), names.data()));
    program_.reset(program);
    const nvrtcResult result = nvrtc().nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
    if (result == NVRTC_SUCCESS) return;
    throw BackendError(fmt::format("the kernel did not compile ({}){}; --backend cpu gives the same result\n{}",
                                   nvrtc().nvrtcGetErrorString(result),
                                   result == NVRTC_ERROR_COMPILATION ? ", which is a bug in mcsim" : "",
                                   fetch(nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog).c_str()));
  }

  std::string ptx() const {
    std::string text = fetch(nvrtc().nvrtcGetPTXSize, nvrtc().nvrtcGetPTX);
    text.pop_back();  // the terminator
    return text;
  }
  std::string code() const { return is_native_ ? fetch(nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN) : ptx(); }

 private:
  struct Destroy {
    void operator()(nvrtcProgram program) const { nvrtc().nvrtcDestroyProgram(&program); }
  };

  std::string fetch(decltype(::nvrtcGetPTXSize)* get_size, decltype(::nvrtcGetPTX)* get) const {
    std::size_t size = 0;
    check_nvrtc(get_size(program_.get(), &size));
    std::string bytes(size, '\0');
    check_nvrtc(get(program_.get(), bytes.data()));
    return bytes;
  }

  std::string source_;
  bool is_native_ = true;
  std::vector<std::string> options_;
  std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, Destroy> program_;
};

}  // namespace

bool has_compiler() {
  try {
    return nvrtc().library != nullptr;
  } catch (const BackendError&) {
    return false;
  }
}

std::string emit_ptx(const ir::Program& program, int architecture, bool for_shared_launches) {
  Compilation compilation(emit_source(program, Plan(program, for_shared_launches)), architecture);
  compilation.run();
  return compilation.ptx();
}

std::string compile(const std::string& source, int architecture, const KernelCache& cache) {
  Compilation compilation(source, architecture);
  const std::string key = compilation.key();
  if (std::optional<std::string> cached = cache.find(key)) return *std::move(cached);
  compilation.run();
  std::string code = compilation.code();
  cache.store(key, code);
  return code;
}

std::string compile_for(const Device& device, const std::string& source) {
  std::jthread starter([&] { cudaSetDevice(device.index); });  // an error there comes up again below
  std::string code = compile(source, device.architecture, KernelCache());
  starter.join();
  check(cudaSetDevice(device.index));
  return code;
}

}  // namespace mcsim::cuda
