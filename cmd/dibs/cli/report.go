package cli

import (
	"context"
	"net/http"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/client"
)

type campaignReport struct {
	campaignArg `embed:""`
	From        string             `placeholder:"DATE" help:"The first day, in the campaign's zone. By default that of its creation."`
	To          string             `placeholder:"DATE" help:"The last day. By default today."`
	Format      *client.ListFormat `enum:"csv,xlsx" placeholder:"FORMAT" help:"Write a csv or xlsx file to standard output."`
}

func (campaignReport) Help() string {
	return examples("dibs campaign report 2 --from 2030-03-01 --to 2030-03-31", "dibs campaign report 2 --format xlsx > report.xlsx")
}

func (c *campaignReport) Run(ctx context.Context, s *session) error {
	params := &client.GetCampaignReportParams{From: c.From, To: c.To}
	if c.Format != nil {
		params.Format = *c.Format
		return exportFlags{*c.Format}.download(s, func() (*http.Response, error) { return s.api.GetCampaignReport(ctx, c.Campaign, params) })
	}
	campaign, err := s.campaign(ctx, c.Campaign)
	if err != nil {
		return err
	}
	report, err := decode[client.Report](s.api.GetCampaignReportWithResponse(ctx, c.Campaign, params))
	if err != nil {
		return err
	}
	return show(s, report, listTable(report.Days, []string{"DATE", "ENTRIES", "ISSUED", "REDEEMED", "CANCELLED", "ORDERS", "DISCOUNTS"}, func(day client.ReportDay) []string {
		return []string{
			day.Date, web.Count(day.Entries), web.Count(day.Issued), web.Count(day.Redeemed), web.Count(day.Cancelled),
			moneyText(day.OrderAmount, campaign.Currency), moneyText(day.Discount, campaign.Currency),
		}
	}))
}
