#include "engine/cpu/cpu_backend.hpp"

#include <algorithm>

#include "engine/cpu/block.hpp"
#include "engine/cpu/processor.hpp"

namespace mcsim::cpu {
namespace {

/// Batches end at multiples of this, which bounds the list of failures and gives their paths one high word.
constexpr std::uint64_t kBatchPaths = 1 << 18;

class CpuWorker final : public Worker {
 public:
  explicit CpuWorker(std::shared_ptr<const Code> code)
      : code_(std::move(code)),
        block_(*code_),
        records_(code_->kernels, code_->job.program.columns, code_->lanes, code_->job.folds) {}

  /// Where paths differ in length, lanes idle at the end of a range.
  std::uint64_t grain() const override { return code_->lanes * (code_->job.program.stopped ? 8UL : 1UL); }

  std::optional<Totals> run(PathRange range, const std::atomic<bool>& abort) override {
    const Job& job = code_->job;
    Totals totals{.paths = range.count};
    std::vector<TallyBins> tallies;
    totals.tallies.resize(job.program.tally_sizes.size());
    for (std::size_t t = 0; t < totals.tallies.size(); ++t) {
      const int size = job.program.tally_sizes[t];
      totals.tallies[t].sums.resize(std::size_t{kTallyBatches} * size);
      tallies.push_back({reinterpret_cast<Units*>(totals.tallies[t].sums.data()), size, job.tally_scales[t], 0});
    }

    records_.begin(range);
    const std::uint64_t end = range.first + range.count;
    for (std::uint64_t first = range.first; first < end && !abort && (job.skip_failures || !totals.first_failed);) {
      const std::uint64_t count = std::min(end - first, kBatchPaths - first % kBatchPaths);
      run_batch({first, count, nullptr, &records_, tallies.data(), 1, job.skip_failures}, abort, totals);
      first += count;
    }

    records_.take(totals);
    for (std::size_t t = 0; t < tallies.size(); ++t) totals.tallies[t].overflowed = tallies[t].overflows != 0;
    if (abort) return std::nullopt;
    return totals;
  }

 private:
  void run_batch(const Batch& batch, const std::atomic<bool>& abort, Totals& totals) {
    BatchOutcome outcome = block_.run(batch, abort);
    totals.steps += outcome.steps;
    std::vector<std::uint64_t>& failed = outcome.failed;
    if (failed.empty()) return;
    std::ranges::sort(failed);
    totals.failed_paths += failed.size();
    if (!totals.first_failed) totals.first_failed = failed.front();
    if (!code_->job.folds.sampled.empty()) totals.samples.merge({.failed = failed});
    if (batch.skip_failures && !totals.tallies.empty()) {
      // A failed path takes the same course again, so a second run can take back just what it tallied.
      block_.run({batch.first, failed.size(), failed.data(), nullptr, batch.tallies, -1}, abort);
    }
  }

  std::shared_ptr<const Code> code_;
  Block block_;
  Records records_;
};

}  // namespace

WorkerFactory prepare(const Job& job, Simd simd) {
  auto code = std::make_shared<const Code>(compile(job, kernels_of(simd)));
  return [code = std::move(code)] { return std::make_unique<CpuWorker>(code); };
}

}  // namespace mcsim::cpu
