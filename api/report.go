package api

import (
	"context"
	"fmt"
	"strconv"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/paging"
)

func (s *Server) GetCampaignReport(c *fiber.Ctx, id int64, params wire.GetCampaignReportParams) error {
	report, err := s.services.Campaigns.Report(c.UserContext(), id, params.From, params.To)
	if err != nil {
		return err
	}
	days := showEach(report.Days, func(day coupon.Activity) wire.ReportDay {
		return wire.ReportDay{
			Date: report.Date(day), Entries: day.Entries, Issued: day.Issued, Redeemed: day.Redeemed, Cancelled: day.Cancelled,
			OrderAmount: day.OrderAmount, Discount: day.Discount,
		}
	})
	if !wantsFile(params.Format) {
		return c.JSON(wire.Report{Days: days})
	}
	currency, count := report.Campaign.Currency, func(count int64) string { return strconv.FormatInt(count, 10) }
	return answerFile(c, s, params.Format, table[wire.ReportDay]{
		name:    fmt.Sprintf("report-%d", id),
		header:  []string{"date", "entries", "issued", "redeemed", "cancelled", "order_amount", "discount", "currency"},
		figures: true,
		count:   func(context.Context, int32) (int64, error) { return int64(len(days)), nil },
		list: func(context.Context, paging.Request) (paging.Page[wire.ReportDay], error) {
			return paging.Page[wire.ReportDay]{Items: days}, nil
		},
		cells: func(day wire.ReportDay) []string {
			return []string{
				day.Date, count(day.Entries), count(day.Issued), count(day.Redeemed), count(day.Cancelled),
				web.Decimal(day.OrderAmount, currency), web.Decimal(day.Discount, currency), currency,
			}
		},
	})
}
