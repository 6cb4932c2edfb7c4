#include "engine/cluster/channel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/stopwatch.hpp"
#include "engine/worker.hpp"

namespace mcsim::cluster {
namespace {

// An answer follows a message closely, so sleeps start short and grow with the silence.
constexpr double kShortestSleep = 1e-4;
constexpr double kSleepShare = 0.25;
/// Others stand idle until rank 0 notices them. What comes to them unasked is in less of a hurry.
constexpr double kLongestLeaderSleep = 1e-3;
constexpr double kLongestSleep = 5e-3;
constexpr double kSignsOfLife = 24;  // A rank sends this many within lost_seconds.
constexpr std::size_t kHeadBytes = 1 + sizeof(Message::id);

std::string sealed(const Message& message) {
  std::string bytes(kHeadBytes, static_cast<char>(message.topic));
  std::memcpy(&bytes[1], &message.id, sizeof message.id);
  return bytes += message.body;
}

Message opened(const std::string& bytes) {
  Message message{static_cast<Topic>(bytes[0]), 0, bytes.substr(kHeadBytes)};
  std::memcpy(&message.id, &bytes[1], sizeof message.id);
  return message;
}

}  // namespace

Channel::Channel(std::unique_ptr<Transport> transport, ChannelOptions options)
    : transport_(std::move(transport)),
      options_(std::move(options)),
      rank_(transport_->rank()),
      size_(transport_->size()),
      peers_(end_of_peers()),
      thread_(&Channel::do_rounds, this) {}

Channel::~Channel() { close(1); }

void Channel::send(int to, const Message& message) {
  std::string bytes = sealed(message);
  const std::lock_guard lock(mutex_);
  outbox_.emplace_back(to, std::move(bytes));
  posted_.notify_one();
}

std::optional<Message> Channel::receive(int from) {
  std::unique_lock lock(mutex_);
  Peer& peer = peers_[from];
  peer.arrived.wait_for(lock, kPatience, [&] { return !peer.inbox.empty(); });
  if (!failure_.empty()) throw BackendError(failure_);
  if (peer.inbox.empty()) return {};
  if (peer.inbox[0].topic == Topic::Fault || peer.inbox[0].topic == Topic::Goodbye) return peer.inbox[0];
  Message message = std::move(peer.inbox[0]);
  peer.inbox.pop_front();
  return message;
}

std::optional<Topic> Channel::next_topic(int from) {
  const std::lock_guard lock(mutex_);
  if (!failure_.empty()) throw BackendError(failure_);
  if (peers_[from].inbox.empty()) return {};
  return peers_[from].inbox[0].topic;
}

void Channel::close(int status_if_lost) {
  if (!thread_.joinable()) return;
  {
    std::unique_lock lock(mutex_);
    // Rank 0 has the first word, so that no rank ends before the result or the error is out.
    while (rank_ > 0 && !peers_[0].has_left && failure_.empty()) peers_[0].arrived.wait_for(lock, kPatience);
    is_closing_ = true;
    queue_for_all(Topic::Goodbye);
    posted_.notify_one();
  }
  thread_.join();
  if (!failure_.empty()) transport_->abort(status_if_lost);
  transport_.reset();
}

void Channel::queue_for_all(Topic topic) {
  for (int peer = first_peer(); peer < end_of_peers(); ++peer) outbox_.emplace_back(peer, sealed({topic}));
}

/// Goodbye is each side's last message, so none is under way when the transport ends.
void Channel::do_rounds() {
  std::unique_lock lock(mutex_);
  try {
    Stopwatch quiet;
    while (failure_.empty()) {
      const Stopwatch round;
      const bool is_busy = exchange(lock);
      if (is_busy) quiet = {};
      if (is_closing_ && !is_busy && outbox_.empty() &&
          std::all_of(peers_.begin() + first_peer(), peers_.end(), [](const Peer& peer) { return peer.has_left; })) {
        return;
      }
      const std::chrono::duration<double> sleep(
          std::clamp(kSleepShare * quiet.seconds(), kShortestSleep, rank_ == 0 ? kLongestLeaderSleep : kLongestSleep));
      posted_.wait_for(lock, sleep, [&] { return !outbox_.empty(); });
      keep_watch(std::min(round.seconds(), 0.1));  // A job that was suspended whole has lost no rank.
    }
  } catch (const std::exception& error) {
    if (!lock) lock.lock();
    failure_ = error.what();
  }
}

/// Whether anything was sent or received, or is still being sent.
bool Channel::exchange(std::unique_lock<std::mutex>& lock) {
  auto outgoing = std::exchange(outbox_, {});
  lock.unlock();
  for (auto& [to, bytes] : outgoing) transport_->send(to, std::move(bytes));
  bool is_busy = transport_->is_sending() || !outgoing.empty();
  while (const std::optional<Parcel> parcel = transport_->receive()) {
    deliver(*parcel);
    is_busy = true;
  }
  lock.lock();
  return is_busy;
}

void Channel::deliver(const Parcel& parcel) {
  Message message = opened(parcel.bytes);
  if (message.topic == Topic::Interrupt) options_.on_interrupt();
  const std::lock_guard lock(mutex_);
  Peer& peer = peers_[parcel.from];
  peer.silent_seconds = 0;
  if (message.topic == Topic::Alive || message.topic == Topic::Interrupt) return;
  if (message.topic == Topic::Goodbye) peer.has_left = true;
  peer.inbox.push_back(std::move(message));
  peer.arrived.notify_all();
}

/// mpirun ends a job when a rank dies, but srun by default lets the others wait.
void Channel::keep_watch(double seconds) {
  for (int peer = first_peer(); peer < end_of_peers(); ++peer) {
    if (peers_[peer].has_left || (peers_[peer].silent_seconds += seconds) < options_.lost_seconds) continue;
    failure_ = fmt::format("rank {} has not answered for {} s; it may have been killed", peer, options_.lost_seconds);
  }
  if (is_closing_) return;
  if ((since_alive_ += seconds) > options_.lost_seconds / kSignsOfLife) {
    since_alive_ = 0;
    queue_for_all(Topic::Alive);
  }
  const bool is_interrupted = options_.interrupt != nullptr && *options_.interrupt;
  if (rank_ > 0 && is_interrupted && !std::exchange(has_told_interrupt_, true)) queue_for_all(Topic::Interrupt);
}

}  // namespace mcsim::cluster
