# RACE=1 turns on the race detector; TESTFLAGS and PACKAGES narrow a run:
#   make test RACE=1 PACKAGES=./api/... TESTFLAGS='-run Claim -v'
RACE ?=
TESTFLAGS ?=
PACKAGES ?= ./...

.PHONY: run build test generate lint bench

# exec leaves no shell in between, so signals reach dibs and it stops its servers.
run: build
	@exec bin/dibs dev

build:
	go build -o bin/dibs ./cmd/dibs

test:
	go test $(if $(filter-out 0,$(RACE)),-race) $(TESTFLAGS) $(PACKAGES)

generate:
	go tool sqlc generate
	go generate ./...

lint:
	go vet ./...
	golangci-lint run ./...
	go tool workflowcheck ./...

bench:
	go run ./bench
