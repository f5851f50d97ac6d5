package console_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

// started is read once, so that a test which runs past midnight keeps its dates.
var started = time.Now()

func day(fromToday int) string { return started.AddDate(0, 0, fromToday).Format(time.DateOnly) }

func with(form url.Values, changes map[string]string) url.Values {
	form = maps.Clone(form)
	for name, value := range changes {
		form.Set(name, value)
	}
	return form
}

// editForm returns the form of an edit with nothing touched.
func editForm(t *testing.T, page rig.Answer) url.Values {
	t.Helper()
	form, err := url.ParseQuery(valueOf(t, page, "was"))
	require.NoError(t, err)
	return with(form, map[string]string{"was": valueOf(t, page, "was"), "etag": valueOf(t, page, "etag")})
}

func TestForms(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.Start(t).Caller
	admin := signIn(t, node)
	campaignAt := func(t *testing.T, answer rig.Answer) client.Campaign {
		t.Helper()
		require.Equal(t, http.StatusSeeOther, answer.Status, textOf(answer))
		return rig.Expect[client.Campaign](t, node.Get("/v1"+answer.Header.Get("Location")[len("/console"):]), http.StatusOK)
	}
	daily := url.Values{
		"kind": {"event"}, "name": {"Lunch"}, "prefix": {"lunch"}, "limit": {"1,000"}, "currency": {"usd"}, "minOrderAmount": {"19.99"},
		"reward.type": {"DISCOUNT_RATE"}, "reward.percent": {"12.5 %"}, "reward.maxAmount": {"5"}, "reward.amount": {"left over"},
		"timeZone": {"Asia/Seoul"}, "opensAt": {day(2) + "T13:00"}, "closesAt": {day(2) + "T13:10"}, "announceAt": {day(3) + "T13:00"},
		"repeatDailyUntil": {day(8)}, "validUntil": {day(30)}, "attempt": {"once"},
	}

	t.Run("a campaign is made once, with money in major units and times in its zone", func(t *testing.T) {
		made := campaignAt(t, admin.post("/campaigns/new", daily))
		require.Equal(t, client.Reward{Type: client.RewardTypeDISCOUNTRATE, Percent: 12.5, MaxAmount: 500}, made.Reward)
		require.Equal(t, []int64{1999, 1000}, []int64{made.MinOrderAmount, made.RoundLimit})
		require.Equal(t, day(2)+" 04:00:00", made.OpensAt.Format(time.DateTime))
		require.Equal(t, made.ID, campaignAt(t, admin.post("/campaigns/new", daily)).ID)
		require.Contains(t, textOf(admin.with("X-Form-Token", admin.formToken).post("/campaigns/preview", daily)), "7 rounds, in Asia/Seoul time")
	})

	t.Run("dates may have slashes or dots, and a zone any case", func(t *testing.T) {
		made := campaignAt(t, admin.post("/campaigns/new", with(daily, map[string]string{
			"attempt": "", "prefix": "spelt", "timeZone": "asia/seoul", "repeatDailyUntil": strings.ReplaceAll(day(8), "-", "."), "validUntil": strings.ReplaceAll(day(30), "-", "/"),
		})))
		require.Equal(t, []string{"Asia/Seoul", day(8), day(30) + " 15:00:00"}, []string{made.TimeZone, made.RepeatDailyUntil, made.ValidUntil.Format(time.DateTime)})
	})

	t.Run("each problem stands beside its field, and what was typed stays", func(t *testing.T) {
		for field, c := range map[string]struct{ typed, problem string }{
			"prefix":         {"LUNCH", "prefix"},
			"limit":          {"0", "Must be 1 or more."},
			"minOrderAmount": {"19,99", "a point before its decimals"},
			"closesAt":       {day(2) + "T12:00", "Must be after “Opens”."},
			"timeZone":       {"Seoul", "Must be a region and a city"},
		} {
			page := string(admin.post("/campaigns/new", with(daily, map[string]string{"attempt": "", field: c.typed})).Body)
			require.Regexp(t, `class="problem" id="`+field+`-note">[^<]*`+c.problem, page)
			require.Contains(t, page, `value="`+c.typed+`"`)
		}
	})

	t.Run("an edit waits for its review, and changes only what was touched", func(t *testing.T) {
		drop := node.Create(t, rig.Campaign(client.CampaignKindDrop, 5))
		node.Win(t, drop.ID, "first")
		node.Win(t, drop.ID, "second")
		edit := fmt.Sprint("/campaigns/", drop.ID, "/edit")
		form := with(editForm(t, admin.get(edit)), map[string]string{"limit": "9"})
		require.Contains(t, textOf(admin.post(edit, form)), "Limit 5 9")
		require.Contains(t, textOf(admin.post(edit, with(form, map[string]string{"step": "save", "limit": "1"}))), "The limit cannot be below the 2 already taken.")
		want := rig.Expect[client.Campaign](t, node.Patch(rig.Path(drop.ID, ""), `{"name": "Renamed meanwhile"}`), http.StatusOK)
		require.EqualValues(t, 5, want.TotalLimit)

		merged := admin.post(edit, with(form, map[string]string{"step": "save"}))
		require.Equal(t, http.StatusPreconditionFailed, merged.Status)
		require.Contains(t, string(merged.Body), `value="Renamed meanwhile"`)
		require.Contains(t, string(merged.Body), `value="9"`)
		stale := url.Values{"to": {"end"}, "etag": form["etag"]}
		require.Equal(t, http.StatusPreconditionFailed, admin.post(fmt.Sprint("/campaigns/", drop.ID, "/switch"), stale).Status)

		saved := campaignAt(t, admin.post(edit, with(editForm(t, merged), map[string]string{"step": "save", "limit": "9"})))
		want.TotalLimit, want.Version, want.UpdatedAt = 9, saved.Version, saved.UpdatedAt
		require.Equal(t, want, saved)
		admin.awaitText(t, fmt.Sprint("/audit-log?campaign=", drop.ID), "in the console", "Limit 5 9")
	})

	t.Run("the preview, the review and the saved rounds of a running event agree", func(t *testing.T) {
		running := campaignAt(t, admin.post("/campaigns/new", with(daily, map[string]string{
			"attempt": "", "prefix": "RUN", "opensAt": day(-2) + "T13:00", "closesAt": "", "announceAt": day(-1) + "T18:00",
		})))
		page := fmt.Sprint("/campaigns/", running.ID)
		form := with(editForm(t, admin.get(page+"/edit")), map[string]string{"opensAt": day(5) + "T14:00", "announceAt": day(6) + "T18:00"})
		previewed := textOf(admin.with("X-Form-Token", admin.formToken).post(page+"/preview", form))
		reviewed := textOf(admin.post(page+"/edit", form))
		campaignAt(t, admin.post(page+"/edit", with(form, map[string]string{"step": "save"})))

		require.Contains(t, previewed, "11 rounds")
		for _, shown := range []string{previewed, reviewed, textOf(admin.get(page + "?rounds=all"))} {
			require.Regexp(t, `Round.7 \D+[^,]+, 13:00 to [^,]+, 14:00`, shown)
			require.Regexp(t, `Round.8 \D+[^,]+, 14:00 to [^,]+, 14:00`, shown)
		}
	})

	t.Run("a schedule is run now", func(t *testing.T) {
		admin.awaitText(t, "/schedules", "Expire coupons and tend the history Not yet")
		require.Equal(t, http.StatusNotFound, admin.post("/schedules/other/run", nil).Status)
		require.Equal(t, http.StatusSeeOther, admin.post("/schedules/housekeeping/run", nil).Status)
		admin.awaitText(t, "/schedules", "Completed housekeeping-")
	})

	t.Run("a redemption is stuck once it has stood still, and a retry ends it", func(t *testing.T) {
		hold := rig.Order("shopper", "order-1", node.Create(t, rig.Campaign(client.CampaignKindShared, 5)).Code)
		hold.HoldSeconds = new(int64(600))
		rig.Await(t, "the code is held", func() bool { return node.Redeem(hold).Outcome() == "200 HELD" })
		id := rig.Expect[client.Redemption](t, node.Redeem(hold), http.StatusOK).ID
		admin.awaitText(t, "/redemptions?status=STUCK", "Nothing is stuck")

		// catch-up would get there first.
		site.Pause(t, "catch-up", "")

		rig.Await(t, "no catch-up is running", func() bool {
			page := textOf(admin.get("/schedules"))
			return strings.Contains(page, "Paused in Temporal") && !strings.Contains(page, "Running")
		})
		_, err := site.Postgres.Exec(t.Context(), "UPDATE redemption SET hold_expires_at = now() - interval '2 minutes'")
		require.NoError(t, err)
		admin.awaitText(t, "/redemptions?status=STUCK", "order-1 user shopper Held Waits for a worker")
		require.Equal(t, http.StatusSeeOther, admin.post("/redemptions/"+id+"/resume", nil).Status)
		admin.awaitText(t, "/search?q="+id, "Cancelled Hold expired")
	})

	t.Run("a new key is shown once, and works", func(t *testing.T) {
		form := url.Values{"name": {"checkout"}, "role": {"viewer"}, "attempt": {"once"}}
		key := regexp.MustCompile(`dibs_\w+`).FindString(textOf(admin.post("/keys", form)))
		require.Equal(t, http.StatusOK, node.As(key).Get("/v1/campaigns").Status)
		require.NotContains(t, textOf(admin.post("/keys", form)), "dibs_")
	})

	t.Run("an endpoint is added, changed, sent a message again and deleted", func(t *testing.T) {
		require.Contains(t, string(admin.post("/endpoints", url.Values{"url": {"shop"}}).Body), `class="problem" id="url-note"`)
		receiver := node.NewEndpoint(t)
		require.Contains(t, textOf(admin.post("/endpoints", url.Values{"url": {receiver.URL + "/unused"}})), "whsec_")
		page := fmt.Sprint("/endpoints/", receiver.ID)
		require.Equal(t, http.StatusSeeOther, admin.post(page, url.Values{"url": {receiver.URL}, "events": {"coupon.issued"}}).Status)
		node.Win(t, node.Create(t, rig.Campaign(client.CampaignKindDrop, 5)).ID, "told")
		admin.awaitText(t, page, "Delivered HTTP 200 1 attempt")
		require.Equal(t, http.StatusSeeOther, admin.post(page+"/replay", url.Values{"message": {valueOf(t, admin.get(page), "message")}}).Status)
		admin.awaitText(t, page, "Delivered HTTP 200 2 attempts")
		require.Equal(t, http.StatusSeeOther, admin.post(page+"/delete", nil).Status)
		require.Equal(t, http.StatusNotFound, admin.get(page).Status)
	})

	t.Run("a winner's name and phone are erased", func(t *testing.T) {
		drop := node.Create(t, rig.Campaign(client.CampaignKindDrop, 5))
		node.Win(t, drop.ID, "private")
		winners := fmt.Sprint("/campaigns/", drop.ID, "/winners")
		require.Contains(t, textOf(admin.get(winners)), "Test Entrant")
		require.Equal(t, http.StatusSeeOther, admin.post("/users/erase", url.Values{"userId": {"private"}}).Status)
		require.NotContains(t, textOf(admin.get(winners)), "Test Entrant")
	})

	t.Run("the participants' page speaks the browser's language", func(t *testing.T) {
		require.Contains(t, textOf(node.With("Accept-Language", "ko-KR,en;q=0.8").Get("/e/1")), "12.5% 할인 매일 선착순 1,000명")
		require.Contains(t, textOf(node.With("Accept-Language", "ko").Get("/e/1?lang=en")), "Up to 5.00 USD")
	})
}
