#include "fuzz/board.h"

#include <sys/mman.h>

#include <new>

namespace tensorsift {

Tally& Tally::operator+=(const Tally& other) {
  for (int64_t Tally::* count :
       {&Tally::cases, &Tally::valid, &Tally::inconclusive, &Tally::unsupported, &Tally::compiled,
        &Tally::elements, &Tally::unconstrained_elements, &Tally::hits, &Tally::unrunnable}) {
    this->*count += other.*count;
  }
  return *this;
}

Board& Board::create() {
  void* memory =
      mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return *new (memory) Board;
}

void Board::note_case(std::string_view text) { length_ = text.copy(text_.data(), text_.size()); }

}  // namespace tensorsift
