package coupon_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
)

// Redis holds these documents and Postgres holds hashes of these requests, so a release must write
// them byte for byte as the one before it did.
func TestStoredJSONKeepsItsNames(t *testing.T) {
	const at = `"2027-03-01T04:00:00Z"`
	instant := time.Date(2027, 3, 1, 4, 0, 0, 0, time.UTC)
	reward := coupon.Reward{Type: coupon.DiscountRate, Percent: 10, MaxAmount: 500}

	requireJSON(t, `{"ID":1,"Version":2,"Kind":"event","Name":"n","Description":"d","Prefix":"P","Code":"C",`+
		`"Reward":{"type":"DISCOUNT_RATE","percent":10,"maxAmount":500},"Currency":"KRW","MinOrderAmount":3,"Stackable":true,"EndpointID":4,`+
		`"Limit":5,"PerUserLimit":6,"ValidFrom":`+at+`,"ValidUntil":`+at+`,"ValidDays":7,`+
		`"Timetable":{"TimeZone":"UTC","OpensAt":`+at+`,"ClosesAt":`+at+`,"AnnounceAt":`+at+`,"RepeatUntil":"2027-03-02"},`+
		`"Rounds":[{"Number":1,"OpensAt":`+at+`,"ClosesAt":`+at+`,"AnnounceAt":`+at+`,"Limit":5,"Revoked":1,"FinalAt":`+at+`,"Archived":true}],`+
		`"UniquePhone":true,"PhoneRegion":"KR","Status":"ACTIVE","ClaimsPaused":true,"CreatedAt":`+at+`,"UpdatedAt":`+at+`}`,
		coupon.Campaign{
			ID: 1, Version: 2, Edits: 9, Kind: coupon.Event, Name: "n", Description: "d", Prefix: "P", Code: "C",
			Reward: reward, Currency: "KRW", MinOrderAmount: 3, Stackable: true, EndpointID: 4,
			Limit: 5, PerUserLimit: 6, ValidFrom: instant, ValidUntil: instant, ValidDays: 7,
			Timetable:   coupon.Timetable{TimeZone: "UTC", OpensAt: instant, ClosesAt: instant, AnnounceAt: instant, RepeatUntil: "2027-03-02"},
			Rounds:      []coupon.Round{{Number: 1, OpensAt: instant, ClosesAt: instant, AnnounceAt: instant, Limit: 5, Revoked: 1, FinalAt: instant, Archived: true}},
			UniquePhone: true, PhoneRegion: "KR", Status: coupon.Active, ClaimsPaused: true, CreatedAt: instant, UpdatedAt: instant,
		})

	requireJSON(t, `[{"id":"1","sku":"s","categories":["c"],"quantity":2,"amount":3}]`, coupon.Lines{{ID: "1", SKU: "s", Categories: []string{"c"}, Quantity: 2, Amount: 3}})
	requireJSON(t, `{"skus":["a"],"categories":["b"],"excludeSkus":["c"],"excludeCategories":["d"]}`,
		coupon.AppliesTo{SKUs: []string{"a"}, Categories: []string{"b"}, ExcludeSKUs: []string{"c"}, ExcludeCategories: []string{"d"}})
	requireJSON(t, `{"id":"r","lines":[{"id":"1","quantity":1}],"shipping":2,"amount":3,"refund":4,"credits":[5],"paidOut":[6],"settled":true,"createdAt":`+at+`}`,
		coupon.Return{
			ReturnRequest: coupon.ReturnRequest{ID: "r", Lines: []coupon.ReturnedLine{{ID: "1", Quantity: 1}}, Shipping: 2},
			Amount:        3, Refund: 4, Credits: []int64{5}, PaidOut: []int64{6}, Settled: true, CreatedAt: instant,
		})

	requireJSON(t, `{"Version":1,"Events":[{"ID":2,"From":`+at+`,"ValidUntil":`+at+`}]}`,
		coupon.Catalog{Version: 1, Events: []coupon.Listing{{ID: 2, From: instant, ValidUntil: instant}}})

	requireJSON(t, `{"ID":0,"URL":"https://shop.example","Secret":"","Events":["job.finished"],"CreatedAt":"0001-01-01T00:00:00Z"}`,
		coupon.Endpoint{URL: "https://shop.example", Events: []coupon.Topic{coupon.TopicJobFinished}})

	text, number, yes := new("x"), new(int64(1)), new(true)
	requireJSON(t, `{}`, coupon.CampaignInput{})
	requireJSON(t, `{"Kind":"drop","Name":"x","Description":"x","Prefix":"x","Code":"x","Reward":{"type":"DISCOUNT_RATE","percent":10,"maxAmount":500},`+
		`"Currency":"x","MinOrderAmount":1,"Stackable":true,"EndpointID":1,"TotalLimit":1,"RoundLimit":1,"PerUserLimit":1,"TimeZone":"x",`+
		`"ValidFrom":"x","ValidUntil":"x","ValidDays":1,"OpensAt":"x","ClosesAt":"x","AnnounceAt":"x","RepeatDailyUntil":"x",`+
		`"UniquePhone":true,"PhoneRegion":"x","Status":"PAUSED","ClaimsPaused":true}`,
		coupon.CampaignInput{
			Kind: new(coupon.Drop), Name: text, Description: text, Prefix: text, Code: text, Reward: &reward,
			Currency: text, MinOrderAmount: number, Stackable: yes, EndpointID: number, TotalLimit: number, RoundLimit: number, PerUserLimit: number, TimeZone: text,
			ValidFrom: text, ValidUntil: text, ValidDays: new(int32(1)), OpensAt: text, ClosesAt: text, AnnounceAt: text, RepeatDailyUntil: text,
			UniquePhone: yes, PhoneRegion: text, Status: new(coupon.Paused), ClaimsPaused: yes,
		})
}

func requireJSON[Value any](t *testing.T, want string, value Value) {
	t.Helper()
	got, err := json.Marshal(value)
	require.NoError(t, err)
	require.Equal(t, want, string(got))
}
