package codefile

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/dibs/dibs/coupon"
)

func saved(t *testing.T, book *excelize.File) []byte {
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	return file.Bytes()
}

// formatted returns a workbook of one row: a code, and a number under the heading. Numbers get the format.
func formatted[Code string | float64](t *testing.T, heading string, code Code, value float64, custom string, builtIn int) []byte {
	book, format := excelize.NewFile(), excelize.Style{NumFmt: builtIn}
	if custom != "" {
		format.CustomNumFmt = &custom
	}
	style, err := book.NewStyle(&format)
	require.NoError(t, err)
	require.NoError(t, book.SetSheetRow("Sheet1", "A1", &[]string{"code", heading}))
	require.NoError(t, book.SetCellValue("Sheet1", "A2", code))
	require.NoError(t, book.SetCellValue("Sheet1", "B2", value))
	require.NoError(t, book.SetCellStyle("Sheet1", "A2", "B2", style))
	return saved(t, book)
}

func TestDatesAndSumsAreReadWhateverTheirFormat(t *testing.T) {
	for _, test := range []struct {
		heading string
		value   float64
		format  string
		builtIn int
		want    string
	}{
		{"expires", 46082, "", 14, "..2026-03-01T15:00:00Z"},
		{"expires", 46082, "", 31, "..2026-03-01T15:00:00Z"},
		{"expires", 46082, "d/m", 0, "..2026-03-01T15:00:00Z"},
		{"expires", 46082, `[$-412]yyyy"년" m"월";@`, 0, "..2026-03-01T15:00:00Z"},
		{"expires", 46082.5625, "", 14, "..2026-03-01T04:30:00Z"},
		{"expires", 46082, "", 22, "..2026-02-28T15:00:00Z"},
		{"expires", 46082, "", 0, "!real date"},
		{"expires", 0.5, "", 20, "!between the years"},
		{"amount", 4.35, "0", 0, "=435"},
		{"amount", 1250, `"$"#,##0.00`, 0, "=125000"},
		{"amount", 5, `[$€-407]\ 0.00`, 0, "!not in USD"},
		{"amount", 0.1, "", 9, "!percentage"},
		{"amount", 10, `0"%"`, 0, "!percentage"},
		{"amount", 46082, "", 14, "!date"},
	} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			if test.want[0] != '!' {
				test.want = "AAA111 ISSUED " + test.want
			}
			requireRows(t, formatted(t, test.heading, "AAA111", test.value, test.format, test.builtIn), Options{Campaign: campaignIn("USD")}, test.want)
		})
	}
}

func TestHancomOfficeStylesKeepTheirZeros(t *testing.T) {
	parts := bareWorkbook(`<row><c s="1"><v>417</v></c></row><row><c s="2"><v>418</v></c></row>`, "")
	parts["xl/styles.xml"] = strings.Replace(parts["xl/styles.xml"], "/>", `><numFmts><numFmt numFmtId="164" formatCode="000000"/>`+
		`<numFmt numFmtId="165" formatCode="00000000"/></numFmts><cellXfs><xf numFmtId="0"/><mc:AlternateContent>`+
		`<mc:Choice Requires="hs"><xf numFmtId="164"><alignment/></xf></mc:Choice><mc:Fallback><xf numFmtId="164"/></mc:Fallback>`+
		`</mc:AlternateContent><xf numFmtId="165"/></cellXfs></styleSheet>`, 1)
	requireRows(t, zipped(t, zip.Deflate, parts), Options{}, "000417 ISSUED", "00000418 ISSUED")
}

func TestAnOwnerMergedOverRowsIsRefused(t *testing.T) {
	book := excelize.NewFile()
	require.NoError(t, book.SetSheetCol("Sheet1", "A1", &[]string{"code", "AAA111", "BBB222"}))
	require.NoError(t, book.SetSheetCol("Sheet1", "B1", &[]string{"user_id", "u-7"}))
	require.NoError(t, book.MergeCell("Sheet1", "B2", "B3"))
	_, _, err := readAll(t, saved(t, book), Options{})
	requireInvalid(t, err, "file", `line 2 of "user_id" that is merged`)
}

