// What the compiler needs to know of a program: how long each value lives, and whether it differs between lanes.
#pragma once

#include <limits>
#include <vector>

#include "models/ir/program.hpp"

namespace mcsim::cpu {

/// The program is laid out as lines: each statement, followed by the lines of its blocks.
struct Line {
  const ir::Statement* statement;  ///< null at the end of a region
  int region;
};

/// Init, step, finish, the body of a loop or a side of an If.
struct Region {
  const ir::Statement* owner = nullptr;  ///< the If or the Loop
  int parent = -1;
  int end = 0;  ///< its last line
  bool is_otherwise = false;
  bool is_loop = false;
};

inline constexpr int kInitRegion = 0, kStepRegion = 1, kFinishRegion = 2;
inline constexpr int kForever = std::numeric_limits<int>::max();

struct TempFacts {
  int line = 0;
  int last_use = 0;  ///< a use in a loop lasts to the loop's end
  bool varies = false;
};

struct VariableFacts {
  /// The region in each run of which it is set before it is read, and which holds all its uses. -1 if there is none.
  int home = -1;
  int last_read = -1;
  int last_use = 0;  ///< kForever if it has no home
  bool varies = false;
  /// Each step sets it, in idle lanes too, so finish needs a copy from the moment that its path ended.
  bool runs_on = false;
  std::vector<int> uses;  ///< the lines that get or set it
  std::vector<int> sets;
};

struct Analysis {
  std::vector<Line> lines;
  std::vector<Region> regions;
  std::vector<TempFacts> temps;
  std::vector<VariableFacts> variables;
  /// For each line: it is a Set, and lanes that do not run it may still read the variable.
  std::vector<bool> merges;
};

Analysis analyse(const ir::Program& program);

}  // namespace mcsim::cpu
