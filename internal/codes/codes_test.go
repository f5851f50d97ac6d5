package codes_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/campaign"
	"github.com/dibs/dibs/internal/codes"
	"github.com/dibs/dibs/internal/paging"
	"github.com/dibs/dibs/internal/redemption"
	"github.com/dibs/dibs/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// noWorkflows leaves a job's work to the test. The real workflow is tested in test/codes.
type noWorkflows struct{}

func (noWorkflows) RunJob(context.Context, *coupon.Job) error { return nil }

func newCodes(t *testing.T, limit int64) (coupons *codes.Coupons, jobs *codes.Jobs, campaignID int64) {
	stores := testkit.NewStores(t)
	return codes.NewCoupons(stores.Env, redemption.NewGuard(stores.Env), campaign.NewCache(stores.Env)),
		codes.NewJobs(stores.Env, noWorkflows{}, nil), stores.Campaign(t, testkit.CampaignInput(coupon.Codes, limit)).ID
}

func finish(t *testing.T, jobs *codes.Jobs, id int64) (job *coupon.Job) {
	testkit.Await(t, "the job has finished", func() bool {
		var err error
		job, err = jobs.Work(t.Context(), id)
		require.NoError(t, err)
		return !job.Unfinished()
	})
	return job
}

func count(t *testing.T, coupons *codes.Coupons, campaignID int64, status string) int64 {
	selection, err := coupons.Select(t.Context(), campaignID, status, 0)
	require.NoError(t, err)
	counted, err := selection.Count(t.Context(), 1000)
	require.NoError(t, err)
	return counted
}

func TestAJobReservesItsCodesAndARevokeVoidsThem(t *testing.T) {
	t.Parallel()
	coupons, jobs, id := newCodes(t, 100)
	started, err := jobs.Generate(t.Context(), "", id, 60)
	require.NoError(t, err)
	_, err = jobs.Generate(t.Context(), "", id, 41)
	require.Equal(t, coupon.LimitExceeded, coupon.ReasonOf(err))

	require.Equal(t, coupon.JobSucceeded, finish(t, jobs, started.Resource.ID).Status)
	require.EqualValues(t, 60, count(t, coupons, id, "ISSUED"))
	_, err = jobs.Revoke(t.Context(), started.Resource.ID)
	require.NoError(t, err)
	require.EqualValues(t, 60, finish(t, jobs, started.Resource.ID).Revoked)
	require.Zero(t, count(t, coupons, id, "ISSUED"))
}

func TestAnImportStoresWhatItsPreviewShowed(t *testing.T) {
	t.Parallel()
	coupons, jobs, id := newCodes(t, 100)
	const file = "code,user_id,status\nAB1001,owner,issued\nAB1002,,used\n"
	request := codes.ImportRequest{CampaignID: id}
	preview, err := jobs.Preview(t.Context(), request, strings.NewReader(file))
	require.NoError(t, err)
	require.NoError(t, preview.Refusal)
	require.Zero(t, count(t, coupons, id, ""))

	started, err := jobs.Import(t.Context(), "key", request, strings.NewReader(file))
	require.NoError(t, err)
	require.Equal(t, coupon.StatusCounts{Issued: 1, Used: 1}, preview.Report.Statuses)
	require.Equal(t, preview.Report.Statuses, finish(t, jobs, started.Resource.ID).Report.Statuses)
	_, err = jobs.Import(t.Context(), "key", request, strings.NewReader(file+"AB1003,,used\n"))
	require.ErrorIs(t, err, coupon.ErrIdempotencyMismatch)

	wallet, err := coupons.Wallet(t.Context(), "owner", "", nil, paging.Request{Size: 10})
	require.NoError(t, err)
	require.Len(t, wallet.Items, 1)
	require.Equal(t, "AB1001", wallet.Items[0].Code)
}

func TestAParticipantFindsOnlyTheirOwnCoupon(t *testing.T) {
	t.Parallel()
	coupons, _, id := newCodes(t, 1)
	issued, err := coupons.Issue(t.Context(), "", id, "owner")
	require.NoError(t, err)
	typed := " " + strings.ToLower(issued.Resource.Code)
	for userID, want := range map[string]coupon.Reason{"owner": "", "other": coupon.CouponNotFound} {
		_, err := coupons.Get(t.Context(), coupon.Caller{Role: coupon.Participant, UserID: userID}, typed, coupon.Guesser{})
		require.Equal(t, want, coupon.ReasonOf(err), userID)
	}
	_, err = coupons.Assign(t.Context(), typed, coupon.Guesser{UserID: "other"})
	require.Equal(t, coupon.CouponNotYours, coupon.ReasonOf(err))
}
