#include "models/ir/builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace mcsim::ir {
namespace {

using Kind = Statement::Kind;

std::vector<Operand> operands_of(std::span<const Value> values) {
  std::vector<Operand> operands;
  operands.reserve(values.size());
  for (const Value& value : values) operands.push_back(value.operand());
  return operands;
}

Type result_type(Op op, std::span<const Value> x) {
  if (op >= Op::Less && op <= Op::Not) return Type::Flag;
  if ((op >= Op::WholeAdd && op <= Op::Index) || op == Op::WholePart) return Type::Whole;
  return op == Op::Select ? std::max(x[1].type(), x[2].type()) : Type::Real;
}

/// Whether running a block on every path costs less than branching around it.
bool is_cheap(const Block& block) {
  constexpr std::size_t kMostStatements = 8;
  return block.size() <= kMostStatements && std::ranges::all_of(block, [](const Statement& s) {
           const bool plain = s.op <= Op::Index ? s.op != Op::Divide : s.op >= Op::Min && s.op <= Op::Sign;
           return s.kind == Kind::Get || s.kind == Kind::Fail || s.kind == Kind::StepIndex ||
                  (s.kind == Kind::Compute && (plain || s.op == Op::Abs || s.op == Op::Fma));
         });
}

}  // namespace

void throw_too_large(const Position& at) {
  throw InputError(
      at, fmt::format("with its functions written out, the model is over the limit of {} operations", kMaxStatements),
      "keep a value that is used many times in an input or a local, or use vectors and loops");
}

Builder::At::At(Builder& builder, const Position& at) : At(builder, static_cast<int>(builder.program_.origins.size())) {
  builder.program_.origins.push_back({at});
}

Builder::At::At(Builder& builder, int origin) : builder_(builder), outer_(std::exchange(builder.origin_, origin)) {}

void Builder::redirect(Block& block, bool in_setup, const Emit& emit) {
  Block* const outer_block = std::exchange(block_, &block);
  const bool outer_in_setup = std::exchange(in_setup_, in_setup);
  emit();
  block_ = outer_block;
  in_setup_ = outer_in_setup;
}

void Builder::in_path(Block& block, const Emit& emit) { redirect(block, false, emit); }

void Builder::in_setup(const Emit& emit) { redirect(program_.setup, true, emit); }

Block Builder::capture(const Emit& emit) {
  Block block;
  redirect(block, in_setup_, emit);
  return block;
}

void Builder::append(Block block) { std::ranges::move(block, std::back_inserter(*block_)); }

int Builder::new_temp(Type type, bool uniform) {
  program_.temps.push_back({type, uniform});
  return static_cast<int>(program_.temps.size()) - 1;
}

Value Builder::emit(Statement statement, std::optional<Type> result) {
  if (++statements_ > kMaxStatements) throw_too_large(position());
  if (statement.origin == 0) statement.origin = origin_;
  if (result) statement.result = new_temp(*result, block_ == &program_.setup);
  block_->push_back(std::move(statement));
  return result ? Value(this, {block_->back().result}) : Value();
}

Value Builder::emit_pure(Statement statement, Type type, bool uniform) {
  Block* const outer = std::exchange(block_, uniform ? &program_.setup : block_);
  const Value result = emit(std::move(statement), type);
  block_ = outer;
  return result;
}

Value Builder::compute(Op op, std::span<const Value> operands) {
  return emit_pure({.kind = Kind::Compute, .op = op, .operands = operands_of(operands)}, result_type(op, operands),
                   std::ranges::all_of(operands, &Value::is_uniform));
}

Value Builder::parameter(Value value) { return compute(Op::Parameter, {&value, 1}); }

Value Builder::step_index() { return emit({.kind = Kind::StepIndex}, Type::Whole); }

Value Builder::path_index() { return emit({.kind = Kind::PathIndex}, Type::Real); }

double Builder::value_of(Value value) {
  if (value.is_literal()) return value.operand().number;
  evaluator_.run_setup();
  observations_.push_back({.statements = program_.setup.size(), .temp = value.operand().temp});
  return evaluator_.value(value.operand());
}

std::span<const double> Builder::values_of(ArrayId array) {
  evaluator_.run_setup();
  const int id = static_cast<int>(array);
  if (!program_.arrays[id].data) observations_.push_back({.statements = program_.setup.size(), .array = id});
  return evaluator_.array(id);
}

Variable Builder::variable(Type type) {
  program_.variables.push_back(type);
  return static_cast<Variable>(program_.variables.size() - 1);
}

Variable Builder::started_at(Value value, Type type) {
  const Variable made = variable(type);
  set(made, value);
  return made;
}

Value Builder::get(Variable variable) {
  const int id = static_cast<int>(variable);
  return emit({.kind = Kind::Get, .target = id}, program_.variables[id]);
}

void Builder::set(Variable variable, Value value) {
  emit({.kind = Kind::Set, .target = static_cast<int>(variable), .operands = {value.operand()}});
}

ArrayId Builder::array(int size) {
  program_.arrays.push_back({size, in_setup_});
  sealed_.push_back(false);
  return static_cast<ArrayId>(program_.arrays.size() - 1);
}

ArrayId Builder::data(std::shared_ptr<const std::vector<double>> values) {
  program_.arrays.push_back({static_cast<int>(values->size()), true, std::move(values)});
  sealed_.push_back(true);
  return static_cast<ArrayId>(program_.arrays.size() - 1);
}

void Builder::seal(ArrayId array) { sealed_[static_cast<int>(array)] = true; }

