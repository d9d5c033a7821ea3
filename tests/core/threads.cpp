// core/threads.h on the standard library.
#include "core/threads.h"

#include <atomic>
#include <future>

namespace omicsplan {

void with_threads(int /*count*/, const std::function<void()>& work) { work(); }

void run_tasks(Index count, const std::function<void(Index)>& task) {
  std::atomic<Index> next{0};
  const auto take_turns = [&] {
    for (Index i = next++; i < count; i = next++) task(i);
  };
  std::future<void> helper = std::async(std::launch::async, take_turns);
  take_turns();
  helper.get();
}

}  // namespace omicsplan
