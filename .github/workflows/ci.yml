name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-latest
          # The tests left out need Linux, or compare with programs that .ci/run installs.
          - os: macos-latest
            packages: ./fonts ./render ./record/... ./session/... ./home ./tools/dist ./internal/e2e/powershell ./internal/e2e/shells ./internal/e2e/conversation
          # PowerShell is the shell that run supports on Windows.
          - os: windows-latest
            packages: ./fonts ./render ./session/... ./tools/dist ./internal/e2e/powershell
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - name: Keep line ends as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod

      - if: runner.os == 'Linux'
        uses: actions/setup-node@v7
        with:
          node-version: 26
      - if: runner.os == 'Linux'
        run: bash .ci/run

      - if: runner.os == 'macOS'
        run: brew install fish tmux
      - if: runner.os != 'Linux'
        name: Build and vet
        env:
          CGO_ENABLED: "0"
        run: |
          go build -o bin/ ./cmd/agent-tty
          go vet ./...
      - if: runner.os != 'Linux'
        name: Self-test
        run: bin/agent-tty --home "$RUNNER_TEMP/agent-tty" test
      - if: runner.os != 'Linux' && !cancelled()
        run: go test ${{ matrix.packages }}
      - if: runner.os == 'Windows' && !cancelled()
        run: go test ./home -run Windows

  race:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq zsh fish busybox
      - run: make race

  dist:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: make dist
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist/
