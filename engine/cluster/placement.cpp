#include "engine/cluster/placement.hpp"

#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>

namespace mcsim::cluster {

Place own_place() {
  utsname system = {};
  uname(&system);
  Place place{system.nodename};
  cpu_set_t mask = {};
  sched_getaffinity(0, sizeof mask, &mask);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) place.cpus.push_back(cpu);
  }
  return place;
}

std::vector<Seat> seats_of(const std::vector<Place>& places) {
  std::vector<Seat> seats(places.size());
  for (std::size_t later = 0; later < places.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (places[earlier].host != places[later].host) continue;
      const auto share = [&](Turn Seat::*turn) {
        ++(seats[earlier].*turn).count;
        ++(seats[later].*turn).count;
        ++(seats[later].*turn).index;
      };
      share(&Seat::node);
      const std::vector<int>& cpus = places[later].cpus;
      if (std::ranges::find_first_of(cpus, places[earlier].cpus) != cpus.end()) share(&Seat::cores);
    }
  }
  return seats;
}

int share_of_cores(int cores, Turn turn) {
  return std::max(1, cores / turn.count + (turn.index < cores % turn.count ? 1 : 0));
}

std::vector<int> share_of_devices(const std::vector<int>& devices, Turn turn) {
  std::vector<int> share;
  if (devices.empty()) return share;
  for (std::size_t i = turn.index % devices.size(); i < devices.size(); i += turn.count) share.push_back(devices[i]);
  return share;
}

}  // namespace mcsim::cluster
