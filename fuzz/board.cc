#include "fuzz/board.h"

#include <sys/mman.h>

#include <new>

namespace tensorsift {

Board& Board::create() {
  void* memory =
      mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return *new (memory) Board;
}

void Board::note_case(std::string_view text) { length_ = text.copy(text_.data(), text_.size()); }

}  // namespace tensorsift
