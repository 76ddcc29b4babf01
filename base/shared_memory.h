#pragma once

#include <sys/mman.h>

#include <new>

namespace tensorsift {

// An object that this process shares with the children that it forks, for as long as they live.
template <typename T>
T& create_shared() {
  void* memory =
      mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return *new (memory) T;
}

}  // namespace tensorsift
