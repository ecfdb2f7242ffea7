// SPDX-License-Identifier: GPL-2.0
// Text in aligned columns.
#pragma once

#include <string>
#include <vector>

#include "output/colour.h"

namespace nfsrdma {

class Table {
public:
    struct Cell {
        Cell(const std::string& raw, Colour cell_colour = Colour::none);
        Cell(const char* raw) : Cell(std::string(raw)) {}

        std::string text; // already printable
        Colour colour;
    };

    // A heading that starts with '>' aligns its column to the right. If all are empty, the
    // table has no heading line.
    explicit Table(const std::vector<std::string>& headings);

    void add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }

    [[nodiscard]] std::string render(size_t indent = 0) const;

private:
    std::vector<bool> right_aligned_;
    std::vector<std::vector<Cell>> rows_;
};

} // namespace nfsrdma
