package codefile

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/coupon"
)

func TestOtherSystemsExportsImport(t *testing.T) {
	const window = "2026-09-01T00:00:00Z.. ..2027-03-01T00:00:00Z"
	for _, test := range []struct {
		file, currency   string
		unknown, mapping []string
		want             []string
	}{
		{"talon-one", "USD", nil, nil, []string{"FALL7KQ2 ISSUED u-7 " + window, "FALL8MN3 USED", "FALL9PR4 REVOKED"}},
		{"voucherify", "USD", []string{"value"}, []string{"value:amount"},
			[]string{"FALL7KQ2 ISSUED " + window + " =500", "FALL8MN3 USED =750", "FALL9PR4 REVOKED =500"}},
		{"shopify", "USD", []string{"Value"}, []string{"Value:amount"},
			[]string{"FALL7KQ2 ISSUED " + window + " =500", "FALL8MN3 USED =750", "FALL9PR4 EXPIRED =500"}},
		{"woocommerce", "USD", []string{"customer_email"}, []string{"customer_email:userId"},
			[]string{"FALL7KQ2 ISSUED ana@example.com ..2027-02-28T15:00:00Z =500", "FALL8MN3 USED =750", "FALL9PR4 REVOKED =500"}},
		{"korean-shop", "KRW", nil, nil, []string{"FALL7KQ2 ISSUED u-7 ..2027-02-28T15:00:00Z =5000", "FALL8MN3 USED ..2027-02-28T15:00:00Z =7500"}},
	} {
		t.Run(test.file, func(t *testing.T) {
			file, err := os.ReadFile("testdata/" + test.file + ".csv")
			require.NoError(t, err)
			if test.unknown != nil {
				_, _, err = readAll(t, file, Options{Campaign: campaignIn(test.currency)})
				requireUnknown(t, err, test.unknown...)
			}
			requireRows(t, file, Options{Campaign: campaignIn(test.currency), Map: test.mapping}, test.want...)
		})
	}
}

func TestAColumnThatWouldBeDroppedStopsTheImport(t *testing.T) {
	for file, unknown := range map[string][]string{
		"Card Number,Value\nGIFT7001,25000":                  {"Card Number", "Value"},
		"Value\n25000":                                       {"Value"},
		"code,Segment Flag\nAB1007,B":                        {"Segment Flag"},
		"code,Segment,Unused Column,Tier\nAB1007,B,,0":       {"Segment", "Tier"},
		"Value,쿠폰코드\n5000,AAA111":                            {"Value"},
		"code,id\nAB1007,alice":                              {"id"},
		",code\n42,AB1007":                                   {"column A"},
		"code,user_id,user_id\nAB1007,u1,u2":                 {"column C"},
		"code,minimum_amount\nAB1007,0\nAB1008,30000":        {"minimum_amount"},
		"code,discount_type\nAB1007,percent":                 {"discount_type"},
		"code,currency\nAB1007,USD":                          {"currency"},
		"code,Amount (USD)\nAB1007,5":                        {"Amount (USD)"},
		"code,Amount (%)\nAB1007,5":                          {"Amount (%)"},
		"code,Expires (PST)\nAB1007,2027-01-04":              {"Expires (PST)"},
		"code,Voucher Type\nAB1007,GIFT_VOUCHER":             {"Voucher Type"},
		"Serial,Holder\nAB1007,alice":                        {"Serial", "Holder"},
		"AB1007,alice":                                       {"column A", "column B"},
		"code,Early,Late\nAB1007,B" + manyRows + "AB1008,,C": {"Early", "Late"},
	} {
		t.Run(strings.Join(unknown, ","), func(t *testing.T) {
			rows, _, err := readAll(t, file, Options{})
			requireUnknown(t, err, unknown...)
			require.Empty(t, rows)
			require.NotContains(t, err.Error(), "AB1007")
		})
	}
}

var manyRows = "\n" + strings.Repeat("AB1000\n", 2*headerSearchRows)

func TestAValueFarDownStopsTheImport(t *testing.T) {
	_, _, err := readAll(t, "code,Late,Later"+manyRows+"AB1007,B\nAB1008,,C", Options{})
	requireUnknown(t, err, "Late", "Later")
}

func TestAnAmountNeedsACampaignThatHasOne(t *testing.T) {
	percent := campaignIn("KRW")
	percent.Reward = coupon.Reward{Type: coupon.DiscountRate, Percent: 10}
	for _, options := range []Options{{Campaign: percent}, {Campaign: percent, Map: []string{"amount:amount"}, Ignore: []string{"*"}}} {
		_, _, err := readAll(t, "code,amount\nAB1001,5000", options)
		requireUnknown(t, err, "amount")
		require.ErrorContains(t, err, "reward is DISCOUNT_RATE")
	}
	requireRows(t, "code,amount,discount_type\nAB1001,,percent", Options{Campaign: percent}, "AB1001 ISSUED")
}

