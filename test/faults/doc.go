// Package faults tests the promises as Jepsen would: real processes, real faults, and a checker
// that believes only what clients were told. Its one test needs the build tag "faults"; `make
// faults` runs it, and docs/faults.md describes it.
package faults
