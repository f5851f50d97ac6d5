// Package nemesis injects the faults of a fault run: it knows each kind of fault, deals a schedule of
// them from a seed, and measures how soon service is back after each.
package nemesis

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/dibs/dibs/test/faults/cluster"
	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/faults/workload"
)

// part is what a fault is aimed at. Faults that happen together have different parts. They begin in this order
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
	// needs is nil if the fault is possible in every setup.
	needs func(cluster.Setup) bool
	// loses is true if Redis may lose writes that it has acknowledged.
	loses bool
	// freezes is true if a node stops while it may hold locks in Postgres.
	freezes   bool
	failsOver bool
	// alone is true if the fault sets up a case of its own, which a second fault could keep it from doing.
	alone bool
	// SkewsClock is true if the fault needs the build of dibs whose clock can be set off.
	SkewsClock bool
	inject     func(*Nemesis) (heal func())
}

// Faults lists every kind.
var Faults = slices.Concat(processFaults(), clockFaults, postgresFaults, redisFaults, linkFaults(), operatorFaults)

// Fits reports whether the fault is possible in a setup.
func (f Fault) Fits(setup cluster.Setup) bool { return f.needs == nil || f.needs(setup) }

// FailsOverPostgres reports whether the fault promotes the standby.
func (f Fault) FailsOverPostgres() bool { return f.failsOver && f.part == postgres }

func synchronous(setup cluster.Setup) bool  { return setup.Synchronous }
func asynchronous(setup cluster.Setup) bool { return !setup.Synchronous }
func pooled(setup cluster.Setup) bool       { return setup.Pooled }
func sentinel(setup cluster.Setup) bool     { return !setup.RedisCluster }
func redisCluster(setup cluster.Setup) bool { return setup.RedisCluster }

// Nemesis injects faults into a cluster. It runs on the test's goroutine.
type Nemesis struct {
	T        testing.TB
	Cluster  *cluster.Cluster
	Workload *workload.Workload
	// Damage grows with each step.
	Damage history.Damage

	step   Step
	random *rand.Rand
	// afterwards is what the step's faults have left to do once service is back.
	afterwards []func()
}

// Outcome is a step that has been taken. Its span runs until service was back.
type Outcome struct {
	Step
	history.Span
	// Recovery counts from when the healing began, so it includes the start of a killed process.
	Recovery time.Duration
}

func (o Outcome) String() string {
	return fmt.Sprintf("%s  %s (back in %.1fs)", o.Span, o.Step, o.Recovery.Seconds())
}

// Take injects a step's faults, waits, heals, and returns once service is back and every standby is in place.
// If service does not come back, Damage says so, and the run cannot go on.
func (n *Nemesis) Take(step Step) Outcome {
	n.step, n.random, n.afterwards = step, rand.New(rand.NewPCG(step.seed, 0)), nil
	// Some faults do their harm as they begin and others as they heal, so the job starts just before one or the other.
	jobFirst := n.random.IntN(2) == 0
	if jobFirst {
		n.startJob()
	}
	outcome := Outcome{Step: step, Span: history.Span{From: n.Workload.Now()}}
	var heals []func()
	for _, fault := range step.Faults {
		heals = append(heals, fault.inject(n))
	}
	time.Sleep(n.step.For)
	if !jobFirst {
		n.startJob()
	}
	healing := n.Workload.Now()
	for _, heal := range slices.Backward(heals) {
		heal()
	}
	healed := n.Workload.Now()
	served := n.Workload.AwaitService()
	outcome.To = n.Workload.Now()
	outcome.Recovery = outcome.To - healing

	if n.stepHas(func(fault Fault) bool { return fault.loses }) {
		n.Damage.RedisLosses = append(n.Damage.RedisLosses, outcome.Span)
	}
	if n.stepHas(func(fault Fault) bool { return fault.part == postgres || fault.freezes }) {
		n.Damage.CommitDelays = append(n.Damage.CommitDelays, outcome.Span)
	}
	n.Damage.Recoveries = append(n.Damage.Recoveries, history.Recovery{
		Span: history.Span{From: healed, To: outcome.To}, AfterFailover: len(step.Faults) == 1 && step.Faults[0].failsOver, GaveUp: !served,
	})
	if !served {
		return outcome
	}
	for _, finish := range n.afterwards {
		finish()
	}
	return outcome
}

// startJob gives the job a head start that is about as long as it needs, so that faults meet it at every stage.
func (n *Nemesis) startJob() {
	n.Workload.StartJob(n.step.codes, n.random)
	headStart := 60 * time.Millisecond
	if n.step.codes == largeJob {
		headStart = 600 * time.Millisecond
	}
	time.Sleep(time.Duration(n.random.Int64N(int64(headStart))))
}

func (n *Nemesis) stepHas(matches func(Fault) bool) bool {
	return slices.ContainsFunc(n.step.Faults, matches)
}

func (n *Nemesis) afterService(finish func()) { n.afterwards = append(n.afterwards, finish) }

func oneOf[Item any](n *Nemesis, items []Item) Item { return items[n.random.IntN(len(items))] }
