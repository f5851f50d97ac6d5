package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/dibs/dibs/client"
)

const demoLotPlaces, demoWaitlist = 10, 3

func (d *demo) drawLot(ctx context.Context) (err error) {
	d.lot, err = d.create(ctx, client.CampaignInput{
		Kind: new(client.CampaignKindEvent), Name: new("Demo: a lot"), TotalLimit: new(int64(demoLotPlaces)),
		DrawSeconds: new(int64(time.Hour / time.Second)), Waitlist: new(int64(demoWaitlist)),
		Reward:     &client.Reward{Type: client.RewardTypeDISCOUNTAMOUNT, Amount: 5000},
		AnnounceAt: new(time.Now().AddDate(0, 0, 1).Format(time.RFC3339)),
	})
	if err != nil {
		return err
	}
	before, err := decode[client.Draw](d.api.GetDrawWithResponse(ctx, d.lot.ID, 1))
	if err != nil {
		return err
	}
	d.printDetail("Campaign %d commits to a secret seed: %s", d.lot.ID, before.Commitment)
	_, err = countUsers(ctx, func(ctx context.Context, number int) (bool, error) {
		_, err := d.enter(ctx, d.lot, number)
		return true, err
	})
	if err := cmp.Or(err, checkResponse(d.api.AnnounceRoundWithResponse(ctx, d.lot.ID, 1))); err != nil {
		return err
	}
	draw, err := decode[client.Draw](d.api.GetDrawWithResponse(ctx, d.lot.ID, 1))
	if err != nil {
		return err
	}
	d.printDetail("The announcement shows the seed: %s", draw.Seed)
	agree, err := countUsers(ctx, func(ctx context.Context, number int) (bool, error) {
		check, checkErr := checkTicket(draw, before.Commitment, demoUser(number))
		result, err := decode[client.Result](d.api.GetResultWithResponse(ctx, d.lot.ID, demoUser(number), nil))
		return check.Wins == (result.Status == client.ResultStatusWON), cmp.Or(checkErr, err)
	})
	if err != nil {
		return err
	}
	return expect(d, "Users whose result is what their own ticket says", agree, demoUsers)
}

func (d *demo) promote(ctx context.Context) error {
	winners, err := d.winners(ctx, d.lot.ID, nil)
	if err != nil {
		return err
	}
	waitlist, err := decode[client.RunnerUpPage](d.api.ListWaitlistWithResponse(ctx, d.lot.ID, nil))
	if err != nil {
		return err
	}
	if err := errors.Join(expect(d, "Winners", len(winners), demoLotPlaces), expect(d, "Runners-up", len(waitlist.Items), demoWaitlist)); err != nil {
		return err
	}
	d.printDetail("The coupon of %s is revoked.", winners[0].UserID)
	if err := checkResponse(d.api.RevokeCouponWithResponse(ctx, winners[0].CouponCode)); err != nil {
		return err
	}
	if winners, err = d.winners(ctx, d.lot.ID, nil); err != nil {
		return err
	}
	return expect(d, "The first runner-up moves up", winners[len(winners)-1].UserID, waitlist.Items[0].UserID)
}
