#include "models/lower/language/lets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "models/lower/language/calls.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/language/lookup.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

/// Holds the lets that were computed at one place.
struct LetValues {
  struct Known {
    std::optional<Tensor> value;  ///< A long vector that is not worth storing has none.
    std::optional<Value> fault;   ///< If it is 0 or more, whoever reads the let meets the failure of that number.
  };
  std::map<std::string, Known> known;
  Context where;  ///< Its own `lets` are those that were computed earlier.
};

namespace {

/// A call may hide a loop, so it counts as this many operations.
constexpr double kCostOfCall = 32;
/// A let that a path may not need, or that takes room, is shared only if that saves this much.
constexpr double kWorthwhileSaving = 256;
/// Each call of a path function has draws of its own, so sharing one can change a seed's numbers. It is a last resort.
constexpr double kWorthwhileWithPathFunction = 16'384;
/// A read in a comprehension counts as this many, and a repeated one as enough to be worthwhile.
constexpr double kReadsInComprehension = 16, kRepeatedReads = 2 * kWorthwhileSaving;
/// A longer chain of lets is cut, since the lowering of each one takes room on the stack.
constexpr int kLongestChain = 16;

const LetValues::Known* find_known(const std::string& name, const Context& context) {
  for (const LetValues* lets = context.lets.get(); lets != nullptr; lets = lets->where.lets.get()) {
    const auto found = lets->known.find(name);
    if (found == lets->known.end()) continue;
    const auto& [value, fault] = found->second;
    const Context& where = lets->where;
    const bool is_uniform = !value || (value->is_uniform() && fault.value_or(0).is_uniform());
    const bool sees_same = where.clock == context.clock && where.state == context.state &&
                           where.increments == context.increments && where.on_path == context.on_path;
    // Code that has moved to setup sees only uniform values.
    if (!is_uniform && context.builder().is_in_setup()) continue;
    if (sees_same || (is_uniform && context.lowering->lets.traits(name).is_fixed())) return &found->second;
  }
  return nullptr;
}

/// Finds the lets that some expressions reach, and that the context does not know yet.
class LetGraph {
 public:
  struct Node {
    const Expr* name = nullptr;
    double reads = 0;
    bool is_certain = false;
    int chain = 0;                              ///< Lowering it would go through this many lets.
    std::vector<std::pair<Node*, bool>> needs;  ///< The flag says that every evaluation reads that let.
  };

  LetGraph(const LetReaders& readers, const Context& context) : context_(context), names_(context.lowering->names) {
    for (const Expr* expr : readers.certain) walk(*expr, root_, true, 1);
    for (const Expr* expr : readers.possible) walk(*expr, root_, false, 1);
    for (const Expr* expr : readers.repeated) walk(*expr, root_, false, kRepeatedReads);
    std::set<const Node*> entered;
    for (std::vector<std::pair<Node*, std::size_t>> trail{{&root_, 0}}; !trail.empty();) {
      Node& node = *trail.back().first;
      if (const std::size_t next = trail.back().second++; next == node.needs.size()) {
        order_.push_back(&node);
        trail.pop_back();
      } else if (Node* needed = node.needs[next].first; entered.insert(needed).second) {
        walk(*names_.let_named_by(*needed->name), *needed, true, 1);
        trail.emplace_back(needed, 0);
      }
    }
    for (std::size_t i = order_.size(); i-- > 0;) {
      for (const auto& [needed, always] : order_[i]->needs) needed->is_certain |= always && order_[i]->is_certain;
    }
    order_.pop_back();
  }

  /// Each let comes after those that it needs.
  const std::vector<Node*>& order() const { return order_; }

 private:
  bool is_hidden(const std::string& name, const Node& reader) const {
    if (std::ranges::count(bound_, name) > 0 || (context_.increments && context_.increments->contains(name)))
      return true;
    return &reader == &root_ &&
           (find_binding(name, context_) != nullptr || (context_.frame && context_.frame->locals.contains(name)));
  }

