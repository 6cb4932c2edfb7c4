#include "validation/reference/interpreter.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "validation/reference/turns.hpp"

namespace mcsim::reference {
namespace {

using NodeKind = Node::Kind;

/// In units of work: a draw, and one that may need a quantile.
constexpr std::uint64_t kDrawWork = 6, kQuantileWork = 100;

/// The numbers of a range(), which are not stored.
struct Turns {
  double first = 0, stride = 1, count = 0;
  double at(double turn) const { return first + turn * stride; }
};

Turns turns_of(std::span<const Value> x) {
  for (const Value& bound : x) {
    if (std::fmod(bound.number(), 1) != 0) throw PathFailure("an argument of range() is not a whole number");
  }
  const double first = x.size() > 1 ? x[0].number() : 0;
  const double stride = x.size() > 2 ? x[2].number() : 1;
  if (stride == 0) throw PathFailure("the step of range() is 0");
  return {first, stride, std::max(0.0, std::ceil((x[x.size() > 1 ? 1 : 0].number() - first) / stride))};
}

}  // namespace

Interpreter::Interpreter(const Script& script) : script_(script) {
  if (script.jitter != 0) jitter_.restart(script.jitter, 0);
}

void Interpreter::start_path() {
  slots.resize(script_.slots);
  set_time(script_.grid.first().t, script_.steps_by_firings() ? 0 : script_.grid.slack(script_.grid.first().t));
  slots[kDtSlot] = script_.grid.nominal_step();
  slots[kStepIndexSlot] = 0;
  memories.assign(script_.watches.size(), {});
  deposits.clear();
  stack_.clear();
  stopped = false;
  steps_ = 0;

  std::vector<std::vector<Level>> levels;
  levels.reserve(script_.copulas.size());
  for (const Copula& copula : script_.copulas) levels.push_back(copula.sample(random));
  for (const Variable& variable : script_.variables) {
    drawn_ = variable.copula >= 0 ? variable.start : nullptr;
    if (drawn_) levels_ = &levels[variable.copula][variable.member];
    Value& value = slots[variable.slot] = evaluate(*variable.start);
    if (std::ranges::any_of(value.elements(), [](double x) { return std::isnan(x); })) {
      throw PathFailure("'" + variable.name + "' is not a number", variable.start->at);
    }
    if (guide && !variable.is_state) guide->show(variable, value);
  }
}

void Interpreter::count_step() {
  if (++steps_ > max_steps) throw PathFailure("the path has taken more than max_steps steps");
  check_budget();
}

void Interpreter::check_budget() const {
  if (static_cast<double>(work) > most_work || (interrupt && interrupt->load(std::memory_order_relaxed)))
    throw Interrupted();
}

void Interpreter::check_pending(double count) const {
  if (count > script_.max_pending) throw PathFailure("more than run.max_pending firings are pending");
}

double Interpreter::time_after(const Node& wait) {
  const double length = evaluate(wait).number();
  if (!(length >= 0)) throw PathFailure("a delay is negative or not a number", wait.at);
  return slots[kTimeSlot].number() + length;
}

Value Interpreter::evaluate(const Node& node) {
  ++work;
  if (node.kind == NodeKind::Constant) return node.value;
  if (node.kind == NodeKind::Variable) return slots[node.id];
  const Standstill still(*this);
  if (node.let >= std::ssize(lets_)) lets_.resize(script_.lets);
  if (node.let >= 0 && lets_[node.let].first == moment_) return lets_[node.let].second;
  try {
    Value value = compute(node);
    if (node.let >= 0) lets_[node.let] = {moment_, value};
    if (!value.is_number()) work += 8 + value.size();
    return value;
  } catch (PathFailure& failure) {
    if (!failure.at.file) failure.at = node.at;
    throw;
  }
}

Interpreter::Supposition::Supposition(Interpreter& in)
    : in_(in),
      slots_(in.slots),
      memories_(in.memories),
      stopped_(in.stopped),
      steps_(in.steps_),
      stack_size_(in.stack_.size()) {
  in_.is_supposing_ = true;
  in_.work += 8 + slots_.size() + 4 * memories_.size();
}

Interpreter::Supposition::~Supposition() {
  in_.slots = std::move(slots_);
  in_.memories = std::move(memories_);
  in_.stopped = stopped_;
  in_.steps_ = steps_;
  in_.stack_.resize(stack_size_);
  in_.is_supposing_ = false;
}

Value Interpreter::evaluate_or_nan(const Node& node) {
  try {
    return evaluate(node);
  } catch (const PathFailure&) {
    return std::nan("");
  }
}

Value Interpreter::evaluate_undisturbed(const Node& node) {
  struct Restore {
    bool& flag;
    ~Restore() { flag = false; }
  };
  const Restore restore{is_undisturbed_ = true};
  return evaluate(node);
}

void Interpreter::find_sides(const Node& node, Vector& sides) {
  const std::size_t base = stack_.size();
  sides_ = &sides;
  try {
    evaluate_undisturbed(node);
  } catch (const PathFailure&) {
    stack_.resize(base);  // The path fails only if it comes to that time in this state.
  }
  sides_ = nullptr;
}

void Interpreter::pass_turn(const Node& node, std::span<Value> operands, double pace) {
  if (pace > 0 && time_slack_ > 0) snap(node, operands, pace * time_slack_);
  if (sides_ && !node.has(kFlowing)) note_sides(node, operands, *sides_);
}

Value Interpreter::operand(const Node& node) {
  if (script_.jitter == 0 || is_undisturbed_) return evaluate(node);
  return elementwise(evaluate(node), [&](double x) {
    const bool exact = x == std::floor(x) && std::abs(x) < 0x1p53;
    return exact ? x : x * (1 + wobble() * 0x1p-50);
  });
}

Value Interpreter::compute(const Node& node) {
  const auto holds = [&](int i) { return is_true(evaluate(*node.args[i]).number()); };
  switch (node.kind) {
    case NodeKind::Negate:
      return elementwise(evaluate(*node.args[0]), [](double x) { return -x; });
    case NodeKind::Not:
      return elementwise(evaluate(*node.args[0]), [](double x) { return !is_true(x); });
    case NodeKind::Binary: {
      std::array x = {operand(*node.args[0]), operand(*node.args[1])};
      if (node.ops[0] == Operator::MatMul) work += x[0].size();
      if (node.turns_in_time()) pass_turn(node, x, node.args[0]->pace);
      return operate(node.ops[0], x[0], x[1]);
    }
    case NodeKind::Compare:
      return compare(node);
    case NodeKind::And:
    case NodeKind::Or: {
      Value first = evaluate(*node.args[0]);
      return is_true(first.number()) == (node.kind == NodeKind::Or) ? first : evaluate(*node.args[1]);
    }
    case NodeKind::Conditional:
      return spread(evaluate(*node.args[holds(0) ? 1 : 2]), node.value);
    case NodeKind::Index:
      return index(node);
    case NodeKind::Call:
      for (const Node* statement : node.args) {
        if (execute(*statement) == Flow::Return) break;
      }
      return spread(returned_, node.value);
    case NodeKind::PathFunction:
      return recall(node);
    case NodeKind::MeanValue:
      return read_mean(node);
    default:
      return with_arguments(node);
  }
}

Value Interpreter::with_arguments(const Node& node) {
  const std::size_t base = stack_.size();
  const bool rounds = node.kind == NodeKind::Builtin || node.kind == NodeKind::Lookup;
  if (node.kind == NodeKind::Comprehension) {
    execute(*node.args[0]);
  } else {
    for (const Node* argument : node.args) stack_.push_back(rounds ? operand(*argument) : evaluate(*argument));
  }
  const auto x = std::span(stack_).subspan(base);
  if (node.turns_in_time()) pass_turn(node, x, node.args[0]->pace);
  Value result;
  if (node.kind == NodeKind::Builtin) {
    result = apply_builtin(node, x);
    if (node.reduces_items) result = spread(result, node.value);  // there may have been no items
    work += x[0].size();
  } else if (node.kind == NodeKind::Lookup) {
    const Lookup& table = *node.lookup;
    result = x.size() == 1 ? elementwise(x[0], [&](double a) { return table.at(a); })
                           : elementwise(x[0], x[1], [&](double a, double b) { return table.at(a, b); });
  } else if (node.kind == NodeKind::Draw) {
    result = draw(node, x, &node == drawn_ ? levels_ : nullptr);
  } else if (node.kind == NodeKind::Range) {
    const Turns turns = turns_of(x);
    result = tabulate(Value(Vector(static_cast<std::size_t>(turns.count))),
                      [&](std::size_t i) { return turns.at(static_cast<double>(i)); });
  } else {
    result = stack(x);
  }
  stack_.resize(base);
  return result;
}

Value Interpreter::compare(const Node& node) {
  Value left = operand(*node.args[0]);
  Value all = 1;
  for (std::size_t i = 0; i < node.ops.size() && !(all.is_number() && all.number() == 0); ++i) {
    std::array x = {std::move(left), operand(*node.args[i + 1])};
    if (node.turns_in_time()) pass_turn(node, x, node.args[i]->pace + node.args[i + 1]->pace);
    all = operate(Operator::Multiply, all, operate(node.ops[i], x[0], x[1]));
    left = std::move(x[1]);
  }
  return all;
}

Value Interpreter::index(const Node& node) {
  const Value whole = evaluate(*node.args[0]);
  const std::size_t row = checked_index(evaluate(*node.args[1]).number(), whole.length());
  if (node.args.size() == 2) return whole.item(row);
  return whole[row * whole.columns() + checked_index(evaluate(*node.args[2]).number(), whole.columns())];
}

Value Interpreter::draw(const Node& node, std::span<const Value> arguments, const Level* levels) {
  const Distribution& distribution = *node.distribution;
  const std::optional<Level> level = levels ? std::optional(*levels) : std::nullopt;
  if (!distribution.is_elementwise()) {
    // Only plain resampling does not go through all of its data.
    const bool resamples = !level && arguments.size() == 1 && distribution.arguments()[0] == "data";
    for (const Value& argument : arguments) work += kDrawWork + (resamples ? 0 : argument.size() * (level ? 8 : 1));
    const Value own = distribution.sample_whole(arguments, random, level);
    return guide ? elementwise(own, [&](double x) { return guided(node.id, x); }) : own;
  }
  const Value number;
  const Value* shape = &number;
  for (const Value& argument : arguments) shape = &wider(*shape, argument);
  return tabulate(*shape, [&](std::size_t i) {
    const Law law = distribution.law(arguments, i);
    work += level || law.lower > -kInfinity || law.upper < kInfinity ? kQuantileWork : kDrawWork;
    const double own = level ? law.quantile(levels[i]) : law.sample(random);
    if (!guide) return own;
    Vector numbers;
    for (const Value& argument : arguments) numbers.push_back(argument[i]);
    return guide->draw(node.id, distribution.arguments(), numbers, own);
  });
}

Value Interpreter::recall(const Node& node) {
  const Watch& watch = script_.watches[node.id];
  if (const auto& failure = memories[node.id].failure) throw PathFailure(*failure);
  const std::optional<Value>& seen = memories[node.id].value;
  if (!seen) return evaluate(*watch.value);  // an at() whose time has not come, or a mean over no steps
  if (watch.kind == Watch::Kind::Mean) {
    const double weight = script_.averages_over_time() ? slots[kTimeSlot].number() - script_.grid.first().t
                                                       : slots[kStepIndexSlot].number();
    return weight > 0 ? operate(Operator::Divide, *seen, weight) : evaluate(*watch.value);
  }
  if (watch.kind != Watch::Kind::FirstTime || node.args.empty()) return *seen;
  return elementwise(*seen, evaluate(*node.args[0]), [](double t, double never) { return std::isinf(t) ? never : t; });
}

Value Interpreter::read_mean(const Node& node) {
  Value value = evaluate(*node.args[0]);
  if (value.number() == kInfinity && !is_supposing_)
    throw PathFailure("a conditional mean is read before its first time");
  return value;
}

Interpreter::Flow Interpreter::execute(const Node& node) {
  ++work;
  try {
    switch (node.kind) {
      case NodeKind::Block:
        for (const Node* statement : node.args) {
          if (const Flow flow = execute(*statement); flow != Flow::Next) return flow;
        }
        break;
      case NodeKind::Bind:
        slots[node.id] = evaluate(*node.args[0]);
        break;
      case NodeKind::Assign:
        assign(node);
        break;
      case NodeKind::If:
        return execute(*node.args[is_true(evaluate(*node.args[0]).number()) ? 1 : 2]);
      case NodeKind::Break:
        return Flow::Break;
      case NodeKind::Continue:
        return Flow::Continue;
      case NodeKind::Stop:
        stopped = true;
        return Flow::Return;
      case NodeKind::Return:
        returned_ = evaluate(*node.args[0]);
        return Flow::Return;
      case NodeKind::Yield:
        stack_.push_back(evaluate(*node.args[0]));
        break;
      case NodeKind::Tally:
        if (!is_supposing_) tally(node);
        break;
      default:
        return loop(node);
    }
  } catch (PathFailure& failure) {
    if (!failure.at.file) failure.at = node.at;
    throw;
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::loop(const Node& node) {
  const Node& head = *node.args[0];
  const bool is_while = node.kind == NodeKind::While;
  Turns turns;
  Value items;
  if (head.kind == NodeKind::Range) {
    std::vector<Value> bounds;
    bounds.reserve(head.args.size());
    for (const Node* bound : head.args) bounds.push_back(evaluate(*bound));
    turns = turns_of(bounds);
  } else if (!is_while) {
    items = evaluate(head);
    turns.count = static_cast<double>(items.length());
  }
  for (std::size_t turn = 0; is_while ? is_true(evaluate(head).number()) : turn < turns.count; ++turn) {
    count_step();
    if (!is_while) slots[node.id] = items.is_number() ? turns.at(static_cast<double>(turn)) : items.item(turn);
    const Flow flow = execute(*node.args[node.args.size() == 2 ? 1 : 1 + turn]);
    if (flow == Flow::Return) return flow;
    if (flow == Flow::Break) break;
  }
  return Flow::Next;
}

void Interpreter::assign(const Node& node) {
  const Value value = node.ops.empty() ? evaluate(*node.args[0]) : operand(*node.args[0]);
  Value& target = slots[node.id];
  if (node.args.size() == 1) {
    target = node.ops.empty() ? spread(value, wider(target, node.value)) : operate(node.ops[0], target, value);
    if (!target.is_number()) work += 8 + target.size();
    return;
  }
  std::size_t count = target.is_matrix() ? target.columns() : 1;
  std::size_t first = count * checked_index(evaluate(*node.args[1]).number(), target.length());
  if (node.args.size() == 3) first += checked_index(evaluate(*node.args[2]).number(), std::exchange(count, 1));
  const auto elements = target.writable().subspan(first, count);
  for (std::size_t i = 0; i < count; ++i) {
    elements[i] = node.ops.empty() ? value[i] : operate(node.ops[0], elements[i], value[i]);
  }
}

void Interpreter::tally(const Node& node) {
  Vector numbers;  // the position, then the weight
  for (const Node* argument : node.args) {
    const Value value = operand(*argument);
    numbers.insert(numbers.end(), value.elements().begin(), value.elements().end());
  }
  const auto& axes = script_.tallies[node.id].axes;
  const double weight = numbers.size() > axes.size() ? numbers.back() : 1;
  if (!std::isfinite(weight)) throw PathFailure("the weight of a tally is not finite");
  double bin = 0, bins = 1;
  bool inside = true;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto& [low, high, count, edges] = axes[i];
    if (std::isnan(numbers[i])) throw PathFailure("the position of a tally is not a number");
    inside = inside && numbers[i] >= low && numbers[i] <= high;
    const double place = edges.empty()
                             ? std::floor((numbers[i] - low) * count / (high - low))
                             : static_cast<double>(std::ranges::upper_bound(edges, numbers[i]) - edges.begin() - 1);
    bin = bin * count + std::min(count - 1, place);
    bins *= count;
  }
  deposits[{node.id, static_cast<int>(inside ? bin : bins)}] += weight;
  work += 10;
}

}  // namespace mcsim::reference
