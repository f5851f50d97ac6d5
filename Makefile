# RACE=1 turns on the race detector; TESTFLAGS and PACKAGES narrow a run:
#   make test RACE=1 PACKAGES=./api/... TESTFLAGS='-run Claim -v'
RACE ?=
TESTFLAGS ?=
PACKAGES ?= ./...

.PHONY: run build test test-browser generate lint bench

# exec leaves no shell in between, so signals reach dibs and it stops its servers.
run: build
	@exec bin/dibs dev

build:
	go build -o bin/dibs ./cmd/dibs

test:
	go test $(if $(filter-out 0,$(RACE)),-race) $(TESTFLAGS) $(PACKAGES)

# Needs Chromium on PATH, or its path in DIBS_TEST_BROWSER.
test-browser:
	go test -tags browser $(TESTFLAGS) ./test/browser

generate:
	go tool sqlc generate
	go generate ./...

lint:
	go vet -tags browser ./...
	golangci-lint run ./...
	go tool workflowcheck ./...

bench:
	go run ./bench
