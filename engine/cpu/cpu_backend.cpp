#include "engine/cpu/cpu_backend.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/cpu/block.hpp"
#include "engine/cpu/processor.hpp"

namespace mcsim::cpu {
namespace {

/// Batches end at multiples of this, which bounds the list of failures and gives their paths one high word.
constexpr std::uint64_t kBatchPaths = 1 << 18;

void add_weight(const TallyBins& bins, int batch, int bin, double weight) {
  static_cast<TallySums*>(bins.owner)->add({batch, bin, weight}, bins.size, bins.scale);
}

/// Very long paths would make a list larger than the sums, and then it is added up here after all.
void list_weight(const TallyBins& bins, int batch, int bin, double weight) {
  TallySums& tally = *static_cast<TallySums*>(bins.owner);
  tally.listed.push_back({batch, bin, weight});
  if (tally.listed.size() == std::size_t{kTallyBatches} * bins.size)
    tally.add_listed(kTallyBatches, bins.size, bins.scale);
}

/// Tells the kernels how to score the job's tally of this index into `tally`.
TallyBins bins_of(const Job& job, std::size_t index, TallySums& tally) {
  const int size = job.program.tally_sizes[index];
  const double scale = job.tally_scales[index];
  if (job.lists_tally_of(size)) return {nullptr, size, scale, 0, 0, list_weight, &tally};
  tally.sums.resize(std::size_t{kTallyBatches} * size);
  return {
      reinterpret_cast<Units*>(tally.sums.data()), size, scale, kLeastTallyUnits, kTallyUnitsLimit, add_weight, &tally};
}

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
    for (std::size_t t = 0; t < totals.tallies.size(); ++t) tallies.push_back(bins_of(job, t, totals.tallies[t]));

    records_.begin(range);
    const std::uint64_t end = range.first + range.count;
    for (std::uint64_t first = range.first; first < end && !abort && (job.skip_failures || !totals.first_failed);) {
      const std::uint64_t count = std::min(end - first, kBatchPaths - first % kBatchPaths);
      run_batch({first, count, nullptr, &records_, tallies.data(), 1, job.skip_failures}, abort, totals);
      first += count;
    }

    records_.take(totals);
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
  const std::optional<std::string> notice = notice_of_slow_processor();
  return fmt::format("cpu     {}, {} core{}, {:.1f} GiB, {}: FP64 {:.1f} GFLOP/s on one core\n{}", processor_name(),
                     cores, cores == 1 ? "" : "s", usable_memory_bytes() / 0x1p30, name_of(simd),
                     2e-9 * multiply_adds_per_second(simd), notice ? "        " + *notice + "\n" : "");
}

}  // namespace

Backend backend() {
  return {"cpu", [] { return std::vector{0}; }, describe_processor,
          [](int) -> std::unique_ptr<Device> { return std::make_unique<Processor>(); }};
}

WorkerFactory prepare(const Job& job, Simd simd) {
  auto code = std::make_shared<const Code>(compile(job, kernels_of(simd)));
  return [code = std::move(code)] { return std::make_unique<CpuWorker>(code); };
}

}  // namespace mcsim::cpu
