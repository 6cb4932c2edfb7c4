#include <bit>
#include <map>
#include <utility>

#include "models/ir/builder.hpp"
#include "models/ir/passes.hpp"

namespace mcsim::ir {
namespace {

class Simplifier {
 public:
  explicit Simplifier(const Program& source)
      : source_(source),
        temps_(source.temps.size()),
        known_(source.variables.size()),
        labels_(source.labels),
        left_(source.labels) {}

  Program run() {
    Program& program = out_.program();
    program.origins = source_.origins;
    program.probes = source_.probes;
    program.columns = source_.columns;
    program.tally_sizes = source_.tally_sizes;
    const auto note_break = [&](const Statement& s) {
      if (s.kind == Statement::Kind::Break) left_[s.target] = true;
    };
    for_each_statement(source_.setup, note_break);
    for_each_path_statement(source_, note_break);

    scoped(source_.setup);
    for (const auto& [old_id, array] : arrays_) out_.seal(array);
    out_.in_path(program.init, [&] { scoped(source_.init); });
    out_.in_path(program.step, [&] { scoped(source_.step); });
    out_.in_path(program.finish, [&] { scoped(source_.finish); });
    program.steps = mapped(source_.steps).operand();
    if (source_.stopped) program.stopped = static_cast<int>(variable(*source_.stopped));
    if (source_.reported_steps) program.reported_steps = static_cast<int>(variable(*source_.reported_steps));
    return std::move(program);
  }

 private:
  /// A statement's kind, operation, target and operands.
  using Signature = std::vector<std::uint64_t>;

  Value mapped(Operand operand) const { return operand.is_literal() ? Value(operand.number) : temps_[operand.temp]; }

  template <class Id, class Make>
  static Id renamed(std::map<int, Id>& names, int old_id, const Make& make) {
    const auto found = names.find(old_id);
    return found != names.end() ? found->second : names[old_id] = make();
  }

  Variable variable(int id) {
    return renamed(variables_, id, [&] { return out_.variable(source_.variables[id]); });
  }

  ArrayId array(int id) {
    return renamed(arrays_, id, [&] {
      const Array& old = source_.arrays[id];
      const ArrayId made = old.data ? out_.data(old.data) : out_.array(old.size);
      out_.program().arrays.back().shared = old.shared;
      return made;
    });
  }

  /// What a block has learnt ends with it, and so does what was known of the variables that it set.
  void scoped(const Block& block) {
    const std::size_t outer_variables = learnt_variables_.size();
    const std::size_t outer_signatures = learnt_signatures_.size();
    for (const Statement& statement : block) rewrite(statement);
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

  /// The result of an earlier statement like this one, else that of emit().
  template <class Emit>
  Value merged(const Statement& s, std::span<const Value> x, const Emit& emit) {
    Signature signature{static_cast<std::uint64_t>(s.kind), static_cast<std::uint64_t>(s.op),
                        static_cast<std::uint64_t>(s.target)};
    for (const Value& value : x) {
      signature.push_back(value.operand().temp);
      signature.push_back(std::bit_cast<std::uint64_t>(value.operand().number));
    }
    if (const auto found = seen_.find(signature); found != seen_.end()) return found->second;
    const Value result = emit();
    const auto entry = seen_.emplace(std::move(signature), result).first;
    if (s.kind == Statement::Kind::Fail || !result.is_uniform()) learnt_signatures_.push_back(entry);
    return result;
  }

  Value computed(const Statement& s, std::vector<Value> x) {
    if (s.op == Op::Parameter) return out_.parameter(x[0]);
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
    using Kind = Statement::Kind;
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
      temps_[s.result] = 0.0;
      for (const Statement& statement : s.body) rewrite(statement);
      return;
    }
    const std::vector<int> counters = turn_counters(s);
    for_each_statement(s.body, [&](const Statement& inner) {
      if (inner.kind == Statement::Kind::Set && !count.is(1)) known_[inner.target].reset();
    });
    out_.loop(count, [&](Value turn, Label label) {
      temps_[s.result] = turn;
      labels_[s.target] = label;
      if (count.is_literal()) turn_limits_[turn.operand().temp] = count.operand().number;
      for (const int counter : counters) known_[counter] = turn;
      scoped(s.body);
    });
    for (const int counter : counters) known_[counter].reset();
  }

  void rewrite(const Statement& s) {
    using Kind = Statement::Kind;
    const Builder::At at(out_, s.origin);
    std::vector<Value> x;
    x.reserve(s.operands.size());
    for (const Operand& operand : s.operands) x.push_back(mapped(operand));
    switch (s.kind) {
      case Kind::Compute:
        temps_[s.result] = computed(s, std::move(x));
        break;
      case Kind::StepIndex:
        temps_[s.result] = merged(s, x, [&] { return out_.step_index(); });
        break;
      case Kind::PathIndex:
        temps_[s.result] = merged(s, x, [&] { return out_.path_index(); });
        break;
      case Kind::Get:
        temps_[s.result] = known_[s.target] ? *known_[s.target] : learn(s.target, out_.get(variable(s.target)));
        break;
      case Kind::Set:
        out_.set(variable(s.target), learn(s.target, x[0]));
        break;
      case Kind::Load: {
        const auto load = [&] { return out_.load(array(s.target), x[0]); };
        temps_[s.result] = out_.is_sealed(array(s.target)) ? merged(s, x, load) : load();
        break;
      }
      case Kind::Store:
        out_.store(array(s.target), x[0], x[1]);
        break;
      case Kind::Search:
        temps_[s.result] = merged(s, x, [&] { return out_.search(array(s.target), x[0]); });
        break;
      case Kind::Draw: {
        const int site = renamed(sites_, s.target, [&] { return out_.site(source_.sites[s.target]); });
        temps_[s.result] = out_.draw(s.law, site, x[0], x[1], std::span(x).subspan(2));
        break;
      }
      case Kind::If:
        if (x[0].is_literal()) {
          for (const Statement& statement : x[0].is(0) ? s.otherwise : s.body) rewrite(statement);
        } else {
          out_.branch(
              x[0], [&] { scoped(s.body); }, [&] { scoped(s.otherwise); });
        }
        break;
      case Kind::Loop:
        rewrite_loop(s, x[0]);
        break;
      case Kind::Break:
        out_.leave(labels_[s.target]);
        break;
      case Kind::Fail:
        if (x[0].is(0)) break;
        merged(s, std::span(x).first(1), [&] { return out_.emit({.kind = Kind::Fail, .operands = {x[0].operand()}}); });
        break;
      case Kind::Record:
        out_.record(x[0], x[1]);
        break;
      case Kind::Tally:
        out_.tally(s.target, x[0], x[1]);
        break;
      case Kind::Trace:
        out_.trace(s.target, x);
        break;
    }
  }

  const Program& source_;
  Builder out_;
  // By the source's numbers.
  std::vector<Value> temps_;
  std::vector<std::optional<Value>> known_;
  std::vector<Label> labels_;
  std::vector<bool> left_;  ///< whether a Break names the label
  std::map<int, Variable> variables_;
  std::map<int, ArrayId> arrays_;
  std::map<int, int> sites_;

  std::map<Signature, Value> seen_;
  std::map<int, double> turn_limits_;  ///< the count of each loop that has a literal one, by its counter
  std::vector<int> learnt_variables_;
  std::vector<std::map<Signature, Value>::iterator> learnt_signatures_;
};

}  // namespace

Program simplify(const Program& program) { return Simplifier(program).run(); }

}  // namespace mcsim::ir