  void walk(const Expr& expr, Node& reader, bool always, double reads) {
    using Kind = Expr::Kind;
    if (names_.let_named_by(expr) != nullptr && !is_hidden(expr.name, reader) && !find_known(expr.name, context_)) {
      Node& node = nodes_.try_emplace(expr.name, Node{&expr}).first->second;
      node.reads += reads;
      reader.needs.emplace_back(&node, always);
    }
    // The arguments of a path function are evaluated all along the path, and not here.
    if (expr.kind == Kind::Call && is_path_function_call(expr, context_)) return;
    for (std::size_t i = 0; i < expr.args.size(); ++i) {
      if (expr.kind == Kind::Comprehension && i != 1) {
        bound_.push_back(expr.name);
        walk(expr.args[i], reader, false, reads * kReadsInComprehension);
        bound_.pop_back();
        continue;
      }
      const bool branches = expr.kind == Kind::And || expr.kind == Kind::Or || expr.kind == Kind::Conditional;
      const bool may_be_skipped = branches ? i > 0 : expr.kind == Kind::Compare && i > 1;
      walk(expr.args[i], reader, always && !may_be_skipped, reads);
    }
  }

  const Context& context_;
  const Names& names_;
  Node root_{.is_certain = true};
  std::map<std::string, Node> nodes_;
  std::vector<Node*> order_;
  std::vector<std::string> bound_;
};

}  // namespace

Context Lets::shared_by(const LetReaders& readers, const Context& context) {
  if (lowering_.model.lets.empty()) return context;
  const LetGraph graph(readers, context);
  if (graph.order().empty()) return context;
  const auto values = std::make_shared<LetValues>(LetValues{{}, context});
  Context sharing = context;
  sharing.lets = values;
  for (LetGraph::Node* let : graph.order()) {
    const Expr& name = *let->name;
    if (++lowering_.visits > kMaxExpressionVisits) ir::throw_too_large(name.at);
    for (const auto& [needed, always] : let->needs) let->chain = std::max(let->chain, needed->chain);
    const Traits& does = traits(name.name);
    const double least_saving = does.looks_back ? kWorthwhileWithPathFunction : kWorthwhileSaving;
    const bool is_worthwhile = ++let->chain > kLongestChain || (let->reads - 1) * does.cost > least_saving;
    const bool is_free = let->is_certain && let->reads > 1 && !does.looks_back;
    const bool can_share = (let->is_certain || !does.may_not_end) && (context.observers || !does.looks_back) &&
                           !lowering_.names.reaches_any(name, readers.changing);
    if (!can_share || !(is_worthwhile || is_free)) continue;

    LetValues::Known known;
    const auto emit = [&] {
      Context inner = let->is_certain ? sharing : sharing.guarded();
      inner.is_within_expression = true;
      const Tensor value = lower(name, std::move(inner));
      const bool is_stored = is_worthwhile && value.shape().size() <= kMaxPathVector;
      if (is_stored || !value.is_lazy()) known.value = value.stored(lowering_.builder);
    };
    if (let->is_certain) {
      emit();
    } else {
      known.fault = emit_without_failing(emit);
    }
    if (known.value) let->chain = 0;
    values->known.emplace(name.name, std::move(known));
  }
  return values->known.empty() ? context : sharing;
}

Tensor Lets::read(const Expr& name, const Context& context) {
  if (const LetValues::Known* known = find_known(name.name, context); known != nullptr && known->value) {
    if (known->fault) lowering_.builder.fail_if(*known->fault >= 0, faults_, *known->fault);
    return *known->value;
  }
  Context inner = context;
  inner.is_within_expression = false;
  return lower(name, std::move(inner));
}

Tensor Lets::lower(const Expr& name, Context context) {
  const auto same = [&](const Expr* outer) { return outer->kind == Expr::Kind::Name && outer->name == name.name; };
  if (std::ranges::any_of(context.calls, same)) {
    throw InputError(name.at, fmt::format("let '{}' depends on itself: a cycle", name.name));
  }
  context.no_draws = "a let";
  context.bindings = nullptr;
  context.frame = nullptr;
  context.calls.push_back(&name);
  return lower_expression(*lowering_.names.let_named_by(name), context);
}

/// Operations are total, so code may run on past a failure. If it can meet one, this gives the first one's number, or
/// -1.
std::optional<Value> Lets::emit_without_failing(const ir::Builder::Emit& emit) {
  ir::Builder& builder = lowering_.builder;
  std::optional<ir::Variable> fault;
  ir::Block block = builder.capture([&] { defer_failures(builder.capture(emit), fault); });
  if (fault) builder.set(*fault, -1);
  builder.append(std::move(block));
  return fault ? std::optional(builder.get(*fault)) : std::nullopt;
}

