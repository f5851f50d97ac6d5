package codefile

import (
	"archive/zip"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

func saved(t *testing.T, book *excelize.File) []byte {
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	return file.Bytes()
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
		{value: 1234567, format: "#,##0.00", want: "1234567"},
		{value: 4170, builtIn: 49, want: "4170"},
		{value: 4111111111111110, format: "0", cause: "rounded"},
		{value: 12000, builtIn: 11, cause: "rounded"},
		{value: 1234.5, cause: "decimal"},
		{value: 46082, builtIn: 16, cause: "date"},
		{value: 46082, format: "yyyy-mm-dd", cause: "date"},
	} {
		t.Run(fmt.Sprint(test.value, test.format), func(t *testing.T) {
			book, format := excelize.NewFile(), excelize.Style{NumFmt: test.builtIn}
			if test.format != "" {
				format.CustomNumFmt = &test.format
			}
			style, err := book.NewStyle(&format)
			require.NoError(t, err)
			require.NoError(t, book.SetSheetRow("Sheet1", "A1", &[]string{"code", "user_id"}))
			require.NoError(t, book.SetSheetRow("Sheet1", "A2", &[]float64{test.value, test.value}))
			require.NoError(t, book.SetCellStyle("Sheet1", "A2", "B2", style))

			rows, _, err := readAll(saved(t, book), "")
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
	require.NoError(t, book.SetCellStr("Sheet1", "A1", "Read this first"))
	_, _, err := readAll(saved(t, book), "")
	requireInvalid(t, err, "file", `two sheets, "가을" and "Old"`)

	require.NoError(t, book.SetSheetVisible("Old", false))
	rows, ignored, err := readAll(saved(t, book), "")
	require.NoError(t, err)
	require.Equal(t, []Row{{Line: 5, Code: "00417"}}, rows)
	require.Equal(t, []string{"Memo", "column E"}, ignored)
}

func TestEveryKindOfCell(t *testing.T) {
	rows, _, err := readAll(zipped(t, zip.Deflate, bareWorkbook(
		`<row><c t="s"><v>0</v></c></row>`+
			`<x:row><x:c t="inlineStr"><x:is> <x:t>BBB_x0032_22</x:t> </x:is></x:c></x:row>`+
			`<row r="7"><c t="str"><f>"CCC"&amp;333</f><v>CCC333</v></c></row>`+
			`<row><c t="str"><f>""</f><v></v></c></row>`+
			`<row><c><f>A1</f></c></row><row><c t="e"><v>#REF!</v></c></row>`,
		`<si><r><t>AAA</t></r><r><rPr><b/></rPr><t>111</t></r><rPh><t>エー</t></rPh></si>`)), "")
	require.NoError(t, err)
	require.Equal(t, []Row{
		issued(1, "AAA111", ""), issued(2, "BBB222", ""), issued(7, "CCC333", ""),
		{Line: 9, Problem: "code " + damageFormula}, {Line: 10, Problem: "code " + damageFormula},
	}, rows)
}

func TestSharedStringsBeyondMemory(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	const codeBytes, count = 60, 4 * spoolMemoryBytes / 60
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
	rows, _, err := readAll(zipped(t, zip.Store, bareWorkbook(sheet.String(), shared.String())), "")
	require.NoError(t, err)
	require.Equal(t, want, rows)
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestADamagedWorkbookIsRefused(t *testing.T) {
	whole := written(t, XLSX, []string{"code"}, []string{"AAA111"})
	cutSheet := bareWorkbook("", "")
	cutSheet["sheet.xml"] = `<worksheet><sheetData><row><c><v>4170</v></c></row>`
	for name, file := range map[string][]byte{
		"cut archive":    whole[:len(whole)/2],
		"cut sheet":      zipped(t, zip.Deflate, cutSheet),
		"zipped CSV":     zipped(t, zip.Deflate, map[string]string{"codes.csv": "AAA111"}),
		"missing string": zipped(t, zip.Deflate, bareWorkbook(`<row><c t="s"><v>3</v></c></row>`, "")),
		"far column":     zipped(t, zip.Deflate, bareWorkbook(`<row><c r="ZZZZZZ1"><v>4170</v></c></row>`, "")),
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := readAll(file, "")
			requireInvalid(t, err, "file", "is not an xlsx workbook, or is damaged")
		})
	}
}
