package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/dibs/dibs/bench/must"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/paging"
)

const samples = 21

type page struct{ Items []json.RawMessage }

// lookUp times the routes as a client sees them, on tables that nobody has vacuumed or analysed by hand.
func (b *bench) lookUp() {
	b.scatter()
	b.fillHistory()
	firstDay, drop := b.fillCounters(), b.fillDrop()
	b.exec("CHECKPOINT")
	job := selectOne[int64](b, "SELECT max(id) FROM job")
	code := selectOne[string](b, "SELECT code FROM coupon WHERE user_id = '%s' LIMIT 1", busyUser)
	coupons, wallet := campaignPath(b.campaign, "/coupons?"), "/v1/users/"+busyUser+"/coupons?"
	// Skipping this many rows from a list's end gives the key before its last page.
	const lastPage = " OFFSET 50 LIMIT 1"
	ofCoupons := func(status coupon.Status) paging.Cursor {
		id := selectOne[int64](b, "SELECT id FROM coupon WHERE campaign_id = %d AND status = %d ORDER BY coalesce(job_id, 0) DESC, id DESC"+lastPage, b.campaign, status)
		return paging.Cursor{Number: id, Tie: strconv.FormatInt(job, 10)}
	}
	oldest := func(rows string) paging.Cursor {
		return paging.Cursor{Number: selectOne[int64](b, "SELECT id FROM %s ORDER BY id"+lastPage, rows)}
	}

	must.Get(grouped.Printf("\n## Among %[1]d coupons and %[1]d history rows\n\n", b.count))
	fmt.Printf("Milliseconds: the median of %d requests, and in brackets the slowest.\n\n", samples)
	fmt.Println("| Request | First page | Last page |\n|---|--:|--:|")
	b.list("a campaign's coupons", coupons, ofCoupons(coupon.Issued))
	b.list("a job's coupons", fmt.Sprint(coupons, "jobId=", job), ofCoupons(coupon.Issued))
	b.list("revoked coupons, 1 in 1,000", coupons+"status=REVOKED", ofCoupons(coupon.Revoked))
	b.list("a wallet with 1 coupon in 500", wallet, oldest("coupon WHERE user_id = '"+busyUser+"'"))
	b.list("its unspent coupons", wallet+"status=ISSUED", oldest("coupon WHERE status = 0 AND user_id = '"+busyUser+"'"))
	b.list("a drop's winners", campaignPath(drop, "/winners?"), paging.Cursor{Number: dropWinners - paging.DefaultSize, Tie: "~"})
	b.list("all history", "/v1/history?", oldest("coupon_usage_history"))
	b.list("history of a shared code", "/v1/history?code="+sharedCode, oldest("coupon_usage_history WHERE code = '"+sharedCode+"'"))
	b.list("history of a busy user", "/v1/history?userId="+busyUser, oldest("coupon_usage_history WHERE user_id = '"+busyUser+"'"))
	for _, single := range [][2]string{
		{"history of a single-use code", fmt.Sprintf("/v1/history?code=BULK%021d", 500)},
		{"history of a user", "/v1/history?userId=user-100"},
		{"history of an order", "/v1/history?orderId=order-500"},
		{"used coupons, of which there are none", coupons + "status=USED"},
		{"a coupon", "/v1/coupons/" + code},
		{"its QR code", "/v1/coupons/" + code + "/qr.png"},
		{"a campaign's jobs", campaignPath(b.campaign, "/jobs")},
		{"a campaign's stats", campaignPath(b.campaign, "/stats")},
		{"its report for ten months", campaignPath(b.campaign, "/report?from="+firstDay)},
	} {
		fmt.Printf("| %s | %s | |\n", single[0], b.latency(single[1]))
	}
}

func (b *bench) list(name, first string, beforeLast paging.Cursor) {
	last := first + "&cursor=" + beforeLast.String()
	fmt.Printf("| %s | %s | %s |\n", name, b.latency(first), b.latency(last))
	if end := decode[page](b.fetch(last, nil)); len(end.Items) != paging.DefaultSize {
		panic(fmt.Sprintf("the last page of %s has %d items", name, len(end.Items)))
	}
}

func (b *bench) latency(path string) string {
	took := make([]time.Duration, samples)
	for i := range took {
		took[i] = timed(func() { b.fetch(path, nil) })
	}
	slices.Sort(took)
	return fmt.Sprintf("%.1f (%.0f)", took[samples/2].Seconds()*1000, took[samples-1].Seconds()*1000)
}
