package nemesis

import (
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/faults/history"
)

const (
	// longStall lets a commit time out after 5 seconds, and its client repeat it a second later.
	longStall = 7 * time.Second
	// longReadOnly is enough for /readyz to have noticed.
	longReadOnly       = 5 * time.Second
	pauseAfterFailover = 500 * time.Millisecond
	// confirmTries allows for a confirm whose connection is ended before its commit.
	confirmTries = 3
)

var postgresFaults = []Fault{
	{Name: "fail Postgres over", part: postgres, failsOver: true, inject: func(n *Nemesis) func() {
		n.Cluster.Postgres.AwaitReplayed(n.T)
		return n.failOver
	}},
	{Name: "switch Postgres over from a read-only primary", part: postgres, failsOver: true, inject: func(n *Nemesis) func() {
		n.Cluster.Postgres.TurnReadOnly(n.T)
		if n.random.IntN(4) == 0 {
			n.step.For = longReadOnly
		}
		writable := n.unwritable()
		return func() {
			writable()
			n.Cluster.Postgres.SwitchOver(n.T)
			n.afterService(func() { n.Cluster.Postgres.Rejoin(n.T) })
		}
	}},
	{Name: "stall the standby", part: postgres, needs: synchronous, inject: func(n *Nemesis) func() {
		return n.Cluster.Postgres.HoldStandbyBack(n.T)
	}},
	{Name: "stall the standby until commits time out, and fail Postgres over", part: postgres, needs: synchronous, failsOver: true, inject: func(n *Nemesis) func() {
		n.Cluster.Postgres.HoldStandbyBack(n.T)
		n.step.For = longStall
		writable := n.unwritable()
		return func() {
			writable()
			n.failOver()
		}
	}},
	{
		Name: "stall the standby, cut a confirm's wait short, and fail Postgres over",
		part: postgres, needs: synchronous, failsOver: true, alone: true, inject: confirmOnPrimaryOnly,
	},
	{Name: "kill Postgres, take entries, and empty Redis", part: postgres, loses: true, alone: true, inject: loseUncommittedEntries},
	{Name: "fail Postgres over to a standby that is behind", part: postgres, needs: asynchronous, failsOver: true, inject: func(n *Nemesis) func() {
		n.Cluster.Postgres.HoldStandbyBack(n.T)
		if n.random.IntN(2) == 0 {
			n.Workload.CloseRounds()
		}
		return n.failOver
	}},
	{Name: "lose edits in a Postgres failover, and then pause", part: postgres, needs: asynchronous, failsOver: true, inject: loseEditsAndPause},
}

// confirmOnPrimaryOnly has a hold confirmed by a commit that the primary shows and the standby lacks. The hold is
// read before the failover and after it, so that a client who was told COMPLETED then sees it HELD.
func confirmOnPrimaryOnly(n *Nemesis) func() {
	hold := n.Workload.NewHold(n.random)
	n.Cluster.Postgres.HoldStandbyBack(n.T)
	stopCutting := n.Cluster.Postgres.CutWaitsShort(n.T)
	for range confirmTries {
		hold.TryOnce(history.Confirm)
		hold.TryOnce(history.Poll)
	}
	return func() {
		stopCutting()
		n.failOver()
		n.afterService(hold.ReadAndCancel)
	}
}

// loseUncommittedEntries loses entries that only Redis had, in a round that has room for them and for a latecomer.
func loseUncommittedEntries(n *Nemesis) func() {
	enter := n.Workload.NewEvent(n.random)
	require.NoError(n.T, n.Cluster.Postgres.Kill())
	enter()
	return func() {
		for _, master := range n.Cluster.RedisMasters() {
			require.NoError(n.T, master.Client.FlushAll(n.T.Context()).Err())
		}
		require.NoError(n.T, n.Cluster.Postgres.Restart(n.T.Context()))
		n.afterService(enter)
	}
}

// loseEditsAndPause leaves Redis with higher versions of campaigns than Postgres has. The edits run in
// the background, because the step's other fault may hold them up.
func loseEditsAndPause(n *Nemesis) func() {
	n.Cluster.Postgres.HoldStandbyBack(n.T)
	edit, failedOver := n.Workload.Editor(n.random), make(chan struct{})
	var editing sync.WaitGroup
	editing.Go(func() {
		edit(client.CampaignInput{Description: new("Lost")})
		edit(client.CampaignInput{Description: new("Lost too")})
		select {
		case <-failedOver:
		case <-n.T.Context().Done():
			return
		}
		edit(client.CampaignInput{Status: new(client.CampaignStatusPAUSED)})
		time.Sleep(pauseAfterFailover)
		edit(client.CampaignInput{Status: new(client.CampaignStatusACTIVE)})
	})
	n.T.Cleanup(editing.Wait)
	return func() {
		n.failOver()
		close(failedOver)
		n.afterService(editing.Wait)
	}
}

// unwritable notes that no write can succeed until end is called.
func (n *Nemesis) unwritable() (end func()) {
	from := n.Workload.Now()
	return func() {
		n.Damage.Unwritable = append(n.Damage.Unwritable, history.Span{From: from, To: n.Workload.Now()})
	}
}

// failOver kills the primary and promotes the standby. It looks for losses only if the standby is
// asynchronous, so that otherwise none can be excused.
func (n *Nemesis) failOver() {
	database := n.Cluster.Postgres
	if n.Cluster.Synchronous {
		database.FailOver(n.T)
		n.afterService(func() { database.Rejoin(n.T) })
		return
	}
	failover := database.FailOverAndNote(n.T)
	n.afterService(func() {
		rollback := history.Rollback{
			Span:           history.Span{From: n.Workload.At(failover.LastKept), To: n.Workload.At(failover.Died)},
			Deadline:       n.Workload.Now() + history.RecoveryTimeout,
			RedisDisturbed: n.stepHas(func(fault Fault) bool { return fault.part == redis }),
			RedisLost:      n.stepHas(func(fault Fault) bool { return fault.loses }),
		}
		var lost bool
		if rollback.Lost, lost = failover.Lost(n.T); lost {
			// The next fault waits for the winners, or a loss of Redis in it would have to excuse them.
			rollback.StillMissing = failover.Missing(n.T, rollback.DueBack())
			for len(rollback.StillMissing) > 0 && n.Workload.Now() < rollback.Deadline {
				time.Sleep(100 * time.Millisecond)
				rollback.StillMissing = failover.Missing(n.T, rollback.StillMissing)
			}
			n.Damage.Rollbacks = append(n.Damage.Rollbacks, rollback)
		}
		database.Rejoin(n.T)
	})
}
