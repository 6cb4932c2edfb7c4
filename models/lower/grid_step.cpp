#include "models/lower/grid_step.hpp"

#include "models/lower/arrival.hpp"
#include "models/lower/language/draw_names.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/sde/crossings.hpp"
#include "models/lower/sde/jump_times.hpp"
#include "models/lower/sde/sde.hpp"
#include "models/lower/sde/stiffness.hpp"

namespace mcsim {

using ir::Value;

namespace {

class GridStep {
 public:
  GridStep(Lowering& lowering, Instant& instant, const ReactionJumps* reactions)
      : lowering_(lowering),
        builder_(lowering.builder),
        grid_(lowering.grid.value()),
        piece_(lowering.piece.value()),
        parts_(lowering.parts),
        system_(lowering.sde),
        instant_(instant) {
    if (system_ != nullptr && (!system_->jumps().empty() || reactions != nullptr)) jumps_.emplace(*system_, reactions);
    if (system_ != nullptr && !instant.events().watched().empty()) crossings_.emplace(*system_, instant.events());
  }

  void emit() {
    const bool switches = survey_time();
    if (motion_ && motion_->can_be_unstable() && has_random_drift(*system_)) stiffness_.emplace(*system_);
    const bool needs_cuts = switches || jumps_ || crossings_ || stiffness_;
    if (needs_cuts && !piece_.can_be_cut()) {
      lowering_.plan.cuts_steps = true;
      return;
    }
    const Tensor normals = system_ != nullptr ? system_->draw_normals(draw_names::increment("")) : Tensor();
    if (piece_.can_be_cut()) return emit_pieces(normals);
    builder_.append(std::move(parts_.piece_start.block));
    if (system_ != nullptr) lowering_.sites.trace(draw_names::piece_length(), piece_.length());
    system_ != nullptr ? system_->set_state(motion_->next(normals)) : run_lone_step();
    builder_.append(std::move(parts_.piece_end.block));
    arrive(lowering_, instant_, 1);
  }

 private:
  struct Reading {
    TimeReader read;
    bool follows_bends = false;
  };

  NextSwitch find_switch(const Reading& reading) const {
    constexpr double kPaceOfUnsplitSteps = 0.75;
    const std::vector<Place> flowing = system_ != nullptr ? system_->flowing_places() : std::vector<Place>();
    return next_switch(builder_, reading.read, *piece_.clock(0), flowing, kPaceOfUnsplitSteps / grid_.refinement(),
                       reading.follows_bends);
  }

  /// Finds how the model depends on t, notes the step errors that follow, and chooses the motion to suit. Tells whether
  /// anything switches.
  bool survey_time() {
    bool switches = false;
    const auto varies = [&](const Reading& reading) {
      NextSwitch next;
      builder_.capture([&] { next = find_switch(reading); });
      if (next.may_come) switching_.push_back(reading);
      switches = switches || next.may_come;
      return next.varies_between || next.is_curved;
    };
    for (const TimeReader& read : lowering_.time_readers) {
      if (varies({read}) && system_ != nullptr) lowering_.note_step_error(2);
    }
    if (system_ == nullptr) return switches;

    const bool refines = lowering_.model.run.refines();
    if (jumps_) {
      const bool rates_vary = varies({[this](const auto& clock) { return jumps_->rates(clock); }, refines});
      if (rates_vary) lowering_.note_step_error(refines ? 2 : 1);
      if (jumps_->has_flowing_rates()) lowering_.note_step_error(1);
    }
    const auto coefficients = [this](const auto& clock) {
      return system_->added(system_->zeros(), system_->drift_and_diffusion(), {{"dt", Value(1)}}, {.clock = clock});
    };
    motion_.emplace(*system_, system_->reads_time() && varies({coefficients, refines}));
    return switches;
  }

