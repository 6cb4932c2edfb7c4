#include "tests/support/random_program.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <string>
#include <utility>

#include "models/ir/builder.hpp"
#include "models/ir/tensor.hpp"

namespace mcsim::test {
namespace {

using ir::Law;
using ir::Op;
using ir::Type;
using ir::Value;
using Pairing = ir::Site::Pairing;

#define MCSIM_OP_AND_ARITY(id, name, arity) {Op::id, arity},
#define MCSIM_LAW_AND_ARITY(id, name, arity) {Law::id, arity},
const std::vector<std::pair<Op, int>> kArithmetic = {{Op::Add, 2},    {Op::Subtract, 2}, {Op::Multiply, 2},
                                                     {Op::Divide, 2}, {Op::Negate, 1},   {Op::Fma, 3}};
const std::vector<std::pair<Op, int>> kMathFunctions = {MCSIM_MATH_FUNCTIONS(MCSIM_OP_AND_ARITY)};
const std::vector<std::pair<Op, int>> kAllFunctions = {MCSIM_FUNCTIONS(MCSIM_OP_AND_ARITY)};
const std::vector<std::pair<Law, int>> kWordLaws = {{Law::Uniform, 0}, {Law::Normal, 0}, {Law::Exponential, 0}};
const std::vector<std::pair<Law, int>> kAllLaws = {{Law::Normal, 0}, MCSIM_REJECTION_LAWS(MCSIM_LAW_AND_ARITY)};
const std::vector<Op> kComparisons = {Op::Less, Op::Less, Op::LessEqual, Op::Equal, Op::NotEqual, Op::Unordered};
const std::vector<double> kSpecialValues = {0.0,   -0.0,   1,     -1,   0.5, 2.5,      1e-310,    -5e-324, 1e-200,
                                            1e300, -1e308, 709.9, -745, 3e9, INFINITY, -INFINITY, NAN};

constexpr int kArraySize = 5;
constexpr int kMostSteps = 7;
constexpr int kDeepest = 4;

class Generator {
 public:
  Generator(std::uint64_t seed, int size) : random_(seed), size_(size) {}

  ir::Program run() && {
    ir::Program& program = b_.program();
    make_setup();
    const bool is_static = one_in(5);
    if (!is_static) program.steps = safe_index(b_.parameter(1 + below(kMostSteps)), kMostSteps + 1).operand();
    b_.in_path(program.init, [&] { make_init(!is_static && one_in(2)); });
    if (!is_static) b_.in_path(program.step, [&] { make_step(); });
    b_.in_path(program.finish, [&] { make_finish(); });
    return std::move(program);
  }

 private:
  struct Stored {
    ir::Variable id;
    Type type;
  };
  /// A site whose draws are numbered by a variable, as in a loop.
  struct CountedSite {
    int site;
    ir::Variable visits;
  };
  /// What a statement can see.
  struct Scope {
    std::vector<Value> values;
    std::vector<Stored> variables;
    std::vector<ir::Label> loops;
    std::vector<CountedSite> sites;
    Value step = 0;
    int depth = 0;
  };

  // Each choice is a statement of its own, since compilers differ in the order in which they evaluate arguments.
  int below(std::size_t n) { return static_cast<int>(random_() % n); }
  bool one_in(int n) { return below(n) == 0; }
  double modest() { return below(4001) / 1000.0 - 1.5; }
  template <class T>
  T any_of(const std::vector<T>& list) {
    return list[below(list.size())];
  }

  Value number() {
    if (one_in(30)) return any_of(kSpecialValues);
    if (one_in(8)) return modest();
    const std::size_t count = scope_.values.size();
    return scope_.values[count - 1 - below(one_in(2) ? count : std::min<std::size_t>(count, 4))];
  }

  std::optional<Value> existing(Type type) {
    const Value x = any_of(scope_.values);
    return x.type() == type ? std::optional(x) : std::nullopt;
  }

  Value flag() {
    if (const auto x = existing(Type::Flag)) return *x;
    const Value a = number();
    if (one_in(3)) return a < modest();
    return ir::compute(any_of(kComparisons), {a, number()});
  }

