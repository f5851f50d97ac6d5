package nemesis

import "github.com/stretchr/testify/require"

// The faults that take an instant come as the healing, when one that is paired with them has had time to take effect.
var redisFaults = []Fault{
	{Name: "empty Redis", part: redis, loses: true, inject: func(n *Nemesis) func() {
		return func() { require.NoError(n.T, oneOf(n, n.Cluster.RedisMasters()).Client.FlushAll(n.T.Context()).Err()) }
	}},
	{Name: "restart Redis from an older copy", part: redis, needs: sentinel, loses: true, inject: func(n *Nemesis) func() {
		return n.Cluster.Redis.Master.BackUp(n.T)
	}},
	{Name: "fill Redis's memory", part: redis, inject: func(n *Nemesis) func() {
		master := oneOf(n, n.Cluster.RedisMasters())
		limit := func(bytes string) {
			require.NoError(n.T, master.Client.ConfigSet(n.T.Context(), "maxmemory", bytes).Err())
		}
		limit("1")
		return func() { limit("0") }
	}},
	{Name: "flush Redis's scripts", part: redis, inject: func(n *Nemesis) func() {
		return func() {
			require.NoError(n.T, oneOf(n, n.Cluster.RedisMasters()).Client.ScriptFlush(n.T.Context()).Err())
		}
	}},
	{Name: "fail Redis over to a stale replica", part: redis, needs: sentinel, failsOver: true, loses: true, inject: func(n *Nemesis) func() {
		n.Cluster.Redis.DetachReplica(n.T)
		return func() {
			n.Cluster.Redis.ForceFailover(n.T)
			n.Cluster.Redis.Follow(n.T)
		}
	}},
	{Name: "fail Redis over from a dead master", part: redis, needs: sentinel, failsOver: true, loses: true, inject: func(n *Nemesis) func() {
		n.Cluster.Redis.Follow(n.T)
		return func() {
			n.Cluster.Redis.LoseMaster(n.T)
			n.Cluster.Redis.Follow(n.T)
		}
	}},
	{Name: "fail a Cluster master over", part: redis, needs: redisCluster, failsOver: true, loses: true, inject: func(n *Nemesis) func() {
		shard := n.random.IntN(len(n.Cluster.Shards.Masters))
		// /readyz makes a node read the map of the slots again, which it must also do when nobody asks.
		n.afterService(n.Workload.SuspendReadinessChecks())
		return func() {
			n.Cluster.Shards.FailOverShard(n.T, shard)
			// The dead master stays away until service is back, or it would redirect the nodes.
			n.afterService(func() { n.Cluster.Shards.Rejoin(n.T, shard) })
		}
	}},
}
