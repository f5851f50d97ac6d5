package console

import (
	"fmt"
	"net/url"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
)

const (
	// A chart has room for at least minDaysCharted, so that a young campaign's bars stay narrow.
	minDaysCharted, maxDaysCharted = 14, 90
	maxDaysListed                  = 400
)

func (h *handler) showReport() error {
	campaign, err := h.Campaigns.Get(h.ctx, h.id())
	if err != nil {
		return err
	}
	h.form.Values = url.Values{"from": {h.c.Query("from")}, "to": {h.c.Query("to")}}
	report, err := h.Campaigns.Report(h.ctx, campaign.ID, h.form.Get("from"), h.form.Get("to"))
	page := func() error { return h.render(h.reportPage(campaign, report)) }
	if err != nil {
		report = nil
		return h.showFormError(err, page)
	}
	return page()
}

func (h *handler) exportReport() error {
	return h.api.GetCampaignReport(h.c, h.id(), wire.GetCampaignReportParams{From: h.c.Query("from"), To: h.c.Query("to"), Format: h.fileFormat()})
}

func lastDays(report *coupon.Report, atMost int) []coupon.Activity {
	return report.Days[max(len(report.Days)-atMost, 0):]
}

func dayText(report *coupon.Report, day coupon.Activity) string {
	return day.At.In(report.Campaign.Timetable.Zone()).Format("Mon\u00a02\u00a0Jan\u00a02006")
}

// dayChart has a bar for each of a report's last days. A day on which more came back than was given points down.
type dayChart struct {
	*coupon.Report
	title       string
	days        []coupon.Activity
	value       func(coupon.Activity) int64
	text        func(int64) string
	top, bottom int64
}

func dayChartOf(report *coupon.Report) dayChart {
	currency := report.Campaign.Currency
	c := dayChart{
		Report: report, title: "Discounts by day, in " + currency, days: lastDays(report, maxDaysCharted),
		value: func(day coupon.Activity) int64 { return day.Discount }, text: func(amount int64) string { return web.Major(amount, currency) },
	}
	if report.Campaign.Reward.Type == coupon.ItemGift {
		c.title, c.value, c.text = "Redemptions by day", func(day coupon.Activity) int64 { return day.Redeemed - day.Cancelled }, web.Count
	}
	for _, day := range c.days {
		c.top, c.bottom = max(c.top, c.value(day)), min(c.bottom, c.value(day))
	}
	if c.top = roundAbove(c.top); c.bottom < 0 {
		c.bottom = -roundAbove(-c.bottom)
	}
	return c
}

func (c dayChart) quiet() bool {
	for _, day := range c.days {
		if c.value(day) != 0 {
			return false
		}
	}
	return true
}

func (c dayChart) width() int { return max(len(c.days), minDaysCharted) }

func (c dayChart) y(value int64) float64 {
	return chartHeight * (float64(c.top) - float64(value)) / (float64(c.top) - float64(c.bottom))
}

func (c dayChart) grid() string {
	return fmt.Sprintf("M0 0H%[1]dM0 %[2]dH%[1]dM0 %[3]dH%[1]d", c.width(), chartHeight/2, chartHeight)
}

// bar returns the SVG path of one day. The last day is at the right edge.
func (c dayChart) bar(index int) string {
	return fmt.Sprintf("M%d.15 %.1fV%.1fh0.7V%.1fZ", c.width()-len(c.days)+index, c.y(0), c.y(c.value(c.days[index])), c.y(0))
}

// firstLabel names the day at the left edge, which may be before the campaign began.
func (c dayChart) firstLabel() string {
	return dayText(c.Report, coupon.Activity{At: c.days[0].At.In(c.Campaign.Timetable.Zone()).AddDate(0, 0, len(c.days)-c.width())})
}