  Value index(int size) {
    if (one_in(5)) return below(size);
    const Value x = existing(Type::Whole).value_or(number());
    return safe_index(x.type() == Type::Whole ? x : floor(abs(x) * 3), size);
  }

  Value of_type(Type type) { return type == Type::Flag ? flag() : type == Type::Whole ? index(9) : number(); }

  /// True on few paths.
  Value rare(double chance) { return word_draw(Law::Uniform) < chance; }

  static Value tame(Value x) { return select(abs(x) < 1e6, x, select(is_nan(x), 0.3, select(x > 0, 0.7, -0.9))); }

  void keep(Value x) { scope_.values.push_back(x); }

  /// Makes the value count in the results.
  void digest(Value x) { b_.set(checksum_, fma(b_.get(checksum_), 0.75, tame(x))); }

  int new_site(Pairing pairing, bool consecutive) {
    return b_.site({std::to_string(b_.program().sites.size()), pairing, consecutive});
  }

  Value word_draw(Law law) { return b_.draw(law, new_site(static_cast<Pairing>(below(3)), false), scope_.step, 0); }

  Value apply(const std::pair<Op, int>& op) {
    std::vector<Value> x(op.second);
    for (Value& operand : x) operand = number();
    // Most special functions need positive arguments, and huge ones take them long.
    if (op.first > kMathFunctions.back().first) {
      for (Value& operand : x) operand = min(abs(operand), 50);
    }
    return ir::compute(op.first, x);
  }

  Value logic() {
    const Value a = flag();
    const Value b = flag();
    return one_in(3) ? a & b : one_in(2) ? a | b : one_in(2) ? !a : select(flag(), a, b);
  }

  Value whole_arithmetic() {
    const Value a = index(9);
    const Value b = index(9);
    return one_in(2) ? whole_add(a, b) : one_in(2) ? whole_multiply(a, b) : whole_subtract(a, b);
  }

  Value choice() {
    const Value condition = flag();
    if (one_in(2)) return ir::compute(Op::Select, {condition, number(), number()});
    const auto side = [&] { return one_in(3) ? Value(modest()) : one_in(2) ? flag() : expression(); };
    return b_.choose(condition, side, side);
  }

  Value draw() {
    if (!scope_.sites.empty() && one_in(2)) {
      const CountedSite counted = any_of(scope_.sites);
      const Value visit = b_.get(counted.visits);
      b_.set(counted.visits, whole_add(visit, 1));
      return b_.draw(any_of(kWordLaws).first, counted.site, scope_.step, visit);
    }
    const auto [law, arity] = any_of(one_in(3) ? kAllLaws : kWordLaws);
    std::vector<Value> arguments(arity);
    for (Value& x : arguments) x = one_in(3) ? floor(abs(number()) * 20) : one_in(8) ? number() : abs(number());
    const Value step = one_in(4) ? index(9) : scope_.step;
    const Value visit = index(4);
    return b_.draw(law, new_site(static_cast<Pairing>(below(3)), false), step, visit, arguments);
  }

  Value look_up() {
    if (one_in(2)) return b_.load(own_array_, index(kArraySize));
    const ir::ArrayId table = any_of(tables_);
    return one_in(2) ? b_.search(table, number()) : b_.load(table, index(static_cast<int>(b_.values_of(table).size())));
  }

  Value expression() {
    const int kind = below(20);
    if (kind < 5) return apply(any_of(kArithmetic));
    if (kind < 9) return apply(any_of(one_in(2) ? kAllFunctions : kMathFunctions));
    if (kind < 11) return one_in(6) ? b_.path_index() : draw();
    if (kind < 15) return b_.get(any_of(scope_.variables).id);
    if (kind < 17) return look_up();
    return kind == 17 ? logic() : kind == 18 ? whole_arithmetic() : choice();
  }

  void declare() {
    const auto type = static_cast<Type>(std::min(below(4), 2));
    const Stored variable{b_.variable(type), type};
    b_.set(variable.id, one_in(2) ? below(2) : of_type(type));
    scope_.variables.push_back(variable);
  }

  void assign() {
    const Stored variable = any_of(scope_.variables);
    if (variable.type == Type::Flag || one_in(2)) return b_.set(variable.id, of_type(variable.type));
    const Value old = b_.get(variable.id);
    const Value changed = variable.type == Type::Whole ? whole_add(old, 1) : old + number();
    if (one_in(3)) keep(one_in(2) ? old : changed);
    b_.set(variable.id, changed);
  }

