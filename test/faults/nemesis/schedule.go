package nemesis

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// A large job needs two transactions. They are rare, because each failover copies the whole database.
const smallJob, largeJob, stepsPerLargeJob = 20, 10_500, 50

// Step is one or two faults that happen together.
type Step struct {
	Faults []Fault
	// For is how long they last before they are healed.
	For time.Duration
	// codes is the size of the job that runs meanwhile.
	codes int64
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
	pairable := slices.DeleteFunc(slices.Clone(kinds), func(fault Fault) bool { return fault.alone })
	canPair := slices.ContainsFunc(pairable, func(fault Fault) bool { return fault.part != pairable[0].part })
	var alone, paired []Fault
	draw := func(deck *[]Fault, kinds, beside []Fault) Fault {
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
		step := Step{For: time.Duration(300+random.IntN(900)) * time.Millisecond, codes: smallJob, seed: random.Uint64()}
		if random.IntN(stepsPerLargeJob) == 0 {
			step.codes = largeJob
		}
		if len(steps)%3 == 2 && count > 1 && canPair {
			step.Faults = []Fault{draw(&paired, pairable, nil)}
			step.Faults = append(step.Faults, draw(&paired, pairable, step.Faults))
			slices.SortFunc(step.Faults, func(a, b Fault) int { return cmp.Compare(a.part, b.part) })
		} else {
			step.Faults = []Fault{draw(&alone, kinds, nil)}
		}
		steps, count = append(steps, step), count-len(step.Faults)
	}
	return steps
}
