// A generator, which only LLVM's passes can split into plain functions.
#include <coroutine>
#include <cstdio>

struct Numbers {
  struct promise_type {
    int value;
    Numbers get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int next) { value = next; return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
};

Numbers up_to(int last) {
  for (int number = 1; number <= last; number++) co_yield number;
}

int main() {
  auto handle = up_to(3).handle;
  for (handle(); !handle.done(); handle()) std::printf("%d ", handle.promise().value);
  handle.destroy();
}
