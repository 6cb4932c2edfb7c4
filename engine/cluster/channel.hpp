// Messages between rank 0 and each other rank. MPI's own waiting spins on a core, so one thread polls between sleeps.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/cluster/transport.hpp"

namespace mcsim::cluster {

/// Each comment names the body, which is in messages.hpp.
enum class Topic : char {
  // Rank 0 sends these.
  Resources,  ///< RankResources
  Open,       ///< The text of pack_job(). The id names the job.
  Range,      ///< RangeOrder
  Cancel,     ///< No body. The range is no longer needed.
  Close,      ///< No body. The id names the job that is no longer needed.
  Parts,      ///< No body. The rank is to ask for whole parts of the study.
  Numbers,    ///< PartsOrder
  // Rank 0 receives these.
  Hello,     ///< Hello
  Ready,     ///< The job's grain. The id is that of Open.
  Totals,    ///< RangeReport. The id is that of Range.
  Ask,       ///< The number of parts that the rank wants.
  Finished,  ///< PartsReport
  Fault,     ///< Fault. The rank does nothing more.
  // The channel deals with these by itself.
  Alive,
  Interrupt,
  Goodbye,
};

struct Message {
  Topic topic = Topic::Alive;
  std::uint64_t id = 0;
  std::string body;
};

struct ChannelOptions {
  const std::atomic<bool>* interrupt = nullptr;  ///< When another rank's is set, rank 0 calls on_interrupt.
  std::function<void()> on_interrupt = [] {};
  double lost_seconds = 120;  ///< A rank that is silent for this long is taken for dead.
};

/// Any thread may call it.
class Channel {
 public:
  static constexpr std::chrono::milliseconds kPatience{20};

  Channel(std::unique_ptr<Transport> transport, ChannelOptions options);
  Channel(const Channel&) = delete;
  ~Channel();

  int rank() const { return rank_; }
  int size() const { return size_; }

  void send(int to, const Message& message);
  /// Waits up to kPatience. A Fault or a Goodbye is given again and again. Throws BackendError if a rank is lost.
  std::optional<Message> receive(int from);
  /// Of the message that receive() would give.
  std::optional<Topic> next_topic(int from);
  /// Waits until the other side has closed too. If a rank is lost, it ends the job with this status instead.
  void close(int status_if_lost);

 private:
  struct Peer {
    std::deque<Message> inbox;
    std::condition_variable arrived;
    bool has_left = false;
    double silent_seconds = 0;
  };

  /// Rank 0 talks to all others, and they only to it.
  int first_peer() const { return rank_ == 0 ? 1 : 0; }
  int end_of_peers() const { return rank_ == 0 ? size_ : 1; }
  void queue_for_all(Topic topic);
  void do_rounds();
  bool exchange(std::unique_lock<std::mutex>& lock);
  void deliver(const Parcel& parcel);
  void keep_watch(double seconds);

  std::unique_ptr<Transport> transport_;
  const ChannelOptions options_;
  const int rank_, size_;
  std::mutex mutex_;  // It guards what follows.
  std::condition_variable posted_;
  std::vector<std::pair<int, std::string>> outbox_;
  std::vector<Peer> peers_;  // The index is the rank.
  double since_alive_ = 0;
  bool is_closing_ = false, has_told_interrupt_ = false;
  std::string failure_;
  std::thread thread_;
};

}  // namespace mcsim::cluster
