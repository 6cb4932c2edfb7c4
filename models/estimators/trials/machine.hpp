// Runs a model from date to date, for training. A trial's step takes one step of the model, wherever that path stands.
//
// With a control, the stretch up to each date is run twice: first on the mirror image of its draws, and then for real.
// Half the difference between the two outlooks has the mean 0, and follows the outcome closely. Taking the sum of those
// away leaves a small part of the outcome's variance.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "models/estimators/trials/carried_state.hpp"
#include "models/ir/copy.hpp"
#include "models/lower/learning/occasions.hpp"
#include "models/lower/lower.hpp"

namespace mcsim::estimators {

/// It is a model that was lowered with a subject, and whose column 0 is that subject's target.
struct Subject {
  /// Throws InputError.
  Subject(const Model& model, int subject, int level);

  ir::Program program;
  Occasions occasions;
  CarriedState state;
  std::vector<bool> are_totals;  ///< They are looked for only if a path can go on after it has acted.

 private:
  explicit Subject(LoweredModel lowered);
};

class TrialMachine : public ir::Copy {
 public:
  /// Call it once.
  ir::Program make();

 protected:
  struct Options {
    bool has_control = false;
    bool is_first_date_given = false;  ///< The draws up to it are part of what is known, so they have no control.
    bool keeps_state = false;          ///< The state after the last date is kept, even with no control.
    std::optional<int> horizon;        ///< The trial ends at this many dates, if the path has not ended before.
  };

  TrialMachine(ir::Builder& builder, const Subject& trained, const Options& options);

  /// Gives a number of the state that the trial starts from.
  virtual ir::Value start_at(ir::Value place) = 0;
  virtual void begin() = 0;
  /// Gives the Flag that says whether the path acts. `seen` holds the operands that occasions.hpp lists.
  virtual ir::Value choose(int site, const Values& seen) = 0;
  /// Records the columns, and gives their number.
  virtual int end() = 0;
  virtual ir::Value draw(const ir::Statement& s, const Values& x);

  /// Gives a site whose draws are independent of those of this statement.
  int partner_site(const ir::Statement& s);
  /// Calls visit(place, value) for each number of the present state, or of that which is kept.
  void for_each_number(bool is_kept, const std::function<void(ir::Value, ir::Value)>& visit);
  /// Emits the output of the path if it ended now. Nothing in that can fail.
  ir::Value emit_standing();
  ir::Value is_real() { return options_.has_control ? out.get(share_) >= 0 : 1.0; }

  const Subject& subject;
  ir::Variable dates{};      ///< It counts the dates that the real path has passed.
  ir::Variable has_ended{};  ///< If so, `outcome` is the output, with the occasions' sign.
  ir::Variable outcome{};
  ir::Variable outlook{};  ///< It is that at the latest date, or else the outcome.
  ir::Variable control{};

 private:
  struct Kept {
    std::vector<ir::Variable> variables;
    std::vector<ir::ArrayId> arrays;
  };

  void emit_scope(const ir::Block& block) override;
  ir::Value rewrite(const ir::Statement& s, const Values& x) override;
  void emit_start();
  void emit_turn();
  void note_outlook(ir::Value value);
  void pass_date();
  void keep_or_restore(ir::Value restores);

  const Options options_;
  Kept now_, kept_;  // The first variable of each is the number of the next step.
  /// The outlook at the next date counts in the control by this much: -1/2 on the mirror image, and then 1/2.
  ir::Variable share_{};
  ir::Variable has_outlook_{}, is_done_{};
  std::map<int, int> partner_sites_;
  double step_bound_ = ir::kMaxCount;
  bool may_fail_ = true;
  int columns_ = 0;
};

}  // namespace mcsim::estimators