func TestANumberIsReadAsItsCellShowsIt(t *testing.T) {
	for _, test := range []struct {
		value       float64
		format      string
		builtIn     int
		want, cause string
	}{
		{value: 123456789012345, want: "123456789012345"},
		{value: 417, format: "00000000", want: "00000417"},
		{value: 123456, format: "0000", want: "123456"},
		{value: 1023456789, format: `000\-0000\-0000`, want: "010-2345-6789"},
		{value: 7, format: `[Blue]"VIP"-000_);(0)`, want: "VIP-007"},
		{value: 417, format: `000000;-000000;"none";@`, want: "000417"},
		{value: 417, format: "[>999999]0;000000", want: "000417"},
		{value: 4170, format: "[<100]0000;[<1000]00000;000000", want: "004170"},
		{value: 21234567, format: `[<=9999999]000\-0000;000\-000\-0000`, want: "002-123-4567"},
		{value: 1234567, format: "#,##0.00", want: "1234567"},
		{value: 4170, builtIn: 49, want: "4170"},
		{value: 4111111111111110, format: "0", cause: "rounded"},
		{value: 12000, builtIn: 11, cause: "rounded"},
		{value: 1234.5, cause: "decimal"},
		{value: 46082, builtIn: 16, cause: "date"},
		{value: 46082, format: "yyyy-mm-dd", cause: "date"},
	} {
		t.Run(fmt.Sprint(test.value, test.format), func(t *testing.T) {
			rows, _, err := readAll(t, formatted(t, "user_id", test.value, test.value, test.format, test.builtIn), Options{})
			require.NoError(t, err)
			if test.cause != "" {
				require.Contains(t, rows[0].Problem, test.cause)
				return
			}
			require.Equal(t, []Row{issued(2, strings.ReplaceAll(test.want, "-", ""), test.want)}, rows)
		})
	}
}

func TestTheSheetWithTheCodesIsFound(t *testing.T) {
	book := excelize.NewFile()
	for _, name := range []string{"가을", "Old"} {
		_, err := book.NewSheet(name)
		require.NoError(t, err)
		require.NoError(t, book.SetCellStr(name, "B1", "Autumn sale"))
		require.NoError(t, book.SetSheetRow(name, "B3", &[]string{"Active", "Memo", "쿠폰번호"}))
		require.NoError(t, book.SetCellBool(name, "B5", false))
		require.NoError(t, book.SetSheetRow(name, "D5", &[]string{" 00417 ", "ask first"}))
	}
	sample, err := Peek(onDisk(t, saved(t, book)), Options{Campaign: campaignIn("KRW")}, 5)
	requireInvalid(t, err, "file", `several sheets, "가을", "Old"`)
	require.Equal(t, Sample{Sheets: []string{"가을", "Old"}}, sample)
	_, _, err = readAll(t, saved(t, book), Options{Sheet: "Sheet1"})
	requireInvalid(t, err, "sheet", `"가을", "Old"`)
	requireRows(t, saved(t, book), Options{Sheet: "old", Ignore: []string{"column E"}}, "00417 REVOKED")

	require.NoError(t, book.SetSheetVisible("Old", false))
	_, _, err = readAll(t, saved(t, book), Options{})
	requireUnknown(t, err, "column E")
	rows, columns, err := readAll(t, saved(t, book), Options{Ignore: []string{"*"}})
	require.NoError(t, err)
	require.Equal(t, []Row{{ImportRow: coupon.ImportRow{Line: 5, Code: "00417", Status: coupon.Revoked}}}, rows)
	require.Equal(t, []string{"column E"}, headingsOf(columns, coupon.IgnoredColumn))
}

