#include "models/lower/language/branch_marks.hpp"

#include <set>
#include <tuple>

namespace mcsim {
namespace {

constexpr const char* kBranchLabel = "random branch";

auto place_of(const Position& at) { return std::tuple(at.file.get(), at.line, at.column); }

}  // namespace

void mark_branch(ir::Builder& builder, const Position& at) {
  builder.program().origins.push_back({at, "", {kBranchLabel}});
}

bool is_branch_mark(const ir::Origin& origin) { return origin.labels.size() == 1 && origin.labels[0] == kBranchLabel; }

std::vector<bool> marked_origins(const ir::Program& program) {
  std::set<decltype(place_of({}))> places;
  for (const ir::Origin& origin : program.origins) {
    if (is_branch_mark(origin)) places.insert(place_of(origin.at));
  }
  std::vector<bool> is_marked;
  is_marked.reserve(program.origins.size());
  for (const ir::Origin& origin : program.origins) is_marked.push_back(places.contains(place_of(origin.at)));
  return is_marked;
}

}  // namespace mcsim