void Lets::defer_failures(ir::Block block, std::optional<ir::Variable>& fault) {
  ir::Builder& builder = lowering_.builder;
  for (ir::Statement& s : block) {
    for (ir::Block* inner : {&s.body, &s.otherwise}) {
      if (!inner->empty()) *inner = builder.capture([&] { defer_failures(std::move(*inner), fault); });
    }
    if (s.kind != ir::Statement::Kind::Fail || builder.program().origins[s.origin].message == WorkLimit::kMessage) {
      builder.append({std::move(s)});
      continue;
    }
    const bool is_of_another_let = builder.program().origins[s.origin].cases == faults_;
    const Value which = is_of_another_let ? Value(&builder, s.operands.back()) : static_cast<double>(faults_->size());
    if (!is_of_another_let) faults_->push_back(builder.program().origins[s.origin]);
    if (!fault) fault = builder.variable(ir::Type::Whole);
    const Value earlier = builder.get(*fault);
    builder.set(*fault, select(Value(&builder, s.operands[0]) & (earlier < 0), which, earlier));
  }
}

double Lets::own_cost(const Expr& expr) {
  double cost = expr.kind == Expr::Kind::Call || expr.ops == std::vector{Operator::MatMul} ? kCostOfCall : 1;
  for (const Expr& part : expr.args) cost += own_cost(part);
  return cost;
}

Lets::Traits Lets::own_traits(const std::string& name) {
  using Kind = Names::Kind;
  const Names& names = lowering_.names;
  const Expr callee{.kind = Expr::Kind::Call, .name = name.ends_with('(') ? name.substr(0, name.size() - 1) : ""};
  const bool is_builtin_value = names.find(name) == nullptr && callee.name.empty();
  Traits own{
      .reads_path = names.is(name, Kind::Input) || names.is(name, Kind::State),
      .reads_time = name == "dt" || names.is(name, Kind::Noise) || (is_builtin_value && name != "pi" && name != "inf"),
      .looks_back = is_path_function_call(callee, lowering_.constants())};
  const auto note_range = [&](const Expr& node) {
    const auto is_plain = [&](const Expr& x) {
      return x.kind == Expr::Kind::Number || (x.kind == Expr::Kind::Call && x.name == "len");
    };
    if (node.kind != Expr::Kind::Call || node.name != "range" || std::ranges::all_of(node.args, is_plain)) return;
    for_each_free_name(node, {}, [&](const Expr& x) {
      own.may_not_end = own.may_not_end || (x.kind == Expr::Kind::Name && !names.is(x.name, Kind::Parameter));
    });
  };
  if (const Expr* value = names.let_named_by({.kind = Expr::Kind::Name, .name = name})) {
    own.cost = own_cost(*value);
    for_each_free_name(*value, {}, [&](const Expr& node) {
      note_range(node);
      if (names.let_named_by(node) != nullptr) own.cost = std::min(own.cost + traits_[node.name].cost, 1e100);
    });
  }
  if (!names.is(callee.name, Kind::Function)) return own;
  for_each_stmt(lowering_.model.functions[names.find(callee.name)->index].body, [&](const Stmt& s) {
    own.may_not_end = own.may_not_end || s.kind == Stmt::Kind::While;
    for (const Expr& expr : s.exprs) for_each_free_name(expr, {}, note_range);
  });
  return own;
}

const Lets::Traits& Lets::traits(const std::string& name) {
  Names& names = lowering_.names;
  const auto find = [&](const std::string& next) {
    Traits all = own_traits(next);
    for (const std::string& used : names.used_by(next)) {
      const Traits& part = traits_[used];
      for (bool Traits::*flag : {&Traits::reads_path, &Traits::reads_time, &Traits::looks_back, &Traits::may_not_end}) {
        all.*flag = all.*flag || part.*flag;
      }
    }
    traits_[next] = all;
  };
  names.visit_in_order(
      name, Names::Through::LetsAndFunctions, [&](const std::string& next) { return traits_.try_emplace(next).second; },
      find);
  return traits_.at(name);
}

}  // namespace mcsim
