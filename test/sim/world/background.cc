#include "test/sim/world/background.h"

#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <deque>

namespace kindred::sim {
namespace {

// Global because pthread_cond_wait() below is given nothing that leads to a world. LevelDB waits for its work before
// it closes, so this is empty between worlds.
std::deque<Task> waiting;

}  // namespace

void schedule_background(Scheduler& scheduler, Task work) {
  waiting.push_back(std::move(work));
  scheduler.after(scheduler.random().between(Duration(100), std::chrono::milliseconds(20)), run_background);
}

bool run_background() {
  if (waiting.empty()) return false;
  const Task work = std::move(waiting.front());
  waiting.pop_front();
  work();
  return true;
}

}  // namespace kindred::sim

// Takes the place of the C library's function in any program that links the simulator. With one thread, nobody else
// could end the wait, so the waiter does the work itself. A wait may always end early, and callers check again.
extern "C" int pthread_cond_wait(pthread_cond_t* /*condition*/, pthread_mutex_t* mutex) {
  pthread_mutex_unlock(mutex);
  if (!kindred::sim::run_background()) {
    std::fputs("deadlock: the simulation's only thread is waiting for another\n", stderr);
    std::abort();
  }
  return pthread_mutex_lock(mutex);
}
