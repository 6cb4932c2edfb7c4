// Random valid programs, and the totals that the scalar evaluator gives: the oracle of every back end.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/worker.hpp"
#include "models/ir/program.hpp"

namespace mcsim::test {

/// About `size` statements, apart from those that make their values reach a record. A few of its paths may fail.
ir::Program random_program(std::uint64_t seed, int size = 60);

/// A scale for each tally of a random program.
std::vector<double> tally_scales_for(const ir::Program& program);

/// Some pairs, sketches and, for most seeds, samples of a program's columns.
Folds folds_for(const ir::Program& program, std::uint64_t seed);

/// Path by path. It always goes on past a failure. Every column and bin is there, even if it is empty.
Totals evaluator_totals(const Job& job, PathRange range);

}  // namespace mcsim::test
