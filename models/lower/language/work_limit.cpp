#include "models/lower/language/work_limit.hpp"

#include <algorithm>

namespace mcsim {

double WorkLimit::set_limit(double max_steps) {
  limit_ = std::min(max_steps, ir::kMaxCount - 2);
  limit_value_ = builder_.parameter(limit_);
  return limit_;
}

void WorkLimit::charge(ir::Value turns, const Context& context) {
  const bool in_setup = builder_.is_in_setup();
  std::optional<ir::Variable>& counter = in_setup ? setup_turns_ : path_turns_;
  if (!counter) {
    counter = builder_.variable();
    if (in_setup) builder_.in_setup([&] { builder_.set(*counter, 0); });
  }
  const ir::Value total = builder_.get(*counter) + turns;
  builder_.set(*counter, total);
  check(context.clock && !in_setup ? total + context.clock->index() : total);
}

void WorkLimit::emit_start() {
  if (path_turns_) builder_.set(*path_turns_, 0);
}

void WorkLimit::emit_final_check(ir::Value steps) { check(path_turns_ ? builder_.get(*path_turns_) + steps : steps); }

void WorkLimit::check(ir::Value used) {
  if (used.is(0)) return;
  builder_.fail_if(used > limit_value_, kMessage, {{"max_steps", limit_value_}});
}

}  // namespace mcsim
