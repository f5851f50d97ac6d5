package nemesis

import "github.com/stretchr/testify/require"

// The faults that take an instant come as the healing, when one that is paired with them has had time to bite.
var redisFaults = []Fault{
	{Name: "empty Redis", part: redis, loses: true, strike: func(n *Nemesis) func() {
		return func() { require.NoError(n.T, n.Cluster.Redis.Master.Client.FlushAll(n.T.Context()).Err()) }
	}},
	{Name: "restart Redis from an older copy", part: redis, loses: true, strike: func(n *Nemesis) func() {
		return n.Cluster.Redis.Master.BackUp(n.T)
	}},
	{Name: "fill Redis's memory", part: redis, strike: func(n *Nemesis) func() {
		limit := func(bytes string) {
			require.NoError(n.T, n.Cluster.Redis.Master.Client.ConfigSet(n.T.Context(), "maxmemory", bytes).Err())
		}
		limit("1")
		return func() { limit("0") }
	}},
	{Name: "flush Redis's scripts", part: redis, strike: func(n *Nemesis) func() {
		return func() { require.NoError(n.T, n.Cluster.Redis.Master.Client.ScriptFlush(n.T.Context()).Err()) }
	}},
	{Name: "fail over to a stale replica", part: redis, loses: true, strike: func(n *Nemesis) func() {
		n.Cluster.Redis.DetachReplica(n.T)
		return func() {
			n.Cluster.Redis.ForceFailover(n.T)
			n.Cluster.Redis.Follow(n.T)
		}
	}},
	{Name: "fail over from a dead master", part: redis, loses: true, strike: func(n *Nemesis) func() {
		n.Cluster.Redis.Follow(n.T)
		return func() {
			n.Cluster.Redis.LoseMaster(n.T)
			n.Cluster.Redis.Follow(n.T)
		}
	}},
}
