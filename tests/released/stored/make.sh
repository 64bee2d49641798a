#!/bin/sh
# How run/ was made: in this folder, with release 0.1.0 (commit c45a741) installed.
set -e
run() { python -m benchmark run --profile small.toml --out run "$@"; }
python -m benchmark parsers new my-parser
run --all --parser my_parser.py:MyParser
run --all --task connectives-treebanked
run --all --task relations
run --task segmentation --parser sentence-starts --parser punctuation
rm -r my_parser.py run/checkpoints run/locks run/logs
