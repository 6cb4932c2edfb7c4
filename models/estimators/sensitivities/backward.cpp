#include "models/estimators/sensitivities/backward.hpp"

#include <utility>

#include "models/estimators/sensitivities/adjoints.hpp"
#include "models/ir/passes.hpp"
#include "models/ir/tensor.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

class Backward : public Adjoints {
 public:
  Backward(ir::Builder& out, const ir::Program& source, std::span<const SetupSlopes> slopes, std::vector<int> wanted)
      : Adjoints(out, source, slopes), slopes_(slopes), wanted_(wanted.begin(), wanted.end()) {}

 private:
  void emit_scope(const ir::Block& block) override {
    if (&block != &source.finish) return emit(block);
    clear_variables_of(block);
    run_and_keep([&] { emit(block); },
                 [&] {
                   const int count = static_cast<int>(wanted_.size());
                   const Tensor columns = host_tensor(out, Shape::vector(count), wanted_);
                   if (count == 1) return record_derivatives(wanted_[0]);
                   out.loop(count,
                            [&](Value i, ir::Label) { record_derivatives(safe_index(columns[i], source.columns)); });
                 });
  }

  void record_derivatives(Value column) {
    begin_sweep(slopes_);
    sweep(source.finish, column);
    end_sweep([&](Value direction, Value derivative) {
      out.record(whole_add(whole_multiply(whole_add(direction, 1), source.columns), column), derivative);
    });
  }

  std::span<const SetupSlopes> slopes_;
  std::vector<double> wanted_;
};

}  // namespace

ir::Program as_one_block(const ir::Program& program) {
  ir::Builder out;
  const ir::Variable steps = out.variable();
  out.in_path(out.program().finish, [&] { out.set(steps, ir::Copy(out, program).emit_as_statements()); });
  out.program().reported_steps = static_cast<int>(steps);
  out.program().columns = program.columns;
  out.program().tally_sizes = program.tally_sizes;
  // Equal values must become one now, since their adjoints differ, and no later pass can merge the work on those.
  return ir::simplify_keeping_messages(out.program());
}

ir::Program differentiate_backwards(const ir::Program& program, std::span<const SetupSlopes> slopes,
                                    const std::vector<int>& wanted) {
  ir::Program both = ir::rewritten<Backward>(program, slopes, wanted);
  both.columns *= static_cast<int>(slopes.size()) + 1;
  return both;
}

}  // namespace mcsim::estimators
