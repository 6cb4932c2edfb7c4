#include "models/lower/time/lone_step.hpp"

#include <algorithm>

namespace mcsim {
namespace {

class SplitCheck {
 public:
  explicit SplitCheck(Names& names) : names_(names) {}

  bool allows(const Statements& step) {
    // Each round may find more names that depend on dt. The last one finds none, and so judges every statement.
    for (std::size_t known = 0; known < on_dt_.size() + followers_.size();) {
      known = on_dt_.size() + followers_.size();
      is_sound_ = true;
      follow(step, {});
    }
    return is_sound_;
  }

 private:
  struct Reads {
    bool dt = false;        ///< It reads dt, or a local that is computed from it.
    bool follower = false;  ///< It reads a state that moves with dt.
  };

  Reads joined(Reads reads, const Expr& expr) {
    for (const std::string& name : names_.reached_by(expr)) {
      reads = {reads.dt || on_dt_.contains(name), reads.follower || followers_.contains(name)};
      is_sound_ = is_sound_ && name != "step_index";
    }
    return reads;
  }

  /// `x += 1` and `x = x + 1` add up over the runs, whereas `x = max(x, y)` and `y = x^2` only follow.
  bool adds_up(const Stmt& s) {
    const Expr& value = s.exprs[1];
    return s.kind == Stmt::Kind::Update ||
           (value.kind == Expr::Kind::Binary && names_.reached_by(value).contains(assigned_name(s).name));
  }

  /// `control` tells what the conditions around the statements read.
  void follow(const Statements& body, Reads control) {
    for (const Stmt& s : body) {
      Reads reads = control;
      for (std::size_t i = s.kind == Stmt::Kind::Assign ? 1 : 0; i < s.exprs.size(); ++i) {
        reads = joined(reads, s.exprs[i]);
      }
      follow(s.body, reads);
      follow(s.otherwise, reads);
      if (s.kind == Stmt::Kind::Tally) is_sound_ = is_sound_ && reads.dt;
      if (s.kind != Stmt::Kind::Assign && s.kind != Stmt::Kind::Update) continue;
      const std::string& name = assigned_name(s).name;
      const bool is_state = names_.is(name, Names::Kind::State);
      if (reads.dt && !is_state) on_dt_.insert(name);
      if (reads.dt || reads.follower) followers_.insert(name);
      if (is_state) is_sound_ = is_sound_ && (reads.dt || (reads.follower && !adds_up(s)));
    }
  }

  Names& names_;
  NameSet on_dt_{"dt"}, followers_;
  bool is_sound_ = true;
};

}  // namespace

bool can_split_step(const Statements& step, Names& names) {
  return names.find("dt") == nullptr && SplitCheck(names).allows(step);
}

}  // namespace mcsim
