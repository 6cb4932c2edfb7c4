#include <bit>
#include <map>
#include <utility>

#include "models/ir/copy.hpp"
#include "models/ir/passes.hpp"

namespace mcsim::ir {
namespace {

class Simplifier : public Copy {
 public:
  Simplifier(Builder& out, const Program& source, bool keeps_messages)
      : Copy(out, source), keeps_messages_(keeps_messages), known_(source.variables.size()), left_(source.labels) {
    const auto note_break = [&](const Statement& s) {
      if (s.kind == Kind::Break) left_[s.target] = true;
    };
    for_each_statement(source.setup, note_break);
    for_each_path_statement(source, note_break);
  }

 private:
  /// A statement's kind, operation, target and operands.
  using Signature = std::vector<std::uint64_t>;

  /// What a block has learnt ends with it, and so does what was known of the variables that it set.
  void emit_scope(const Block& block) override {
    const std::size_t outer_variables = learnt_variables_.size();
    const std::size_t outer_signatures = learnt_signatures_.size();
    emit(block);
    for (; learnt_variables_.size() > outer_variables; learnt_variables_.pop_back()) {
      known_[learnt_variables_.back()].reset();
    }
    for (; learnt_signatures_.size() > outer_signatures; learnt_signatures_.pop_back()) {
      seen_.erase(learnt_signatures_.back());
    }
  }

  Value learn(int id, Value value) {
    learnt_variables_.push_back(id);
    return *(known_[id] = value);
  }

  /// The result of an earlier statement like this one, else that of make().
  template <class Make>
  Value merged(const Statement& s, std::span<const Value> x, const Make& make) {
    Signature signature{static_cast<std::uint64_t>(s.kind), static_cast<std::uint64_t>(s.op),
                        static_cast<std::uint64_t>(s.target)};
    for (const Value& value : x) {
      signature.push_back(value.operand().temp);
      signature.push_back(std::bit_cast<std::uint64_t>(value.operand().number));
    }
    if (const auto found = seen_.find(signature); found != seen_.end()) return found->second;
    const Value result = make();
    const auto entry = seen_.emplace(std::move(signature), result).first;
    if (s.kind == Kind::Fail || !result.is_uniform()) learnt_signatures_.push_back(entry);
    return result;
  }

  Value computed(const Statement& s, const Values& x) {
    if (s.op == Op::Parameter) return out.parameter(x[0]);
    if (s.op == Op::Index && x[1].is_literal()) {
      const auto loop = turn_limits_.find(x[0].operand().temp);
      if (loop != turn_limits_.end() && loop->second <= x[1].operand().number) return x[0];
    }
    if (s.op == Op::NotEqual && x[0].type() != Type::Real && !x[0].is_literal() &&
        x[0].operand().temp == x[1].operand().temp)
      return 0;
    if (s.op == Op::Select && x[1].type() == Type::Flag && x[2].type() == Type::Flag && !x[0].is_literal()) {
      if (x[1].is(1)) return computed({.op = Op::Or}, {x[0], x[2]});
      if (x[2].is(0)) return computed({.op = Op::And}, {x[0], x[1]});
    }
    return merged(s, x, [&] { return compute(s.op, x); });
  }

  /// The variables that are 0 before the loop and gain 1 in each turn, as a site's count of visits does.
  std::vector<int> turn_counters(const Statement& loop) const {
    std::map<int, int> times_set;
    for_each_statement(loop.body, [&](const Statement& s) { times_set[s.target] += s.kind == Kind::Set ? 1 : 0; });
    std::map<int, int> read_from;  // by temporary
    std::map<int, int> one_more_than;
    std::vector<int> counters;
    for (const Statement& s : loop.body) {
      if (s.kind == Kind::Get && known_[s.target] && known_[s.target]->is(0)) read_from[s.result] = s.target;
      if (s.kind == Kind::Compute && s.op == Op::WholeAdd && read_from.contains(s.operands[0].temp) &&
          s.operands[1].is_literal() && s.operands[1].number == 1) {
        one_more_than[s.result] = read_from[s.operands[0].temp];
      }
      if (s.kind != Kind::Set || times_set[s.target] != 1) continue;
      const auto found = one_more_than.find(s.operands[0].temp);
      if (found != one_more_than.end() && found->second == s.target) counters.push_back(s.target);
    }
    return counters;
  }

  void rewrite_loop(const Statement& s, Value count) {
    if (count.is(0)) return;
    if (count.is(1) && !left_[s.target]) {
      enter_loop(s, 0.0, {});
      return emit(s.body);
    }
    const std::vector<int> counters = turn_counters(s);
    for_each_statement(s.body, [&](const Statement& inner) {
      if (inner.kind == Kind::Set && !count.is(1)) known_[inner.target].reset();
    });
    out.loop(count, [&](Value turn, Label label) {
      enter_loop(s, turn, label);
      if (count.is_literal()) turn_limits_[turn.operand().temp] = count.operand().number;
      for (const int counter : counters) known_[counter] = turn;
      emit_scope(s.body);
    });
    for (const int counter : counters) known_[counter].reset();
  }

  Value rewrite(const Statement& s, const Values& x) override {
    const auto copied = [&] { return Copy::rewrite(s, x); };
    switch (s.kind) {
      case Kind::Compute:
        return computed(s, x);
      case Kind::StepIndex:
      case Kind::PathIndex:
      case Kind::Search:
        return merged(s, x, copied);
      case Kind::Load:
        return out.is_sealed(array_of(s)) ? merged(s, x, copied) : copied();
      case Kind::Get:
        return known_[s.target] ? *known_[s.target] : learn(s.target, copied());
      case Kind::Set:
        learn(s.target, x[0]);
        return copied();
      case Kind::If:
        if (!x[0].is_literal()) return copied();
        emit(x[0].is(0) ? s.otherwise : s.body);
        return {};
      case Kind::Loop:
        rewrite_loop(s, x[0]);
        return {};
      case Kind::Fail:
        return x[0].is(0) ? Value() : merged(s, std::span(x).first(1), [&] {
          return Copy::rewrite(s, keeps_messages_ ? x : Values{x[0]});
        });
      default:
        return copied();
    }
  }

  bool keeps_messages_;
  std::vector<std::optional<Value>> known_;  ///< by the source's variable
  std::vector<bool> left_;                   ///< whether a Break names the source's label
  std::map<Signature, Value> seen_;
  std::map<int, double> turn_limits_;  ///< the count of each loop that has a literal one, by its counter
  std::vector<int> learnt_variables_;
  std::vector<std::map<Signature, Value>::iterator> learnt_signatures_;
};

}  // namespace

Program simplify(const Program& program) { return rewritten<Simplifier>(program, false); }

Program simplify_keeping_messages(const Program& program) { return rewritten<Simplifier>(program, true); }

}  // namespace mcsim::ir
