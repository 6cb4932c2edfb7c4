#include "engine/cuda/block_emitter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "engine/cuda/look_ahead.hpp"
#include "models/ir/cost.hpp"

namespace mcsim::cuda {
namespace {

using ir::Type;

std::string literal_text(double x, Type type) {
  if (type == Type::Flag) return x != 0 ? "true" : "false";
  if (type == Type::Whole) return std::to_string(static_cast<int>(x));
  if (std::isnan(x)) return "rng::not_a_number()";
  if (std::isinf(x)) return x < 0 ? "-rng::infinity()" : "rng::infinity()";
  const std::string shortest = fmt::format("{}", x);
  return shortest.find_first_of(".e") == std::string::npos ? shortest + ".0" : shortest;
}

std::string converted(const std::string& text, Type from, Type to) {
  if (from == Type::Flag && to == Type::Real) return fmt::format("({} ? 1.0 : 0.0)", text);
  return from == to ? text : fmt::format("{}({})", type_name(to), text);
}

/// "double x0, double x1" or "x0, x1".
std::string parameter_list(std::string_view type, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += fmt::format("{}{}x{}", i == 0 ? "" : ", ", type, i);
  return text;
}

std::string_view ziggurat_name(ir::Law law) { return law == ir::Law::Normal ? "Normal" : "Exponential"; }

std::string_view pairing_name(ir::Site::Pairing pairing) {
  using enum ir::Site::Pairing;
  return pairing == Path ? "Pairing::Path" : pairing == Step ? "Pairing::Step" : "Pairing::Visit";
}

}  // namespace

std::string_view type_name(Type type) { return type == Type::Flag ? "bool" : type == Type::Whole ? "int" : "double"; }

std::string BlockEmitter::emit(const ir::Block& block, int depth) {
  depth_ = depth;
  write(block);
  return std::exchange(text_, {});
}

std::string BlockEmitter::emit_ahead() {
  depth_ = plan_.has_steps ? 1 : 0;
  slots_ = plan_.has_steps ? plan_.steps_a_turn : plan_.paths_a_turn;
  for (const ir::Block* block : {&program_.init, &program_.step, &program_.finish}) {
    for (const ir::Statement& statement : *block) {
      if (!plan_.ahead.contains(statement.result)) continue;
      ahead_members_ += fmt::format("  {}\n", ahead_array(statement.result));
      write_ahead(statement);
    }
  }
  return std::exchange(text_, {});
}

std::string BlockEmitter::ahead_array(int temp) {
  return fmt::format("{} ahead{}[{}];", type_name(program_.temps[temp].type), temps_.add(temp), slots_);
}

std::string BlockEmitter::each_slot_of(int temp) const {
  return fmt::format("MCSIM_EACH({}, {})", slot_of(temp), slots_);
}

void BlockEmitter::write_ahead(const ir::Statement& statement) {
  const int number = temps_.at(statement.result);
  const bool in_loop = plan_.ahead_in_loops.contains(statement.result);
  if (statement.kind == ir::Statement::Kind::StepIndex) {
    define(statement, Type::Whole, in_loop ? "step_index" : "first_step + slot");
  } else if (statement.kind == ir::Statement::Kind::Draw) {
    const ir::Law law = statement.law;
    const int step = statement.operands[0].temp;
    const bool step_is_ahead = (in_loop ? plan_.ahead_in_loops : plan_.ahead).contains(step);
    const bool passes_are_steps = in_loop && program_.sites[statement.target].pairing == ir::Site::Pairing::Step;
    const std::string first_step = passes_are_steps ? "first_pass"
                                   : step_is_ahead  ? fmt::format("ahead{}[0]", temps_.at(step))
                                                    : operand(statement.operands[0], Type::Whole);
    line(fmt::format("{}(launch, constants.keys[{}], address({}, {}), {}, ahead{});",
                     law == ir::Law::Uniform ? "uniforms_ahead" : fmt::format("ziggurat_ahead<{}>", ziggurat_name(law)),
                     plan_.sites.at(statement.target), first_step,
                     in_loop && !passes_are_steps ? "first_pass" : operand(statement.operands[1], Type::Whole),
                     pairing_name(program_.sites[statement.target].pairing), number));
  } else if (has_core(statement)) {
    const std::string x = real_operands(statement, 0);
    const bool has_short_form = statement.op == ir::Op::Exp;
    if (has_short_form) {
      // Both forms give the same bits. The vote keeps a warp from running them one after the other.
      line(fmt::format("bool small{} = true;", number));
      line(fmt::format("{} small{} &= rng::exp_is_small({});", each_slot_of(statement.result), number, x));
      line(fmt::format("if (__all_sync(__activemask(), small{})) {{", number));
      define(statement, Type::Real, fmt::format("rng::exp_of_small({})", x));
      line("} else {");
    }
    line(fmt::format("bool ordinary{} = true;", number));
    line(fmt::format("{} ordinary{} &= rng::{}_is_ordinary({});", each_slot_of(statement.result), number,
                     ir::name_of(statement.op), x));
    define(statement, Type::Real, fmt::format("rng::{}_core({})", ir::name_of(statement.op), x));
    line(fmt::format("if (__builtin_expect(!ordinary{}, 0)) {{", number));
    ++indent_;
    define(statement, Type::Real, fmt::format("{}({})", called_function(statement), x));
    --indent_;
    line("}");
    if (has_short_form) line("}");
  } else {
    write_compute(statement);
  }
}

std::string BlockEmitter::called_function(const ir::Statement& compute) {
  const std::string_view name = ir::name_of(compute.op);
  const std::size_t arity = compute.operands.size();
  called_.insert(fmt::format("MCSIM_CALLED double called_{0}({1}) {{ return rng::{0}({2}); }}", name,
                             parameter_list("double ", arity), parameter_list("", arity)));
  return fmt::format("called_{}", name);
}

std::string BlockEmitter::called_functions() const {
  std::string text;
  for (const std::string& definition : called_) text += definition + "\n";
  return text;
}

void BlockEmitter::line(const std::string& text) { text_.append(2L * indent_, ' ').append(text).push_back('\n'); }

void BlockEmitter::define(const ir::Statement& statement, Type type, const std::string& expression) {
  const Type declared = program_.temps[statement.result].type;
  const int number = temps_.add(statement.result);
  const std::string value = converted(expression, type, declared);
  const int temp = statement.result;
  line(plan_.is_ahead(temp) ? fmt::format("{} ahead{}[{}] = {};", each_slot_of(temp), number, slot_of(temp), value)
                            : fmt::format("const {} t{} = {};", type_name(declared), number, value));
}

std::string BlockEmitter::operand(ir::Operand operand, Type wanted) const {
  if (operand.is_literal()) return literal_text(operand.number, wanted);
  if (wanted == Type::Real && real_twins_.contains(operand.temp)) return fmt::format("real{}", temps_.at(operand.temp));
  if (const auto load = plan_.reread_loads.find(operand.temp); load != plan_.reread_loads.end())
    return fmt::format("read_again(near({}))", load->second);
  const ir::Temp temp = program_.temps[operand.temp];
  if (plan_.is_ahead(operand.temp)) {
    return converted(fmt::format("ahead{}[{}]", temps_.at(operand.temp), slot_of(operand.temp)), temp.type, wanted);
  }
  if (!temp.uniform) return converted(fmt::format("t{}", temps_.at(operand.temp)), temp.type, wanted);
  if (temp.type != Type::Real) {
    return converted(fmt::format("values.wholes[{}]", plan_.wholes.at(operand.temp)), Type::Whole, wanted);
  }
  return converted(fmt::format("values.reals[{}]", plan_.reals.at(operand.temp)), Type::Real, wanted);
}

std::string BlockEmitter::real_operands(const ir::Statement& statement, std::size_t first) const {
  std::string text;
  for (std::size_t i = first; i < statement.operands.size(); ++i) {
    text += (i == first ? "" : ", ") + operand(statement.operands[i], Type::Real);
  }
  return text;
}

std::string BlockEmitter::element(const ir::Statement& access) const {
  const int id = access.target;
  const std::string index = operand(access.operands[0], Type::Whole);
  if (plan_.shared_arrays.has(id)) {
    const auto even = even_places_.find(access.operands[0].temp);
    if (even == even_places_.end())
      return fmt::format("read_shared(values.arrays[{}] + {})", plan_.shared_arrays.at(id), index);
    const auto& [base, offset] = even->second;
    return fmt::format("read_shared_pair(values.arrays[{}] + ({}) + {}).{}", plan_.shared_arrays.at(id), base,
                       offset - offset % 2, offset % 2 == 0 ? 'x' : 'y');
  }
  if (plan_.short_arrays.has(id)) return fmt::format("arrays.a{}[{}]", plan_.short_arrays.at(id), index);
  const bool is_near = plan_.long_arrays.near.has(id);
  const ArrayPool& pool = is_near ? plan_.long_arrays.near : plan_.long_arrays.far;
  return fmt::format("{}({} + {})", is_near ? "near" : "far", pool.offsets.at(id), index);
}

std::string BlockEmitter::address(const ir::Statement& draw) const {
  return fmt::format("constants.keys[{}], address({}, {})", plan_.sites.at(draw.target),
                     operand(draw.operands[0], Type::Whole), operand(draw.operands[1], Type::Whole));
}

void BlockEmitter::write(const ir::Block& block) {
  has_just_met_ = false;
  for (const ir::Statement& statement : block) {
    if (plan_.is_ahead(statement.result)) continue;
    write(statement);
    const bool reads_setup = statement.kind == ir::Statement::Kind::Load && plan_.shared_arrays.has(statement.target);
    if (statement.kind != ir::Statement::Kind::Compute && !reads_setup)
      has_just_met_ = plan_.spread_loops.contains(statement.result);
  }
}

void BlockEmitter::write_nested(const ir::Block& block) {
  ++indent_;
  write(block);
  --indent_;
}

void BlockEmitter::write(const ir::Statement& statement) {
  using enum ir::Statement::Kind;
  const auto x = [&](int i, Type type) { return operand(statement.operands[i], type); };
  const int target = statement.target;
  switch (statement.kind) {
    case Compute:
      if (!write_on_integers(statement)) write_compute(statement);
      return note_even_place(statement);
    case StepIndex:
      return define(statement, Type::Whole, "step_index");
    case PathIndex:
      return define(statement, Type::Real, "double(index())");
    case Get:
      return define(statement, program_.variables[target], fmt::format("v{}", plan_.variables.at(target)));
    case Set:
      return line(fmt::format("v{} = {};", plan_.variables.at(target), x(0, program_.variables[target])));
    case Load:
      if (plan_.reread_loads.contains(statement.result)) return;
      write_prefetch(statement);
      return define(statement, Type::Real, element(statement));
    case Store:
      if (plan_.long_arrays.team > 1 && !plan_.short_arrays.has(target) && !is_spread_)
        return line(fmt::format("Team::store({}, {});", element(statement), x(1, Type::Real)));
      return line(fmt::format("{} = {};", element(statement), x(1, Type::Real)));
    case Search:
      return define(statement, Type::Whole,
                    fmt::format("rng::count_at_most(values.arrays[{}], {}, {})", plan_.shared_arrays.at(target),
                                program_.arrays[target].size, x(0, Type::Real)));
    case Draw:
      return ir::takes_one_word(statement.law) ? write_word_draw(statement) : write_rejection_draw(statement);
    case If:
      line(fmt::format("if ({}) {{", x(0, Type::Flag)));
      write_nested(statement.body);
      if (!statement.otherwise.empty()) line("} else {");
      write_nested(statement.otherwise);
      return line("}");
    case Loop:
      if (plan_.spread_loops.contains(statement.result)) return write_spread_loop(statement);
      return is_polled_in_stretches(statement) ? write_loop_in_stretches(statement) : write_loop(statement);
    case Break:
      used_exits_.insert(exits_.at(target));
      return line(fmt::format("goto exit{};", exits_.at(target)));
    case Fail:
      if (plan_.finite_checks.contains(statement.operands[0].temp)) return;
      return line(fmt::format("failed |= {};", x(0, Type::Flag)));
    case Record:
      return line(fmt::format("record({}, {});", x(0, Type::Whole), x(1, Type::Real)));
    case Tally:
      return line(fmt::format("tally({}, {}, values.tally_scales[{}], {}, {});", plan_.tally_cells[target],
                              program_.tally_sizes[target], target, x(0, Type::Whole), x(1, Type::Real)));
    case Tabulate:
    case Trace:
      return;
  }
}

void BlockEmitter::write_compute(const ir::Statement& statement) {
  using enum ir::Op;
  const auto x = [&](int i, Type type) { return operand(statement.operands[i], type); };
  const auto infix = [&](std::string_view sign, Type operands, Type result) {
    define(statement, result, fmt::format("{} {} {}", x(0, operands), sign, x(1, operands)));
  };
  const bool all_whole = std::ranges::none_of(
      statement.operands, [&](ir::Operand operand) { return ir::type_of(program_, operand) == Type::Real; });
  const Type compared = all_whole ? Type::Whole : Type::Real;
  const Type declared = program_.temps[statement.result].type;
  switch (statement.op) {
    case Add:
      return infix("+", Type::Real, Type::Real);
    case Subtract:
      return infix("-", Type::Real, Type::Real);
    case Multiply:
      return infix("*", Type::Real, Type::Real);
    case Divide:
      if (!is_called(statement)) return infix("/", Type::Real, Type::Real);
      called_.insert("MCSIM_CALLED double called_divide(double x0, double x1) { return x0 / x1; }");
      return define(statement, Type::Real, fmt::format("called_divide({})", real_operands(statement, 0)));
    case Negate:
      return define(statement, Type::Real, fmt::format("-({})", x(0, Type::Real)));
    case Less:
      return infix("<", compared, Type::Flag);
    case LessEqual:
      return infix("<=", compared, Type::Flag);
    case Equal:
      return infix("==", compared, Type::Flag);
    case NotEqual:
      return infix("!=", compared, Type::Flag);
    case Unordered:
      return define(statement, Type::Flag,
                    fmt::format("rng::is_nan({}) | rng::is_nan({})", x(0, Type::Real), x(1, Type::Real)));
    case And:
      return infix("&", Type::Flag, Type::Flag);
    case Or:
      return infix("|", Type::Flag, Type::Flag);
    case Not:
      return define(statement, Type::Flag, fmt::format("!{}", x(0, Type::Flag)));
    case Select:
      define(statement, declared, fmt::format("{} ? {} : {}", x(0, Type::Flag), x(1, declared), x(2, declared)));
      if (declared == Type::Whole && !plan_.is_ahead(statement.result)) write_real_twin(statement);
      return;
    case WholeAdd:
      return infix("+", Type::Whole, Type::Whole);
    case WholeSubtract:
      return infix("-", Type::Whole, Type::Whole);
    case WholeMultiply:
      return infix("*", Type::Whole, Type::Whole);
    case Index:
      return define(
          statement, compared,
          fmt::format("{}({}, {})", all_whole ? "whole_index" : "rng::safe_index", x(0, compared), x(1, compared)));
    case Parameter:
      return define(statement, declared, x(0, declared));
    default:
      break;
  }
  const std::string name =
      is_called(statement) ? called_function(statement) : fmt::format("rng::{}", ir::name_of(statement.op));
  define(statement, Type::Real, fmt::format("{}({})", name, real_operands(statement, 0)));
}

/// A loop that walks along a long array would otherwise wait for the card's memory at each element.
void BlockEmitter::write_prefetch(const ir::Statement& load) {
  constexpr int kElementsAhead = 4;
  const int index = load.operands[0].temp;
  if (!plan_.long_arrays.far.has(load.target) || plan_.long_arrays.team > 1) return;
  if (index != innermost_counter_ && !even_places_.contains(index)) return;
  line(fmt::format("prefetch(&{} + {} * kWarp);", element(load), kElementsAhead));
}

/// Neighbouring loads from an even place on become one, since the compiler merges equal calls of read_shared_pair().
void BlockEmitter::note_even_place(const ir::Statement& compute) {
  const auto place_of = [&](ir::Operand x) -> std::optional<Place> {
    if (x.is_literal() && x.number >= 0) return Place{"0", static_cast<int>(x.number)};
    const auto found = even_places_.find(x.temp);
    return found != even_places_.end() ? std::optional(found->second) : std::nullopt;
  };
  const std::vector<ir::Operand>& x = compute.operands;
  if (compute.op == ir::Op::WholeMultiply && x[1].is_literal() && std::fmod(x[1].number, 2) == 0) {
    // Neighbouring rows get one base, so that their addresses differ by constants.
    constexpr double kMostOffset = 1 << 24;
    const auto row = near_rows_.find(x[0].temp);
    const bool is_near = row != near_rows_.end() && row->second.offset * x[1].number < kMostOffset;
    const auto length = static_cast<int>(x[1].number);
    even_places_[compute.result] = {
        fmt::format("{} * {}", is_near ? row->second.base : operand(x[0], Type::Whole), length),
        is_near ? row->second.offset * length : 0};
  }
  if (compute.op != ir::Op::WholeAdd) return;
  if (x[1].is_literal() && x[1].number > 0)
    near_rows_[compute.result] = {operand(x[0], Type::Whole), static_cast<int>(x[1].number)};
  const std::optional<Place> a = place_of(x[0]), b = place_of(x[1]);
  if (!a || !b) return;
  even_places_[compute.result] = {a->base == "0"   ? b->base
                                  : b->base == "0" ? a->base
                                                   : a->base + " + " + b->base,
                                  a->offset + b->offset};
}

/// A subscript such as i - k - 1 is a Real, which is slow to make and to check. So sums and products of whole numbers
/// get a twin, and checks use that. Returns whether it has written the statement itself.
bool BlockEmitter::write_on_integers(const ir::Statement& compute) {
  using enum ir::Op;
  const std::map<ir::Op, std::string_view> signs = {{Add, "+"},        {Subtract, "-"}, {Multiply, "*"},  {Less, "<"},
                                                    {LessEqual, "<="}, {Equal, "=="},   {NotEqual, "!="}, {Index, ""}};
  if (!signs.contains(compute.op)) return false;
  std::vector<std::string> x;
  std::vector<double> bounds;
  bool reads_twin = false;
  for (const ir::Operand given : compute.operands) {
    const bool is_twin = integer_twins_.contains(given.temp);
    if (!is_twin && ir::type_of(program_, given) == Type::Real) return false;
    reads_twin |= is_twin;
    x.push_back(is_twin ? fmt::format("integer{}", temps_.at(given.temp)) : operand(given, Type::Whole));
    bounds.push_back(is_twin ? integer_twins_.at(given.temp) : given.is_literal() ? std::abs(given.number) : 0x1p31);
  }
  const std::string text = fmt::format("i64({}) {} {}", x[0], signs.at(compute.op), x[1]);
  if (compute.op == Add || compute.op == Subtract || compute.op == Multiply) {
    const double bound = compute.op == Multiply ? bounds[0] * bounds[1] : bounds[0] + bounds[1];
    if (bound >= 0x1p53 || program_.temps[compute.result].type != Type::Real) return false;
    integer_twins_[compute.result] = bound;
    line(fmt::format("const i64 integer{} = {};", temps_.add(compute.result), text));
    return false;
  }
  if (!reads_twin) return false;
  if (compute.op == Index) {
    define(compute, Type::Whole, fmt::format("whole_index({}, {})", x[0], x[1]));
  } else {
    define(compute, Type::Flag, text);
  }
  return true;
}

/// Converting an int takes the GPU several times as long as choosing between doubles. An unused twin costs nothing.
void BlockEmitter::write_real_twin(const ir::Statement& select) {
  const auto is_ready = [&](ir::Operand x) { return x.is_literal() || real_twins_.contains(x.temp); };
  const std::vector<ir::Operand>& x = select.operands;
  if (!is_ready(x[1]) || !is_ready(x[2])) return;
  line(fmt::format("const double real{} = {} ? {} : {};", temps_.at(select.result), operand(x[0], Type::Flag),
                   operand(x[1], Type::Real), operand(x[2], Type::Real)));
  real_twins_.insert(select.result);
}

void BlockEmitter::write_word_draw(const ir::Statement& draw) {
  const ir::Site::Pairing pairing = program_.sites[draw.target].pairing;
  const int site = plan_.sites.at(draw.target);
  const int number = temps_.add(draw.result);
  const std::string_view prefix = is_called(draw) ? "called_" : "";
  if (keeps_word(program_, plan_, draw)) {
    kept_words_.insert(site);
    const ir::Operand paired = draw.operands[pairing == ir::Site::Pairing::Step ? 0 : 1];
    const std::string follows = pairing == ir::Site::Pairing::Path
                                    ? "follows_partner"
                                    : fmt::format("({} & 1) != 0", operand(paired, Type::Whole));
    line(fmt::format("const u64 word{} = {}paired_word({}, {}, {}, kept{});", number, prefix, address(draw),
                     pairing_name(pairing), follows, site));
  } else {
    line(fmt::format("const u64 word{} = {}word_at({}, {});", number, is_called(draw) ? prefix : "rng::", address(draw),
                     pairing_name(pairing)));
  }
  if (draw.law == ir::Law::Uniform) return define(draw, Type::Real, fmt::format("rng::uniform(word{})", number));
  define(draw, Type::Real,
         fmt::format("{}ziggurat<{}>(launch, word{}, {})", prefix, ziggurat_name(draw.law), number, address(draw)));
}

void BlockEmitter::write_rejection_draw(const ir::Statement& draw) {
  const std::size_t arity = draw.operands.size() - 2;
  const std::string name = fmt::format("{}_{}", is_called(draw) ? "called" : "draw", ir::name_of(draw.law));
  called_.insert(
      fmt::format("{} double {}(const rng::Ziggurats& tables, const Key& key, Address at, {}) {{\n"
                  "  rng::Attempts attempts(key, at);\n"
                  "  return rng::{}(attempts, tables, {});\n"
                  "}}",
                  is_called(draw) ? "MCSIM_CALLED" : "MCSIM_INLINE", name, parameter_list("double ", arity),
                  ir::name_of(draw.law), parameter_list("", arity)));
  define(draw, Type::Real, fmt::format("{}(ziggurats(launch), {}, {})", name, address(draw), real_operands(draw, 2)));
}

}  // namespace mcsim::cuda
