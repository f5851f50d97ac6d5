package codefile

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/internal/coupon"
)

func TestAFilePastALimitIsRefusedBeforeAnyRow(t *testing.T) {
	const row = `<row><c><v>4170</v></c></row>`
	manyParts := bareWorkbook(row, "")
	for i := range 2000 {
		manyParts[strings.Repeat("x", 1000)+strconv.Itoa(i)] = ""
	}
	for name, test := range map[string]struct {
		file []byte
		want error
	}{
		"rows":      {bytes.Repeat([]byte("A\n"), MaxRows+1), errTooManyRows},
		"unpacking": {zipped(t, zip.Deflate, bareWorkbook(strings.Repeat(row, 400_000), "")), errUnpacksFar},
		"one cell":  {zipped(t, zip.Deflate, bareWorkbook(row, "<si><t>"+strings.Repeat("A", 2*maxRecordBytes)+"</t></si>")), errOversized},
		"one string in every row": {zipped(t, zip.Deflate, bareWorkbook(strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 1000),
			"<si><t>"+strings.Repeat("A", maxRecordBytes/2)+"</t></si>")), errUnpacksFar},
		"many parts": {zipped(t, zip.Store, manyParts), errOversized},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Read(bytes.NewReader(test.file), int64(len(test.file)), "", func(Row) error {
				return errors.New("a row was visited")
			})
			require.ErrorIs(t, err, test.want)
			require.Equal(t, coupon.TooLarge, coupon.ReasonOf(err))
		})
	}
	_, err := Read(failingDisk{}, MaxBytes+1, "", nil)
	require.ErrorIs(t, err, errTooManyBytes)
}

var errDisk = errors.New("the disk has failed")

// failingDisk serves only the signature of its file.
type failingDisk struct{ file []byte }

func (d failingDisk) ReadAt(p []byte, offset int64) (int, error) {
	if d.file == nil || len(p) > len(zipSignature) {
		return 0, errDisk
	}
	return copy(p, d.file[offset:]), nil
}

func (failingDisk) Write([]byte) (int, error) { return 0, errDisk }

func TestOtherErrorsAreNotBlamedOnTheFile(t *testing.T) {
	for _, format := range []Format{CSV, XLSX} {
		file := written(t, format, []string{"code"}, []string{"AAA111"}, []string{"BBB222"})
		_, err := Read(failingDisk{file}, int64(len(file)), "", nil)
		require.ErrorIs(t, err, errDisk)

		visits := 0
		_, err = Read(bytes.NewReader(file), int64(len(file)), "", func(Row) error {
			visits++
			return io.ErrUnexpectedEOF
		})
		require.Equal(t, io.ErrUnexpectedEOF, err)
		require.Equal(t, 1, visits)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("\ufeffTitle\r\nCode;User ID;active;x\r\n=\"00417\";'=x;no;\"a\n\"\"b\"\n1,2E+15"), "")
	f.Add([]byte("\xff\xfeA\x00A\x00A\x001\x00"), "euc-kr")
	f.Add(written(f, XLSX, exportHeader, []string{"00417", "=x"}), "")
	f.Fuzz(requireSoundReading)
}

// FuzzReadSheet reaches the XML, which an archive's checksums keep FuzzRead away from.
func FuzzReadSheet(f *testing.F) {
	f.Add(`<row r="2"><c r="B2" t="s" s="1"><v>0</v></c></row><row><c r="B3"><f/><v>4.17E3</v></c></row>`, `<si><t>code</t></si>`)
	f.Fuzz(func(t *testing.T, rows, shared string) {
		requireSoundReading(t, zipped(t, zip.Store, bareWorkbook(rows, shared)), "")
	})
}

// requireSoundReading checks that any file gives a refusal, or rows that Postgres can store.
func requireSoundReading(t *testing.T, file []byte, encoding string) {
	rows, ignored, err := readAll(file, encoding)
	if err != nil {
		require.Contains(t, []coupon.Reason{coupon.InvalidRequest, coupon.TooLarge}, coupon.ReasonOf(err))
	}
	var line int64
	for _, row := range rows {
		require.Greater(t, row.Line, line)
		if line = row.Line; row.Problem != "" {
			continue
		}
		_, err := coupon.ParseCode(row.Code)
		require.NoError(t, err)
		var problems coupon.Problems
		problems.OptionalID("user_id", row.UserID)
		require.Empty(t, problems)
	}
	for _, name := range ignored {
		require.True(t, utf8.ValidString(name) && !strings.Contains(name, "\x00"), "%q", name)
	}
}

func BenchmarkRead(b *testing.B) {
	rows := make([][]string, 100_000)
	for i := range rows {
		rows[i] = []string{coupon.MintCode(""), "u" + strconv.Itoa(i)}
	}
	for _, format := range []Format{CSV, XLSX} {
		file := written(b, format, exportHeader[:2], rows...)
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				_, err := Read(bytes.NewReader(file), int64(len(file)), "", func(Row) error { return nil })
				require.NoError(b, err)
			}
			b.ReportMetric(float64(b.N*len(rows))/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
