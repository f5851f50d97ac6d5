package claims_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

// traces is what a little of everything leaves on a site.
type traces struct {
	// private are the codes, the name and the phone.
	private []string
	// values fill a path's parameters.
	values map[string][]string
}

// useEverything wins, imports and redeems a code of each kind, and is refused a few times.
func useEverything(t *testing.T, admin rig.Caller) traces {
	t.Helper()
	const name, phone, imported, mistyped, partners = "Privatename", "010-7531-8642", "IMPORTEDCODE1", "MISTYPEDCODE1", "PARTNERSCODE1"
	eventID, dropID := admin.Create(t, rig.Campaign(event, 1)).ID, admin.Create(t, rig.Campaign(drop, 1)).ID
	codesID, shared := admin.Create(t, rig.Campaign(client.CampaignKindCodes, 10)).ID, admin.Create(t, rig.Campaign(client.CampaignKindShared, 10))

	entrant := rig.JSON(client.ClaimInput{UserID: "u", Name: name, Phone: phone})
	for _, id := range []int64{eventID, dropID} {
		require.Equal(t, "in", placeOf(rig.Settled(func() rig.Answer { return admin.Post(rig.Path(id, "/claims"), entrant) })))
	}
	require.Equal(t, "userId", fieldsOf(t, admin.Post(rig.Path(eventID, "/claims"), rig.JSON(client.ClaimInput{Name: name, Phone: phone}))))
	admin.Announce(t, eventID, 1)

	poolID := admin.Create(t, givingPartnerCodes(rig.Campaign(drop, 1))).ID
	admin.FillPool(t, poolID, partners+"\n")
	admin.Win(t, poolID, "u")

	file := "code\n" + imported + "\n" + imported + "\n"
	job := rig.Expect[client.Job](t, admin.Post(rig.Path(codesID, "/coupons/import?skipInvalid=true"), file), http.StatusAccepted)
	rig.Await(t, "the import is done", func() bool { return admin.Get(fmt.Sprint("/v1/jobs/", job.ID)).Outcome() == "200 SUCCEEDED" })

	codes := []string{resultOf(t, admin, eventID, "u").CouponCode, resultOf(t, admin, dropID, "u").CouponCode, imported, shared.Code}
	ids := []string{fmt.Sprint(eventID), fmt.Sprint(dropID), fmt.Sprint(codesID), fmt.Sprint(shared.ID), fmt.Sprint(poolID), fmt.Sprint(job.ID)}
	for i, code := range codes {
		order := rig.Order("u", fmt.Sprint("order-", i), code)
		rig.Await(t, "the redemption is done", func() bool { return admin.Redeem(order).Outcome() == "200 COMPLETED" })
		ids = append(ids, rig.Expect[client.Redemption](t, admin.Redeem(order), http.StatusOK).ID)
	}
	require.Equal(t, "404 coupon_not_found", rig.Settled(func() rig.Answer { return admin.Redeem(rig.Order("u", "slip", mistyped)) }).Outcome())
	return traces{
		private: slices.Concat(codes, []string{name, phone, mistyped, partners}),
		values:  map[string][]string{"{id}": ids, "{code}": codes, "{userId}": {"u"}},
	}
}

// paths gives a route's path with every choice of its parameters.
func (tr traces) paths(path string) (filled []string) {
	parameter := pathParameter.FindString(path)
	if parameter == "" {
		return []string{path}
	}
	for _, value := range tr.values[parameter] {
		filled = append(filled, tr.paths(strings.Replace(path, parameter, value, 1))...)
	}
	return filled
}

func TestPrivateTextStaysPrivate(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.Spawn(t, "serve", "--log-level=debug")
	admin := node.Caller
	used := useEverything(t, admin)
	viewer, participant := admin.AsRole(t, client.RoleViewer), admin.AsUser(t, "u")

	t.Run("from a viewer, on every route", func(t *testing.T) {
		var adminSaw strings.Builder
		for _, route := range routesOf(t, admin) {
			if !slices.Contains(route.roles, "viewer") {
				continue
			}
			reached := false
			for _, path := range used.paths(route.path) {
				for _, query := range []string{"", "?userId=u", "?userId=u&eventId=" + used.values["{id}"][0], "?format=csv"} {
					answer := viewer.Get(path + query)
					reached = reached || answer.Status == http.StatusOK
					adminSaw.Write(admin.Get(path + query).Body)
					for _, text := range used.private {
						assert.NotContains(t, string(answer.Body), text, path+query)
					}
				}
			}
			assert.True(t, reached, "%s never answered 200, so it was not checked", route)
		}
		for _, text := range used.private {
			require.Contains(t, adminSaw.String(), text)
		}
	})

	t.Run("from a viewer who guesses", func(t *testing.T) {
		won, imported, shared := used.private[0], used.private[2], used.private[3]
		shown := each(get[client.HistoryPage](t, viewer, "/v1/history?userId=u").Items, func(record client.HistoryRecord) string { return record.Code })
		require.Equal(t, []string{"********", "********", "********"}, shown[:3], "the mistyped, the shared and the imported code")
		require.Equal(t, strings.Repeat("*", 21)+won[21:], shown[4])

		for _, path := range []string{"/v1/coupons/", "/v1/history?code=", "/v1/history?userId=u&code="} {
			require.Equal(t, http.StatusOK, viewer.Get(path+strings.ToLower(won)).Status)
			wrong := rig.Expect[client.Problem](t, viewer.Get(path+"WRONGGUESS1"), http.StatusForbidden)
			for _, guess := range []string{imported, shared} {
				require.Equal(t, wrong.Detail, rig.Expect[client.Problem](t, viewer.Get(path+guess), http.StatusForbidden).Detail)
				require.Equal(t, http.StatusOK, admin.Get(path+guess).Status)
			}
			require.Contains(t, rig.Expect[client.Problem](t, viewer.Get(path+won[:24]+"0"), http.StatusForbidden).Detail, "typing slip")
		}
	})

	t.Run("from the log, at debug level", func(t *testing.T) {
		require.Equal(t, http.StatusOK, participant.Get("/v1/coupons/"+used.private[0]+"/qr.png").Status)
		require.Equal(t, http.StatusNotFound, admin.Get("/v1/nowhere/"+used.private[0]).Status)
		require.Equal(t, http.StatusUnauthorized, admin.As("dibs_wrongkey").Get("/v1/campaigns").Status)
		// Postgres quotes the row that it refuses.
		execute(t, site, "ALTER TABLE coupon ADD CONSTRAINT failing CHECK (user_id <> 'unlucky')")
		require.Equal(t, "202 PENDING", admin.Claim(admin.Create(t, rig.Campaign(drop, 1)).ID, "unlucky").Outcome())

		require.Zero(t, node.Stop())
		log := node.Log()
		require.Contains(t, log, `"operation":"createClaim"`)
		require.Contains(t, log, "failing")
		secrets := []string{rig.AdminKey, rig.JWTSecret, viewer.Credential, participant.Credential, "dibs_wrongkey", site.Postgres.Config().ConnConfig.Password}
		for _, text := range slices.Concat(used.private, secrets, []string{"Test Entrant", "010-2345-6789"}) {
			require.NotContains(t, log, text)
		}
	})
}
