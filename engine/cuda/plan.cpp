#include "engine/cuda/plan.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <map>
#include <span>

#include "engine/cuda/device/launch.hpp"
#include "engine/cuda/look_ahead.hpp"
#include "engine/cuda/teams.hpp"
#include "models/ir/cost.hpp"
#include "rng/ziggurat.hpp"

namespace mcsim::cuda {
namespace {

using Kind = ir::Statement::Kind;

constexpr int kShortArray = 16;
constexpr std::size_t kMaxShortArrays = 16;
constexpr std::size_t kMaxConstantBytes = 48 << 10;  // of 64 KB; rng/ has tables there too
constexpr std::size_t kSharedBytes = 47 << 10;       // of the 48 KB that a block may declare
constexpr int kMaxInlined = 48;
constexpr int kMaxUnrolledSize = 1200;
constexpr std::size_t kMaxValuesInFewRegisters = 32, kMaxValuesInFewestRegisters = 4, kMaxValuesInAllRegisters = 100;
constexpr int kMaxDrawsAhead = 8;
constexpr std::size_t kMaxUnrolledLoops = 12;
constexpr int kCheapWork = 1500;
constexpr int kMaxUnpolledWork = 1 << 15;

bool is_few(ir::Operand count) { return count.is_literal() && count.number < 8; }

void count_long_by_depth(const ir::Block& block, std::size_t depth, std::vector<int>& counts) {
  counts.resize(std::max(counts.size(), depth + 1));
  for (const ir::Statement& statement : block) {
    if (is_long(statement)) ++counts[depth];
    count_long_by_depth(statement.body, depth + (statement.kind == Kind::Loop ? 1 : 0), counts);
    count_long_by_depth(statement.otherwise, depth, counts);
  }
}

int choose_inline_depth(const ir::Program& program) {
  std::vector<int> counts;
  count_long_by_depth(program.init, 0, counts);
  count_long_by_depth(program.step, 1, counts);
  count_long_by_depth(program.finish, 0, counts);
  int depth = static_cast<int>(counts.size());
  for (int inlined = 0; depth > 0 && inlined + counts[depth - 1] <= kMaxInlined;) inlined += counts[--depth];
  return depth;
}

/// Returns the long arrays, which have no place yet. Each lane has its own copy of a short one.
std::vector<int> sort_arrays(Plan& plan, const ir::Program& program, const std::set<int>& of_teams) {
  DenseIds long_arrays;
  ir::for_each_path_statement(program, [&](const ir::Statement& s) {
    if (s.kind != Kind::Load && s.kind != Kind::Store && s.kind != Kind::Search) return;
    const ir::Array& array = program.arrays[s.target];
    const bool is_short =
        plan.short_arrays.has(s.target) ||
        (array.size <= kShortArray && plan.short_arrays.size() < kMaxShortArrays && !of_teams.contains(s.target));
    (array.shared ? plan.shared_arrays : is_short ? plan.short_arrays : long_arrays).add(s.target);
  });
  return long_arrays.ids();
}

/// Shares out a block's shared memory: the ziggurats come first, then the tallies, and then the long arrays.
void plan_memory(Plan& plan, const ir::Program& program, const Device& card) {
  const int tables = (plan.draws_normals ? 1 : 0) + (plan.draws_exponentials ? 1 : 0);
  const std::uint64_t table_bytes = tables * sizeof rng::Ziggurat::edge;
  plan.near_cells = *std::prev(std::ranges::upper_bound(plan.tally_cells, (kSharedBytes - table_bytes) / sizeof(u64)));

  SpreadLoops spread = find_spread_loops(program);
  const std::vector<int> long_arrays = sort_arrays(plan, program, spread.arrays);
  constexpr int kSpareBytes = 1 << 10;
  const auto taken = static_cast<int>(table_bytes + plan.near_cells * sizeof(u64)) + kSpareBytes;
  const ArrayRoom room{plan.fused ? 0 : card.shared_bytes - taken,
                       plan.variables.size() <= kMaxValuesInFewRegisters ? 24 : 12};
  plan.long_arrays = place_long_arrays(program, long_arrays, !spread.counters.empty(), room);
  plan.reread_loads = find_reread_loads(program.step, plan.long_arrays.near);
  plan.spread_loops = std::move(spread.counters);
  if (plan.long_arrays.team > 1) plan.fused = false;
}

void note_draw(Plan& plan, const ir::Statement& draw, const ir::Program& program) {
  plan.sites.add(draw.target);
  plan.draws_normals |= draw.law == ir::Law::Normal;
  plan.draws_exponentials |= draw.law == ir::Law::Exponential;
  plan.uses_laws |= !ir::takes_one_word(draw.law);
  if (!keeps_word(program, plan, draw)) return;
  const ir::Site::Pairing pairing = program.sites[draw.target].pairing;
  if (pairing == ir::Site::Pairing::Path) plan.paths_a_turn = std::max(plan.paths_a_turn, 2);
  if (pairing == ir::Site::Pairing::Step) plan.steps_a_turn = std::max(plan.steps_a_turn, 2);
}

/// Each value that is computed ahead holds registers through the turn, so only small bodies get long turns.
/// 0 if nothing is to be computed ahead.
int turn_length(const Ahead& ahead, int size, bool may_end_soon) {
  if (ahead.draws == 0 || ahead.draws > kMaxDrawsAhead) return 0;
  return !may_end_soon && ahead.draws <= kMaxDrawsAhead / 4 && size <= kMaxUnrolledSize / 4 ? 4 : 2;
}

void plan_ahead(Plan& plan, const ir::Program& program) {
  if (!plan.unroll_steps && !plan.unroll_paths) return;
  const Ahead ahead = plan.has_steps ? ahead_of_steps(program) : ahead_of_paths(program);
  const int size =
      plan.has_steps ? code_size_of(program.step) : code_size_of(program.init) + code_size_of(program.finish);
  int length = turn_length(ahead, size, plan.stops || (plan.has_steps && is_few(program.steps)));
  if (length == 0) return;
  // A path that counts its own events has many. The blocks of one turn share two of Philox's products, which cannot
  // leave a loop whose lanes refill.
  if (plan.stops && program.reported_steps && ahead.draws <= kMaxDrawsAhead / 4) {
    length = size <= kMaxUnrolledSize / 6 ? 8 : size <= kMaxUnrolledSize / 2 ? 4 : 2;
  }
  (plan.has_steps ? plan.steps_a_turn : plan.paths_a_turn) = length;
  plan.ahead = ahead.temps;
}

/// Whether a loop is innermost and small, and has draws that share blocks from one pass to the next.
bool pairs_passes(const ir::Program& program, const ir::Statement& loop) {
  bool pairs_visits = false;
  bool is_innermost = true;
  ir::for_each_statement(loop.body, [&](const ir::Statement& statement) {
    if (statement.kind == Kind::Loop) is_innermost &= likely_turns(statement) <= 1;
    if (statement.kind != Kind::Draw || !ir::takes_one_word(statement.law)) return;
    const ir::Site& site = program.sites[statement.target];
    const bool counts_steps = site.pairing == ir::Site::Pairing::Step && statement.operands[0].temp == loop.result;
    pairs_visits |= site.consecutive && (site.pairing == ir::Site::Pairing::Visit || counts_steps);
  });
  return pairs_visits && is_innermost && likely_turns(loop) > 1 && code_size_of(loop.body) <= kMaxUnrolledSize / 2;
}

void plan_loops(Plan& plan, const ir::Program& program) {
  std::map<int, Ahead> aheads = ahead_of_loops(program);
  ir::for_each_path_statement(program, [&](const ir::Statement& loop) {
    if (loop.kind != Kind::Loop || plan.passes_a_turn.size() == kMaxUnrolledLoops || !pairs_passes(program, loop))
      return;
    const Ahead& ahead = aheads[loop.result];
    const ir::Operand count = loop.operands[0];
    const int length = turn_length(ahead, code_size_of(loop.body), is_few(count));
    plan.passes_a_turn[loop.result] = std::max(length, 2);
    if (length > 0) plan.ahead_in_loops.insert(ahead.temps.begin(), ahead.temps.end());
  });
}

/// Counts the Reals that a block holds at once at its top level.
std::size_t most_live_values(const ir::Program& program, const ir::Block& block) {
  std::set<int> live;
  std::size_t most = 0;
  for (std::size_t i = block.size(); i-- > 0;) {
    const std::span whole(&block[i], 1);
    ir::for_each_statement(whole, [&](const ir::Statement& s) {
      for (const ir::Operand x : s.operands) {
        if (!is_uniform(program, x) && program.temps[x.temp].type == ir::Type::Real) live.insert(x.temp);
      }
    });
    ir::for_each_statement(whole, [&](const ir::Statement& s) { live.erase(s.result); });
    most = std::max(most, live.size());
  }
  return most;
}

/// Left alone, the compiler spends registers on constants, and too few warps remain to hide each other's waits.
/// Three blocks leave a thread 80 registers. Four leave it 64, which suits a small loop that waits for tables.
int blocks_for_state(const Plan& plan, const ir::Program& program) {
  if (plan.long_arrays.near.elements > 0) return 1;
  const bool looks_ahead = !plan.ahead.empty() || !plan.ahead_in_loops.empty();
  const bool is_small =
      plan.variables.size() <= kMaxValuesInFewestRegisters &&
      code_size_of(plan.has_steps ? program.step : program.init) <= (plan.has_steps ? 1 : 2) * kMaxUnrolledSize;
  if (!plan.fused && looks_ahead && is_small && plan.shared_arrays.size() > 3) return 4;
  // A large state would take all the registers, and leave too few warps to hide the samplers' branches.
  if (plan.uses_laws && plan.variables.size() > kMaxValuesInFewRegisters) return 2;
  // With no bound at all, a kernel that must spill is given only 32 registers.
  const std::size_t live = most_live_values(program, program.step);
  if (std::max(plan.variables.size(), live) > kMaxValuesInAllRegisters) return 1;
  if (plan.fused || plan.ahead.empty() || plan.uses_laws || plan.short_arrays.size() > 0) return 0;
  const std::size_t values = plan.variables.size() + plan.ahead.size() * plan.steps_a_turn;
  return std::max(values, live) <= kMaxValuesInFewRegisters ? 3 : 0;
}

/// Looks for `fail if not abs(x) < inf` and `record x` at the top level of finish.
void find_finite_checks(Plan& plan, const ir::Block& finish) {
  std::map<int, const ir::Statement*> computed;
  const auto operands = [&](ir::Operand x, ir::Op op) {
    const auto found = computed.find(x.temp);
    return found != computed.end() && found->second->op == op ? found->second->operands : std::vector<ir::Operand>(2);
  };
  std::map<int, int> flag_of;
  for (const ir::Statement& s : finish) {
    if (s.kind == Kind::Compute) computed[s.result] = &s;
    if (s.kind == Kind::Fail) {
      const std::vector<ir::Operand> less = operands(operands(s.operands[0], ir::Op::Not)[0], ir::Op::Less);
      const ir::Operand x = operands(less[0], ir::Op::Abs)[0];
      if (!x.is_literal() && less[1].is_literal() && less[1].number == HUGE_VAL) flag_of[x.temp] = s.operands[0].temp;
    }
    if (s.kind == Kind::Record && flag_of.contains(s.operands[1].temp)) {
      plan.finite_columns |= 1U << static_cast<unsigned>(s.operands[0].number);
      plan.finite_checks.insert(flag_of[s.operands[1].temp]);
    }
  }
}

template <class T>
void append_bytes(std::vector<std::byte>& bytes, const T& value) {
  const auto view = std::as_bytes(std::span(&value, 1));
  bytes.insert(bytes.end(), view.begin(), view.end());
}

}  // namespace

int DenseIds::add(int id) {
  const auto [entry, is_new] = numbers_.emplace(id, static_cast<int>(ids_.size()));
  if (is_new) ids_.push_back(id);
  return entry->second;
}

Plan::Plan(const ir::Program& program, bool shared, const Device& card) : is_shared(shared) {
  has_steps = !program.steps.is_literal() || program.steps.number > 0;
  stops = has_steps && program.stopped.has_value();
  if (stops) variables.add(*program.stopped);
  if (program.reported_steps) variables.add(*program.reported_steps);
  counts_steps = stops || program.reported_steps;
  inline_depth = choose_inline_depth(program);
  cheap = !has_steps && work_of(program.init) + work_of(program.finish) <= kCheapWork;
  unroll_paths = cheap && code_size_of(program.init) + code_size_of(program.finish) <= kMaxUnrolledSize / 2;
  unroll_steps = has_steps && code_size_of(program.step) <= kMaxUnrolledSize;
  plan_ahead(*this, program);
  plan_loops(*this, program);
  ir::for_each_path_statement(program, [&](const ir::Statement& statement) {
    if (statement.kind == Kind::Draw && is_ahead(statement.result)) sites_ahead.insert(statement.target);
  });

  fused = !is_shared && unroll_paths && !counts_steps && program.tally_sizes.empty() && program.columns > 0 &&
          program.columns <= kMaxFusedColumns;
  ir::for_each_path_statement(program, [&](const ir::Statement& statement) {
    // The further operands of a Fail only serve its message.
    for (const ir::Operand& operand :
         std::span(statement.operands).first(statement.kind == Kind::Fail ? 1 : statement.operands.size())) {
      if (operand.is_literal() || !program.temps[operand.temp].uniform) continue;
      (program.temps[operand.temp].type == ir::Type::Real ? reals : wholes).add(operand.temp);
    }
    const Kind kind = statement.kind;
    if (kind == Kind::Compute) uses_laws |= is_law_function(statement.op);
    if (kind == Kind::Get || kind == Kind::Set) variables.add(statement.target);
    if (kind == Kind::Draw) note_draw(*this, statement, program);
    if (kind == Kind::Record) fused &= statement.operands[0].is_literal();
    if (kind == Kind::Loop) fused &= !needs_polling(statement);
  });
  static_assert(kBatchesOfTally == kTallyBatches && kBitsOfWindow == kTallyWindowBits);
  static_assert(kLeastUnits == kLeastTallyUnits && kUnitsLimit == kTallyUnitsLimit);
  for (const std::uint64_t bins : program.tally_sizes) tally_cells.push_back(tally_cells.back() + bins * kTallyBatches);

  plan_memory(*this, program, card);
  if (fused) find_finite_checks(*this, program.finish);
  resident_blocks = blocks_for_state(*this, program);

  const std::size_t words = reals.size() + program.tally_sizes.size() + shared_arrays.size() + wholes.size();
  constants_fit = sites.size() * sizeof(rng::Key) + words * sizeof(double) <= kMaxConstantBytes;
}

bool is_long(const ir::Statement& statement) {
  return statement.kind == Kind::Draw || (statement.kind == Kind::Compute && size_of(statement) >= ir::kLongSize);
}

bool keeps_word(const ir::Program& program, const Plan& plan, const ir::Statement& draw) {
  if (plan.sites_ahead.contains(draw.target)) return false;
  const ir::Site& site = program.sites[draw.target];
  // Lanes that refill do not run neighbouring paths.
  return ir::takes_one_word(draw.law) && site.consecutive && !(plan.stops && site.pairing == ir::Site::Pairing::Path);
}

bool needs_polling(const ir::Statement& loop) {
  const ir::Operand count = loop.operands[0];
  return !count.is_literal() || (count.number > 1 && count.number * (work_of(loop.body) + 1) > kMaxUnpolledWork);
}

std::vector<std::byte> pack_keys(const Plan& plan, const Job& job) {
  std::vector<std::byte> bytes;
  for (const int site : plan.sites.ids()) {
    append_bytes(bytes, rng::expand_key(ir::site_key(job.seed, job.program.sites[site].name)));
  }
  return bytes;
}

void pack_values(const Plan& plan, const Job& job, const std::vector<const double*>& arrays,
                 std::vector<std::byte>& bytes) {
  const std::size_t start = bytes.size();
  for (const int temp : plan.reals.ids()) append_bytes(bytes, job.setup.value({temp}));
  for (std::size_t i = 0; i < job.program.tally_sizes.size(); ++i) append_bytes(bytes, job.tally_scales.at(i));
  for (const double* address : arrays) append_bytes(bytes, address);
  for (const int temp : plan.wholes.ids()) append_bytes(bytes, static_cast<int>(job.setup.value({temp})));
  // The struct is aligned to 8 bytes, which even an empty one takes.
  while (bytes.size() == start || bytes.size() % 8 != 0) bytes.emplace_back();
}

}  // namespace mcsim::cuda
