#include "engine/cuda/toolkit/launch_slot.hpp"

#include <algorithm>
#include <map>

namespace mcsim::cuda {
namespace {

/// A launch has about this many blocks for each that the card holds, so that they end close together.
constexpr u64 kBlocksAPlace = 4;
constexpr std::size_t kUsualJobs = 1024, kRecordsAtFirst = 3 << 20;

int steps_of(const Job& job) { return static_cast<int>(job.setup.value(job.program.steps)); }

u64 most_blocks(const Plan& plan, u32 rows) {
  return (rows - 1) / (plan.long_arrays.block_paths() * plan.paths_a_turn) + 1;
}

u64 far_elements(const Plan& plan, u64 blocks) {
  return blocks * plan.long_arrays.block_paths() * plan.long_arrays.far.elements;
}

/// The records of all jobs are the columns of one table, so the folds of all are those of one job.
Folds joined_folds(std::span<const Passenger> passengers) {
  Folds all;
  int first = 0;
  for (const Passenger& passenger : passengers) {
    const Job& job = *passenger.job;
    for (const auto [a, b] : job.folds.pairs) all.pairs.push_back({first + a, first + b});
    for (const auto& [column, plan, batches] : job.folds.sketches)
      all.sketches.push_back({first + column, plan, batches < 0 ? batches : first + batches});
    first += job.program.columns;
  }
  return all;
}

/// Moves out the last `count` items.
template <class T>
std::vector<T> take_last(std::vector<T>& items, std::size_t count) {
  std::vector<T> taken(std::make_move_iterator(items.end() - count), std::make_move_iterator(items.end()));
  items.resize(items.size() - count);
  return taken;
}

}  // namespace

void upload_arrays_and_pack_values(std::span<const Passenger> passengers, DeviceArray<double>& arrays,
                                   std::vector<std::byte>& bytes, const Stream& stream) {
  std::vector<double> elements;
  std::map<const double*, std::size_t> starts;
  for (const auto& [job, plan, totals] : passengers) {
    for (const int id : plan->shared_arrays.ids()) {
      const std::span<const double> array = job->setup.array(id);
      if (starts.emplace(array.data(), elements.size()).second)
        elements.insert(elements.end(), array.begin(), array.end());
      if (elements.size() % 2 != 0) elements.push_back(0);  // A kernel may read two elements at once.
    }
  }
  stream.upload(arrays, elements);
  for (const auto& [job, plan, totals] : passengers) {
    std::vector<const double*> addresses;
    for (const int id : plan->shared_arrays.ids())
      addresses.push_back(arrays.data() + starts.at(job->setup.array(id).data()));
    pack_values(*plan, *job, addresses, bytes);
  }
}

// Loading a kernel at its first use stops every stream of the card, and so does freeing memory in order to grow it. So
// the slot starts with the room of a usual launch, and uses each fold once.
LaunchSlot::LaunchSlot()
    : common_(launch_with_ziggurats(ziggurats_, stream_)),
      records_(kRecordsAtFirst),
      columns_(4 * kUsualJobs, stream_),
      pairs_(std::vector<Folds::Pair>(2 * kUsualJobs), stream_) {
  constexpr std::size_t kUsualValueBytes = 512;
  values_.grow_to(kUsualJobs * kUsualValueBytes);
  statuses_.grow_to(kUsualJobs);
  steps_.grow_to(kUsualJobs);
  load_detail_folds(stream_);
  std::vector<Moments> columns;
  columns_.clear();
  columns_.drain(columns);
  std::vector<PairSums> pairs;
  pairs_.clear();
  pairs_.drain(pairs);
}

u64 LaunchSlot::bytes_for(const Passenger& passenger, u32 rows) {
  const Job& job = *passenger.job;
  const Plan& plan = *passenger.plan;
  const u64 columns = job.program.columns;
  u64 doubles = columns * rows + far_elements(plan, most_blocks(plan, rows));
  for (const int id : plan.shared_arrays.ids()) doubles += job.setup.array(id).size();
  u64 bins = 0;
  for (const Folds::Sketched& sketch : job.folds.sketches) bins += sketch.cells();
  // Sums and bins take up to twice their size again on their way to the host.
  return doubles * sizeof(double) + plan.tally_cells.back() * (sizeof(TallyCell) + 4 * sizeof(WindowSlot)) +
         3 * ((columns + 2 * job.folds.pairs.size()) * sizeof(ColumnWords) + bins * sizeof(SketchCell));
}

SharedLaunch LaunchSlot::upload(std::span<const Passenger> passengers) {
  std::vector<std::byte> values;
  upload_arrays_and_pack_values(passengers, shared_arrays_, values, stream_);
  std::vector<int> steps;
  for (const Passenger& passenger : passengers) steps.push_back(steps_of(*passenger.job));
  stream_.upload(values_, values);
  stream_.upload(steps_, steps);
  stream_.upload(statuses_,
                 std::vector(passengers.size(), LaunchStatus{.wanted_below = kNoPath, .first_failed = kNoPath}));
  return {common_, values_.data(), steps_.data()};
}

void LaunchSlot::run(const Kernel& kernel, std::span<const Passenger> passengers, u32 rows,
                     const std::atomic<bool>& abort) {
  if (abort) return;
  const AbortFlag::Watch watch(abort_flag_, abort);
  const Plan& plan = *passengers.front().plan;
  const u64 jobs = passengers.size();
  const u64 columns = passengers.front().job->program.columns;
  const u64 blocks = std::min(kBlocksAPlace * kernel.resident_blocks() / jobs + 1, most_blocks(plan, rows));

  records_.grow_to(jobs * columns * rows);
  far_arrays_.grow_to(far_elements(plan, jobs * blocks));
  columns_.resize(jobs * columns);
  const Folds folds = joined_folds(passengers);
  pairs_.choose(folds.pairs);
  DeviceSketches sketches(folds.sketches, stream_);
  constexpr u64 kSlotsACell = 2;
  const DeviceTallies tallies(plan, jobs, jobs, kSlotsACell, stream_);
  columns_.clear();
  pairs_.clear();
  sketches.clear();
  tallies.clear();

  SharedLaunch launch = upload(passengers);
  launch.common.rows = rows;
  launch.common.abandoned = abort_flag_.flag();
  launch.common.chunk = plan.warp_paths();
  launch.common.status = statuses_.data();
  launch.common.records = records_.data();
  tallies.attach(launch.common);
  launch.common.far_arrays = far_arrays_.data();
  kernel.launch(launch, static_cast<int>(blocks), static_cast<int>(jobs), stream_);
  columns_.add(records_.data(), rows);
  pairs_.add(records_.data(), rows);
  sketches.add(records_.data(), rows);
  stream_.wait();
  if (abort_flag_.is_on()) return;

  std::vector<LaunchStatus> statuses(jobs);
  stream_.download(statuses.data(), statuses_.data(), jobs * sizeof(LaunchStatus));
  Totals all{.sketches = sketches.collect()};
  columns_.drain(all.columns);
  pairs_.drain(all.pairs);
  // Jobs that get no totals here are run one by one.
  auto tally_sums = tallies.collect();
  if (!tally_sums) return;
  for (u64 i = jobs; i-- > 0;) {
    const Job& job = *passengers[i].job;
    Totals totals{.paths = rows,
                  .steps = steps_taken(plan, statuses[i], rows, steps_of(job)),
                  .columns = take_last(all.columns, columns),
                  .tallies = std::move((*tally_sums)[i]),
                  .pairs = take_last(all.pairs, job.folds.pairs.size()),
                  .sketches = take_last(all.sketches, job.folds.sketches.size())};
    if (statuses[i].failed_paths == 0) *passengers[i].totals = std::move(totals);
  }
}

}  // namespace mcsim::cuda
