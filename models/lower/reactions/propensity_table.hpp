// The propensities of a large network. Laws that differ only in their constants and their species share one piece of
// code, which reads those from tables.
#pragma once

#include "models/lower/language/context.hpp"
#include "models/lower/language/names.hpp"
#include "models/lower/reactions/rate_law.hpp"

namespace mcsim {

class PropensityTable {
 public:
  /// No law has loops, and one that is null is never evaluated. `pool` holds the cells. The common lets stay in the
  /// laws as names.
  PropensityTable(Lowering& lowering, const std::vector<const RateLaw*>& laws, ir::ArrayId pool, NameSet common_lets);

  ir::Value evaluate(ir::Value reaction, const Context& context) const;

 private:
  /// A form is a law whose constants and species have been replaced by the names "#0", "#1", and so on.
  struct Form {
    Expr law;
    std::vector<bool> is_species;  ///< It says which of those names are species.
  };

  /// Adds the law's own values to `slots`, and describes what is left in `key`.
  Expr abstracted(const Expr& expr, Form& form, std::vector<Tensor>& slots, std::string& key, int depth);

  Lowering& lowering_;
  ir::ArrayId pool_;
  const RateLaw* law_ = nullptr;  // This one is being abstracted.
  NameSet common_lets_;
  std::vector<Form> forms_;
  Tensor form_of_, first_slot_, slots_;
};

}  // namespace mcsim
