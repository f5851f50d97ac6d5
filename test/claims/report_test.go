package claims_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func TestAReportCountsEntrantsInEitherStore(t *testing.T) {
	t.Parallel()
	site, today := rig.NewSite(t), rig.Today(t)
	node, input := site.Start(t).Caller, rig.Campaign(event, 2)
	input.TimeZone = new(today.Location().String())
	id := node.Create(t, input).ID
	queueUp(t, node, id, 1, 5)
	node.Announce(t, id, 1)
	for range 2 {
		report := rig.Expect[client.Report](t, node.Get(rig.Path(id, "/report")), http.StatusOK)
		require.Equal(t, []client.ReportDay{{Date: today.Format(time.DateOnly), Entries: 5, Issued: 2}}, report.Days)
		site.Trigger(t, "persist-entries")
	}
}
