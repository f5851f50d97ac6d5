package nemesis

import (
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/test/faults/cluster"
)

// processFaults kills, pauses and restarts each kind of process.
func processFaults() (faults []Fault) {
	for _, victim := range []struct {
		name string
		part part
		pick func(*Nemesis) cluster.Process
	}{
		{"an API node", nodes, func(n *Nemesis) cluster.Process { return oneOf(n, n.Cluster.APIs) }},
		{"a worker", nodes, func(n *Nemesis) cluster.Process { return oneOf(n, n.Cluster.Workers) }},
		{"Postgres", postgres, func(n *Nemesis) cluster.Process { return n.Cluster.Postgres }},
		{"Redis", redis, func(n *Nemesis) cluster.Process { return n.Cluster.Redis.Master }},
		{"the Sentinel", redis, func(n *Nemesis) cluster.Process { return n.Cluster.Redis.Sentinel }},
		{"Temporal", temporal, func(n *Nemesis) cluster.Process { return n.Cluster.Temporal }},
	} {
		kill := func(n *Nemesis) func() {
			process := victim.pick(n)
			require.NoError(n.T, process.Kill())
			return func() { require.NoError(n.T, process.Restart(n.T.Context())) }
		}
		pause := func(n *Nemesis) func() {
			process := victim.pick(n)
			require.NoError(n.T, process.Signal(syscall.SIGSTOP))
			return func() { require.NoError(n.T, process.Signal(syscall.SIGCONT)) }
		}
		// A restart is its own healing, so that its recovery counts from the signal to stop.
		restart := func(n *Nemesis) func() {
			return func() { require.NoError(n.T, victim.pick(n).Restart(n.T.Context())) }
		}
		faults = append(faults,
			Fault{Name: "kill " + victim.name, part: victim.part, strike: kill},
			Fault{Name: "pause " + victim.name, part: victim.part, strike: pause},
			Fault{Name: "restart " + victim.name, part: victim.part, strike: restart})
	}
	return faults
}
