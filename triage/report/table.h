// A table for people, as the report, an issue and the terminal show it. triage/store/README.md has
// its JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace tensorsift {

struct Table {
  struct Cell {
    std::string text;
    bool marked = false;  // It deviates from what is promised.

    bool operator==(const Cell&) const = default;
  };

  std::string title;
  std::string note;
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
};

nlohmann::json to_json(const Table& table);
Table table_from_json(const nlohmann::json& json);

}  // namespace tensorsift
