// How the ranks on one node divide its cores and GPUs.
#pragma once

#include <string>
#include <vector>

namespace mcsim::cluster {

/// Where a rank runs.
struct Place {
  std::string host;
  std::vector<int> cpus;  ///< its affinity mask, ascending
};

Place own_place();

/// One of `count` ranks that share something.
struct Turn {
  int index = 0, count = 1;
};

struct Seat {
  Turn node;   ///< among the ranks of its host
  Turn cores;  ///< among those of them that may run on its cores
};

std::vector<Seat> seats_of(const std::vector<Place>& places);

/// At least one.
int share_of_cores(int cores, Turn turn);
/// The cards are dealt out in turn. If there are fewer than ranks, each rank gets one.
std::vector<int> share_of_devices(const std::vector<int>& devices, Turn turn);

}  // namespace mcsim::cluster
