package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/dibs/dibs/bench/must"
)

const profileAddress = "127.0.0.1:6060"

var grouped = message.NewPrinter(language.English)

// contender is one row of a race. next prepares each of its rounds.
type contender struct {
	name string
	next func() request

	rounds []speed
}

func always(r request) func() request { return func() request { return r } }

// race runs the contenders in turn, round after round, so that a slow spell of the machine hits them alike.
func (b *bench) race(contenders ...*contender) {
	if b.handOver != nil {
		b.handOver(contenders)
		return
	}
	theirs := make([][]*contender, len(b.others))
	for i, other := range b.others {
		theirs[i], _ = other.nextRace()
	}
	for round := range b.Rounds {
		for row, c := range contenders {
			turns := []func(){func() { b.runRound(c) }}
			for i, other := range b.others {
				turns = append(turns, func() { other.runRound(theirs[i][row]) })
			}
			// Whoever goes first may meet what the last row has left running.
			for i := range turns {
				turns[(round+i)%len(turns)]()
			}
		}
	}
	for row, c := range contenders {
		bySpeed := slices.SortedFunc(slices.Values(c.rounds), func(a, b speed) int { return cmp.Compare(a.rightPerSecond, b.rightPerSecond) })
		median := bySpeed[len(bySpeed)/2]
		must.Get(grouped.Printf("%-42s %8.0f a second (%.0f to %.0f), p99 %s\n", c.name, median.rightPerSecond,
			bySpeed[0].rightPerSecond, bySpeed[len(bySpeed)-1].rightPerSecond, median.p99.Round(100*time.Microsecond)))
		for i, other := range b.others {
			if ratios := sortedRatios(c.rounds, theirs[i][row].rounds); len(ratios) > 0 {
				fmt.Printf("    / %-36s %7.2f× (%.2f to %.2f)\n", filepath.Base(other.stage.Binary), ratios[len(ratios)/2], ratios[0], ratios[len(ratios)-1])
			}
		}
	}
	fmt.Println()
}

// runRound also waits for the redemptions that it has left unfinished. Another build leaves out the baselines.
func (b *bench) runRound(c *contender) {
	r := c.next()
	onDibs := r.server == b.node.URL
	if !onDibs && b.handOver != nil {
		return
	}
	var profiling sync.WaitGroup
	if onDibs && b.Profiles != "" {
		profiling.Go(func() { b.profile(c.name) })
	}
	c.rounds = append(c.rounds, b.wrk(r))
	profiling.Wait()
	b.await(func() bool {
		return b.count("SELECT count(*) FROM redemption WHERE unfinished AND status <> 'HELD'") == 0
	})
}

func sortedRatios(work, baseline []speed) []float64 {
	ratios := make([]float64, min(len(work), len(baseline)))
	for i := range ratios {
		ratios[i] = work[i].rightPerSecond / baseline[i].rightPerSecond
	}
	slices.Sort(ratios)
	return ratios
}

// lengthenRounds trades the number of rounds for their length, until undo.
func (b *bench) lengthenRounds() (undo func()) {
	const times = 3
	former := b.options
	b.Each, b.Rounds = b.Each*times, max(b.Rounds/times, min(b.Rounds, 3))
	return func() { b.options = former }
}

func (b *bench) profile(name string) {
	answer, err := http.Get(fmt.Sprintf("http://%s/debug/pprof/profile?seconds=%.0f", profileAddress, b.Each.Seconds()))
	must.Do(err)
	defer answer.Body.Close()
	must.Do(os.WriteFile(filepath.Join(b.Profiles, name+".pprof"), must.Get(io.ReadAll(answer.Body)), 0o600))
}

// ratio is how one of Dibs's speeds stands to a baseline's.
type ratio struct {
	Work, Baseline string
	Times          float64
}

// compare takes the median of each round's own ratio. A shared machine's speed jumps by half for
// seconds at a time, so two medians may be of different speeds.
func (b *bench) compare(work, baseline *contender) {
	if b.handOver != nil {
		return
	}
	ratios := sortedRatios(work.rounds, baseline.rounds)
	r := ratio{Work: work.name, Baseline: baseline.name, Times: ratios[len(ratios)/2]}
	b.ratios = append(b.ratios, r)
	fmt.Printf("%-42s / %-38s %6.2f× (%.2f to %.2f)\n", r.Work, r.Baseline, r.Times, ratios[0], ratios[len(ratios)-1])
}
