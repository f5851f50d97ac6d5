package coupon

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnePhoneComparesEqualHoweverItIsTyped(t *testing.T) {
	campaign := &Campaign{Kind: Event, UniquePhone: true, PhoneRegion: "KR"}
	for _, phone := range []string{
		"010-2345-6789", "+82 10 2345 6789", "01023456789", "(010) 2345.6789", "+82 (0)10 2345 6789",
		"０１０－２３４５－６７８９", "\u202a010\u20112345\u20116789\u202c",
	} {
		applicant, compared, err := campaign.CheckApplicant(Applicant{UserID: "u1", Name: " =1+1 ", Phone: phone})
		require.NoError(t, err, phone)
		assert.Equal(t, "+821023456789", compared, phone)
		assert.Equal(t, Applicant{UserID: "u1", Name: "=1+1", Phone: phone}, applicant)
	}
}

func TestWhichApplicantsACampaignTakes(t *testing.T) {
	event, drop, unique := &Campaign{Kind: Event}, &Campaign{Kind: Drop}, &Campaign{Kind: Drop, UniquePhone: true}
	for title, c := range map[string]struct {
		campaign           *Campaign
		name, phone, wrong string
	}{
		"a drop asks for nothing":    {drop, "", "", ""},
		"7 digits":                   {event, "A", "1234567", ""},
		"15 digits":                  {event, "A", "123456789012345", ""},
		"6 digits":                   {event, "A", "123-456", "phone"},
		"16 digits":                  {event, "A", "1234567890123456", "phone"},
		"letters":                    {drop, "", "010-2345-6789x", "phone"},
		"an event needs a name":      {event, " ", "1234567", "name"},
		"an event needs a phone":     {event, "A", "", "phone"},
		"uniquePhone needs a phone":  {unique, "", "", "phone"},
		"no region, no country code": {unique, "", "010-2345-6789", "phone"},
	} {
		t.Run(title, func(t *testing.T) {
			_, compared, err := c.campaign.CheckApplicant(Applicant{UserID: "u1", Name: c.name, Phone: c.phone})
			assert.Empty(t, compared)
			if c.wrong == "" {
				require.NoError(t, err)
			} else {
				requireRefusal(t, err, InvalidRequest, c.wrong)
			}
		})
	}
}
