// Stage i solves (1/(gamma h) - J) k_i = f(t + c_i h, y + sum_j a_ij k_j) + sum_j C_ij k_j / h + d_i h df/dt. The
// last stage's point is the solution of order 4, and that plus k_8 the one of order 5. So k_8 estimates the error.
#include "models/lower/ode/rosenbrock.hpp"

#include <vector>

namespace mcsim {

using ir::Value;

namespace {

constexpr int kStages = 8;
constexpr double kGamma = 0.21193756319429014;
/// Beyond this many statements in one stage, the stages are a loop.
constexpr int kMostWrittenOutStage = 300;

using StageRow = std::array<double, kStages>;
// clang-format off
constexpr StageRow kShares{0, 0.6358126895828704, 0.4095798393397535, 0.9769306725060716, 0.4288403609558664, 1, 1, 1};
constexpr StageRow kTimeSlopes{kGamma, -0.42387512638858027, -0.3384627126235924, 1.8046452872882734, 2.325825639765069};
constexpr std::array<StageRow, kStages> kPoints{{
    {},
    {3},
    {2.849394379747939, 0.45842242204463923},
    {-6.954028509809101, 2.489845061869568, -10.358996098473584},
    {2.8029986275628964, 0.5072464736228206, -0.3988312541770524, -0.04721187230404641},
    {-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946},
    {-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946, 1},
    {-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946, 1, 1}}};
constexpr std::array<StageRow, kStages> kCouplings{{
    {},
    {-14.155112264123755},
    {-17.97296035885952, -2.859693295451294},
    {147.12150275711716, -1.41221402718213, 71.68940251302358},
    {165.43517024871676, -0.4592823456491126, 42.90938336958603, -5.961986721573306},
    {24.854864614690072, -3.0009227002832186, 47.4931110020768, 5.5814197821558125, -0.6610691825249471},
    {30.91273214028599, -3.1208243349937974, 77.79954646070892, 34.28646028294783, -19.097331116725623,
     -28.087943162872662},
    {37.80277123390563, -3.2571969029072276, 112.26918849496327, 66.9347231244047, -40.06618937091002,
     -54.66780262877968, -9.48861652309627}}};
constexpr std::array<StageRow, 3> kBends{{
    {25.948786856663858, -2.5579724845846235, 10.433815404888879, -2.3679251022685204, 0.524948541321073,
     1.1241088310450404, 0.4272876194431874, -0.17202221070155493},
    {-9.91568850695171, -0.9689944594115154, 3.0438037242978453, -24.495224566215796, 20.176138334709044,
     15.98066361424651, -6.789040303419874, -6.710236069923372},
    {11.419903575922262, 2.8879645146136994, 72.92137995996029, 80.12511834622643, -52.072871366152654,
     -59.78993625266729, -0.15582684282751913, 4.883087185713722}}};
// clang-format on

class Stages {
 public:
  Stages(ir::Builder& builder, const Linearisation& at_start, const RosenbrockStep& step)
      : builder_(builder),
        at_start_(at_start),
        step_(step),
        size_(step.start.size()),
        k_(builder, kStages * size_,
           at_start.matrix.cells().is_written_out() &&
               at_start.traits.statements + at_start.matrix.cells().size() + kStages * size_ <= kMostWrittenOutStage),
        change_(step.start.like()),
        side_(step.start.like()),
        per_length_(1 / step.length) {}

