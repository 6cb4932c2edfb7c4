// Rank 0. It runs the command as a plain process does, with the other ranks as further workers.
#pragma once

#include "engine/cluster/channel.hpp"
#include "engine/run/run.hpp"
#include "engine/schedule/ranks.hpp"

namespace mcsim::cluster {

class Leader final : public Ranks {
 public:
  /// Waits until all ranks have read the same model, and narrows `options` to this one's share of the hardware.
  /// Throws as receive() does.
  Leader(Channel& channel, const Model& model, RunOptions& options);

  std::shared_ptr<SharedJob> share(const Job& job, const Recipe& recipe, const std::atomic<bool>& stop) override;

  Channel& channel() const { return channel_; }
  /// Channel::receive(), with the rank's fault thrown as InputError or BackendError.
  std::optional<Message> receive(int rank) const;
  std::uint64_t new_id() { return ++last_id_; }

 private:
  Channel& channel_;
  std::atomic<std::uint64_t> last_id_ = 0;
};

/// What one rank has done.
struct Contribution {
  std::string backend, device;
  std::uint64_t paths = 0;
};

/// Sets the back end that ran most of the paths, and each kind of device with its number of ranks.
void describe_ranks(const std::vector<Contribution>& ranks, Execution& execution);

}  // namespace mcsim::cluster
