#include "engine/cluster/leader.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "engine/cluster/job_message.hpp"
#include "engine/cluster/messages.hpp"
#include "engine/cluster/task.hpp"

namespace mcsim::cluster {

/// It stands for all the cores and GPUs of another rank, which has loaded the job of this id.
class Leader::RankWorker final : public Worker {
 public:
  RankWorker(Leader& leader, int rank, std::uint64_t job, std::uint64_t grain)
      : leader_(leader), channel_(leader.channel_), rank_(rank), job_(job), grain_(grain) {}
  RankWorker(const RankWorker&) = delete;
  ~RankWorker() override { channel_.send(rank_, {Topic::Close, job_}); }

  std::uint64_t grain() const override { return grain_; }

  std::optional<Totals> run(PathRange range, const std::atomic<bool>& abort) override {
    const std::uint64_t id = ++leader_.last_id_;
    channel_.send(rank_, {Topic::Range, id, pack(RangeOrder{job_, range, leader_.seconds_left_})});
    const std::optional<std::string> answer = leader_.await_answer(rank_, id, abort);
    if (!answer) {
      channel_.send(rank_, {Topic::Cancel});
      return {};
    }
    auto report = unpack<RangeReport>(*answer);
    leader_.note_usage(rank_, std::move(report.usage));
    return std::move(report.totals);
  }

 private:
  Leader& leader_;
  Channel& channel_;  // The worker may end after the leader, with a job that an abandoned GPU still held.
  int rank_;
  std::uint64_t job_, grain_;
};

class Leader::RankDevice final : public Device {
 public:
  RankDevice(Leader& leader, int rank) : leader_(leader), rank_(rank) {}

  std::string name() const override { return fmt::format("rank {}", rank_); }

  WorkerFactory compile(const Job& job, const std::atomic<bool>& abort) override {
    const std::uint64_t id = ++leader_.last_id_;
    leader_.channel_.send(rank_, {Topic::Open, id, pack_job(job, *leader_.model_)});
    const std::optional<std::string> ready = leader_.await_answer(rank_, id, abort);
    return [&leader = leader_, rank = rank_, id, grain = ready ? unpack<std::uint64_t>(*ready) : 1] {
      return std::make_unique<RankWorker>(leader, rank, id, grain);
    };
  }

 private:
  Leader& leader_;
  int rank_;
};

Hardware Leader::join(const Procedure& procedure) {
  const RunContext& context = procedure.context();
  model_ = &context.model;
  const std::string task = task_of(procedure);
  std::vector<RankLocation> locations = {own_location()};
  while (std::ssize(locations) < channel_.size()) {
    const auto rank = static_cast<int>(locations.size());
    const std::optional<Message> message = receive(rank);
    if (!message) {
      const std::atomic<bool>* interrupt = context.options.interrupt;
      if (interrupt != nullptr && *interrupt) throw BackendError("interrupted before the run began");
      continue;
    }
    auto hello = unpack<Hello>(message->body);
    if (hello.task != task) {
      throw InputError({},
                       fmt::format("rank {} on {} has another scenario, data file, option or release than rank 0", rank,
                                   hello.location.host),
                       "the ranks share one run, so each needs the same command and the same files; "
                       "set MCSIM_MPI=0 if each has a run of its own");
    }
    locations.push_back(std::move(hello.location));
  }
  const std::vector<RankResources> resources = resources_of(locations);
  for (int rank = 1; rank < channel_.size(); ++rank) channel_.send(rank, {Topic::Resources, 0, pack(resources[rank])});
  return share_of_hardware(context.hardware, resources[0]);
}

std::vector<std::shared_ptr<Device>> Leader::devices() {
  std::vector<std::shared_ptr<Device>> devices;
  for (int rank = 1; rank < channel_.size(); ++rank) devices.push_back(std::make_shared<RankDevice>(*this, rank));
  return devices;
}

std::optional<Message> Leader::receive(int rank) const {
  std::optional<Message> message = channel_.receive(rank);
  if (!message || message->topic != Topic::Fault) return message;
  const auto fault = unpack<Fault>(message->body);
  const std::string text = fmt::format("rank {} on {}: {}", rank, fault.host, fault.text);
  if (fault.is_input) throw InputError({}, text);
  throw BackendError(text);
}

std::optional<std::string> Leader::await_answer(int rank, std::uint64_t id, const std::atomic<bool>& abort) const {
  while (!abort) {
    std::optional<Message> message = receive(rank);
    if (message && message->id == id) return std::move(message->body);
  }
  return {};
}

void Leader::note_usage(int rank, Usage usage) {
  const std::lock_guard lock(mutex_);
  usages_[rank] = std::move(usage);
}

// It names the back end that ran most of the paths, and each kind of device with its number of ranks.
Usage Leader::usage(const Usage& own) const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, int> ranks_by_device;
  std::map<std::string, std::uint64_t> paths_by_backend;
  Usage all{own.backend};
  for (std::size_t rank = 0; rank < usages_.size(); ++rank) {
    const Usage& usage = rank == 0 ? own : usages_[rank];
    if (usage.paths == 0) continue;
    all.paths += usage.paths;
    ++ranks_by_device[usage.device];
    if ((paths_by_backend[usage.backend] += usage.paths) > paths_by_backend[all.backend]) all.backend = usage.backend;
  }
  for (const auto& [device, count] : ranks_by_device) {
    all.device +=
        fmt::format("{}{} rank{} of {}", all.device.empty() ? "" : "; ", count, count == 1 ? "" : "s", device);
  }
  return all;
}

}  // namespace mcsim::cluster
