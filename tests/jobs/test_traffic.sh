#!/bin/bash
# The formulas of docs/scaling.md hold on two nodes of two ranks.
exec bash "$(dirname "$0")/../../bench/traffic.sh" 4
