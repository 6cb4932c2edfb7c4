#include "models/ir/evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "models/ir/quantile_table.hpp"
#include "rng/arithmetic.hpp"
#include "rng/laws.hpp"
#include "rng/ziggurat_tables.hpp"

namespace mcsim::ir {

std::uint64_t site_key(std::uint64_t seed, std::string_view site_name) {
  // Each byte of the name passes through Philox with the key so far, so that no two seeds or names are neighbours.
  std::uint64_t key = seed;
  for (const char byte : site_name) {
    const rng::Counter counter{static_cast<unsigned char>(byte), static_cast<rng::u32>(seed),
                               static_cast<rng::u32>(seed >> 32), 0xffffffffU};
    key = rng::philox(counter, rng::expand_key(key)).first;
  }
  return key;
}

void Evaluator::run_setup_until(std::size_t end) {
  temps_.resize(program_.temps.size());
  temp_causes_.resize(program_.temps.size());
  variables_.resize(program_.variables.size());
  variable_causes_.resize(program_.variables.size());
  while (arrays_.size() < program_.arrays.size()) {
    const Array& array = program_.arrays[arrays_.size()];
    arrays_.emplace_back(array.data ? 0 : array.size);
  }
  while (setup_done_ < end) {
    if (run(program_.setup[setup_done_++]) == kEndPath) throw InputError(result_.failure->at, result_.failure->message);
  }
}

std::span<const double> Evaluator::array(int id) const {
  return program_.arrays[id].data ? *program_.arrays[id].data : arrays_[id];
}

PathResult Evaluator::run_path(std::uint64_t seed, std::uint64_t path, const PathObserver& observer) {
  run_setup();
  if (seed_ != seed || keys_.size() != program_.sites.size()) {
    seed_ = seed;
    keys_.clear();
    for (const Site& site : program_.sites) keys_.push_back(site_key(seed, site.name));
  }
  path_ = path;
  observer_ = observer;
  result_ = {std::vector<double>(program_.columns, rng::not_a_number())};

  const auto stopped = [&] { return program_.stopped && variables_[*program_.stopped] != 0; };
  const auto steps = static_cast<std::uint64_t>(value(program_.steps));
  bool alive = run(program_.init) != kEndPath;
  while (alive && result_.steps < steps && !stopped()) {
    ++result_.steps;
    alive = run(program_.step) != kEndPath && !aborted();
    if (result_.failure) result_.failure->message += fmt::format(", at step_index {}", result_.steps - 1);
  }
  if (alive && run(program_.finish) != kEndPath && program_.reported_steps) {
    result_.steps = static_cast<std::uint64_t>(variables_[*program_.reported_steps]);
  }
  observer_ = {};
  return std::exchange(result_, {});
}

bool Evaluator::aborted() {
  result_.aborted = observer_.abort != nullptr && observer_.abort->load(std::memory_order_relaxed);
  return result_.aborted;
}

int Evaluator::run(const Block& block) {
  for (const Statement& statement : block) {
    if (const int exit = run(statement); exit != kCarryOn) return exit;
  }
  return kCarryOn;
}

int Evaluator::run(const Statement& s) {
  using Kind = Statement::Kind;
  const auto operand = [&](int i) { return value(s.operands[i]); };
  const auto whole = [&](int i) { return static_cast<int>(operand(i)); };
  switch (s.kind) {
    case Kind::Compute:
      compute(s);
      break;
    case Kind::StepIndex:
      temps_[s.result] = static_cast<double>(result_.steps - 1);
      break;
    case Kind::PathIndex:
      temps_[s.result] = static_cast<double>(path_);
      break;
    case Kind::Get:
      temps_[s.result] = variables_[s.target];
      if (!std::isfinite(temps_[s.result])) temp_causes_[s.result] = variable_causes_[s.target];
      break;
    case Kind::Set:
      variables_[s.target] = operand(0);
      if (!std::isfinite(operand(0))) variable_causes_[s.target] = cause_of(s.operands[0]);
      break;
    case Kind::Load:
      temps_[s.result] = array(s.target)[whole(0)];
      if (!std::isfinite(temps_[s.result])) temp_causes_[s.result] = element_causes_[{s.target, whole(0)}];
      break;
    case Kind::Store:
      arrays_[s.target][whole(0)] = operand(1);
      if (!std::isfinite(operand(1))) element_causes_[{s.target, whole(0)}] = cause_of(s.operands[1]);
      break;
    case Kind::Tabulate: {
      const std::array shapes = {operand(1), value(s.operands.back())};
      fill_table(s.op, shapes, std::span(arrays_[s.target]).subspan(static_cast<std::size_t>(whole(0)) * kTableSize));
      break;
    }
    case Kind::Search:
      temps_[s.result] = rng::count_at_most(array(s.target).data(), program_.arrays[s.target].size, operand(0));
      break;
    case Kind::Draw:
      draw(s);
      break;
    case Kind::If:
      return run(operand(0) != 0 ? s.body : s.otherwise);
    case Kind::Loop:
      return run_loop(s);
    case Kind::Break:
      return s.target;
    case Kind::Fail:
      if (operand(0) == 0) break;
      result_.failure = explain(s);
      return kEndPath;
    case Kind::Record:
      result_.columns[whole(0)] = operand(1);
      break;
    case Kind::Tally:
      if (observer_.tally) observer_.tally(s.target, whole(0), operand(1));
      break;
    case Kind::Trace:
      trace(s);
      break;
  }
  if (observer_.alter && (s.kind == Kind::Compute || s.kind == Kind::Search || s.kind == Kind::Draw)) {
    observer_.alter(s, temps_[s.result]);
  }
  return kCarryOn;
}

int Evaluator::run_loop(const Statement& loop) {
  const int count = static_cast<int>(value(loop.operands[0]));
  for (int turn = 0; turn < count; ++turn) {
    temps_[loop.result] = turn;
    const int exit = aborted() ? kEndPath : run(loop.body);
    if (exit != kCarryOn) return exit == loop.target ? kCarryOn : exit;
  }
  return kCarryOn;
}

void Evaluator::compute(const Statement& s) {
  double x[kMaxArity] = {};
  for (std::size_t i = 0; i < s.operands.size(); ++i) x[i] = value(s.operands[i]);
  if (s.op == Op::Parameter && bound_.contains(s.result)) x[0] = bound_[s.result];
  temps_[s.result] = evaluate(s.op, x);
  if (std::isfinite(temps_[s.result])) return;
  if (s.op == Op::Select) {
    temp_causes_[s.result] = cause_of(s.operands[x[0] != 0 ? 1 : 2]);
  } else {
    blame(s, s.operands, name_of(s.op));
  }
}

void Evaluator::draw(const Statement& s) {
  const rng::Key key = rng::expand_key(keys_[s.target]);
  const rng::Address at{path_, static_cast<rng::u32>(value(s.operands[0])),
                        static_cast<rng::u32>(value(s.operands[1]))};
  const auto word = [&] { return rng::word_at(key, at, static_cast<rng::Pairing>(program_.sites[s.target].pairing)); };
  const auto arguments = std::span(s.operands).subspan(2);
  [[maybe_unused]] double x[kMaxArity] = {};
  for (std::size_t i = 0; i < arguments.size(); ++i) x[i] = value(arguments[i]);
  [[maybe_unused]] rng::Attempts attempts(key, at);

  double& result = temps_[s.result];
  switch (s.law) {
    case Law::Uniform:
      result = rng::uniform(word());
      break;
    case Law::Normal:
      result = rng::normal(rng::ziggurats().normal, word(), key, at);
      break;
    case Law::Exponential:
      result = rng::exponential(rng::ziggurats().exponential, word(), key, at);
      break;
#define MCSIM_LAW_CALL(id, name, arity)                                         \
  case Law::id:                                                                 \
    result = rng::name(attempts, rng::ziggurats(), MCSIM_ARGUMENTS_##arity(x)); \
    break;
      MCSIM_REJECTION_LAWS(MCSIM_LAW_CALL)
  }
  if (!std::isfinite(result)) blame(s, arguments, name_of(s.law));
}

void Evaluator::trace(const Statement& s) const {
  if (!observer_.trace) return;
  std::vector<double> values;
  values.reserve(s.operands.size());
  for (const Operand& operand : s.operands) values.push_back(value(operand));
  observer_.trace(program_.probes[s.target], values);
}

Evaluator::CausePtr Evaluator::cause_of(Operand operand) const {
  return operand.is_literal() || std::isfinite(value(operand)) ? nullptr : temp_causes_[operand.temp];
}

void Evaluator::blame(const Statement& s, std::span<const Operand> operands, std::string_view name) {
  // A NaN that comes from a NaN, or an infinity from an infinity, keeps its cause.
  const bool is_nan = std::isnan(temps_[s.result]);
  const auto same = std::ranges::find_if(
      operands, [&](Operand operand) { return is_nan ? std::isnan(value(operand)) : std::isinf(value(operand)); });
  if (same != operands.end()) {
    temp_causes_[s.result] = cause_of(*same);
    return;
  }
  const bool infix = name.size() == 1;
  std::string text;
  for (const Operand& operand : operands) {
    if (!text.empty()) text += infix ? fmt::format(" {} ", name) : ", ";
    text += fmt::format("{:.6g}", value(operand));
  }
  if (!infix) text = fmt::format("{}({})", name, text);
  text += is_nan ? " is not a number" : " is infinite";
  Cause cause{s.origin, text};
  for (const Operand& operand : operands) {
    if (const CausePtr earlier = cause_of(operand)) cause = {earlier->origin, earlier->text + ", and then " + text};
  }
  temp_causes_[s.result] = std::make_shared<Cause>(std::move(cause));
}

Failure Evaluator::explain(const Statement& fail) const {
  const Origin& site = program_.origins[fail.origin];
  const Origin& origin = site.cases ? site.cases->at(static_cast<std::size_t>(value(fail.operands.back()))) : site;
  std::string shown;
  CausePtr cause;
  for (std::size_t i = 1; i < fail.operands.size(); ++i) {
    if (!cause || std::isnan(value(fail.operands[i]))) cause = cause_of(fail.operands[i]);
    if (site.labels[i - 1].empty()) continue;
    const double x =
        value(fail.operands[i]);  // a NaN's sign differs between machines, and this text can reach a digest
    shown += fmt::format("{}{} = {}", shown.empty() ? "" : ", ", site.labels[i - 1], std::isnan(x) ? std::abs(x) : x);
  }
  const std::string message = shown.empty() ? origin.message : fmt::format("{} ({})", origin.message, shown);
  if (!cause) return {origin.at, message};
  const Position& at = program_.origins[cause->origin].at;
  return {at.file ? at : origin.at, fmt::format("{}, so {}", cause->text, message)};
}

}  // namespace mcsim::ir
