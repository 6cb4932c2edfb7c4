// Deals out the parts of a study. Each rank runs whole parts, and asks rank 0 for more when it has none left.
#include <algorithm>
#include <exception>
#include <thread>
#include <utility>

#include "engine/cluster/leader.hpp"
#include "engine/cluster/messages.hpp"
#include "engine/run/part_queue.hpp"

namespace mcsim::cluster {

class Leader::PartDealer final : public PartSource {
 public:
  PartDealer(Leader& leader, Parts& parts) : leader_(leader), parts_(parts), missing_(parts.missing()) {
    for (int rank = 1; rank < leader.channel_.size(); ++rank) {
      leader.channel_.send(rank, {Topic::Parts});
      threads_.emplace_back([this, rank](const std::stop_token& dismissed) { serve(rank, dismissed); });
    }
  }
  PartDealer(const PartDealer&) = delete;
  /// Each thread takes up to a receive's patience to notice, so all are told before any is joined.
  ~PartDealer() override { std::ranges::for_each(threads_, &std::jthread::request_stop); }

  std::optional<std::uint64_t> take() override {
    const std::vector<std::uint64_t> one = deal(1);
    return one.empty() ? std::nullopt : std::optional(one[0]);
  }

  void check() override {
    const std::lock_guard lock(mutex_);
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  /// Gives at most half of a rank's share of what is left, so that all ranks end together.
  std::vector<std::uint64_t> deal(std::size_t wanted) {
    const std::lock_guard lock(mutex_);
    const std::size_t shares = 2UL * leader_.channel_.size();
    std::vector<std::uint64_t> numbers(std::min(wanted, (missing_.size() + shares - 1) / shares));
    for (std::uint64_t& number : numbers) number = missing_.take().value();
    return numbers;
  }

  void serve(int rank, const std::stop_token& dismissed) {
    try {
      while (!dismissed.stop_requested()) {
        const std::optional<Message> message = leader_.receive(rank);
        if (!message) continue;
        if (message->topic == Topic::Ask) {
          const PartsOrder order{deal(unpack<std::size_t>(message->body)), leader_.seconds_left_};
          leader_.channel_.send(rank, {Topic::Numbers, 0, pack(order)});
          continue;
        }
        auto report = unpack<PartsReport>(message->body);
        leader_.note_usage(rank, std::move(report.usage));
        parts_.add_finished(report.finished);
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!fault_) fault_ = std::current_exception();
    }
  }

  Leader& leader_;
  Parts& parts_;
  std::mutex mutex_;  // It guards the next two.
  PartQueue missing_;
  std::exception_ptr fault_;
  std::vector<std::jthread> threads_;  // One answers each other rank.
};

std::unique_ptr<PartSource> Leader::deal(Parts& parts) { return std::make_unique<PartDealer>(*this, parts); }

}  // namespace mcsim::cluster
