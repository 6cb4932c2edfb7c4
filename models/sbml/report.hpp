// All that the converter hands back, each piece with its line of the SBML file.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "models/sbml/module.hpp"

namespace mcsim::sbml {

using Piece = McsimSbmlPiece;

class Report {
 public:
  struct Entry {
    Piece kind;
    unsigned line;
    std::string text;
  };

  void add(Piece kind, unsigned line, std::string text) { entries_.push_back({kind, line, std::move(text)}); }
  void fault(unsigned line, std::string text) { add(Piece::Fault, line, std::move(text)); }
  void refuse(unsigned line, const std::string& what, const std::string& hint = {}) {
    fault(line, what + " is not supported\n" + hint);
  }

  bool has(Piece kind) const {
    return std::ranges::any_of(entries_, [&](const Entry& entry) { return entry.kind == kind; });
  }
  bool is_countable() const { return !has(Piece::NotInCounts) && !has(Piece::NotInFirings); }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

}  // namespace mcsim::sbml
