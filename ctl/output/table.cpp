// SPDX-License-Identifier: GPL-2.0
#include "output/table.h"

#include <algorithm>

#include "base/text.h"

namespace nfsrdma {

Table::Cell::Cell(const std::string& raw, Colour cell_colour)
    : text(printable(raw)), colour(cell_colour) {}

Table::Table(const std::vector<std::string>& headings) {
    std::vector<Cell> row;
    for (const std::string& heading : headings) {
        right_aligned_.push_back(heading.starts_with('>'));
        row.emplace_back(heading.substr(right_aligned_.back() ? 1 : 0), Colour::bold);
    }
    if (std::any_of(row.begin(), row.end(), [](const Cell& cell) { return !cell.text.empty(); })) {
        add(std::move(row));
    }
}

std::string Table::render(size_t indent) const {
    constexpr size_t gap = 2;
    std::vector<size_t> widths(right_aligned_.size());
    for (const auto& row : rows_) {
        for (size_t column = 0; column < row.size(); column++) {
            widths.at(column) = std::max(widths.at(column), row[column].text.size());
        }
    }
    std::string text;
    for (const auto& row : rows_) {
        std::string line(indent, ' ');
        for (size_t column = 0; column < row.size(); column++) {
            const Cell& cell = row[column];
            const size_t padding = widths[column] - cell.text.size();
            const size_t before = right_aligned_[column] ? padding : 0;
            line.append(before, ' ').append(paint(cell.text, cell.colour));
            line.append(padding - before + gap, ' ');
        }
        line.erase(line.find_last_not_of(' ') + 1);
        text.append(line).append("\n");
    }
    return text;
}

} // namespace nfsrdma
