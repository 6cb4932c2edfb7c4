// Shapes, for where a path alone does not show them: in `v if c else 0`, the 0 stands for a vector.
#pragma once

#include <map>

#include "validation/reference/script.hpp"

namespace mcsim::reference {

class Shapes {
 public:
  /// The slot takes its shape from that expression, or from the items of that For.
  void define(int slot, const Node* source) { sources_.emplace(slot, source); }
  /// A value of the node's shape. It is the node's own value where that only depends on constants and lengths.
  Value of(const Node& node);

 private:
  Value infer(const Node& node);
  Value widest(const Node& statement, Node::Kind kind);

  std::map<int, const Node*> sources_;
  std::map<const Node*, Value> known_;
};

}  // namespace mcsim::reference
