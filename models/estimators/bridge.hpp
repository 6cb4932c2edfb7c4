// Sequences of independent standard normals whose coarse shape comes from a point's coordinates.
#pragma once

#include "models/estimators/points.hpp"
#include "models/ir/tensor.hpp"

namespace mcsim::estimators {

/// Each factor's partial sums are a random walk. Its values at some knots are laid first, by bisection (Glasserman
/// 2004, section 3.1), and the terms between are drawn given those.
class Bridge {
 public:
  struct Layout {
    int factors = 0, knots = 0;
    int terms = 0;  ///< that the knots span; later ones are plain draws
    int first_dimension = 0;
  };
  /// How far the sequences of some factors have been read. Each run of a composition reads them afresh.
  struct Reader {
    int first_factor = 0;
    Place knot, terms_left, sum_left;
  };

  /// Emits the knots.
  Bridge(ir::Builder& out, const Point& point, const Layout& layout);

  Reader start_reading(int first_factor, int factors) const;
  /// The next term of the reader's i-th factor. `normal` is a fresh draw.
  ir::Value next(const Reader& reader, ir::Value i, ir::Value normal) const;

 private:
  ir::Value place(ir::Value factor, ir::Value knot) const;

  ir::Builder& out_;
  int knots_;
  double longest_segment_;
  ir::ArrayId walks_;    // for each factor, the partial sums at knot 0 (the start), the knots and one past them
  ir::ArrayId lengths_;  // the terms from each knot to the next
};

}  // namespace mcsim::estimators
