name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # Replace BEAMCHECK_OWNER with the GitHub account that you got beamcheck from.
      - uses: BEAMCHECK_OWNER/beamcheck@main
