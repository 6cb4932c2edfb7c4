#include "engine/cluster/channel.hpp"
#include "engine/cluster/placement.hpp"
#include "engine/worker.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::cluster {
namespace {

/// Two ranks in one process.
struct Wire {
  std::mutex mutex;
  std::vector<std::deque<Parcel>> inboxes{2};
  std::atomic<int> abort_status = 0;
};

class WireEnd final : public Transport {
 public:
  WireEnd(Wire& wire, int rank) : wire_(wire), rank_(rank) {}
  int rank() const override { return rank_; }
  int size() const override { return 2; }
  void send(int to, std::string bytes) override {
    const std::lock_guard lock(wire_.mutex);
    wire_.inboxes[to].push_back({rank_, std::move(bytes)});
  }
  bool is_sending() override { return false; }
  std::optional<Parcel> receive() override {
    const std::lock_guard lock(wire_.mutex);
    std::deque<Parcel>& inbox = wire_.inboxes[rank_];
    if (inbox.empty()) return {};
    Parcel parcel = std::move(inbox.front());
    inbox.pop_front();
    return parcel;
  }
  void abort(int status) override { wire_.abort_status = status; }

 private:
  Wire& wire_;
  int rank_;
};

Message next_message(Channel& channel, int from) {
  while (true) {
    if (std::optional<Message> message = channel.receive(from)) return std::move(*message);
  }
}

TEST_CASE("messages arrive in order, and both sides close with some unread") {
  Wire wire;
  const std::jthread follower([&] {
    Channel channel(std::make_unique<WireEnd>(wire, 1), {});
    for (std::uint64_t id = 1; id <= 3; ++id) channel.send(0, {Topic::Totals, id, std::string(id, '\0')});
  });
  Channel channel(std::make_unique<WireEnd>(wire, 0), {});
  CHECK(next_message(channel, 1).id == 1);
  CHECK(next_message(channel, 1).body == std::string(2, '\0'));
  channel.close(3);
  CHECK(wire.abort_status == 0);
}

TEST_CASE("a rank that stays silent ends the job") {
  Wire wire;
  Channel channel(std::make_unique<WireEnd>(wire, 0), {.lost_seconds = 0.05});
  CHECK_THROWS_AS(next_message(channel, 1), BackendError);
  channel.close(3);
  CHECK(wire.abort_status == 3);
}

TEST_CASE("ranks divide only the cores that they have in common") {
  const std::vector<RankResources> resources =
      resources_of({{"a", {0, 1, 2}}, {"b", {0, 1, 2}}, {"a", {3, 4, 5}}, {"a", {0, 1, 2}}});
  std::vector<int> threads;
  std::vector<int> node_ranks;
  for (const RankResources& resources : resources) {
    threads.push_back(share_of_cores(3, resources.cores));
    node_ranks.push_back(resources.node.index);
  }
  CHECK(threads == std::vector{2, 3, 3, 1});
  CHECK(node_ranks == std::vector{0, 0, 1, 2});
  CHECK(share_of_cores(2, {2, 3}) == 1);
}

TEST_CASE("the cards are dealt out to the ranks of a node") {
  CHECK(share_of_devices({4, 5, 6}, {0, 2}) == std::vector{4, 6});
  CHECK(share_of_devices({4, 5, 6}, {1, 2}) == std::vector{5});
  CHECK(share_of_devices({4, 5}, {3, 5}) == std::vector{5});
  CHECK(share_of_devices({4, 5}, {0, 1}) == std::vector{4, 5});
}

}  // namespace
}  // namespace mcsim::cluster
