#include "models/lower/language/branch_marks.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

namespace mcsim {
namespace {

constexpr const char* kBranchLabel = "random branch";
constexpr const char* kComparisonLabel = "comparison";
constexpr std::array kChoiceLabels = {"reaction choice", "reaction share"};

auto place_of(const Position& at) { return std::tuple(at.file.get(), at.line, at.column); }

}  // namespace

void mark_branch(ir::Builder& builder, const Position& at) {
  builder.program().origins.push_back({at, "", {kBranchLabel}});
}

bool is_branch_mark(const ir::Origin& origin) { return origin.labels.size() == 1 && origin.labels[0] == kBranchLabel; }

int origin_of_comparison(ir::Builder& builder) {
  builder.program().origins.push_back({builder.position(), "", {kComparisonLabel}});
  return static_cast<int>(builder.program().origins.size()) - 1;
}

bool is_users_ordering(const ir::Program& program, const ir::Statement& s) {
  const bool orders = s.kind == ir::Statement::Kind::Compute && (s.op == ir::Op::Less || s.op == ir::Op::LessEqual);
  const ir::Origin& origin = program.origins[s.origin];
  return orders && origin.labels.size() == 1 && origin.labels[0] == kComparisonLabel &&
         !program.temps[s.result].uniform;
}

ir::Value reaction_choice(ir::Builder& builder, const std::function<ir::Value()>& emit, ChoicePart part) {
  std::vector<ir::Origin>& origins = builder.program().origins;
  origins.push_back({builder.position(), "", {kChoiceLabels[static_cast<int>(part)]}});
  const ir::Builder::At at(builder, static_cast<int>(origins.size()) - 1);
  return emit();
}

bool is_reaction_choice(const ir::Origin& origin, ChoicePart part) {
  return origin.labels.size() == 1 && origin.labels[0] == kChoiceLabels[static_cast<int>(part)];
}

bool picks_reactions(const ir::Program& program) {
  return std::ranges::any_of(program.origins,
                             [](const ir::Origin& x) { return is_reaction_choice(x, ChoicePart::Other); });
}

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
