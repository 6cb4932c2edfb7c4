// An occasion is one time of one decision or conditional mean. A lowering for training shows each with a Trace.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "models/syntax/model.hpp"

namespace mcsim {

/// These are the operands of that Trace. Its probe's shape holds the place of its site.
enum OccasionOperand {
  kOccasionNumber,
  kIsEligible,  ///< It is a Flag.
  kMargin,      ///< The rule acts where this is above 0. It is a NaN where the floors rule that out.
  kOutlook,     ///< It is the best guess so far at the output, or at the mean's `of`.
  kDiscount,
  kFirstFeature,
};

struct Feature {
  std::string name;
  bool is_derived = false;  ///< mcsim made it from others, as by sorting them.
  bool is_ignored = false;  ///< No regression should use it.
  bool is_hidden = false;   ///< `using` leaves it out, so only a rule's outlook may use it.
};

struct Occasions {
  /// It is a decision, or a conditional mean.
  struct Site : Named {
    /// After kGain and kStanding come the elements of each visible expression. Those of a vector of up to 16 are
    /// followed by themselves in rising order, and those of a longer one by their least, greatest and mean. A vector of
    /// over 64 gives only these three, unless a mean has room for it among 256 features. A value that is not finite
    /// counts as 0. The hidden features come last, and only training has them.
    std::vector<Feature> features;
    int times = 0;
    bool sees_all = true;     ///< No `using` leaves out anything that matters.
    bool sees_payoff = true;  ///< If not, `using` hides kGain and kStanding too.
    bool has_discount = false;
    bool always_stops = false;
    bool knows_gain = false;  ///< No draw comes between acting and the output, so kGain is exact.
    bool draws = false;       ///< Its statements or the output draw.
    int choice = -1;          ///< Whoever sets this Flag variable at the Trace decides whether the path acts.

    bool stops_for_known_value() const { return always_stops && knows_gain; }
  };
  struct Occasion {
    int site = 0;
    int own = 0;   ///< It counts the site's earlier occasions.
    int date = 0;  ///< It counts the earlier times that have any.
    double time = 0;
  };

  std::vector<Site> sites;
  std::vector<Occasion> all;  ///< They are in the order in which a path meets them.
  double sign = 1;            ///< It is -1 if the output is to be made small.

  int count() const { return static_cast<int>(all.size()); }
  int dates() const { return all.empty() ? 0 : all.back().date + 1; }
  bool always_stop() const { return std::ranges::all_of(sites, &Site::always_stops); }
};

}  // namespace mcsim
