#include "models/ir/sparse_tangents.hpp"

#include <boost/dynamic_bitset.hpp>
#include <utility>

#include "models/ir/flow.hpp"
#include "models/ir/tangents.hpp"

namespace mcsim::ir {
namespace {

/// It has a bit for each input, or no bits if it is empty.
struct InputSet {
  boost::dynamic_bitset<> bits;

  InputSet operator|(const InputSet& other) const {
    return bits.empty() ? other : other.bits.empty() ? *this : InputSet{bits | other.bits};
  }
  bool operator==(const InputSet&) const = default;
};

/// Storage needs a partner for each input that can reach it, before the first statement that writes it.
class StorageReach : public Flow<InputSet> {
 public:
  StorageReach(const Program& program, const Block& block, const std::vector<Value>& inputs)
      : Flow(program), program_(program) {
    for (std::size_t i = 0; i < inputs.size(); ++i)
      temps_[inputs[i].operand().temp].bits = boost::dynamic_bitset<>(inputs.size()).set(i);
    settle(block);
  }

  std::vector<int> inputs_of(const Statement& write) const {
    const boost::dynamic_bitset<>& bits = (write.kind == Kind::Set ? variables_ : arrays_)[write.target].bits;
    std::vector<int> inputs;
    for (std::size_t i = bits.find_first(); i < bits.size(); i = bits.find_next(i))
      inputs.push_back(static_cast<int>(i));
    return inputs;
  }

 private:
  InputSet of_result(const Statement& s, InputSet read) const override {
    return program_.temps[s.result].type == Type::Real ? read : InputSet{};
  }
  InputSet as_control(InputSet /*condition*/) const override { return {}; }

  const Program& program_;
};

class GradientEmitter {
 public:
  GradientEmitter(Builder& builder, const Block& block, const std::vector<Value>& inputs) : builder_(builder) {
    for (std::size_t i = 0; i < inputs.size(); ++i) temps_[inputs[i].operand().temp] = {{static_cast<int>(i), 1.0}};
    const StorageReach reach(builder.program(), block, inputs);
    for_each_statement(block, [&](const Statement& s) {
      if (s.kind == Kind::Set && variables_.try_emplace(s.target).second) {
        for (const int input : reach.inputs_of(s)) variables_[s.target][input] = builder.variable();
      }
      if (s.kind == Kind::Store && arrays_.try_emplace(s.target).second) {
        for (const int input : reach.inputs_of(s))
          arrays_[s.target][input] = builder.array(builder.program().arrays[s.target].size);
      }
    });
  }

  void emit(Block block) {
    for (Statement& s : block) {
      const Builder::At at(builder_, s.origin);
      s.body = builder_.capture([&] { emit(std::move(s.body)); });
      s.otherwise = builder_.capture([&] { emit(std::move(s.otherwise)); });
      const Statement plain{s.kind, s.op, s.law, s.result, s.target, s.origin, s.operands};
      builder_.append({std::move(s)});
      differentiate(plain);
    }
  }

  const Gradient& of(Operand operand) { return temps_[operand.temp]; }

 private:
  using Kind = Statement::Kind;

  Value slope(Operand operand, int input) {
    const auto found = of(operand).find(input);
    return found == of(operand).end() ? 0.0 : found->second;
  }

  void differentiate_operation(const Statement& s) {
    std::vector<Value> x;
    Gradient gradient;
    for (const Operand& operand : s.operands) {
      x.emplace_back(&builder_, operand);
      gradient.insert(of(operand).begin(), of(operand).end());
    }
    std::vector<Value> dx(x.size());
    for (auto& [input, derivative] : gradient) {
      for (std::size_t i = 0; i < x.size(); ++i) dx[i] = slope(s.operands[i], input);
      derivative = linear_tangent(s.op, x, dx, Value(&builder_, {s.result}));
    }
    std::erase_if(gradient, [](const auto& entry) { return entry.second.is(0); });
    temps_[s.result] = std::move(gradient);
  }

  void differentiate(const Statement& s) {
    if (s.kind == Kind::Compute && builder_.program().temps[s.result].type == Type::Real) differentiate_operation(s);
    if (s.kind == Kind::Get || s.kind == Kind::Set) {
      for (const auto& [input, partner] : variables_[s.target]) {
        if (s.kind == Kind::Get) temps_[s.result][input] = builder_.get(partner);
        if (s.kind == Kind::Set) builder_.set(partner, slope(s.operands[0], input));
      }
    }
    if (s.kind == Kind::Load || s.kind == Kind::Store) {
      const Value index(&builder_, s.operands[0]);
      for (const auto& [input, partner] : arrays_[s.target]) {
        if (s.kind == Kind::Load) temps_[s.result][input] = builder_.load(partner, index);
        if (s.kind == Kind::Store) builder_.store(partner, index, slope(s.operands[1], input));
      }
    }
  }

  Builder& builder_;
  std::map<int, Gradient> temps_;
  std::map<int, std::map<int, Variable>> variables_;
  std::map<int, std::map<int, ArrayId>> arrays_;
};

}  // namespace

std::vector<Gradient> emit_gradients(Builder& builder, Block block, const std::vector<Value>& inputs,
                                     const std::vector<Value>& outputs) {
  GradientEmitter emitter(builder, block, inputs);
  emitter.emit(std::move(block));
  std::vector<Gradient> gradients;
  gradients.reserve(outputs.size());
  for (const Value& output : outputs) gradients.push_back(emitter.of(output.operand()));
  return gradients;
}

}  // namespace mcsim::ir
