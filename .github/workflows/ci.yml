# The hosted runner has no GPU and no CUDA toolkit, so the tests that need those are reported as skipped.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    container: debian:12 # It has the versions of clang-format and clang-tidy that the code is held to.
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
