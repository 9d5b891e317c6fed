"""Fail unless `spamnb evaluate --online --json` on the SpamAssassin corpus meets its targets."""

import json
import sys

# Three quarters of the figures of OSBF-Lua, the best other filter on this corpus.
LIMITS = {"one_minus_roca_percent": 0.0457, "one_minus_roca_percent_after_1000": 0.0336}

figures = json.load(sys.stdin)
for name, limit in LIMITS.items():
    print(f"{name}: {figures[name]:.4f}, limit {limit}")
sys.exit(any(figures[name] > limit for name, limit in LIMITS.items()))
