#include "engine/cluster/follower.hpp"

#include <map>
#include <new>
#include <utility>

#include "engine/cluster/messages.hpp"
#include "engine/cluster/shared_sweep.hpp"
#include "engine/cluster/task.hpp"
#include "engine/run/run_context.hpp"
#include "engine/study/sobol_indices/sobol_indices.hpp"

namespace mcsim::cluster {
namespace {

/// What one worker would have given for the range, so that rank 0's ledger finds the same stop.
Totals as_one_range(Outcome outcome) {
  if (!outcome.stop) return std::move(outcome.totals);
  outcome.stop->paths += outcome.totals.paths;
  return std::move(*outcome.stop);
}

class Follower {
 public:
  Follower(Channel& channel, const Model& model, RunOptions options)
      : channel_(channel), model_(model), options_(std::move(options)) {}

  void serve() {
    channel_.send(0, {Topic::Hello, 0, pack(Hello{own_location(), task_of(model_, options_)})});
    while (true) {
      const std::optional<Message> message = channel_.receive(0);
      if (!message) continue;
      if (message->topic == Topic::Goodbye) return;
      obey(*message);
    }
  }

 private:
  void obey(const Message& message) {
    switch (message.topic) {
      case Topic::Resources:
        return take_resources(unpack<RankResources>(message.body), model_, options_);
      case Topic::Open:
        return open(message.id, unpack<JobOrder>(message.body));
      case Topic::Range:
        return run_range(message.id, unpack<RangeOrder>(message.body));
      case Topic::Close:
        teams_.erase(message.id);
        return;
      case Topic::Sweep:
        return follow_sweep(channel_, model_, options_, unpack<std::uint64_t>(message.body));
      default:
        return;
    }
  }

  void open(std::uint64_t id, const JobOrder& order) {
    const Recipe& recipe = order.recipe;
    LoweredModel plain = lower(model_);
    const Hardware hardware = hardware_of(model_, options_, plain);
    const auto code = std::make_shared<const Optimised>(
        recipe.centres.empty() ? design_experiment(model_, std::move(plain), recipe.design).model.program
                               : importance_program(model_, recipe.centres, recipe.units));
    const Job job{code->program, code->setup, order.seed, order.tally_scales, order.skip_failures, order.folds};
    is_cancelled_ = false;
    const WorkerPool& team = teams_.try_emplace(id, job_owning(code, job), hardware, &is_cancelled_).first->second;
    channel_.send(0, {Topic::Ready, id, pack(team.grain())});
  }

  /// Rank 0 writes nothing more while it waits for a range, so any message means that it has stopped waiting.
  void run_range(std::uint64_t id, const RangeOrder& order) {
    WorkerPool& team = teams_.at(order.job);
    is_cancelled_ = false;
    Outcome outcome = team.run(
        order.range, [&](const Tick&) { is_cancelled_ = channel_.next_topic(0).has_value(); }, order.paths_to_follow);
    if (is_cancelled_) return;
    Execution execution;
    team.describe(execution);
    channel_.send(0, {Topic::Totals, id,
                      pack(RangeReport{as_one_range(std::move(outcome)), execution.backend, execution.device})});
  }

  Channel& channel_;
  const Model& model_;
  RunOptions options_;
  std::atomic<bool> is_cancelled_ = false;
  std::map<std::uint64_t, WorkerPool> teams_;  // by job; a multilevel run has one for each level
};

}  // namespace

void follow(Channel& channel, const Model& model, RunOptions options) {
  Follower(channel, model, std::move(options)).serve();
}

void report_fault(Channel& channel, const std::exception& error) {
  const bool is_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  const Fault fault{own_location().host, is_memory ? "out of memory" : error.what(),
                    dynamic_cast<const InputError*>(&error) != nullptr};
  channel.send(0, {Topic::Fault, 0, pack(fault)});
}

}  // namespace mcsim::cluster
