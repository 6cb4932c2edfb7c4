// A method of many passes is easier to write from top to bottom, as a coroutine, if it need not be saved on the way.
#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>
#include <vector>

#include "engine/schedule/pass.hpp"

namespace mcsim {

/// It starts when another task awaits it, or when a TaskRunner does.
template <class T>
class [[nodiscard]] Task {
 public:
  struct promise_type {  // NOLINT(readability-identifier-naming)
    struct ReturnToCaller {
      bool await_ready() const noexcept { return false; }
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> own) const noexcept {
        return own.promise().caller;
      }
      void await_resume() const noexcept {}
    };

    Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() const { return {}; }
    ReturnToCaller final_suspend() const noexcept { return {}; }
    void return_value(T given) { value = std::move(given); }
    void unhandled_exception() { error = std::current_exception(); }

    std::optional<T> value;
    std::exception_ptr error;
    std::coroutine_handle<> caller = std::noop_coroutine();
  };

  Task(Task&& other) noexcept : own_(std::exchange(other.own_, {})) {}
  ~Task() {
    if (own_) own_.destroy();
  }

  bool await_ready() const { return own_.done(); }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) const {
    own_.promise().caller = caller;
    return own_;
  }
  /// Gives the result once the task is done, or throws what the task threw.
  T await_resume() const {
    if (own_.promise().error) std::rethrow_exception(own_.promise().error);
    return std::move(own_.promise().value).value();
  }

 private:
  explicit Task(std::coroutine_handle<promise_type> own) : own_(own) {}

  std::coroutine_handle<promise_type> own_;
};

/// Stands between tasks and a procedure. `co_await runner.run(passes)` gives their outcomes.
class TaskRunner {
 public:
  struct Wait {
    bool await_ready() const { return runner->passes_.empty(); }
    void await_suspend(std::coroutine_handle<> task) const { runner->waiting_ = task; }
    std::vector<Outcome> await_resume() const { return std::exchange(runner->outcomes_, {}); }
    TaskRunner* runner;
  };

  Wait run(std::vector<Pass>& passes) {
    passes_ = std::exchange(passes, {});
    return {this};
  }

  /// Lets the task go on until it wants passes, and gives them. There are none once it is done.
  template <class T>
  std::vector<Pass> next(const Task<T>& task) {
    if (!task.await_ready()) (waiting_ ? waiting_ : task.await_suspend(std::noop_coroutine())).resume();
    if (task.await_ready()) waiting_ = {};
    return std::exchange(passes_, {});
  }
  /// The outcomes must be whole.
  void accept(std::vector<Outcome> outcomes) { outcomes_ = std::move(outcomes); }

 private:
  std::coroutine_handle<> waiting_;
  std::vector<Pass> passes_;
  std::vector<Outcome> outcomes_;
};

}  // namespace mcsim
