#include <iostream>
#include <string>
#include <vector>

#include "bench/measurements.h"

int main(int argc, char** argv) try {
  using namespace tensorsift::bench;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 3 && words[0] == "generation") {
    generate_forever(std::stoi(words[1]), std::stoull(words[2]));
  } else if (words.size() == 4 && words[0] == "sizes") {
    print_input_sizes(std::stoi(words[1]), std::stoull(words[2]), std::stoi(words[3]));
  } else if (words.size() == 2 && words[0] == "judging") {
    time_judging(std::stoll(words[1]));
  } else if (words.size() == 5 && words[0] == "oracles") {
    compare_oracles(words[1], words[2], std::stoi(words[3]), std::stoull(words[4]));
  } else if (words.size() == 3 && words[0] == "faults") {
    find_faults_by_measuring(std::stod(words[1]), std::stoull(words[2]));
  } else if (words.size() == 2 && words[0] == "constructs") {
    print_each_construct(words[1]);
  } else {
    std::cerr << "usage: tensorsift_bench generation LENGTH SEED | sizes LENGTH SEED COUNT"
                 " | judging MOST_ELEMENTS | oracles TARGET PYTHON COUNT SEED | faults SECONDS SEED"
                 " | constructs DIALECT\n";
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "tensorsift_bench: " << error.what() << '\n';
  return 2;
}