  void count_a_site() {
    const CountedSite counted{new_site(Pairing::Visit, true), b_.variable(Type::Whole)};
    b_.set(counted.visits, 0);
    scope_.sites.push_back(counted);
  }

  void nested(const std::function<void()>& first = {}) {
    const Scope outer = scope_;
    ++scope_.depth;
    if (first) first();
    statements(1 + below(6));
    if (!scope_.loops.empty() && one_in(8)) b_.leave(any_of(scope_.loops));
    scope_ = outer;
  }

  /// As a step with `stop`, or a function with `return`.
  void block_with_exits() {
    b_.once([&](ir::Label label) {
      nested([&] {
        scope_.loops.push_back(label);
        const Value a = number();
        const Value b = number();
        if (one_in(8)) b_.fail_if(ir::compute(Op::Unordered, {a, b}), "not numbers");
        const Value leaves = one_in(2) ? (a < b) | flag() : !(a <= b);
        b_.branch(leaves, [&] {
          nested();
          b_.leave(label);
        });
        digest(one_in(2) ? b <= a : b < a);
        if (one_in(2)) digest(is_nan(a));
      });
    });
  }

  void control() {
    if (one_in(2)) {
      const ir::Builder::Emit side = [&] { nested(); };
      const Value condition = flag();
      return b_.branch(condition, side, one_in(2) ? side : nullptr);
    }
    if (one_in(4)) return block_with_exits();
    b_.loop(one_in(8) ? flag() : index(5), [&](Value turn, ir::Label label) {
      nested([&] {
        keep(turn);
        if (one_in(2)) scope_.loops.push_back(label);
      });
    });
  }

  void effect() {
    const int kind = below(10);
    if (kind < 4) {
      const Value at = index(kArraySize);
      b_.store(own_array_, at, number());
    } else if (kind < 6 && !b_.program().tally_sizes.empty()) {
      const int tally = below(b_.program().tally_sizes.size());
      const Value bin = index(b_.program().tally_sizes[tally]);
      const double size = one_in(10) ? 1e15 : 1;
      b_.tally(tally, bin, tame(number()) * size);
    } else if (kind < 9 && !scope_.loops.empty()) {
      b_.branch(flag(), [&] { b_.leave(any_of(scope_.loops)); });
    } else if (one_in(3)) {
      const Value unlucky = rare(0.02);
      b_.fail_if(one_in(2) ? unlucky : unlucky & flag(), "unlucky");
    }
  }

  void statements(int count) {
    for (; count > 0 && budget_ > 0; --count, --budget_) {
      const int kind = below(20);
      if (kind < 8) {
        keep(expression());
        if (one_in(2)) digest(scope_.values.back());
      } else if (kind < 12) {
        assign();
      } else if (kind < 14) {
        one_in(3) ? count_a_site() : declare();
      } else if (kind < 17 && scope_.depth < kDeepest) {
        control();
      } else {
        effect();
      }
    }
  }

  void fill(int budget) {
    budget_ = budget;
    statements(budget);
  }

  /// Gives the checked state new values, in which a rare NaN may last, spread or be forgotten.
  void update_checked_state() {
    for (int updates = below(5); updates > 0; --updates) {
      const ir::Variable target = any_of(checked_);
      const Value old = b_.get(one_in(2) ? target : any_of(checked_));
      const Value noise = sqrt(word_draw(Law::Uniform) - 0.02);
      const int kind = below(8);
      const Value next = kind < 4    ? old + noise
                         : kind == 4 ? noise
                         : kind == 5 ? max(old, 0.5)
                         : kind == 6 ? select(old < 1, noise, 0.25)
                                     : old / scope_.values[below(3)];
      const auto assign_checked = [&] {
        if (!one_in(12)) b_.fail_if(is_nan(next), "not a number");
        b_.set(target, next);
      };
      one_in(3) ? b_.branch(flag(), assign_checked) : assign_checked();
      if (one_in(4)) digest(b_.get(target));
    }
  }

