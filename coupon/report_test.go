package coupon

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAReportCountsByLocalDays(t *testing.T) {
	// Berlin's 28 March 2027 has 23 hours.
	campaign := campaignOf(t, codesJSON, `{"timeZone": "Europe/Berlin"}`)
	report, err := campaign.NewReport("2027-03-27", "2027/03/29", newYear)
	require.NoError(t, err)
	for i, moment := range []string{"03-26T22:45", "03-26T23:00", "03-27T22:45", "03-27T23:00", "03-28T21:45", "03-28T22:00", "03-29T22:00"} {
		report.Add(Activity{At: at("2027-" + moment + ":00Z"), Discount: 1 << i})
	}
	discounts := map[string]int64{}
	for _, day := range report.Days {
		discounts[report.Date(day)] = day.Discount
	}
	require.Equal(t, map[string]int64{"2027-03-27": 2 + 4, "2027-03-28": 8 + 16, "2027-03-29": 32}, discounts)

	for range 3 {
		report.Add(Activity{At: report.From(), OrderAmount: MaxSum})
	}
	require.EqualValues(t, MaxSum, report.Total().OrderAmount)
}

func TestAReportRefusesAPeriodThatMakesNoSense(t *testing.T) {
	for period, field := range map[[2]string]string{{"2027-03-02", "2027-03-01"}: "to", {"03/01/2027", ""}: "from", {"2000-01-01", "2200-01-01"}: "to"} {
		_, err := campaignOf(t, codesJSON).NewReport(period[0], period[1], newYear)
		requireRefusal(t, err, InvalidRequest, field)
	}
}
