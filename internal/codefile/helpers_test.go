package codefile

import (
	"archive/zip"
	"bytes"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/internal/coupon"
)

var exportHeader = []string{"code", "user_id", "status", "active", "created_at", "used_at"}

func readAll(file []byte, encoding string) (rows []Row, ignored []string, err error) {
	ignored, err = Read(bytes.NewReader(file), int64(len(file)), encoding, func(row Row) error {
		rows = append(rows, row)
		return nil
	})
	return rows, ignored, err
}

func issued(line int64, code, userID string) Row {
	return Row{Line: line, Code: code, UserID: userID, Active: true}
}

func requireInvalid(t *testing.T, err error, field, cause string) {
	t.Helper()
	var refusal *coupon.Error
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, coupon.InvalidRequest, refusal.Reason)
	require.Equal(t, field, refusal.Fields[0].Field)
	require.Contains(t, refusal.Detail, cause)
}

func written(t require.TestingT, format Format, header []string, rows ...[]string) []byte {
	var file bytes.Buffer
	writer, err := NewWriter(&file, format, header)
	require.NoError(t, err)
	for _, row := range rows {
		require.NoError(t, writer.Write(row))
	}
	require.NoError(t, writer.Close())
	return file.Bytes()
}

func zipped(t testing.TB, method uint16, parts map[string]string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		require.NoError(t, err)
		_, err = io.WriteString(part, parts[name])
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.Bytes()
}

// bareWorkbook has the least that a workbook needs around the XML of its rows and its strings.
func bareWorkbook(rows, shared string) map[string]string {
	return map[string]string{
		"_rels/.rels": `<Relationships><Relationship Type="x/officeDocument" Target="/book.xml"/></Relationships>`,
		"_rels/book.xml.rels": `<Relationships><Relationship Id="a" Type="x/worksheet" Target="sheet.xml"/>` +
			`<Relationship Id="b" Type="x/sharedStrings" Target="strings.xml"/></Relationships>`,
		"book.xml":    `<workbook><sheets><sheet name="Codes" r:id="a"/></sheets></workbook>`,
		"sheet.xml":   `<worksheet><sheetData>` + rows + `</sheetData></worksheet>`,
		"strings.xml": `<sst>` + shared + `</sst>`,
	}
}
