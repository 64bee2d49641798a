name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: >-
          sudo apt-get update -qq && sudo apt-get install -qq -y --no-install-recommends
          graphviz texlive-latex-base texlive-latex-recommended texlive-fonts-recommended
      - run: .ci/run
