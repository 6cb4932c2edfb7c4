// Follows how a path picks its reactions, to learn which draws would fire one that has not fired yet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "models/ir/evaluator.hpp"

namespace mcsim {

/// It has other values for some of a path's draws. The key counts the draws before that one.
using ChosenDraws = std::map<std::uint64_t, double>;

class ReactionChoices {
 public:
  /// The evaluator runs the paths of this program, and must outlive this.
  ReactionChoices(const ir::Program& program, const ir::Evaluator& evaluator);

  /// Takes each result of a path, with the number of draws before it. Gives the work done, in operations.
  std::size_t see(const ir::Statement& s, double result, std::uint64_t draws);
  bool have_all_fired() const { return reactions_ > 0 && fired_.size() == reactions_; }
  /// Ends the path. For each reaction that it could have fired, and no path has, gives the draws that fire it at its
  /// first chance. The least likely come first, since the run has probably met the others.
  std::vector<ChosenDraws> end_path();

 private:
  enum class Role : std::uint8_t { None, Wait, Arrival, Pick, Point, Top, Leap, Share };

  /// A reaction fires if its time arrives, and the pick times the total lies between its top and the one before.
  struct Choice {
    bool arrives = false;
    std::uint64_t wait_draw = 0, pick_draw = 0;
    double pick = 0.5, total = 0;
    std::vector<double> tops, leaves;
  };

  struct Chance {
    double share = 0;  ///< It is the reaction's share of the total then, or the mean of its count in a leap.
    ChosenDraws draws;
  };

  void end_choice();

  const ir::Evaluator& evaluator_;
  std::vector<Role> roles_;     // There is one for each temporary.
  int tree_ = -1;               // It is the array of a large network's propensities.
  std::vector<double> shares_;  // A network with sums adds these up before it draws the wait.
  bool has_sums_ = false;
  bool has_leaps_ = false;
  std::uint64_t wait_draw_ = 0;
  Choice choice_;
  std::size_t reactions_ = 0;
  std::set<std::size_t> fired_;
  std::map<std::size_t, Chance> chances_;
};

}  // namespace mcsim
