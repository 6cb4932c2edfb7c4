#include "engine/cluster/shared_sweep.hpp"
#include "engine/run/plot_data.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "base/stopwatch.hpp"
#include "engine/cluster/messages.hpp"
#include "engine/store/stored_sweep.hpp"

namespace mcsim::cluster {
namespace {

using Indices = std::vector<std::uint64_t>;

/// A rank asks for this much work at least, since it waits some milliseconds for the answer.
constexpr double kBatchSeconds = 0.25;

class SweepLeader {
 public:
  SweepLeader(Leader& leader, const SweepPoints& points, const SweepOptions& options, SweepResult& sweep)
      : leader_(leader),
        points_(points),
        options_(options),
        sweep_(sweep),
        before_(sweep.execution),
        missing_(missing_points(points.size(), options, sweep)),
        goal_(sweep.points.size() + missing_.size()),
        done_(leader.channel().size()) {}

  void run() {
    const std::uint64_t expected = (missing_.size() + done_.size() - 1) / done_.size();
    std::vector<std::jthread> dealers;
    for (int rank = 1; rank < leader_.channel().size(); ++rank) {
      leader_.channel().send(rank, {Topic::Sweep, 0, pack(expected)});
      dealers.emplace_back([this, rank](const std::stop_token& dismissed) { serve(rank, dismissed); });
    }
    SweepOptions own = options_;
    own.run.interrupt = &stop_;
    own.run.on_progress = {};
    own.source = {[this](std::size_t wanted) { return deal(wanted); }, expected};
    own.on_tick = [this](SweepResult& part) {
      collect(0, part);
      sweep_.execution.compile_seconds = before_.compile_seconds + part.execution.compile_seconds;
      tick();
    };
    SweepResult part;
    run_points(points_, own, part);
    for (own.on_tick(part); sweep_.points.size() < goal_ && !stop_; tick()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    dealers.clear();
    tick();
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  /// At most half of a rank's share of what is left, so that all end together.
  Indices deal(std::size_t wanted) {
    const std::lock_guard lock(mutex_);
    const std::size_t parts = 2 * done_.size();
    const std::size_t count = stop_ ? 0 : std::min(wanted, (missing_.size() - dealt_ + parts - 1) / parts);
    const std::uint64_t* first = missing_.data() + std::exchange(dealt_, dealt_ + count);
    return {first, first + count};
  }

  void collect(int rank, SweepResult& part) {
    const std::lock_guard lock(mutex_);
    Contribution& done = done_[rank];
    std::tie(done.backend, done.device) = std::tie(part.execution.backend, part.execution.device);
    for (SweptPoint& point : std::exchange(part.points, {})) {
      done.paths += point.result.paths;
      finished_.push_back(std::move(point));
    }
  }

  /// The body of the thread that answers this rank.
  void serve(int rank, const std::stop_token& dismissed) {
    try {
      while (!dismissed.stop_requested()) {
        const std::optional<Message> message = leader_.receive(rank);
        if (!message) continue;
        if (message->topic == Topic::Ask) {
          leader_.channel().send(rank, {Topic::Points, 0, pack(deal(unpack<std::size_t>(message->body)))});
        } else {
          SweepResult part = sweep_of_payload(message->body, "a message between ranks");
          collect(rank, part);
        }
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!fault_) fault_ = std::current_exception();
      stop_ = true;
    }
  }

  void tick() {
    Execution& execution = sweep_.execution;
    {
      const std::lock_guard lock(mutex_);
      std::ranges::move(finished_, std::back_inserter(sweep_.points));
      finished_.clear();
      describe_ranks(done_, execution);
    }
    execution.total_seconds = before_.total_seconds + stopwatch_.seconds();
    execution.simulate_seconds = execution.total_seconds - execution.compile_seconds;
    const RunOptions& run = options_.run;
    if (run.on_progress) run.on_progress({sweep_.points.size(), goal_, stopwatch_.seconds()});
    if (options_.on_tick) options_.on_tick(sweep_);
    if (run.interrupt != nullptr && *run.interrupt) stop_ = true;
    sweep_.interrupted = stop_ && sweep_.points.size() < goal_;
  }

  Leader& leader_;
  const SweepPoints& points_;
  const SweepOptions& options_;
  SweepResult& sweep_;
  const Execution before_;
  const Stopwatch stopwatch_;
  const Indices missing_;
  const std::uint64_t goal_;
  std::atomic<bool> stop_ = false;
  std::mutex mutex_;  // guards what follows
  std::size_t dealt_ = 0;
  std::vector<Contribution> done_;  // by rank
  std::vector<SweptPoint> finished_;
  std::exception_ptr fault_;
};

}  // namespace

void lead_sweep(Leader& leader, const SweepPoints& points, const SweepOptions& options, SweepResult& sweep) {
  sweep.seed = points.seed();
  sweep.size = points.size();
  sweep.swept = points.names();
  sweep.execution.scenario = provenance_of(points.base(), options.run);
  SweepLeader(leader, points, options, sweep).run();
  std::ranges::sort(sweep.points, {}, &SweptPoint::index);
}

void follow_sweep(Channel& channel, const Model& model, const RunOptions& options, std::uint64_t expected) {
  const Stopwatch stopwatch;
  std::atomic<std::uint64_t> finished = 0;
  std::atomic<bool> is_dismissed = false;
  const auto ask = [&](std::size_t wanted) {
    const auto batch = static_cast<std::size_t>(kBatchSeconds * static_cast<double>(finished) / stopwatch.seconds());
    channel.send(0, {Topic::Ask, 0, pack(std::max(wanted, batch))});
    std::optional<Message> answer;
    while (!answer) answer = channel.receive(0);
    return answer->topic == Topic::Points ? unpack<Indices>(answer->body) : Indices();
  };
  SweepOptions own{.run = options, .source = PointSource{ask, expected}};
  own.run.interrupt = &is_dismissed;
  own.on_tick = [&](SweepResult& part) {
    is_dismissed = channel.next_topic(0) == Topic::Goodbye;
    if (part.points.empty()) return;
    channel.send(0, {Topic::Finished, 0, to_payload(part)});
    finished += part.points.size();
    part.points.clear();
  };
  SweepResult part;
  run_points(SweepPoints(model, options.seed), own, part);
  own.on_tick(part);
}

}  // namespace mcsim::cluster
