#include "models/estimators/trials/branch.hpp"

#include <cfloat>
#include <span>
#include <utility>

#include "models/estimators/antithetic.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

/// The number of its path is that of its start.
class Branch final : public TrialMachine {
 public:
  using Aim = BranchDesign::Aim;

  Branch(ir::Builder& builder, const Subject& trained, const BranchDesign& design)
      : TrialMachine(builder, trained,
                     {.has_control = design.aim == Aim::Fork || design.aim == Aim::Future,
                      .is_first_date_given = design.aim != Aim::Future,
                      .horizon = design.aim == Aim::Advance ? 1 : design.horizon}),
        design_(design),
        sites_(static_cast<int>(trained.occasions.sites.size())),
        lead_(sites_ + (design.aim == Aim::Variant ? 1 : 0)),
        starts_(builder.data(stand_in_for_starts())) {}

 private:
  Value entry(Value place) {
    const Value first = safe_index(out.path_index() * (lead_ + subject.state.size), ir::kMaxCount);
    return out.load(starts_, whole_add(first, place));
  }

  Value start_at(Value place) override { return entry(whole_add(place, lead_)); }

  void begin() override {
    for (int site = 0; site < sites_; ++site) orders_.push_back(out.started_at(entry(site)));
    obeyed_ = out.started_at(1, ir::Type::Flag);
    agreed_ = out.started_at(1, ir::Type::Flag);
    margin_ = out.started_at(DBL_MAX);
    discount_ = out.started_at(1);
    has_chosen_ = out.started_at(0, ir::Type::Flag);
  }

  /// Each odd variant is the mirror image of the one before it, where the law has one.
  Value draw(const ir::Statement& s, const Values& x) override {
    if (design_.aim != Aim::Variant) return TrialMachine::draw(s, x);
    const int partner = partner_site(s);
    const auto of_variant = [&] {
      const bool has_mirror = ir::takes_one_word(s.law);
      const Value variant = entry(sites_), even = 2 * floor(variant / 2);
      const Value visit =
          whole_add(whole_multiply(x[1], kVariants), safe_index(has_mirror ? even : variant, kVariants));
      const Value drawn = out.draw(s.law, partner, x[0], visit, std::span(x).subspan(2));
      return has_mirror ? select(variant > even, mirror_image(s.law, drawn), drawn) : drawn;
    };
    return out.choose(out.get(has_chosen_), of_variant, [&] { return TrialMachine::draw(s, x); });
  }

  Value choose(int site, const Values& seen) override {
    const Value may_act = seen[kIsEligible] & !is_nan(seen[kMargin]), would_act = may_act & (seen[kMargin] > 0);
    if (design_.aim == Aim::Future) return would_act;
    const Value order = select(out.get(dates) > 0, kFollowRule, out.get(orders_[site]));
    const Value acts = select(equal(order, kFollowRule), would_act, may_act & equal(order, kAct));
    out.set(obeyed_, out.get(obeyed_) & (may_act | not_equal(order, kAct)));
    out.set(agreed_, out.get(agreed_) & equal(acts, would_act));
    out.set(margin_, select(may_act, min(abs(seen[kMargin]), out.get(margin_)), out.get(margin_)));
    out.set(has_chosen_, 1);
    out.set(discount_, seen[kDiscount]);
    return acts;
  }

  int end() override {
    if (design_.aim != Aim::Advance) {
      const Value is_cut = design_.horizon ? out.get(dates) >= *design_.horizon : 0.0;
      out.record(0, select(is_cut, out.get(outlook), out.get(outcome)) - out.get(control));
      return 1;
    }
    out.record(kAdvanceOutlook, out.get(outlook));
    out.record(kAdvanceHasEnded, out.get(has_ended));
    out.record(kAdvanceObeyed, out.get(obeyed_));
    out.record(kAdvanceAgreed, out.get(agreed_));
    out.record(kAdvanceMargin, out.get(margin_));
    out.record(kAdvanceDiscount, out.get(discount_));
    for_each_number(false, [&](Value place, Value value) { out.record(whole_add(place, kAdvanceState), value); });
    out.record(kAdvanceOutcome,
               out.choose(
                   out.get(has_ended), [&] { return out.get(outcome); }, [&] { return emit_standing(); }));
    return kAdvanceState + subject.state.size;
  }

  const BranchDesign& design_;
  const int sites_;
  const int lead_;  // A start has this many numbers before its state.
  const ir::ArrayId starts_;
  std::vector<ir::Variable> orders_;
  ir::Variable obeyed_{}, agreed_{}, margin_{}, discount_{}, has_chosen_{};
};

/// Gives a branch the start and the columns of one slot of its unit.
class InSlot final : public ir::Copy {
 public:
  InSlot(ir::Builder& builder, const ir::Program& branch, const BranchDesign& design, Value slot)
      : Copy(builder, branch), design_(design), slot_(slot) {}

 private:
  Value rewrite(const ir::Statement& s, const Values& x) override {
    if (s.kind == Kind::PathIndex) return fma(floor(out.path_index() / design_.repeats), design_.slots, slot_);
    if (s.kind != Kind::Record) return Copy::rewrite(s, x);
    out.record(whole_add(whole_multiply(slot_, source.columns), x[0]), x[1]);
    return {};
  }

  const BranchDesign& design_;
  Value slot_;
};

}  // namespace

const std::shared_ptr<const std::vector<double>>& stand_in_for_starts() {
  static const auto kData = std::make_shared<const std::vector<double>>(1);
  return kData;
}

ir::Program branch_program(const Subject& subject, const BranchDesign& design) {
  ir::Builder first, out;
  const ir::Program branch = Branch(first, subject, design).make();
  // The back ends are fastest where they own the step loop.
  if (design.slots == 1) return ir::rewritten<InSlot>(branch, design, Value(0));
  ir::Program& program = out.program();
  const ir::Variable steps = out.variable();
  out.in_path(program.finish, [&] {
    out.set(steps, 0);
    out.loop(design.slots, [&](Value slot, ir::Label) {
      const Value taken = InSlot(out, branch, design, slot).emit_as_statements();
      out.set(steps, out.get(steps) + taken);
    });
  });
  program.reported_steps = static_cast<int>(steps);
  program.columns = design.slots * branch.columns;
  return std::move(program);
}

}  // namespace mcsim::estimators
