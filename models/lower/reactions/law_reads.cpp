#include "models/lower/reactions/law_reads.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "models/lower/lowering.hpp"

namespace mcsim {
namespace {

/// Past this many cells for each member, lists cost more than they save.
constexpr int kMostListedReads = 64;

class ReadFinder {
 public:
  ReadFinder(const NameSet& common_lets, Lowering& lowering) : lowering_(lowering), common_lets_(common_lets) {}

  LawReads find(const Expr& law, const Family& family) {
    std::vector<int> scalars;
    bool has_vectors = false;
    for (const std::string& name : lowering_.names.reached_by(law, common_lets_)) {
      if (common_lets_.contains(name)) reads_.common_lets.insert(name);
      has_vectors = has_vectors || vector_named(name);
      if (!lowering_.names.is(name, Names::Kind::State)) continue;
      const int state = lowering_.names.find(name)->index;
      if (lowering_.globals.state(state).shape().rank == 0) scalars.push_back(state);
    }
    reads_.cells.assign(family.size(), scalars);
    Scope scope{&family, std::vector<int>(family.size())};
    std::iota(scope.members.begin(), scope.members.end(), 0);
    if (has_vectors) walk(law, scope, false);
    return std::move(reads_);
  }

 private:
  /// A comprehension over a constant sequence is followed as one more loop of the family.
  struct Scope {
    const Family* turns;
    std::vector<int> members;  ///< Each turn belongs to this member.
    bool is_nested = false;
    NameSet unknown;  ///< Other comprehensions bind these names.

    bool binds(const std::string& name) const { return turns->binds(name) || unknown.contains(name); }
    bool knows(const Expr& expr) const {
      bool is_known = turns->is_constant(expr);
      for_each_free_name(expr, {}, [&](const Expr& node) { is_known = is_known && !unknown.contains(node.name); });
      return is_known;
    }
  };

  /// Gives the state if this is a species with several cells.
  std::optional<int> vector_named(const std::string& name) const {
    if (!lowering_.names.is(name, Names::Kind::State)) return {};
    const int state = lowering_.names.find(name)->index;
    const bool is_vector = lowering_.globals.state(state).shape().rank > 0 && lowering_.globals.first_cell(state) >= 0;
    return is_vector ? std::optional(state) : std::nullopt;
  }

  void walk(const Expr& expr, const Scope& scope, bool is_guarded) {
    if (expr.kind == Expr::Kind::Comprehension) return walk_comprehension(expr, scope, is_guarded);
    if (expr.kind == Expr::Kind::Index && add_elements(expr, scope, is_guarded)) return;
    if (expr.kind == Expr::Kind::Call || (expr.kind == Expr::Kind::Name && !scope.binds(expr.name))) {
      for (const std::string& name : lowering_.names.reached_by({.kind = expr.kind, .name = expr.name}, common_lets_)) {
        const std::optional<int> state = vector_named(name);
        if (!state) continue;
        reads_.vectors.insert(*state);
        reads_.readers_of_vectors.insert(&expr);
      }
    }
    for (std::size_t i = 0; i < expr.args.size(); ++i) walk(expr.args[i], scope, is_guarded || may_skip(expr, i));
  }

  void walk_comprehension(const Expr& expr, const Scope& outer, bool is_guarded) {
    constexpr double kMostFilteredTurns = 1 << 20;
    walk(expr.args[1], outer, is_guarded);
    Family turns = *outer.turns;
    Scope inner = outer;
    inner.is_nested = true;
    const auto keep = [&](const std::vector<int>& kept) {
      const std::vector<int> before = std::exchange(inner.members, {});
      for (const int turn : kept) inner.members.push_back(before[turn]);
    };
    const bool has_condition = expr.args.size() == 3;
    std::optional<std::vector<int>> added;
    if (!is_guarded && !outer.binds(expr.name) && outer.knows(expr.args[1])) {
      const double most = has_condition ? kMostFilteredTurns : static_cast<double>(most_listed());
      added = turns.add_loop({{expr.name, expr.at}, expr.args[1]}, most);
    }
    inner.turns = &turns;
    added ? keep(*added) : void(inner.unknown.insert(expr.name));
    const bool is_filtered = added && has_condition && inner.knows(expr.args[2]);
    if (is_filtered) keep(turns.filter(expr.args[2]));
    if (has_condition && !is_filtered) walk(expr.args[2], inner, !added);
    walk(expr.args[0], inner, !added || (has_condition && !is_filtered));
  }

  std::size_t most_listed() const { return kMostListedReads * reads_.cells.size(); }

  /// Lists the cells of S[a], S[a, b], S[a][b] or the row S[a], if the indices are known. Tells whether they were.
  bool add_elements(const Expr& expr, const Scope& scope, bool is_guarded) {
    std::vector<const Expr*> indices;
    const Expr* base = &expr;
    for (; base->kind == Expr::Kind::Index; base = base->args.data()) {
      for (std::size_t i = base->args.size() - 1; i > 0; --i) indices.insert(indices.begin(), &base->args[i]);
    }
    const bool is_name = base->kind == Expr::Kind::Name && !scope.binds(base->name);
    const std::optional<int> state = is_name ? vector_named(base->name) : std::nullopt;
    if (!state || !std::ranges::all_of(indices, [&](const Expr* index) { return scope.knows(*index); })) return false;
    const Shape shape = lowering_.globals.state(*state).shape();
    const std::vector<int> extents = shape.extents();
    const int width = indices.size() < extents.size() ? shape.columns : 1;
    if (indices.size() > extents.size() || scope.members.size() * width > most_listed()) return false;

    std::vector<int> firsts(scope.members.size(), lowering_.globals.first_cell(*state));
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
      const std::vector<int> along = is_guarded ? sound_indices(*indices[axis], extents[axis], *scope.turns)
                                                : scope.turns->indices(*indices[axis], extents[axis], base->name);
      const int stride = axis + 1 < extents.size() ? shape.columns : 1;
      for (std::size_t turn = 0; turn < firsts.size(); ++turn)
        firsts[turn] = firsts[turn] < 0 || along[turn] < 0 ? -1 : firsts[turn] + along[turn] * stride;
    }
    for (std::size_t turn = 0; turn < firsts.size(); ++turn) {
      for (int i = 0; i < width && firsts[turn] >= 0; ++i)
        reads_.cells[scope.members[turn]].push_back(firsts[turn] + i);
    }
    if (!scope.is_nested && !is_guarded && indices.size() == extents.size()) reads_.elements[&expr] = std::move(firsts);
    return true;
  }

  /// Gives -1 for an index that would fail the path.
  static std::vector<int> sound_indices(const Expr& index, int size, const Family& turns) {
    std::vector<int> indices;
    for (const double value : turns.values(index, "an index", true))
      indices.push_back(value >= 0 && value < size && value == std::floor(value) ? static_cast<int>(value) : -1);
    return indices;
  }

  Lowering& lowering_;
  const NameSet& common_lets_;
  LawReads reads_;
};

}  // namespace

LawReads find_reads(const Expr& law, const Family& family, const NameSet& common_lets, Lowering& lowering) {
  return ReadFinder(common_lets, lowering).find(law, family);
}

bool may_skip(const Expr& expr, std::size_t argument) {
  using Kind = Expr::Kind;
  const bool branches = expr.kind == Kind::And || expr.kind == Kind::Or || expr.kind == Kind::Conditional;
  return branches ? argument > 0 : expr.kind == Kind::Compare && argument > 1;
}

}  // namespace mcsim