func TestEachColumnIsReportedWithItsUse(t *testing.T) {
	rows, columns, err := readAll(t, "No,Card No.,Ends: local,code,Tier,Spare,\n1,GIFT7001,2027-01-04,X9,gold,,u-7\n",
		Options{Map: []string{"card_no:code", "Ends: local:validUntil", "Column G:user_id"}, Ignore: []string{"CODE", "*"}})
	require.NoError(t, err)
	require.Equal(t, []string{"GIFT7001 ISSUED u-7 ..2027-01-04T15:00:00Z"}, summary(rows))
	require.Equal(t, []coupon.Column{
		{Heading: "No", Use: coupon.HarmlessColumn}, {Heading: "Card No.", Use: coupon.CodeColumn},
		{Heading: "Ends: local", Use: coupon.ValidUntilColumn}, {Heading: "code", Use: coupon.IgnoredColumn},
		{Heading: "Tier", Use: coupon.IgnoredColumn}, {Heading: "Spare", Use: coupon.EmptyColumn},
		{Heading: "column G", Use: coupon.UserColumn},
	}, columns)
}

func TestATableWithoutAHeaderIsMappedByLetter(t *testing.T) {
	options := Options{Map: []string{"column A:code", "column B:userId"}}
	requireRows(t, "WELCOME;alice\nAB1001;42", options, "WELCOME ISSUED alice", "AB1001 ISSUED 42")
	requireRows(t, "Serial;Holder\nAB1001;42", options, "!a title or a heading", "AB1001 ISSUED 42")
}

func TestAnOverrideThatCannotBeAppliedIsRefused(t *testing.T) {
	for _, test := range []struct {
		options      Options
		field, cause string
	}{
		{Options{Map: []string{"note"}}, "map", "Heading:field"},
		{Options{Map: []string{"note:harmless"}}, "map", `"validUntil"`},
		{Options{Map: []string{"note:code"}, Kind: coupon.Grant}, "map", `fields "userId"`},
		{Options{Map: []string{"Holder:userId"}}, "map", `"Holder", which is no column`},
		{Options{Ignore: []string{"column D"}}, "ignore", `"column D", which is no column`},
		{Options{Map: []string{"note:userId"}, Ignore: []string{"note"}}, "ignore", "another use"},
		{Options{Ignore: []string{"code"}}, "file", "no column headed code"},
		{Options{Sheet: "Codes"}, "sheet", "only for an xlsx"},
	} {
		_, _, err := readAll(t, "code,note\nAB1001,x", test.options)
		requireInvalid(t, err, test.field, test.cause)
	}
	_, _, err := readAll(t, "Card Number,Value\nGIFT7001,25000", Options{Ignore: []string{"*"}})
	requireInvalid(t, err, "file", "map=Heading:code")
}

func TestAListOfUsers(t *testing.T) {
	users := Options{Kind: coupon.Grant}
	for _, file := range []string{"alice\n007\n", "Members\nalice\n007", "No;회원 ID;Note\n1;alice;\n2;007;new"} {
		requireRows(t, file, users, "ISSUED alice", "ISSUED 007")
	}
	requireRows(t, "VIP list\nalice\nN/A\nbob\nTotal: 2", users, "!a title", "ISSUED alice", "!is missing", "ISSUED bob", "!a total")

	requireRows(t, "u-1 alice\nu-2 bob", users, "!two values", "!two values")

	_, _, err := readAll(t, "user_id,amount\nalice,5000", users)
	requireUnknown(t, err, "amount")
	_, _, err = readAll(t, "email\nana@example.com", users)
	requireUnknown(t, err, "email")
	requireRows(t, "email\nana@example.com", Options{Kind: coupon.Grant, Map: []string{"email:userId"}}, "ISSUED ana@example.com")
	_, _, err = readAll(t, "alice\nuser\nbob", users)
	requireInvalid(t, err, "file", "a user id on line 1")
}

func TestNoHeadingHasTwoMeanings(t *testing.T) {
	listed := 0
	for _, list := range headingLists {
		listed += len(wordSet(list))
	}
	require.Len(t, headings, listed)
}

func TestARowOfDataIsNeverTheHeader(t *testing.T) {
	rest := []string{"*"}
	for _, file := range []string{
		"Card Number,Type\nGIFT7001,Promo Code\nGIFT7002,Promo Code", "Coupon,Category\nSUMMER,Promo Code\nWINTER,Gift Code",
		"GIFT7001,Promo Code\nGIFT7002,Gift Code",
	} {
		_, _, err := readAll(t, file, Options{Ignore: rest})
		requireInvalid(t, err, "file", "no column headed code")
	}
	_, _, err := readAll(t, "email,role\nann@example.com,member\nbob@example.com,owner\ncy@example.com,member", Options{Kind: coupon.Grant, Ignore: rest})
	requireInvalid(t, err, "file", `only "email", "role"`)
	_, _, err = readAll(t, "AB1001,u1\nAB1002,u2\ncode,user_id\nAB1003,u3", Options{})
	requireInvalid(t, err, "file", "a code on line 1, above the heading on line 3")
	_, _, err = readAll(t, "AB1001\nAB1002\nAB1003\ncode,note\nAB1004,x", Options{Ignore: rest})
	requireInvalid(t, err, "file", "a code on line 1, above the heading on line 4")
	requireRows(t, "Exported,2026-12-31\nNo,code\n1,AB1001", Options{}, "AB1001 ISSUED")
}