  void make_setup() {
    for (int k = 0; k < 3; ++k) keep(b_.parameter(modest()));
    for (const int size : {1 + below(6), 30 + below(40)}) {
      std::vector<double> values(size);
      for (double& value : values) value = modest();
      std::ranges::sort(values);
      tables_.push_back(b_.data(std::make_shared<const std::vector<double>>(std::move(values))));
    }
    tables_.push_back(b_.array(4));
    b_.loop(4, [&](Value k, ir::Label) { b_.store(tables_.back(), k, k * abs(scope_.values[0])); });
    b_.seal(tables_.back());
    for (int k = below(3); k > 0; --k) b_.program().tally_sizes.push_back(1 + below(6));
  }

  /// Only uniform values and the variables outlive a top-level block.
  void end_block() {
    std::erase_if(scope_.values, [](Value x) { return !x.is_uniform(); });
    scope_.sites.clear();
    scope_.step = 0;
  }

  void maybe_stop(double chance) {
    if (!stopped_) return;
    b_.branch(rare(chance), [&] { b_.set(*stopped_, one_in(2) ? flag() : 1); });
  }

  void make_init(bool stops) {
    checksum_ = b_.variable();
    b_.set(checksum_, 0);
    steps_taken_ = b_.variable(Type::Whole);
    b_.set(steps_taken_, 0);
    keep(b_.draw(Law::Normal, new_site(Pairing::Path, true), 0, 0));
    sticky_ = b_.variable();
    b_.set(sticky_, scope_.values.back());
    for (int k = 0; k < 3; ++k) b_.set(checked_.emplace_back(b_.variable()), k);
    update_checked_state();
    own_array_ = b_.array(kArraySize);
    b_.loop(kArraySize, [&](Value k, ir::Label) { b_.store(own_array_, k, k + number()); });
    for (int k = 0; k < 4; ++k) declare();
    if (stops) {
      stopped_ = b_.variable(Type::Flag);
      b_.program().stopped = static_cast<int>(*stopped_);
      b_.set(*stopped_, 0);
    }
    fill(size_ / 4);
    maybe_stop(0.1);
    end_block();
  }

  void make_step() {
    keep(scope_.step = b_.step_index());
    keep(b_.draw(any_of(kWordLaws).first, new_site(Pairing::Step, true), scope_.step, 0));
    // State that is checked at every step, and stays a NaN once it is one.
    const Value next = b_.get(sticky_) + sqrt(scope_.values.back() + 2.7);
    b_.set(sticky_, next);
    b_.fail_if(is_nan(next), "not a number");
    if (one_in(10)) b_.fail_if(scope_.values[0] < 0, "a bad parameter");
    update_checked_state();
    count_a_site();
    if (one_in(2)) {
      ir::Block start = b_.capture([&] { b_.set(scope_.sites.back().visits, 0); });
      b_.program().init.push_back(std::move(start.front()));
    }
    const std::size_t lasting = scope_.variables.size();
    fill(size_ / 2);
    scope_.variables.resize(lasting);  // a path may take no step
    b_.record(scope_.step, b_.get(checksum_));
    b_.set(steps_taken_, whole_add(scope_.step, 1));
    maybe_stop(0.3);
    end_block();
  }

  /// Loops in turn whose counters are the steps of one site, as where a whole path is run more than once.
  void walk_in_loops() {
    const int site = new_site(Pairing::Step, true);
    const Law law = any_of(kWordLaws).first;
    const auto walk = [&] {
      const Value count = one_in(2) ? Value(9) : index(8);
      b_.loop(count, [&](Value turn, ir::Label label) {
        const Value x = b_.draw(law, site, turn, 0);
        digest(exp(x));
        if (one_in(2)) b_.branch(x > 0.9, [&] { b_.leave(label); });
      });
    };
    walk();
    b_.loop(2, [&](Value, ir::Label) { walk(); });
  }

