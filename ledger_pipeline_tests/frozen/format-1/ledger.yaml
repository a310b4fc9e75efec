# Synthetic. Written by the first release of format 1, and never to be written again.
fleet: frozen
synthetic: true
start: 2026-01
sources:
  aws: {kind: aws-cur, path: exports/cur.csv, until: 2026-02}
  gcp: {kind: gcp-billing, path: exports/gcp.jsonl, since: 2026-03, until: 2026-03}
  hpc: {kind: slurm, path: exports/sacct.txt, timezone: UTC, until: 2026-03, renamed_from: cluster}
  desk: {kind: nvidia-smi, path: exports/gpu.csv, timezone: UTC, since: 2026-03, until: 2026-03}
  typed: {kind: sheet, path: exports/rows.csv}
alerts:
  targets: ["${FROZEN_HOOK}"]
