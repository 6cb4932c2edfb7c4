#include "engine/study/table_ends.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/estimate/run_plan.hpp"
#include "engine/estimate/tally_scales.hpp"
#include "models/estimators/draw_counts.hpp"
#include "models/estimators/experiment.hpp"
#include "models/lower/language/tables.hpp"
#include "models/lower/lower.hpp"

namespace mcsim {
namespace {

/// Returns the message of the first path that fails at a table's end, or nothing. No limit is a time.
std::string first_table_failure(const Model& model, std::uint64_t seed, std::uint64_t paths,
                                const std::atomic<bool>& stop) {
  constexpr double kMostStatements = 1e8;
  constexpr int kMostOtherFailures = 16;
  LoweredModel plain = lower(model);
  const estimators::DrawCounts counts = estimators::count_draws(plain.program);
  // Paths that are sent to a rare event go where plain ones do not.
  const ir::Program program =
      model.rare ? design_experiment(model, std::move(plain), {.seed = seed}).model.program : std::move(plain.program);
  const Optimised code(program);
  const Job job{code.program, code.setup, seed, pilot_tally_scales(program, seed, &stop)};
  const std::unique_ptr<Worker> worker = cpu::prepare(job, cpu::chosen_simd())();
  double work = 0;
  int failures = 0;
  for (std::uint64_t done = 0; done < paths && work < kMostStatements && failures < kMostOtherFailures;) {
    const std::uint64_t count = std::min(paths - done, std::max<std::uint64_t>(done / 2, 16));
    const std::optional<Totals> totals = worker->run({done, count}, stop);
    if (!totals) break;
    if (!totals->first_failed) {
      work += static_cast<double>(count) * counts.other_work + static_cast<double>(totals->steps) * counts.step_work;
      done += count;
      continue;
    }
    const std::optional<ir::Failure> failure =
        ir::Evaluator(program).run_path(seed, *totals->first_failed, {.abort = &stop}).failure;
    if (failure && failure->message.find(kPastTableEnds) != std::string::npos) return failure->message;
    done = *totals->first_failed + 1;
    ++failures;
  }
  return {};
}

}  // namespace

void warn_of_table_ends(const Model& model, std::uint64_t seed, std::uint64_t paths, const std::atomic<bool>& stop,
                        std::vector<std::string>& warnings) {
  if (model.is_of_stream_1 || std::ranges::count(model.tables, Table::Beyond::Unsaid, &Table::beyond) == 0) return;
  const auto subject = [](const Table& table) { return fmt::format("table '{}' {}", table.name, kPastTableEnds); };
  Model strict = model;
  while (true) {
    bool has_table = false;
    for (std::size_t i = 0; i < model.tables.size(); ++i) {
      const auto names_it = [&](const std::string& warning) { return warning.starts_with(subject(model.tables[i])); };
      const bool is_tried = model.tables[i].beyond == Table::Beyond::Unsaid && std::ranges::none_of(warnings, names_it);
      strict.tables[i].beyond = is_tried ? Table::Beyond::Fail : model.tables[i].beyond;
      has_table = has_table || is_tried;
    }
    if (!has_table) return;
    std::string failure;
    try {
      failure = first_table_failure(strict, seed, paths, stop);
    } catch (const InputError& error) {
      failure = error.what();
    }
    const auto found = std::ranges::find_if(model.tables, [&](const Table& table) {
      return table.beyond == Table::Beyond::Unsaid && failure.find(subject(table)) != std::string::npos;
    });
    if (found == model.tables.end()) return;
    warnings.push_back(subject(*found) + ", where it is held constant; give it beyond: constant, linear or fail");
  }
}

}  // namespace mcsim
