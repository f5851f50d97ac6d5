package db_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/paging"
)

func TestTheOverviewHasTheStockOfEachKind(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	d.annsCoupon(t)
	d.campaign(t, coupon.Shared, 3)
	drop := d.campaign(t, coupon.Drop, 5)
	_, err := d.RecordPlaces(t.Context(), placesOf(drop, 1, 2))
	require.NoError(t, err)

	var listed []coupon.CampaignStock
	list := func(request paging.Request) (paging.Page[coupon.CampaignStock], error) {
		return d.Overview(t.Context(), "", request)
	}
	require.NoError(t, paging.Each(2, list, func(page []coupon.CampaignStock) error {
		listed = append(listed, page...)
		return nil
	}))
	require.Len(t, listed, 3)
	require.Equal(t, coupon.CampaignStock{Campaign: drop, Stock: coupon.Stock{Taken: 2, Limit: 5}}, listed[0])
	require.Equal(t, coupon.Stock{Taken: 0, Limit: 3}, listed[1].Stock)
	require.Equal(t, coupon.Stock{Taken: 1, Limit: 1}, listed[2].Stock)
}
