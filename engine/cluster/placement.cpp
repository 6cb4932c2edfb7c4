#include "engine/cluster/placement.hpp"

#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>

namespace mcsim::cluster {

RankLocation own_location() {
  utsname system = {};
  uname(&system);
  RankLocation place{system.nodename};
  cpu_set_t mask = {};
  sched_getaffinity(0, sizeof mask, &mask);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) place.cpus.push_back(cpu);
  }
  return place;
}

std::vector<RankResources> resources_of(const std::vector<RankLocation>& places) {
  std::vector<RankResources> resources(places.size());
  for (std::size_t later = 0; later < places.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (places[earlier].host != places[later].host) continue;
      const auto divide = [&](Share RankResources::*share) {
        ++(resources[earlier].*share).count;
        ++(resources[later].*share).count;
        ++(resources[later].*share).index;
      };
      divide(&RankResources::node);
      const std::vector<int>& cpus = places[later].cpus;
      if (std::ranges::find_first_of(cpus, places[earlier].cpus) != cpus.end()) divide(&RankResources::cores);
    }
  }
  return resources;
}

int share_of_cores(int cores, Share share) {
  return std::max(1, cores / share.count + (share.index < cores % share.count ? 1 : 0));
}

std::vector<int> share_of_devices(const std::vector<int>& devices, Share share) {
  std::vector<int> own;
  if (devices.empty()) return own;
  for (std::size_t i = share.index % devices.size(); i < devices.size(); i += share.count) own.push_back(devices[i]);
  return own;
}

}  // namespace mcsim::cluster
