package codes_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

var crashCodes = flag.Int64("codes", 25_000, "how many codes each job has whose worker is killed; more than 10,000")

func TestJobsEndExactlyAlthoughTheirWorkerIsKilledMidway(t *testing.T) {
	t.Parallel()
	site, count := rig.NewSite(t), *crashCodes
	fitBrakes(t, site)
	admin, worker := site.StartAPI(t).Caller, site.Spawn(t, "worker")
	minting, loading := newDesk(t, admin, count), newDesk(t, admin, count)
	brakes := []brake{minting.brake(site), loading.brake(site)}
	jobs := []client.Job{minting.started(minting.generate(count)), loading.started(loading.upload("", plainList("CRASH", count)))}
	for _, brake := range brakes {
		brake.awaitJob()
	}

	worker.Kill()
	for i, brake := range brakes {
		brake.release()
		job := brake.job(jobs[i].ID)
		require.Equal(t, client.JobStatusRUNNING, job.Status)
		require.Positive(t, job.Done)
		require.Less(t, job.Done, count)
		require.Equal(t, job.Done, site.Count(t, "SELECT count(*) FROM coupon WHERE job_id = $1", job.ID))
	}
	lastCode := fmt.Sprintf("CRASH%07d", count-1)
	require.Equal(t, "404 coupon_not_found", admin.Get(couponPath(lastCode, "")).Outcome())

	site.StartWorker(t)
	for i, desk := range []desk{minting, loading} {
		job := desk.await(jobs[i].ID)
		require.Equal(t, client.JobStatusSUCCEEDED, job.Status)
		require.Equal(t, count, job.Done)
		require.Equal(t, count, site.Count(t, "SELECT count(DISTINCT code) FROM coupon WHERE campaign_id = $1", desk.campaign.ID))
		require.Equal(t, client.CampaignStats{Issued: count}, desk.stats())
	}
	require.Equal(t, count, loading.job(jobs[1].ID).Report.Imported)
	loading.spend("ada", "order-1", lastCode)
	require.Zero(t, site.Count(t, "SELECT count(*) FROM import_chunk"))
	site.RequirePromisesHold(t)
}
