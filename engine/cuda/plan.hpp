// The decisions about a program's kernel, which the emitter and the worker must share. None depends on setup's values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "engine/cuda/cuda_backend.hpp"
#include "engine/cuda/long_arrays.hpp"
#include "engine/worker.hpp"

namespace mcsim::cuda {

/// Numbers ids in the order in which they first appear, so that what the paths never use leaves no trace.
class DenseIds {
 public:
  int add(int id);
  bool has(int id) const { return numbers_.contains(id); }
  int at(int id) const { return numbers_.at(id); }
  const std::vector<int>& ids() const { return ids_; }
  std::size_t size() const { return ids_.size(); }

 private:
  std::unordered_map<int, int> numbers_;
  std::vector<int> ids_;
};

struct Plan {
  explicit Plan(const ir::Program& program, bool shared = false, const Device& card = {});

  /// The kernel takes a SharedLaunch.
  bool is_shared;

  // The kernel's constants, in this order. The tallies' scales follow the reals.
  DenseIds sites, reals, shared_arrays, wholes;
  /// Else they are too many for constant memory.
  bool constants_fit = true;

  DenseIds variables, short_arrays;
  LongArrays long_arrays;
  std::map<int, std::int64_t> reread_loads;  ///< See find_reread_loads().
  std::set<int> spread_loops;                ///< A team shares the turns of the loops with these temporaries.
  /// Where each tally's cells start, and then their number.
  std::vector<std::uint64_t> tally_cells = {0};
  /// The cells of the first tallies, as many as fit, which a block gathers in shared memory.
  std::uint64_t near_cells = 0;

  bool draws_normals = false, draws_exponentials = false, uses_laws = false;
  bool has_steps = false, stops = false;
  bool counts_steps = false;  ///< else the host knows them
  /// A thread takes this many steps, and this many paths, in each turn of its loops, so that draws can share blocks.
  int steps_a_turn = 1, paths_a_turn = 1;
  /// A warp takes a multiple of this many paths at a time.
  int warp_paths() const { return kWarp / long_arrays.team * paths_a_turn; }
  bool unroll_paths = false, unroll_steps = false;
  /// The temporaries that are computed for a whole turn before it starts: of steps, or of paths if there are no steps.
  std::set<int> ahead;
  /// Likewise for the loops that are unrolled, by their temporaries.
  std::unordered_map<int, int> passes_a_turn;
  std::set<int> ahead_in_loops;
  std::set<int> sites_ahead;  ///< those with a draw among either, which keeps no word
  bool is_ahead(int temp) const { return ahead.contains(temp) || ahead_in_loops.contains(temp); }
  /// A path is so short that handing it out, and recording it, would show.
  bool cheap = false;
  bool fused = false;
  /// A value that is not finite misses the fused route's bounds anyway. So for the columns with these bits, that route
  /// fails such a path itself, in place of the checks with these flags.
  unsigned finite_columns = 0;
  std::set<int> finite_checks;
  /// The blocks that a multiprocessor must hold, which limits a thread's registers; 0 leaves that to the compiler.
  int resident_blocks = 0;
  /// Long operations are inlined only inside at least this many loops, the step loop included.
  int inline_depth = 0;
};

/// Whether inlining it takes many instructions.
bool is_long(const ir::Statement& statement);
/// Whether a draw can take its word from the block of the draw before it.
bool keeps_word(const ir::Program& program, const Plan& plan, const ir::Statement& draw);
/// Whether a loop must look out for failure and abort.
bool needs_polling(const ir::Statement& loop);

/// The kernel's constants are its keys and then its values.
std::vector<std::byte> pack_keys(const Plan& plan, const Job& job);
/// Appends them to `bytes`. `arrays` holds the device addresses of the plan's shared arrays.
void pack_values(const Plan& plan, const Job& job, const std::vector<const double*>& arrays,
                 std::vector<std::byte>& bytes);

std::string emit_source(const ir::Program& program, const Plan& plan);

}  // namespace mcsim::cuda
