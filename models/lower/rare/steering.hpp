// What has been learnt of a rare event, and of the columns that have weights. docs/rare-events.md gives the methods.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace mcsim {

enum class RareMethod { None, ImportanceSampling, Splitting };
constexpr auto enum_names(RareMethod) { return std::array{"none", "importance_sampling", "splitting"}; }

/// The draws of a site at its first steps and visits. Each is a coordinate, as the standard normal with the same rank.
struct DrawBlock {
  std::string site;
  int steps = 1, visits = 1;
  int size() const { return steps * visits; }
  bool operator==(const DrawBlock&) const = default;
};

/// A law with independent normal coordinates. In a sparse one, each follows its law only with its own chance, and is
/// otherwise a standard normal.
struct Component {
  double share = 0;
  std::vector<double> mean, sd;
  std::vector<double> chances;  ///< It is empty unless the law is sparse.
  bool operator==(const Component&) const = default;
};

/// A path whose progress has passed i of the knots should exist in 2^depths[i] copies.
struct Splitting {
  std::vector<double> knots, depths = {0};
  /// The model's own draws come from a much wider law with these chances, so that one draw may pass many knots.
  double wide_at_start = 0, wide_in_steps = 0;
  bool widens_reactions = false;  ///< So does the choice of a reaction.
  bool operator==(const Splitting&) const = default;
};

struct Steering {
  RareMethod method = RareMethod::None;
  int level = 0;  ///< The model's steps are halved this many times.
  std::vector<DrawBlock> blocks;
  std::vector<Component> mixture;  ///< The sparse components come first.
  Splitting splitting;
  double chance = 0;     ///< It is roughly that of the event, or of the tail.
  double mean_size = 0;  ///< It is roughly the mean of an event's absolute value.
  bool operator==(const Steering&) const = default;
};

/// What a result says of the learning, and must allow for.
struct RareFindings {
  std::uint64_t regions = 0, steps = 0;
  double steps_a_path = 1;  ///< It is of a plain path.
  /// Each estimate had this value and standard error on a coarser grid, in the order of for_each_interval().
  std::vector<double> coarse_values, coarse_errors;
  double further = 0;  ///< The bias that remains is this share of the change from that grid.
};

/// How one column of the outputs is summed under weights.
struct WeightedColumn {
  /// Under `rare`, the mean is that of centre + weight * (value - centre), which has less noise and the same mean.
  double centre = 0;
  /// The weights are summed between these edges, of which the next two lists are parts. A bin holds its lower edge.
  std::vector<double> edges;
  std::vector<double> histogram_edges, contribution_edges;
  bool is_whole = false;
  bool operator==(const WeightedColumn&) const = default;
};

}  // namespace mcsim
