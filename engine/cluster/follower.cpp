#include "engine/cluster/follower.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <new>
#include <utility>

#include "engine/cluster/job_message.hpp"
#include "engine/cluster/messages.hpp"
#include "engine/cluster/task.hpp"
#include "engine/run/loop.hpp"

namespace mcsim::cluster {
namespace {

/// Asks rank 0 for parts, a quarter of a second's worth at a time, since each answer takes some milliseconds.
class AskedParts final : public PartSource {
 public:
  explicit AskedParts(Channel& channel) : channel_(channel) {}

  std::optional<std::uint64_t> take() override {
    const std::lock_guard lock(mutex_);
    if (held_.empty() && !has_ended_) ask();
    has_ended_ = held_.empty();
    if (has_ended_) return {};
    const std::uint64_t number = held_.front();
    held_.pop_front();
    ++taken_;
    return number;
  }

  double seconds_left() const { return seconds_left_; }

 private:
  void ask() {
    constexpr double kBatchSeconds = 0.25;
    const double batch = taken_ == 0 ? 1 : kBatchSeconds * static_cast<double>(taken_) / stopwatch_.seconds();
    channel_.send(0, {Topic::Ask, 0, pack(std::max<std::size_t>(1, static_cast<std::size_t>(batch)))});
    std::optional<Message> answer;
    while (!answer) answer = channel_.receive(0);
    if (answer->topic != Topic::Numbers) return;
    const auto order = unpack<PartsOrder>(answer->body);
    held_.assign(order.numbers.begin(), order.numbers.end());
    seconds_left_ = order.seconds_left;
  }

  Channel& channel_;
  const Stopwatch stopwatch_;
  std::atomic<double> seconds_left_ = 0;
  std::mutex mutex_;  // It guards what follows.
  std::deque<std::uint64_t> held_;
  std::uint64_t taken_ = 0;
  bool has_ended_ = false;
};

class Follower {
 public:
  Follower(Channel& channel, Procedure& procedure, std::atomic<bool>& dismissed)
      : channel_(channel), procedure_(procedure), dismissed_(dismissed) {}

  void serve() {
    channel_.send(0, {Topic::Hello, 0, pack(Hello{own_location(), task_of(procedure_)})});
    while (!dismissed_) {
      if (const std::optional<Message> message = channel_.receive(0)) obey(*message);
    }
  }

 private:
  void obey(const Message& message) {
    const RunContext& context = procedure_.context();
    switch (message.topic) {
      case Topic::Resources:
        pool_ = std::make_unique<WorkerPool>(share_of_hardware(context.hardware, unpack<RankResources>(message.body)));
        return;
      case Topic::Open: {
        const Pass loading{jobs_[message.id] = unpack_job(message.body, context.model), {}};
        return channel_.send(0, {Topic::Ready, message.id, pack(run(loading, 0).grain)});
      }
      case Topic::Range: {
        const auto order = unpack<RangeOrder>(message.body);
        Totals totals = as_one_range(run({jobs_.at(order.job), order.range}, order.seconds_left));
        if (is_cancelled_) return;
        return channel_.send(0, {Topic::Totals, message.id, pack(RangeReport{std::move(totals), pool_->usage()})});
      }
      case Topic::Close:
        jobs_.erase(message.id);
        return;
      case Topic::Parts:
        return run_own_parts(*procedure_.parts());
      default:
        dismissed_ = message.topic == Topic::Goodbye;
    }
  }

  /// While rank 0 waits for the answer it may close other jobs. Any other message means that it has stopped waiting.
  Outcome run(const Pass& pass, double seconds_left) {
    is_cancelled_ = false;
    const auto on_tick = [&](const Tick&) {
      while (channel_.next_topic(0) == Topic::Close) obey(channel_.receive(0).value_or(Message()));
      is_cancelled_ = is_cancelled_ || channel_.next_topic(0).value_or(Topic::Close) != Topic::Close;
      return seconds_left;
    };
    return std::move(pool_->run({pass}, is_cancelled_, on_tick)[0]);
  }

  void run_own_parts(Parts& parts) {
    AskedParts source(channel_);
    const auto report = [&](const Tick&) {
      dismissed_ = channel_.next_topic(0) == Topic::Goodbye;
      if (std::string finished = parts.take_finished(); !finished.empty()) {
        channel_.send(0, {Topic::Finished, 0, pack(PartsReport{std::move(finished), pool_->usage()})});
      }
      return source.seconds_left();
    };
    run_parts(parts, source, *pool_, dismissed_, report);
    report({});
  }

  Channel& channel_;
  Procedure& procedure_;
  std::atomic<bool>& dismissed_;
  std::atomic<bool> is_cancelled_ = false;
  std::map<std::uint64_t, std::shared_ptr<CompiledJob>> jobs_;  // The key is the id of the message that opened it.
  std::unique_ptr<WorkerPool> pool_;
};

}  // namespace

void follow(Channel& channel, Procedure& procedure, std::atomic<bool>& dismissed) {
  Follower(channel, procedure, dismissed).serve();
}

void report_fault(Channel& channel, const std::exception& error) {
  const bool is_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  const Fault fault{own_location().host, is_memory ? "out of memory" : error.what(),
                    dynamic_cast<const InputError*>(&error) != nullptr};
  channel.send(0, {Topic::Fault, 0, pack(fault)});
}

}  // namespace mcsim::cluster
