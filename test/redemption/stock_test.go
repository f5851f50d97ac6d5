package redemption_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

// buyer owns the coupons of a test unless it says otherwise.
const buyer = "buyer"

// term changes a campaign before it is created.
type term func(*client.CampaignInput)

func stackable(in *client.CampaignInput) { in.Stackable = new(true) }

func giving(reward client.Reward) term { return func(in *client.CampaignInput) { in.Reward = &reward } }

func amountOff(amount int64) term {
	return giving(client.Reward{Type: client.RewardTypeDISCOUNTAMOUNT, Amount: amount})
}

func perUser(limit int64) term { return func(in *client.CampaignInput) { in.PerUserLimit = &limit } }

func deliveredBy(endpoint *rig.Endpoint) term {
	return func(in *client.CampaignInput) { in.FulfilmentEndpointID.Set(endpoint.ID) }
}

// voucher is a code and its campaign.
type voucher struct {
	code     string
	campaign int64
}

func (s shop) campaign(t *testing.T, kind client.CampaignKind, limit int64, terms ...term) client.Campaign {
	t.Helper()
	input := rig.Campaign(kind, limit)
	for _, apply := range terms {
		apply(&input)
	}
	return s.Create(t, input)
}

// owned gives the buyer the only coupon of a new campaign.
func (s shop) owned(t *testing.T, terms ...term) voucher {
	t.Helper()
	return s.issue(t, s.campaign(t, client.CampaignKindCodes, -1, terms...).ID, buyer)
}

func (s shop) issue(t *testing.T, campaignID int64, userID string) voucher {
	t.Helper()
	answer := s.Post(rig.Path(campaignID, "/coupons"), rig.JSON(client.OwnerInput{UserID: userID}))
	return voucher{rig.Expect[client.Coupon](t, answer, http.StatusCreated).Code, campaignID}
}

// bearer generates a code that anyone may spend.
func (s shop) bearer(t *testing.T) voucher {
	t.Helper()
	id := s.campaign(t, client.CampaignKindCodes, 1).ID
	job := rig.Expect[client.Job](t, s.Post(rig.Path(id, "/coupons/generate"), `{"count": 1}`), http.StatusAccepted)
	rig.Await(t, "the code is generated", func() bool { return s.Get(fmt.Sprint("/v1/jobs/", job.ID)).Outcome() == "200 SUCCEEDED" })
	return voucher{rig.Expect[client.CouponPage](t, s.Get(rig.Path(id, "/coupons")), http.StatusOK).Items[0].Code, id}
}

func (s shop) shared(t *testing.T, limit int64, terms ...term) voucher {
	t.Helper()
	campaign := s.campaign(t, client.CampaignKindShared, limit, terms...)
	return voucher{campaign.Code, campaign.ID}
}

func (s shop) edit(t *testing.T, v voucher, patch string) {
	t.Helper()
	rig.Expect[client.Campaign](t, s.Patch(rig.Path(v.campaign, ""), patch), http.StatusOK)
}

// expire ends a campaign's validity now, which the API does not allow once a coupon is out.
func (s shop) expire(t *testing.T, v voucher) {
	t.Helper()
	s.alter(t, "UPDATE coupon_campaign SET valid_from = now() - interval '1 day', valid_until = now() WHERE id = $1", v.campaign)
}

// alter changes one row behind the API, to spare a test the wait for a time.
func (s shop) alter(t *testing.T, statement string, args ...any) {
	t.Helper()
	result, err := s.Postgres.Exec(t.Context(), statement, args...)
	require.NoError(t, err)
	require.EqualValues(t, 1, result.RowsAffected())
}

func (s shop) coupon(t *testing.T, v voucher) client.Coupon {
	t.Helper()
	return rig.Expect[client.Coupon](t, s.Get("/v1/coupons/"+v.code), http.StatusOK)
}

// requireCoupon checks the status of a campaign's only coupon, and that the campaign's count agrees.
func (s shop) requireCoupon(t *testing.T, v voucher, status client.CouponStatus) {
	t.Helper()
	require.Equal(t, status, s.coupon(t, v).Status)
	var used int64
	if status == client.CouponStatusUSED || status == client.CouponStatusHELD {
		used = 1
	}
	require.Equal(t, used, s.Stats(t, v.campaign).Used)
}
