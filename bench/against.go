package main

import (
	"iter"
)

// otherBuild is one that --against names. It has an installation of its own: on shared stores it would get a schema
// that is not its own, and the two builds would run each other's workflows.
type otherBuild struct {
	*bench
	// nextRace runs the current part up to its next race, and returns the contenders.
	nextRace func() ([]*contender, bool)
}

func (b *bench) startOtherBuilds() {
	for _, binary := range b.Against {
		b.others = append(b.others, &otherBuild{bench: newBench(b.ctx, b.options, binary)})
	}
}

// run runs a part. The other builds run it too, but only to prepare the contenders of its races.
func (b *bench) run(part func(*bench)) {
	for _, other := range b.others {
		var stop func()
		other.nextRace, stop = iter.Pull(func(yield func([]*contender) bool) {
			other.handOver = yield
			part(other.bench)
		})
		defer stop()
	}
	part(b)
}
