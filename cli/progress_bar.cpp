#include "cli/progress_bar.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/readable.hpp"

namespace mcsim::cli {
namespace {

constexpr double kRedrawSeconds = 0.2;
constexpr double kWindowSeconds = 2;

int terminal_width() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar(bool wanted, const char* unit) : enabled_(wanted && isatty(STDERR_FILENO) != 0), unit_(unit) {}

ProgressBar::~ProgressBar() {
  if (visible_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(const Progress& progress) {
  if (progress.seconds < shown_.seconds) shown_ = window_start_ = next_window_start_ = {};  // the run began again
  if (!enabled_ || progress.seconds < shown_.seconds + kRedrawSeconds) return;
  shown_ = progress;
  visible_ = true;
  if (progress.seconds > next_window_start_.seconds + kWindowSeconds && progress.done > next_window_start_.done) {
    window_start_ = next_window_start_;
    next_window_start_ = progress;
  }
  const double rate =
      static_cast<double>(progress.done - window_start_.done) / (progress.seconds - window_start_.seconds);
  const double share = static_cast<double>(progress.done) / static_cast<double>(progress.total);
  const int width = terminal_width();
  const int cells = std::clamp(width - 50, 0, 30);
  std::string line = fmt::format("[{:<{}}] {:3}%", std::string(static_cast<int>(share * cells), '#'), cells,
                                 static_cast<int>(100 * share));
  if (rate > 0) {
    line += fmt::format("  {} {}/s  {} left", with_prefix(rate), unit_,
                        readable_duration(static_cast<double>(progress.total - progress.done) / rate));
  }
  std::fprintf(stderr, "\r%.*s\033[K", width - 1, line.c_str());
}

}  // namespace mcsim::cli
