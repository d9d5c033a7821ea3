// All that the core needs of a thread library. Use parallel.h, which is built on it.
#pragma once

#include <functional>

#include "core/types.h"

namespace omicsplan {

// Runs `work` on the calling thread, and lets its calls of run_tasks() use up to `count` threads.
void with_threads(int count, const std::function<void()>& work);

// Runs task(0), ..., task(count - 1) in any order, and throws what a task threw.
void run_tasks(Index count, const std::function<void(Index)>& task);

}  // namespace omicsplan
