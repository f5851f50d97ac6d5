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
	seeds    = flag.String("seeds", "1,2,3,4,5,6", "the seeds, each for a new cluster")
	faults   = flag.Int("faults", 170, "the faults of each seed")
	only     = flag.String("only", "", "a regular expression for the names of the faults to deal")
	except   = flag.String("except", "", "a regular expression for the names of the faults to leave out")
	length   = flag.Duration("length", 130*time.Second, "the least time over which a seed's faults are spread")
	rate     = flag.Int("rate", 1000, "the visitors who arrive each second")
	temporal = flag.String("temporal", "postgres", `"postgres" for the compose file's Temporal server, or "dev" for the dev server`)
)

// catchUps is how often catch-up may run after the last fault before a redemption counts as unfinished.
const catchUps = 8

// plan is all that a seed decides beforehand.
type plan struct {
	seed  uint64
	setup cluster.Setup
	steps []nemesis.Step
}

// planSeeds leaves out the seeds whose setup allows none of the wanted faults.
func planSeeds(t *testing.T, seeds string, faults int, wanted func(name string) bool) (plans []plan) {
	for typed := range strings.SplitSeq(seeds, ",") {
		seed, err := strconv.ParseUint(strings.TrimSpace(typed), 10, 64)
		require.NoError(t, err, "-seeds")
		setup := cluster.Setup{
			Synchronous: seed%2 == 1, RedisCluster: (seed-1)%4 >= 2, Pooled: (seed-1)%8 >= 4, TemporalOnPostgres: *temporal == "postgres",
		}
		kinds := slices.DeleteFunc(slices.Clone(nemesis.Faults), func(fault nemesis.Fault) bool { return !fault.Fits(setup) || !wanted(fault.Name) })
		if len(kinds) == 0 {
			t.Logf("Seed %d has %s, where none of these faults is possible.", seed, setup)
			continue
		}
		plans = append(plans, plan{seed, setup, nemesis.Schedule(seed, kinds, faults)})
	}
	return plans
}

func dealt(plans []plan, matches func(nemesis.Fault) bool) (count int) {
	for _, plan := range plans {
		for _, step := range plan.steps {
			for _, fault := range step.Faults {
				if matches(fault) {
					count++
				}
			}
		}
	}
	return count
}

func TestTheDefaultsDealALongRun(t *testing.T) {
	each, err := strconv.Atoi(flag.Lookup("faults").DefValue)
	require.NoError(t, err)
	plans := planSeeds(t, flag.Lookup("seeds").DefValue, each, func(string) bool { return true })
	require.GreaterOrEqual(t, dealt(plans, func(nemesis.Fault) bool { return true }), 1000)
	require.GreaterOrEqual(t, dealt(plans, nemesis.Fault.FailsOverPostgres), 50)
}

func TestFaults(t *testing.T) {
	require.Positive(t, *rate, "-rate")
	require.Positive(t, *faults, "-faults")
	require.Contains(t, []string{"postgres", "dev"}, *temporal, "-temporal")
	wanted, err := regexp.Compile(*only)
	require.NoError(t, err, "-only")
	unwanted, err := regexp.Compile(*except)
	require.NoError(t, err, "-except")
	plans := planSeeds(t, *seeds, *faults, func(name string) bool {
		return wanted.MatchString(name) && (*except == "" || !unwanted.MatchString(name))
	})
	require.NotEmpty(t, plans, "-only and -except leave no fault for these seeds")

	binaries := cluster.Build(t, dealt(plans, func(fault nemesis.Fault) bool { return fault.SkewsClock }) > 0)
	totals := newReport()
	for _, plan := range plans {
		t.Run(fmt.Sprint("seed=", plan.seed), func(t *testing.T) { runSeed(t, plan, binaries, totals) })
	}
	totals.print(t.Output())
}

func runSeed(t *testing.T, plan plan, binaries cluster.Binaries, totals *report) {
	seed, steps := plan.seed, plan.steps
	evidence, err := os.MkdirTemp("", fmt.Sprintf("dibs-faults-seed-%d-", seed))
	require.NoError(t, err)
	t.Cleanup(func() {
		if !t.Failed() {
			require.NoError(t, os.RemoveAll(evidence))
			return
		}
		t.Logf("Seed %d has failed. Its history and logs are in %s. For the same faults again:\nmake faults FAULTFLAGS='-seeds %[1]d -faults %[3]d -length %s -rate %d -temporal %s -only %q -except %q'",
			seed, evidence, *faults, *length, *rate, *temporal, *only, *except)
	})
	site := cluster.Start(t, plan.setup, binaries, evidence)
	clients := workload.Start(t, site.URLs(), seed, *rate)
	injector := nemesis.Nemesis{T: t, Cluster: site, Workload: clients}
	var outcomes []nemesis.Outcome
	t.Cleanup(func() {
		if t.Failed() {
			require.NoError(t, os.WriteFile(filepath.Join(evidence, "history.txt"), transcript(outcomes, injector.Damage.Rollbacks, clients.Calls()), 0o600))
		}
	})

	began := time.Now()
	require.True(t, clients.AwaitService(), "there is no service before the first fault")
	for i, step := range steps {
		time.Sleep(time.Until(began.Add(*length * time.Duration(i+1) / time.Duration(len(steps)))))
		outcome := injector.Take(step)
		outcomes = append(outcomes, outcome)
		_, _ = fmt.Fprintln(t.Output(), outcome)
		if violations := injector.Damage.CheckRecoveries(); violations != nil || t.Failed() {
			totals.add(history.History{Calls: clients.Calls(), Damage: injector.Damage, Healed: clients.Now()}, outcomes, violations)
			showViolations(t, violations)
			return
		}
	}
	run := history.History{Damage: injector.Damage, Healed: clients.Now()}

	settle(t, site, clients, seed)
	run.Audit, run.Calls = clients.Audit(), clients.Calls()
	run.Audit.Findings = site.Verify(t.Context())
	violations := history.Check(run)
	totals.add(run, outcomes, violations)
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
