#include "engine/estimate/first_values.hpp"

#include <memory>
#include <optional>
#include <utility>

#include "engine/cpu/cpu_backend.hpp"

namespace mcsim {

std::vector<std::vector<double>> first_values(Job job, const std::vector<int>& columns,
                                              const std::function<std::uint64_t(const Totals&)>& more_paths,
                                              const std::atomic<bool>& stop) {
  job.folds = {.sampled = columns};
  const std::unique_ptr<Worker> worker = cpu::prepare(job, cpu::chosen_simd())();
  Totals first;
  while (const std::uint64_t paths = more_paths(first)) {
    std::optional<Totals> more = worker->run({first.paths, paths}, stop);
    if (!more || (more->first_failed && !job.skip_failures)) break;
    more->tallies.clear();
    first.merge(*more);
    first.columns.resize(job.program.columns);
  }
  first.samples.columns.resize(columns.size());
  return std::move(first.samples.columns);
}

}  // namespace mcsim
