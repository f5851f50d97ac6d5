//go:build faults

package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/test/faults/cluster"
	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/faults/nemesis"
	"github.com/dibs/dibs/test/faults/workload"
	"github.com/dibs/dibs/test/rig"
)

var (
	seeds  = flag.String("seeds", "1,2,3", "the seeds, each for a new cluster")
	faults = flag.Int("faults", 2*len(nemesis.Faults), "the faults of each seed")
	only   = flag.String("only", "", "a regular expression for the names of the faults to deal")
	length = flag.Duration("length", 130*time.Second, "the least time over which a seed's faults are spread")
	rate   = flag.Int("rate", 1350, "the visitors who arrive each second")
)

// catchUps is how often catch-up may run after the last fault before a redemption counts as unfinished.
const catchUps = 8

func TestFaults(t *testing.T) {
	require.Positive(t, *rate, "-rate")
	require.Positive(t, *faults, "-faults")
	wanted, err := regexp.Compile(*only)
	require.NoError(t, err, "-only")
	kinds := slices.DeleteFunc(slices.Clone(nemesis.Faults), func(fault nemesis.Fault) bool { return !wanted.MatchString(fault.Name) })
	require.NotEmpty(t, kinds, "-only matches no fault")

	totals := newReport()
	for typed := range strings.SplitSeq(*seeds, ",") {
		seed, err := strconv.ParseUint(strings.TrimSpace(typed), 10, 64)
		require.NoError(t, err, "-seeds")
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { runSeed(t, seed, kinds, totals) })
	}
	totals.print(t.Output())
}

func runSeed(t *testing.T, seed uint64, kinds []nemesis.Fault, totals *report) {
	evidence, err := os.MkdirTemp("", fmt.Sprintf("dibs-faults-seed-%d-", seed))
	require.NoError(t, err)
	t.Cleanup(func() {
		if !t.Failed() {
			require.NoError(t, os.RemoveAll(evidence))
			return
		}
		t.Logf("Seed %d has failed. Its history and logs are in %s. For the same faults again:\nmake faults FAULTFLAGS='-seeds %[1]d -faults %[3]d -length %s -rate %d -only %q'",
			seed, evidence, *faults, *length, *rate, *only)
	})
	site := cluster.Start(t, evidence)
	clients := workload.Start(t, site.URLs(), seed, *rate)
	var struck []nemesis.Struck
	t.Cleanup(func() {
		if t.Failed() {
			require.NoError(t, os.WriteFile(filepath.Join(evidence, "history.txt"), transcript(struck, clients.Calls()), 0o600))
		}
	})

	var run history.History
	striker := nemesis.Nemesis{T: t, Cluster: site, Workload: clients}
	steps, began := nemesis.Schedule(seed, kinds, *faults), time.Now()
	clients.AwaitService()
	for i, step := range steps {
		time.Sleep(time.Until(began.Add(*length * time.Duration(i+1) / time.Duration(len(steps)))))
		taken := striker.Take(step)
		if struck = append(struck, taken); taken.Loses() {
			run.Losses = append(run.Losses, taken.Span)
		}
		_, _ = fmt.Fprintln(t.Output(), taken)
	}
	run.Healed = clients.Now()

	settle(t, site, clients, seed)
	run.Audit, run.Calls = clients.Audit(), clients.Calls()
	run.Audit.Findings = site.Verify(t.Context())
	violations := history.Check(run)
	totals.add(run, struck, violations)
	showViolations(t, violations)
	assert.Empty(t, history.Untested(run), "these never succeeded amid the faults, so the run proves too little")
}

// settle lets the clients finish and the workflows end. It triggers catch-up only to spare the wait for the next minute.
func settle(t *testing.T, site *cluster.Cluster, clients *workload.Workload, seed uint64) {
	schedules := rig.Site{Temporal: site.Operator}
	clients.Stop()
	schedules.Trigger(t, "catch-up")
	clients.Wait()
	clients.Finish(rand.New(rand.NewPCG(seed, 2)))
	for try := range catchUps {
		time.Sleep(time.Duration(try) * time.Second)
		if schedules.Trigger(t, "catch-up"); clients.Settled() {
			return
		}
	}
}