  // The step's whole Brownian increment is drawn first, so it is the same however the step is cut.
  void emit_pieces(const Tensor& normals) {
    const Value step = builder_.step_index();
    const Value step_end = grid_.time(whole_add(step, 1));
    const Shape factors = normals.shape();
    const Place walk_left(builder_, factors), walk(builder_, factors);
    walk_left.write(scaled(normals, sqrt(grid_.dt(step))));
    if (crossings_) crossings_->begin_step();

    builder_.loop(ir::kMaxCount, [&](Value number, ir::Label pieces) {
      piece_.begin(number);
      lowering_.work.charge(number > 0, lowering_.on_path("sde", piece_.clock(0)));
      builder_.set(*lowering_.pieces_taken, builder_.get(*lowering_.pieces_taken) + 1);
      const Value left = pos(step_end - piece_.start());
      Value length = left;
      for (const Reading& reading : switching_) length = min(length, find_switch(reading).wait + grid_.hair());
      if (stiffness_) length = min(length, stiffness_->longest_piece(left));
      length = select(length > left - grid_.slack(), left, length);
      if (jumps_) piece_.set_length(length);
      const Value wait = jumps_ ? jumps_->wait() : __builtin_inf();
      if (jumps_) length = min(piece_.length(), wait);
      piece_.set_length(length);
      lowering_.sites.trace(draw_names::piece_length(), length);

      builder_.append(std::move(parts_.piece_start.block));
      Value is_cut = 0;
      if (system_ == nullptr) {
        run_lone_step();
      } else {
        if (crossings_) crossings_->measure();
        const Tensor own = normals_of_piece(walk_left, length, left);
        walk.write(scaled(own, sqrt(length)));
        const Field next = motion_->next(own);
        crossings_ ? void(is_cut = crossings_->move_to(next, walk)) : system_->set_state(next);
        walk_left.write(
            elementwise(builder_, {walk_left.read(), walk.read()}, [](const auto& x) { return x[0] - x[1]; }));
      }
      builder_.append(std::move(parts_.piece_end.block));
      const Value jumps = jumps_ ? equal(length, wait) & !is_cut : 0.0;
      if (jumps_) jumps_->pass(jumps);

      const Value ends_step = equal(length, left) & !is_cut;
      piece_.finish(ends_step);
      if (jumps_) jumps_->fire_reactions(jumps);
      arrive(lowering_, instant_, ends_step);
      builder_.branch(lowering_.stopped ? ends_step | builder_.get(*lowering_.stopped) : ends_step,
                      [&] { builder_.leave(pieces); });
    });
  }

  Tensor scaled(const Tensor& x, Value scale) const {
    return elementwise(builder_, {x}, [scale](const auto& v) { return v[0] * scale; });
  }

  /// Emits standard normals for the next `length` of a Brownian bridge that has `walk_left` to go in the time `left`.
  Tensor normals_of_piece(const Place& walk_left, Value length, Value left) const {
    const Place normals(builder_, walk_left.shape());
    normals.write(scaled(walk_left.read(), select(left > 0, sqrt(length) / left, 0)));
    builder_.branch(length < left, [&] {
      const Tensor fresh = system_->draw_normals("piece.", true);
      normals.write(elementwise(builder_, {fresh, sqrt(1 - length / left), normals.read()},
                                [](const auto& x) { return fma(x[0], x[1], x[2]); }));
    });
    return normals.read();
  }

  void run_lone_step() const {
    Clock clock = *grid_.clock_at([this] { return builder_.step_index(); });
    clock.t = [this] { return lowering_.time_arithmetic.note_time(piece_.start(), grid_.slack()); };
    clock.dt = [this] { return piece_.length(); };
    clock.numbers_draws_along_path = false;
    run_step(lowering_, clock, !piece_.can_be_cut());
  }

  Lowering& lowering_;
  ir::Builder& builder_;
  TimeGrid& grid_;
  const Piece& piece_;
  PathParts& parts_;
  const SdeSystem* system_;
  Instant& instant_;
  std::optional<JumpTimes> jumps_;
  std::optional<Crossings> crossings_;
  std::optional<SdeMotion> motion_;
  std::optional<Stiffness> stiffness_;
  std::vector<Reading> switching_;
};

}  // namespace

void lower_grid_step(Lowering& lowering, Instant& instant, const ReactionJumps* reactions) {
  GridStep(lowering, instant, reactions).emit();
}

}  // namespace mcsim