func TestAHeadingIsNeverACodeOrAUser(t *testing.T) {
	requireRows(t, "GIFT_CARD\nAB1001\nAB1002", Options{}, "!a heading", "AB1001 ISSUED", "AB1002 ISSUED")
	requireRows(t, "code\nAB1001\nCode\nCoupons", Options{}, "AB1001 ISSUED", "!a heading", "!a heading")
	requireRows(t, "account_id\n1001\n1002", Options{Kind: coupon.Grant}, "!a heading", "ISSUED 1001", "ISSUED 1002")
	requireRows(t, "Recipients\na@example.com\nb@example.com", Options{Kind: coupon.Grant}, "!a heading", "ISSUED a@example.com", "ISSUED b@example.com")
}

func TestARemarkThatMayChangeAColumnsMeaningStopsTheImport(t *testing.T) {
	for heading, value := range map[string]string{
		"Amount (min order)": "50", "금액(최소 주문)": "50", "No. (customer)": "42", "번호(회원)": "42", "Expires (Pacific Time)": "2027-01-04",
	} {
		_, _, err := readAll(t, "code,"+heading+"\nAB1001,"+value, Options{})
		requireUnknown(t, err, heading)
	}
	requireRows(t, "code,Used (Y/N),Expires (YYYY-MM-DD),Note (internal)\nAB1001,Y,2027-01-04,x", Options{}, "AB1001 USED ..2027-01-04T15:00:00Z")
}

func TestAnOverrideNamesOneColumn(t *testing.T) {
	const file = "code,Amount (USD),Amount (KRW)\nAB1001,5,7000"
	requireRows(t, file, Options{Ignore: []string{"amount (usd)"}}, "AB1001 ISSUED =7000")
	_, _, err := readAll(t, file, Options{Ignore: []string{"amount"}})
	requireInvalid(t, err, "ignore", "fits several columns")
}

func TestATickFarDownMakesTheBlanksAboveItUnclear(t *testing.T) {
	_, _, err := readAll(t, "code,active"+manyRows+"AB1002,✓", Options{})
	requireInvalid(t, err, "file", "has a tick where the rows above are empty")
}

func TestASampleKeepsItsCellsUnderTheirHeadings(t *testing.T) {
	file, options := "code,,user_id\nAB1001,,ada"+manyRows+"AB1002,late,bob", Options{Campaign: campaignIn("KRW"), Ignore: []string{"*"}}
	sample, err := Peek(onDisk(t, file), options, 1)
	require.NoError(t, err)
	_, columns, err := readAll(t, file, options)
	require.NoError(t, err)
	sample.Widen(columns)
	require.Equal(t, [][]string{{"AB1001", "", "ada"}}, sample.Rows)
}

func TestLabelsAndSumsAreNeverCodes(t *testing.T) {
	for _, label := range []string{"Redeemed", "USED", "사용완료", "85000", "Summe", "Gesamtergebnis"} {
		requireRows(t, "code\nQZ1001\nQZ1002\n"+label, Options{}, "QZ1001 ISSUED", "QZ1002 ISSUED", "!a label or a sum")
	}
	for _, title := range []string{"25000", "Column1", "Sheet2", "2026-12-31"} {
		requireRows(t, title+"\nQZ1001\nQZ1002", Options{}, "!looks like", "QZ1001 ISSUED", "QZ1002 ISSUED")
	}
	requireRows(t, "code,amount\nQZ1001,5\nQZ1002,5\nBalance,10", Options{}, "QZ1001 ISSUED =5", "QZ1002 ISSUED =5", "!a label or a sum")
	requireRows(t, "customer_email\na@example.com", Options{Kind: coupon.Grant}, "!a heading", "ISSUED a@example.com")
	requireRows(t, "code\nQZ1001\nQZ1002\nQZ1003\n850003\nWELCOME", Options{}, "QZ1001 ISSUED", "QZ1002 ISSUED", "QZ1003 ISSUED", "850003 ISSUED", "WELCOME ISSUED")
}

func TestAValueThatCouldBeReadTwoWaysIsNotGuessed(t *testing.T) {
	euros := Options{Campaign: campaignIn("EUR")}
	_, _, err := readAll(t, "code,amount_off\nQZ1001,500", euros)
	requireUnknown(t, err, "amount_off")
	requireRows(t, "code;amount\nQZ1001;4,500\nQZ1002;4,500.00", euros, "!thousands or decimals", "QZ1002 ISSUED =450000")
	requireRows(t, "code;user_id\nQZ1001;a@example.com, b@example.com", euros, "!several addresses")
	requireRows(t, "code,deleted_at\nQZ1001,2026-01-01\nQZ1002,", euros, "QZ1001 REVOKED", "QZ1002 ISSUED")
}
