// SPDX-License-Identifier: GPL-2.0
// A diagnosis as text or JSON. No control character that came in goes out.
#pragma once

#include "diagnosis/finding.h"
#include "model/snapshot.h"
#include "probe/result.h"

namespace nfsrdma {

// Lines are broken at spaces to fit `width`, unless it is 0.
std::string render_diagnosis(const Diagnosis& diagnosis, size_t width);
std::string render_steps(const ProbeResult& result, size_t width);

// The terminal's, or 0 if standard output is none.
size_t output_width();

void print_diagnosis_json(const Diagnosis& diagnosis,
                          const std::vector<ProbeResult>* probes = nullptr,
                          const std::vector<PathLoad>* paths = nullptr);

} // namespace nfsrdma
