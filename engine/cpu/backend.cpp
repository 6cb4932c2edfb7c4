#include <fmt/core.h>

#include "engine/cpu/cpu_backend.hpp"

namespace mcsim::cpu {
namespace {

class Processor final : public Device {
 public:
  std::string name() const override { return fmt::format("{} ({})", processor_name(), name_of(simd_)); }
  WorkerFactory compile(const Job& job, const std::atomic<bool>& /*abort*/) override { return prepare(job, simd_); }

 private:
  const Simd simd_ = chosen_simd();
};

/// A multiply-add counts as two operations.
std::string describe_processor() {
  const Simd simd = chosen_simd();
  const int cores = usable_cores();
  return fmt::format("cpu     {}, {} core{}, {}: FP64 {:.1f} GFLOP/s on one core\n", processor_name(), cores,
                     cores == 1 ? "" : "s", name_of(simd), 2e-9 * multiply_adds_per_second(simd));
}

}  // namespace

Backend backend() {
  return {"cpu", [] { return 1; }, describe_processor,
          [](int) -> std::unique_ptr<Device> { return std::make_unique<Processor>(); }};
}

}  // namespace mcsim::cpu
