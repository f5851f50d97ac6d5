package main

import (
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dibs/dibs/bench/must"
)

const (
	historyMonths = 10
	dropWinners   = 200
	// One user owns and uses far more than any other, and one code is shared, so that their lists are long.
	busyUser   = "busy"
	sharedCode = "SHARED"
)

// fillHistory spreads the history over past months. Each partition is filled before it gets its
// indexes, and two at a time, which saves minutes.
func (b *bench) fillHistory() {
	var loads errgroup.Group
	loads.SetLimit(2)
	now := time.Now().UTC()
	for i := range int64(historyMonths) {
		month := time.Date(now.Year(), now.Month()-time.Month(historyMonths-i), 1, 0, 0, 0, 0, time.UTC)
		partition := "coupon_usage_history_" + month.Format("2006_01")
		from, to := month.Format(time.RFC3339), month.AddDate(0, 1, 0).Format(time.RFC3339)
		loads.Go(func() error {
			_, err := b.postgres.Exec(b.ctx, fmt.Sprintf(`SET LOCAL maintenance_work_mem = '256MB';
				CREATE TABLE %[1]s (LIKE coupon_usage_history INCLUDING DEFAULTS INCLUDING CONSTRAINTS);
				INSERT INTO %[1]s (id, created_at, campaign_id, preview, action, status, code, user_id, order_id)
				SELECT n, '%[2]s', %[4]d, false, 'USE', 'SUCCESS',
				       CASE WHEN n %% 100 = 1 THEN '%[7]s' ELSE 'BULK' || lpad(n::text, 21, '0') END,
				       CASE WHEN n %% 100 = 2 THEN '%[8]s' ELSE 'user-' || n / 5 END, 'order-' || n
				FROM generate_series(%[5]d, %[6]d) n;
				CREATE UNIQUE INDEX %[1]s_key ON %[1]s (id, created_at);
				ALTER TABLE %[1]s ADD PRIMARY KEY USING INDEX %[1]s_key;
				CREATE INDEX ON %[1]s (code, id); CREATE INDEX ON %[1]s (user_id, id); CREATE INDEX ON %[1]s (order_id, id);
				ALTER TABLE coupon_usage_history ATTACH PARTITION %[1]s FOR VALUES FROM ('%[2]s') TO ('%[3]s')`,
				partition, from, to, b.campaign, i*b.count/historyMonths+1, (i+1)*b.count/historyMonths, sharedCode, busyUser))
			return err
		})
	}
	must.Do(loads.Wait())
}

// fillCounters counts that history as if its uses had come at all hours, which gives a report the most to read.
func (b *bench) fillCounters() (firstDay string) {
	first := time.Now().AddDate(0, -historyMonths, 0)
	b.exec(`INSERT INTO campaign_activity (campaign_id, period, redeemed, order_amount, discount)
		SELECT %[1]d, period, uses, uses * 10000, uses * 1000
		FROM (SELECT period, %[2]d / count(*) OVER () AS uses FROM generate_series('%[3]s'::timestamptz, now(), '15 minutes') period) periods
		ON CONFLICT DO NOTHING`, b.campaign, b.count, first.Format(time.DateOnly))
	return first.Format(time.DateOnly)
}

// scatter gives one coupon in 250 an owner and revokes one in 1,000, all over the table.
func (b *bench) scatter() {
	b.exec(`UPDATE coupon SET owned = true, user_id = CASE WHEN id %% 500 = 0 THEN '%s' ELSE 'user-' || id END,
		status = CASE WHEN id %% 1000 = 0 THEN 3 ELSE 0 END WHERE id %% 250 = 0`, busyUser)
}

// fillDrop puts a drop's few winners among the millions.
func (b *bench) fillDrop() (id int64) {
	id = b.createCampaign("drop", "DROP")
	for i := range dropWinners {
		b.fetch(campaignPath(id, "/claims"), text(`{"userId": "winner-%d"}`, i))
	}
	return id
}