func TestEveryKindOfCell(t *testing.T) {
	rows, _, err := readAll(t, zipped(t, zip.Deflate, bareWorkbook(
		`<row><c t="s"><v>0</v></c></row>`+
			`<x:row><x:c t="inlineStr"><x:is> <x:t>BBB_x0032_22</x:t> </x:is></x:c></x:row>`+
			`<row r="7"><c t="str"><f>"CCC"&amp;333</f><v>CCC333</v></c></row>`+
			`<row><c t="str"><f>""</f><v></v></c></row>`+
			`<row><c><f>A1</f></c></row><row><c t="e"><v>#REF!</v></c></row>`,
		`<si><r><t>AAA</t></r><r><rPr><b/></rPr><t>111</t></r><rPh><t>エー</t></rPh></si>`)), Options{})
	require.NoError(t, err)
	require.Equal(t, []Row{
		issued(1, "AAA111", ""), issued(2, "BBB222", ""), issued(7, "CCC333", ""),
		invalid(9, "code "+damageFormula), invalid(10, "code "+damageFormula),
	}, rows)
}

func TestSharedStringsBeyondMemory(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	const codeBytes, count = 60, 4 * spillBytes / 60
	code := func(i int) string { return fmt.Sprintf("%0*d", codeBytes, i) }
	var sheet, shared strings.Builder
	var want []Row
	for i := range count {
		fmt.Fprintf(&shared, "<si><t>%s</t></si>", code(i))
		if i%10 == 0 {
			scattered := i * 7919 % count
			fmt.Fprintf(&sheet, `<row><c t="s"><v>%d</v></c></row>`, scattered)
			want = append(want, issued(int64(len(want)+1), code(scattered), ""))
		}
	}
	rows, _, err := readAll(t, zipped(t, zip.Store, bareWorkbook(sheet.String(), shared.String())), Options{})
	require.NoError(t, err)
	require.Equal(t, want, rows)
	require.Empty(t, filesIn(t, scratch))
}

func TestADamagedWorkbookIsRefused(t *testing.T) {
	whole := written(t, XLSX, []string{"code"}, []string{"AAA111"})
	cutSheet := bareWorkbook("", "")
	cutSheet[sheetPart] = `<worksheet><sheetData><row><c><v>4170</v></c></row>`
	cutStrings := bareWorkbook(`<row><c t="s"><v>0</v></c></row>`, "")
	cutStrings["xl/sharedStrings.xml"] = `<sst><si><t>AAA111</t></si><si><t>BB`
	goodRows := strings.Repeat(`<row><c><v>4170</v></c></row>`, 2*headerSearchRows)
	for name, file := range map[string][]byte{
		"cut strings":     zipped(t, zip.Deflate, cutStrings),
		"damage far down": zipped(t, zip.Deflate, bareWorkbook(goodRows+`<row><c><v>41</c></row>`+goodRows, "")),
		"a row twice":     zipped(t, zip.Deflate, bareWorkbook(strings.Repeat(`<row r="1"><c><v>4170</v></c></row>`, 2), "")),
		"cut archive":     whole[:len(whole)/2],
		"cut sheet":       zipped(t, zip.Deflate, cutSheet),
		"zipped CSV":      zipped(t, zip.Deflate, map[string]string{"codes.csv": "AAA111"}),
		"missing string":  zipped(t, zip.Deflate, bareWorkbook(`<row><c t="s"><v>3</v></c></row>`, "")),
		"far column":      zipped(t, zip.Deflate, bareWorkbook(`<row><c r="ZZZZZZ1"><v>4170</v></c></row>`, "")),
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := readAll(t, file, Options{})
			requireInvalid(t, err, "file", "is not an xlsx workbook, or is damaged")
		})
	}
}

func TestARowThatAFilterHidesIsInvalid(t *testing.T) {
	book := excelize.NewFile()
	require.NoError(t, book.SetSheetCol("Sheet1", "A1", &[]string{"user_id", "vip1", "other", "vip2"}))
	require.NoError(t, book.SetRowVisible("Sheet1", 3, false))
	requireRows(t, saved(t, book), Options{Kind: coupon.Grant}, "ISSUED vip1", "!hidden row", "ISSUED vip2")
}
