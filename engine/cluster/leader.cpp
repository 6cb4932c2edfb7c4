#include "engine/cluster/leader.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "engine/cluster/messages.hpp"
#include "engine/cluster/task.hpp"

namespace mcsim::cluster {
namespace {

class JobOnRanks final : public SharedJob {
 public:
  JobOnRanks(Leader& leader, const JobOrder& order, const std::atomic<bool>& stop)
      : leader_(leader), stop_(stop), id_(leader.new_id()), done_(leader.channel().size()) {
    tell_all({Topic::Open, id_, pack(order)});
  }
  JobOnRanks(const JobOnRanks&) = delete;
  ~JobOnRanks() override { tell_all({Topic::Close, id_}); }

  int others() const override { return leader_.channel().size() - 1; }
  void expect(std::uint64_t paths) override { expected_ = paths; }

  std::unique_ptr<Worker> start(int rank) override {
    const std::optional<std::string> ready = answer(rank, id_, stop_);
    return std::make_unique<RankWorker>(*this, rank, ready ? unpack<std::uint64_t>(*ready) : 1);
  }

  void describe(Execution& execution, std::uint64_t own_paths) const override {
    std::vector<Contribution> ranks = done_;
    ranks[0] = {execution.backend, execution.device, own_paths};
    describe_ranks(ranks, execution);
  }

 private:
  class RankWorker final : public Worker {
   public:
    RankWorker(JobOnRanks& job, int rank, std::uint64_t grain) : job_(job), rank_(rank), grain_(grain) {}
    std::uint64_t grain() const override { return grain_; }
    std::optional<Totals> run(PathRange range, const std::atomic<bool>& abort) override {
      return job_.run(rank_, range, abort);
    }

   private:
    JobOnRanks& job_;
    int rank_;
    std::uint64_t grain_;
  };

  void tell_all(const Message& message) const {
    for (int rank = 1; rank <= others(); ++rank) leader_.channel().send(rank, message);
  }

  /// Late answers to what was cancelled have other ids.
  std::optional<std::string> answer(int rank, std::uint64_t id, const std::atomic<bool>& abort) const {
    while (!abort) {
      std::optional<Message> message = leader_.receive(rank);
      if (message && message->id == id) return std::move(message->body);
    }
    return {};
  }

  std::optional<Totals> run(int rank, PathRange range, const std::atomic<bool>& abort) {
    const std::uint64_t id = leader_.new_id();
    leader_.channel().send(rank, {Topic::Range, id, pack(RangeOrder{id_, range, expected_ / done_.size()})});
    const std::optional<std::string> body = answer(rank, id, abort);
    if (!body) {
      leader_.channel().send(rank, {Topic::Cancel});
      return {};
    }
    auto report = unpack<RangeReport>(*body);
    done_[rank] = {report.backend, report.device, done_[rank].paths + range.count};
    return std::move(report.totals);
  }

  Leader& leader_;
  const std::atomic<bool>& stop_;
  const std::uint64_t id_;
  std::atomic<std::uint64_t> expected_ = 0;
  std::vector<Contribution> done_;  // by rank; read only between runs
};

}  // namespace

Leader::Leader(Channel& channel, const Model& model, RunOptions& options) : channel_(channel) {
  const std::string task = task_of(model, options);
  std::vector<RankLocation> places = {own_location()};
  while (std::ssize(places) < channel.size()) {
    const auto rank = static_cast<int>(places.size());
    const std::optional<Message> message = receive(rank);
    if (!message) {
      if (options.interrupt != nullptr && *options.interrupt) throw BackendError("interrupted before the run began");
      continue;
    }
    auto hello = unpack<Hello>(message->body);
    if (hello.task != task) {
      throw InputError({},
                       fmt::format("rank {} on {} has another scenario, data file, option or release than rank 0", rank,
                                   hello.place.host),
                       "the ranks share one run, so each needs the same command and the same files");
    }
    places.push_back(std::move(hello.place));
  }
  const std::vector<RankResources> resources = resources_of(places);
  for (int rank = 1; rank < channel.size(); ++rank) channel.send(rank, {Topic::Resources, 0, pack(resources[rank])});
  take_resources(resources[0], model, options);
}

std::shared_ptr<SharedJob> Leader::share(const Job& job, const Recipe& recipe, const std::atomic<bool>& stop) {
  return std::make_shared<JobOnRanks>(*this, JobOrder{recipe, job.seed, job.tally_scales, job.skip_failures, job.folds},
                                      stop);
}

std::optional<Message> Leader::receive(int rank) const {
  std::optional<Message> message = channel_.receive(rank);
  if (!message || message->topic != Topic::Fault) return message;
  const auto fault = unpack<Fault>(message->body);
  const std::string text = fmt::format("rank {} on {}: {}", rank, fault.host, fault.text);
  if (fault.is_input) throw InputError({}, text);
  throw BackendError(text);
}

void describe_ranks(const std::vector<Contribution>& ranks, Execution& execution) {
  std::map<std::string, int> counts;
  std::uint64_t gpu_paths = 0;
  std::uint64_t core_paths = 0;
  for (const Contribution& rank : ranks) {
    if (rank.paths == 0) continue;
    ++counts[rank.device];
    (rank.backend == "cuda" ? gpu_paths : core_paths) += rank.paths;
  }
  if (counts.empty()) return;
  execution.backend = gpu_paths > core_paths ? "cuda" : "cpu";
  execution.device.clear();
  for (const auto& [device, count] : counts) {
    execution.device +=
        fmt::format("{}{} rank{} of {}", execution.device.empty() ? "" : "; ", count, count == 1 ? "" : "s", device);
  }
}

}  // namespace mcsim::cluster
