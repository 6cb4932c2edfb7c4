// What the CUDA tests share.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engine/cuda/cuda_backend.hpp"
#include "models/ir/builder.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/random_program.hpp"

namespace mcsim::test {

/// If there is none, says so in the words that ctest takes for a skip.
inline bool has_gpu() {
  try {
    return !cuda::devices().empty();
  } catch (const BackendError& error) {
    WARN("skipped: no GPU, as " << error.what());
    return false;
  }
}

inline ir::Value draw_at(ir::Builder& builder, ir::Law law, ir::Site site, ir::Value step = 0, ir::Value visit = 0) {
  return builder.draw(law, builder.site(std::move(site)), step, visit);
}

inline ir::Value uniform_of_path(ir::Builder& builder, const char* name = "u") {
  return draw_at(builder, ir::Law::Uniform, {name, ir::Site::Pairing::Path, true});
}

inline ir::ArrayId data_of(ir::Builder& builder, std::vector<double> values) {
  return builder.data(std::make_shared<const std::vector<double>>(std::move(values)));
}

/// A program that `emit` writes into init.
template <class Emit>
ir::Program static_program(int columns, const Emit& emit) {
  ir::Builder builder;
  builder.program().columns = columns;
  builder.in_path(builder.program().init, [&] { emit(builder); });
  return builder.program();
}

/// A program loaded on the first GPU.
class OnGpu {
 public:
  explicit OnGpu(ir::Program program, bool skip_failures = true, Folds folds = {})
      : program_(std::move(program)),
        setup_(program_),
        job_{program_, setup_, 7, tally_scales_for(program_), skip_failures, std::move(folds)} {
    setup_.run_setup();
    worker_ = cuda::make_worker(job_, cuda::devices().front());
  }

  Worker& worker() { return *worker_; }
  Totals expected(PathRange range) const { return evaluator_totals(job_, range); }

  Totals run(PathRange range) {
    const std::optional<Totals> totals = worker_->run(range, std::atomic<bool>(false));
    REQUIRE(totals.has_value());
    return totals.value_or(Totals{});
  }

  /// Part by part, so that a failure says where.
  void require_equal_to_evaluator(PathRange range) {
    CAPTURE(range.first, range.count);
    const Totals got = run(range);
    const Totals want = expected(range);
    REQUIRE(got.failed_paths == want.failed_paths);
    REQUIRE(got.steps == want.steps);
    REQUIRE(got.columns.size() == want.columns.size());
    for (std::size_t column = 0; column < want.columns.size(); ++column) {
      const Moments& a = got.columns[column];
      const Moments& b = want.columns[column];
      if (a == b) continue;
      CAPTURE(column, a.count, b.count, a.min, b.min, a.max, b.max, a.sum.value() - b.sum.value());
      FAIL("a column differs");
    }
    REQUIRE((got.tallies == want.tallies));
    REQUIRE((got.pairs == want.pairs));
    REQUIRE((got.sketches == want.sketches));
    REQUIRE((got.samples == want.samples));
    REQUIRE((got == want));
  }

 private:
  ir::Program program_;
  ir::Evaluator setup_;
  Job job_;
  std::unique_ptr<Worker> worker_;
};

}  // namespace mcsim::test
