// One call from Python. It has a thread of its own that never takes the GIL, so Python stays free to see Ctrl-C, and
// can leave behind a job that is slow to stop.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

#include "mcsim/mcsim.hpp"
#include "validation/report.hpp"

namespace mcsim::v1::python {

struct Validated {
  validation::ScenarioReport report;
  double alpha = 0;
};

using Delivery = std::variant<Validated, Result>;

class Job {
 public:
  using Reader = std::function<Scenario()>;
  using Change = std::function<void(Scenario&)>;
  using Study = std::function<Delivery(const Scenario&, const Options&)>;

  explicit Job(Reader read) : read_(std::move(read)) {}

  void add(Change change) { changes_.push_back(std::move(change)); }

  /// It may be called only once.
  void start(Study study, Options options) {
    options.interrupt = &shared_->interrupt;
    options.on_progress = [shared = shared_](const Progress& now) {
      shared->done = now.done;
      shared->total = now.total;
    };
    std::thread([shared = shared_, read = std::move(read_), changes = std::move(changes_), study = std::move(study),
                 options = std::move(options)] {
      try {
        Scenario scenario = read();
        for (const Change& change : changes) change(scenario);
        shared->delivery = study(scenario, options);
      } catch (...) {
        shared->error = std::current_exception();
      }
      --running_;
      shared->has_ended = true;
    }).detach();
    ++running_;
  }

  void stop() { shared_->interrupt = true; }
  bool has_ended() const { return shared_->has_ended; }
  std::pair<std::uint64_t, std::uint64_t> progress() const { return {shared_->done, shared_->total}; }

  /// It may be called once the job has ended, and throws what the job threw.
  const Delivery& delivery() const {
    if (shared_->error) std::rethrow_exception(shared_->error);
    return shared_->delivery;
  }

  static bool is_any_running() { return running_ != 0; }

 private:
  struct Shared {
    std::atomic<bool> interrupt = false, has_ended = false;
    std::atomic<std::uint64_t> done = 0, total = 0;
    Delivery delivery;
    std::exception_ptr error;
  };

  static inline std::atomic<int> running_ = 0;
  Reader read_;
  std::vector<Change> changes_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace mcsim::v1::python
