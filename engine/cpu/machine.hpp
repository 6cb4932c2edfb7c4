// What the compiler, the block and the kernels share. It is plain data with no functions, because the kernels are
// compiled once per instruction set and the linker would keep only one copy of an inline function.
#pragma once

#include <cstddef>
#include <cstdint>

#include "models/ir/op.hpp"

namespace mcsim::cpu {

inline constexpr int kMaxLanes = 128;
/// Kernels work on strips of up to this many lanes, so no vector register is narrower.
inline constexpr int kWidestStrip = 32;
inline constexpr int kWidestPack = 8;

/// A bit for each lane.
__extension__ using Mask = unsigned __int128;
/// A tally's fixed-point sum. It wraps around, so that taking a weight back is always exact.
__extension__ using Units = unsigned __int128;

enum class Bank : std::uint8_t {
  Scalars,  ///< one double for all active lanes
  Vectors,  ///< a double for each lane
  Masks,    ///< a Flag for each lane
};

struct Register {
  Bank bank = Bank::Scalars;
  int index = 0;  ///< of its first element in the bank
};

/// x stands for the instruction's inputs. One that takes lanes out of the active set jumps if none is left.
enum class Opcode : std::uint8_t {
  Compute,  ///< out = op(x...)
  Fused,    ///< out = outer(op(x...), the last inputs), with both rounded
  Copy,     ///< out = x0, in the active lanes; the others may lose their value
  Merge,    ///< likewise, and the others keep it
  Load,     ///< out = tables[target][x0 + the scalar x1]
  Search,   ///< out = count_at_most(tables[target], x0)
  LoadRow,  ///< out = row target + x0 + the scalar x1
  SetRow,   ///< row target + x0 = x1
  Draw,     ///< out = law at sites[target], from step x0 and visit x1; x2... are arguments, or x2 keeps a spare word
  Tally,    ///< bin x0 of tallies[target] gains x1
  Branch,   ///< out = the lanes where x0 is 0, which leave
  Else,     ///< swaps the active lanes and out
  Leave,    ///< the lanes where x0 is 1 leave, and are added to out
  Join,     ///< the lanes of out come back
  Enter,    ///< starts a loop: out = no lanes, and the counter x0 = 0
  Turn,     ///< the lanes where the counter x0 has reached x1 leave, and are added to out
  Repeat,   ///< counts x0 up, and jumps back if any lane is active
  Count,    ///< counts the step indices x0 up; out = the lanes where they have reached x1
  Return,
};

/// What a Fused instruction does with its term t and its last inputs c, d and e.
enum class Outer : std::uint8_t {
  Sum,           ///< t + c
  Product,       ///< t * c
  Minuend,       ///< t - c
  Subtrahend,    ///< c - t
  Factor,        ///< fma(t, c, d)
  Addend,        ///< fma(c, d, t)
  Below,         ///< t < c
  Choice,        ///< c ? d : t, where t is a choice between scalars or a product
  ChoiceAndSum,  ///< (c ? d : t) + e
};

struct Instruction;
struct Machine;

/// Runs an instruction on the active lanes and gives the next, or null after Return.
using Kernel = const Instruction* (*)(const Instruction*, Machine&);
using ScalarFunction = double (*)(const double* x);

struct Instruction {
  Opcode opcode = Opcode::Return;
  ir::Op op = ir::Op::Add;
  ir::Law law = ir::Law::Uniform;
  Outer outer = Outer::Sum;
  std::uint8_t arity = 0;
  int target = 0;  ///< or the length of a jump
  Register out;
  Register x[ir::kMaxArity + 1];  ///< ChoiceAndSum has six
  Kernel kernel = nullptr;
  ScalarFunction function = nullptr;  ///< of a Compute
};

struct Table {
  const double* values;
  int size;
};

struct DrawSite {
  std::uint32_t key[10][2];  ///< as rng::Key
  int pairing;               ///< as rng::Pairing
};

struct TallyBins {
  Units* sums;  ///< [batch * size + bin]
  int size;
  double scale;
  double least, limit;  ///< A weight goes to `sums` if its size in units is at least the first and under the second.
  /// This takes any other weight but zero.
  void (*add_other)(const TallyBins& bins, int batch, int bin, double weight);
  void* owner;
};

/// One block of paths.
struct Machine {
  Mask active;
  int begin, end;  ///< whole strips, which hold all the active lanes

  double* scalars;
  double* vectors;
  Mask* masks;
  double* rows;  ///< the records, then the elements of the paths' own arrays
  std::ptrdiff_t row_length;

  const std::uint64_t* paths;  ///< of each lane
  std::uint64_t base_path;     ///< has the high word of them all
  bool neighbours;             ///< lanes 2k and 2k + 1 hold an even path and the next

  /// Where lanes are refilled, each active lane's step index is at most steps_taken, and odd if that is.
  std::int64_t steps_taken;
  int step_index;  ///< the index of their vector, or -1

  const Table* tables;
  const DrawSite* sites;
  const void* ziggurats;  ///< an rng::Ziggurats
  TallyBins* tallies;
  int tally_batches;
  int tally_sign;  ///< 1 adds the weights, -1 takes them back and 0 ignores them

  /// A loop calls poll when the countdown runs out or abort is set, and goes on with the lanes that it returns.
  int countdown;
  const bool* abort;
  Mask (*poll)(void* owner, Mask active);
  void* owner;
};

/// The exact moments of the values near the largest one. A sum is (high * 2^51 + low) * 2^exponent.
struct Folded {
  struct Sum {
    std::int64_t high, low;
    int exponent;
  };
  int count;
  double min, max;
  Sum sum, squares, square_errors;
  int left;  ///< values that are in count, min and max, but not in the sums
};

/// The exact sums of the pairs whose values are both near the largest on their side.
struct FoldedPairs {
  int count;
  Folded::Sum first, second, products, product_errors;
  int left;  ///< pairs that are in none of these
};

/// No more values than this are folded at once, or the integer sums could overflow.
inline constexpr int kMaxFolded = 1024;
inline constexpr int kFoldedMultiple = 16;

/// The kernels of one instruction set.
struct Kernels {
  /// Fills in kernel and function.
  void (*bind)(Instruction&);
  /// Runs these lanes up to a Return, and gives those that reach it.
  Mask (*execute)(const Instruction*, Machine&, Mask lanes);
  /// The size is a multiple of kFoldedMultiple, and a NaN is no value. Moves the values that it leaves to the front.
  Folded (*fold)(double* values, int size);
  /// Likewise, but it lists the places of the pairs that it leaves.
  FoldedPairs (*fold_pairs)(const double* first, const double* second, int size, int* left);
  /// Gives these lanes the paths from `first` on.
  void (*number_lanes)(std::uint64_t* paths, Mask lanes, std::uint64_t first);
  /// Copies these lanes of a row side by side, and may write over the kWidestPack places that follow them.
  void (*compress)(const double* row, Mask lanes, double* to);
  /// Of the whole numbers in these lanes of a vector, each taken as at least 1.
  std::uint64_t (*sum_steps)(const double* steps, Mask lanes);
  /// Keeps the processor busy, and gives the number of multiply-adds that it took.
  double (*multiply_adds)(int turns);
};

extern const Kernels portable_kernels, avx2_kernels, avx512_kernels;

}  // namespace mcsim::cpu