  StepOutcome emit() const {
    const Cells& matrix = at_start_.matrix.cells();
    side_.for_each([&](Value i) { matrix.set(i, fma(per_length_, 1 / kGamma, matrix[i])); });
    at_start_.matrix.factor();
    side_.fill([&](Value i) { return at_start_.rates[i]; });
    solve(0);
    if (!k_.is_written_out())
      builder_.loop(kStages - 1, [&](Value turn, ir::Label) { emit_stage(whole_add(turn, 1)); });
    for (int stage = 1; k_.is_written_out() && stage < kStages; ++stage) emit_stage(stage);

    change_.fill([&](Value i) {
      const Value last = side_[i];
      return change_[i] + last;
    });
    for (std::size_t bend = 0; step_.interpolant != nullptr && bend < kBends.size(); ++bend) {
      step_.interpolant->bends[bend].fill([&](Value i) {
        Value sum = 0;
        for (int j = 0; j < kStages; ++j) sum = fma(k(j, i), kBends[bend][j], sum);
        return sum;
      });
    }
    return {change_, side_};
  }

 private:
  Value k(Value stage, Value i) const { return k_[whole_add(whole_multiply(stage, size_), i)]; }

  Value of_stage(const StageRow& row, Value stage) const { return entry_at(builder_, {row.begin(), row.end()}, stage); }

  /// Sets `sums` to the combination of the earlier stages that the table has for this one.
  void combine(const std::array<StageRow, kStages>& table, Value stage, const Cells& sums) const {
    std::vector<double> flat;
    for (const StageRow& row : table) flat.insert(flat.end(), row.begin(), row.end());
    const auto weight_of = [&](Value j) {
      return entry_at(builder_, flat, whole_add(whole_multiply(stage, kStages), j));
    };
    const auto add = [&](Value j) {
      const Value weight = weight_of(j);
      sums.fill([&](Value i) {
        const Value sum = sums[i];
        return fma(k(j, i), weight, sum);
      });
    };
    const Value first = weight_of(0);
    sums.fill([&](Value i) { return k(0, i) * first; });
    if (!stage.is_literal())
      return builder_.loop(whole_subtract(stage, 1), [&](Value turn, ir::Label) { add(whole_add(turn, 1)); });
    for (int j = 1; j < stage.operand().number; ++j) add(j);
  }

  void emit_stage(Value stage) const {
    const Cells point = side_.like(), coupled = side_.like();
    combine(kPoints, stage, change_);
    point.fill([&](Value i) {
      const Value start = step_.start[i];
      return start + change_[i];
    });
    step_.emit_rates(point, of_stage(kShares, stage), side_);
    combine(kCouplings, stage, coupled);
    side_.fill([&](Value i) {
      const Value rate = side_[i];
      return fma(coupled[i], per_length_, rate);
    });
    solve(stage);
  }

  void solve(Value stage) const {
    if (const Value share = of_stage(kTimeSlopes, stage); at_start_.time_slopes && !share.is(0)) {
      const Value span = share * step_.length;
      side_.fill([&](Value i) {
        const Value sum = side_[i];
        return fma((*at_start_.time_slopes)[i], span, sum);
      });
    }
    at_start_.matrix.solve(side_);
    side_.for_each([&](Value i) {
      const Value place = whole_add(whole_multiply(stage, size_), i);
      k_.set(place, side_[i]);
    });
  }

  ir::Builder& builder_;
  const Linearisation& at_start_;
  const RosenbrockStep& step_;
  int size_;
  Cells k_, change_, side_;
  Value per_length_;
};

}  // namespace

Interpolant::Interpolant(ir::Builder& builder, const Cells& like)
    : start(like.like()),
      change(like.like()),
      bends{like.like(), like.like(), like.like()},
      start_time(builder.variable()),
      length(builder.variable()),
      builder_(builder) {}

Value Interpolant::at(Value index, Value t) const {
  const Value since = t - builder_.get(start_time);
  const Value share = since / builder_.get(length);
  Value sum = bends[2][index];
  sum = fma(sum, share, bends[1][index]);
  sum = fma(sum, share, bends[0][index]);
  const Value rest = 1 - share;
  sum = fma(sum, rest, change[index]);
  return fma(sum, share, start[index]);
}

StepOutcome emit_rosenbrock_step(ir::Builder& builder, const Linearisation& at_start, const RosenbrockStep& step) {
  return Stages(builder, at_start, step).emit();
}

}  // namespace mcsim
