#include "models/lower/reactions/ceilings.hpp"

#include <cmath>
#include <utility>
#include <vector>

namespace mcsim {

using ir::Value;

// A new window costs all the laws, so the waste that is allowed grows with their number.
Ceilings::Ceilings(ir::Builder& builder, const Network& network, const ReactionTime& time)
    : builder_(builder),
      network_(network),
      time_(time),
      members_(static_cast<double>(network.reactions_of(Network::Bounded).size())),
      window_(builder, time, builder.parameter(members_ / 8)),
      end_(builder.variable()),
      misses_(builder.variable()),
      is_passed_over_(builder.variable(ir::Type::Flag)) {
  std::vector<double> flags;
  for (const Network::Entry& entry : network.entries()) flags.push_back(entry.pace == Network::Bounded ? 1 : 0);
  is_bounded_ = host_tensor(builder, Shape::vector(network.size()), std::move(flags));
  builder.set(end_, time.now());
  builder.set(misses_, 0);
  builder.set(is_passed_over_, 0);
}

Value Ceilings::of(Value reaction) const {
  const auto propensity = [&](const auto& clock) {
    return network_.unchecked_propensity(reaction, network_.scope_of(Network::Bounded, clock));
  };
  const Value high = time_.bounds_over(time_.now(), builder_.get(end_), propensity).high;
  return select(high < HUGE_VAL, TimeWindow::widened(high), select(builder_.get(is_passed_over_), 0, HUGE_VAL));
}

Value Ceilings::emit_renewal(Value total, const ir::Builder::Emit& refill) const {
  const Value now = time_.now();
  const Value is_loose = (builder_.get(misses_) > builder_.parameter(4 * members_)) | !(total < HUGE_VAL);
  builder_.branch((now >= builder_.get(end_)) | is_loose, [&] {
    const auto sum = [&](const auto& clock) { return network_.total(Network::Bounded, clock); };
    Value end = builder_.parameter(time_.end().value_or(HUGE_VAL));
    window_.choose(end, sum);
    const Value is_narrowest = end - now <= 2 * TimeWindow::least_width(now);
    builder_.set(end_, end);
    builder_.set(misses_, 0);
    builder_.set(is_passed_over_, is_narrowest);
    // A negative propensity has a ceiling of 0, and is never picked, so it must be caught here.
    builder_.branch(!is_narrowest, [&] { sum(time_.clock_in_step([&] { return now + (end - now) / 2; })); });
    refill();
  });
  return builder_.get(end_);
}

Value Ceilings::accepts(Value reaction, Value ceiling, Value time, Value uniform) const {
  const Network::Scope scope = network_.scope_of(Network::Bounded, time_.clock_in_step([time] { return time; }));
  const Value propensity = network_.propensity(reaction, scope);
  builder_.fail_if(propensity > ceiling, TimeWindow::kUnbounded);
  const Value fires = uniform * ceiling < propensity;
  builder_.set(misses_, builder_.get(misses_) + !fires);
  return fires;
}

}  // namespace mcsim
