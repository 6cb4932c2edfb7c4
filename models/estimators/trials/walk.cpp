#include "models/estimators/trials/walk.hpp"

#include <algorithm>

namespace mcsim::estimators {

using ir::Value;

namespace {

class Walk final : public TrialMachine {
 public:
  using Conduct = WalkDesign::Conduct;

  Walk(ir::Builder& builder, const Subject& trained, const WalkDesign& design)
      : TrialMachine(builder, trained,
                     {.has_control = design.conduct == Conduct::Wait, .keeps_state = design.records_starts()}),
        design_(design),
        layout_(trained, design) {}

 private:
  Value start_at(Value place) override { return select(equal(place, 0), -1, 0); }

  void begin() override {
    recorded_ = out.started_at(0, ir::Type::Whole);
    if (!design_.records_starts()) return;
    // Rates of acting from once in two paths to every time lead to all the states that a rule could reach.
    constexpr double kShareOfWanderers = 0.25, kSlipsOfOthers = 0.15;
    const int site = out.site({"exploration"});
    slips_site_ = out.site({"slips"});
    wanders_ = out.started_at(
        design_.conduct == Conduct::Wander ? 1.0 : out.draw(ir::Law::Uniform, site, 0, 0) < kShareOfWanderers,
        ir::Type::Flag);
    for (const Occasions::Site& own : subject.occasions.sites) {
      const Value u = out.draw(ir::Law::Uniform, site, 0, static_cast<double>(rates_.size() + 1));
      rates_.push_back(
          out.started_at(exp(-u * log(Value(2.0 * own.times + 1))) * select(out.get(wanders_), 1, kSlipsOfOthers)));
      choices_.push_back(out.started_at(0, ir::Type::Flag));
    }
  }

  Value conduct_at(int site, const Values& seen) {
    if (design_.conduct == Conduct::Obey) return seen[kMargin] > 0;
    if (design_.conduct == Conduct::Wait || subject.occasions.sites[site].always_stops) return 0;
    const Value number = safe_index(seen[kOccasionNumber], ir::kMaxCount);
    const Value slips = out.draw(ir::Law::Uniform, slips_site_, number, 0) < out.get(rates_[site]);
    return not_equal(slips, (seen[kMargin] > 0) & !out.get(wanders_));
  }

  Value choose(int site, const Values& seen) override {
    const Value acts = seen[kIsEligible] & conduct_at(site, seen);
    const Value place = seen[kOccasionNumber] - design_.first;
    out.branch(is_real() & (place >= 0) & (place < design_.count), [&] {
      const Value own = safe_index(place, design_.count);
      out.set(recorded_, whole_add(own, 1));
      const auto record = [&, first = whole_multiply(own, layout_.width)](Value column, Value value) {
        out.record(whole_add(first, whole_add(column, kFirstStretch)), value);
      };
      record(layout_.status, seen[kIsEligible] + acts);
      record(layout_.control, out.get(control));
      if (layout_.discount >= 0) record(layout_.discount, seen[kDiscount]);
      const std::vector<int>& shown = design_.shown[site];
      for (int i = 0; i < layout_.start - layout_.features; ++i)
        record(layout_.features + i, i < std::ssize(shown) ? seen[kFirstFeature + shown[i]] : 0.0);
      if (!design_.records_starts()) return;
      int column = layout_.start;
      for (const ir::Variable choice : choices_) record(column++, out.get(choice));
      for_each_number(true, [&](Value i, Value value) { record(whole_add(i, column), value); });
    });
    if (design_.records_starts()) out.set(choices_[site], acts);
    return acts;
  }

  int end() override {
    out.record(kWalkOutcome, out.get(outcome));
    out.record(kWalkControl, out.get(control));
    const Value done = whole_multiply(out.get(recorded_), layout_.width);
    out.loop(whole_subtract(design_.count * layout_.width, done),
             [&](Value i, ir::Label) { out.record(whole_add(whole_add(done, i), kFirstStretch), __builtin_nan("")); });
    return kFirstStretch + design_.count * layout_.width;
  }

  const WalkDesign& design_;
  const WalkLayout layout_;
  ir::Variable recorded_{}, wanders_{};
  std::vector<ir::Variable> rates_, choices_;  // Each site has one of each.
  int slips_site_ = 0;
};

}  // namespace

WalkLayout::WalkLayout(const Subject& subject, const WalkDesign& design) {
  const std::vector<Occasions::Site>& sites = subject.occasions.sites;
  if (std::ranges::any_of(sites, &Occasions::Site::has_discount)) discount = control + 1;
  start = features = std::max(control, discount) + 1;
  for (const std::vector<int>& shown : design.shown) start = std::max(start, features + static_cast<int>(shown.size()));
  width = start + (design.records_starts() ? static_cast<int>(sites.size()) + subject.state.size : 0);
}

ir::Program walk_program(const Subject& subject, const WalkDesign& design) {
  ir::Builder builder;
  return Walk(builder, subject, design).make();
}

}  // namespace mcsim::estimators
