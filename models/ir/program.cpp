#include "models/ir/program.hpp"

#include <fmt/core.h>

#include <cmath>

namespace mcsim::ir {

Type type_of(const Program& program, Operand operand) {
  if (!operand.is_literal()) return program.temps[operand.temp].type;
  const double x = operand.number;
  if (!(std::abs(x) <= kMaxCount) || std::floor(x) != x || (x == 0 && std::signbit(x))) return Type::Real;
  return x == 0 || x == 1 ? Type::Flag : Type::Whole;
}

namespace {

std::string operand_text(Operand operand) {
  return operand.is_literal() ? fmt::format("{}", operand.number) : fmt::format("%{}", operand.temp);
}

std::string statement_text(const Program& program, const Statement& s) {
  std::string list;
  for (const Operand& operand : s.operands) list += (list.empty() ? "" : ", ") + operand_text(operand);
  using Kind = Statement::Kind;
  switch (s.kind) {
    case Kind::Compute:
      return fmt::format("{}({})", name_of(s.op), list);
    case Kind::StepIndex:
      return "step_index";
    case Kind::PathIndex:
      return "path_index";
    case Kind::Get:
      return fmt::format("v{}", s.target);
    case Kind::Set:
      return fmt::format("v{} = {}", s.target, list);
    case Kind::Load:
      return fmt::format("a{}[{}]", s.target, list);
    case Kind::Store:
      return fmt::format("a{}[{}] = {}", s.target, operand_text(s.operands[0]), operand_text(s.operands[1]));
    case Kind::Tabulate:
      return fmt::format("tabulate a{} with {}({})", s.target, name_of(s.op), list);
    case Kind::Search:
      return fmt::format("search a{}({})", s.target, list);
    case Kind::Draw:
      return fmt::format("draw {}({}) at {}", name_of(s.law), list, program.sites[s.target].name);
    case Kind::If:
      return fmt::format("if {}:", list);
    case Kind::Loop:
      return fmt::format("loop L{} below {}:", s.target, list);
    case Kind::Break:
      return fmt::format("break L{}", s.target);
    case Kind::Fail:
      return fmt::format("fail if {}  # {}", operand_text(s.operands[0]), program.origins[s.origin].message);
    case Kind::Record:
      return fmt::format("record({})", list);
    case Kind::Tally:
      return fmt::format("tally {}({})", s.target, list);
    case Kind::Trace:
      return fmt::format("trace {}({})", program.probes[s.target].name, list);
  }
  return {};
}

void print_block(const Program& program, const Block& block, std::size_t depth, std::string& text) {
  const std::string indent(2 * depth, ' ');
  for (const Statement& statement : block) {
    text += indent;
    if (statement.result >= 0) text += fmt::format("%{} = ", statement.result);
    text += statement_text(program, statement) + "\n";
    print_block(program, statement.body, depth + 1, text);
    if (!statement.otherwise.empty()) text += indent + "else:\n";
    print_block(program, statement.otherwise, depth + 1, text);
  }
}

}  // namespace

std::size_t count_path_statements(const Program& program) {
  std::size_t count = 0;
  for_each_path_statement(program, [&](const Statement&) { ++count; });
  return count;
}

std::string print(const Program& program) {
  std::string text;
  for (std::size_t i = 0; i < program.arrays.size(); ++i) {
    text += fmt::format("a{}: {} {}\n", i, program.arrays[i].size, program.arrays[i].shared ? "shared" : "per path");
  }
  const auto section = [&](const std::string& title, const Block& block) {
    text += title + ":\n";
    print_block(program, block, 1, text);
  };
  section("setup", program.setup);
  section("init", program.init);
  section(fmt::format("step, {} times{}", operand_text(program.steps),
                      program.stopped ? fmt::format(" or until v{}", *program.stopped) : ""),
          program.step);
  section("finish", program.finish);
  return text;
}

}  // namespace mcsim::ir
