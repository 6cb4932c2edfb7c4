#pragma once

namespace mcsim {

/// Two distances, from an estimate or from the ends of its interval. Infinity leaves that side open.
struct Margins {
  double below = 0, above = 0;
};

}  // namespace mcsim
