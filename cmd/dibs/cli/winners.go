package cli

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/client"
)

type winnersCommands struct {
	clientFlags `embed:""`
	List        winnersList   `cmd:"" default:"withargs" help:"List a round's winners by rank. The word list may be left out."`
	Export      winnersExport `cmd:"" help:"Write a round's winners to standard output."`
}

func (winnersCommands) Help() string {
	return examples("dibs winners 1", "dibs winners export 1 --round 1 --format xlsx > winners.xlsx")
}

type winnersList struct {
	campaignArg `embed:""`
	Round       *int32 `placeholder:"N" help:"By default the latest round whose announcement is due, or else round 1."`
}

func (c *winnersList) Run(ctx context.Context, s *session) error {
	winners, err := s.winners(ctx, c.Campaign, c.Round)
	if err != nil {
		return err
	}
	return showList(s, winners, []string{"RANK", "USER", "NAME", "PHONE", "CODE", "STATUS", "PRIZE"}, func(w client.Winner) []string {
		prize := []string{onlyIf(w.Tier > 0, fmt.Sprint("tier ", w.Tier)), w.PartnerCode, onlyIf(w.Replaces != "", "in place of "+w.Replaces)}
		prize = slices.DeleteFunc(prize, func(text string) bool { return text == "" })
		return []string{web.Count(w.Rank), w.UserID, w.Name, w.Phone, w.CouponCode, string(w.CouponStatus), strings.Join(prize, ", ")}
	})
}

func (s *session) winners(ctx context.Context, campaignID int64, round *int32) ([]client.Winner, error) {
	return listAll[client.Winner](ctx, func(limit *int64, cursor string) (apiResponse, error) {
		return s.api.ListWinnersWithResponse(ctx, campaignID, &client.ListWinnersParams{Round: round, Limit: limit, Cursor: cursor})
	})
}

type winnersExport struct {
	winnersList `embed:""`
	exportFlags `embed:""`
}

func (c *winnersExport) Run(ctx context.Context, s *session) error {
	return c.download(s, func() (*http.Response, error) {
		return s.api.ListWinners(ctx, c.Campaign, &client.ListWinnersParams{Round: c.Round, Format: c.Format})
	})
}
