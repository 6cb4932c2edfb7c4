// How the ranks on one node divide its cores and GPUs.
#pragma once

#include <string>
#include <vector>

namespace mcsim::cluster {

/// Where a rank runs.
struct RankLocation {
  std::string host;
  std::vector<int> cpus;  ///< its affinity mask, ascending
};

RankLocation own_location();

/// One of `count` ranks that share something.
struct Share {
  int index = 0, count = 1;
};

struct RankResources {
  Share node;   ///< among the ranks of its host
  Share cores;  ///< among those of them that may run on its cores
};

std::vector<RankResources> resources_of(const std::vector<RankLocation>& places);

/// At least one.
int share_of_cores(int cores, Share share);
/// The cards are dealt out in turn. If there are fewer than ranks, each rank gets one.
std::vector<int> share_of_devices(const std::vector<int>& devices, Share share);

}  // namespace mcsim::cluster
