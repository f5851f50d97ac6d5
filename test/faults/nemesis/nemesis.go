// Package nemesis does the harm in a fault run: it knows each kind of fault, deals a schedule of
// them from a seed, and measures how soon service is back after each.
package nemesis

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dibs/dibs/test/faults/cluster"
	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/faults/workload"
)

// part is what a fault strikes. Faults that strike together strike different parts, in this order,
// and heal in the reverse: a node cannot start, nor an edit get through, before the stores are back,
// and Redis is most dangerous to lose while commits are held up.
type part int

const (
	campaigns part = iota
	workflows
	nodes
	shop
	temporal
	postgres
	redis
)

// Fault is one kind of harm.
type Fault struct {
	Name string
	part part
	// loses is true if Redis may lose writes that it has acknowledged.
	loses  bool
	strike func(*Nemesis) (heal func())
}

// Faults lists every kind.
var Faults = slices.Concat(processFaults(), redisFaults, linkFaults(), operatorFaults)

// Step is one or two faults that strike together.
type Step struct {
	Faults []Fault
	// For is how long they last before they are healed.
	For time.Duration
	// seed picks their victims.
	seed uint64
}

func (s Step) String() string {
	names := make([]string, len(s.Faults))
	for i, fault := range s.Faults {
		names[i] = fault.Name
	}
	return strings.Join(names, " + ")
}

// Schedule deals count faults of these kinds from two shuffled decks: two alone from one, then a pair from the
// other. So twice as many as there are kinds bring each kind alone, and nearly each in a pair.
func Schedule(seed uint64, kinds []Fault, count int) (steps []Step) {
	random := rand.New(rand.NewPCG(seed, 1))
	canPair := slices.ContainsFunc(kinds, func(fault Fault) bool { return fault.part != kinds[0].part })
	var alone, paired []Fault
	draw := func(deck *[]Fault, beside []Fault) Fault {
		fits := func(fault Fault) bool { return beside == nil || fault.part != beside[0].part }
		if !slices.ContainsFunc(*deck, fits) {
			for _, i := range random.Perm(len(kinds)) {
				*deck = append(*deck, kinds[i])
			}
		}
		at := slices.IndexFunc(*deck, fits)
		fault := (*deck)[at]
		*deck = slices.Delete(*deck, at, at+1)
		return fault
	}
	for count > 0 {
		step := Step{For: time.Duration(300+random.IntN(1200)) * time.Millisecond, seed: random.Uint64()}
		if len(steps)%3 == 2 && count > 1 && canPair {
			step.Faults = []Fault{draw(&paired, nil)}
			step.Faults = append(step.Faults, draw(&paired, step.Faults))
			slices.SortFunc(step.Faults, func(a, b Fault) int { return cmp.Compare(a.part, b.part) })
		} else {
			step.Faults = []Fault{draw(&alone, nil)}
		}
		steps, count = append(steps, step), count-len(step.Faults)
	}
	return steps
}

// Nemesis strikes a cluster. It runs on the test's goroutine.
type Nemesis struct {
	T        testing.TB
	Cluster  *cluster.Cluster
	Workload *workload.Workload

	random *rand.Rand
}

// Struck is a step that has been taken. Its span runs until service was back.
type Struck struct {
	Step
	history.Span
	// Recovery counts from when the healing began, so it includes the start of a killed process.
	Recovery time.Duration
}

func (s Struck) String() string {
	return fmt.Sprintf("%s  %s (back in %.1fs)", s.Span, s.Step, s.Recovery.Seconds())
}

// Loses reports whether Redis may have lost writes during the step.
func (s Struck) Loses() bool {
	return slices.ContainsFunc(s.Faults, func(fault Fault) bool { return fault.loses })
}

// Take strikes, waits, heals, and returns once service is back.
func (n *Nemesis) Take(step Step) Struck {
	n.random = rand.New(rand.NewPCG(step.seed, 0))
	struck := Struck{Step: step, Span: history.Span{From: n.Workload.Now()}}
	var heals []func()
	for _, fault := range step.Faults {
		heals = append(heals, fault.strike(n))
	}
	time.Sleep(step.For)
	healing := n.Workload.Now()
	for _, heal := range slices.Backward(heals) {
		heal()
	}
	n.Workload.AwaitService()
	struck.To = n.Workload.Now()
	struck.Recovery = struck.To - healing
	return struck
}

func oneOf[Item any](n *Nemesis, items []Item) Item { return items[n.random.IntN(len(items))] }
