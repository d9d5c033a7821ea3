#include "core/threads.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

namespace omicsplan {

// TBB starts no more workers than there are cores, and prints a warning if asked to.
void with_threads(int count, const std::function<void()>& work) {
  tbb::task_arena(std::min(count, tbb::this_task_arena::max_concurrency())).execute(work);
}

void run_tasks(Index count, const std::function<void(Index)>& task) {
  tbb::parallel_for(Index{0}, count, task, tbb::simple_partitioner());
}

}  // namespace omicsplan
