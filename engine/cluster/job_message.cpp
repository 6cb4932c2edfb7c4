#include "engine/cluster/job_message.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/cluster/messages.hpp"

namespace mcsim {
namespace {

template <class Enum>
void as_number(Archive& archive, Enum& x) {
  auto number = static_cast<int>(x);
  archive.value(number);
  x = static_cast<Enum>(number);
}

}  // namespace

void stored_fields(Archive& archive, SketchPlan& x);  // It has the form that it has in a checkpoint.

void stored_fields(Archive& archive, Folds::Pair& x) { cluster::values(archive, x.first, x.second); }
void stored_fields(Archive& archive, Folds::Sketched& x) { cluster::values(archive, x.column, x.plan, x.batch_column); }

// The structured bindings name every member, so that a new one cannot be left behind without a compile error.
namespace ir {

void stored_fields(Archive& archive, Type& x) { as_number(archive, x); }
void stored_fields(Archive& archive, Operand& x) { cluster::values(archive, x.temp, x.number); }

void stored_fields(Archive& archive, Temp& x) {
  auto& [type, uniform] = x;
  cluster::values(archive, type, uniform);
}

void stored_fields(Archive& archive, Statement& x) {
  auto& [kind, op, law, result, target, origin, operands, body, otherwise] = x;
  as_number(archive, kind);
  as_number(archive, op);
  as_number(archive, law);
  cluster::values(archive, result, target, origin, operands, body, otherwise);
}

void stored_fields(Archive& archive, Site& x) {
  auto& [name, pairing, consecutive] = x;
  as_number(archive, pairing);
  cluster::values(archive, name, consecutive);
}

/// The data follows the program.
void stored_fields(Archive& archive, Array& x) {
  auto& [size, shared, data] = x;
  cluster::values(archive, size, shared);
}

/// Origins and probes serve only messages and replays, which rank 0 makes.
void stored_fields(Archive& archive, Program& x) {
  auto& [setup, init, step, finish, steps, stopped, reported_steps, temps, variables, arrays, sites, origins, probes,
         labels, columns, tally_sizes] = x;
  std::size_t origin_count = origins.size();
  cluster::values(archive, setup, init, step, finish, steps, temps, variables, arrays, sites, origin_count, labels,
                  columns, tally_sizes);
  origins.resize(origin_count);
  archive.field("stopped", stopped);
  archive.field("reported_steps", reported_steps);
}

}  // namespace ir

namespace cluster {
namespace {

using SharedNumbers = std::shared_ptr<const std::vector<double>>;

/// The first entry stands for an array with no data.
std::vector<SharedNumbers> data_of(const Model& model) {
  std::vector<SharedNumbers> data = {nullptr};
  const auto add = [&](const Numbers& numbers) {
    if (numbers.data) data.push_back(numbers.data->values);
  };
  for (const Parameter& parameter : model.parameters) add(parameter.value);
  for (const Table& table : model.tables) {
    add(table.x);
    add(table.y);
    if (table.z) add(*table.z);
  }
  return data;
}

struct JobParts {
  ir::Program program;
  std::vector<int> bound_temps;
  std::vector<double> bound_values, tally_scales;
  std::uint64_t seed = 0;
  bool skip_failures = false;
  Folds folds;
  std::optional<ir::Evaluator> setup;  // It is made on arrival.

  void transfer(Archive& archive, const Model& model) {
    auto& [pairs, sketches, sampled] = folds;
    values(archive, program, bound_temps, bound_values, tally_scales, seed, skip_failures, pairs, sketches, sampled);
    const std::vector<SharedNumbers> known = data_of(model);
    for (ir::Array& array : program.arrays) {
      std::size_t place = std::ranges::find(known, array.data) - known.begin();
      archive.value(place);
      if (place < known.size()) {
        array.data = known[place];
        continue;
      }
      std::vector<double> numbers = array.data ? *array.data : std::vector<double>();
      as_bytes(archive, numbers);
      array.data = std::make_shared<const std::vector<double>>(std::move(numbers));
    }
  }
};

}  // namespace

std::string pack_job(const Job& job, const Model& model) {
  // A rank sends sums, and never lists of weights.
  const auto& [program, setup, seed, tally_scales, skip_failures, folds, lists_weights] = job;
  JobParts parts{program, {}, {}, tally_scales, seed, skip_failures, folds};
  for (const auto& [temp, value] : setup.bindings()) {
    parts.bound_temps.push_back(temp);
    parts.bound_values.push_back(value);
  }
  Archive archive;
  parts.transfer(archive, model);
  return archive.text();
}

std::shared_ptr<CompiledJob> unpack_job(const std::string& message, const Model& model) {
  const auto parts = std::make_shared<JobParts>();
  Archive archive(message, kMessageName);
  parts->transfer(archive, model);
  ir::Evaluator& setup = parts->setup.emplace(parts->program);
  for (std::size_t i = 0; i < parts->bound_temps.size(); ++i) setup.bind(parts->bound_temps[i], parts->bound_values[i]);
  setup.run_setup();
  return std::make_shared<CompiledJob>(
      parts, Job{parts->program, setup, parts->seed, parts->tally_scales, parts->skip_failures, parts->folds});
}

}  // namespace cluster
}  // namespace mcsim
