#include "triage/report/table.h"

#include <nlohmann/json.hpp>

namespace tensorsift {

using Json = nlohmann::json;

Json to_json(const Table& table) {
  Json rows = Json::array();
  for (const std::vector<Table::Cell>& cells : table.rows) {
    Json& row = rows.emplace_back(Json::array());
    for (const Table::Cell& cell : cells)
      row.push_back(cell.marked ? Json{{"text", cell.text}, {"marked", true}} : Json(cell.text));
  }
  return {{"title", table.title}, {"note", table.note}, {"columns", table.columns}, {"rows", rows}};
}

Table table_from_json(const Json& json) {
  Table table{json.at("title"), json.at("note"), json.at("columns")};
  for (const Json& row : json.at("rows")) {
    std::vector<Table::Cell>& cells = table.rows.emplace_back();
    for (const Json& cell : row)
      cells.push_back({cell.is_object() ? cell["text"] : cell, cell.is_object()});
  }
  return table;
}

}  // namespace tensorsift
