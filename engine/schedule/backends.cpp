#include "engine/schedule/backends.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/cuda/cuda_backend.hpp"

namespace mcsim {

std::span<const Backend> backends() {
  static const std::array kTable = {cpu::backend(), cuda::backend()};
  return kTable;
}

std::vector<std::string> backend_names() {
  std::vector<std::string> names = {std::string(kAutoBackend)};
  for (const Backend& backend : backends()) names.emplace_back(backend.name);
  names.emplace_back(kReferenceBackend);
  return names;
}

void check_backend_name(const std::string& name, const Position& at) {
  const std::vector<std::string> names = backend_names();
  if (std::ranges::count(names, name) > 0) return;
  const std::string nearest = did_you_mean(name, names);
  throw InputError(at, fmt::format("'backend' cannot be '{}'", excerpt(name)),
                   nearest.empty() ? fmt::format("choose from: {}", fmt::join(names, ", ")) : nearest);
}

const Backend* Hardware::gpu_backend() const {
  for (const Backend& entry : backends().subspan(1)) {
    if (backend == kAutoBackend || backend == entry.name) return &entry;
  }
  return nullptr;
}

}  // namespace mcsim