Value Builder::load(ArrayId array, Value index) {
  const int id = static_cast<int>(array);
  const bool uniform = is_sealed(array) && index.is_uniform();
  // Setup runs the load whether or not a path would, so the index loses whatever guarded it.
  if (uniform) index = safe_index(index, program_.arrays[id].size);
  return emit_pure({.kind = Kind::Load, .target = id, .operands = {index.operand()}}, Type::Real, uniform);
}

void Builder::store(ArrayId array, Value index, Value value) {
  emit({.kind = Kind::Store, .target = static_cast<int>(array), .operands = {index.operand(), value.operand()}});
}

void Builder::store_apart(ArrayId array, Value index, Value value) {
  emit({.kind = Kind::Store,
        .target = static_cast<int>(array),
        .operands = {index.operand(), value.operand(), innermost_counter_}});
}

Value Builder::search(ArrayId array, Value x) {
  return emit_pure({.kind = Kind::Search, .target = static_cast<int>(array), .operands = {x.operand()}}, Type::Whole,
                   x.is_uniform() && is_sealed(array));
}

void Builder::branch(Value flag, const Emit& then, const Emit& otherwise) {
  // Both sides are always lowered, since either may hold an error to report.
  Statement statement{.kind = Kind::If, .operands = {flag.operand()}};
  statement.body = capture(then);
  if (otherwise) statement.otherwise = capture(otherwise);
  if (!statement.body.empty() || !statement.otherwise.empty()) emit(std::move(statement));
}

void Builder::speculate(Block block, Value flag) {
  for (Statement& statement : block) {
    if (statement.kind == Kind::Fail) statement.operands[0] = (flag & Value(this, statement.operands[0])).operand();
    block_->push_back(std::move(statement));
  }
}

std::vector<Value> Builder::choose_all(Value flag, const std::function<std::vector<Value>()>& then,
                                       const std::function<std::vector<Value>()>& otherwise) {
  std::vector<Value> a;
  std::vector<Value> b;
  Block first = capture([&] { a = then(); });
  Block second = capture([&] { b = otherwise(); });
  std::vector<Value> results;
  if (is_cheap(first) && is_cheap(second)) {
    speculate(std::move(first), flag);
    if (!second.empty()) speculate(std::move(second), !flag);
    for (std::size_t i = 0; i < a.size(); ++i) results.push_back(select(flag, a[i], b[i]));
    return results;
  }
  std::vector<Variable> variables;
  for (std::size_t i = 0; i < a.size(); ++i) variables.push_back(variable(std::max(a[i].type(), b[i].type())));
  const auto side = [&](Block& block, const std::vector<Value>& values) {
    append(std::move(block));
    for (std::size_t i = 0; i < values.size(); ++i) set(variables[i], values[i]);
  };
  branch(
      flag, [&] { side(first, a); }, [&] { side(second, b); });
  for (const Variable chosen : variables) results.push_back(get(chosen));
  return results;
}

Value Builder::choose(Value flag, const std::function<Value()>& then, const std::function<Value()>& otherwise) {
  return choose_all(
             flag, [&] { return std::vector{then()}; }, [&] { return std::vector{otherwise()}; })
      .front();
}

void Builder::loop(Value count, const std::function<void(Value turn, Label)>& body) {
  Statement statement{.kind = Kind::Loop,
                      .result = new_temp(Type::Whole, false),
                      .target = program_.labels++,
                      .operands = {count.operand()}};
  const Operand outer_counter = std::exchange(innermost_counter_, {statement.result});
  statement.body = capture([&] { body(Value(this, {statement.result}), static_cast<Label>(statement.target)); });
  innermost_counter_ = outer_counter;
  emit(std::move(statement));
}

void Builder::once(const std::function<void(Label)>& body) {
  loop(1.0, [&](Value, Label label) { body(label); });
}

void Builder::leave(Label label) { emit({.kind = Kind::Break, .target = static_cast<int>(label)}); }

int Builder::site(Site site) {
  program_.sites.push_back(std::move(site));
  return static_cast<int>(program_.sites.size()) - 1;
}

Value Builder::draw(Law law, int site, Value step, Value visit, std::span<const Value> arguments) {
  std::vector<Operand> operands = operands_of(arguments);
  operands.insert(operands.begin(), {step.operand(), visit.operand()});
  return emit({.kind = Kind::Draw, .law = law, .target = site, .operands = std::move(operands)}, Type::Real);
}

void Builder::fail_if(Value flag, std::string message, const std::vector<Witness>& witnesses) {
  if (flag.is(0)) return;
  Origin origin{position(), std::move(message)};
  Statement statement{
      .kind = Kind::Fail, .origin = static_cast<int>(program_.origins.size()), .operands = {flag.operand()}};
  for (const Witness& witness : witnesses) {
    origin.labels.push_back(witness.label);
    statement.operands.push_back(witness.value.operand());
  }
  program_.origins.push_back(std::move(origin));
  emit(std::move(statement));
}

void Builder::fail_if(Value flag, std::shared_ptr<const std::vector<Origin>> cases, Value which,
                      std::vector<Witness> witnesses) {
  if (flag.is(0)) return;
  witnesses.push_back({"", which});
  fail_if(flag, cases->front().message, witnesses);
  program_.origins.back().cases = std::move(cases);
}

void Builder::record(Value column, Value value) {
  emit({.kind = Kind::Record, .operands = {column.operand(), value.operand()}});
}

void Builder::tally(int tally, Value bin, Value weight) {
  emit({.kind = Kind::Tally, .target = tally, .operands = {bin.operand(), weight.operand()}});
}

int Builder::probe(Probe probe) {
  program_.probes.push_back(std::move(probe));
  return static_cast<int>(program_.probes.size()) - 1;
}

void Builder::trace(int probe, std::span<const Value> values) {
  emit({.kind = Kind::Trace, .target = probe, .operands = operands_of(values)});
}

}  // namespace mcsim::ir
