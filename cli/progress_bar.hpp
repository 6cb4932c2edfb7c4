#pragma once

#include <string>

#include "engine/run/run_options.hpp"

namespace mcsim::cli {

/// One line on standard error, if that is a terminal. It appears once a run has lasted a moment, and is wiped at the
/// end.
class ProgressBar {
 public:
  explicit ProgressBar(bool wanted, const char* unit = "paths");
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(const Progress& progress);

 private:
  bool enabled_;
  const char* unit_;
  bool visible_ = false;
  Progress shown_;
  // The rate is taken over the last few seconds, since it leaps when a GPU joins.
  Progress window_start_, next_window_start_;
};

}  // namespace mcsim::cli
