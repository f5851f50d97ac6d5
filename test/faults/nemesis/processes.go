package nemesis

import (
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/test/faults/cluster"
)

// processFaults kills, pauses and restarts each kind of process.
func processFaults() (faults []Fault) {
	for _, victim := range []struct {
		name  string
		part  part
		needs func(cluster.Setup) bool
		pick  func(*Nemesis) cluster.Process
	}{
		{"an API node", nodes, nil, func(n *Nemesis) cluster.Process { return oneOf(n, n.Cluster.APIs) }},
		{"a worker", nodes, nil, func(n *Nemesis) cluster.Process { return oneOf(n, n.Cluster.Workers) }},
		{"Postgres", postgres, nil, func(n *Nemesis) cluster.Process { return n.Cluster.Postgres }},
		{"PgBouncer", postgres, pooled, func(n *Nemesis) cluster.Process { return n.Cluster.Postgres.Pooler }},
		{"Redis", redis, nil, func(n *Nemesis) cluster.Process { return oneOf(n, n.Cluster.RedisMasters()) }},
		{"the Sentinel", redis, sentinel, func(n *Nemesis) cluster.Process { return n.Cluster.Redis.Sentinel }},
		{"Temporal", temporal, nil, func(n *Nemesis) cluster.Process { return n.Cluster.Temporal }},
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
			Fault{Name: "kill " + victim.name, part: victim.part, needs: victim.needs, inject: kill},
			Fault{Name: "pause " + victim.name, part: victim.part, needs: victim.needs, freezes: victim.part == nodes, inject: pause},
			Fault{Name: "restart " + victim.name, part: victim.part, needs: victim.needs, inject: restart})
	}
	return faults
}
