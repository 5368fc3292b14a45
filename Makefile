export CGO_ENABLED := 0

TMUX_PEERS ?= tmux
CAST ?=
ONLY ?=
FUZZTIME ?= 10m

.PHONY: build test lint format dev-loop bench race stress conformance fuzz reference dist clean

build:
	go build -trimpath -o bin/agent-tty ./cmd/agent-tty

test:
	go test ./...

lint:
	golangci-lint run
	go vet ./...

format:
	gofmt -l -w .

# The source gate.
dev-loop: format lint test build
	home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && \
	bin/agent-tty --home "$$home" scenario examples/smoke.jsonl && bin/agent-tty --home "$$home" test

bench: build
	go build -o bin/bench ./tools/bench
	bin/bench -tmux '$(TMUX_PEERS)' -cast '$(CAST)' -only '$(ONLY)'

race:
	CGO_ENABLED=1 go build -race -o bin/agent-tty-race/agent-tty ./cmd/agent-tty
	AGENT_TTY_TEST_BINARY=$(CURDIR)/bin/agent-tty-race/agent-tty go test -count=1 -skip 'Mixed|Longer|Flood|TwoUsers|AnotherOwner|FailsAndIsRetried' \
		./internal/e2e ./internal/e2e/shells ./internal/e2e/reliability

stress:
	go test -tags stress -timeout 60m -v -run Stress ./internal/e2e/reliability

conformance:
	npm install --prefix testdata/conformance --no-package-lock
	go test -tags conformance -run Conformance ./screen

# Left alone, the fuzzer spends most of its time shrinking inputs that do not fail.
fuzz:
	go test -list '^Fuzz' ./... | awk '/^Fuzz/ {names = names " " $$1} /^ok/ {n = split(names, each); while (n) print $$2, each[n--]; names = ""}' | \
	while read -r package name; do go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 50x "$$package" || exit; done

reference:
	go test ./internal/cli -run TestReference -update
	AGENT_TTY_UPDATE_GOLDEN=1 go test -run Surface ./home ./record ./session ./internal/agentcli ./internal/cli ./internal/mcp ./internal/rpc

dist:
	go run ./tools/dist

clean:
	rm -rf bin dist out
