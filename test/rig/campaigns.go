package rig

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
)

var campaignsMade atomic.Int64

// Campaign describes a campaign that is open now and gives 10% off in KRW. An event is announced
// tomorrow. Its prefix or shared code is one that no other has.
func Campaign(kind client.CampaignKind, limit int64) client.CampaignInput {
	unique := strings.ToUpper(strconv.FormatInt(campaignsMade.Add(1), 36))
	input := client.CampaignInput{
		Kind: &kind, Name: new("Campaign " + unique), TotalLimit: &limit, Currency: new("KRW"),
		Reward: &client.Reward{Type: client.RewardTypeDISCOUNTRATE, Percent: 10}, ValidUntil: In(30 * 24 * time.Hour),
	}
	if kind == client.CampaignKindShared {
		input.Code = new("SHARED" + unique)
	} else {
		input.Prefix = new("T" + unique)
	}
	if kind == client.CampaignKindEvent {
		input.AnnounceAt = In(24 * time.Hour)
	}
	return input
}

// In writes the moment that far from now as input.
func In(wait time.Duration) *string { return new(time.Now().Add(wait).UTC().Format(time.RFC3339Nano)) }

// Today returns the start of today in a zone where it is now past noon, so that no test runs into another day.
func Today(t testing.TB) time.Time {
	t.Helper()
	zone, err := time.LoadLocation(fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12))
	require.NoError(t, err)
	year, month, day := time.Now().In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, zone)
}

// Path is the path of a campaign, or of something under it such as "/stats".
func Path(campaignID int64, under string) string {
	return fmt.Sprintf("/v1/campaigns/%d%s", campaignID, under)
}

// Create creates a campaign. It asks again after a 503, under an idempotency key so that only one is made.
func (c Caller) Create(t testing.TB, input client.CampaignInput) client.Campaign {
	t.Helper()
	keyed := c.With("Idempotency-Key", cmp.Or(c.header.Get("Idempotency-Key"), rand.Text()))
	answer := Repeat(func() Answer { return keyed.Post("/v1/campaigns", JSON(input)) }, "503 unavailable")
	return Expect[client.Campaign](t, answer, http.StatusCreated)
}

// CreateClosingSoon creates a campaign that has been open for a minute. It has setTimes set the times
// anew if they pass before the request gets through, as they can on a busy machine.
func (c Caller) CreateClosingSoon(t testing.TB, kind client.CampaignKind, limit int64, setTimes func(*client.CampaignInput)) client.Campaign {
	t.Helper()
	input := Campaign(kind, limit)
	input.ValidFrom = In(-time.Minute)
	var answer Answer
	Await(t, "the campaign is created before it closes", func() bool {
		setTimes(&input)
		answer = c.Post("/v1/campaigns", JSON(input))
		return answer.Status != http.StatusBadRequest
	})
	return Expect[client.Campaign](t, answer, http.StatusCreated)
}

// Stats reads a campaign's counts.
func (c Caller) Stats(t testing.TB, campaignID int64) client.CampaignStats {
	t.Helper()
	return Expect[client.CampaignStats](t, c.Get(Path(campaignID, "/stats")), http.StatusOK)
}

// Claim enters an event or claims a drop.
func (c Caller) Claim(campaignID int64, userID string) Answer {
	return c.Post(Path(campaignID, "/claims"), JSON(client.ClaimInput{UserID: userID, Name: "Test Entrant", Phone: "010-2345-6789"}))
}

// Win claims a drop, asking again while it is PENDING, and returns the code.
func (c Caller) Win(t testing.TB, dropID int64, userID string) (code string) {
	t.Helper()
	answer := Repeat(func() Answer { return c.Claim(dropID, userID) }, "202 PENDING")
	if answer.Status == http.StatusOK {
		return Expect[client.Claim](t, answer, http.StatusOK).Coupon.Code
	}
	return Expect[client.Claim](t, answer, http.StatusCreated).Coupon.Code
}

// Announce announces a round now.
func (c Caller) Announce(t testing.TB, campaignID int64, round int) client.Round {
	t.Helper()
	return Expect[client.Round](t, c.Post(Path(campaignID, fmt.Sprintf("/rounds/%d/announce", round)), ""), http.StatusOK)
}

// Order describes an order of 10,000 KRW.
func Order(userID, orderID string, codes ...string) client.RedemptionInput {
	return client.RedemptionInput{Codes: codes, UserID: userID, OrderID: orderID, Amount: new(int64(10_000)), Currency: "KRW"}
}

// Redeem sends an order once. On a busy machine the answer may be 202 PENDING.
func (c Caller) Redeem(order client.RedemptionInput) Answer {
	return c.Post("/v1/redemptions", JSON(order))
}

// FillPool adds a file of a partner's codes.
func (c Caller) FillPool(t testing.TB, campaignID int64, file string) client.Job {
	t.Helper()
	return Expect[client.Job](t, c.With("Content-Type", "application/octet-stream").Post(Path(campaignID, "/pool"), file), http.StatusAccepted)
}

// OpenRound opens a later round of a daily campaign now, and closes the one before it.
func (s *Site) OpenRound(t testing.TB, node Caller, campaignID int64, round int) {
	t.Helper()
	_, err := s.Postgres.Exec(t.Context(), `UPDATE campaign_round SET
		opens_at = CASE WHEN number = $2 THEN date_trunc('milliseconds', now()) ELSE opens_at END,
		closes_at = CASE WHEN number < $2 THEN least(closes_at, date_trunc('milliseconds', now())) ELSE closes_at END
		WHERE campaign_id = $1`, campaignID, round)
	require.NoError(t, err)
	// An edit gives the campaign a new version, and passes it on to Redis.
	Expect[client.Campaign](t, node.Patch(Path(campaignID, ""), JSON(client.CampaignInput{Description: new(rand.Text())})), http.StatusOK)
	Await(t, "the round is open", func() bool {
		state := Expect[client.CampaignState](t, node.Get(Path(campaignID, "/state")), http.StatusOK)
		return int(state.Round) == round && state.State != client.PublicStateUPCOMING
	})
}

// AgeRound moves an announced round two days into the past, after the nightly copy has archived it.
func (s *Site) AgeRound(t testing.TB, node Caller, campaignID int64, round int) {
	t.Helper()
	s.Trigger(t, "persist-entries")
	_, err := s.Postgres.Exec(t.Context(), `UPDATE campaign_round SET opens_at = opens_at - interval '2 days', closes_at = closes_at - interval '2 days',
		announce_at = announce_at - interval '2 days' WHERE campaign_id = $1 AND number = $2`, campaignID, round)
	require.NoError(t, err)
	description := rand.Text()
	Expect[client.Campaign](t, node.Patch(Path(campaignID, ""), JSON(client.CampaignInput{Description: &description})), http.StatusOK)
	s.Trigger(t, "persist-entries")
	Await(t, "the node has the edit", func() bool { return bytes.Contains(node.Get(fmt.Sprint("/e/", campaignID)).Body, []byte(description)) })
}
