// The `propensity` or the `mass_action` constant of one entry under `reactions`, as one piece of code for all its
// members.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/lower/reactions/family.hpp"
#include "models/lower/reactions/law_reads.hpp"

namespace mcsim {

class RateLaw {
 public:
  /// The family has members, which are the network's reactions from `first` on. This follows Globals::start_path().
  RateLaw(Lowering& lowering, Family family, int first, const NameSet& common_lets);

  const Family& family() const { return family_; }
  const Reaction& reaction() const { return family_.reaction(); }
  int first() const { return first_; }
  int size() const { return family_.size(); }
  /// For a reaction with `after`, this is 0.
  const Expr& written() const { return *written_; }
  const LawReads& reads() const { return reads_; }
  bool has_loops() const { return !reaction().loops.empty(); }
  bool depends_on_time() const { return depends_on_time_; }
  /// Tells whether it is no propensity, and depends on the parameters and the loops alone.
  bool is_constant() const { return is_constant_; }

  /// Emits what is the same for all members and reads a whole vector, such as sum(I). The context then knows it.
  Context with_shared_parts(const Context& context) const;
  /// `count` emits the count in a cell.
  ir::Value evaluate(ir::Value member, const Context& context, const std::function<ir::Value(ir::Value)>& count) const;

 private:
  struct Element {
    std::string name;
    const Expr* node;
    ir::ArrayId cells;
  };

  /// Replaces the elements and the shared parts by names.
  Expr rewritten(const Expr& expr, bool may_share);
  bool is_shared_part(const Expr& expr) const;

  Lowering* lowering_;
  Family family_;
  int first_;
  const Expr* written_;
  LawReads reads_;
  bool depends_on_time_, is_constant_;
  std::optional<Tensor> constants_;  // A constant law with loops has these, and any other law with loops has the next.
  std::optional<Expr> rewritten_;
  std::vector<Element> elements_;
  std::vector<Definition> shared_parts_;
};

/// Gives a reaction's `propensity` or `mass_action`, or else 0.
const Expr& law_of(const Reaction& reaction);

}  // namespace mcsim
