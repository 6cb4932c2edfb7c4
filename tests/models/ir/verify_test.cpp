#include "models/ir/verify.hpp"

#include <functional>

#include "tests/support/catch.hpp"

namespace mcsim::ir {
namespace {

using Kind = Statement::Kind;

Operand literal(double x) { return {.number = x}; }

/// A valid program with a statement of every kind, which each case then damages.
Program sound_program() {
  Program p{.steps = literal(3), .stopped = 1, .labels = 2, .columns = 1, .tally_sizes = {2}};
  p.temps = {{Type::Real, true}, {Type::Real}, {Type::Whole}, {Type::Real},  {Type::Flag},
             {Type::Whole},      {Type::Real}, {Type::Real},  {Type::Whole}, {Type::Real}};
  p.variables = {Type::Real, Type::Flag, Type::Real};
  p.arrays = {{1, true}, {1, false}};
  p.sites = {{"z"}};
  p.probes = {{}};
  p.setup = {{.op = Op::Parameter, .result = 0, .operands = {literal(0.5)}},
             {.kind = Kind::Store, .target = 0, .operands = {literal(0), {0}}}};
  p.init = {{.kind = Kind::PathIndex, .result = 1},
            {.kind = Kind::Set, .target = 0, .operands = {{1}}},
            {.kind = Kind::Set, .target = 1, .operands = {literal(0)}},
            {.kind = Kind::Store, .target = 1, .operands = {literal(0), {1}}}};
  const Statement leave{.kind = Kind::If, .operands = {{4}}, .body = {{.kind = Kind::Break, .target = 0}}};
  const Statement set{.kind = Kind::Set, .target = 2, .operands = {{5}}};
  p.step = {{.kind = Kind::StepIndex, .result = 2},
            {.kind = Kind::Draw, .law = Law::Gamma, .result = 3, .target = 0, .operands = {{2}, literal(0), {0}}},
            {.op = Op::Less, .result = 4, .operands = {{3}, {0}}},
            {.kind = Kind::Loop, .result = 5, .target = 0, .operands = {literal(2)}, .body = {set, leave}},
            {.kind = Kind::Get, .result = 6, .target = 2},
            {.kind = Kind::Fail, .operands = {{4}}}};
  p.finish = {{.kind = Kind::Load, .result = 7, .target = 1, .operands = {literal(0)}},
              {.kind = Kind::Search, .result = 8, .target = 0, .operands = {{7}}},
              {.kind = Kind::Tally, .target = 0, .operands = {{8}, {7}}},
              {.kind = Kind::Record, .operands = {literal(0), {7}}},
              {.kind = Kind::Trace, .target = 0, .operands = {{7}}},
              {.op = Op::Select, .result = 9, .operands = {literal(1), {8}, {7}}}};
  return p;
}

void check_finds(const std::string& message, const std::function<void(Program&)>& damage) {
  Program program = sound_program();
  REQUIRE(verify(program).value_or("valid") == "valid");
  damage(program);
  CHECK(verify(program).value_or("valid").substr(0, message.size()) == message);
}

#define FINDS(message, ...) check_finds(message, [](Program& p) { __VA_ARGS__; })

TEST_CASE("the verifier checks scopes and single assignment") {
  FINDS("step[1]: an operand is not in scope", p.step[1].operands[2] = {3});
  FINDS("step[2]: an operand is not in scope", p.step[2].operands[0] = {1});
  FINDS("step[5]: an operand is not in scope", p.step[5].operands[0] = {5});
  FINDS("step[4]: a temporary is assigned twice", p.step[4].result = 1);
  FINDS("step[4]: a statement must have a result", p.step[4].result = -1);
  FINDS("step[5]: a statement must have a result", p.step[5].result = 9);
}

TEST_CASE("the verifier checks uniform temporaries") {
  FINDS("init[0]: a uniform temporary", p.temps[1].uniform = true);
  FINDS("setup[0][0]: a uniform temporary", p.setup = {{.kind = Kind::If, .operands = {literal(1)}, .body = p.setup}});
  FINDS("step[1]: an operand is not in scope", p.temps[0].uniform = false);
  FINDS("setup: an operand is not in scope", p.steps = {2});
}

TEST_CASE("the verifier checks types") {
  FINDS("step[5]: an operand's type", p.step[5].operands[0] = {2});
  FINDS("step[2]: an operand's type", p.step[2].op = Op::And);
  FINDS("init[2]: an operand's type", p.init[2].operands[0] = literal(2));
  FINDS("finish[0]: an operand's type", p.finish[0].operands[0] = literal(-0.0));
  FINDS("setup: an operand's type", p.steps = {0});
  FINDS("step[2]: the result's type", p.step[2].op = Op::Add);
  FINDS("finish[5]: the result's type", p.temps[9].type = Type::Whole);
  FINDS("init: `stopped` must be a Flag", p.stopped = 0);
  FINDS("finish: `reported_steps` must be a Real", p.reported_steps = 1);
}

TEST_CASE("the verifier checks arity and nesting") {
  FINDS("step[2]: the number of operands", p.step[2].op = Op::Fma);
  FINDS("step[1]: the number of operands", p.step[1].law = Law::Normal);
  FINDS("step[5]: the number of operands", p.step[5].operands.push_back({3}));
  FINDS("step[5]: the number of operands", p.step[5].operands.clear());
  FINDS("step[5]: only an If or a Loop", p.step[5].body = p.init);
  FINDS("step[3]: only an If has", p.step[3].otherwise = p.init);
}

TEST_CASE("the verifier checks targets and labels") {
  FINDS("step[2]: there is no temporary 10", p.step[2].operands[0] = {10});
  FINDS("step[2]: there is no temporary 10", p.step[2].result = 10);
  FINDS("step[2]: there is no origin 1", p.step[2].origin = 1);
  FINDS("step[4]: there is no variable -1", p.step[4].target = -1);
  FINDS("finish[0]: there is no array 2", p.finish[0].target = 2);
  FINDS("step[1]: there is no site 0", p.sites.clear());
  FINDS("finish[2]: there is no tally 0", p.tally_sizes.clear());
  FINDS("finish[2]: there is no bin 2", p.finish[2].operands[0] = literal(2));
  FINDS("finish[3]: there is no column 0", p.columns = 0);
  FINDS("finish[4]: there is no probe 0", p.probes.clear());
  FINDS("step[3]: there is no label 0", p.labels = 0);
  FINDS("step[4]: two loops have one label", p.step[4] = p.step[3]);
  FINDS("step[3][1][0]: a Break must name", p.step[3].target = 1);
  FINDS("step[4]: a Break must name", p.step[4] = {.kind = Kind::Break, .target = 0});
}

TEST_CASE("the verifier checks where a statement may stand") {
  for (const Kind kind : {Kind::PathIndex, Kind::Draw, Kind::Record, Kind::Tally}) {
    check_finds("setup[0]: setup has no path", [&](Program& p) { p.setup[0].kind = kind; });
  }
  FINDS("init[0]: a StepIndex", p.init[0].kind = Kind::StepIndex);
  FINDS("step[2]: a Parameter", p.step[2].op = Op::Parameter);
}

TEST_CASE("the verifier checks who owns storage, and that it is set before it is read") {
  FINDS("init[2]: a variable belongs", p.setup.push_back(p.init[2]));
  FINDS("setup[1]: setup cannot use", p.setup[1].target = 1);
  FINDS("init[3]: data is never written", p.init[3].target = 0);
  FINDS("setup[1]: data is never written", p.arrays[0].data = std::make_shared<std::vector<double>>(1));
  FINDS("program: an array of data", p.arrays[0].data = std::make_shared<std::vector<double>>(2));
  FINDS("finish[1]: only a shared array", p.finish[1].target = 1);
  FINDS("finish[0]: an array is read before", p.init.pop_back());
  FINDS("step[4]: a variable may be read before", std::swap(p.step[3].body[0], p.step[3].body[1]));
  FINDS("step[4]: a variable may be read before", p.step[3].operands[0] = {2});
  FINDS("step[4]: a variable may be read before",
        p.step[3] = {.kind = Kind::If, .operands = {{4}}, .body = {p.step[3]}});
  FINDS("finish[0]: a variable may be read before", p.finish[0] = {.kind = Kind::Get, .result = 7, .target = 2});
  FINDS("init: a variable may be read before",
        p.init[2] = {.kind = Kind::If, .operands = {literal(0)}, .body = {p.init[2]}});
}

}  // namespace
}  // namespace mcsim::ir
