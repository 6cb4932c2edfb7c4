#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/scenario_options.hpp"
#include "engine/cuda/cuda_backend.hpp"
#include "engine/study/sweep/sweep_points.hpp"
#include "models/ir/optimise.hpp"
#include "models/read/mentions.hpp"

namespace mcsim::cli {
namespace {

enum class Emit { Ir, Cuda, Ptx };

Usage check_usage() {
  return {"check",
          "FILE...",
          "Compiles each scenario without running it, and reports what is wrong.",
          {kSetOption, {"emit", "FORM", "print the program as ir, cuda or ptx"}}};
}

/// What to print for a file that is right.
std::string check_file(const std::string& file, const Arguments& arguments, std::optional<int> emit) {
  const Model model = read_scenario(file, arguments);
  std::optional<SweepPoints> points;
  if (model.sweep) points.emplace(model, std::nullopt);
  const LoweredModel lowered = check_model(points ? points->sound_model() : model).model;
  const ir::Program program = ir::optimise(lowered.program);
  ir::Evaluator(program).run_setup();
  print_warnings(lowered.warnings);
  print_warnings(sweep_warnings(model));
  if (!emit) return file + (points ? ": ok, a sweep of " + count_of_points(points->size()) + "\n" : ": ok\n");
  if (static_cast<Emit>(*emit) == Emit::Ir) return ir::print(program);
  return static_cast<Emit>(*emit) == Emit::Cuda ? cuda::emit_source(program) : cuda::emit_ptx(program);
}

}  // namespace

int check_command(const std::vector<std::string>& words) {
  const std::optional<Arguments> arguments = parse_arguments(check_usage(), words);
  if (!arguments) return kExitDone;
  const std::optional<int> emit = arguments->choice("emit", {"ir", "cuda", "ptx"});
  int status = kExitDone;
  for (const std::string& file : arguments->operands) {
    std::string report;
    try {
      report = check_file(file, *arguments, emit);
    } catch (const std::exception&) {
      status = std::max(status, report_exception());
    }
    print(report);
    flush_output();
  }
  return status;
}

}  // namespace mcsim::cli
