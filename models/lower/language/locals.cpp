#include "models/lower/language/locals.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mcsim {
namespace {

/// Holds the locals that are surely set at a point, or nothing if that point cannot be reached.
using SurelySet = std::optional<NameSet>;

SurelySet meet(const SurelySet& a, const SurelySet& b) {
  if (!a || !b) return a ? a : b;
  NameSet both;
  std::ranges::set_intersection(*a, *b, std::inserter(both, both.end()));
  return both;
}

class LocalsChecker {
 public:
  LocalsChecker(const Names& names, const Function* function) : names_(names), function_(function) {}

  Frame check(const Statements& body) {
    if (function_ != nullptr) arguments_.insert(function_->arguments.begin(), function_->arguments.end());
    for_each_stmt(body, [&](const Stmt& s) { collect(s); });
    NameSet outside_loops;
    collect_reads(body, {}, outside_loops);
    for_each_stmt(body, [&](const Stmt& s) {
      if (s.kind == Stmt::Kind::For && outside_loops.contains(s.name)) {
        collect({.exprs = {{.kind = Expr::Kind::Name, .at = s.at, .name = s.name}}});
      }
      if (s.kind == Stmt::Kind::For && function_ == nullptr && names_.is(s.name, Names::Kind::State)) {
        throw InputError(s.at, fmt::format("'{}' is a state variable, which cannot count a loop", s.name),
                         "give the loop's variable another name");
      }
      if (s.kind == Stmt::Kind::For && frame_.locals.contains(s.name)) ++frame_.locals[s.name].assignments;
    });
    if (walk(body, arguments_) && function_ != nullptr) {
      throw InputError(function_->at, fmt::format("{}() can end without a return", function_->name));
    }
    for (const Named& target : first_assignments_) {
      if (read_.contains(target.name)) continue;
      const std::string near = did_you_mean(target.name, names_.all({Names::Kind::State}));
      throw InputError(
          target.at, fmt::format("'{}' is set but never read", target.name),
          near.empty() ? "a name that is not state is local to one step; to keep it, list it under state" : near);
    }
    return frame_;
  }

 private:
  /// Collects the names that are read where no `for` around them binds them. A loop's variable among them outlives its
  /// loop, so it is a local like any other.
  static void collect_reads(const Statements& body, const NameSet& bound, NameSet& names) {
    for (const Stmt& s : body) {
      for (const Expr& expr : s.exprs)
        for_each_free_name(expr, bound, [&](const Expr& node) { names.insert(node.name); });
      NameSet inner = bound;
      if (s.kind == Stmt::Kind::For) inner.insert(s.name);
      collect_reads(s.body, inner, names);
      collect_reads(s.otherwise, bound, names);
    }
  }

  void collect(const Stmt& s) {
    if (s.kind != Stmt::Kind::Assign && s.kind != Stmt::Kind::Update) return;
    const Expr& target = assigned_name(s);
    const Names::Entry* entry = arguments_.contains(target.name) ? nullptr : names_.find(target.name);
    if (entry != nullptr && entry->kind == Names::Kind::State && function_ == nullptr) return;
    if (entry != nullptr) {
      throw InputError(
          target.at,
          fmt::format("'{}' is {}, which {} be assigned to", target.name, describe(entry->kind),
                      entry->kind == Names::Kind::State ? "in a function cannot" : "cannot"),
          function_ != nullptr ? "give the local another name" : "a value that changes belongs under state");
    }
    const auto [slot, fresh] = frame_.locals.try_emplace(target.name);
    if (fresh) first_assignments_.push_back({target.name, target.at});
    slot->second.assignments += fresh && arguments_.contains(target.name) ? 2 : 1;
  }

  void read(const Expr& expr, const SurelySet& set) {
    for_each_free_name(expr, {}, [&](const Expr& node) {
      if (node.kind != Expr::Kind::Name || !frame_.locals.contains(node.name)) return;
      read_.insert(node.name);
      if (!set || set->contains(node.name)) return;
      const std::string near = did_you_mean(node.name, names_.all({Names::Kind::State}));
      throw InputError(
          node.at, fmt::format("'{}' may be read before it is set", node.name),
          near.empty() ? "set it first on every branch; to keep it between steps, list it under state" : near);
    });
  }

  SurelySet walk_loop(const Stmt& s, const SurelySet& before) {
    SurelySet inside = before;
    if (inside && s.kind == Stmt::Kind::For) inside->insert(s.name);
    at_breaks_.emplace_back();
    walk(s.body, inside);
    SurelySet at_breaks = std::move(at_breaks_.back());
    at_breaks_.pop_back();
    const Expr& test = s.exprs[0];
    const bool only_breaks = s.kind == Stmt::Kind::While && test.kind == Expr::Kind::Number && test.number != 0;
    return only_breaks ? at_breaks : before;
  }

  SurelySet walk(const Statements& body, SurelySet set) {
    for (const Stmt& s : body) {
      const bool whole_assignment = s.kind == Stmt::Kind::Assign && s.exprs[0].kind == Expr::Kind::Name;
      for (std::size_t i = whole_assignment ? 1 : 0; i < s.exprs.size(); ++i) read(s.exprs[i], set);
      if (whole_assignment && set) set->insert(s.exprs[0].name);
      if (s.kind == Stmt::Kind::If) {
        const SurelySet taken = walk(s.body, set);
        set = meet(taken, walk(s.otherwise, set));
      }
      if (s.kind == Stmt::Kind::While || s.kind == Stmt::Kind::For) set = walk_loop(s, set);
      if ((s.kind == Stmt::Kind::Break || s.kind == Stmt::Kind::Continue) && at_breaks_.empty()) {
        throw InputError(s.at, "break and continue belong inside a loop", "stop ends the path");
      }
      if (s.kind == Stmt::Kind::Break) at_breaks_.back() = meet(at_breaks_.back(), set);
      if (s.kind == Stmt::Kind::Return && function_ == nullptr)
        throw InputError(s.at, "return belongs inside a function");
      if (s.kind == Stmt::Kind::Stop && function_ != nullptr) {
        throw InputError(s.at, "a function cannot stop the path", "return a value, and stop in step or in an event");
      }
      if (s.kind >= Stmt::Kind::Break && s.kind <= Stmt::Kind::Return) set.reset();
    }
    return set;
  }

  const Names& names_;
  const Function* function_;
  NameSet arguments_, read_;
  Frame frame_;
  std::vector<Named> first_assignments_;
  std::vector<SurelySet> at_breaks_;  ///< For each enclosing loop, this holds what all its breaks have set.
};

}  // namespace

Frame check_locals(const Statements& body, const Names& names, const Function* function) {
  return LocalsChecker(names, function).check(body);
}

}  // namespace mcsim
