// Takes the equations apart into their drift, Brownian and jump terms.
#include <cmath>
#include <map>
#include <set>

#include "models/lower/language/draw_names.hpp"
#include "validation/reference/sections.hpp"

namespace mcsim::reference {
namespace {

class SdeWriter : SectionWriter {
 public:
  explicit SdeWriter(const SectionWriter& shared) : SectionWriter(shared) {}

  void write() {
    Sde& sde = script_.sde.emplace();
    std::vector<const Node*> sides;
    sides.reserve(model_.sde.size());
    for (const Definition& equation : model_.sde)
      sides.push_back(resolver_.resolve_equation(equation.value, "sde." + equation.name));
    write_increments(sde);
    sde.method = model_.run.method;
    sde.factor = brownian_factor(*this, sde.brownian);
    sde.signs_site = resolver_.site(draw_names::area_signs());

    std::set<int> brownian, all = {kDtSlot};
    for (const Increment& increment : sde.brownian) brownian.insert(increment.slot);
    for (const auto& increment : resolver_.increments()) all.insert(increment.second);
    for (std::size_t i = 0; i < sides.size(); ++i) {
      Equation equation{variable(model_.sde[i].name).slot, terms(*sides[i], {kDtSlot}, all),
                        terms(*sides[i], brownian, all)};
      for (const Increment& jump : sde.jumps) equation.jumps.push_back(terms(*sides[i], {jump.slot}, all));
      sde.equations.push_back(std::move(equation));
    }
  }

 private:
  /// Those declared in `noise` come first, then the others by name.
  void write_increments(Sde& sde) {
    auto used = resolver_.increments();
    const auto increment = [&](const std::string& name) {
      return Increment{name, used.at(name), resolver_.site(draw_names::increment(name))};
    };
    for (const Noise& noise : model_.noise) {
      if (!used.contains(noise.name)) continue;
      Increment& added = (noise.rate ? sde.jumps : sde.brownian).emplace_back(increment(noise.name));
      if (const auto size = number(noise.size)) added.zero = Value(Vector(std::lround(*size)));
      if (noise.rate) added.rate = resolver_.resolve(*noise.rate, "noise." + noise.name);
      added.is_stratonovich = noise.is_stratonovich;
      used.erase(noise.name);
    }
    for (const auto& undeclared : used) sde.brownian.push_back(increment(undeclared.first));
  }

  /// Of an expression that is linear in `all` the differentials, the terms in those `wanted`.
  const Node* terms(const Node& node, const std::set<int>& wanted, const std::set<int>& all) {
    if (node.kind < Node::Kind::Block && !mentions(node, wanted)) return resolver_.add({});
    const Node*& of_let = terms_of_lets_[{node.let, wanted}];
    if (node.let >= 0 && of_let) return of_let;
    Node kept = node;
    if (node.let >= 0) kept.let = script_.lets++;
    for (const Node*& argument : kept.args) {
      if (mentions(*argument, all)) argument = terms(*argument, wanted, all);
    }
    return of_let = resolver_.add(std::move(kept));
  }

  std::map<std::pair<int, std::set<int>>, const Node*> terms_of_lets_;
};

}  // namespace

void write_sde(const SectionWriter& shared) { SdeWriter(shared).write(); }

}  // namespace mcsim::reference