  /// Loops over long vectors, of which some may be joined, deferred or tabulated and others only nearly so.
  void work_on_vectors() {
    constexpr int kLength = 33;
    const std::vector<ir::ArrayId> vectors = {b_.array(kLength), b_.array(kLength), b_.array(kLength)};
    for (const ir::ArrayId vector : vectors)
      b_.loop(kLength, [&](Value k, ir::Label) { b_.store(vector, k, k * number()); });
    std::vector<ir::Variable> sums(4);
    for (ir::Variable& sum : sums) b_.set(sum = b_.variable(), 0);
    std::vector<Value> choices(7);
    for (Value& choice : choices) choice = number();
    const Value other_count = safe_index(b_.parameter(kLength - 1 + below(3)), ir::kMaxCount);
    for (int loops = 2 + below(4); loops > 0; --loops) {
      if (one_in(3)) keep(one_in(2) ? b_.get(any_of(sums)) : b_.load(any_of(vectors), index(kLength)));
      b_.loop(one_in(4) ? other_count : kLength, [&](Value turn, ir::Label label) {
        const Value k = safe_index(turn, kLength);
        if (one_in(3)) b_.fail_if(ir::compute(Op::NotEqual, {k, turn}), "out of range");
        const auto place = [&] { return one_in(6) ? safe_index(whole_subtract(k, 1 + below(2)), kLength) : k; };
        const auto element = [&] {
          const ir::ArrayId vector = any_of(vectors);
          return b_.load(vector, place());
        };
        const Value of_turn = sqrt(k + 0.5) / scope_.values[1];
        Value x = element();
        x = one_in(2) ? x / of_turn : x + number();
        if (one_in(3)) x = x + element();
        if (one_in(6)) b_.branch(x > 1, [&] { b_.fail_if(of_turn > 20, "a bad element"); });
        if (one_in(20)) b_.fail_if(of_turn > 20, "a bad element");
        if (one_in(10)) b_.branch(x > 30, [&] { b_.leave(label); });
        if (one_in(3)) x = x + Tensor(Shape::vector(7), choices)[safe_index(floor(abs(of_turn)), 7)];
        const auto add_to = [&](ir::Variable sum, Value term) { b_.set(sum, fma(b_.get(sum), 0.9, tame(term))); };
        if (one_in(2)) add_to(any_of(sums), x);
        const ir::Variable dear_sum = any_of(sums);
        const int site = new_site(Pairing::Visit, false);
        const auto dear = [&] { add_to(dear_sum, x * b_.draw(Law::Gamma, site, 0, k, std::vector<Value>{2.5})); };
        if (one_in(4)) b_.branch(x > 2, dear);
        const ir::ArrayId target = any_of(vectors);
        if (!one_in(4)) b_.store(target, place(), x);
      });
    }
    for (const ir::Variable sum : sums) digest(b_.get(sum));
    digest(b_.load(vectors[0], index(kLength)));
  }

  void report_steps() {
    const ir::Variable steps = b_.variable();
    b_.program().reported_steps = static_cast<int>(steps);
    b_.set(steps, one_in(3) ? Value(5e9) : index(9));
    if (one_in(2)) b_.branch(flag(), [&] { b_.set(steps, 3); });
  }

  void make_finish() {
    keep(b_.get(sticky_));
    update_checked_state();
    if (one_in(3)) walk_in_loops();
    if (one_in(3)) work_on_vectors();
    if (one_in(3)) report_steps();
    fill(size_ / 4);
    // The first columns are a series, of which the steps have recorded a part.
    const Value taken = b_.get(steps_taken_);
    b_.loop(whole_subtract(kMostSteps, taken), [&](Value k, ir::Label) { b_.record(whole_add(taken, k), NAN); });
    int& columns = b_.program().columns = kMostSteps;
    std::vector<Value> results = {b_.get(checksum_), number(), number(), b_.load(own_array_, index(kArraySize))};
    for (const Stored& variable : scope_.variables) results.push_back(b_.get(variable.id));
    for (const Value x : results) b_.record(columns++, select(is_finite(x), x, NAN));
  }

  std::mt19937_64 random_;
  int size_;
  int budget_ = 0;
  ir::Builder b_;
  Scope scope_;
  std::vector<ir::ArrayId> tables_;
  ir::ArrayId own_array_{};
  ir::Variable checksum_{}, steps_taken_{}, sticky_{};
  std::vector<ir::Variable> checked_;
  std::optional<ir::Variable> stopped_;
};

}  // namespace

ir::Program random_program(std::uint64_t seed, int size) { return Generator(seed, size).run(); }

}  // namespace mcsim::test
