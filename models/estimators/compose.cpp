#include "models/estimators/compose.hpp"

#include <fmt/core.h>

#include <utility>

#include "models/ir/copy.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

constexpr double kMostKeptValues = 30'000;  // a GPU thread has 512 KB of its own

constexpr const char* kInputSite = "input of a run";

/// A program scores a weight, times the sign, in the tally that lies so many places after its own.
struct Scoring {
  int offset = 0;
  double sign = 1;
};

/// Hands its records to a callback. Only a member that scores is traced.
class Member : public ir::Copy {
 public:
  using Recorder = std::function<void(Value column, Value value)>;

  Member(ir::Builder& out, const ir::Program& source, std::string_view note, std::vector<Scoring> scorings,
         Recorder record, std::function<Value()> input = {})
      : Copy(out, source, note), scorings_(std::move(scorings)), record_(std::move(record)), input_(std::move(input)) {}

 private:
  Value rewrite(const ir::Statement& s, const Values& x) override {
    if (s.kind == Kind::Draw && source.sites[s.target].name == kInputSite) return input_();
    if (s.kind == Kind::Record) {
      record_(x[0], x[1]);
    } else if (s.kind == Kind::Tally) {
      for (const Scoring& scoring : scorings_) out.tally(s.target + scoring.offset, x[0], scoring.sign * x[1]);
    } else if (s.kind != Kind::Trace || !scorings_.empty()) {
      return Copy::rewrite(s, x);
    }
    return {};
  }

  std::vector<Scoring> scorings_;
  Recorder record_;
  std::function<Value()> input_;
};

/// Makes the program a static one that runs `paths`, which gives the steps that it took.
void emit_in_turn(ir::Builder& out, const std::function<Value()>& paths) {
  ir::Program& program = out.program();
  const ir::Variable steps = out.variable();
  out.in_path(program.finish, [&] { out.set(steps, paths()); });
  program.reported_steps = static_cast<int>(steps);
}

ir::Program in_turn(const ir::Program& first, const std::vector<Scoring>& first_scorings, const ir::Program& second,
                    const std::vector<Scoring>& second_scorings) {
  ir::Builder out;
  const auto emit = [&](const ir::Program& program, int offset, const std::vector<Scoring>& scorings) {
    const auto record = [&](Value column, Value value) { out.record(whole_add(column, offset), value); };
    return Member(out, program, {}, scorings, record).emit_as_statements();
  };
  emit_in_turn(out, [&] {
    const Value steps = emit(first, 0, first_scorings);
    return steps + emit(second, first.columns, second_scorings);
  });
  out.program().columns = first.columns + second.columns;
  out.program().tally_sizes = first.tally_sizes;
  return std::move(out.program());
}

}  // namespace

int Composition::add_run(ir::Program program, std::string note, int input_column) {
  runs_.push_back({std::move(program), std::move(note), input_column});
  return static_cast<int>(runs_.size()) - 1;
}

Value Composition::input(ir::Builder& builder) {
  return builder.draw(ir::Law::Uniform, builder.site({kInputSite}), 0, 0);
}

int Composition::add_columns(int count, const Position& at, Formula formula) {
  const int first = reserve_columns(count);
  fill_columns(at, [this, first, count, formula = std::move(formula)] {
    repeat(builder_, count, [&](Value i) { builder_.record(whole_add(i, first), formula(i)); });
  });
  return first;
}

int Composition::reserve_columns(int count) { return std::exchange(columns_, columns_ + count); }

void Composition::fill_columns(const Position& at, std::function<void()> record) {
  computed_.push_back({at, std::move(record)});
}

void Composition::emit_columns() {
  repeat(builder_, own_columns_, [&](Value i) { builder_.record(i, recorded(0, i)); });
  for (const Columns& columns : computed_) {
    const ir::Builder::At at(builder_, columns.at);
    columns.record();
  }
}

ir::Program Composition::finish() {
  if (computed_.empty()) return std::move(run(0));
  double kept = 0;
  for (const Run& run : runs_) kept += run.program.columns;
  if (kept > kMostKeptValues) {
    throw InputError(computed_.front().at,
                     fmt::format("for these estimates each path would hold {:.0f} recorded values; the limit is {:.0f}",
                                 kept, kMostKeptValues),
                     "record fewer times or outputs in this run");
  }
  ir::Program& program = builder_.program();
  builder_.in_path(program.init, [&] {
    for (Run& run : runs_) {
      run.records = Place(builder_, Shape::vector(run.program.columns));
      // Setting an element of a short Place at a computed index reads all the others, so they need a value.
      if (run.program.columns <= kShort) run.records.write(Value(0.0));
    }
  });
  const auto member = [&](const Run& run) {
    return Member(
        builder_, run.program, run.note, std::vector<Scoring>(&run == runs_.data() ? 1 : 0),
        [&run](Value column, Value value) { run.records.set(0.0, column, value); },
        [this, &run] { return recorded(0, run.input_column); });
  };
  if (runs_.size() == 1) {
    member(runs_[0]).emit_as_program();  // the back ends are fastest where they own the step loop
  } else {
    emit_in_turn(builder_, [&] {
      Value steps = 0;
      for (const Run& run : runs_) steps = steps + member(run).emit_as_statements();
      return steps;
    });
  }
  builder_.in_path(program.finish, [&] { emit_columns(); });
  program.columns = columns_;
  program.tally_sizes = run(0).tally_sizes;
  return std::move(program);
}

ir::Program side_by_side(const ir::Program& first, const ir::Program& second) {
  return in_turn(first, {Scoring{}}, second, {Scoring{}});
}

ir::Program compared(const ir::Program& first, const ir::Program& second) {
  const int tallies = static_cast<int>(first.tally_sizes.size());
  ir::Program both = in_turn(first, {{0, 1}, {tallies, -1}}, second, {{tallies, 1}});
  both.tally_sizes.insert(both.tally_sizes.end(), first.tally_sizes.begin(), first.tally_sizes.end());
  return both;
}

}  // namespace mcsim::estimators
