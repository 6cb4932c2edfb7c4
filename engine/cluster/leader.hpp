// Rank 0. It runs the command as a plain process does, with the other ranks as further workers.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/cluster/channel.hpp"
#include "engine/run/ranks.hpp"

namespace mcsim::cluster {

class Leader final : public Ranks {
 public:
  explicit Leader(Channel& channel) : channel_(channel), usages_(channel.size()) {}

  Hardware join(const Procedure& procedure) override;
  std::vector<std::shared_ptr<Device>> devices() override;
  std::unique_ptr<PartSource> deal(Parts& parts) override;
  void expect(double seconds_left) override { seconds_left_ = seconds_left; }
  Usage usage(const Usage& own) const override;

 private:
  class RankDevice;
  class RankWorker;
  class PartDealer;

  /// Does as Channel::receive(), but throws a fault of that rank as an InputError or a BackendError.
  std::optional<Message> receive(int rank) const;
  /// Waits for the message with this id, and gives its body. Late answers to what was cancelled have other ids.
  std::optional<std::string> await_answer(int rank, std::uint64_t id, const std::atomic<bool>& abort) const;
  void note_usage(int rank, Usage usage);

  Channel& channel_;
  const Model* model_ = nullptr;
  std::atomic<std::uint64_t> last_id_ = 0;
  std::atomic<double> seconds_left_ = 0;
  mutable std::mutex mutex_;
  std::vector<Usage> usages_;  // Each rank's is what it last reported.
};

}  // namespace mcsim::cluster
